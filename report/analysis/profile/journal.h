/*
 * Which path a location was on, and when: the input of the union behind FIGURE_ELAPSED. Journals
 * overflow into one temporary file, so memory does not grow with the number of events.
 */
#ifndef ACCPROF_PROFILE_JOURNAL_H
#define ACCPROF_PROFILE_JOURNAL_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "report/analysis/replay/replay.h"

struct stretch {
	uint64_t begin, end;
	uint64_t node;
};

/* Shared by the journals of one rank, on any threads. */
struct overflow {
	pthread_mutex_t lock;
	int descriptor; /* -1 until it is needed */
	bool unusable;  /* then journals stay in memory */
	uint64_t size;
};

#define OVERFLOW_INITIALISER ((struct overflow){ PTHREAD_MUTEX_INITIALIZER, -1, false, 0 })

/* Set `overflow` and zero the rest. Append in order of time, then read once. */
struct journal {
	struct overflow *overflow;
	VEC(uint64_t) pages;               /* offsets in the file */
	VEC(struct stretch) recent;        /* those after the last page */
	const struct call_node *last_call; /* of the last of them */
	struct stretch *page;              /* the one being read */
	size_t position;
};

void journal_make_room(struct journal *journal);

/* Adjoining spans of one call of a routine become one stretch. */
static inline void journal_append(struct journal *journal, const struct span *span)
{
	const struct call_node *call = span->path->own->call;

	if (call == journal->last_call && vec_last(&journal->recent)->end == span->begin) {
		vec_last(&journal->recent)->end = span->end;
		return;
	}
	if (journal->recent.count == journal->recent.capacity)
		journal_make_room(journal);
	journal->recent.items[journal->recent.count++] =
		(struct stretch){ span->begin, span->end, span->node };
	journal->last_call = call;
}

/* The next stretch, valid until the next call; NULL at the end. */
const struct stretch *journal_next(struct journal *journal);

void journal_free(struct journal *journal);
void overflow_close(struct overflow *overflow);

#endif
