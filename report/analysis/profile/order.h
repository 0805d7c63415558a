/* The orders that profile.h promises. */
#ifndef ACCPROF_PROFILE_ORDER_H
#define ACCPROF_PROFILE_ORDER_H

#include "report/analysis/profile/profile.h"

/* For qsort. */
int compare_routines(const void *a, const void *b);
int compare_lines(const void *a, const void *b);
int compare_sites(const void *a, const void *b);
int compare_loads(const void *a, const void *b);

/* Puts calls that have their parents first into depth-first order. */
void order_calls(struct call *calls, size_t count);

#endif
