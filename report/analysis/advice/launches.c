/* launch-bound: kernels that cost the host more than they take the device. */
#include "report/analysis/advice/advisor.h"

enum { LONGEST_SHORT_KERNEL = 50000, MANY_RUNTIME_COPIES = 4 };

static bool is_launch_bound(const struct advisor *advisor, const struct operation *operation)
{
	return operation->kernels && per_rank(advisor, operation->kernels) >= LEAST_LAUNCHES &&
	       operation->kernel_time &&
	       operation->kernel_time / operation->kernels < LONGEST_SHORT_KERNEL &&
	       launch_overhead(operation) > operation->unclaimed.kernel_time;
}

/*
 * A CUDA graph ends nearly all of the overhead, while fusing loops in pairs ends half. Queued
 * kernels run meanwhile, and will still take their time.
 */
static uint64_t saving_of(const struct advisor *advisor, const struct operation *operation)
{
	uint64_t overhead = launch_overhead(operation);
	bool is_cuda = operation_offloader(&advisor->operations, operation) == OFFLOADER_CUDA;

	return MIN(is_cuda ? overhead : overhead / 2,
	           overhead - (operation->is_async ? operation->unclaimed.kernel_time : 0));
}

#define FUSED_LOOP "\n<do i = ...|for (i = ...)>\n  ... the bodies of both loops"

static void propose_fewer_launches(struct advisor *advisor, const struct operation *costliest,
                                   struct finding *finding)
{
	enum offloader offloader = operation_offloader(&advisor->operations, costliest);
	uint64_t copies = costliest->runtime_copies / costliest->kernels;
	/* GCC's runtime is slower with a queue than without. */
	bool queue_helps = offloader == OFFLOADER_OPENACC && !costliest->is_async;

	if (offloader == OFFLOADER_CUDA) {
		finding->change =
			"Give each launch more work, fuse neighbouring kernels, or replay "
			"the sequence as a CUDA graph.";
		return;
	}
	finding->change = phrase(
		advisor,
		"Give each launch more work: fuse neighbouring loops, or take the loop around them "
		"into the construct. Half as many launches would save what is at stake.%s",
		queue_helps ? " Then queue them with async, and wait once at the end." : "");
	if (copies >= MANY_RUNTIME_COPIES && !costliest->is_async)
		finding->change =
			phrase(advisor,
		               "%s The runtime also makes %s for each launch here, of "
		               "scalars and array descriptors: use fewer in the loop.",
		               finding->change, phrase_count(advisor, copies, "small upload"));
	finding->code = phrase_code(advisor, finding->routine,
	                            queue_helps ? OPENACC_LOOP " async(1)" FUSED_LOOP
	                                        : OPENACC_LOOP FUSED_LOOP,
	                            OPENMP_LOOP FUSED_LOOP);
}

/* One finding for all such constructs, since they mostly take turns in one loop. */
void find_launch_bound(struct advisor *advisor)
{
	uint64_t saving = 0, host_time = 0, kernels = 0, kernel_time = 0;
	const struct operation *costliest = NULL;
	struct mentions sites = { 0 };
	struct finding finding;
	const char *list;

	vec_each (operation, &advisor->operations.all) {
		if (!is_launch_bound(advisor, operation))
			continue;
		saving += saving_of(advisor, operation);
		advisor_concern(advisor, operation);
		host_time += operation->host_time;
		kernels += operation->kernels;
		kernel_time += operation->kernel_time;
		vec_push(&sites.all, (struct mention){ phrase_site(advisor, operation->site),
		                                       launch_overhead(operation) });
		if (!costliest || launch_overhead(operation) > launch_overhead(costliest))
			costliest = operation;
	}
	list = phrase_list(advisor, &sites);
	if (!costliest || per_rank(advisor, saving) < advisor->floor)
		return;
	finding = finding_at_site(FINDING_LAUNCH_BOUND, costliest->site);
	finding.cost = per_rank(advisor, saving);
	finding.evidence = phrase(
		advisor,
		"%s%s ran for only %s each, while the host spent %s on each. They come from %s.",
		phrase_count(advisor, kernels, "kernel"), phrase_all_ranks(advisor),
		phrase_time(advisor, kernel_time / kernels),
		phrase_time(advisor, host_time / kernels), list);
	propose_fewer_launches(advisor, costliest, &finding);
	advisor_add(advisor, &finding);
}
