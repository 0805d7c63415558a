/* Tells the program's threads from those that a runtime or a library keeps for itself. */
#include "record/finalise/conversion.h"

/* A library's thread does real work if it runs this long, and for this share of its life. */
#define WORK_MIN_NS 20000000
#define WORK_MIN_PERCENT 1
/* A thread that runs for less than this has only started up and woken. */
#define WAKING_MAX_NS 2000000
/* A helper gets a timeline if it runs this long and for that share, or in more places. */
#define DORMANT_CPU_NS 100000000
#define DORMANT_PATHS_MAX 64

struct evidence {
	struct stacks *stacks;
	struct map origins; /* path -> enum code_origin */
	bool program;       /* seen in the user's code */
	bool active;        /* in a team, or the user's code entered a region */
	bool has_events;    /* other than samples */
	uint64_t cpu_ns, library_ns;
};

static enum code_origin origin_of(struct evidence *evidence, uint32_t path)
{
	uint32_t origin = map_get(&evidence->origins, path);

	if (origin == MAP_ABSENT) {
		origin = stacks_origin(evidence->stacks, path);
		map_put(&evidence->origins, path, origin);
	}
	return origin;
}

/* Only a member of an OpenMP team is ever idle, though no sample need have caught it at work. */
static void weigh_sample(struct evidence *evidence, const struct spool_sample *sample)
{
	enum code_origin origin = origin_of(evidence, sample->path);

	evidence->program |= origin == CODE_USER;
	evidence->active |= sample->idle;
	evidence->cpu_ns += sample->weights.cpu;
	if (origin == CODE_LIBRARY)
		evidence->library_ns += sample->weights.cpu;
}

static bool is_decided(const struct evidence *evidence)
{
	return evidence->active || (evidence->program && evidence->cpu_ns >= WAKING_MAX_NS);
}

/* Nothing joined it: it ended with the process, at the same instant as the main thread. */
static bool was_left_behind(const struct spool *spool, const struct spool_thread *thread)
{
	if (spool->header.state != SPOOL_EXITED)
		return false;
	vec_each (other, &spool->threads)
		if (other->role == SPOOL_THREAD_MAIN)
			return other->end == thread->end;
	return false;
}

static bool is_dormant(const struct evidence *evidence, const struct spool_thread *thread)
{
	return !evidence->has_events && evidence->origins.count <= DORMANT_PATHS_MAX &&
	       (evidence->cpu_ns < DORMANT_CPU_NS ||
	        evidence->cpu_ns < (thread->end - thread->begin) / 100 * WORK_MIN_PERCENT);
}

enum thread_use thread_classify(struct conversion *conversion, const struct spool_thread *thread)
{
	struct evidence evidence = { .stacks = conversion->stacks,
		                     .active = thread->role == SPOOL_THREAD_WORKER };
	struct spool_cursor cursor;
	const struct spool_record *head;
	enum thread_use helper;

	if (thread->role == SPOOL_THREAD_MAIN ||
	    conversion->placement->main_thread == THREAD_HELPER)
		return conversion->placement->main_thread;
	cursor = spool_cursor_open(conversion->spool, thread->id,
	                           SPOOL_TYPE_BIT(SPOOL_SAMPLE) | SPOOL_TYPE_BIT(SPOOL_ENTER));
	while (!is_decided(&evidence) && (head = spool_next(&cursor))) {
		evidence.has_events |= head->type == SPOOL_ENTER;
		if (head->type == SPOOL_ENTER)
			evidence.active =
				origin_of(&evidence, ((const struct spool_enter *)head)->path) ==
				CODE_USER;
		else if (head->id == thread->id && !thread->pooled_cpu)
			weigh_sample(&evidence, (const struct spool_sample *)head);
	}
	vec_each (sample, &thread->watched)
		if (!is_decided(&evidence))
			weigh_sample(&evidence, sample);
	vec_each (sighting, &thread->sightings)
		if (!evidence.program && !is_decided(&evidence))
			evidence.program = origin_of(&evidence, sighting->path) == CODE_USER;
	spool_cursor_close(&cursor);
	helper = is_dormant(&evidence, thread) ? THREAD_DORMANT : THREAD_HELPER;
	map_free(&evidence.origins);

	if (is_decided(&evidence) || calls_reach_user(conversion, thread) ||
	    (evidence.program && !was_left_behind(conversion->spool, thread)))
		return THREAD_PROGRAM;
	/* Of many short threads, none does much by itself. */
	if ((evidence.library_ns >= WORK_MIN_NS ||
	     (evidence.library_ns && thread->pooled_cpu >= WORK_MIN_NS)) &&
	    evidence.library_ns >= (thread->end - thread->begin) / 100 * WORK_MIN_PERCENT)
		return THREAD_LIBRARY_POOL;
	return helper;
}
