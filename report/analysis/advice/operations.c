#include "report/analysis/advice/operations.h"

#include <string.h>

#include "formats/base/order.h"
#include "report/analysis/profile/kernels.h"

/* What the host spends on a copy however small it is, in nanoseconds. */
enum { COPY_LATENCY = 15000 };

static bool is_operation_role(enum region_role role)
{
	return role_is(role, IS_REQUEST) || role == REGION_GPU_API;
}

static void add_operation(struct operations *operations, const struct site *site)
{
	const struct site_totals *totals = &site->totals;

	operations->of_site[site - operations->profile->sites.items] = operations->all.count;
	vec_push(&operations->all, (struct operation){
					   .site = site,
					   .count = measured_or_0(totals->count),
					   .host_time = measured_or_0(totals->total),
					   .to_device = totals->predicted_to_device,
					   .to_host = totals->predicted_to_host,
					   .uploads = totals->predicted_to_device,
					   .downloads = totals->predicted_to_host,
					   .is_predicted = totals->predicted,
					   .is_async = 2 * totals->async > totals->count ||
	                                               site->traits & TRAIT_ASYNC,
				   });
}

static bool is_same_line(const struct site *a, const struct site *b)
{
	return a->routine == b->routine && a->line == b->line && !strcmp(a->file, b->file);
}

/* The driver call on the same line that queues work of this kind. Such sites sort just before. */
static uint32_t queueing_call(const struct operations *operations, const struct site *work)
{
	const struct site *first = operations->profile->sites.items;
	enum trait trait = work->role == REGION_KERNEL || work->origin == COPY_MIGRATION
	                           ? TRAIT_LAUNCHES
	                           : TRAIT_COPIES;

	for (const struct site *site = work; site > first && is_same_line(site - 1, work); site--)
		if (site[-1].role == REGION_GPU_API && site[-1].traits & trait)
			return operations->of_site[site - 1 - first];
	return TRACE_NONE;
}

static void add_copies(struct operation *operation, const struct site *site)
{
	uint64_t count = measured_or_0(site->totals.count);
	uint64_t bytes = measured_or_0(site->totals.bytes);

	if (site->origin == COPY_RUNTIME_ARGUMENTS)
		operation->runtime_copies += count;
	if (site->origin != COPY_USER_DATA || !crosses_to_or_from_device(site->direction))
		return;
	operation->copies += count;
	operation->uploads |= site->direction == DIRECTION_TO_DEVICE;
	operation->downloads |= site->direction == DIRECTION_TO_HOST;
	operation->copy_time += measured_or_0(site->totals.total);
	*(site->direction == DIRECTION_TO_HOST ? &operation->to_host : &operation->to_device) +=
		bytes;
}

static void add_part(struct operation *operation, const struct site *site)
{
	uint64_t time = measured_or_0(site->totals.total);

	if (site->role == REGION_COPY) {
		add_copies(operation, site);
	} else if (site->role == REGION_KERNEL) {
		operation->kernels += measured_or_0(site->totals.count);
		operation->kernel_time += time;
	} else if (site->role == REGION_GPU_API && site->traits & TRAIT_LAUNCHES) {
		operation->launch_time += time;
	} else if (site->traits & (TRAIT_ALLOCATES | TRAIT_FREES)) {
		operation->allocation_time += time;
		operation->freeing_time += site->traits & TRAIT_FREES ? time : 0;
		if (site->traits & TRAIT_ALLOCATES) {
			operation->allocations += measured_or_0(site->totals.count);
			operation->allocated_bytes += measured_or_0(site->totals.bytes);
		}
	}
}

static void attach_parts(struct operations *operations)
{
	vec_each (site, &operations->profile->sites) {
		uint32_t *owner = &operations->of_site[site - operations->profile->sites.items];

		if (*owner != TRACE_NONE && site->traits & (TRAIT_ALLOCATES | TRAIT_FREES))
			add_part(&operations->all.items[*owner], site);
		if (*owner != TRACE_NONE)
			continue;
		if (site->directive != TRACE_NONE)
			*owner = operations->of_site[site->directive];
		else if (site->role == REGION_KERNEL || site->role == REGION_COPY)
			*owner = queueing_call(operations, site);
		if (*owner != TRACE_NONE)
			add_part(&operations->all.items[*owner], site);
	}
}

/*
 * In a synchronous program, what is not kernel or launch is the cost of the data. With async
 * kernels a copy may also be waiting for those, so it is held to what its size explains. What the
 * recording added would not be there to save; that is up to a third of the cheapest launch.
 */
static void price(struct operation *operation, bool has_async_kernels, uint64_t recording_each)
{
	uint64_t waited = operation->is_async ? 0 : operation->kernel_time;
	uint64_t recording = (operation->kernels + operation->copies + operation->runtime_copies) *
	                     recording_each;
	uint64_t rest = operation->host_time - MIN(waited, operation->host_time);
	uint64_t overhead = rest - MIN(recording, rest / 3);
	uint64_t seen = overhead - MIN(operation->launch_time, overhead);
	uint64_t explained = 2 * operation->copy_time + operation->copies * COPY_LATENCY;

	if (!operation->is_async)
		explained += operation->allocation_time;
	if (operation->is_predicted)
		operation->transfer_time =
			(operation->to_device + operation->to_host) / ASSUMED_COPY_RATE +
			operation->count * COPY_LATENCY;
	else if (operation->copies)
		operation->transfer_time =
			MAX(has_async_kernels ? MIN(seen, explained) : seen, operation->copy_time);
	operation->unclaimed.overhead = operation->is_predicted ? 0 : overhead;
	operation->unclaimed.kernel_time = operation->kernel_time;
	operation->unclaimed.transfers = 1;
}

void operations_list(struct operations *operations, const struct profile *profile)
{
	bool has_async_kernels = false, on_host = false, on_device = false;

	*operations = (struct operations){ .profile = profile };
	operations->of_site = mem_zeroed(profile->sites.count, sizeof(*operations->of_site));
	vec_each (site, &profile->sites) {
		operations->of_site[site - profile->sites.items] = TRACE_NONE;
		if (is_operation_role(site->role) && site->directive == TRACE_NONE)
			add_operation(operations, site);
		on_host |= site->role == REGION_HOST_COMPUTE;
		on_device |= site->role == REGION_COMPUTE;
		operations->has_gcc_kernels |=
			site->role == REGION_KERNEL && kernel_is_from_gcc(site);
	}
	operations->is_dry_run = on_host && !on_device;
	attach_parts(operations);
	vec_each (operation, &operations->all)
		has_async_kernels |= operation->is_async && operation->kernels;
	vec_each (operation, &operations->all)
		price(operation, has_async_kernels,
		      profile_fact(profile, "overhead_s") ? RECORDING_GPU_WORK_NS : 0);
}

void operations_free(struct operations *operations)
{
	vec_free(&operations->all);
	free(operations->of_site);
}

enum offloader operation_offloader(const struct operations *operations,
                                   const struct operation *operation)
{
	if (operation->site->role == REGION_GPU_API)
		return OFFLOADER_CUDA;
	if (operations->has_gcc_kernels)
		return OFFLOADER_GCC;
	return operation->site->paradigm == PARADIGM_OPENMP ? OFFLOADER_OPENMP : OFFLOADER_OPENACC;
}

uint64_t launch_overhead(const struct operation *operation)
{
	bool moves_arrays =
		operation_volume(operation) >= LEAST_ARRAY_BYTES * MAX(operation->copies, 1);
	uint64_t transfers = moves_arrays ? transfers_cost(operation, 1) : 0;

	return operation->unclaimed.overhead - MIN(transfers, operation->unclaimed.overhead);
}

bool is_gcc_openacc(const struct operations *operations, const struct operation *operation)
{
	return operation_offloader(operations, operation) == OFFLOADER_GCC &&
	       operation->site->paradigm != PARADIGM_OPENMP;
}

uint64_t time_hidden_by_async(const struct operations *operations,
                              const struct operation *operation)
{
	bool is_dear = is_gcc_openacc(operations, operation);
	uint64_t time = operation->unclaimed.kernel_time;

	return time - (is_dear ? MIN(operation->kernels * GCC_QUEUEING_TIME, time) : 0);
}

uint64_t operation_volume(const struct operation *operation)
{
	uint64_t bytes = operation->to_device + operation->to_host;
	uint64_t latency = MIN(operation->copies * COPY_LATENCY, operation->copy_time);

	return bytes ? bytes : (operation->copy_time - latency) * ASSUMED_COPY_RATE;
}

bool operation_maps_data(const struct operation *operation)
{
	const struct site *site = operation->site;

	return role_is(site->role, IS_COMPUTE) || site->role == REGION_DATA_ENTER ||
	       site->role == REGION_DATA_EXIT ||
	       (site->traits & TRAIT_MAPS && site->traits & TRAIT_COPIES);
}

uint64_t transfers_cost(const struct operation *operation, double share)
{
	return operation->transfer_time * MIN(share, operation->unclaimed.transfers);
}

void transfers_claim(struct operation *operation, double share)
{
	operation->unclaimed.overhead -=
		MIN(transfers_cost(operation, share), operation->unclaimed.overhead);
	operation->unclaimed.transfers -= MIN(share, operation->unclaimed.transfers);
}
