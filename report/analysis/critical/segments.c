#include "report/analysis/critical/segments.h"

#include <string.h>
#include <unistd.h>

#include "formats/base/files.h"
#include "formats/base/order.h"

enum { MOST_IN_MEMORY = 1 << 15 };

void segment_add(struct sort_batch *batch, uint32_t location, struct segment segment)
{
	if (segment.begin < segment.end)
		sorter_add(batch, &(struct sort_record){ { location, segment.begin },
		                                         { segment.end, segment.is_latency } });
}

static void spill(struct segments *segments)
{
	if (!segments->in_file)
		segments->failure = scratch_open(&segments->descriptor);
	if (!segments->failure)
		segments->failure = file_write_all(segments->descriptor, segments->rest.items,
		                                   segments->rest.count * sizeof(struct segment));
	segments->in_file += segments->rest.count;
	segments->rest.count = 0;
}

void segments_store(struct segments *segments, struct sorter *sorter, size_t locations)
{
	segments->starts = mem_zeroed(locations + 1, sizeof(*segments->starts));
	segments->descriptor = -1;
	for (const struct sort_record *record; (record = sorter_next(sorter));) {
		if (segments->rest.count == MOST_IN_MEMORY)
			spill(segments);
		segments->starts[record->key[0] + 1]++;
		vec_push(&segments->rest,
		         (struct segment){ record->key[1], record->value[0], record->value[1] });
	}
	for (size_t i = 0; i < locations; i++)
		segments->starts[i + 1] += segments->starts[i];
}

int segments_check(const struct segments *segments, struct error *error)
{
	return segments->failure ? scratch_error(segments->failure, error) : 0;
}

void segments_free(struct segments *segments)
{
	if (segments->starts && segments->descriptor >= 0)
		close(segments->descriptor);
	free(segments->starts);
	vec_free(&segments->rest);
}

void segment_reader_open(struct segment_reader *reader, struct segments *segments,
                         uint32_t location)
{
	reader->segments = segments;
	reader->unread = segments->starts[location];
	reader->last = segments->starts[location + 1];
	segment_reader_refill(reader);
}

void segment_reader_refill(struct segment_reader *reader)
{
	struct segments *segments = reader->segments;
	uint64_t count = MIN(reader->last - reader->unread, SEGMENTS_READ_AHEAD);
	int failure = 0;

	if (count && reader->unread < segments->in_file) {
		count = MIN(count, segments->in_file - reader->unread);
		failure = file_read_at(segments->descriptor, reader->page,
		                       count * sizeof(struct segment),
		                       reader->unread * sizeof(struct segment));
	} else if (count) {
		memcpy(reader->page, &segments->rest.items[reader->unread - segments->in_file],
		       count * sizeof(struct segment));
	}
	if (failure)
		__atomic_store_n(&segments->failure, failure, __ATOMIC_RELAXED);
	if (failure || !count)
		reader->page[0] = (struct segment){ UINT64_MAX, UINT64_MAX, false };
	reader->unread += count;
	reader->current = reader->page;
	reader->page_end = reader->page + MAX(count, 1);
}
