#include "tests/unit/finalised.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "record/finalise/finalise.h"
#include "tests/unit/unit.h"

struct listing {
	const struct trace *trace;
	FILE *out;
	bool off;
};

struct archive *finalised(void)
{
	struct archive *archive = NULL;
	struct error error;

	if (finalise_trace("trace", &error) || archive_open("trace/traces.otf2", &archive, &error))
		fail_msg("%s", error.text);
	return archive;
}

static void print_context(const struct listing *listing, uint32_t index)
{
	const struct context *context = &listing->trace->contexts.items[index];

	if (context->parent != TRACE_NONE) {
		print_context(listing, context->parent);
		fputc('/', listing->out);
	}
	fputs(listing->trace->regions.items[context->region].name, listing->out);
}

static void print_attributes(const struct listing *listing, const struct attributes *attributes)
{
	static const struct {
		const char *name;
		enum attribute_type type;
	} known[] = {
#define X(id, name, type, description) { name, ATTRIBUTE_##type },
		ATTRIBUTES(X)
#undef X
	};

	for (int key = 0; key < ATTR_COUNT; key++) {
		if (!attribute_has(attributes, key) || key == ATTR_HOST_ADDRESS)
			continue;
		fprintf(listing->out, " %s=", known[key].name);
		if (known[key].type == ATTRIBUTE_CONTEXT)
			print_context(listing, attributes->values[key]);
		else if (known[key].type == ATTRIBUTE_STRING)
			fputs(pool_text(&listing->trace->strings, attributes->values[key]),
			      listing->out);
		else
			fprintf(listing->out, "%" PRIu64, attributes->values[key]);
	}
	fputc('\n', listing->out);
}

static void on_enter(void *user, const struct entry *entry)
{
	struct listing *listing = user;

	fprintf(listing->out, "%g enter ", entry->time / 1e6);
	print_context(listing, entry->context);
	print_attributes(listing, entry->attributes);
}

static void on_leave(void *user, uint64_t time, const struct attributes *attributes)
{
	struct listing *listing = user;

	fprintf(listing->out, "%g leave", time / 1e6);
	print_attributes(listing, attributes);
}

static void on_sample(void *user, const struct sample *sample)
{
	struct listing *listing = user;

	fprintf(listing->out, "%g ", sample->time / 1e6);
	print_context(listing, sample->context);
	if (sample->weights.cpu)
		fprintf(listing->out, " cpu=%g", sample->weights.cpu / 1e6);
	if (sample->weights.blocked)
		fprintf(listing->out, " blocked=%g", sample->weights.blocked / 1e6);
	fputs(sample->idle ? " idle\n" : "\n", listing->out);
}

static void on_calls(void *user, uint64_t time, uint32_t region, uint64_t count)
{
	struct listing *listing = user;

	fprintf(listing->out, "%s called %" PRIu64 "\n", listing->trace->regions.items[region].name,
	        count);
}

static void on_recording(void *user, uint64_t time, bool on)
{
	struct listing *listing = user;

	if (on == listing->off)
		fprintf(listing->out, "%g %s\n", time / 1e6, on ? "on" : "off");
	listing->off = !on;
}

void assert_events(struct archive *archive, uint32_t location, const char *expected)
{
	const struct event_sink sink = { .enter = on_enter,
		                         .leave = on_leave,
		                         .sample = on_sample,
		                         .calls = on_calls,
		                         .recording = on_recording };
	struct listing listing = { .trace = archive_trace(archive) };
	struct location_outcome outcome = { 0 };
	char *text;
	size_t size;

	assert_true(location < listing.trace->locations.count);
	listing.out = open_memstream(&text, &size);
	archive_read_location(archive, location, &sink, &listing, NULL, &outcome);
	fclose(listing.out);
	assert_string_equal(text, expected);
	free(text);
	for (int repair = 0; repair < REPAIR_COUNT; repair++)
		assert_int_equal(outcome.repairs[repair], 0);
}

int warnings_with(struct archive *archive, const char *text)
{
	int count = 0;

	vec_each (warning, &archive_trace(archive)->warnings)
		count += strstr(*warning, text) != NULL;
	return count;
}

const char *fact_of(struct archive *archive, const char *key)
{
	vec_each (fact, &archive_trace(archive)->facts)
		if (strcmp(fact->key, key) == 0)
			return fact->value;
	return "";
}
