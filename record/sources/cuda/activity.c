#include "record/sources/cuda/activity.h"

#include <stdio.h>
#include <string.h>

#include "formats/base/memory.h"
#include "record/agent/state.h"
#include "record/sources/cuda/cubins.h"
#include "record/sources/cuda/jit.h"
#include "record/sources/cuda/library.h"
#include "record/sources/cuda/migration.h"
#include "record/sources/offload/driver.h"

#define BUFFER_SIZE ((size_t)512 * 1024)
#define SPARE_BUFFERS 4
#define DRAIN_PATIENCE_NS 3000000000
#define DRAIN_POLL_NS 1000000

static const enum activity_kind kinds[] = { ACTIVITY_DEVICE,    ACTIVITY_KERNEL, ACTIVITY_COPY,
	                                    ACTIVITY_PEER_COPY, ACTIVITY_MEMSET, ACTIVITY_JIT };

/* Used again because fresh pages would fault inside the program's launches. */
static void *spare_buffers[SPARE_BUFFERS];
static int lent_buffers;
static bool forcing, faulted;
static atomic_bool has_given_up; /* waiting for work that is still running */
/* A later client of CUPTI's inherits our clock, which therefore tells the time of day. */
static uint64_t clock_offset;

uint64_t activity_own_time(uint64_t stamp)
{
	return stamp ? stamp - clock_offset : 0;
}

static uint64_t pack_extent(const uint32_t extent[3])
{
	return extent[0] | (uint64_t)extent[1] << 32 | (uint64_t)extent[2] << 48;
}

static void emit_work(struct thread *thread, enum region_role role, const char *name,
                      struct spool_gpu_work *work, const struct attributes *attributes)
{
	if (!work->end && __atomic_load_n(&forcing, __ATOMIC_RELAXED))
		agent_lose(SPOOL_LOSS_GPU_UNFINISHED, 1);
	work->begin = activity_own_time(work->begin);
	work->end = activity_own_time(work->end);
	work->head.id = agent_named_region(thread, role, name);
	agent_emit_gpu_work(thread, *work, attributes);
}

#define WORK_OF(record)                                                                            \
	(&(struct spool_gpu_work){ .begin = (record)->start,                                       \
	                           .end = (record)->end,                                           \
	                           .device = (record)->device,                                     \
	                           .stream = (record)->stream })

static void take_kernel(struct thread *thread, const struct kernel_record *kernel)
{
	struct attributes attributes;
	uint64_t local_bytes;

	if (kernel->name)
		offload_saw_kernel(thread, kernel->name);
	attributes.present = 0;
	attribute_set(&attributes, ATTR_CORRELATION, kernel->correlation);
	attribute_set(&attributes, ATTR_GRID, pack_extent(kernel->grid));
	attribute_set(&attributes, ATTR_BLOCK, pack_extent(kernel->block));
	attribute_set(&attributes, ATTR_REGISTERS, kernel->registers);
	if (kernel->static_shared)
		attribute_set(&attributes, ATTR_STATIC_SHARED, kernel->static_shared);
	if (kernel->dynamic_shared)
		attribute_set(&attributes, ATTR_DYNAMIC_SHARED, kernel->dynamic_shared);
	if (kernel->shared_carveout)
		attribute_set(&attributes, ATTR_SHARED_CARVEOUT, kernel->shared_carveout);
	if (kernel->name && cubins_local_bytes(kernel->name, &local_bytes))
		attribute_set(&attributes, ATTR_LOCAL_BYTES, local_bytes);
	emit_work(thread, REGION_KERNEL, kernel->name ? kernel->name : "[unnamed kernel]",
	          WORK_OF(kernel), &attributes);
}

static enum direction direction_of(enum transfer_kind transfer)
{
	switch (transfer) {
	case TRANSFER_HOST_TO_DEVICE:
	case TRANSFER_HOST_TO_ARRAY:
		return DIRECTION_TO_DEVICE;
	case TRANSFER_DEVICE_TO_HOST:
	case TRANSFER_ARRAY_TO_HOST:
		return DIRECTION_TO_HOST;
	case TRANSFER_HOST_TO_HOST:
		return DIRECTION_ON_HOST;
	default:
		return DIRECTION_ON_DEVICE;
	}
}

static void take_transfer(struct thread *thread, const struct transfer_record *record,
                          uint32_t correlation)
{
	static const char *const names[] = {
		[DIRECTION_TO_DEVICE] = "[CUDA memcpy HtoD]",
		[DIRECTION_TO_HOST] = "[CUDA memcpy DtoH]",
		[DIRECTION_ON_DEVICE] = "[CUDA memcpy DtoD]",
		[DIRECTION_ON_HOST] = "[CUDA memcpy HtoH]",
	};
	enum direction direction = direction_of(record->transfer);
	struct attributes attributes;

	attributes.present = 0;
	attribute_set(&attributes, ATTR_CORRELATION, correlation);
	attribute_set(&attributes, ATTR_BYTES, record->bytes);
	if (record->kind == ACTIVITY_MEMSET) {
		emit_work(thread, REGION_MEMSET, "[CUDA memset]", WORK_OF(record), &attributes);
		return;
	}
	attribute_set(&attributes, ATTR_DIRECTION, direction);
	if (record->source_memory == MEMORY_PAGEABLE || record->target_memory == MEMORY_PAGEABLE)
		attribute_set(&attributes, ATTR_PAGEABLE, HOST_PAGEABLE);
	if (record->kind == ACTIVITY_COPY && cupti.counts_batches &&
	    ((const struct batch_copy_record *)record)->copies > 1)
		attribute_set(&attributes, ATTR_REPEAT,
		              ((const struct batch_copy_record *)record)->copies);
	emit_work(thread, REGION_COPY,
	          record->transfer == TRANSFER_PEER_TO_PEER ? "[CUDA memcpy PtoP]"
	                                                    : names[direction],
	          WORK_OF(record), &attributes);
}

static void take_device(struct thread *thread, const struct device_record *record)
{
	uint32_t name = agent_name(thread, record->name ? record->name : ""), uuid;
	struct spool_device *device;
	const uint8_t *bytes = record->is_partition ? record->partition_uuid : record->uuid;
	char text[48], *end = stpcpy(text, record->is_partition ? "MIG" : "GPU");

	/* As nvidia-smi prints it. */
	for (size_t i = 0; i < sizeof(record->uuid); i++) {
		bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);

		end += sprintf(end, "%s%02x", starts_group ? "-" : "", bytes[i]);
	}
	uuid = agent_name(thread, text);
	device = agent_record(thread, SPOOL_DEVICE, record->id, sizeof(*device));
	if (!device)
		return;
	device->name = name;
	device->uuid = uuid;
	agent_commit(thread);
}

static void take_limits(struct thread *thread, const struct device_record *record)
{
	struct spool_device_limits *limits =
		agent_record(thread, SPOOL_DEVICE_LIMITS, record->id, sizeof(*limits));

	if (!limits)
		return;
	*limits = (struct spool_device_limits){ .head = limits->head,
		                                .multiprocessors = record->multiprocessors,
		                                .kilohertz = record->kilohertz,
		                                .warps = record->warps,
		                                .blocks = record->blocks,
		                                .registers = record->registers,
		                                .shared_bytes = record->shared_bytes,
		                                .generation = record->major };
	agent_commit(thread);
}

static void take_record(struct thread *thread, const void *record)
{
	const struct transfer_record *transfer = record;

	switch (transfer->kind) {
	case ACTIVITY_KERNEL:
		take_kernel(thread, record);
		break;
	case ACTIVITY_COPY:
	case ACTIVITY_MEMSET:
		take_transfer(thread, transfer, transfer->correlation);
		break;
	case ACTIVITY_PEER_COPY:
		take_transfer(thread, transfer,
		              ((const struct peer_copy_record *)record)->correlation);
		break;
	case ACTIVITY_MIGRATION:
		migration_take(thread, record);
		break;
	case ACTIVITY_JIT:
		jit_take(thread, record);
		break;
	case ACTIVITY_DEVICE:
		/* One that CUDA_VISIBLE_DEVICES hides has the number of another. */
		if (!((const struct device_record *)record)->is_visible)
			break;
		take_device(thread, record);
		take_limits(thread, record);
		break;
	default:
		break;
	}
}

/* Without a buffer CUPTI drops the records, and counts them. */
static void lend_buffer(uint8_t **buffer, size_t *size, size_t *records_max)
{
	*buffer = NULL;
	for (int i = 0; i < SPARE_BUFFERS && !*buffer; i++)
		*buffer = __atomic_exchange_n(&spare_buffers[i], NULL, __ATOMIC_ACQUIRE);
	if (!*buffer)
		*buffer = agent_allocate(BUFFER_SIZE);
	if (*buffer)
		__atomic_add_fetch(&lent_buffers, 1, __ATOMIC_RELAXED);
	*size = *buffer ? BUFFER_SIZE : 0;
	*records_max = 0;
}

static void count_dropped(void *context, uint32_t stream)
{
	size_t dropped = 0;

	if (cupti.dropped_records(context, stream, &dropped) == RESULT_SUCCESS && dropped)
		agent_lose(SPOOL_LOSS_GPU_DROPPED, dropped);
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
	struct thread *thread;
	void *record = NULL;

	if (!buffer)
		return;
	thread = agent_enter();
	while (used && cupti.next_record(buffer, used, &record) == RESULT_SUCCESS) {
		if (thread)
			take_record(thread, record);
		else
			agent_lose(SPOOL_LOSS_GPU_DROPPED, 1);
	}
	if (thread)
		agent_leave(thread);
	count_dropped(context, stream);
	for (int i = 0; i < SPARE_BUFFERS && buffer; i++)
		buffer = __atomic_exchange_n(&spare_buffers[i], buffer, __ATOMIC_ACQ_REL);
	agent_release(buffer, BUFFER_SIZE);
	__atomic_sub_fetch(&lent_buffers, 1, __ATOMIC_RELEASE);
}

static uint64_t read_clock(void)
{
	return agent_now() + clock_offset;
}

int activity_start(void)
{
	int result;

	clock_offset = agent_read_clock(CLOCK_REALTIME) - agent_now();
	result = cupti.set_clock(read_clock);
	if (result == RESULT_SUCCESS)
		result = cupti.set_buffers(lend_buffer, take_buffer);
	for (size_t i = 0; i < COUNT_OF(kinds) && result == RESULT_SUCCESS; i++)
		result = cupti.enable_activity(kinds[i]);
	return result;
}

void activity_stop(void)
{
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		cupti.disable_activity(kinds[i]);
	cupti.disable_activity(ACTIVITY_MIGRATION);
	cupti.flush(FLUSH_FORCED);
}

bool activity_set_faulted(bool now_faulted)
{
	return __atomic_exchange_n(&faulted, now_faulted, __ATOMIC_RELAXED);
}

bool activity_has_faulted(void)
{
	return __atomic_load_n(&faulted, __ATOMIC_RELAXED);
}

bool activity_flush(void)
{
	return cupti.flush(FLUSH_FINISHED) != RESULT_SUCCESS ||
	       __atomic_load_n(&lent_buffers, __ATOMIC_ACQUIRE) == 0;
}

/* Synchronising instead would hang a program that ends with a kernel still spinning. */
bool activity_wait(uint64_t patience)
{
	uint64_t deadline = agent_now() + patience;
	bool is_done;

	while (!(is_done = activity_flush()) && !activity_has_faulted() && !has_given_up &&
	       agent_now() < deadline)
		nanosleep(&(struct timespec){ .tv_nsec = DRAIN_POLL_NS }, NULL);
	return is_done && !activity_has_faulted() && !has_given_up;
}

void activity_drain(void)
{
	if (!activity_wait(DRAIN_PATIENCE_NS) && !activity_has_faulted())
		has_given_up = true;
	__atomic_store_n(&forcing, true, __ATOMIC_RELAXED);
	cupti.flush(FLUSH_FORCED);
	__atomic_store_n(&forcing, false, __ATOMIC_RELAXED);
	count_dropped(NULL, 0);
}
