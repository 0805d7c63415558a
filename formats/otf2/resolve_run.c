/* The clock, and what is true of the whole run: stored in our archives, inferred for others. */
#include <string.h>
#include <sys/param.h>

#include "formats/base/text.h"
#include "formats/otf2/catalog.h"
#include "formats/otf2/clock.h"

/* Returns what follows the key, or NULL. */
static const char *after(const char *name, const char *key)
{
	return strncmp(name, key, strlen(key)) ? NULL : name + strlen(key);
}

static void set_measure(struct trace *trace, const char *name, bool measured, const char *reason)
{
	for (int i = 0; i < MEASURE_COUNT; i++)
		if (!strcmp(name, measure_names[i]))
			trace->measures[i] = (struct measure_state){ measured, reason };
}

static void add_source(struct trace *trace, const char *path, const char *value)
{
	struct source_file source = { .path = trace_text(trace, path) };
	const char *md5 = strstr(value, SOURCE_MD5);
	char *rest;

	source.size = strtoull(value, &rest, 10);
	source.crc32 = strtoul(rest, &rest, 10);
	source.code_lines = strtoul(rest, &rest, 10);
	source.misfits = strtoul(rest, &rest, 10);
	source.newer = strstr(rest, SOURCE_NEWER) != NULL;
	source.md5 = md5 ? trace_text(trace, md5 + strlen(SOURCE_MD5)) : NULL;
	vec_push(&trace->sources, source);
}

static void set_key(struct archive *archive, const char *id, const char *value)
{
	uint32_t index = id_get(&archive->communicators, strtoull(id, NULL, 10));

	if (index != MAP_ABSENT)
		archive->trace->communicators.items[index].key = strtoull(value, NULL, 10);
}

static void set_property(struct archive *archive, const char *name, const char *value)
{
	struct trace *trace = archive->trace;

	if (!strcmp(name, PROPERTY_PROGRAM))
		trace->program = value;
	else if (!strcmp(name, PROPERTY_COMMAND))
		trace->command = value;
	else if (!strcmp(name, PROPERTY_INCOMPLETE))
		trace->complete = false;
	else if (!strcmp(name, PROPERTY_ENTER_LEAVE))
		trace->has_contexts = false;
	else if (!strcmp(name, PROPERTY_SUMMARY))
		trace->summary = true;
	else if (!strcmp(name, PROPERTY_CAPABILITIES))
		trace->capabilities = strtoul(value, NULL, 10);
	else if (!strcmp(name, PROPERTY_LACKS))
		trace->lacks = strtoul(value, NULL, 10);
	else if (!strcmp(name, PROPERTY_LOST_EVENTS))
		trace->lost_events = strtoull(value, NULL, 10);
	else if (!strcmp(name, PROPERTY_FIRST_EVENT))
		archive->first_event = strtoull(value, NULL, 10);
	else if (after(name, PROPERTY_WARNING))
		vec_push(&trace->warnings, value);
	else if (after(name, PROPERTY_FACT))
		vec_push(&trace->facts,
		         (struct fact){ trace_text(trace, after(name, PROPERTY_FACT)), value });
	else if (after(name, PROPERTY_MEASURED))
		set_measure(trace, after(name, PROPERTY_MEASURED), true, value);
	else if (after(name, PROPERTY_UNMEASURED))
		set_measure(trace, after(name, PROPERTY_UNMEASURED), false, value);
	else if (after(name, PROPERTY_SOURCE))
		add_source(trace, after(name, PROPERTY_SOURCE), value);
	else if (after(name, PROPERTY_COMMUNICATOR))
		set_key(archive, after(name, PROPERTY_COMMUNICATOR), value);
}

/* A tool defines a paradigm's regions when it records that paradigm. */
static void infer_measures(struct trace *trace)
{
	struct measure_state *measures = trace->measures;

	vec_each (region, &trace->regions) {
		measures[MEASURE_MPI].measured |= region->role == REGION_MPI_CALL;
		measures[MEASURE_DIRECTIVES].measured |= role_is(region->role, IS_OFFLOAD);
	}
	vec_each (location, &trace->locations)
		measures[MEASURE_GPU].measured |= location->kind == LOCATION_STREAM;
	measures[MEASURE_CALLS].measured = !trace->has_contexts;
}

/* The declared start is kept only if the first event lies in the declared range. */
static void inspect_first_events(struct catalog *catalog)
{
	struct archive *archive = catalog->archive;
	struct trace *trace = archive->trace;
	uint64_t earliest = UINT64_MAX, ticks;

	for (uint32_t i = 0; i < trace->locations.count; i++) {
		const char *program = NULL;

		if (archive_peek(archive, i, &ticks, &program))
			earliest = MIN(earliest, ticks);
		if (program && !*trace->program) {
			trace->command = program;
			trace->program = trace_text(trace, file_name(program));
		}
	}
	if (earliest != UINT64_MAX && earliest - archive->origin > catalog->length)
		archive->origin = earliest;
}

/* Worked out here, so that every report and every format carries it. */
static void warn_of_failure(struct trace *trace)
{
	vec_each (fact, &trace->facts)
		if (!strcmp(fact->key, "exit_status") && strcmp(fact->value, "0") != 0)
			trace_warn(trace,
			           "The run failed, with %s%s; these figures may cover only part "
			           "of its work.",
			           starts_with(fact->value, "signal") ? "" : "exit status ",
			           fact->value);
}

/*
 * Only a recording of ours has samples with every frame, and the details of OpenACC. An archive
 * that we converted says what its source could tell.
 */
static void find_capabilities(struct trace *trace)
{
	uint32_t usual = trace->format_version ? TELLS_RUNTIME_FRAMES | TELLS_QUEUES_AND_MEMORY
	                                       : TELLS_CALLS_BY_ENTRY;

	trace->capabilities = TELLS_THREADS | (trace->summary ? 0 : TELLS_ORDER) |
	                      ((trace->capabilities ?: usual) & ~TELLS_ORDER);
}

void resolve_run(struct catalog *catalog)
{
	struct archive *archive = catalog->archive;
	struct trace *trace = archive->trace;

	clock_set_rate(archive, catalog->ticks_per_second);
	trace->duration = clock_nanoseconds(archive, catalog->length);
	archive->latest = archive->native ? trace->duration : CLOCK_LATEST - 1;
	trace->has_contexts = archive->native || trace->contexts.count;
	if (archive->native) {
		vec_each (property, &catalog->properties[OWNER_NODE])
			set_property(archive, catalog_text(catalog, property->name),
			             catalog_text(catalog, property->value));
		warn_of_failure(trace);
	} else {
		infer_measures(trace);
		inspect_first_events(catalog);
	}
	find_capabilities(trace);
}
