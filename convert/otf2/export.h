/* Writes the selected part of an input as a new archive. */
#ifndef ACCPROF_CONVERT_OTF2_EXPORT_H
#define ACCPROF_CONVERT_OTF2_EXPORT_H

#include "formats/input/input.h"
#include "formats/otf2/writer.h"

/* Concludes the input. The ranks keep their numbers, and the window's start becomes time 0. */
int input_export(struct input *input, const char *directory, enum archive_form form,
                 struct error *error);

#endif
