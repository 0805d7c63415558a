/* Paths by their endings: atm/step.f90 and ocn/step.f90 need a folder, and main.f90 needs none. */
#ifndef ACCPROF_PROFILE_SHORT_PATHS_H
#define ACCPROF_PROFILE_SHORT_PATHS_H

#include "formats/model/trace.h"

/* Add every path to a zeroed one, settle it, and then ask. */
struct short_paths {
	struct pool paths;
	VEC(uint32_t) lengths; /* of the endings, by the paths' ids */
};

void short_paths_add(struct short_paths *set, const char *path);
void short_paths_settle(struct short_paths *set);
void short_paths_free(struct short_paths *set);

/* The shortest ending of `path`, in whole names, that no other path of the set has. */
const char *short_path(struct short_paths *set, const char *path);

/* The settled set of the files of a trace's regions and contexts. */
struct short_paths short_paths_of_trace(const struct trace *trace);

/* The last so many names of a path, or all of it if it has no more. */
const char *path_ending(const char *path, unsigned names);

/* How many of their last names are the same. */
unsigned paths_common_ending(const char *a, const char *b);

#endif
