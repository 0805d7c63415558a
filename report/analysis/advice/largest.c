/* Says what the run's largest cost is, where no finding does. */
#include "report/analysis/advice/advisor.h"

struct cost {
	uint64_t time; /* of one rank */
	uint32_t routine;
	const char *what;
};

static void offer(struct cost *largest, struct cost cost)
{
	if (cost.time > largest->time)
		*largest = cost;
}

/* Threads work side by side, so a routine's host time counts once for all that ran it. */
static void offer_host_time(const struct advisor *advisor, const struct routine *routine,
                            struct cost *largest)
{
	const uint64_t *of = routine->figures.of;
	uint64_t on_device = measured_or_0(of[FIGURE_KERNEL]) + measured_or_0(of[FIGURE_COPY]);
	uint64_t waiting = measured_or_0(of[FIGURE_GPU_WAIT]);
	double threads = routine_peers(advisor->profile, routine) *
	                 MAX((double)routine->threads.count / MAX(routine->ranks.count, 1), 1);
	uint32_t index = routine - advisor->profile->routines.items;
	const struct {
		uint64_t time;
		const char *what;
	} parts[] = {
		{ measured_or_0(of[FIGURE_CPU]), "computing on the host in" },
		{ waiting - MIN(waiting, on_device),
		  routine->role == REGION_PSEUDO ? "the time in" : "calling the GPU's runtime in" },
		{ measured_or_0(of[FIGURE_MPI]), "MPI in" },
		{ measured_or_0(of[FIGURE_OMP_WAIT]), "waiting for other threads in" },
		{ measured_or_0(of[FIGURE_BLOCKED]), "sleeping, as for input or output, in" },
		{ measured_or_0(of[FIGURE_PREEMPTED]), "waiting for a core in" },
	};

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		offer(largest, (struct cost){ parts[i].time / threads, index, parts[i].what });
	offer(largest, (struct cost){ per_peer(advisor, routine, measured_or_0(of[FIGURE_COPY])),
	                              index, "copying in" });
	offer(largest, (struct cost){ per_peer(advisor, routine, measured_or_0(of[FIGURE_KERNEL])),
	                              index, "the kernels of" });
}

static bool is_about(const struct advisor *advisor, const struct finding *finding, uint32_t routine)
{
	if (finding->kind == FINDING_JIT_COMPILATION)
		return measured_or_0(advisor_routine(advisor, routine)->figures.of[FIGURE_STARTUP]);
	return finding->routine == routine;
}

void name_largest_cost(struct advisor *advisor)
{
	struct cost largest = { 0 };

	vec_each (routine, &advisor->profile->routines)
		offer_host_time(advisor, routine, &largest);
	vec_each (finding, &advisor->advice->findings)
		if (finding->cost >= largest.time || (is_about(advisor, finding, largest.routine) &&
		                                      finding->cost >= largest.time / 2))
			return;
	if (largest.time)
		advisor->advice->largest = phrase(
			advisor,
			"The largest cost is %s %s: %s, %s of the run. No finding explains it.",
			largest.what, advisor->labels[largest.routine],
			phrase_time(advisor, largest.time),
			phrase_share(advisor, largest.time, advisor->run_time));
}
