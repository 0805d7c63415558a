/* Sums the entries of a site. */
#ifndef ACCPROF_PROFILE_SITE_TOTALS_H
#define ACCPROF_PROFILE_SITE_TOTALS_H

#include "report/analysis/profile/profile.h"

/* Takes in the attributes of an entry or a leave that stands for `count`. */
void site_totals_absorb(struct site_totals *totals, const struct attributes *attributes,
                        uint64_t count);

/* A count of 0 is the rest of an entry that was counted before. */
static inline void site_totals_time(struct site_totals *totals, uint64_t duration, uint64_t count)
{
	uint64_t each = count > 1 ? duration / count : duration;

	totals->count += count;
	totals->total += duration;
	if (count && each < totals->min)
		totals->min = each;
	if (count && each > totals->max)
		totals->max = each;
}

void site_totals_add(struct site_totals *sum, const struct site_totals *term);

#endif
