/*
 * A profile in the making: raw sums by call path, in arrays without pointers. Tallies of different
 * ranks of one trace add up, in any order, to the same profile.
 */
#ifndef ACCPROF_PROFILE_TALLY_H
#define ACCPROF_PROFILE_TALLY_H

#include "report/analysis/profile/profile.h"

struct tally;

/* Reads input->selected, which must hold all of a rank's selected locations or none. */
int tally_read(struct input *input, const struct profile_request *request, struct tally **out,
               struct error *error);

/* One block of bytes, for a machine of the same kind. The caller frees it. */
void *tally_pack(const struct tally *tally, size_t *size);
void tally_add_packed(struct tally *tally, const void *packed, size_t size);

void tally_free(struct tally *tally); /* accepts NULL */

/* Call after input_conclude. */
struct profile *profile_from_tally(const struct input *input, const struct profile_request *request,
                                   const struct tally *tally);

#endif
