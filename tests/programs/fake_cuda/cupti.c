#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "tests/programs/fake_cuda/fake.h"

#define FAULT_NS 50000
#define RESULT_INVALID 1
#define RESULT_NO_PRIVILEGE 35
#define CALL_COUNT (sizeof(names) / sizeof(*names))

union record {
	uint32_t kind;
	struct kernel_record kernel;
	struct transfer_record transfer;
	struct batch_copy_record batch;
	struct migration_record migration;
	struct jit_record jit;
	struct device_record device;
};

static const char *const names[] = {
	"INVALID",
	"cuInit",
	"cuCtxCreate_v2",
	"cuCtxDestroy_v2",
	"cuModuleLoadData",
	"cuMemAlloc_v2",
	"cuMemAllocManaged",
	"cuMemFree_v2",
	"cuMemcpyHtoD_v2",
	"cuMemcpyHtoDAsync_v2",
	"cuMemcpyDtoH_v2",
	"cuMemcpyDtoHAsync_v2",
	"cuLaunchKernel",
	"cuStreamSynchronize",
	"cuProfilerStart",
	"cuProfilerStop",
	"cuMemcpyOfALaterDriver",
};

static uint64_t real_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static cupti_callback *subscriber;
static cupti_buffer_request *request;
static cupti_buffer_return *give_back;
static uint64_t (*now)(void) = real_time;
static bool enabled[CALL_COUNT], tracing, unfinished, follows_migration;
static long major_faults;
static uint8_t *buffer;
static size_t size, used;
static uint64_t busy_until;

static __thread struct driver_call call;
static __thread uint64_t scratch;
static __thread uint32_t call_id;
static __thread int result;

int cuptiGetVersion(uint32_t *version)
{
	const char *chosen = getenv("FAKE_VERSION");

	*version = chosen ? strtoul(chosen, NULL, 10) : 130001;
	return 0;
}

int cuptiGetDeviceId(void *context, uint32_t *device)
{
	*device = 0;
	return 0;
}

int cuptiGetResultString(int result, const char **text)
{
	*text = result == RESULT_NO_PRIVILEGE ? "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES" : "other";
	return 0;
}

int cuptiSubscribe(void **handle, cupti_callback *callback, void *user)
{
	if (subscriber || getenv("FAKE_TAKEN"))
		return RESULT_ALREADY_SUBSCRIBED;
	subscriber = callback;
	return 0;
}

int cuptiUnsubscribe(void *handle)
{
	subscriber = NULL;
	return 0;
}

int cuptiGetCallbackName(int domain, uint32_t id, const char **name)
{
	if (id >= CALL_COUNT)
		return RESULT_INVALID;
	*name = names[id];
	return 0;
}

int cuptiEnableCallback(uint32_t enable, void *handle, int domain, uint32_t id)
{
	if (domain == DOMAIN_DRIVER && id == CALL_COUNT - 1)
		return RESULT_INVALID;
	if (domain == DOMAIN_DRIVER)
		enabled[id] = enable;
	return 0;
}

int cuptiActivityRegisterTimestampCallback(uint64_t (*clock)(void))
{
	now = clock;
	return 0;
}

int cuptiActivityRegisterCallbacks(cupti_buffer_request *requester, cupti_buffer_return *taker)
{
	request = requester;
	give_back = taker;
	return 0;
}

static void return_buffer(void)
{
	if (buffer)
		give_back(NULL, 0, buffer, size, used);
	buffer = NULL;
	used = 0;
	unfinished = false;
}

static void add(union record record)
{
	size_t records_max;

	pthread_mutex_lock(&lock);
	if (used + sizeof(record) > size)
		return_buffer();
	if (!buffer)
		request(&buffer, &size, &records_max);
	memcpy(buffer + used, &record, sizeof(record));
	used += sizeof(record);
	unfinished |= record.kind == ACTIVITY_KERNEL && getenv("FAKE_STUCK");
	pthread_mutex_unlock(&lock);
}

static void add_devices(void)
{
	const char *slice = getenv("FAKE_SLICE");

	add((union record){
		.device = { .kind = ACTIVITY_DEVICE,
	                    .name = "Stand-in GPU",
	                    .kilohertz = 1000000,
	                    .multiprocessors = getenv("FAKE_HARDWARE") ? MULTIPROCESSORS : 0,
	                    .is_visible = true,
	                    .is_partition = slice != NULL,
	                    .partition_uuid = { slice ? *slice : 0 } } });
	if (getenv("FAKE_HIDDEN"))
		add((union record){ .device = { .kind = ACTIVITY_DEVICE, .name = "Hidden GPU" } });
}

int cuptiActivityEnable(int kind)
{
	if (getenv("FAKE_REFUSE") || (getenv("FAKE_HALF") && kind == ACTIVITY_MEMSET))
		return RESULT_NO_PRIVILEGE;
	tracing = true;
	follows_migration |= kind == ACTIVITY_MIGRATION;
	if (kind == ACTIVITY_DEVICE)
		add_devices();
	return 0;
}

int cuptiActivityDisable(int kind)
{
	if (kind == ACTIVITY_MIGRATION)
		follows_migration = false;
	else
		tracing = false;
	return 0;
}

int cuptiActivityConfigureUnifiedMemoryCounter(struct migration_setting *settings, uint32_t count)
{
	return 0;
}

int cuptiActivityGetNextRecord(uint8_t *records, size_t length, void **record)
{
	*record = *record ? (uint8_t *)*record + sizeof(union record) : records;
	return (uint8_t *)*record < records + length ? 0 : RESULT_INVALID;
}

int cuptiActivityGetNumDroppedRecords(void *context, uint32_t stream, size_t *dropped)
{
	static bool told;
	const char *count = getenv("FAKE_DROP");

	*dropped = count && !told ? strtoul(count, NULL, 10) : 0;
	told = true;
	return 0;
}

int cuptiActivityFlushAll(uint32_t forced)
{
	pthread_mutex_lock(&lock);
	if (forced || !unfinished)
		return_buffer();
	pthread_mutex_unlock(&lock);
	return 0;
}

uint32_t fake_enter(const char *function, const void *parameters)
{
	static uint32_t correlation;

	for (call_id = 1; strcmp(names[call_id], function) != 0;)
		call_id++;
	call = (struct driver_call){
		.function = function,
		.parameters = parameters,
		.result = &result,
		.context = CONTEXT,
		.scratch = &scratch,
		.correlation = __atomic_add_fetch(&correlation, 1, __ATOMIC_RELAXED),
	};
	if (subscriber && enabled[call_id])
		subscriber(NULL, DOMAIN_DRIVER, call_id, &call);
	return call.correlation;
}

int fake_leave(void)
{
	result = getenv("FAKE_FAULT") && !strcmp(call.function, "cuStreamSynchronize")
	                 ? FAULT_ADDRESS
	                 : 0;
	call.site = !SITE_ENTER;
	if (subscriber && enabled[call_id])
		subscriber(NULL, DOMAIN_DRIVER, call_id, &call);
	return result;
}

void fake_resource(uint32_t id)
{
	if (subscriber)
		subscriber(NULL, DOMAIN_RESOURCE, id, &(struct resource_data){ CONTEXT });
}

/* As CUPTI does, whoever listens. */
__attribute__((destructor)) static void hand_over_the_rest(void)
{
	if (getenv("FAKE_HALF"))
		return_buffer();
}

void fake_kernel(struct kernel_record record)
{
	static unsigned count;
	const char *length = getenv("FAKE_KERNEL_NS");
	unsigned number = __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);

	if (!tracing)
		return;
	record.start = now() > busy_until ? now() : busy_until;
	record.end = record.start + (length ? strtoull(length, NULL, 10) : KERNEL_NS);
	busy_until = length ? record.end : 0;
	fake_sample(record.name, record.end - record.start);
	if (getenv("FAKE_TIMES") && number < 3) {
		record.end = (uint64_t[]){ 0, record.start - 1, UINT64_C(1) << 63 }[number];
		record.start = number ? record.start : 0;
	}
	if (getenv("FAKE_STUCK"))
		record.end = 0;
	add((union record){ .kernel = record });
}

void fake_compile(void)
{
	const char *length = getenv("FAKE_JIT_MS"), *folder = getenv("CUDA_CACHE_PATH");
	struct jit_record record = { ACTIVITY_JIT, .operation = JIT_COMPILE, .start = now() };
	static char file[256];

	if (!length || !tracing)
		return;
	while (now() < record.start + strtoull(length, NULL, 10) * 1000000)
		usleep(1000);
	record.end = now();
	add((union record){ .jit = record });
	if (!folder)
		return;
	snprintf(file, sizeof(file), "%s/7/8/1b9389845efff4", folder);
	record.operation = JIT_CACHE_STORE;
	record.cache_file = file;
	add((union record){ .jit = record });
}

bool fake_is_busy(void)
{
	return tracing && now() < busy_until;
}

void fake_transfer(struct transfer_record record, void *target, const void *source)
{
	const char *batch = getenv("FAKE_BATCH"), *rate = getenv("FAKE_COPY_RATE");

	record.start = tracing ? now() : 0;
	memcpy(target, source, record.bytes);
	if (!tracing)
		return;
	while (rate && now() < record.start + record.bytes / strtoul(rate, NULL, 10))
		continue;
	record.end = now();
	add((union record){ .batch = { record, .copies = batch ? strtoul(batch, NULL, 10) : 1 } });
}

void fake_migrate(int counter, size_t bytes)
{
	struct migration_record record = { ACTIVITY_MIGRATION, counter, bytes, .start = now() };

	while (now() < record.start + FAULT_NS)
		continue;
	record.end = now();
	if (counter == MIGRATION_TO_HOST)
		__atomic_add_fetch(&major_faults, 1, __ATOMIC_RELAXED);
	if (follows_migration)
		add((union record){ .migration = record });
}

/* For a program that is linked to this library, it stands before the C library's. */
int getrusage(int who, struct rusage *usage)
{
	int status = (int)syscall(SYS_getrusage, who, usage);

	usage->ru_majflt = __atomic_load_n(&major_faults, __ATOMIC_RELAXED);
	return status;
}
