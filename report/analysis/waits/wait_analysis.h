/*
 * The steps of the wait analysis. What grows with the number of events passes through sorters, so
 * memory stays bounded. Until the last step a call is known by the index of its path.
 */
#ifndef ACCPROF_WAITS_WAIT_ANALYSIS_H
#define ACCPROF_WAITS_WAIT_ANALYSIS_H

#include "formats/parallel/sorter.h"
#include "report/analysis/waits/communication.h"

/* Whom the members of a collective cannot do without. */
enum dependence { ON_NOBODY, ON_EVERYONE, ON_ROOT, ROOT_ON_EVERYONE };

/* The moment a rank did its part: it began a send, or joined a collective. */
struct arrival {
	uint64_t time;
	uint32_t location, path;
	uint32_t busy_region; /* or TRACE_NONE */
};

/* A call that may have had to wait. */
struct waiter {
	uint64_t begin, end;
	uint32_t location, path; /* the root, 0, for a call outside --within */
};

/* One rank's part in a collective. */
struct participation {
	uint32_t communicator, root;
	bool non_blocking;
	enum dependence dependence;
	struct arrival arrival;
	struct waiter waiter;
};

struct wait_analysis {
	struct input *input;
	const struct trace *trace;
	const struct profile *profile;
	struct communication *result;
	struct wait_listener listener;
	uint32_t *mpi_sites; /* by the profile's site: the result's, or TRACE_NONE */
	struct matcher *matcher;
	struct sorter *participations, *waits;
};

static inline uint32_t analysis_process(const struct wait_analysis *analysis, uint32_t location)
{
	return analysis->trace->locations.items[location].process;
}

static inline uint32_t analysis_rank(const struct wait_analysis *analysis, uint32_t location)
{
	return analysis->trace->processes.items[analysis_process(analysis, location)].rank;
}

/* events.c: what waits_attach noted at the two ends of a message. */
struct arrival events_sender(const struct message_end *send);
struct waiter events_receiver(const struct message_end *receive);

/* sites.c: lists the result's sites; then finds the one that a path ends in, or TRACE_NONE. */
void mpi_sites_list(struct wait_analysis *analysis);
uint32_t mpi_site_of(const struct wait_analysis *analysis, uint32_t path);

/* collectives.c: joins the ranks' parts into collectives, and adds their waits. */
void collectives_add(const struct wait_analysis *analysis, struct sort_batch *batch,
                     const struct participation *part);
int collectives_join(struct wait_analysis *analysis, struct error *error);

/* waits.c: notes a wait if the arrival came after the call began; sums them up as delays. */
void waits_add(const struct wait_analysis *analysis, struct sort_batch *batch, enum delay_kind kind,
               const struct waiter *waiter, const struct arrival *arrival);
int waits_sum(struct wait_analysis *analysis, struct error *error);

/* Boyer and Moore's vote, with weights: keeps the choice that has the majority, if one has. */
struct vote {
	uint32_t choice;
	uint64_t lead;
};

static inline void vote_cast(struct vote *vote, uint32_t choice, uint64_t weight)
{
	/* Without branches, which would mostly be mispredicted. */
	int64_t lead = vote->lead + (choice == vote->choice ? weight : -weight);

	vote->choice = lead < 0 ? choice : vote->choice;
	vote->lead = lead < 0 ? -lead : lead;
}

#endif
