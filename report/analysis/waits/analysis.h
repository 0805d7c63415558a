/*
 * The steps of communication_read. What grows with the number of events passes through sorters, so
 * memory stays bounded. Until the last step a call is known by its path in `paths`.
 */
#ifndef ACCPROF_WAITS_ANALYSIS_H
#define ACCPROF_WAITS_ANALYSIS_H

#include <pthread.h>

#include "formats/model/matching.h"
#include "formats/parallel/sorter.h"
#include "report/analysis/profile/paths.h"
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
	uint32_t location, path;
};

/* One rank's part in a collective. */
struct participation {
	uint32_t communicator, root;
	bool non_blocking;
	enum dependence dependence;
	struct arrival arrival;
	struct waiter waiter;
};

struct analysis {
	struct input *input;
	const struct trace *trace;
	const struct profile *profile;
	struct communication *result;
	uint64_t from, until;
	pthread_mutex_t lock; /* for `paths` and the result, while locations are read */
	struct tally *paths;
	uint32_t *site_of_path, *routine_of_region; /* TRACE_NONE where there is none */
	struct matcher *matcher;
	struct sorter *participations, *waits;
};

static inline uint32_t analysis_process(const struct analysis *analysis, uint32_t location)
{
	return analysis->trace->locations.items[location].process;
}

static inline uint32_t analysis_rank(const struct analysis *analysis, uint32_t location)
{
	return analysis->trace->processes.items[analysis_process(analysis, location)].rank;
}

/* events.c: feeds the matcher and `participations`. */
location_work events_read;
/* What events_read noted at the two ends of a message. */
struct arrival events_sender(const struct message_end *send);
struct waiter events_receiver(const struct message_end *receive);

/* sites.c: lists the result's sites; later, finds the site of every path. */
void mpi_sites_list(struct analysis *analysis);
void mpi_sites_place(struct analysis *analysis);

/* collectives.c: joins the ranks' parts into collectives, and adds their waits. */
void collectives_add(const struct analysis *analysis, struct sort_batch *batch,
                     const struct participation *part);
int collectives_join(struct analysis *analysis, struct error *error);

/* waits.c: notes a wait if the arrival came after the call began; sums them up as delays. */
void waits_add(struct sort_batch *batch, enum delay_kind kind, const struct waiter *waiter,
               const struct arrival *arrival);
int waits_sum(struct analysis *analysis, struct error *error);

/* Boyer and Moore's vote, with weights: keeps the choice that has the majority, if one has. */
struct vote {
	uint32_t choice;
	uint64_t lead;
};

static inline void vote_cast(struct vote *vote, uint32_t choice, uint64_t weight)
{
	if (choice == vote->choice)
		vote->lead += weight;
	else if (weight <= vote->lead)
		vote->lead -= weight;
	else
		*vote = (struct vote){ choice, weight - vote->lead };
}

#endif
