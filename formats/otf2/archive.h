/* What the files of the reader, and the merge, know of an open archive. */
#ifndef ACCPROF_OTF2_ARCHIVE_H
#define ACCPROF_OTF2_ARCHIVE_H

#include "formats/base/id_table.h"
#include "formats/otf2/conventions.h"
#include "formats/otf2/digest.h"
#include "formats/otf2/reader.h"

/* Only in other tools' traces: the stream that a call queues its work on. */
enum { FIELD_STREAM = FIELD_COUNT, READ_FIELD_COUNT };

/* Attributes that the trace lacks, for a location's `ordinal`th entry. */
struct link {
	uint64_t ordinal;
	uint32_t cause, correlation; /* TRACE_NONE and 0 if there is none */
};

struct location_file {
	uint64_t id, bytes;
	VEC(struct link) links; /* ascending */
	struct digest digest;   /* if that has totals, there are no files */
};

struct metric_member {
	uint32_t metric; /* or TRACE_NONE */
	double scale;
};

struct span {
	uint32_t first, count;
};

struct archive {
	struct trace *trace;
	char *folder; /* of the locations' files */
	size_t event_chunk_size, definition_chunk_size;
	bool has_local_files; /* some tools write no local definitions at all */
	bool native;          /* it follows conventions.h */
	uint64_t first_event; /* of a part; UINT64_MAX if it has none */

	/* Nanoseconds are (ticks - origin) * (tick_whole + tick_fraction / 2^64). */
	uint64_t origin, tick_whole, tick_fraction;
	uint64_t latest; /* a later time is damage */

	/* From global ids: to the model's indices, pool ids, field numbers, and the spans below. */
	struct id_table regions, contexts, communicators, locations, strings, fields;
	struct id_table metrics, windows, timers;
	VEC(struct location_file) files; /* by location */
	VEC(struct span) metric_spans, window_spans;
	VEC(struct metric_member) metric_members;
	VEC(bool) window_member_is_stream;
	VEC(uint64_t) timer_periods; /* 0 for one that counts something else than time */
	VEC(bool) uses_world_ranks;  /* by communicator: its events do */
	struct map kernel_twins;     /* what a region that hosts enter too stands for on a stream */
	uint32_t copy_regions[DIRECTION_ON_DEVICE + 1];
};

static inline bool archive_has_files(const struct archive *archive, uint32_t location)
{
	return !archive->files.items[location].digest.totals.count;
}

/* The path of a location's "evt" or "def" file. The caller frees it. */
char *archive_file_path(const struct archive *archive, uint32_t location, const char *extension);

/* The time of a location's first record in ticks, and the program that it names, if it does. */
bool archive_peek(const struct archive *archive, uint32_t location, uint64_t *ticks,
                  const char **program);

/* For another tool's trace: ties GPU work to the calls that caused it. */
void archive_link_causes(struct archive *archive);

/* Refuses a file of the archive that is a link to outside the folder in which the anchor lies. */
int archive_check_link(const struct archive *archive, const char *path, struct error *error);

#endif
