#include "formats/otf2/merge.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "formats/base/folders.h"
#include "formats/base/order.h"
#include "formats/model/unify.h"
#include "formats/otf2/archive.h"
#include "formats/otf2/record_file.h"
#include "formats/otf2/write_definitions.h"

enum { BYTES_PER_MAPPING = 10 };

/* From a part's ids to the run's. */
typedef VEC(uint32_t) mapping;

/* What is needed of every part before any can be added. Only one part is open at a time. */
struct survey {
	const struct archive_part *part;
	uint32_t rank, pid;
	bool uses_mpi;
	uint64_t first, last; /* on its own clock; first > last if it has no events */
};

struct merge {
	struct trace *run;
	struct draft draft;
	struct layout layout;
	struct unifier unifier;
	VEC(struct survey) surveys;
	size_t largest_definition;
	int64_t origin; /* on the common clock */

	/* The part being added. */
	const struct survey *survey;
	struct archive *archive;
	mapping mappings[OTF2_MAPPING_MAX];
	uint64_t location_id;
};

static int open_part(const struct archive_part *part, struct archive **archive, struct error *error)
{
	char *anchor = mem_format("%s/" ARCHIVE_ANCHOR, part->directory);
	int status = archive_open(anchor, archive, error);

	if (!status && archive_trace(*archive)->processes.count != 1) {
		archive_close(*archive);
		status = error_set(error, "%s does not hold one process", anchor);
	}
	free(anchor);
	return status;
}

/* After a crash of its host, a part may have its anchor but not all of its events. */
static int open_whole_part(const struct archive_part *part, struct archive **archive,
                           struct error *error)
{
	int status = 0;

	if (open_part(part, archive, error))
		return -1;
	for (size_t i = 0; i < archive_trace(*archive)->locations.count && !status; i++) {
		char *events = archive_file_path(*archive, i, "evt");

		if (archive_has_files(*archive, i) && record_file_check_end(events))
			status = error_set(error, "%s is missing or cut short", events);
		free(events);
	}
	if (status)
		archive_close(*archive);
	return status;
}

bool archive_part_is_whole(const char *directory)
{
	struct archive *archive;
	struct error ignored;

	if (open_whole_part(&(struct archive_part){ .directory = directory }, &archive, &ignored))
		return false;
	archive_close(archive);
	return true;
}

static int64_t common_offset(const struct archive_part *part, uint64_t time)
{
	return part->offset + llround(part->drift * (double)(int64_t)(time - part->reference));
}

/* Returns the number of its locations. */
static size_t survey_part(struct merge *merge, const struct archive_part *part)
{
	struct archive *archive;
	struct trace *trace;
	struct error error;
	struct survey survey = { .part = part };
	size_t locations;

	if (open_whole_part(part, &archive, &error)) {
		trace_warn(merge->run, "A process is left out: %s.", error.text);
		merge->run->complete = false;
		return 0;
	}
	trace = archive_trace(archive);
	survey.rank = trace->processes.items[0].rank;
	survey.pid = trace->processes.items[0].pid;
	survey.uses_mpi = trace->communicators.count > 0;
	survey.first = archive->first_event;
	survey.last = trace->duration;
	if (survey.first <= survey.last &&
	    (int64_t)survey.first + common_offset(part, survey.first) < merge->origin) {
		merge->origin = (int64_t)survey.first + common_offset(part, survey.first);
		merge->run->epoch = trace->epoch ? trace->epoch + survey.first : merge->run->epoch;
	}
	merge->largest_definition =
		MAX(merge->largest_definition,
	            MAX(definitions_largest(trace),
	                BYTES_PER_MAPPING * MAX(trace->contexts.count, archive->strings.count)));
	vec_push(&merge->surveys, survey);
	locations = trace->locations.count;
	archive_close(archive);
	return locations;
}

/* The process that made a rank's MPI calls stands for it, not a script that started it. */
static int by_rank(const void *left, const void *right)
{
	const struct survey *a = left, *b = right;

	if (a->rank != b->rank)
		return ORDER(a->rank, b->rank);
	return ORDER(b->uses_mpi, a->uses_mpi) ?: ORDER(a->part, b->part);
}

/* Numbers the processes that have no rank, and names the ranks that have no process. */
static void settle_ranks(struct merge *merge, uint32_t ranks)
{
	uint32_t next = ranks;
	bool *present = mem_zeroed(ranks + 1, sizeof(*present));

	vec_sort(&merge->surveys, by_rank);
	vec_each (survey, &merge->surveys) {
		if (survey->rank == TRACE_NONE)
			survey->rank = next;
		next = MAX(next, survey->rank + 1);
		present[MIN(survey->rank, ranks)] = true;
	}
	run_warn_of_missing_ranks(merge->run, present, ranks);
	free(present);
}

static const char *own(struct merge *merge, const char *text)
{
	return trace_text(merge->run, text);
}

/* In our archives the model's indices are the ids, so a mapping is filled in order. */
static void unify_code(struct merge *merge, const struct trace *part)
{
	mapping *regions = &merge->mappings[OTF2_MAPPING_REGION];
	mapping *contexts = &merge->mappings[OTF2_MAPPING_CALLING_CONTEXT];

	vec_each (local, &part->regions) {
		struct region region = *local;

		region.name = own(merge, region.name);
		region.scope = own(merge, region.scope);
		region.symbol = own(merge, region.symbol);
		region.file = own(merge, region.file);
		region.module = own(merge, region.module);
		vec_push(regions, unify_region(&merge->unifier, &region));
	}
	vec_each (local, &part->contexts) {
		struct context context = {
			.parent = local->parent == TRACE_NONE ? TRACE_NONE
			                                      : contexts->items[local->parent],
			.region = regions->items[local->region],
			.file = own(merge, local->file),
			.line = local->line,
		};

		vec_push(contexts, unify_context(&merge->unifier, &context));
	}
}

static void unify_definitions(struct merge *merge, const struct trace *part)
{
	for (int i = 0; i < OTF2_MAPPING_MAX; i++)
		merge->mappings[i].count = 0;
	for (size_t id = 0; id < merge->archive->strings.count; id++)
		vec_push(&merge->mappings[OTF2_MAPPING_STRING],
		         pool_id(&merge->run->strings,
		                 pool_text(&part->strings, id_get(&merge->archive->strings, id))));
	/* An earlier release may have made the part, with fewer attributes before these. */
	for (size_t id = 0; id < merge->archive->fields.dense.count; id++)
		vec_push(&merge->mappings[OTF2_MAPPING_ATTRIBUTE],
		         MIN(id_get(&merge->archive->fields, id), FIELD_COUNT));
	unify_code(merge, part);
	vec_each (local, &part->communicators) {
		struct communicator communicator = *local;

		communicator.name = own(merge, local->name);
		vec_push(&merge->mappings[OTF2_MAPPING_COMM],
		         unify_communicator(&merge->unifier, &communicator));
	}
	vec_each (local, &part->metrics)
		vec_push(&merge->mappings[OTF2_MAPPING_METRIC],
		         unify_metric(&merge->unifier, &(struct metric){ own(merge, local->name),
		                                                         own(merge, local->unit),
		                                                         local->accumulated }));
	if (part->locations.count && vec_last(&part->locations)->kind >= LOCATION_STREAM)
		vec_push(&merge->mappings[OTF2_MAPPING_RMA_WIN], merge->run->processes.count);
}

static void write_clock_offset(const struct merge *merge, OTF2_DefWriter *out, uint64_t time)
{
	OTF2_DefWriter_WriteClockOffset(
		out, time, common_offset(merge->survey->part, time) - merge->origin, 0);
}

static void write_local_definitions(void *user)
{
	struct merge *merge = user;
	const struct survey *survey = merge->survey;
	OTF2_DefWriter *out = OTF2_Archive_GetDefWriter(merge->draft.archive, merge->location_id);

	for (int type = 0; type < OTF2_MAPPING_MAX; type++) {
		/* There is no map for the identity. */
		OTF2_IdMap *map = merge->mappings[type].count
		                          ? OTF2_IdMap_CreateFromUint32Array(
						    merge->mappings[type].count,
						    merge->mappings[type].items, true)
		                          : NULL;

		if (map) {
			OTF2_DefWriter_WriteMappingTable(out, type, map);
			OTF2_IdMap_Free(map);
		}
	}
	if (survey->first <= survey->last) {
		write_clock_offset(merge, out, survey->first);
		write_clock_offset(merge, out, survey->last + 1);
	}
	OTF2_Archive_CloseDefWriter(merge->draft.archive, out);
}

static void adopt_event_file(struct merge *merge, uint32_t local)
{
	char *from = archive_file_path(merge->archive, local, "evt");
	char *to = mem_format("%s/" ARCHIVE_NAME "/%" PRIu64 ".evt", merge->draft.folder,
	                      merge->location_id);
	int failure = merge->draft.failure ? 0 : file_link_or_copy(from, to);

	/* The reader names a file that is missing. */
	if (failure && failure != ENOENT)
		merge->draft.failure = strerror(failure);
	free(from);
	free(to);
}

static const char *adopt_digest(struct merge *merge, uint32_t local)
{
	struct digest *digest = &merge->archive->files.items[local].digest;
	const mapping *contexts = &merge->mappings[OTF2_MAPPING_CALLING_CONTEXT];

	digest->end += common_offset(merge->survey->part, digest->end) - merge->origin;
	vec_each (total, &digest->totals)
		total->context = total->context < contexts->count ? contexts->items[total->context]
		                                                  : TRACE_NONE;
	return digest_spell(merge->run, digest, vec_last(&merge->run->locations));
}

static void add_locations(struct merge *merge, const struct trace *part)
{
	struct trace *run = merge->run;
	uint32_t process = run->processes.count - 1, first_device = run->devices.count;

	vec_each (device, &part->devices)
		vec_push(&run->devices,
		         (struct device){ process, device->ordinal, own(merge, device->name),
		                          own(merge, device->uuid), device->has_peak,
		                          device->peak_bytes });
	vec_each (local, &part->locations) {
		struct location location = *local;

		location.process = process;
		location.name = own(merge, local->name);
		if (location.device != TRACE_NONE)
			location.device += first_device;
		vec_push(&run->locations, location);
		layout_update(&merge->layout, run);
		if (!archive_has_files(merge->archive, local - part->locations.items)) {
			vec_last(&merge->layout.places)->digest =
				adopt_digest(merge, local - part->locations.items);
			continue;
		}
		vec_last(&merge->layout.places)->written = true;
		merge->location_id = vec_last(&merge->layout.places)->id;
		draft_run(&merge->draft, write_local_definitions, merge);
		adopt_event_file(merge, local - part->locations.items);
	}
}

static void add_process(struct merge *merge, const struct process *local)
{
	const struct survey *survey = merge->survey;
	struct process process = { .rank = survey->rank,
		                   .pid = survey->pid,
		                   .name = own(merge, local->name),
		                   .host = own(merge, local->host),
		                   .executable = own(merge, local->executable) };

	if (survey->first <= survey->last) {
		process.begin =
			survey->first + common_offset(survey->part, survey->first) - merge->origin;
		process.end = survey->last + common_offset(survey->part, survey->last + 1) -
		              merge->origin;
	}
	vec_push(&merge->run->processes, process);
}

static int add_part(struct merge *merge, const struct survey *survey, struct error *error)
{
	const struct trace *part;
	struct trace *run = merge->run;

	if (open_part(survey->part, &merge->archive, error))
		return -1;
	merge->survey = survey;
	part = archive_trace(merge->archive);
	unify_definitions(merge, part);
	add_process(merge, part->processes.items);
	add_locations(merge, part);
	run_absorb(run, part);
	if (survey->first <= survey->last)
		run->duration = MAX(run->duration,
		                    vec_last(&run->processes)->end + (survey->part->drift != 0));
	archive_close(merge->archive);
	return draft_check(&merge->draft, error);
}

static void size_definitions(void *user)
{
	struct merge *merge = user;

	draft_size_definitions(&merge->draft, merge->largest_definition);
}

static int write_merged(struct merge *merge, struct error *error)
{
	draft_run(&merge->draft, size_definitions, merge);
	vec_each (survey, &merge->surveys) {
		if (add_part(merge, survey, error)) {
			draft_discard(&merge->draft);
			return -1;
		}
	}
	run_settle(merge->run);
	definitions_write(&(struct definitions){
		.draft = &merge->draft, .trace = merge->run, .layout = &merge->layout });
	return draft_commit(&merge->draft, error);
}

int archive_merge(const char *directory, struct trace *run, const struct archive_part *parts,
                  size_t part_count, uint32_t ranks, struct error *error)
{
	struct merge merge = { .run = run, .unifier.trace = run, .origin = INT64_MAX };
	size_t locations = ranks;
	int status;

	for (size_t i = 0; i < part_count; i++)
		locations += survey_part(&merge, &parts[i]);
	merge.largest_definition =
		MAX(merge.largest_definition,
	            MAX(definitions_largest(run), BYTES_PER_MAPPING * locations));
	settle_ranks(&merge, ranks);
	draft_open(&merge.draft, directory);
	status = write_merged(&merge, error);
	for (int i = 0; i < OTF2_MAPPING_MAX; i++)
		vec_free(&merge.mappings[i]);
	vec_free(&merge.surveys);
	unifier_free(&merge.unifier);
	layout_free(&merge.layout);
	return status;
}
