/* Names that tell routines apart: [binary:][file:][line:][scope::]name, with only what it takes. */
#ifndef ACCPROF_PROFILE_LABELS_H
#define ACCPROF_PROFILE_LABELS_H

#include "report/analysis/profile/profile.h"

/* How much of a routine's identity a label gives. Each includes those before it. */
enum label_detail { LABEL_NAME, LABEL_SCOPE, LABEL_FILE, LABEL_LINE, LABEL_MODULE, LABEL_DETAILS };

/* No two are the same, and each has at least that detail. The caller frees the array only. */
const char **routine_labels(const struct routine *routines, size_t count, enum label_detail least,
                            struct pool *pool);

/* Its source file or, without one, its executable or library. */
static inline const char *routine_origin(const struct routine *routine)
{
	return *routine->file ? routine->file : routine->module;
}

#endif
