#include "formats/chrome/read.h"

#include <errno.h>

#include "formats/base/order.h"
#include "formats/chrome/reader.h"
#include "formats/chrome/scanner.h"
#include "formats/parallel/thread_pool.h"

/* Parsing takes most of the time, so batches of events are parsed while the next are cut out. */
enum { BATCH_BYTES = 1 << 17, BATCHES_MAX = 8 };

/* So many values may come before the first event of a trace. */
enum { PROBE_VALUES = 1000 };

struct batch {
	struct task task;
	struct block text;
	VEC(size_t) ends;     /* of each event in the text */
	VEC(json_t *) events; /* NULL where one is malformed */
};

static json_t *parse(const char *text, size_t size)
{
	return json_loadb(text, size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
}

static void drop_events(struct batch *batch)
{
	for (; batch->events.count; batch->events.count--)
		json_decref(*vec_last(&batch->events));
}

static void parse_batch(void *argument)
{
	struct batch *batch = argument;
	size_t start = 0;

	drop_events(batch);
	vec_each (end, &batch->ends) {
		vec_push(&batch->events, parse(batch->text.items + start, *end - start));
		start = *end;
	}
}

/* Returns whether it has any event. */
static bool fill(struct chrome_reader *reader, struct scanner *scanner, struct batch *batch)
{
	struct block *text = &batch->text;
	enum scanned found;

	text->count = batch->ends.count = 0;
	for (size_t start = 0;
	     start < BATCH_BYTES && (found = scanner_next(scanner, text)) != SCANNED_END;
	     start = text->count) {
		if (found == SCANNED_EVENT) {
			vec_push(&batch->ends, text->count);
			continue;
		}
		if (found == SCANNED_DAMAGE) {
			import_lose(reader->importer, 1);
		} else if (chrome_wants_member(scanner->key)) {
			json_t *value = parse(text->items + start, text->count - start);

			chrome_take_member(reader, scanner->key, value);
			json_decref(value);
		}
		text->count = start;
	}
	return batch->ends.count;
}

static void take_batch(struct chrome_reader *reader, struct batch *batch)
{
	task_finish(&batch->task);
	vec_each (event, &batch->events) {
		if (*event)
			chrome_take_event(reader, *event);
		else
			import_lose(reader->importer, 1);
	}
}

static void read_events(struct chrome_reader *reader, struct scanner *scanner, unsigned jobs)
{
	struct batch batches[BATCHES_MAX] = { 0 };
	size_t count = MIN(jobs, BATCHES_MAX), filled = 0, taken = 0;

	for (bool has_more = true; has_more || taken < filled;) {
		struct batch *next = &batches[filled % count];

		if (!has_more || filled - taken == count) {
			take_batch(reader, &batches[taken++ % count]);
		} else if ((has_more = fill(reader, scanner, next))) {
			next->task = (struct task){ parse_batch, next, NULL };
			if (jobs > 1)
				task_start(&next->task);
			filled++;
		}
	}
	for (struct batch *batch = batches; batch < batches + count; batch++) {
		drop_events(batch);
		vec_free(&batch->events);
		vec_free(&batch->ends);
		vec_free(&batch->text);
	}
}

static struct scanner *scanner_open(struct decompressor *file)
{
	struct text_reader *text = file ? text_reader_new(file) : NULL;
	struct scanner *scanner = text ? mem_zeroed(1, sizeof(*scanner)) : NULL;

	if (scanner)
		scanner->reader = text;
	return scanner;
}

static void scanner_close(struct scanner *scanner)
{
	if (scanner)
		text_reader_free(scanner->reader);
	free(scanner);
}

/* A job's log may start with a bracket too, as in "[1,0]<stdout>:". */
bool chrome_recognise(const char *path)
{
	struct decompressor *file = decompressor_open(path);
	struct scanner *scanner = scanner_open(file);
	struct block text = { 0 };
	bool has_event = false;

	for (int i = 0; scanner && i < PROBE_VALUES && !has_event; i++) {
		enum scanned found = scanner_next(scanner, &text);

		if (found == SCANNED_END || (found == SCANNED_DAMAGE && !scanner->has_object && !i))
			break;
		has_event = found == SCANNED_EVENT && memmem(text.items, text.count, "\"ph\":", 5);
		text.count = 0;
	}
	has_event |= scanner && scanner->has_events;
	vec_free(&text);
	scanner_close(scanner);
	decompressor_close(file);
	return has_event;
}

static int check_ending(const struct chrome_reader *reader, const struct scanner *scanner,
                        struct decompressor *file, const char *path, struct error *error)
{
	struct trace *trace = importer_trace(reader->importer);
	bool has_slices = false;

	vec_each (track, &reader->tracks)
		has_slices |= track->has_slices;
	if (decompressor_check_limits(file, path, error))
		return -1;
	if (decompressor_state(file) == READ_DAMAGED)
		return error_set(error, "%s is compressed, and damaged; copy it again", path);
	if (!has_slices && (reader->writer != WRITER_ACCPROF || scanner->is_cut))
		return error_set(
			error,
			"%s is a Chrome trace%s without any slices (events of the phases X or B)",
			path,
			scanner->is_cut || trace->lost_events ? " that is cut short or damaged,"
							      : "");
	if (scanner->is_cut || decompressor_state(file) == READ_CUT) {
		trace->complete = false;
		trace_warn(trace, "%s is cut short; its whole events are used.", path);
	} else if (scanner->has_tail) {
		trace_warn(trace, "%s goes on after the end of its trace; that part is ignored.",
		           path);
	}
	return 0;
}

int chrome_import(struct importer *importer, const char *path, unsigned jobs, struct error *error)
{
	struct chrome_reader reader = { .importer = importer,
		                        .texts = &importer_trace(importer)->strings,
		                        .rank = TRACE_NONE };
	struct decompressor *file = decompressor_open(path);
	struct scanner *scanner = scanner_open(file);
	int status = scanner ? 0 : error_set(error, "cannot read %s: %s", path, strerror(errno));

	json_object_seed(0); /* before any thread needs it */
	if (!status) {
		read_events(&reader, scanner, jobs);
		status = check_ending(&reader, scanner, file, path, error);
	}
	if (!status)
		chrome_import_tracks(&reader);
	status |= sort_queue_close(&reader.events, status ? NULL : error);
	scanner_close(scanner);
	decompressor_close(file);
	vec_free(&reader.tracks);
	vec_free(&reader.labels);
	map_free(&reader.track_ids);
	map_free(&reader.label_ids);
	map_free(&reader.process_names);
	return status;
}
