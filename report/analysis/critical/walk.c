/*
 * Follows the critical path from the end of the run back to its start. The dependencies come in
 * that order too. Each brings its location up to date, and may send the walk elsewhere.
 */
#include "formats/base/search.h"
#include "report/analysis/critical/dependencies.h"
#include "report/analysis/profile/gpus.h"

enum {
	NOWHERE = TRACE_NONE,  /* between two processes */
	CREATOR = NOWHERE - 1, /* as a destination: whoever started this thread */
	WAKE_UP = 100000,      /* nanoseconds that a thread may need to wake, by exact clocks */
	RESOLVED_PERIODS =
		3, /* samples show a wait this long, and not a chance run of short ones */
};

/* The earliest of each kind so far. The walk is in it until it passes `begin`. */
struct stretch {
	uint64_t begin, end, detail;
};

struct ending {
	uint64_t time; /* first, for last_at_or_below */
	uint32_t location;
};

struct move {
	uint64_t time;
	uint32_t location;
};

struct walk {
	const struct path_search *search;
	const struct location *locations;
	struct sort_batch *segments;
	struct stretch (*stretches)[STRETCH_KINDS]; /* by location */
	struct gpus gpus;
	VEC(struct ending) endings; /* of the threads, in order */
	uint64_t tolerance;         /* of the moment at which a thread stops or resumes */
	uint32_t at;
	uint64_t since;         /* the later end of its time there */
	struct dependency work; /* on a stream */
	struct move next;       /* unless a dependency comes first; at time 0 if there is none */
	struct move back;       /* to a thread that the walk has left for a short wait; likewise */
	uint32_t parent;        /* the last thread that it left for a child process, or NOWHERE */
};

static bool is_in(const struct stretch *stretch, uint64_t time)
{
	return stretch->begin < time && time <= stretch->end;
}

static bool is_alive(const struct walk *walk, uint32_t thread, uint64_t time)
{
	return walk->search->lives[thread].begin < time && time <= walk->search->lives[thread].end;
}

static bool is_on_stream(const struct walk *walk)
{
	return walk->at != NOWHERE && walk->locations[walk->at].kind == LOCATION_STREAM;
}

static void plan(struct walk *walk, uint64_t time, uint32_t location)
{
	if (time > walk->next.time)
		walk->next = (struct move){ time, location };
}

/* When the thread last stopped working: after `time` if it works then. */
static uint64_t stop_of(const struct walk *walk, uint32_t thread, uint64_t time)
{
	const struct stretch *wait = &walk->stretches[thread][WAITS_FOR_THREADS];
	struct interval life = walk->search->lives[thread];

	if (time <= life.begin)
		return 0;
	return wait->end && wait->begin > life.begin ? wait->begin : wait->end ? 0 : life.end;
}

/*
 * No trace says who ended a thread's wait. It is taken to be the thread of that process which
 * stopped working nearest to `time`, or else one that was at work then.
 */
static struct move find_releaser(const struct walk *walk, uint64_t wait_begin, uint64_t time)
{
	const uint32_t *first = &walk->search->first_locations[walk->locations[walk->at].process];
	struct move best = { 0 };
	uint64_t least = UINT64_MAX;

	for (uint32_t thread = first[0]; thread < first[1]; thread++) {
		uint64_t stop = thread == walk->at ? 0 : stop_of(walk, thread, time), distance;

		if (stop <= wait_begin)
			continue;
		distance = stop < time ? time - stop : MIN(stop - time, walk->tolerance);
		if (distance < least)
			best = (struct move){ MIN(stop, time), thread };
		least = MIN(least, distance);
	}
	return best;
}

/* The thread that ended last after `earliest`, of any process or of one. */
static struct move find_ended(const struct walk *walk, uint64_t earliest, uint64_t time,
                              uint32_t process)
{
	const struct ending *ending = last_at_or_below(&walk->endings, time + walk->tolerance);

	for (size_t left = ending ? ending - walk->endings.items + 1 : 0; left; left--) {
		ending = &walk->endings.items[left - 1];
		if (ending->time <= earliest)
			break;
		if (ending->location != walk->at &&
		    walk->search->lives[ending->location].begin < time &&
		    (process == TRACE_NONE ? !walk->locations[ending->location].number
		                           : walk->locations[ending->location].process == process))
			return (struct move){ MIN(ending->time, time), ending->location };
	}
	return (struct move){ 0 };
}

/*
 * Where parallel regions are shorter than the time between samples, a sample at a barrier says
 * nothing of the time before it. So the walk stays with the other thread only for that sample.
 */
static void leave_for_releaser(struct walk *walk, const struct stretch *wait, uint64_t time)
{
	uint32_t first = walk->search->first_locations[walk->locations[walk->at].process];
	struct move move = find_releaser(walk, wait->begin, time);

	/* A worker's idling is in no routine, so the first thread takes what no other does. */
	if (walk->at != first && move.time + WAKE_UP < time && is_alive(walk, first, time))
		move = (struct move){ time, first };
	plan(walk, move.time, move.location);
	if (move.time && !walk->locations[walk->at].number &&
	    wait->end - wait->begin < RESOLVED_PERIODS * walk->search->trace->sample_period)
		walk->back = (struct move){ wait->begin, walk->at };
}

/* Plans to leave a thread that is waiting at that time. */
static void look_around(struct walk *walk, uint64_t time)
{
	struct stretch *stretches = walk->stretches[walk->at];
	struct move move = { 0 };

	if (is_in(&stretches[WAITS_FOR_RANK], time)) {
		move = (struct move){ time, stretches[WAITS_FOR_RANK].detail };
		/* With skewed clocks, two ranks can seem to wait for each other. */
		stretches[WAITS_FOR_RANK].end = 0;
	} else if (is_in(&stretches[WAITS_FOR_THREADS], time)) {
		leave_for_releaser(walk, &stretches[WAITS_FOR_THREADS], time);
	} else if (is_in(&stretches[WAITS_FOR_CHILDREN], time)) {
		move = find_ended(walk, stretches[WAITS_FOR_CHILDREN].begin, time, TRACE_NONE);
		walk->parent = walk->at;
		stretches[WAITS_FOR_CHILDREN].end = move.time ? move.time - 1 : 0;
	} else if (is_in(&stretches[SLEEPS], time)) {
		move = find_ended(walk,
		                  MAX(stretches[SLEEPS].begin, time - MIN(time, walk->tolerance)),
		                  time, walk->locations[walk->at].process);
		stretches[SLEEPS].end = 0;
	}
	plan(walk, move.time, move.location);
}

static void end_segment(struct walk *walk, uint64_t time)
{
	uint64_t begin = is_on_stream(walk) ? MIN(MAX(walk->work.begin, time), walk->since) : time;

	if (walk->at == NOWHERE)
		return;
	segment_add(walk->segments, walk->at, (struct segment){ begin, walk->since, false });
	segment_add(walk->segments, walk->at, (struct segment){ time, begin, true });
}

static void arrive(struct walk *walk, uint32_t location, uint64_t time)
{
	end_segment(walk, time);
	walk->at = location;
	walk->since = time;
	walk->next.time = 0;
}

static void go_to_work(struct walk *walk, const struct dependency *work)
{
	arrive(walk, work->location, work->time);
	walk->work = *work;
	walk->back.time = 0;
	if (work->other != work->location)
		plan(walk, work->detail, work->other);
}

static void go_to_thread(struct walk *walk, uint32_t thread, uint64_t time)
{
	if (thread != NOWHERE && time <= walk->search->lives[thread].begin)
		thread = NOWHERE;
	if (walk->back.time >= time || thread == NOWHERE || walk->at == NOWHERE ||
	    walk->locations[thread].process != walk->locations[walk->at].process)
		walk->back.time = 0;
	arrive(walk, thread, time);
	if (thread == NOWHERE) {
		struct move move = find_ended(walk, 0, time, TRACE_NONE);

		plan(walk, move.time, move.location);
		return;
	}
	plan(walk, walk->back.time, walk->back.location);
	plan(walk, walk->search->lives[thread].begin, CREATOR);
	look_around(walk, time);
}

/* A process was started by one that waits for it, or by an earlier one of its rank. */
static uint32_t find_creator(const struct walk *walk, uint64_t time)
{
	const struct trace *trace = walk->search->trace;
	uint32_t process = walk->locations[walk->at].process;
	struct move releaser = find_releaser(walk, time - 1, time);

	if (releaser.time)
		return releaser.location;
	if (is_alive(walk, walk->search->first_locations[process], time))
		return walk->search->first_locations[process];
	if (walk->parent != NOWHERE && is_alive(walk, walk->parent, time))
		return walk->parent;
	for (uint32_t other = 0; other < process; other++)
		if (trace->processes.items[other].rank == trace->processes.items[process].rank &&
		    is_alive(walk, walk->search->first_locations[other], time))
			return walk->search->first_locations[other];
	return NOWHERE;
}

static void move_until(struct walk *walk, uint64_t time)
{
	while (walk->next.time && walk->next.time >= time)
		go_to_thread(walk,
		             walk->next.location == CREATOR ? find_creator(walk, walk->next.time)
		                                            : walk->next.location,
		             walk->next.time);
}

/* Work on another queue may end during any call, so a call must show that it was held up. */
static bool awaits_work(const struct stretch *call, uint64_t work_end)
{
	uint64_t waited = work_end - call->begin, rest = call->end - work_end;

	if (!is_in(call, work_end))
		return false;
	if (call->detail == BLOCKS_ALWAYS)
		return waited >= MIN(rest, GPU_LATENCY / 2);
	return waited >= GPU_LATENCY && (call->detail == BLOCKS_IF_LONG || rest <= GPU_LATENCY);
}

static bool polls_for_work(const struct stretch *polling, const struct dependency *work)
{
	return is_in(polling, work->time) && work->begin < polling->detail;
}

/* Work that starts late was held by other work on its GPU: by an event, or for want of room. */
static bool follows_work(const struct walk *walk, const struct dependency *earlier)
{
	const struct dependency *work = &walk->work;

	return earlier->location == work->location ||
	       (earlier->time <= work->begin && earlier->time > work->detail + GPU_LATENCY &&
	        walk->gpus.of_location[earlier->location] ==
	                walk->gpus.of_location[work->location]);
}

static bool leads_to_work(const struct walk *walk, const struct dependency *work)
{
	if (walk->at == NOWHERE)
		return true;
	if (is_on_stream(walk))
		return follows_work(walk, work);
	return walk->locations[work->location].process == walk->locations[walk->at].process &&
	       (awaits_work(&walk->stretches[walk->at][WAITS_FOR_GPU], work->time) ||
	        polls_for_work(&walk->stretches[walk->at][POLLS_GPU], work));
}

/* The rank that the thread was waiting for, if this dependency ends such a wait; or NOWHERE. */
static uint32_t awaited_rank(const struct walk *walk, const struct dependency *event)
{
	const struct stretch *stretches = walk->stretches[walk->at];
	const struct stretch *send = &stretches[COMPLETES_SEND];

	if (event->kind == JOINS_MEETING)
		return event->location != walk->at && is_in(&stretches[MEETS], event->time) &&
		                       stretches[MEETS].detail == event->detail
		               ? event->location
		               : NOWHERE;
	if (event->location != walk->at)
		return NOWHERE;
	if (event->kind == PARTNER_READY)
		return is_in(&stretches[POLLS_MPI], event->time) &&
		                       is_in(&stretches[POLLS_MPI], event->begin)
		               ? event->other
		               : NOWHERE;
	return is_in(send, event->time) && event->time < send->end && send->begin <= event->begin &&
	                       event->begin <= send->end
	               ? event->other
	               : NOWHERE;
}

static void take(struct walk *walk, const struct dependency *next)
{
	if (next->kind < STRETCH_KINDS) {
		walk->stretches[next->location][next->kind] =
			(struct stretch){ next->begin, next->time,
			                  next->kind == WAITS_FOR_RANK ? next->other
			                                               : next->detail };
		if (next->location == walk->at)
			look_around(walk, next->time);
	} else if (next->kind == RUNS_ON_GPU) {
		if (leads_to_work(walk, next))
			go_to_work(walk, next);
	} else if (walk->at != NOWHERE) {
		uint32_t awaited = awaited_rank(walk, next);

		if (awaited != NOWHERE)
			go_to_thread(walk, awaited, next->time);
	}
}

static int compare_endings(const void *a, const void *b)
{
	const struct ending *x = a, *y = b;

	return ORDER(x->time, y->time) ?: ORDER(y->location, x->location);
}

static void list_endings(struct walk *walk)
{
	for (uint32_t i = 0; i < walk->search->trace->locations.count; i++)
		if (walk->search->lives[i].end)
			vec_push(&walk->endings, (struct ending){ walk->search->lives[i].end, i });
	vec_sort(&walk->endings, compare_endings);
}

/* The threads of a process mostly end with it, and then its first one decided when. */
static void start(struct walk *walk)
{
	const struct ending *last = walk->endings.count ? vec_last(&walk->endings) : NULL;
	uint32_t first;

	if (!last)
		return;
	first = walk->search->first_locations[walk->locations[last->location].process];
	plan(walk, last->time,
	     walk->search->lives[first].end &&
	                     walk->search->lives[first].end + walk->tolerance >= last->time
	             ? first
	             : last->location);
}

void walk_backwards(struct path_search *search, struct sort_batch *segments)
{
	const struct trace *trace = search->trace;
	struct walk walk = {
		.search = search,
		.locations = trace->locations.items,
		.segments = segments,
		.stretches = mem_zeroed(trace->locations.count, sizeof(*walk.stretches)),
		.gpus = gpus_find(search->input),
		.tolerance = MAX(2 * trace->sample_period, WAKE_UP),
		.at = NOWHERE,
		.parent = NOWHERE,
	};

	list_endings(&walk);
	start(&walk);
	for (struct dependency next; dependency_next(search->dependencies, &next);) {
		move_until(&walk, next.time);
		take(&walk, &next);
	}
	move_until(&walk, 0);
	end_segment(&walk, 0);
	vec_free(&walk.endings);
	gpus_free(&walk.gpus);
	free(walk.stretches);
}
