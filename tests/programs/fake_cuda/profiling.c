/*
 * The performance hardware. As on a real GPU, a second process that starts to use it is left
 * without kernel records. Every sample waits for memory, and none has a line. There are no
 * counters.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/sources/cuda/profiling_abi.h"
#include "tests/programs/fake_cuda/fake.h"

enum { RESULT_UNKNOWN = 999, KERNELS_MAX = 32, SAMPLE_NS = 65536, STARTING_US = 20000 };

#define FAILS(name)                                                                                \
	int name(void)                                                                             \
	{                                                                                          \
		return RESULT_UNKNOWN;                                                             \
	}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
	const char *name;
	uint64_t time;
} kernels[KERNELS_MAX];
static int hardware = -1;
static bool has_failed_to_start;

/* Returns a descriptor that holds it, or -1. FAKE_RIVAL counts the attempts that still succeed. */
static int take_hardware(void)
{
	static long attempts;
	const char *rival = getenv("FAKE_RIVAL");
	int file = open(getenv("FAKE_HARDWARE") ?: "", O_RDONLY | O_CLOEXEC);

	if ((!rival || attempts++ < strtol(rival, NULL, 10)) && !flock(file, LOCK_EX | LOCK_NB))
		return file;
	close(file);
	return -1;
}

int cuDeviceGetUuid(uint8_t *uuid)
{
	struct stat status = { .st_ino = getpid() };

	stat(getenv("FAKE_HARDWARE") ?: "", &status);
	memset(uuid, 0, UUID_SIZE);
	memcpy(uuid, &status.st_ino, sizeof(status.st_ino));
	return 0;
}

int cuDeviceGetUuid_v2(uint8_t *uuid)
{
	cuDeviceGetUuid(uuid);
	uuid[UUID_SIZE - 1] = getenv("FAKE_MIG") != NULL;
	return 0;
}

int cuptiProfilerInitialize(void)
{
	if (getenv("FAKE_ADMINISTRATORS"))
		return RESULT_NO_PRIVILEGE;
	return getenv("FAKE_HARDWARE") ? 0 : RESULT_UNKNOWN;
}

int cuptiProfilerGetCounterAvailability(struct buffer_call *call)
{
	int file;

	call->size = 1;
	if (!call->buffer)
		return 0;
	file = take_hardware();
	return file < 0 ? RESULT_BUSY : close(file);
}

int cuptiPCSamplingGetNumStallReasons(struct word_call *call)
{
	*(size_t *)call->word = 1;
	return 0;
}

int cuptiPCSamplingGetStallReasons(struct pc_reasons_call *call)
{
	call->indices[0] = 0;
	stpcpy(call->names[0], "smsp__pcsamp_warps_issue_stalled_long_scoreboard");
	return 0;
}

int cuptiPCSamplingEnable(void)
{
	return 0;
}

int cuptiPCSamplingSetConfigurationAttribute(void)
{
	return 0;
}

int cuptiPCSamplingStart(void)
{
	usleep(getenv("FAKE_SLOW") ? 50 * STARTING_US : STARTING_US);
	hardware = take_hardware();
	has_failed_to_start = hardware < 0;
	if (has_failed_to_start)
		cuptiActivityDisable(ACTIVITY_KERNEL);
	return has_failed_to_start ? RESULT_BUSY : 0;
}

int cuptiPCSamplingStop(void)
{
	if (has_failed_to_start)
		abort();
	close(hardware);
	hardware = -1;
	return 0;
}

int cuptiPCSamplingDisable(void)
{
	return cuptiPCSamplingStop();
}

void fake_sample(const char *kernel, uint64_t time)
{
	size_t i = 0;

	pthread_mutex_lock(&lock);
	while (i < KERNELS_MAX - 1 && kernels[i].name && kernels[i].name != kernel)
		i++;
	kernels[i].name = kernel;
	kernels[i].time += time;
	pthread_mutex_unlock(&lock);
}

int cuptiPCSamplingGetData(struct word_call *call)
{
	struct pc_data *data = call->word;

	pthread_mutex_lock(&lock);
	for (data->count = 0; data->count < KERNELS_MAX && kernels[data->count].name;
	     data->count++) {
		struct pc_entry *entry = &data->entries[data->count];

		entry->function = kernels[data->count].name;
		entry->stall_count = 1;
		entry->stalls[0].count = kernels[data->count].time * MULTIPROCESSORS / SAMPLE_NS;
		kernels[data->count].time = 0;
	}
	pthread_mutex_unlock(&lock);
	return 0;
}

FAILS(cuptiGetCubinCrc)
FAILS(cuptiDeviceGetChipName)
FAILS(cuptiPmSamplingCounterDataGetSampleInfo)
FAILS(cuptiPmSamplingCounterDataImageInitialize)
FAILS(cuptiPmSamplingDecodeData)
FAILS(cuptiPmSamplingDisable)
FAILS(cuptiPmSamplingEnable)
FAILS(cuptiPmSamplingGetCounterAvailability)
FAILS(cuptiPmSamplingGetCounterDataInfo)
FAILS(cuptiPmSamplingGetCounterDataSize)
FAILS(cuptiPmSamplingSetConfig)
FAILS(cuptiPmSamplingStart)
FAILS(cuptiPmSamplingStop)
FAILS(cuptiProfilerHostConfigAddMetrics)
FAILS(cuptiProfilerHostDeinitialize)
FAILS(cuptiProfilerHostEvaluateToGpuValues)
FAILS(cuptiProfilerHostGetBaseMetrics)
FAILS(cuptiProfilerHostGetConfigImage)
FAILS(cuptiProfilerHostGetConfigImageSize)
FAILS(cuptiProfilerHostInitialize)
