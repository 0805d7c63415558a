/* Sets of numbers, such as times, as sorted intervals in a scratch file. Memory stays bounded. */
#ifndef ACCPROF_INPUT_INTERVAL_FILE_H
#define ACCPROF_INPUT_INTERVAL_FILE_H

#include <pthread.h>
#include <stdatomic.h>

#include "formats/parallel/sorter.h"

struct interval_file {
	pthread_mutex_t lock;
	int fd;             /* -1 until it is needed */
	uint64_t count;     /* of intervals */
	atomic_int failure; /* an errno */
};

#define INTERVAL_FILE_INITIALISER ((struct interval_file){ PTHREAD_MUTEX_INITIALIZER, -1, 0, 0 })

/* A place in the file. A zeroed one is empty. */
struct interval_set {
	uint64_t first, count;
};

/* Takes intervals in any order; they may overlap. A zeroed one is empty. */
struct interval_collection {
	struct sorter *sorter;
	struct sort_batch *batch;
};

/* `end` is the first number that is not in it. */
void interval_collect(struct interval_collection *collection, uint64_t begin, uint64_t end);

/* Thread-safe. Leaves the collection empty. */
struct interval_set interval_file_add(struct interval_file *file,
                                      struct interval_collection *collection);

/* Fails if a set could not be written or read. */
int interval_file_check(const struct interval_file *file, struct error *error);
void interval_file_close(struct interval_file *file);

enum { INTERVAL_BLOCK = 256 };

/* Set the first two in a zeroed one. It is fastest with numbers that mostly rise. */
struct interval_reader {
	struct interval_file *file;
	struct interval_set set;
	uint64_t from, until; /* the numbers that the block answers for */
	size_t count;
	struct stored_interval {
		uint64_t begin, end;
	} block[INTERVAL_BLOCK];
};

bool interval_reader_has(struct interval_reader *reader, uint64_t number);

#endif
