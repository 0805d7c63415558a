/* What the threads and the GPUs were doing, in equal slices of the run, for groups of ranks. */
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "formats/base/order.h"
#include "report/html/sections.h"

enum { SLICES = 400, LANES_MAX = 32, PER_MILLE = 1000 };

/* In the order of page/activity.js. The last two have no place in the page. */
enum occupation { CPU, GPU_WAIT, STARTUP, MPI, OTHER_WAIT, KERNEL, COPY, UNTIL_SAMPLED, NOTHING };

struct lane {
	uint64_t times[UNTIL_SAMPLED][SLICES];
	uint32_t threads, gpu_ranks;
};

struct survey {
	const struct page *page;
	struct input *input;
	uint64_t begin, slice;
	uint32_t group;
	struct lane *lanes;
	pthread_mutex_t lock;
};

struct open_region {
	uint8_t occupation, kind;
};

struct walker {
	const struct survey *survey;
	const struct trace *trace;
	VEC(struct open_region) stack;
	uint64_t times[NOTHING][SLICES];
	uint64_t now, last_sample;
	bool started, paused, on_stream;
};

static size_t slice_at(const struct survey *survey, uint64_t time)
{
	return MIN((time - MIN(time, survey->begin)) / survey->slice, SLICES - 1);
}

static void spread(const struct survey *survey, uint64_t *times, uint64_t from, uint64_t until)
{
	for (size_t i = slice_at(survey, from); from < until; i++) {
		uint64_t end = i == SLICES - 1
		                       ? until
		                       : MIN(until, survey->begin + (i + 1) * survey->slice);

		times[i] += end - from;
		from = end;
	}
}

static void advance(struct walker *walker, uint64_t time)
{
	enum occupation occupation = vec_last(&walker->stack)->occupation;

	if (walker->started && !walker->paused && occupation != NOTHING)
		spread(walker->survey, walker->times[occupation], walker->now, time);
	walker->now = time;
	walker->started = true;
}

static enum occupation occupation_in(enum runtime runtime)
{
	static const uint8_t occupations[] = { [RUNTIME_NONE] = CPU,
		                               [RUNTIME_GPU] = GPU_WAIT,
		                               [RUNTIME_MPI] = MPI,
		                               [RUNTIME_OMP] = OTHER_WAIT };

	return occupations[runtime];
}

static enum occupation occupation_of_entry(const struct walker *walker, const struct entry *entry,
                                           enum region_role role)
{
	enum occupation outer = vec_last(&walker->stack)->occupation;
	bool in_runtime =
		outer == GPU_WAIT || outer == STARTUP || outer == MPI || outer == OTHER_WAIT;

	if (walker->on_stream)
		return !role_is(role, IS_GPU_WORK) ? outer : role == REGION_KERNEL ? KERNEL : COPY;
	if (role == REGION_GPU_STARTUP)
		return STARTUP;
	if (in_runtime && !role_is(role, IS_USER_CODE))
		return outer;
	if (!in_runtime && role_runtime(role) == RUNTIME_NONE && entry->context != TRACE_NONE)
		return UNTIL_SAMPLED;
	return occupation_in(role_runtime(role));
}

static void on_enter(void *user, const struct entry *entry)
{
	struct walker *walker = user;
	enum region_role role = walker->trace->regions.items[entry->region].role;

	advance(walker, entry->time);
	vec_push(&walker->stack,
	         (struct open_region){ occupation_of_entry(walker, entry, role), role });
}

static void on_leave(void *user, uint64_t time, const struct attributes *attributes)
{
	struct walker *walker = user;

	advance(walker, time);
	walker->stack.count -= walker->stack.count > 1;
}

/* The outermost runtime below the routine. libgomp running a host-fallback region is no wait. */
static enum runtime runtime_of_sample(const struct walker *walker, uint32_t context)
{
	const struct trace *trace = walker->trace;
	bool in_fallback = vec_last(&walker->stack)->kind == REGION_HOST_COMPUTE;
	enum runtime outermost = RUNTIME_NONE;

	for (; context != TRACE_NONE; context = trace->contexts.items[context].parent) {
		enum region_role role =
			trace->regions.items[trace->contexts.items[context].region].role;
		enum runtime runtime = role_runtime(role);

		if (role_is(role, IS_ROUTINE) || role_is(role, IS_USER_CODE))
			break;
		if (runtime != RUNTIME_NONE && !(runtime == RUNTIME_OMP && in_fallback))
			outermost = runtime;
	}
	return outermost;
}

/* A sample tells what the time outside runtime calls since the previous one was. */
static void on_sample(void *user, const struct sample *sample)
{
	struct walker *walker = user;
	uint64_t weight = weights_total(&sample->weights);
	enum runtime runtime = runtime_of_sample(walker, sample->context);
	uint64_t running = runtime == RUNTIME_NONE ? sample->weights.cpu : weight;
	size_t last = slice_at(walker->survey, sample->time);

	if (!walker->started)
		advance(walker, sample->time - MIN(weight, sample->time));
	advance(walker, sample->time);
	for (size_t i = slice_at(walker->survey, walker->last_sample); i <= last; i++) {
		uint64_t time = walker->times[UNTIL_SAMPLED][i];
		uint64_t part = MIN((uint64_t)((double)time * running / MAX(weight, 1)), time);

		walker->times[UNTIL_SAMPLED][i] = 0;
		if (sample->idle || !weight)
			continue;
		walker->times[occupation_in(runtime)][i] += part;
		walker->times[OTHER_WAIT][i] += time - part;
	}
	walker->last_sample = sample->time;
}

static void on_recording(void *user, uint64_t time, bool on)
{
	struct walker *walker = user;

	advance(walker, time);
	walker->paused = !on;
}

static int survey_location(void *user, unsigned worker, uint32_t index, struct error *error)
{
	static const struct event_sink sink = {
		.enter = on_enter, .leave = on_leave, .sample = on_sample, .recording = on_recording
	};
	struct survey *survey = user;
	const struct location *location = &survey->input->trace->locations.items[index];
	uint32_t rank = survey->page->rank_of_process[location->process];
	struct walker walker = { .survey = survey,
		                 .trace = survey->input->trace,
		                 .on_stream = location->kind == LOCATION_STREAM };

	if (rank == TRACE_NONE || (location->kind != LOCATION_THREAD && !walker.on_stream))
		return 0;
	vec_push(&walker.stack,
	         (struct open_region){ .occupation = walker.on_stream ? NOTHING : UNTIL_SAMPLED });
	input_read_location(survey->input, index, &sink, &walker);
	vec_free(&walker.stack);
	pthread_mutex_lock(&survey->lock);
	for (int occupation = 0; occupation < UNTIL_SAMPLED; occupation++)
		for (int i = 0; i < SLICES; i++)
			survey->lanes[rank / survey->group].times[occupation][i] +=
				walker.times[occupation][i];
	pthread_mutex_unlock(&survey->lock);
	return 0;
}

static void count_members(struct survey *survey)
{
	bool *has_gpu = mem_zeroed(survey->page->ranks.count, sizeof(bool));

	vec_each (index, &survey->input->selected) {
		const struct location *location = &survey->input->trace->locations.items[*index];
		uint32_t rank = survey->page->rank_of_process[location->process];

		if (rank == TRACE_NONE)
			continue;
		survey->lanes[rank / survey->group].threads += location->kind == LOCATION_THREAD;
		if (location->kind == LOCATION_STREAM && !has_gpu[rank]) {
			has_gpu[rank] = true;
			survey->lanes[rank / survey->group].gpu_ranks++;
		}
	}
	free(has_gpu);
}

static json_t *lane_json(const struct survey *survey, const struct lane *lane)
{
	json_t *series = json_array();

	for (int occupation = 0; occupation < UNTIL_SAMPLED; occupation++) {
		uint32_t members = occupation < KERNEL ? lane->threads : lane->gpu_ranks;
		json_t *shares = json_array();

		for (int i = 0; members && i < SLICES; i++)
			json_append_all(shares, llround((double)lane->times[occupation][i] *
			                                PER_MILLE / survey->slice / members));
		json_array_append_new(series, shares);
	}
	return json_pack("{si si so}", "threads", (int)lane->threads, "gpuRanks",
	                 (int)lane->gpu_ranks, "series", series);
}

int activity_section(const struct page *page, struct input *input, json_t **out,
                     struct error *error)
{
	const struct trace *trace = page->profile->trace;
	uint64_t end = MIN(input->until, trace->duration);
	struct survey survey = { .page = page,
		                 .input = input,
		                 .begin = input->from,
		                 .group = ranks_per_group(page->ranks.count, LANES_MAX),
		                 .lock = PTHREAD_MUTEX_INITIALIZER };
	size_t count = (page->ranks.count + survey.group - 1) / survey.group;
	int failed;

	*out = json_null();
	if (page->profile->from_log || trace->summary || end <= survey.begin || !count)
		return 0;
	survey.slice = (end - survey.begin - 1) / SLICES + 1;
	survey.lanes = mem_zeroed(count, sizeof(*survey.lanes));
	count_members(&survey);
	failed = input_each_location(input, survey_location, &survey, error) ||
	         input_conclude(input, error);
	if (!failed) {
		json_t *lanes = json_array();

		for (size_t i = 0; i < count; i++)
			json_array_append_new(lanes, lane_json(&survey, &survey.lanes[i]));
		*out = json_pack("{so so si si so}", "begin", json_of_figure(survey.begin), "slice",
		                 json_of_figure(survey.slice), "slices", SLICES, "group",
		                 (int)survey.group, "lanes", lanes);
	}
	free(survey.lanes);
	return failed ? -1 : 0;
}
