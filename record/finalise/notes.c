/* What a part says besides its events. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "record/finalise/conversion.h"
#include "record/finalise/finalise.h"
#include "record/finalise/process_table.h"

#define SOURCE_MAX (256 << 20)

static void take_fact(struct trace *trace, const char *text)
{
	const char *equals = strchr(text, '=');
	char *key;

	if (!equals)
		return;
	key = mem_strndup(text, (size_t)(equals - text));
	if (strcmp(key, "incomplete") == 0) {
		trace->complete = false;
		trace_warn(trace, "The run was cut short: %s.", equals + 1);
	} else {
		trace_set_fact(trace, key, "%s", equals + 1);
	}
	free(key);
}

static void take_notes(const struct spool *spool, struct trace *trace)
{
	uint64_t decided[MEASURE_COUNT] = { 0 };
	const struct spool_note *note;

	spool_each (note, spool, SPOOL_ANY_STREAM, SPOOL_TYPE_BIT(SPOOL_NOTE)) {
		bool measured = note->head.id == SPOOL_NOTE_MEASURED;

		if (note->head.id == SPOOL_NOTE_WARNING) {
			trace_warn(trace, "%s", note->text);
		} else if (note->head.id == SPOOL_NOTE_FACT) {
			take_fact(trace, note->text);
		} else if (note->time >= decided[note->measure]) {
			decided[note->measure] = note->time;
			trace->measures[note->measure] = (struct measure_state){
				measured, trace_text(trace, measured ? "" : note->text)
			};
		}
	}
}

static void add_source(struct trace *trace, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct source_file source = { .path = path };
	unsigned char buffer[1 << 16];
	struct stat status;
	ssize_t size = -1;

	if (fd < 0)
		return;
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= SOURCE_MAX) {
		while ((size = read(fd, buffer, sizeof(buffer))) > 0) {
			source.crc32 = crc32(source.crc32, buffer, size);
			source.size += size;
		}
	}
	if (size == 0)
		vec_push(&trace->sources, source);
	close(fd);
}

static void add_source_once(struct trace *trace, struct map *seen, uint32_t region,
                            const char *path)
{
	if (trace->regions.items[region].role != REGION_USER || !*path ||
	    map_get(seen, (uintptr_t)path) != MAP_ABSENT)
		return;
	map_put(seen, (uintptr_t)path, 0);
	add_source(trace, path);
}

static void add_sources(struct trace *trace)
{
	struct map seen = { 0 };

	for (size_t i = 0; i < trace->regions.count; i++)
		add_source_once(trace, &seen, i, trace->regions.items[i].file);
	vec_each (context, &trace->contexts)
		add_source_once(trace, &seen, context->region, context->file);
	map_free(&seen);
}

static bool spools_are_doubted;

void finalise_doubt_spools(void)
{
	spools_are_doubted = true;
}

static bool is_own_recording(const struct spool *spool)
{
	struct stat status;

	return is_this_boot(&spool->header) && !fstat(spool->fd, &status) &&
	       status.st_uid == geteuid();
}

void notes_add(struct conversion *conversion)
{
	const struct spool *spool = conversion->spool;
	struct trace *trace = conversion->trace;

	take_notes(spool, trace);
	overhead_estimate(conversion);
	if (!spools_are_doubted || is_own_recording(spool))
		add_sources(trace);
	for (int loss = 0; loss < SPOOL_LOSS_COUNT; loss++)
		trace->lost_events += spool->header.losses[loss];
	if (spool->header.losses[SPOOL_LOSS_NO_SPACE] || spool->header.losses[SPOOL_LOSS_SIZE_CAP])
		trace->complete = false;
	if (spool->damaged) {
		trace->complete = false;
		trace_warn(trace,
		           "The spool of process %u on %s was damaged in %" PRIu64
		           " places; what was sound is kept.",
		           spool->header.pid, spool->header.host, spool->damaged);
	}
}
