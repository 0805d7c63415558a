/*
 * A sample names its kernel and the round in which it was fetched, but no launch. So a kernel's
 * rounds are joined into phases, each long enough to stand by itself, and the launches of a phase
 * share their time out alike.
 */
#include <math.h>

#include "formats/base/order.h"
#include "formats/base/search.h"
#include "record/finalise/device_code.h"
#include "record/finalise/launch.h"

enum {
	LAG_NS = 30000000, /* by which a sample may come after its time */
	PHASE_SAMPLES = 1000,
	/* A phase is this many times longer than what it may share with the next. */
	PHASE_MARGIN = 10,
	/* A sample stands for at most this many periods of the fastest clock. */
	SAMPLE_REACH = 4,
	/* Hidden time gets a warning from this share of its kernel, and of all kernels. */
	HIDDEN_PERCENT = 20,
	NOTABLE_PERCENT = 5,
	/* From this length on a launch has nearly all the samples that it has room for. */
	LONG_LAUNCH_NS = 100000,
	/* Ordinary kernels also cause unplaced samples, and lack some. */
	STRAY_PERCENT = 5,
	LACKING_PERCENT = 10,
};

struct round {
	uint64_t end, begin, unplaced;
};

struct sampled_device {
	VEC(struct round) rounds; /* by time */
	uint32_t multiprocessors;
	double period; /* nanoseconds between two samples of a multiprocessor, at the least */
};

struct count {
	uint32_t context, stall;
	double samples;
};

/* A kernel in one round, or in a phase of several. */
struct stretch {
	uint64_t until;
	uint64_t time, first_begin, last_end; /* of the launches that end in it */
	double capacity;                      /* the most samples that they can have caused */
	double samples, unplaced;             /* the second is of all kernels */
	VEC(struct count) counts;
	VEC(struct kernel_part) parts;
};

struct kernel {
	struct kernel_code code;
	uint32_t device;               /* in `devices` */
	VEC(struct stretch) stretches; /* by round, and in the end the phases */
	uint64_t time, hidden;         /* the second is without a line */
	uint64_t launches;
	struct stretch unsampled; /* the phase of launches outside every round */
	const struct stretch *written;
	size_t written_on; /* the location */
};

struct kernel_parts {
	struct conversion *conversion;
	struct device_code *code;
	VEC(struct sampled_device) devices;
	VEC(struct kernel) kernels;
	struct map device_index, kernel_index; /* by ordinal; by device and symbol's id */
	struct map symbols;                    /* that id, by region */
};

static int compare_rounds(const void *left, const void *right)
{
	return ORDER(((const struct round *)left)->end, ((const struct round *)right)->end);
}

static void load_round(struct kernel_parts *parts, const struct spool_gpu_round *record)
{
	const struct spool_device_limits *limits =
		gpu_limits(parts->conversion->gpu, record->head.id);
	uint32_t index;

	if (!limits || !limits->kilohertz || !record->cycles)
		return;
	index = map_index(
		&parts->device_index, record->head.id, &parts->devices,
		(struct sampled_device){ .multiprocessors = limits->multiprocessors,
	                                 .period = record->cycles * 1e6 / limits->kilohertz });
	vec_push(&parts->devices.items[index].rounds,
	         (struct round){ record->time, record->begin, record->unplaced });
}

struct kernel_parts *kernel_parts_new(struct conversion *conversion)
{
	const struct spool_gpu_round *record;
	struct kernel_parts *parts;

	if (!conversion->spool->counts[SPOOL_GPU_ROUND])
		return NULL;
	parts = mem_zeroed(1, sizeof(*parts));
	parts->conversion = conversion;
	parts->code = device_code_new(conversion);
	spool_each (record, conversion->spool, SPOOL_ANY_STREAM, SPOOL_TYPE_BIT(SPOOL_GPU_ROUND))
		load_round(parts, record);
	vec_each (device, &parts->devices)
		vec_sort(&device->rounds, compare_rounds);
	return parts;
}

void kernel_parts_free(struct kernel_parts *parts)
{
	if (!parts)
		return;
	vec_each (kernel, &parts->kernels) {
		vec_each (stretch, &kernel->stretches) {
			vec_free(&stretch->counts);
			vec_free(&stretch->parts);
		}
		vec_free(&kernel->stretches);
		vec_free(&kernel->unsampled.parts);
	}
	vec_each (device, &parts->devices)
		vec_free(&device->rounds);
	vec_free(&parts->kernels);
	vec_free(&parts->devices);
	map_free(&parts->device_index);
	map_free(&parts->kernel_index);
	map_free(&parts->symbols);
	device_code_free(parts->code);
	free(parts);
}

static uint64_t key_of(struct kernel_parts *parts, uint32_t ordinal, const char *symbol)
{
	return map_key(ordinal, pool_id(&parts->conversion->trace->strings, symbol));
}

static uint64_t key_of_launch(struct kernel_parts *parts, const struct launch *launch)
{
	struct trace *trace = parts->conversion->trace;
	uint32_t symbol = map_get(&parts->symbols, launch->region);

	if (symbol == MAP_ABSENT) {
		symbol = pool_id(&trace->strings, trace->regions.items[launch->region].symbol);
		map_put(&parts->symbols, launch->region, symbol);
	}
	return map_key(launch->device, symbol);
}

static struct kernel *kernel_at(const struct kernel_parts *parts, uint64_t key)
{
	uint32_t index = map_get(&parts->kernel_index, key);

	return index == MAP_ABSENT ? NULL : &parts->kernels.items[index];
}

/* The round that holds the time, or NULL. */
static struct round *round_at(const struct sampled_device *device, uint64_t time)
{
	struct round *before = last_at_or_below(&device->rounds, time - 1);
	struct round *round = before ? before + 1 : device->rounds.items;

	return round <= vec_last(&device->rounds) && round->begin <= time ? round : NULL;
}

/* A summary has no times to go by, so it has one stretch. */
static struct stretch *stretch_at(const struct kernel_parts *parts, struct kernel *kernel,
                                  uint64_t time)
{
	const struct sampled_device *device = &parts->devices.items[kernel->device];
	const struct round *round = round_at(device, time);

	if (parts->conversion->trace->summary)
		return vec_last(&kernel->stretches);
	return round ? &kernel->stretches.items[round - device->rounds.items] : NULL;
}

static struct kernel *add_kernel(struct kernel_parts *parts, const struct launch *launch,
                                 uint32_t device)
{
	struct kernel kernel = { device_code_kernel(parts->code, launch->region, launch->cause),
		                 .device = device };

	vec_push(&kernel.unsampled.parts,
	         (struct kernel_part){ kernel.code.nowhere, KERNEL_WHOLE, STALL_UNKNOWN, true });
	vec_extend(&kernel.stretches, parts->devices.items[device].rounds.count);
	map_put(&parts->kernel_index, key_of_launch(parts, launch), parts->kernels.count);
	vec_push(&parts->kernels, kernel);
	return vec_last(&parts->kernels);
}

void kernel_parts_see(struct kernel_parts *parts, const struct launch *launch)
{
	uint32_t index = map_get(&parts->device_index, launch->device);
	uint64_t duration = launch->end - launch->begin;
	const struct sampled_device *device;
	struct stretch *stretch;
	struct kernel *kernel;

	if (index == MAP_ABSENT || !launch->end)
		return;
	device = &parts->devices.items[index];
	kernel = kernel_at(parts, key_of_launch(parts, launch)) ?: add_kernel(parts, launch, index);
	stretch = stretch_at(parts, kernel, launch->end);
	if (!stretch)
		return;
	stretch->first_begin =
		stretch->time ? MIN(stretch->first_begin, launch->begin) : launch->begin;
	kernel->launches += launch->count;
	stretch->time += duration;
	stretch->last_end = MAX(stretch->last_end, launch->end);
	stretch->capacity += duration / device->period *
	                     (launch->blocks ? MIN(launch->blocks, device->multiprocessors)
	                                     : device->multiprocessors);
}

static void load_samples(struct kernel_parts *parts, const struct spool_gpu_samples *record)
{
	uint32_t device = map_get(&parts->device_index, record->head.id);
	struct round *round =
		device == MAP_ABSENT ? NULL : round_at(&parts->devices.items[device], record->time);
	size_t count = (record->head.size - sizeof(*record)) / sizeof(*record->pcs);

	if (!round || round->end != record->time)
		return;
	for (const struct spool_pc *pc = record->pcs; pc < record->pcs + count; pc++) {
		const char *symbol = spool_text(parts->conversion->spool, pc->function);
		struct kernel *kernel = kernel_at(parts, key_of(parts, record->head.id, symbol));
		struct stretch *stretch = kernel && pc->stall < STALL_COUNT
		                                  ? stretch_at(parts, kernel, record->time)
		                                  : NULL;

		if (!stretch) {
			round->unplaced += pc->count;
			continue;
		}
		stretch->samples += pc->count;
		vec_push(&stretch->counts,
		         (struct count){ device_code_place(parts->code, &kernel->code, pc),
		                         pc->stall, pc->count });
	}
}

/* Leaves `term` empty. */
static void absorb(struct stretch *sum, struct stretch *term)
{
	sum->until = term->until;
	sum->time += term->time;
	sum->last_end = MAX(sum->last_end, term->last_end);
	sum->capacity += term->capacity;
	sum->samples += term->samples;
	sum->unplaced += term->unplaced;
	vec_each (count, &term->counts)
		vec_push(&sum->counts, *count);
	vec_free(&term->counts);
	*term = (struct stretch){ 0 };
}

static bool stands_alone(const struct stretch *stretch)
{
	return stretch->samples >= PHASE_SAMPLES && stretch->time;
}

/* A launch near the end of a round has its time on one side, and may have samples on the other. */
static bool may_end(const struct stretch *phase, const struct stretch *next)
{
	uint64_t late = phase->last_end + LAG_NS > phase->until ? LAG_NS : 0;
	uint64_t early = next->first_begin < phase->until ? phase->until - next->first_begin : 0;

	return stands_alone(phase) && next->time &&
	       MIN(phase->time, next->time) >= (late + early) * PHASE_MARGIN;
}

static void join_rounds(struct kernel *kernel, const struct sampled_device *device)
{
	struct stretch *phase = kernel->stretches.items;

	vec_each (stretch, &kernel->stretches) {
		const struct round *round =
			&device->rounds.items[stretch - kernel->stretches.items];

		stretch->until = round->end;
		stretch->unplaced = round->unplaced;
		if (stretch != phase && may_end(phase, stretch))
			phase++;
		if (stretch != phase)
			absorb(phase, stretch);
	}
	if (phase > kernel->stretches.items && !stands_alone(phase)) {
		absorb(phase - 1, phase);
		phase--;
	}
	kernel->stretches.count = phase + 1 - kernel->stretches.items;
}

static int compare_counts(const void *left, const void *right)
{
	const struct count *a = left, *b = right;

	return ORDER(a->context, b->context) ?: ORDER(a->stall, b->stall);
}

static struct stretch whole_run_of(const struct kernel *kernel)
{
	struct stretch sum = { 0 };

	vec_each (stretch, &kernel->stretches) {
		sum.time += stretch->time;
		sum.capacity += stretch->capacity;
		sum.samples += stretch->samples;
	}
	return sum;
}

/*
 * The code does not show a call through a pointer, nor samples that were dropped. What shows them
 * is a kernel that lacks samples, while there are unplaced ones that no other kernel explains.
 */
static void find_unseen_calls(struct kernel_parts *parts)
{
	double unexplained = 0;

	vec_each (device, &parts->devices)
		vec_each (round, &device->rounds)
			unexplained += round->unplaced;
	vec_each (kernel, &parts->kernels) {
		struct stretch run = whole_run_of(kernel);

		unexplained -=
			kernel->code.calls_out || run.time < kernel->launches * LONG_LAUNCH_NS
				? fmax(run.capacity - run.samples, 0)
				: run.samples * STRAY_PERCENT / 100;
	}
	vec_each (kernel, &parts->kernels) {
		struct stretch run = whole_run_of(kernel);

		kernel->code.calls_out |= run.time >= kernel->launches * LONG_LAUNCH_NS &&
		                          fmin(run.capacity - run.samples, unexplained) >
		                                  run.capacity * LACKING_PERCENT / 100;
	}
}

/*
 * CUPTI only counts the samples in separately linked functions, and not by kernel. A kernel cannot
 * have had more of them than there were, nor more than its time had room for. Taking it to have had
 * that many, no line gets time that it did not have.
 */
static void add_unplaced(const struct kernel *kernel, struct stretch *phase, double period)
{
	double in_callees = kernel->code.calls_out ? fmin(fmax(phase->capacity - phase->samples, 0),
	                                                  phase->unplaced)
	                                           : 0;
	double unseen =
		fmax(phase->time / (period * SAMPLE_REACH) - phase->samples - in_callees, 0);

	vec_push(&phase->counts, (struct count){ kernel->code.callees, STALL_UNKNOWN, in_callees });
	vec_push(&phase->counts, (struct count){ kernel->code.nowhere, STALL_UNKNOWN, unseen });
	phase->samples += in_callees + unseen;
}

/* Rounding the running sum makes the shares add up. */
static void share_out(struct kernel *kernel, struct stretch *phase)
{
	uint32_t given = 0;
	double sum = 0;

	kernel->time += phase->time;
	vec_sort(&phase->counts, compare_counts);
	vec_each (count, &phase->counts) {
		bool is_last = count == vec_last(&phase->counts);
		uint32_t share;

		sum += count->samples;
		if (phase->samples <= 0 || (!is_last && !compare_counts(count, count + 1)))
			continue;
		share = llround(fmin(sum / phase->samples, 1) * KERNEL_WHOLE) - given;
		given += share;
		if (share)
			vec_push(&phase->parts,
			         (struct kernel_part){ count->context, share, count->stall,
			                               !phase->parts.count });
		if (count->context == kernel->code.callees ||
		    count->context == kernel->code.nowhere)
			kernel->hidden += (double)phase->time * share / KERNEL_WHOLE;
	}
	vec_free(&phase->counts);
}

static void warn_of_hidden_time(struct trace *trace, const struct kernel_code *code)
{
	if (*code->candidates && code->calls_its_body)
		trace_warn(trace,
		           "The time of GCC's OpenMP target regions is in " DEVICE_CODE_NAME
		           ", as it links their bodies separately, where samples cannot see. The "
		           "same loop under an OpenACC directive has its lines.");
	else if (*code->candidates)
		trace_warn(
			trace,
			"The time that kernel %s spends in %s is in " DEVICE_CODE_NAME
			", as samples cannot see into separately linked functions. To see the "
			"lines of a routine, define it in the file of the kernel, so that it is "
			"inlined; for a large one, give GCC --param=early-inlining-insns=100000.",
			code->label, code->candidates);
	else if (!code->has_lines && code->near)
		trace_warn(
			trace,
			"Some kernels have no source lines, so their time is in " DEVICE_CODE_NAME
			"; build with -g, and with -lineinfo for nvcc or -gpu=lineinfo for NVHPC.");
}

void kernel_parts_conclude(struct kernel_parts *parts)
{
	const struct spool_gpu_samples *record;
	uint64_t time = 0;

	spool_each (record, parts->conversion->spool, SPOOL_ANY_STREAM,
	            SPOOL_TYPE_BIT(SPOOL_GPU_SAMPLES))
		load_samples(parts, record);
	find_unseen_calls(parts);
	vec_each (kernel, &parts->kernels) {
		const struct sampled_device *device = &parts->devices.items[kernel->device];

		join_rounds(kernel, device);
		vec_each (phase, &kernel->stretches) {
			add_unplaced(kernel, phase, device->period);
			share_out(kernel, phase);
		}
		time += kernel->time;
	}
	vec_each (kernel, &parts->kernels)
		if (kernel->hidden > kernel->time / 100 * HIDDEN_PERCENT &&
		    kernel->hidden > time / 100 * NOTABLE_PERCENT)
			warn_of_hidden_time(parts->conversion->trace, &kernel->code);
}

void kernel_parts_write(struct kernel_parts *parts, const struct launch *launch, uint64_t time)
{
	struct kernel *kernel = launch->end ? kernel_at(parts, key_of_launch(parts, launch)) : NULL;
	size_t location = parts->conversion->trace->locations.count;
	const struct stretch *phase;

	if (!kernel)
		return;
	phase = last_at_or_below(&kernel->stretches, launch->end - 1);
	phase = phase ? MIN(phase + 1, vec_last(&kernel->stretches)) : kernel->stretches.items;
	if (!parts->conversion->trace->summary &&
	    !round_at(&parts->devices.items[kernel->device], launch->end))
		phase = &kernel->unsampled;
	if (phase == kernel->written && location == kernel->written_on)
		return;
	kernel->written = phase;
	kernel->written_on = location;
	vec_each (part, &phase->parts)
		archive_sink.kernel_part(parts->conversion->writer, time, part);
}
