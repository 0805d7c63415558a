#include "tests/unit/trace_script.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "formats/otf2/writer.h"

struct script {
	struct trace *trace;
	struct archive_writer *writer;
	struct archive_options options;
	struct map regions, contexts;
	uint64_t unit; /* of time, in nanoseconds */
	const char *source;
	char *rest; /* of the line */
};

static const struct {
	const char *prefix;
	enum region_role role;
} kind_prefixes[] = {
	{ "[", REGION_PSEUDO },
	{ "lib_", REGION_LIBRARY },
	{ "libc_", REGION_SYSTEM_FRAME },
	{ "driver_", REGION_GPU_FRAME },
	{ "ompi_", REGION_MPI_FRAME },
	{ "gomp_", REGION_OMP_FRAME },
	{ "acc_compute", REGION_COMPUTE },
	{ "acc_host", REGION_HOST_COMPUTE },
	{ "acc_data", REGION_DATA_ENTER },
	{ "acc_update", REGION_UPDATE },
	{ "acc_wait", REGION_WAIT },
	{ "acc_copyin", REGION_OFFLOAD_API },
	{ "cuInit", REGION_GPU_STARTUP },
	{ "cu", REGION_GPU_API },
	{ "MPI_", REGION_MPI_CALL },
	{ "range", REGION_RANGE },
	{ "kernel", REGION_KERNEL },
	{ "copy", REGION_COPY },
	{ "omp_parallel", REGION_OMP_BODY },
	{ "omp_barrier", REGION_OMP_WAIT },
};

#define X(id, name, ...) name,
static const char *const kinds[] = { REGION_ROLES(X) NULL };
static const char *const attribute_names[] = { ATTRIBUTES(X) NULL };
#undef X
#define X(id, name) name,
static const char *const measures[] = { MEASURES(X) NULL };
#undef X

static int index_of(const char *word, const char *const *words)
{
	for (int i = 0; words[i]; i++)
		if (!strcmp(words[i], word))
			return i;
	say("unknown word '%s'", word);
	exit(STATUS_BAD_INPUT);
}

static char *next_word(struct script *script)
{
	static char none[] = "";
	char *word = strtok_r(NULL, " \t\n", &script->rest);

	return word ? word : none;
}

static uint64_t next_number(struct script *script)
{
	return strtoull(next_word(script), NULL, 0);
}

static uint64_t time_of(const struct script *script, const char *word)
{
	return llroundl(strtold(word, NULL) * script->unit);
}

static char *unescape(char *name)
{
	char *to = name;

	for (const char *from = name; *from; to++) {
		bool escaped = *from == '%';

		*to = escaped ? strtol((char[]){ from[1], from[2], 0 }, NULL, 16) : *from;
		from += escaped ? 3 : 1;
	}
	*to = '\0';
	return name;
}

static enum region_role kind_by_name(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(kind_prefixes); i++)
		if (!strncmp(name, kind_prefixes[i].prefix, strlen(kind_prefixes[i].prefix)))
			return kind_prefixes[i].role;
	return REGION_USER;
}

static uint32_t find_region(struct script *script, char *frame)
{
	struct trace *trace = script->trace;
	const char *none = trace_text(trace, "");
	struct region region = { none, none, none, none, none, .role = REGION_USER };
	uint32_t identity = pool_id(&trace->strings, frame);
	char *colons = strstr(frame, "::");

	if (map_get(&script->regions, identity) != MAP_ABSENT)
		return map_get(&script->regions, identity);
	if (colons) {
		region.scope = trace_text(trace, unescape(strsep(&frame, ":")));
		frame = colons + 2;
	}
	region.name = trace_text(trace, unescape(strsep(&frame, ":")));
	region.role = frame ? (enum region_role)index_of(frame, kinds) : kind_by_name(region.name);
	if (!strcmp(region.name, "omp_target"))
		region.paradigm = PARADIGM_OPENMP;
	if (region.role == REGION_USER && *script->source) {
		region.file = script->source;
		region.line = 1;
	}
	map_put(&script->regions, identity, trace->regions.count);
	vec_push(&trace->regions, region);
	return trace->regions.count - 1;
}

/* Removes "@LINE" from the frame. */
static uint32_t take_line(char *frame)
{
	char *at = strrchr(frame, '@');

	if (!at || at[1 + strspn(at + 1, "0123456789")])
		return 0;
	*at = '\0';
	return strtoul(at + 1, NULL, 10);
}

static uint32_t find_context(struct script *script, char *path)
{
	struct trace *trace = script->trace;
	uint32_t context = TRACE_NONE;

	for (char *frame; (frame = strsep(&path, "/"));) {
		uint64_t key = map_key(context, pool_id(&trace->strings, frame));

		if (map_get(&script->contexts, key) == MAP_ABSENT) {
			uint32_t line = take_line(frame), region = find_region(script, frame);

			map_put(&script->contexts, key, trace->contexts.count);
			vec_push(&trace->contexts,
			         (struct context){ context, region,
			                           trace->regions.items[region].file, line });
		}
		context = map_get(&script->contexts, key);
	}
	return context;
}

static uint64_t attribute_value(struct script *script, enum attribute key, char *text)
{
	if (key == ATTR_VARIABLE)
		return pool_id(&script->trace->strings, text);
	return key == ATTR_CAUSE ? find_context(script, text) : strtoull(text, NULL, 0);
}

static void enter(struct script *script, uint64_t time)
{
	struct attributes attributes = { 0 };
	struct entry entry = { time, .context = TRACE_NONE, .attributes = &attributes };

	if (script->options.form == ARCHIVE_ENTER_LEAVE) {
		entry.region = find_region(script, next_word(script));
	} else {
		entry.context = find_context(script, next_word(script));
		entry.region = script->trace->contexts.items[entry.context].region;
	}
	for (char *value; *(value = next_word(script));) {
		int key = index_of(strsep(&value, "="), attribute_names);

		if (value)
			attribute_set(&attributes, key, attribute_value(script, key, value));
	}
	archive_sink.enter(script->writer, &entry);
}

static void sample(struct script *script, uint64_t time, bool idle)
{
	struct sample sample = { time, find_context(script, next_word(script)), .idle = idle };

	sample.weights.cpu = time_of(script, next_word(script));
	sample.weights.blocked = time_of(script, next_word(script));
	sample.weights.preempted = time_of(script, next_word(script));
	archive_sink.sample(script->writer, &sample);
}

static void message(struct script *script, uint64_t time, const char *verb)
{
	static const char *const verbs[] = { "send",  "recv",   "isend",  "done",     "post",
		                             "irecv", "cancel", "gather", "gathered", NULL };
	struct message message = { .kind = index_of(verb, verbs) };

	if (strstr(verb, "send") || strstr(verb, "recv") || !strcmp(verb, "gathered")) {
		message.peer = next_number(script);
		message.tag = next_number(script);
		message.bytes = next_number(script);
	}
	message.request = next_number(script);
	archive_sink.message(script->writer, time, &message);
}

static void metric(struct script *script, uint64_t time)
{
	struct trace *trace = script->trace;
	const char *name = trace_text(trace, unescape(next_word(script)));
	double value = strtod(next_word(script), NULL);
	const char *word = next_word(script), *unit = trace_text(trace, *word ? word : "W");
	uint32_t index = 0;

	while (index < trace->metrics.count && (trace->metrics.items[index].name != name ||
	                                        trace->metrics.items[index].unit != unit))
		index++;
	if (index == trace->metrics.count)
		vec_push(&trace->metrics, (struct metric){ name, unit, false });
	archive_sink.metric(script->writer, time, index, value);
}

static void calls(struct script *script, uint64_t time)
{
	uint32_t region = find_region(script, next_word(script));

	archive_sink.calls(script->writer, time, region, next_number(script));
}

static void event(struct script *script, uint64_t time)
{
	const char *verb = next_word(script);

	if (!strcmp(verb, "enter"))
		enter(script, time);
	else if (!strcmp(verb, "leave"))
		archive_sink.leave(script->writer, time, NULL);
	else if (!strcmp(verb, "sample") || !strcmp(verb, "idle"))
		sample(script, time, !strcmp(verb, "idle"));
	else if (!strcmp(verb, "calls"))
		calls(script, time);
	else if (!strcmp(verb, "metric"))
		metric(script, time);
	else if (!strcmp(verb, "on") || !strcmp(verb, "off"))
		archive_sink.recording(script->writer, time, !strcmp(verb, "on"));
	else
		message(script, time, verb);
}

/* Closing the writer reports whatever fails before. */
static void end_location(struct script *script)
{
	struct error error;

	if (script->trace->locations.count)
		archive_writer_end(script->writer, &error);
}

static void start_location(struct script *script, const char *word)
{
	static const char *const nouns[] = { "thread", "helper", "stream", NULL };
	struct trace *trace = script->trace;
	struct location location = { index_of(word, nouns), next_number(script),
		                     .device = TRACE_NONE };
	char name[32];

	end_location(script);
	vec_each (other, &trace->locations)
		location.number += other->process == location.process;
	snprintf(name, sizeof(name), "%s %u", word, location.number);
	location.name = trace_text(trace, name);
	if (location.kind == LOCATION_STREAM)
		location.device = location.process;
	vec_push(&trace->locations, location);
	archive_writer_begin(script->writer, trace->locations.count - 1);
}

/* As the finaliser does, if the file is there. */
static void add_checksum(struct trace *trace, const char *path)
{
	struct source_file source = { .path = path };
	FILE *file = fopen(path, "r");

	if (!file)
		return;
	for (unsigned char byte; fread(&byte, 1, 1, file); source.size++)
		source.crc32 = crc32(source.crc32, &byte, 1);
	fclose(file);
	vec_push(&trace->sources, source);
}

static void pose_as_recording(struct script *script)
{
	script->unit = script->trace->sample_period = 1000000;
	script->source = trace_text(script->trace, "t.c");
	add_checksum(script->trace, script->source);
	script->trace->program = trace_text(script->trace, "scripted");
	for (int i = 0; i < MEASURE_COUNT; i++)
		script->trace->measures[i].measured = true;
}

/* False if the word starts no such line. */
static bool set_up(struct script *script, const char *word)
{
	struct trace *trace = script->trace;

	if (!strcmp(word, "recording")) {
		pose_as_recording(script);
	} else if (!strcmp(word, "enter-leave") || !strcmp(word, "foreign")) {
		script->options =
			(struct archive_options){ ARCHIVE_ENTER_LEAVE, .foreign = *word == 'f' };
	} else if (!strcmp(word, "summary")) {
		trace->summary = true;
	} else if (!strcmp(word, "one-gpu")) {
		vec_each (device, &trace->devices)
			device->uuid = trace_text(trace, "GPU-0");
	} else if (!strcmp(word, "incomplete")) {
		trace->complete = false;
	} else if (!strcmp(word, "fact")) {
		const char *key = next_word(script);

		trace_set_fact(trace, key, "%s", next_word(script));
	} else if (!strcmp(word, "unmeasured")) {
		int measure = index_of(next_word(script), measures);

		trace->measures[measure] =
			(struct measure_state){ false, trace_text(trace, next_word(script)) };
	} else {
		return false;
	}
	return true;
}

static struct trace *define_ranks(uint32_t ranks)
{
	struct trace *trace = trace_new();
	struct communicator world = { .name = trace_text(trace, "MPI_COMM_WORLD"), .key = 1 };

	for (uint32_t rank = 0; rank < ranks; rank++) {
		char name[32];

		snprintf(name, sizeof(name), "MPI Rank %u", rank);
		vec_push(&trace->processes, (struct process){ .rank = rank,
		                                              .pid = 1000 + rank,
		                                              .name = trace_text(trace, name),
		                                              .host = trace_text(trace, "node") });
		vec_push(&trace->devices, (struct device){ rank, 0, trace_text(trace, "GPU"),
		                                           .uuid = trace_text(trace, "") });
		vec_push(&world.members, rank);
	}
	vec_push(&trace->communicators, world);
	return trace;
}

static int run(struct script *script, const char *folder, char *lines, struct error *error)
{
	for (char *line; (line = strsep(&lines, "\n;"));) {
		const char *first = strtok_r(line, " \t", &script->rest);

		if (!first || (!script->writer && set_up(script, first)))
			continue;
		if (!script->writer && archive_writer_open(folder, script->trace, &script->options,
		                                           &script->writer, error))
			return -1;
		if (*first >= '0' && *first <= '9')
			event(script, time_of(script, first));
		else
			start_location(script, first);
	}
	if (!script->writer)
		return error_set(error, "the script has no location");
	end_location(script);
	return archive_writer_close(script->writer, error);
}

int trace_script_write(const char *folder, uint32_t ranks, const char *text, struct error *error)
{
	struct script script = { .trace = define_ranks(ranks), .unit = 1 };
	char *lines = mem_strdup(text);
	int failed;

	script.source = trace_text(script.trace, "");
	failed = run(&script, folder, lines, error);
	map_free(&script.regions);
	map_free(&script.contexts);
	trace_free(script.trace);
	free(lines);
	return failed;
}
