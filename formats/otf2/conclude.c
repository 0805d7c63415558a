/* Tells the user what reading met, in the order of the locations. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "formats/otf2/archive.h"

enum { FILES_NAMED = 8 };

/* Without the folder that the user knows, or a temporary one that they do not. */
static const char *short_name(const struct archive *archive, const char *path)
{
	const char *slash = strrchr(archive->folder, '/');

	return slash ? path + (slash + 1 - archive->folder) : path;
}

static uint32_t rank_of(const struct trace *trace, uint32_t location)
{
	return trace->processes.items[trace->locations.items[location].process].rank;
}

static void warn_of_fault(struct archive *archive, uint32_t location,
                          const struct location_outcome *outcome)
{
	char *path = archive_file_path(archive, location, "evt");
	const char *name = short_name(archive, path);
	uint32_t rank = rank_of(archive->trace, location);

	if (outcome->fault == FAULT_MISSING)
		trace_warn(archive->trace, "The event file %s (rank %u) is missing or unreadable.",
		           name, rank);
	else
		trace_warn(archive->trace,
		           "The event file %s (rank %u) is %s; its first %" PRIu64
		           " events are used.",
		           name, rank, outcome->fault == FAULT_CUT ? "cut short" : "damaged",
		           outcome->events);
	free(path);
}

static void warn_of_definitions(struct archive *archive, uint32_t location)
{
	char *path = archive_file_path(archive, location, "def");

	trace_warn(
		archive->trace,
		"The definition file %s (rank %u) is missing or damaged, so that location's names "
		"and times may be wrong.",
		short_name(archive, path), rank_of(archive->trace, location));
	free(path);
}

static void warn_of_files(struct archive *archive, const struct location_outcome *outcomes)
{
	struct trace *trace = archive->trace;
	size_t faults = 0, lacking = 0;

	for (uint32_t i = 0; i < trace->locations.count; i++) {
		if (outcomes[i].fault && faults++ < FILES_NAMED)
			warn_of_fault(archive, i, &outcomes[i]);
		if (outcomes[i].lacks_definitions && outcomes[i].events &&
		    archive->has_local_files && lacking++ < FILES_NAMED)
			warn_of_definitions(archive, i);
	}
	if (faults > FILES_NAMED)
		trace_warn(trace, "%zu more event files are missing or damaged.",
		           faults - FILES_NAMED);
	if (lacking > FILES_NAMED)
		trace_warn(trace, "%zu more definition files are missing or damaged.",
		           lacking - FILES_NAMED);
	trace->complete &= !faults && !lacking;
}

static void warn_of_repairs(struct trace *trace, const struct location_outcome *outcomes)
{
	uint64_t counts[REPAIR_COUNT] = { 0 };

	for (size_t i = 0; i < trace->locations.count; i++)
		for (int repair = 0; repair < REPAIR_COUNT; repair++)
			counts[repair] += outcomes[i].repairs[repair];
	trace_warn_of_repairs(trace, counts);
}

/* Other tools' declared counts and lengths are often wrong. */
static void correct_extent(struct archive *archive, const struct location_outcome *outcomes)
{
	struct trace *trace = archive->trace;
	uint64_t last = 0;
	bool all_whole = true;

	for (size_t i = 0; i < trace->locations.count; i++) {
		if (outcomes[i].whole)
			trace->locations.items[i].events = outcomes[i].events;
		all_whole &= outcomes[i].whole;
		if (!outcomes[i].lacks_definitions || !archive->has_local_files)
			last = MAX(last, outcomes[i].last_time);
	}
	trace->duration = all_whole && !archive->native ? last : MAX(trace->duration, last);
}

int archive_conclude(struct archive *archive, const struct location_outcome *outcomes,
                     struct error *error)
{
	for (size_t i = 0; i < archive->trace->locations.count; i++)
		if (outcomes[i].fault == FAULT_TOO_DEEP)
			return error_set(
				error,
				"%s.otf2 has regions nested more than 65,536 deep, which is "
				"beyond what accprof reads",
				archive->folder);
	warn_of_files(archive, outcomes);
	warn_of_repairs(archive->trace, outcomes);
	correct_extent(archive, outcomes);
	return 0;
}
