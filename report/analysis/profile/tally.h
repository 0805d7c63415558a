/*
 * A profile in the making: raw sums by call path. Tallies of different ranks of one trace add up,
 * in any order, to the same profile.
 */
#ifndef ACCPROF_PROFILE_TALLY_H
#define ACCPROF_PROFILE_TALLY_H

#include "report/analysis/profile/cohorts.h"
#include "report/analysis/profile/site_totals.h"
#include "report/analysis/replay/replay.h"

struct traffic {
	uint64_t sent, received, bytes_sent, bytes_received, collectives, collective_bytes;
};

struct path_site {
	uint32_t node;
	struct site_totals totals;
	struct traffic traffic;
};

struct member_tally {
	struct member member;
	uint32_t rank;
	struct interval life; /* within --from and --until */
	uint64_t elapsed;     /* for --within: in which any thread or stream had time */
	uint64_t launches_beside;
	struct figures figures;
};

struct thread_tally {
	uint32_t location, last_node;
	uint64_t wall, cpu, idle, last_time;
	uint64_t mpi; /* known once its rank is settled */
};

/* A zeroed one is empty. */
struct tally {
	struct path_times times;
	VEC(struct path_site) sites;
	VEC(struct member_tally) members;
	/* What the sum of the ranks cannot give. Routines are numbered as in the tree of paths. */
	VEC(struct cohort_share) shares;
	VEC(struct thread_tally) threads;
	VEC(struct load) loads;
	VEC(struct figures) load_figures;
	struct map share_index;
};

/*
 * Adds input->selected, which must hold all of a rank's selected locations or none, to the tally.
 * `others` take part in the same pass, and may be NULL.
 */
void tally_read(struct input *input, struct path_tree *tree, const struct profile_request *request,
                const struct participants *others, struct tally *sum);

/* Call after input_conclude. The profile takes the tree. */
struct profile *profile_from_tally(const struct input *input, struct path_tree *tree,
                                   const struct profile_request *request,
                                   const struct tally *tally);

/* What one of the tally's nodes adds to its path's position. */
struct figures tally_figures(const struct path_tree *tree, const struct tally *tally,
                             const struct path_time *node);

/* Both add it if it is missing, which moves the others. `times` has the tally's nodes. */
struct path_site *tally_site(struct tally *tally, struct path_times *times, uint32_t node);
struct cohort_share *tally_share(struct tally *tally, uint32_t routine, uint32_t cohort);

void tally_add(struct tally *sum, const struct tally *term);

/* One block of bytes, for a machine of the same kind. The caller frees it. */
void *tally_pack(const struct path_tree *tree, const struct tally *tally, size_t *size);
void tally_add_packed(struct path_tree *tree, struct tally *sum, const void *packed, size_t size);

void tally_free(struct tally *tally);

void spread_add(struct spread *sum, const struct spread *term);

#endif
