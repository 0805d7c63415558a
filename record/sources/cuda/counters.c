/* The GPU's counters, read at short intervals while the kernels run as they always do. */
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "formats/base/memory.h"
#include "record/sources/cuda/activity.h"
#include "record/sources/cuda/instrument.h"

enum {
	/* About 0.1 ms. Older GPUs cannot be given a time. */
	INTERVAL_CYCLES = 160000,
	HARDWARE_BUFFER = 128 << 20,
	/* Of 18 kB each. Those that do not fit in one fetch are lost. */
	IMAGE_SAMPLES = 4000,
	FETCH_EVERY_NS = 100000000,
	METRIC_NAME_SIZE = 160,
	METRIC_BYTES = RATE_COUNT,
	METRIC_COUNT,
};

#define OF_PEAK ".pct_of_peak_sustained_elapsed"

static const struct metric {
	const char *counter, *rollup;
} metrics[METRIC_COUNT] = {
	[RATE_DRAM] = { "dram__bytes", ".sum" OF_PEAK },
	[RATE_ISSUE] = { "sm__inst_executed_realtime", ".avg" OF_PEAK },
	[RATE_FP64] = { "sm__pipe_fp64_cycles_active", ".avg" OF_PEAK },
	[RATE_WARPS] = { "tpc__warps_active_shader_cs_realtime", ".avg" OF_PEAK },
	[METRIC_BYTES] = { "dram__bytes", ".sum" },
};

struct counters {
	uint32_t device;
	void *host, *sampler;
	struct buffer_call availability, configuration, image;
	const char *names[METRIC_COUNT];
	char texts[METRIC_COUNT][METRIC_NAME_SIZE];
	bool has_begun, has_warned;
};

static int allocate(struct buffer_call *call)
{
	call->buffer = agent_allocate(call->size);
	return call->buffer ? RESULT_SUCCESS : RESULT_OUT_OF_MEMORY;
}

static int start_host(struct counters *counters)
{
	struct host_start_call call = { HEAD_OF(host_start_call), .kind = PROFILER_PM_SAMPLING };
	struct word_call chip = WORD_CALL(counters->device, NULL);
	int result = cupti.chip_name(&chip);

	counters->availability = BUFFER_CALL(counters->device, 0, NULL);
	result = result ?: cupti.pm_availability(&counters->availability);
	result = result ?: allocate(&counters->availability);
	result = result ?: cupti.pm_availability(&counters->availability);
	call.chip = chip.word;
	call.availability = counters->availability.buffer;
	result = result ?: cupti.host_start(&call);
	counters->host = call.host;
	return result;
}

/* Some GPUs have a counter in a set that is read in one pass, under a longer name. */
static const char *name_on_chip(const struct base_metrics_call *known, const char *counter)
{
	size_t length = strlen(counter);

	for (size_t i = 0; i < known->count; i++) {
		const char *dot = strrchr(known->names[i], '.');

		if (dot && !strncmp(dot + 1, counter, length) &&
		    (!dot[1 + length] || !strcmp(dot + 1 + length, "_realtime")))
			return known->names[i];
	}
	return counter;
}

/* In one call: each further one would start another pass. */
static int choose_metrics(struct counters *counters)
{
	struct base_metrics_call known = { HEAD_OF(base_metrics_call), .host = counters->host };
	struct word_call size = WORD_CALL(counters->host, NULL);
	int result = cupti.base_metrics(&known);

	for (int i = 0; i < METRIC_COUNT; i++) {
		snprintf(counters->texts[i], METRIC_NAME_SIZE, "%s%s",
		         name_on_chip(&known, metrics[i].counter), metrics[i].rollup);
		counters->names[i] = counters->texts[i];
	}
	result = result
	                 ?: cupti.add_metrics(&(struct add_metrics_call){
				    HEAD_OF(add_metrics_call), counters->host, counters->names,
				    METRIC_COUNT });
	result = result ?: cupti.configuration_size(&size);
	counters->configuration = BUFFER_CALL(counters->host, (size_t)size.word, NULL);
	result = result ?: allocate(&counters->configuration);
	return result ?: cupti.configuration(&counters->configuration);
}

static int start_sampler(struct counters *counters)
{
	struct word_call enable = WORD_CALL(counters->device, NULL);
	int result = cupti.pm_enable(&enable);
	struct pm_configure_call configure = { HEAD_OF(pm_configure_call),
		                               .sampler = enable.word,
		                               .size = counters->configuration.size,
		                               .configuration = counters->configuration.buffer,
		                               .hardware_buffer = HARDWARE_BUFFER,
		                               .interval = INTERVAL_CYCLES,
		                               .trigger = TRIGGER_CYCLES };
	struct pm_image_size_call image = { HEAD_OF(pm_image_size_call),
		                            enable.word,
		                            counters->names,
		                            METRIC_COUNT,
		                            IMAGE_SAMPLES,
		                            0 };

	counters->sampler = enable.word;
	result = result ?: cupti.pm_configure(&configure);
	result = result ?: cupti.pm_image_size(&image);
	counters->image = BUFFER_CALL(counters->sampler, image.size, NULL);
	result = result ?: allocate(&counters->image);
	result = result ?: cupti.pm_clear_image(&counters->image);
	return result ?: cupti.pm_start(&SUBJECT_CALL(counters->sampler));
}

static void release(struct counters *counters)
{
	if (counters->sampler)
		cupti.pm_disable(&SUBJECT_CALL(counters->sampler));
	if (counters->host)
		cupti.host_end(&SUBJECT_CALL(counters->host));
	agent_release(counters->availability.buffer, counters->availability.size);
	agent_release(counters->configuration.buffer, counters->configuration.size);
	agent_release(counters->image.buffer, counters->image.size);
}

static int start(void *state, void *context, int device)
{
	struct counters *counters = state;
	int result;

	counters->device = device;
	result = start_host(counters);
	result = result ?: choose_metrics(counters);
	result = result ?: start_sampler(counters);
	if (result != RESULT_SUCCESS)
		release(counters);
	else
		agent_hurry_ticks(FETCH_EVERY_NS);
	return result;
}

static void write_interval(const struct counters *counters, const struct pm_times_call *times,
                           const double values[METRIC_COUNT])
{
	struct thread *thread = agent_enter();
	struct spool_gpu_counters *record;

	if (!thread)
		return;
	record = agent_record(thread, SPOOL_GPU_COUNTERS, counters->device, sizeof(*record));
	if (record) {
		record->begin = activity_own_time(times->begin);
		record->end = activity_own_time(times->end);
		record->dram_bytes = values[METRIC_BYTES];
		for (int i = 0; i < RATE_COUNT; i++)
			record->rates[i] = MIN(values[i], 100) * (PPM / 100.0);
		agent_commit(thread);
	}
	agent_leave(thread);
}

static void take_interval(struct counters *counters, size_t index)
{
	const struct buffer_call *image = &counters->image;
	double values[METRIC_COUNT];
	struct pm_times_call times = {
		HEAD_OF(pm_times_call), counters->sampler, image->buffer, image->size, index, 0, 0
	};
	struct pm_evaluate_call evaluate = {
		HEAD_OF(pm_evaluate_call), counters->host, image->buffer, image->size, index,
		counters->names,           METRIC_COUNT,   values
	};

	if (cupti.pm_times(&times) != RESULT_SUCCESS || times.end <= times.begin ||
	    activity_own_time(times.end) > agent_now() + (times.end - times.begin) ||
	    cupti.pm_evaluate(&evaluate) != RESULT_SUCCESS)
		return;
	for (int i = 0; i < METRIC_COUNT; i++)
		if (!(values[i] >= 0)) /* not a number if it could not be read */
			return;
	write_interval(counters, &times, values);
}

static void warn_of_overflow(struct counters *counters)
{
	if (!counters->has_warned)
		agent_enter_and_note(SPOOL_NOTE_WARNING, 0,
		                     "The GPU's counters came faster than they could be read, so "
		                     "part of the run has none; leave the process a spare core.");
	counters->has_warned = true;
}

static int fetch(void *state, bool is_due)
{
	struct counters *counters = state;
	const struct buffer_call *image = &counters->image;
	struct pm_decode_call decode = {
		{ DECODE_CALL_SIZE, NULL }, counters->sampler, image->buffer, image->size, 0, false
	};
	struct pm_count_call count = {
		HEAD_OF(pm_count_call), image->buffer, image->size, 0, 0, 0
	};
	int result = cupti.pm_decode(&decode);

	if (decode.overflowed || decode.ending == DECODE_IMAGE_FULL)
		warn_of_overflow(counters);
	result = result ?: cupti.pm_count(&count);
	/* The very first interval has no true beginning. */
	for (size_t index = !counters->has_begun; index < count.completed; index++)
		take_interval(counters, index);
	counters->has_begun |= count.completed > 0;
	return result ?: cupti.pm_clear_image(&counters->image);
}

static void stop(void *state)
{
	struct counters *counters = state;

	cupti.pm_stop(&SUBJECT_CALL(counters->sampler));
	fetch(counters, true);
	release(counters);
}

const struct instrument gpu_counters = { MEASURE_GPU_COUNTERS, sizeof(struct counters), start,
	                                 fetch, stop };
