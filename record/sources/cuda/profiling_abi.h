/*
 * The same as cupti_abi.h, for the interfaces that use the GPU's performance hardware, and for
 * what the agent asks of the driver itself. Each function takes one structure, which starts with
 * its own size up to the end of its last field.
 */
#ifndef ACCPROF_CUDA_PROFILING_ABI_H
#define ACCPROF_CUDA_PROFILING_ABI_H

#include <stddef.h>
#include <stdint.h>

enum { RESULT_OUT_OF_MEMORY = 8, RESULT_BUSY = 26, RESULT_NO_PRIVILEGE = 35 };
enum { DEVICE_USES_MPS = 133, UUID_SIZE = 16 };

struct call_head {
	size_t size;
	void *reserved;
};

/* On a context, a device's index or an object of CUPTI's. */
struct subject_call {
	struct call_head head;
	uintptr_t subject;
};

/* The same with one more word, which is given or returned. */
struct word_call {
	struct call_head head;
	uintptr_t subject;
	void *word;
};

/* The same with a buffer. Without one, most such calls return the size that it needs. */
struct buffer_call {
	struct call_head head;
	uintptr_t subject;
	size_t size;
	void *buffer;
};

struct checksum_call {
	size_t own_size, size;
	const void *cubin;
	uint64_t checksum;
};

/* Samples of program counters. */

enum pc_setting_kind {
	PC_PERIOD = 1,
	PC_REASONS = 2,
	PC_HARDWARE_BUFFER = 4,
	PC_MODE = 5,
	PC_EXPLICIT_START = 6,
	PC_DATA_BUFFER = 8,
	PC_WORKER_SLEEP = 9,
};
enum { PC_MODE_CONTINUOUS = 1, PC_REASON_NAME_SIZE = 128 };

struct pc_setting {
	uint32_t kind, status;
	uint64_t values[3];
};

struct pc_reasons_call {
	struct call_head head;
	void *context;
	size_t count;
	uint32_t *indices;
	char **names;
};

struct pc_stall {
	uint32_t reason, count;
};

struct pc_entry {
	size_t own_size;
	uint64_t checksum, offset;
	uint32_t function_index, unused;
	const char *function;
	size_t stall_count;
	struct pc_stall *stalls;
	uint32_t correlation;
};

struct pc_data {
	size_t own_size, capacity;
	uint64_t total, dropped;
	size_t count, remaining;
	uint64_t range;
	struct pc_entry *entries;
	uint64_t unplaced;
	uint8_t overflowed;
};

/* Counters over time. */

enum { PROFILER_PM_SAMPLING = 1, TRIGGER_CYCLES = 0, DECODE_IMAGE_FULL = 1 };

struct host_start_call {
	struct call_head head;
	uint32_t kind;
	const char *chip;
	const void *availability;
	void *host;
};

struct base_metrics_call {
	struct call_head head;
	void *host;
	uint32_t kind;
	const char **names;
	size_t count;
};

struct add_metrics_call {
	struct call_head head;
	void *host;
	const char **names;
	size_t count;
};

struct pm_configure_call {
	struct call_head head;
	void *sampler;
	size_t size;
	const void *configuration;
	size_t hardware_buffer;
	uint64_t interval;
	uint32_t trigger, append_mode;
};

struct pm_image_size_call {
	struct call_head head;
	void *sampler;
	const char **names;
	size_t count;
	uint32_t samples;
	size_t size;
};

struct pm_decode_call {
	struct call_head head;
	void *sampler, *image;
	size_t size;
	uint32_t ending;
	uint8_t overflowed;
};

struct pm_count_call {
	struct call_head head;
	const void *image;
	size_t size, all, populated, completed;
};

struct pm_times_call {
	struct call_head head;
	void *sampler;
	const void *image;
	size_t size, index;
	uint64_t begin, end;
};

struct pm_evaluate_call {
	struct call_head head;
	void *host;
	const void *image;
	size_t size, index;
	const char **names;
	size_t count;
	double *values;
};

/* X(our name, CUPTI's, its structure). They are as here from CUPTI 12.6 on. */
#define PROFILING_FUNCTIONS(X)                                                                     \
	X(checksum, cuptiGetCubinCrc, checksum_call)                                               \
	X(profiler_start, cuptiProfilerInitialize, call_head)                                      \
	X(availability, cuptiProfilerGetCounterAvailability, buffer_call)                          \
	X(pc_enable, cuptiPCSamplingEnable, subject_call)                                          \
	X(pc_start, cuptiPCSamplingStart, subject_call)                                            \
	X(pc_stop, cuptiPCSamplingStop, subject_call)                                              \
	X(pc_disable, cuptiPCSamplingDisable, subject_call)                                        \
	X(pc_count_reasons, cuptiPCSamplingGetNumStallReasons, word_call)                          \
	X(pc_reasons, cuptiPCSamplingGetStallReasons, pc_reasons_call)                             \
	X(pc_configure, cuptiPCSamplingSetConfigurationAttribute, buffer_call)                     \
	X(pc_fetch, cuptiPCSamplingGetData, word_call)                                             \
	X(chip_name, cuptiDeviceGetChipName, word_call)                                            \
	X(pm_availability, cuptiPmSamplingGetCounterAvailability, buffer_call)                     \
	X(host_start, cuptiProfilerHostInitialize, host_start_call)                                \
	X(host_end, cuptiProfilerHostDeinitialize, subject_call)                                   \
	X(base_metrics, cuptiProfilerHostGetBaseMetrics, base_metrics_call)                        \
	X(add_metrics, cuptiProfilerHostConfigAddMetrics, add_metrics_call)                        \
	X(configuration_size, cuptiProfilerHostGetConfigImageSize, word_call)                      \
	X(configuration, cuptiProfilerHostGetConfigImage, buffer_call)                             \
	X(pm_evaluate, cuptiProfilerHostEvaluateToGpuValues, pm_evaluate_call)                     \
	X(pm_enable, cuptiPmSamplingEnable, word_call)                                             \
	X(pm_disable, cuptiPmSamplingDisable, subject_call)                                        \
	X(pm_configure, cuptiPmSamplingSetConfig, pm_configure_call)                               \
	X(pm_image_size, cuptiPmSamplingGetCounterDataSize, pm_image_size_call)                    \
	X(pm_clear_image, cuptiPmSamplingCounterDataImageInitialize, buffer_call)                  \
	X(pm_start, cuptiPmSamplingStart, subject_call)                                            \
	X(pm_stop, cuptiPmSamplingStop, subject_call)                                              \
	X(pm_decode, cuptiPmSamplingDecodeData, pm_decode_call)                                    \
	X(pm_count, cuptiPmSamplingGetCounterDataInfo, pm_count_call)                              \
	X(pm_times, cuptiPmSamplingCounterDataGetSampleInfo, pm_times_call)

#define SUBJECT_CALL(subject)                                                                      \
	((struct subject_call){ { sizeof(struct subject_call), NULL }, (uintptr_t)(subject) })
#define WORD_CALL(subject, word)                                                                   \
	((struct word_call){ { sizeof(struct word_call), NULL }, (uintptr_t)(subject), word })
#define BUFFER_CALL(subject, size, buffer)                                                         \
	((struct buffer_call){                                                                     \
		{ sizeof(struct buffer_call), NULL }, (uintptr_t)(subject), size, buffer })
/* For the other structures, none of which has padding at its end but pm_decode_call. */
#define HEAD_OF(type)                                                                              \
	{                                                                                          \
		sizeof(struct type), NULL                                                          \
	}
#define DECODE_CALL_SIZE (offsetof(struct pm_decode_call, overflowed) + 1)

#endif
