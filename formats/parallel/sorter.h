/*
 * Sorts any number of records in bounded memory: full batches are sorted by the threads that fill
 * them, wait in a scratch file, and are merged as they are read back.
 */
#ifndef ACCPROF_PARALLEL_SORTER_H
#define ACCPROF_PARALLEL_SORTER_H

#include <stdint.h>

#include "formats/parallel/mpi_job.h"

/* Ordered by key, first word first. The order of equal keys is not defined. */
struct sort_record {
	uint64_t key[4], value[4];
};

struct sorter;
struct sort_batch;

struct sorter *sorter_new(void);
void sorter_free(struct sorter *sorter);

/* Thread-safe. A batch is lent to one thread, which adds to it and gives it back. */
struct sort_batch *sorter_borrow(struct sorter *sorter);
void sorter_add(struct sort_batch *batch, const struct sort_record *record);
void sorter_give_back(struct sort_batch *batch);

/* Every process calls it, with all batches given back. Moves all records to the root. */
void sorter_gather(struct sorter *sorter, struct mpi_job *mpi);

/* Ends adding. The next record, valid until the following call; NULL at the end. */
const struct sort_record *sorter_next(struct sorter *sorter);

/* Fails if records were lost because the scratch file failed. */
int sorter_check(const struct sorter *sorter, struct error *error);

/* A sorter for one thread. A zeroed one is empty, and costs nothing until it is added to. */
struct sort_queue {
	const char *folder; /* for the scratch file, if not $TMPDIR */
	struct sorter *sorter;
	struct sort_batch *batch;
};

void sort_queue_add(struct sort_queue *queue, const struct sort_record *record);
const struct sort_record *sort_queue_next(struct sort_queue *queue); /* as sorter_next() */

/* Empties it, for another use. Fails as sorter_check() does, unless `error` is NULL. */
int sort_queue_close(struct sort_queue *queue, struct error *error);

#endif
