/* What the NAME of --within stands for. */
#ifndef ACCPROF_PROFILE_WITHIN_NAME_H
#define ACCPROF_PROFILE_WITHIN_NAME_H

#include "report/analysis/profile/profile.h"

/*
 * Call it before reading an input that may have --within. A range's exact name comes before a
 * routine's. Fails, with the candidates, unless the name means one thing in this input.
 */
int within_resolve(struct input *input, struct error *error);

/* "Only within ...", or NULL without --within. It belongs to the trace. */
const char *within_sentence(const struct profile *profile);

#endif
