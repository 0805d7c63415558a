/* The inside of a tally. Nothing here is interpreted yet; attribution.h does that. */
#ifndef ACCPROF_PROFILE_PATHS_H
#define ACCPROF_PROFILE_PATHS_H

#include "report/analysis/profile/site_totals.h"
#include "report/analysis/profile/tally.h"

/* Outside every region. It has no parent and no region. */
#define PATH_ROOT 0

/* A region, as reached through its parent. Parents come before their children. */
struct path {
	uint32_t parent, region;
	uint32_t detail; /* a frame's context + 1, a copy's packed copy_detail, or 0 */
	uint32_t site;   /* in tally.sites, or TRACE_NONE */
	uint64_t entries;
	uint64_t exact;   /* own time between entries and leaves */
	uint64_t counted; /* calls by the program's own counters */
	uint64_t sample_runs;
	struct weights sampled;
};

union copy_detail {
	struct {
		uint32_t direction : 3, origin : 2, pageable : 1;
		uint32_t variable_plus_1 : 26;
	};
	uint32_t packed;
};

struct traffic {
	uint64_t sent, received, bytes_sent, bytes_received, collectives, collective_bytes;
};

struct path_site {
	uint32_t path;
	struct site_totals totals;
	struct traffic traffic;
};

/* What cannot be had from the sum of the ranks. Routines are numbered as in attribution.h. */
struct routine_extremes {
	uint32_t routine;
	uint64_t elapsed;
	struct spread ranks, threads;
};

struct thread_tally {
	uint32_t location, last_path;
	uint64_t wall, cpu, idle, last_time;
	uint64_t mpi; /* known once its rank is settled */
};

struct tally {
	uint32_t ranks;
	VEC(struct path) paths;
	VEC(struct path_site) sites;
	VEC(struct routine_extremes) extremes;
	VEC(struct thread_tally) threads;
	VEC(struct load) loads;
	VEC(struct figures) load_figures;
	struct map path_index, extremes_index;
};

struct tally *tally_new(void);

uint32_t tally_find_or_add_path(struct tally *tally, uint32_t parent, uint32_t region,
                                uint32_t detail);

/* Finds or adds a path. Inlined for those without a detail, whose key is their identity. */
static inline uint32_t tally_path(struct tally *tally, uint32_t parent, uint32_t region,
                                  uint32_t detail)
{
	uint32_t path = detail ? MAP_ABSENT : map_get(&tally->path_index, map_key(parent, region));

	return path != MAP_ABSENT ? path : tally_find_or_add_path(tally, parent, region, detail);
}

/* The paths that a trace's contexts have in one tally. A zeroed one is empty. */
struct context_paths {
	struct map known;
	VEC(uint32_t) chain;
};

uint32_t context_paths_find(struct context_paths *paths, const struct trace *trace,
                            struct tally *tally, uint32_t context);
void context_paths_free(struct context_paths *paths);

/* Both add it if it is missing, which moves the others. */
struct path_site *tally_site(struct tally *tally, uint32_t path);
struct routine_extremes *tally_extremes(struct tally *tally, uint32_t routine);

/* The same path in another tally. */
uint32_t tally_copy_path(struct tally *tally, const struct tally *from, uint32_t path);

/*
 * `targets` says for each of the term's paths where it goes. Those left TRACE_NONE go below their
 * parent's target, and are filled in. May be NULL.
 */
void tally_add(struct tally *sum, const struct tally *term, uint32_t *targets);

/* For tally_add, with every path left open. The caller frees it. */
uint32_t *tally_new_targets(const struct tally *term);

void spread_add(struct spread *sum, const struct spread *term);

#endif
