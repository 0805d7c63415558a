#include "record/sources/nvtx/ranges.h"

#include "record/agent/quick.h"

#define OPEN_MAX 128
#define MAILBOX_SIZE 256

struct range {
	const void *domain;
	uint64_t id; /* 0 if it was pushed */
	uint32_t region, path;
	uint32_t depth; /* the thread's while the range is its innermost region; 0 if not entered */
	bool wanted;    /* it began while recording */
	bool ended;
};

struct open_ranges {
	uint32_t count, overflow;
	struct range ranges[OPEN_MAX];
};

AGENT_SOURCE(nvtx) = { .thread_state_size = sizeof(struct open_ranges) };

atomic_bool ranges_in_use;

/* Ids that another thread has ended. Only its own thread can write a range's end. */
static uint64_t mailbox[MAILBOX_SIZE];

static void enter_range(struct thread *thread, struct range *range, uint64_t time,
                        const struct attributes *attributes)
{
	if (agent_emit_enter(thread, time, REGION_RANGE, range->region, range->path, attributes))
		range->depth = agent_depth(thread);
}

/* Leaves the ranges from `first` on. Stops at another region, and returns how far it came. */
static uint32_t suspend(struct thread *thread, struct open_ranges *open, uint32_t first,
                        uint64_t time)
{
	uint32_t next = open->count;

	for (; next > first; next--) {
		struct range *range = &open->ranges[next - 1];

		if (!range->depth)
			continue;
		if (range->depth != agent_depth(thread))
			break;
		agent_emit_leave(thread, time, NULL);
		range->depth = 0;
	}
	return next;
}

/* Of the suspended ranges from `first` on, forgets those that ended and enters the rest again. */
static void resume(struct thread *thread, struct open_ranges *open, uint32_t first, uint64_t time)
{
	struct attributes continued;
	uint32_t kept = first;

	continued.present = 0;
	attribute_set(&continued, ATTR_REPEAT, 0);
	for (uint32_t i = first; i < open->count; i++) {
		struct range range = open->ranges[i];

		if (range.ended)
			continue;
		if (range.wanted)
			enter_range(thread, &range, time, &continued);
		open->ranges[kept++] = range;
	}
	open->count = kept;
}

static void close_ended(struct thread *thread, struct open_ranges *open, uint64_t time)
{
	uint32_t first = open->count;

	for (uint32_t i = open->count; i-- > 0;) {
		struct range *range = &open->ranges[i];

		if (range->id && __atomic_load_n(&mailbox[range->id % MAILBOX_SIZE],
		                                 __ATOMIC_RELAXED) == range->id)
			range->ended = true;
		if (range->ended)
			first = i;
	}
	resume(thread, open, suspend(thread, open, first, time), time);
}

/* A range inside a runtime's call is that runtime's own, and no sample could fall in it. */
static bool open_range(struct thread *thread, struct range range, const char *name)
{
	struct open_ranges *open = thread_state(thread, &nvtx);
	uint64_t time;

	if (!ranges_in_use)
		ranges_in_use = true;
	range.wanted = agent_recording() && !agent_is_clocked(thread);
	if (range.wanted) {
		range.region = agent_named_region(thread, REGION_RANGE, name);
		range.path = agent_path(thread);
	}
	time = quick_now(thread);
	close_ended(thread, open, time);
	if (open->count == OPEN_MAX || (open->overflow && !range.id)) {
		agent_lose(SPOOL_LOSS_RANGES, range.wanted);
		return false;
	}
	if (range.wanted)
		enter_range(thread, &range, time, NULL);
	open->ranges[open->count++] = range;
	return true;
}

/* Returns how many ranges are pushed in the domain, and the latest in `*top`. */
static int count_pushed(struct open_ranges *open, const void *domain, struct range **top)
{
	int count = 0;

	for (struct range *range = open->ranges; range < open->ranges + open->count; range++) {
		if (!range->id && !range->ended && range->domain == domain) {
			*top = range;
			count++;
		}
	}
	return count;
}

int ranges_push(struct thread *thread, const void *domain, const char *name)
{
	struct open_ranges *open = thread_state(thread, &nvtx);
	struct range *top;
	int level = count_pushed(open, domain, &top);

	if (!open_range(thread, (struct range){ .domain = domain }, name))
		return level + (int)open->overflow++;
	return level;
}

int ranges_pop(struct thread *thread, const void *domain)
{
	struct open_ranges *open = thread_state(thread, &nvtx);
	struct range *top = NULL;
	int count = count_pushed(open, domain, &top);

	if (open->overflow)
		return count + (int)--open->overflow;
	if (top)
		top->ended = true;
	close_ended(thread, open, quick_now(thread));
	return count - 1;
}

uint64_t ranges_start(struct thread *thread, const char *name)
{
	static uint64_t last_id;
	uint64_t id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);

	return open_range(thread, (struct range){ .id = id }, name) ? id : 0;
}

void ranges_end(struct thread *thread, uint64_t id)
{
	static bool warned;
	struct open_ranges *open = thread_state(thread, &nvtx);

	if (!id)
		return;
	for (uint32_t i = 0; i < open->count; i++) {
		if (open->ranges[i].id == id) {
			open->ranges[i].ended = true;
			close_ended(thread, open, quick_now(thread));
			return;
		}
	}
	__atomic_store_n(&mailbox[id % MAILBOX_SIZE], id, __ATOMIC_RELAXED);
	if (!__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED))
		agent_note(thread, SPOOL_NOTE_WARNING, 0,
		           "An NVTX range was ended by another thread than started it; it is shown "
		           "until its own thread's next NVTX call.");
}

void ranges_leave_region(struct thread *thread, uint64_t time)
{
	struct open_ranges *open = thread_state(thread, &nvtx);
	uint32_t first = open->count;

	if (!open->count) {
		agent_emit_leave(thread, time, NULL);
		return;
	}
	/* Ranges that were never entered need not be touched. */
	for (uint32_t i = open->count, depth = agent_depth(thread); i-- > 0;) {
		if (open->ranges[i].depth == depth) {
			first = i;
			depth--;
		}
	}
	first = suspend(thread, open, first, time);
	agent_emit_leave(thread, time, NULL);
	resume(thread, open, first, time);
	close_ended(thread, open, time);
}
