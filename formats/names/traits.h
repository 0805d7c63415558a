/*
 * What a call does, told from its name. This is the one place that does so: the analysis sees only
 * traits, whether the name came from one of our traces, another tool's or a log.
 */
#ifndef ACCPROF_NAMES_TRAITS_H
#define ACCPROF_NAMES_TRAITS_H

#include "formats/model/trace.h"

/* A set of enum trait. */
uint32_t traits_of(enum region_role role, const char *name);

/* The same, also by its scope and its library. */
uint32_t traits_of_region(const struct region *region);

#endif
