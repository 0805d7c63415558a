/* The files of other tools that the importer reads, and which of them make one run. */
#ifndef ACCPROF_INPUT_IMPORT_FILES_H
#define ACCPROF_INPUT_IMPORT_FILES_H

#include "formats/base/temporary.h"
#include "formats/input/locate.h"

void path_list_free(path_list *files);

/* Of a plain file, which may be compressed. */
enum content import_content(const char *path);

/* The same for the files of a folder. Databases and reports come before JSON. */
enum content import_folder_content(const char *folder);

/* The input's path, or the files in it, and then the further ones. They must have that content. */
int import_list_files(const struct input *input, enum content content, path_list *files,
                      struct error *error);

/*
 * The path of a database that SQLite can open: the file itself, or else a copy that was
 * decompressed or exported into `*folder`, which is made if need be. The caller frees it.
 */
int import_prepare_database(const char *path, struct temporary **folder, char **database,
                            struct error *error);

#endif
