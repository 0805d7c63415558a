/* async-overhead and async-waited-at-once: async work that costs more than it hides. */
#include "report/analysis/advice/advisor.h"

enum {
	/* What GCC's runtime takes for a synchronous launch besides the kernel, in nanoseconds. */
	GCC_SYNCHRONOUS_LAUNCH = 25000,
	/* The same in calls of cuLaunchKernel, which tells more on a slow host. */
	GCC_SYNCHRONOUS_LAUNCH_CALLS = 4,
};

static bool is_queued_by_gcc(const struct advisor *advisor, const struct operation *operation)
{
	return operation->is_async && is_gcc_openacc(&advisor->operations, operation);
}

/* A queue is one whole: any of its directives may wait for the work of any other. */
struct queued_work {
	uint64_t overhead, kernels, runtime_copies;
	uint64_t without_async; /* what the same directives would then take the host */
	const struct operation *costliest;
	struct mentions sites;
};

static struct queued_work sum_queued_work(struct advisor *advisor)
{
	struct queued_work sum = { 0 };

	vec_each (operation, &advisor->operations.all) {
		if (!is_queued_by_gcc(advisor, operation))
			continue;
		sum.without_async += operation->kernel_time + operation->copy_time +
		                     MAX(operation->kernels * GCC_SYNCHRONOUS_LAUNCH,
		                         operation->launch_time * GCC_SYNCHRONOUS_LAUNCH_CALLS);
		if (!operation->kernels)
			continue;
		sum.overhead += launch_overhead(operation);
		sum.kernels += operation->kernels;
		advisor_concern(advisor, operation);
		sum.runtime_copies += operation->runtime_copies;
		vec_push(&sum.sites.all, (struct mention){ phrase_site(advisor, operation->site),
		                                           launch_overhead(operation) });
		if (!sum.costliest || launch_overhead(operation) > launch_overhead(sum.costliest))
			sum.costliest = operation;
	}
	return sum;
}

/*
 * On a queue, GCC's runtime uploads each argument apart, and frees their block in a callback that
 * the next launch waits for. Without a queue it makes two uploads and no callback.
 */
void find_async_overhead(struct advisor *advisor)
{
	struct queued_work sum = sum_queued_work(advisor);
	const char *list = phrase_list(advisor, &sum.sites);
	uint64_t saving = sum.overhead - MIN(sum.without_async, sum.overhead);
	struct finding finding;

	if (!sum.costliest || per_rank(advisor, sum.kernels) < LEAST_LAUNCHES ||
	    per_rank(advisor, saving) < advisor->floor)
		return;
	vec_each (operation, &advisor->operations.all)
		if (is_queued_by_gcc(advisor, operation) && operation->kernels)
			operation->unclaimed.overhead -=
				(double)launch_overhead(operation) * saving / sum.overhead;
	finding = finding_at_site(FINDING_ASYNC_OVERHEAD, sum.costliest->site);
	finding.cost = per_rank(advisor, saving);
	finding.evidence = phrase(
		advisor,
		"Queueing %s%s took the host %s each, with %s for each. Launching one and waiting "
		"for it would take about %s. They come from %s.",
		phrase_count(advisor, sum.kernels, "async kernel"), phrase_all_ranks(advisor),
		phrase_time(advisor, sum.overhead / sum.kernels),
		phrase_count(advisor, (sum.runtime_copies + sum.kernels / 2) / sum.kernels,
	                     "small upload"),
		phrase_time(advisor, sum.without_async / sum.kernels), list);
	finding.change =
		"GCC's runtime is slower with a queue than without. Remove async from all the "
		"directives on these queues. Also keep any small variable on the device from the "
		"start of the program, or the driver maps a page for each launch's arguments.";
	finding.code = phrase_code(advisor, finding.routine, "@ enter data create(anchor)", "");
	advisor_add(advisor, &finding);
}

/* The host's own work while the device had none: all that could go before a wait. */
static uint64_t work_beside_idle_device(const struct survey *survey)
{
	uint64_t sum = 0;

	vec_each (time, &survey->host_times)
		sum += time->idle_computing + time->idle_otherwise;
	return sum;
}

static void propose_later_wait(struct advisor *advisor, uint64_t host_work, struct finding *finding)
{
	finding->change = phrase(advisor,
	                         "Move the wait down to where the host needs the result, and put "
	                         "host work before it. There is %s of that while the GPU is idle.",
	                         phrase_time(advisor, host_work));
	finding->code = phrase_code(
		advisor, finding->routine,
		OPENACC_LOOP " async(1)\n...\n<call other_work()|other_work();>\n@ wait(1)",
		OPENMP_LOOP " nowait\n...\n<call other_work()|other_work();>\n@ taskwait");
}

static void propose_no_wait(struct advisor *advisor, const struct operation *operation,
                            struct finding *finding)
{
	finding->change =
		is_queued_by_gcc(advisor, operation)
			? "The host has next to no work to put before the wait, and GCC's runtime "
			  "is slower with a queue than without. Remove both the async and the wait."
			: "The host has next to no work to put before the wait. Remove it where "
			  "the host does not need the result: work on one queue stays in order.";
}

/*
 * The device's work takes its time wherever the wait stands. So a later wait saves only the host
 * work that it hides, and none at all only the time that it lasts beyond the device's work.
 */
static void judge_wait(struct advisor *advisor, struct operation *operation,
                       const struct sequence *sequence, uint64_t *host_work)
{
	struct operation *wait = &advisor->operations.all.items[sequence->wait];
	struct finding finding = finding_at_site(FINDING_ASYNC_WAITED_AT_ONCE, operation->site);
	uint64_t claimed = operation->kernel_time - operation->unclaimed.kernel_time +
	                   operation->copy_time * (1 - operation->unclaimed.transfers);
	uint64_t waited = sequence->waiting_time;
	uint64_t unclaimed = MIN(waited - MIN(claimed, waited), wait->unclaimed.overhead);
	uint64_t on_device = (double)(operation->kernel_time + operation->copy_time) *
	                     sequence->waited_at_once / MAX(operation->count, 1);
	uint64_t hidden = MIN(unclaimed, *host_work);
	uint64_t latency = MIN(unclaimed, waited - MIN(on_device, waited));

	finding.cost = per_rank(advisor, MAX(hidden, latency));
	if (finding.cost < advisor->floor)
		return;
	wait->unclaimed.overhead -= MAX(hidden, latency);
	finding.evidence = phrase(
		advisor,
		"In %s of %s%s the async work was waited for at once, in %s, so nothing overlapped "
		"with it. The waits took %s.",
		integer_text(UNIT_NUMBER, sequence->waited_at_once).text,
		phrase_count(advisor, operation->count, "run"), phrase_all_ranks(advisor),
		phrase_site(advisor, wait->site), phrase_time(advisor, waited));
	if (hidden >= latency) {
		propose_later_wait(advisor, *host_work, &finding);
		*host_work -= hidden;
		operation->unclaimed.kernel_time -= MIN(hidden, operation->unclaimed.kernel_time);
		operation->unclaimed.transfers = 0;
	} else {
		propose_no_wait(advisor, operation, &finding);
	}
	advisor_concern(advisor, wait);
	advisor_add(advisor, &finding);
}

void find_async_waited_at_once(struct advisor *advisor)
{
	uint64_t host_work = advisor->survey ? work_beside_idle_device(advisor->survey) : 0;

	for (size_t i = 0; advisor->survey && i < advisor->operations.all.count; i++)
		if (advisor->survey->sequences[i].waited_at_once &&
		    !advisor->operations.all.items[i].is_predicted)
			judge_wait(advisor, &advisor->operations.all.items[i],
			           &advisor->survey->sequences[i], &host_work);
}
