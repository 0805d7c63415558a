/* Where the critical path lies on each location. A long path is kept in a scratch file. */
#ifndef ACCPROF_CRITICAL_SEGMENTS_H
#define ACCPROF_CRITICAL_SEGMENTS_H

#include "formats/base/vec.h"
#include "formats/parallel/sorter.h"

enum { SEGMENTS_READ_AHEAD = 256 };

struct segment {
	uint64_t begin, end;
	uint64_t is_latency; /* on a stream: the work that begins at `end` was ready, but not
	                        running */
};

/* A zeroed one is empty. */
struct segments {
	uint64_t *starts; /* by location, and then their number */
	uint64_t in_file;
	VEC(struct segment) rest; /* those that follow the file's */
	int descriptor, failure;
};

/* Collects them in any order; segments_store then takes all that the sorter holds. */
void segment_add(struct sort_batch *batch, uint32_t location, struct segment segment);
void segments_store(struct segments *segments, struct sorter *sorter, size_t locations);

/* Fails if the scratch file did, in writing or in any reading so far. */
int segments_check(const struct segments *segments, struct error *error);
void segments_free(struct segments *segments);

/* Reads one location's in the order of time. Any number may be at work at once. */
struct segment_reader {
	struct segments *segments;
	uint64_t unread, last;
	const struct segment *current; /* after the last, one that begins at UINT64_MAX */
	const struct segment *page_end;
	struct segment page[SEGMENTS_READ_AHEAD];
};

void segment_reader_open(struct segment_reader *reader, struct segments *segments,
                         uint32_t location);
void segment_reader_refill(struct segment_reader *reader);

static inline void segment_reader_advance(struct segment_reader *reader)
{
	if (++reader->current == reader->page_end)
		segment_reader_refill(reader);
}

#endif
