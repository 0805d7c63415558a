#include "convert/pgi/nvprof_traces.h"

#include <inttypes.h>

#include "formats/base/order.h"

/* The words of a row's record. The longer of two rows with one start comes first. */
enum { START, INVERTED_DURATION, NUMBER, CORRELATION };
enum { KIND, GRID, BYTES, KERNEL_NAME };

static bool same_kind(const struct nvprof_event *a, const struct nvprof_event *b)
{
	return a->name == b->name && a->device == b->device && a->source == b->source &&
	       a->destination == b->destination && a->is_kernel == b->is_kernel &&
	       a->block == b->block && a->registers == b->registers &&
	       a->static_shared == b->static_shared && a->dynamic_shared == b->dynamic_shared &&
	       a->ordinal == b->ordinal && a->stream == b->stream;
}

/* Kinds whose hashes collide take the next key. */
static uint32_t kind_of(struct nvprof_traces *traces, const struct nvprof_event *event)
{
	uint64_t key = map_hash(map_hash((uintptr_t)event->name) + event->block) +
	               map_hash(map_key(event->stream, event->dynamic_shared));

	for (;; key++) {
		uint32_t kind = map_index(&traces->kind_by_hash, key, &traces->kinds, *event);

		if (same_kind(&traces->kinds.items[kind], event))
			return kind;
	}
}

static struct nvprof_event event_of(const struct nvprof_traces *traces,
                                    const struct sort_record *row)
{
	struct nvprof_event event = traces->kinds.items[row->value[KIND]];

	event.start = row->key[START];
	event.duration = ~row->key[INVERTED_DURATION];
	event.correlation = row->key[CORRELATION];
	event.grid = row->value[GRID];
	event.bytes = row->value[BYTES];
	return event;
}

void nvprof_traces_add(struct nvprof_traces *traces, enum summary_section section,
                       const struct nvprof_event *event)
{
	struct nvprof_trace *trace = &traces->sections[section];
	struct sort_record row = { { event->start, ~event->duration, trace->count++,
		                     event->correlation },
		                   { kind_of(traces, event), event->grid, event->bytes } };

	trace->latest = MAX(trace->latest, event->start);
	trace->longest = MAX(trace->longest, event->duration);
	if (section == SUMMARY_API && traces->names_launches && event->correlation)
		sort_queue_add(&traces->launches,
		               &(struct sort_record){ { event->correlation, true },
		                                      { row.key[START], row.key[INVERTED_DURATION],
		                                        row.key[NUMBER], row.value[KIND] } });
	else
		sort_queue_add(&trace->rows, &row);
}

void nvprof_traces_add_launched(struct nvprof_traces *traces, const struct nvprof_event *kernel)
{
	if (traces->names_launches && kernel->correlation)
		sort_queue_add(&traces->launches,
		               &(struct sort_record){ { kernel->correlation, false, kernel->start },
		                                      { (uintptr_t)kernel->name } });
}

/* Of one correlation the kernels come first, and then the call, which takes the last one's name. */
static int name_launches(struct nvprof_traces *traces, struct error *error)
{
	const struct sort_record *record;
	uint64_t correlation = 0, name = 0;

	while ((record = sort_queue_next(&traces->launches))) {
		const uint64_t *call = record->value;

		if (!record->key[1]) {
			correlation = record->key[0];
			name = record->value[0];
			continue;
		}
		sort_queue_add(
			&traces->sections[SUMMARY_API].rows,
			&(struct sort_record){
				{ call[0], call[1], call[2], record->key[0] },
				{ [KIND] = call[3],
		                  [KERNEL_NAME] = record->key[0] == correlation ? name : 0 } });
	}
	return sort_queue_close(&traces->launches, error);
}

/* A launch reads "cuLaunchKernel (sub_36_gpu [112])". */
static void print_rows(struct nvprof_traces *traces, struct nvprof_trace *trace,
                       const struct trace_writer *writer)
{
	const struct sort_record *row;

	while ((row = sort_queue_next(&trace->rows))) {
		struct nvprof_event event = event_of(traces, row);
		const char *kernel = (const char *)(uintptr_t)row->value[KERNEL_NAME];
		char *name = NULL;

		if (kernel)
			event.name = name = mem_format("%s (%s [%" PRIu64 "])", event.name, kernel,
			                               event.correlation);
		trace_write_row(writer, &event);
		free(name);
	}
}

int nvprof_traces_print(struct nvprof_traces *traces, FILE *out, bool follows,
                        const struct nvprof_style *style, struct error *error)
{
	if (name_launches(traces, error))
		return -1;
	for (size_t i = 0; i < COUNT_OF(traces->sections); i++) {
		struct nvprof_trace *trace = &traces->sections[i];
		struct trace_writer writer;

		if (!trace->count)
			continue;
		fputs(follows ? "\n" : "", out);
		follows = true;
		writer = trace_write_header(out, i == SUMMARY_GPU, trace->latest, trace->longest,
		                            style);
		print_rows(traces, trace, &writer);
		trace_write_footer(&writer);
		if (sort_queue_close(&trace->rows, error))
			return -1;
	}
	return 0;
}

void nvprof_traces_free(struct nvprof_traces *traces)
{
	for (size_t i = 0; i < COUNT_OF(traces->sections); i++)
		sort_queue_close(&traces->sections[i].rows, NULL);
	sort_queue_close(&traces->launches, NULL);
	vec_free(&traces->kinds);
	map_free(&traces->kind_by_hash);
}
