/* migration and allocation-churn: what device memory costs besides the program's own copies. */
#include "report/analysis/advice/advisor.h"
#include "report/analysis/profile/kernels.h"

enum {
	LEAST_ALLOCATIONS = 10,
	/* The driver cuts smaller blocks from a page of 2 MiB, which it maps for the first of them.
	 */
	LARGEST_SMALL_BLOCK = 1 << 20,
	/* An allocation and its release take longer only if a page is mapped and unmapped. */
	LONGEST_POOLED_PAIR = 15000,
	/* GCC gives each thread of a target region a stack, and keeps so many between launches. */
	STACK_BYTES = 128 << 10,
	KEPT_STACKS = 1024,
};

struct migration {
	uint64_t bytes[DIRECTION_TO_HOST + 1], time[DIRECTION_TO_HOST + 1];
	const struct site *largest[DIRECTION_TO_HOST + 1];
	bool is_estimated;
};

static struct migration sum_migration(const struct profile *profile)
{
	struct migration sum = { 0 };

	vec_each (site, &profile->sites) {
		const struct site **largest;

		if (site->role != REGION_COPY || site->origin != COPY_MIGRATION ||
		    !crosses_to_or_from_device(site->direction))
			continue;
		largest = &sum.largest[site->direction];
		sum.bytes[site->direction] += measured_or_0(site->totals.bytes);
		sum.time[site->direction] += measured_or_0(site->totals.total);
		sum.is_estimated |= site->traits & TRAIT_ESTIMATED;
		if (!*largest || site->totals.bytes > (*largest)->totals.bytes)
			*largest = site;
	}
	return sum;
}

/* The time that the kernels stood still while their pages came. A prefetch stops no kernel. */
static uint64_t time_of_stalled_kernels(struct advisor *advisor, bool claims)
{
	uint64_t sum = 0;

	vec_each (site, &advisor->profile->sites) {
		struct operation *operation = operation_of_site(&advisor->operations, site);
		uint64_t time = measured_or_0(site->totals.total);

		if (site->role != REGION_COPY || site->origin != COPY_MIGRATION ||
		    site->direction != DIRECTION_TO_DEVICE || !operation)
			continue;
		time = MIN(time, operation->unclaimed.kernel_time);
		operation->unclaimed.kernel_time -= claims ? time : 0;
		sum += time;
	}
	return sum;
}

/* Returns the time, and moves the finding to the line with the most. */
static uint64_t host_stalls(struct advisor *advisor, struct finding *finding,
                            struct mentions *lines)
{
	uint64_t sum = 0, most = 0;

	vec_each (line, &advisor->profile->lines) {
		uint64_t time = measured_or_0(line->figures.of[FIGURE_MIGRATION]);

		if (!time)
			continue;
		sum += time;
		vec_push(&lines->all, (struct mention){ phrase_place(advisor, line->routine,
		                                                     line->file, line->line),
		                                        time });
		if (time > most)
			*finding = finding_at(FINDING_MIGRATION, line->routine, line->file,
			                      line->line);
		most = MAX(most, time);
	}
	return sum;
}

static void propose_less_migration(struct advisor *advisor, bool returns, struct finding *finding)
{
	const char *prefetch =
		in_language(advisor, finding->routine,
	                    "status = cudaMemPrefetchAsync(a, size(a), device, stream)",
	                    "cudaMemPrefetchAsync(a, bytes, ...);");

	finding->change =
		returns ? "Move the host code that touches this data between kernels to the "
			  "device. If it must stay, prefetch what each side needs before it "
			  "starts, which moves it in one piece and not fault by fault."
			: "Prefetch the data before the first kernel, which moves it in one piece "
			  "and not fault by fault, or initialise it on the device.";
	finding->code = returns && measured_or_0(advisor->profile->total.of[FIGURE_REGIONS])
	                        ? phrase_code(advisor, finding->routine, OPENACC_LOOP, OPENMP_LOOP)
	                        : prefetch;
}

void find_migration(struct advisor *advisor)
{
	struct migration sum = sum_migration(advisor->profile);
	bool returns = sum.bytes[DIRECTION_TO_HOST] > sum.bytes[DIRECTION_TO_DEVICE] / 2;
	const struct site *site = sum.largest[returns ? DIRECTION_TO_HOST : DIRECTION_TO_DEVICE];
	uint64_t on_host, on_device = time_of_stalled_kernels(advisor, false);
	struct mentions lines = { 0 };
	struct finding finding;
	const char *list;

	if (!site)
		return;
	finding = finding_at_site(FINDING_MIGRATION, site);
	on_host = host_stalls(advisor, &finding, &lines);
	list = phrase_list(advisor, &lines);
	/* Several threads may wait side by side. */
	finding.cost = MIN(per_rank(advisor, on_device + MAX(on_host, sum.time[DIRECTION_TO_HOST])),
	                   advisor->working_time);
	if (finding.cost < advisor->floor)
		return;
	time_of_stalled_kernels(advisor, true);
	finding.to_device = sum.bytes[DIRECTION_TO_DEVICE];
	finding.to_host = sum.bytes[DIRECTION_TO_HOST];
	finding.evidence = phrase(
		advisor, "Managed memory migrated%s: %s%s to the device and %s to the host.%s%s",
		phrase_all_ranks(advisor), sum.is_estimated ? "an estimated " : "",
		phrase_bytes(advisor, finding.to_device), phrase_bytes(advisor, finding.to_host),
		on_device ? phrase(advisor, " Kernels waited %s for their pages.",
	                           phrase_time(advisor, on_device))
			  : "",
		on_host ? phrase(advisor,
	                         " The host spent %s on touching pages that were away, in %s.",
	                         phrase_time(advisor, on_host), list)
			: "");
	propose_less_migration(advisor, returns, &finding);
	advisor_add(advisor, &finding);
}

/* Allocations that one change would end. */
struct churn {
	uint64_t time, count, bytes, most;
	uint64_t slowdown; /* of the kernels, through the change */
	const struct operation *costliest;
	struct mentions sites;
};

static bool churns(const struct advisor *advisor, const struct operation *operation)
{
	return operation->allocation_time &&
	       per_rank(advisor, operation->count) >= LEAST_ALLOCATIONS;
}

/*
 * Freeing waits for the queues, whose work would have taken its time anyway. That is more than
 * their kernels, so beside a queue freeing counts for no more than allocating, which waits for
 * nothing.
 */
static double share_of_freeing(const struct advisor *advisor)
{
	uint64_t freeing = 0, allocating = 0, running = 0;

	vec_each (operation, &advisor->operations.all) {
		running += operation->is_async ? operation->kernel_time : 0;
		if (!churns(advisor, operation))
			continue;
		freeing += operation->freeing_time;
		allocating += operation->allocation_time - operation->freeing_time;
	}
	if (freeing <= running)
		return 0;
	return (double)MIN(freeing - running, running ? allocating : freeing) / freeing;
}

static uint64_t churn_time(const struct advisor *advisor, const struct operation *operation,
                           double freeing)
{
	uint64_t time = operation->allocation_time - (1 - freeing) * operation->freeing_time;

	/* A repeated transfer's allocations are in its own finding. */
	return churns(advisor, operation)
	               ? MIN(time * operation->unclaimed.transfers, operation->unclaimed.overhead)
	               : 0;
}

/* The stacks of one launch, if they are most of what the operation allocates. Else 0. */
static uint64_t stacks_of(const struct advisor *advisor, const struct operation *operation)
{
	if (operation->site->paradigm != PARADIGM_OPENMP || !churns(advisor, operation))
		return 0;
	vec_each (site, &advisor->profile->sites) {
		uint64_t stacks = (uint64_t)site->totals.grid.max[0] * site->totals.block.max[1];

		if (site->role == REGION_KERNEL &&
		    operation_of_site(&advisor->operations, site) == operation &&
		    kernel_is_from_gcc(site) && stacks > KEPT_STACKS &&
		    stacks * STACK_BYTES > operation->allocated_bytes / operation->count / 2)
			return stacks;
	}
	return 0;
}

/*
 * With no more threads than there are kept stacks, a kernel may be slower. It is charged the share
 * of its time that it loses of its threads, which covers what BabelStream's kernels lose.
 */
static uint64_t cost_of_fewer_threads(const struct advisor *advisor)
{
	uint64_t sum = 0;

	vec_each (operation, &advisor->operations.all) {
		uint64_t stacks = stacks_of(advisor, operation);

		if (stacks)
			sum += operation->kernel_time * (1 - (double)KEPT_STACKS / stacks);
	}
	return sum;
}

static void propose_keeping(struct advisor *advisor, const struct churn *churn,
                            struct finding *finding)
{
	uint64_t stacks = stacks_of(advisor, churn->costliest);
	bool is_small = churn->bytes / churn->count <= LARGEST_SMALL_BLOCK;

	if (finding->site->role == REGION_GPU_API || finding->site->role == REGION_OFFLOAD_API) {
		finding->change = "Allocate once, outside the loop, and use the block again. With "
				  "CUDA, cudaMallocAsync keeps freed blocks in a pool.";
	} else if (stacks) {
		finding->change = phrase(advisor,
		                         "These are the stacks of %s, which GCC's runtime keeps "
		                         "between launches only for up to %d. Ask for no more than "
		                         "that. The kernels may get slower, and %s is allowed for "
		                         "it. Also keep any small variable on the device, so that "
		                         "the page for each launch's arguments stays.",
		                         phrase_count(advisor, stacks, "thread"), KEPT_STACKS,
		                         phrase_time(advisor, per_rank(advisor, churn->slowdown)));
		finding->code =
			phrase_code(advisor, finding->routine, "",
		                    "@ target enter data map(alloc: anchor)\n...\n" OPENMP_LOOP
		                    " num_teams(128) thread_limit(8)");
	} else if (is_small) {
		finding->change =
			"The blocks are small, such as each launch's arguments, and the driver "
			"maps and unmaps a page for them each time. Keep any small variable on the "
			"device from the start of the program, so that the page stays.";
		finding->code =
			phrase_code(advisor, finding->routine, "@ enter data create(anchor)",
		                    "@ target enter data map(alloc: anchor)");
	} else {
		finding->change = "Create the work arrays once, in a data region around the loop "
				  "that repeats this. A routine's local arrays must move to its "
				  "caller or a module for that.";
		finding->code = phrase_code(advisor, finding->routine, "@ data create(...)",
		                            "@ target data map(alloc: ...)");
	}
}

void find_allocation_churn(struct advisor *advisor)
{
	double freeing = share_of_freeing(advisor);
	struct churn churn = { 0 };
	struct finding finding;
	const char *list;

	vec_each (operation, &advisor->operations.all) {
		uint64_t time = churn_time(advisor, operation, freeing);

		if (!time)
			continue;
		advisor_concern(advisor, operation);
		churn.time += time;
		churn.count += operation->allocations;
		churn.bytes += operation->allocated_bytes;
		vec_push(&churn.sites.all,
		         (struct mention){ phrase_site(advisor, operation->site), time });
		if (operation->allocations && time > churn.most) {
			churn.most = time;
			churn.costliest = operation;
		}
	}
	list = phrase_list(advisor, &churn.sites);
	if (churn.costliest && stacks_of(advisor, churn.costliest))
		churn.slowdown = MIN(cost_of_fewer_threads(advisor), churn.time);
	if (!churn.costliest || per_rank(advisor, churn.time - churn.slowdown) < advisor->floor ||
	    churn.time / churn.count <= LONGEST_POOLED_PAIR)
		return;
	vec_each (operation, &advisor->operations.all)
		operation->unclaimed.overhead -= churn_time(advisor, operation, freeing);
	finding = finding_at_site(FINDING_ALLOCATION_CHURN, churn.costliest->site);
	finding.cost = per_rank(advisor, churn.time - churn.slowdown);
	finding.evidence =
		phrase(advisor,
	               "Device memory was allocated and freed %s%s, in blocks of %s on average. "
	               "That took %s, in %s.",
	               phrase_count(advisor, churn.count, "time"), phrase_all_ranks(advisor),
	               phrase_bytes(advisor, churn.bytes / churn.count),
	               phrase_time(advisor, churn.time), list);
	propose_keeping(advisor, &churn, &finding);
	advisor_add(advisor, &finding);
}
