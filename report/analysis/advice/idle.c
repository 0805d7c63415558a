/* gpu-idle: what the host did while the device had nothing to do. */
#include "report/analysis/advice/advisor.h"

/* Of the time from the first GPU work to the last, and of the floor. */
enum { LEAST_IDLE_PERCENT = 20, FLOOR_FACTOR = 3 };

struct idleness {
	uint64_t computing, otherwise;
	const struct host_time *longest;
};

static uint64_t idle_time(const struct host_time *time)
{
	return time->idle_computing + time->idle_otherwise;
}

static uint64_t whole(const struct idleness *idleness)
{
	return idleness->computing + idleness->otherwise;
}

static struct idleness *idleness_by_routine(const struct advisor *advisor)
{
	struct idleness *all = mem_zeroed(advisor->profile->routines.count, sizeof(*all));

	vec_each (time, &advisor->survey->host_times) {
		struct idleness *sum = &all[time->routine];

		if (!idle_time(time))
			continue;
		sum->computing += time->idle_computing;
		sum->otherwise += time->idle_otherwise;
		if (!sum->longest || idle_time(time) > idle_time(sum->longest))
			sum->longest = time;
	}
	return all;
}

/* Host work that port-next offers is not offered again, but overlapping it would hide this. */
static uint64_t time_waiting_for_kernels(const struct advisor *advisor)
{
	uint64_t time = 0;

	vec_each (operation, &advisor->operations.all)
		if (!operation->is_async || operation->site->role == REGION_GPU_API)
			time += time_hidden_by_async(&advisor->operations, operation);
	return time;
}

static void propose_overlap(struct advisor *advisor, const struct idleness *worst,
                            struct finding *finding)
{
	finding->change = phrase(advisor,
	                         "Queue the device's next work before this host code runs, and "
	                         "wait only after it.%s",
	                         worst->otherwise > worst->computing
	                                 ? " It is mostly asleep, in I/O or in a library: do that "
	                                   "less often, or on another thread."
	                                 : "");
	if (advisor->operations.has_gcc_kernels &&
	    !routine_uses_openmp(advisor->profile, finding->routine))
		finding->change = phrase(advisor,
		                         "%s With GCC, queue only kernels of %s or more: async "
		                         "makes shorter ones slower.",
		                         finding->change, phrase_time(advisor, GCC_QUEUEING_TIME));
	if (!measured_or_0(advisor->profile->total.of[FIGURE_REGIONS]))
		return;
	/* Its runtime waits for a region with nowait all the same. */
	if (routine_uses_openmp(advisor->profile, finding->routine) &&
	    advisor->operations.has_gcc_kernels)
		finding->code = phrase_code(advisor, finding->routine, "",
		                            "@ parallel sections num_threads(2)\n<|{\n>@ section\n"
		                            "... device loop\n@ section\n... host code\n"
		                            "<@ end parallel sections|}>");
	else
		finding->code = phrase_code(
			advisor, finding->routine,
			OPENACC_LOOP " async(1)\n... device loop, then host code\n@ wait(1)",
			OPENMP_LOOP " nowait\n... device loop, then host code\n@ taskwait");
}

static void judge(struct advisor *advisor, const struct idleness *all)
{
	const struct survey *survey = advisor->survey;
	const struct idleness *worst = all;
	struct mentions routines = { 0 };
	uint64_t idle = 0, offered = 0;
	struct finding finding;
	const char *list;

	for (uint32_t i = 0; i < advisor->profile->routines.count; i++) {
		if (!whole(&all[i]))
			continue;
		idle += whole(&all[i]);
		offered += MIN(all[i].computing, advisor->ported_next[i]);
		worst = whole(&all[i]) > whole(worst) ? &all[i] : worst;
		vec_push(&routines.all,
		         (struct mention){
				 phrase(advisor, "%s (%s)", advisor->labels[i],
		                        phrase_time(advisor, per_rank(advisor, whole(&all[i])))),
				 whole(&all[i]) });
	}
	list = phrase_list(advisor, &routines);
	if (!worst->longest || per_rank(advisor, idle) < FLOOR_FACTOR * advisor->floor ||
	    idle < survey->gpu_phase / 100 * LEAST_IDLE_PERCENT)
		return;
	finding = finding_at(FINDING_GPU_IDLE, worst->longest->routine, worst->longest->file,
	                     worst->longest->line);
	finding.cost =
		per_rank(advisor, idle - offered + MIN(offered, time_waiting_for_kernels(advisor)));
	finding.cost = MIN(finding.cost, per_rank(advisor, survey->gpu_phase - survey->gpu_busy));
	if (finding.cost < advisor->floor)
		return;
	finding.evidence = phrase(
		advisor,
		"Between its first and last work the GPU had nothing to do for %s, or %s of the "
		"time. "
		"Meanwhile the host was in %s.%s",
		phrase_time(advisor, per_rank(advisor, survey->gpu_phase - survey->gpu_busy)),
		phrase_share(advisor, survey->gpu_phase - survey->gpu_busy, survey->gpu_phase),
		list,
		offered ? " Of what port-next offers, only the kernel time it could hide counts "
			  "here."
			: "");
	propose_overlap(advisor, worst, &finding);
	advisor_add(advisor, &finding);
}

void find_gpu_idle(struct advisor *advisor)
{
	struct idleness *all;

	if (!advisor->survey || !advisor->survey->gpu_phase || !advisor->profile->routines.count)
		return;
	all = idleness_by_routine(advisor);
	judge(advisor, all);
	free(all);
}
