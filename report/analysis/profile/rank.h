/* Joins the locations of one rank in one cohort, for the figures that are per rank or per thread.
 */
#ifndef ACCPROF_PROFILE_RANK_H
#define ACCPROF_PROFILE_RANK_H

#include "report/analysis/profile/collector.h"

/* Frees the collectors. They are in the order of their locations; there is at least one. */
struct tally rank_settle(struct path_tree *tree, const struct profile_request *request,
                         const struct member *member, struct collector *collectors, size_t count);

#endif
