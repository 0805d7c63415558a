#include "formats/otf2/reader.h"

#include <inttypes.h>

#include "formats/base/files.h"
#include "formats/base/order.h"
#include "formats/base/text.h"
#include "formats/otf2/catalog.h"
#include "formats/otf2/reading.h"

int archive_check_link(const struct archive *archive, const char *path, struct error *error)
{
	const char *name = file_name(archive->folder);
	char *home = mem_format("%.*s.", (int)(name - archive->folder), archive->folder);
	bool leads_out = link_leads_out(path, home);

	free(home);
	if (leads_out)
		return error_set(
			error,
			"%s is a link that leads out of the trace's folder; name the trace "
			"that it leads to or, if you trust it, copy the folder with cp -rL",
			path);
	return 0;
}

static int check_location_links(const struct archive *archive, struct error *error)
{
	int status = 0;

	for (uint32_t i = 0; !status && i < archive->files.count; i++) {
		char *events = archive_file_path(archive, i, "evt");
		char *definitions = archive_file_path(archive, i, "def");

		status = archive_has_files(archive, i) &&
		         (archive_check_link(archive, events, error) ||
		          archive_check_link(archive, definitions, error));
		free(events);
		free(definitions);
	}
	return -status;
}

int archive_open(const char *anchor, struct archive **out, struct error *error)
{
	struct archive *archive = mem_zeroed(1, sizeof(*archive));
	struct catalog catalog = { .archive = archive };
	int status;

	archive->trace = trace_new();
	status = catalog_read(&catalog, anchor, error);
	if (!status && !catalog.excess) {
		resolve_system(&catalog);
		resolve_code(&catalog);
		resolve_communicators(&catalog);
		resolve_run(&catalog);
	}
	if (!status && catalog.excess)
		status = error_set(error, "%s has %s, which is beyond what accprof reads", anchor,
		                   catalog.excess);
	catalog_free(&catalog);
	if (status || check_location_links(archive, error)) {
		archive_close(archive);
		return -1;
	}
	if (!archive->native)
		archive_link_causes(archive);
	*out = archive;
	return 0;
}

void archive_close(struct archive *archive)
{
	if (!archive)
		return;
	id_table_free(&archive->regions);
	id_table_free(&archive->contexts);
	id_table_free(&archive->communicators);
	id_table_free(&archive->locations);
	id_table_free(&archive->strings);
	id_table_free(&archive->fields);
	id_table_free(&archive->metrics);
	id_table_free(&archive->windows);
	id_table_free(&archive->timers);
	vec_each (file, &archive->files) {
		vec_free(&file->links);
		vec_free(&file->digest.totals);
	}
	vec_free(&archive->files);
	vec_free(&archive->metric_spans);
	vec_free(&archive->window_spans);
	vec_free(&archive->metric_members);
	vec_free(&archive->window_member_is_stream);
	vec_free(&archive->timer_periods);
	vec_free(&archive->uses_world_ranks);
	map_free(&archive->kernel_twins);
	trace_free(archive->trace);
	free(archive->folder);
	free(archive);
}

struct trace *archive_trace(const struct archive *archive)
{
	return archive->trace;
}

uint64_t archive_location_bytes(const struct archive *archive, uint32_t location)
{
	return archive->files.items[location].bytes;
}

char *archive_file_path(const struct archive *archive, uint32_t location, const char *extension)
{
	return mem_format("%s/%" PRIu64 ".%s", archive->folder, archive->files.items[location].id,
	                  extension);
}

/* Its totals become samples that lie end to end. */
static void read_digest(struct reading *reading)
{
	const struct archive *archive = reading->archive;
	const struct digest *digest = &archive->files.items[reading->location].digest;
	uint64_t end =
		MIN(digest->end - MIN(digest->end, archive->origin), archive->trace->duration);
	uint64_t left = 0;

	vec_each (total, &digest->totals)
		left += weights_total(&total->weights);
	event_sink_complete(&reading->sink);
	reading->sink.recording(reading->user, end - MIN(end, left), true);
	vec_each (total, &digest->totals) {
		struct sample sample = *total;

		left -= weights_total(&total->weights);
		sample.time = end - MIN(end, left);
		sample.context = id_get(&archive->contexts, total->context);
		if (sample.context == MAP_ABSENT)
			reading->outcome.repairs[REPAIR_UNDEFINED]++;
		else
			reading->sink.sample(reading->user, &sample);
	}
	reading->outcome.read = reading->outcome.whole = true;
	reading->outcome.last_time = end;
}

void archive_read_location(const struct archive *archive, uint32_t location,
                           const struct event_sink *sink, void *user,
                           const struct read_monitor *monitor, struct location_outcome *outcome)
{
	struct reading reading = {
		.archive = archive, .location = location, .sink = *sink, .user = user
	};

	if (archive_has_files(archive, location))
		reading_run(&reading, monitor);
	else
		read_digest(&reading);
	*outcome = reading.outcome;
}
