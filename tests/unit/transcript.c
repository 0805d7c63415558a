#include "tests/unit/transcript.h"

#include "tests/unit/unit.h"

#define note(transcript, ...) fprintf((transcript)->stream, __VA_ARGS__)

typedef unsigned long long number;

static const char *name_of(const struct transcript *transcript, uint32_t region)
{
	return transcript->trace->regions.items[region].name;
}

static void note_path(struct transcript *transcript, uint32_t index)
{
	while (index != TRACE_NONE) {
		const struct context *context = &transcript->trace->contexts.items[index];

		note(transcript, " <%s %s:%u", name_of(transcript, context->region), context->file,
		     context->line);
		index = context->parent;
	}
}

static void note_attributes(struct transcript *transcript, const struct attributes *attributes)
{
	for (int i = 0; i < ATTR_COUNT; i++) {
		if (!attribute_has(attributes, i))
			continue;
		if (i == ATTR_CAUSE)
			note_path(transcript, attributes->values[i]);
		else if (i == ATTR_VARIABLE)
			note(transcript, " %s",
			     pool_text(&transcript->trace->strings, attributes->values[i]));
		else
			note(transcript, " %d=%llu", i, (number)attributes->values[i]);
	}
	note(transcript, "\n");
}

static void on_enter(void *user, const struct entry *entry)
{
	struct transcript *transcript = user;

	note(transcript, "%llu enter %s", (number)entry->time, name_of(transcript, entry->region));
	if (entry->context != TRACE_NONE)
		note_path(transcript, transcript->trace->contexts.items[entry->context].parent);
	note_attributes(transcript, entry->attributes);
}

static void on_leave(void *user, uint64_t time, const struct attributes *attributes)
{
	note((struct transcript *)user, "%llu leave", (number)time);
	note_attributes(user, attributes);
}

static void on_sample(void *user, const struct sample *sample)
{
	struct transcript *transcript = user;

	note(transcript, "%llu sample", (number)sample->time);
	note_path(transcript, sample->context);
	note(transcript, " %llu %llu %llu %d\n", (number)sample->weights.cpu,
	     (number)sample->weights.blocked, (number)sample->weights.preempted, sample->idle);
}

static void on_message(void *user, uint64_t time, const struct message *message)
{
	struct transcript *transcript = user;
	const struct trace *trace = transcript->trace;

	note(transcript, "%llu message %u %u %s %u %u %llu %llu %llu\n", (number)time,
	     message->kind, message->operation,
	     message->bytes ? trace->communicators.items[message->communicator].name : "",
	     message->bytes ? trace_peer_rank(trace, message, transcript->rank) : message->peer,
	     message->tag, (number)message->request, (number)message->bytes,
	     (number)message->bytes_received);
}

static void on_metric(void *user, uint64_t time, uint32_t metric, double value)
{
	struct transcript *transcript = user;

	note(transcript, "%llu %s %a\n", (number)time,
	     transcript->trace->metrics.items[metric].name, value);
}

static void on_calls(void *user, uint64_t time, uint32_t region, uint64_t count)
{
	note((struct transcript *)user, "%llu calls %s %llu\n", (number)time, name_of(user, region),
	     (number)count);
}

static void on_recording(void *user, uint64_t time, bool on)
{
	note((struct transcript *)user, "%llu recording %d\n", (number)time, on);
}

const struct event_sink transcript_sink = {
	.enter = on_enter,
	.leave = on_leave,
	.sample = on_sample,
	.message = on_message,
	.metric = on_metric,
	.calls = on_calls,
	.recording = on_recording,
};

void transcript_begin(struct transcript *transcript, const struct trace *trace, uint32_t rank)
{
	*transcript = (struct transcript){ .trace = trace, .rank = rank };
	transcript->stream = open_memstream(&transcript->text, &transcript->size);
}

static void note_run(struct transcript *transcript, const struct trace *trace)
{
	note(transcript, "%s|%s|%s %llu %llu %llu %llu %d %d\n", trace->program, trace->command,
	     trace->creator, (number)trace->duration, (number)trace->epoch,
	     (number)trace->sample_period, (number)trace->lost_events, trace->complete,
	     trace->summary);
	for (int i = 0; i < MEASURE_COUNT; i++)
		note(transcript, "measure %d %s\n", trace->measures[i].measured,
		     trace->measures[i].reason);
	vec_each (warning, &trace->warnings)
		note(transcript, "warning %s\n", *warning);
	vec_each (fact, &trace->facts)
		note(transcript, "fact %s=%s\n", fact->key, fact->value);
	vec_each (source, &trace->sources)
		note(transcript, "source %s %llu %u\n", source->path, (number)source->size,
		     source->crc32);
}

static void note_system(struct transcript *transcript, const struct trace *trace)
{
	vec_each (process, &trace->processes)
		note(transcript, "process %u %u %s|%s\n", process->rank, process->pid,
		     process->name, process->host);
	vec_each (location, &trace->locations)
		note(transcript, "location %u %u %u %u %s %llu\n", location->kind,
		     location->process, location->number, location->device, location->name,
		     (number)location->events);
	vec_each (device, &trace->devices)
		note(transcript, "device %u %u %s|%s\n", device->process, device->ordinal,
		     device->name, device->uuid);
	vec_each (communicator, &trace->communicators) {
		note(transcript, "\ncommunicator %s %llu %d", communicator->name,
		     (number)communicator->key, communicator->self);
		vec_each (member, &communicator->members)
			note(transcript, " %u", *member);
		vec_each (member, &communicator->remote_members)
			note(transcript, " remote %u", *member);
	}
}

void transcript_of_definitions(struct transcript *transcript, const struct trace *trace)
{
	transcript_begin(transcript, trace, 0);
	note_run(transcript, trace);
	note_system(transcript, trace);
	vec_each (region, &trace->regions)
		note(transcript, "\nregion %s|%s|%s|%s|%s %u %u %u %u %u", region->name,
		     region->scope, region->symbol, region->file, region->module, region->line,
		     region->end_line, region->role, region->language, region->action);
	for (uint32_t i = 0; i < trace->contexts.count; i++)
		note_path(transcript, i);
	vec_each (metric, &trace->metrics)
		note(transcript, "\nmetric %s|%s %d", metric->name, metric->unit,
		     metric->accumulated);
}

void assert_same_transcripts(struct transcript *actual, struct transcript *expected)
{
	fclose(actual->stream);
	fclose(expected->stream);
	assert_string_equal(actual->text, expected->text);
	free(actual->text);
	free(expected->text);
}
