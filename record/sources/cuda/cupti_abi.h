/*
 * The part of CUPTI's binary interface that the agent uses. CUPTI only ever appends to its records,
 * so these beginnings fit versions 12 and 13, and the agent builds without the CUDA Toolkit. Where
 * the toolkit is installed, the build checks them against its headers.
 */
#ifndef ACCPROF_CUDA_CUPTI_ABI_H
#define ACCPROF_CUDA_CUPTI_ABI_H

#include <stddef.h>
#include <stdint.h>

enum { RESULT_SUCCESS = 0, RESULT_ALREADY_SUBSCRIBED = 39 };
/* The driver's errors that end a context: an illegal address, a failed assertion, and the like. */
enum {
	FAULT_ADDRESS = 700,
	FAULT_TIMEOUT = 702,
	FAULT_ASSERT = 710,
	FAULT_STACK = 714,
	FAULT_LAUNCH = 719
};
enum { DOMAIN_DRIVER = 1, DOMAIN_RESOURCE = 3 };
enum {
	RESOURCE_CONTEXT_CREATED = 1,
	RESOURCE_CONTEXT_ENDING = 2,
	RESOURCE_MODULE_LOADED = 6,
	RESOURCE_MODULE_ENDING = 7
};
enum { SITE_ENTER = 0 };
enum { FLUSH_FINISHED = 0, FLUSH_FORCED = 1 };
enum { MEMORY_PAGEABLE = 1 };
enum { SCOPE_ALL_DEVICES = 2 };
enum { MIGRATION_TO_DEVICE = 1, MIGRATION_TO_HOST = 2, MIGRATION_BETWEEN_DEVICES = 8 };
enum { CAUSE_PREFETCH_CALL = 1, CAUSE_EVICTION = 4 };
enum { JIT_CACHE_STORE = 2, JIT_COMPILE = 3 };

enum activity_kind {
	ACTIVITY_COPY = 1,
	ACTIVITY_MEMSET = 2,
	ACTIVITY_DEVICE = 8,
	ACTIVITY_KERNEL = 10,
	ACTIVITY_PEER_COPY = 22,
	ACTIVITY_MIGRATION = 25,
	ACTIVITY_JIT = 52,
};

enum transfer_kind {
	TRANSFER_HOST_TO_DEVICE = 1,
	TRANSFER_DEVICE_TO_HOST = 2,
	TRANSFER_HOST_TO_ARRAY = 3,
	TRANSFER_ARRAY_TO_HOST = 4,
	TRANSFER_HOST_TO_HOST = 9,
	TRANSFER_PEER_TO_PEER = 10,
};

struct driver_call {
	uint32_t site;
	const char *function;
	const void *parameters;
	const int *result;
	const char *symbol;
	void *context;
	uint32_t context_id;
	uint64_t *scratch; /* kept from the call's entry to its exit */
	uint32_t correlation;
};

struct module_data {
	uint32_t id;
	size_t size;
	const void *cubin;
};

struct resource_data {
	void *context, *stream;
	const struct module_data *module;
};

struct launch_parameters {
	void *function;
	unsigned grid[3], block[3];
};

struct kernel_record {
	uint32_t kind;
	uint16_t cache, registers;
	uint32_t global_cache[2];
	uint64_t start, end, completed;
	uint32_t device, context, stream;
	uint32_t grid[3], block[3];
	uint32_t static_shared, dynamic_shared, local_memory[2], correlation;
	int64_t grid_id;
	const char *name;
	uint64_t queueing[3];
	uint32_t launch_flags, shared_carveout;
};

/* Copies and memsets begin alike. */
struct transfer_record {
	uint32_t kind;
	uint8_t transfer, source_memory, target_memory, flags; /* of a copy */
	uint64_t bytes, start, end;
	uint32_t device, context, stream, correlation;
};

/* From CUPTI 12.8 on. */
struct batch_copy_record {
	struct transfer_record common;
	uint64_t unread[5];
	uint64_t copies;
};

struct peer_copy_record {
	struct transfer_record common; /* but for its correlation */
	uint32_t ends[3], correlation;
};

struct migration_record {
	uint32_t kind, counter;
	uint64_t bytes, start, end, address;
	uint32_t source, target, stream, process, cause;
};

struct migration_setting {
	uint32_t scope, counter, device, enable;
};

struct jit_record {
	uint32_t kind, input, operation, device;
	uint64_t start, end;
	uint64_t correlations[2], cache_size;
	const char *cache_file;
};

struct device_record {
	uint32_t kind, flags;
	uint64_t memory[2];
	uint32_t caches[3], kilohertz, copy_engines, multiprocessors, issue_width;
	uint32_t warps, blocks, shared_bytes, registers; /* of one multiprocessor */
	uint32_t launch_limits[9], major, minor, id, ecc;
	uint8_t uuid[16];
	const char *name;
	uint8_t is_visible, is_partition, reserved[6]; /* the latter: under MIG */
	uint32_t instances[2];
	uint8_t partition_uuid[16];
};

typedef void cupti_callback(void *user, int domain, uint32_t id, const void *data);
typedef void cupti_buffer_request(uint8_t **buffer, size_t *size, size_t *records_max);
typedef void cupti_buffer_return(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used);

/* X(our name, CUPTI's, parameters). All return a result. */
#define CUPTI_FUNCTIONS(X)                                                                         \
	X(version, cuptiGetVersion, (uint32_t *))                                                  \
	X(device_of, cuptiGetDeviceId, (void *, uint32_t *))                                       \
	X(result_text, cuptiGetResultString, (int, const char **))                                 \
	X(subscribe, cuptiSubscribe, (void **, cupti_callback *, void *))                          \
	X(unsubscribe, cuptiUnsubscribe, (void *))                                                 \
	X(callback_name, cuptiGetCallbackName, (int, uint32_t, const char **))                     \
	X(enable_callback, cuptiEnableCallback, (uint32_t, void *, int, uint32_t))                 \
	X(set_clock, cuptiActivityRegisterTimestampCallback, (uint64_t(*)(void)))                  \
	X(set_buffers, cuptiActivityRegisterCallbacks,                                             \
	  (cupti_buffer_request *, cupti_buffer_return *))                                         \
	X(enable_activity, cuptiActivityEnable, (int))                                             \
	X(disable_activity, cuptiActivityDisable, (int))                                           \
	X(configure_migration, cuptiActivityConfigureUnifiedMemoryCounter,                         \
	  (struct migration_setting *, uint32_t))                                                  \
	X(next_record, cuptiActivityGetNextRecord, (uint8_t *, size_t, void **))                   \
	X(dropped_records, cuptiActivityGetNumDroppedRecords, (void *, uint32_t, size_t *))        \
	X(flush, cuptiActivityFlushAll, (uint32_t))

#endif
