/* Writes an archive into a folder without harming anything else that is there. */
#ifndef ACCPROF_CONVERT_OTF2_FOLDER_H
#define ACCPROF_CONVERT_OTF2_FOLDER_H

#include "convert/otf2/export.h"

struct folder_export {
	struct input *input;
	enum archive_form form;
	bool force; /* an archive in the folder may be replaced */
};

int export_to_folder(const struct folder_export *export, const char *folder, struct error *error);

/* Into the first default name that is free or holds an earlier export. The caller frees *folder. */
int export_to_default_folder(const struct folder_export *export, const char *suffix, char **folder,
                             struct error *error);

#endif
