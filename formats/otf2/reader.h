/* Reads any tool's OTF2 archive into the event model. Commands use formats/input instead. */
#ifndef ACCPROF_OTF2_READER_H
#define ACCPROF_OTF2_READER_H

#include "formats/model/outcome.h"
#include "formats/model/trace.h"

/* Beyond these an archive is refused. */
enum {
	ARCHIVE_MAX_DEPTH = 65536,
	ARCHIVE_MAX_NAME = 1 << 20,
	ARCHIVE_MAX_LOCATIONS = 1 << 20,
};

struct archive;

/* Reads the definitions. Holds no file open afterwards. */
int archive_open(const char *anchor, struct archive **out, struct error *error);
void archive_close(struct archive *archive);

/* Belongs to the archive. Reading events never changes it. */
struct trace *archive_trace(const struct archive *archive);

/* The size of a location's event file; 0 if it is missing. */
uint64_t archive_location_bytes(const struct archive *archive, uint32_t location);

/* Thread-safe. Delivers whatever is sound, well nested. `monitor` may be NULL. */
void archive_read_location(const struct archive *archive, uint32_t location,
                           const struct event_sink *sink, void *user,
                           const struct read_monitor *monitor, struct location_outcome *outcome);

/*
 * Turns the outcomes, one for each location, into the trace's warnings, `complete`, `duration` and
 * event counts. Fails if a location was beyond a limit.
 */
int archive_conclude(struct archive *archive, const struct location_outcome *outcomes,
                     struct error *error);

#endif
