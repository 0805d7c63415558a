/*
 * OTF2 has no record that joins a launch to its kernel, so in other tools' traces they are paired
 * by order: within a process, a class of work and, where the calls name it, a stream. If the two
 * counts differ, work goes to the last such call before it, or else to the last directive.
 */
#include "formats/base/order.h"
#include "formats/base/search.h"
#include "formats/model/unify.h"
#include "formats/names/traits.h"
#include "formats/otf2/reading.h"

enum work_class {
	WORK_KERNEL,
	WORK_TO_DEVICE = DIRECTION_TO_DEVICE,
	WORK_TO_HOST = DIRECTION_TO_HOST,
	WORK_ON_DEVICE = DIRECTION_ON_DEVICE,
	WORK_ANY_COPY,
	WORK_CLASSES,
	WORK_NONE,
};

/* A host call or a piece of GPU work. */
struct item {
	uint64_t time, ordinal;    /* the time is first, for last_before */
	uint32_t location, stream; /* stream: its location, or TRACE_NONE if a call names none */
	uint32_t context, correlation;
};

typedef VEC(struct item) items;

struct host_frame {
	uint32_t region, context; /* the context is made when it is needed */
	uint8_t class;            /* if it is the last call of that class; else WORK_NONE */
};

struct linker {
	struct archive *archive;
	struct unifier unifier;
	bool *on_host, *on_stream; /* by region */
	uint32_t correlations;

	/* Of one process. */
	items calls[WORK_CLASSES], work[WORK_CLASSES], computes, directives;

	/* Of one location. */
	struct reading *reading;
	VEC(struct host_frame) stack;
};

static enum work_class class_of_call(const struct region *region)
{
	if (region->role != REGION_GPU_API && region->role != REGION_OFFLOAD_STEP)
		return WORK_NONE;
	if (!(region->traits & TRAIT_COPIES))
		return region->traits & TRAIT_LAUNCHES ? WORK_KERNEL : WORK_NONE;
	return region->traits & TRAIT_TO_DEVICE   ? WORK_TO_DEVICE
	       : region->traits & TRAIT_TO_HOST   ? WORK_TO_HOST
	       : region->traits & TRAIT_ON_DEVICE ? WORK_ON_DEVICE
	                                          : WORK_ANY_COPY;
}

static uint32_t current_context(struct linker *linker)
{
	const char *none = trace_text(linker->archive->trace, "");
	struct host_frame *frames = linker->stack.items;
	size_t depth = linker->stack.count;

	while (depth && frames[depth - 1].context == TRACE_NONE)
		depth--;
	for (; depth < linker->stack.count; depth++)
		frames[depth].context = unify_context(
			&linker->unifier,
			&(struct context){ depth ? frames[depth - 1].context : TRACE_NONE,
		                           frames[depth].region, none, 0 });
	return vec_last(&linker->stack)->context;
}

static struct item current_item(const struct linker *linker, uint32_t stream, uint32_t context)
{
	const struct reading *reading = linker->reading;

	return (struct item){ reading->time,     reading->entries - 1,
		              reading->location, stream,
		              context,           0 };
}

static struct item current_call(struct linker *linker)
{
	return current_item(linker, reading_extra(linker->reading, FIELD_STREAM) - 1,
	                    current_context(linker));
}

/* A runtime call and the driver call inside it are one launch: the inner one stands. */
static void note_call(struct linker *linker, enum work_class class)
{
	struct host_frame *frame = vec_last(&linker->stack);

	if (linker->stack.count > 1 && frame[-1].class != WORK_NONE) {
		linker->calls[frame[-1].class].count--;
		frame[-1].class = WORK_NONE;
	}
	frame->class = class;
	vec_push(&linker->calls[class], current_call(linker));
}

static void on_host_enter(void *user, const struct entry *entry)
{
	struct linker *linker = user;
	const struct region *region = &linker->archive->trace->regions.items[entry->region];
	bool is_target = region->traits & TRAIT_TARGET;
	enum work_class class = class_of_call(region);

	linker->on_host[entry->region] = true;
	vec_push(&linker->stack, (struct host_frame){ entry->region, entry->context, WORK_NONE });
	if (class != WORK_NONE)
		note_call(linker, class);
	if (is_target || region->role == REGION_COMPUTE)
		vec_push(&linker->computes, current_call(linker));
	if (is_target || role_is(region->role, MAY_COPY))
		vec_push(&linker->directives, current_call(linker));
}

static void on_host_leave(void *user, uint64_t time, const struct attributes *attributes)
{
	((struct linker *)user)->stack.count--;
}

static void on_stream_enter(void *user, const struct entry *entry)
{
	struct linker *linker = user;
	enum region_role role = linker->archive->trace->regions.items[entry->region].role;
	struct item item = current_item(linker, linker->reading->location, TRACE_NONE);

	if (role == REGION_COPY) {
		vec_push(&linker->work[attribute_or(entry->attributes, ATTR_DIRECTION,
		                                    WORK_ANY_COPY)],
		         item);
	} else if (role == REGION_KERNEL || (linker->reading->stack.count == 1 &&
	                                     role != REGION_TOOL && role != REGION_OMP_WAIT)) {
		linker->on_stream[entry->region] = true;
		vec_push(&linker->work[WORK_KERNEL], item);
	}
}

static void gather(struct linker *linker, uint32_t location)
{
	static const struct event_sink host = { .enter = on_host_enter, .leave = on_host_leave };
	static const struct event_sink stream = { .enter = on_stream_enter };
	enum location_kind kind = linker->archive->trace->locations.items[location].kind;
	struct reading reading = { .archive = linker->archive,
		                   .location = location,
		                   .sink = kind == LOCATION_STREAM ? stream : host,
		                   .user = linker };

	linker->reading = &reading;
	if (kind != LOCATION_METRIC)
		reading_run(&reading, NULL);
	linker->reading = NULL;
}

static void add_link(struct linker *linker, const struct item *item, uint32_t cause,
                     uint32_t correlation)
{
	vec_push(&linker->archive->files.items[item->location].links,
	         (struct link){ item->ordinal, cause, correlation });
}

static void join(struct linker *linker, struct item *call, const struct item *work)
{
	if (!call->correlation) {
		call->correlation = ++linker->correlations;
		add_link(linker, call, TRACE_NONE, call->correlation);
	}
	add_link(linker, work, call->context, call->correlation);
}

/* The last of the calls that began by then, or NULL. */
static struct item *last_before(struct item *calls, size_t count, uint64_t time)
{
	return search_at_or_below(calls, count, sizeof(*calls), time);
}

static void pair_group(struct linker *linker, struct item *calls, size_t call_count,
                       const struct item *work, size_t work_count, const items *directives)
{
	for (size_t i = 0; i < work_count; i++) {
		struct item *call = call_count == work_count
		                            ? &calls[i]
		                            : last_before(calls, call_count, work[i].time);
		const struct item *directive =
			call ? NULL
			     : last_before(directives->items, directives->count, work[i].time);

		if (call)
			join(linker, call, &work[i]);
		else if (directive)
			add_link(linker, &work[i], directive->context, 0);
	}
}

static int by_stream_and_time(const void *left, const void *right)
{
	const struct item *a = left, *b = right;

	if (a->stream != b->stream)
		return ORDER(a->stream, b->stream);
	if (a->time != b->time)
		return ORDER(a->time, b->time);
	return ORDER(a->location, b->location) ?: ORDER(a->ordinal, b->ordinal);
}

static void sort_items(items *list, bool by_stream)
{
	if (!by_stream)
		vec_each (item, list)
			item->stream = TRACE_NONE;
	vec_sort(list, by_stream_and_time);
}

/* How many items from `first` on are of this stream. */
static size_t run_length(const items *list, size_t first, uint32_t stream)
{
	size_t end = first;

	while (end < list->count && list->items[end].stream == stream)
		end++;
	return end - first;
}

static void pair_class(struct linker *linker, items *calls, items *work, const items *directives)
{
	bool by_stream = calls->count > 0;

	vec_each (call, calls)
		by_stream &= call->stream != TRACE_NONE;
	sort_items(calls, by_stream);
	sort_items(work, by_stream);
	for (size_t next = 0, call = 0, count; next < work->count; next += count) {
		uint32_t stream = work->items[next].stream;
		size_t call_count;

		while (call < calls->count && calls->items[call].stream < stream)
			call++;
		count = run_length(work, next, stream);
		call_count = run_length(calls, call, stream);
		pair_group(linker, call_count ? &calls->items[call] : NULL, call_count,
		           &work->items[next], count, directives);
	}
	calls->count = work->count = 0;
}

static void move_items(items *from, items *to)
{
	vec_each (item, from)
		vec_push(to, *item);
	from->count = 0;
}

static void pair_process(struct linker *linker)
{
	/* cudaMemcpy does not say which way it copies, so then all copies are one class. */
	if (linker->calls[WORK_ANY_COPY].count) {
		for (int class = WORK_TO_DEVICE; class < WORK_ANY_COPY; class ++) {
			move_items(&linker->calls[class], &linker->calls[WORK_ANY_COPY]);
			move_items(&linker->work[class], &linker->work[WORK_ANY_COPY]);
		}
	}
	sort_items(&linker->computes, false);
	sort_items(&linker->directives, false);
	for (int class = 0; class < WORK_CLASSES; class ++)
		pair_class(linker, &linker->calls[class], &linker->work[class],
		           class == WORK_KERNEL ? &linker->computes : &linker->directives);
	linker->computes.count = linker->directives.count = 0;
}

static int by_ordinal(const void *left, const void *right)
{
	return ORDER(((const struct link *)left)->ordinal, ((const struct link *)right)->ordinal);
}

/* Returns the first location of the next process. */
static uint32_t link_process(struct linker *linker, uint32_t first)
{
	const struct trace *trace = linker->archive->trace;
	const struct location *locations = trace->locations.items;
	uint32_t end = first;
	bool has_stream = false;

	for (; end < trace->locations.count && locations[end].process == locations[first].process;
	     end++)
		has_stream |= locations[end].kind == LOCATION_STREAM;
	if (!has_stream)
		return end;
	for (uint32_t i = first; i < end; i++)
		gather(linker, i);
	pair_process(linker);
	for (uint32_t i = first; i < end; i++)
		vec_sort(&linker->archive->files.items[i].links, by_ordinal);
	return end;
}

/* Whatever its definition says, what a stream runs is a kernel. */
static void mark_kernels(struct linker *linker)
{
	struct trace *trace = linker->archive->trace;

	for (size_t i = 0, count = trace->regions.count; i < count; i++) {
		struct region *kernel;

		if (!linker->on_stream[i] || trace->regions.items[i].role == REGION_KERNEL)
			continue;
		if (linker->on_host[i]) {
			map_put(&linker->archive->kernel_twins, i, trace->regions.count);
			vec_push(&trace->regions, trace->regions.items[i]);
		}
		kernel = linker->on_host[i] ? vec_last(&trace->regions) : &trace->regions.items[i];
		kernel->role = REGION_KERNEL;
		kernel->traits = traits_of(REGION_KERNEL, kernel->name);
	}
}

static void free_linker(struct linker *linker)
{
	for (int class = 0; class < WORK_CLASSES; class ++) {
		vec_free(&linker->calls[class]);
		vec_free(&linker->work[class]);
	}
	vec_free(&linker->computes);
	vec_free(&linker->directives);
	vec_free(&linker->stack);
	unifier_free(&linker->unifier);
	free(linker->on_host);
	free(linker->on_stream);
}

void archive_link_causes(struct archive *archive)
{
	struct trace *trace = archive->trace;
	size_t regions = trace->regions.count;
	struct linker linker = { .archive = archive,
		                 .unifier.trace = trace,
		                 .on_host = mem_zeroed(regions + 1, sizeof(bool)),
		                 .on_stream = mem_zeroed(regions + 1, sizeof(bool)) };

	for (uint32_t location = 0; location < trace->locations.count;)
		location = link_process(&linker, location);
	mark_kernels(&linker);
	free_linker(&linker);
}
