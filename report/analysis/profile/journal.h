/*
 * Which path a location was on, and when: the input of the union behind FIGURE_ELAPSED. Journals
 * overflow into one temporary file, so memory does not grow with the number of events.
 */
#ifndef ACCPROF_PROFILE_JOURNAL_H
#define ACCPROF_PROFILE_JOURNAL_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "formats/base/vec.h"

/* In place of a path: the next sample says whose the stretch is. */
#define UNCLAIMED UINT64_MAX

struct stretch {
	uint64_t begin, end;
	uint64_t path;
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
	VEC(uint64_t) pages;         /* offsets in the file */
	VEC(struct stretch) recent;  /* those after the last page */
	VEC(struct stretch) waiting; /* from the first unclaimed one on */
	uint64_t last_claim;
	struct stretch *page; /* the one being read */
	size_t position;
};

void journal_append(struct journal *journal, struct stretch stretch);

/* Gives the unclaimed stretches to a path; UNCLAIMED drops them. Ends the appending too. */
void journal_claim(struct journal *journal, uint64_t path);

/* The next stretch, valid until the next call; NULL at the end. */
const struct stretch *journal_next(struct journal *journal);

void journal_free(struct journal *journal);
void overflow_close(struct overflow *overflow);

#endif
