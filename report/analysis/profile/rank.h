/* Joins the readings of one rank, for the figures that are per rank or per thread. */
#ifndef ACCPROF_PROFILE_RANK_H
#define ACCPROF_PROFILE_RANK_H

#include "report/analysis/profile/attribution.h"
#include "report/analysis/profile/reading.h"

/* Frees the readings' contents. They are in the order of their locations; there is at least one. */
struct tally *rank_settle(const struct attribution_rules *rules,
                          const struct profile_request *request, struct reading *readings,
                          size_t count);

#endif
