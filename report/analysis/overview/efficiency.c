/* The efficiencies of the POP project, and those of the GPUs. */
#include <math.h>

#include "report/analysis/overview/charges.h"

double fraction_of(double part, double whole)
{
	return whole > 0 ? fmin(part / whole, 1) : NAN;
}

/*
 * A rank's time outside MPI is that of its first thread. If it has several processes, those that
 * use MPI add up, and a script that only waits for them does not count. `shares` is NULL for the
 * whole run.
 */
static void find_pop_efficiencies(struct efficiency *efficiency, const struct input *input,
                                  const struct profile *profile, const struct thread_share *shares,
                                  uint64_t length)
{
	struct rank_list ranks = input_list_ranks(input);
	struct useful {
		uint64_t with_mpi, without;
		bool uses_mpi;
	} *useful = mem_zeroed(ranks.numbers.count, sizeof(*useful));
	uint64_t most = 0;
	double sum = 0;

	vec_each (thread, &profile->threads) {
		const struct location *location = &input->trace->locations.items[thread->location];
		struct useful *rank = &useful[ranks.of_process[location->process]];
		uint64_t time = shares ? shares[thread->location].in_loop : thread->wall;
		uint64_t mpi = shares ? shares[thread->location].mpi_in_loop : thread->mpi;

		if (location->number || thread->helper)
			continue;
		rank->uses_mpi |= thread->mpi > 0;
		rank->with_mpi += thread->mpi ? time - MIN(mpi, time) : 0;
		rank->without = MAX(rank->without, time);
	}
	for (size_t i = 0; i < ranks.numbers.count; i++) {
		uint64_t time =
			MIN(useful[i].uses_mpi ? useful[i].with_mpi : useful[i].without, length);

		most = MAX(most, time);
		sum += time;
	}
	efficiency->load_balance = fraction_of(sum, (double)most * ranks.numbers.count);
	efficiency->communication = fraction_of(most, length);
	efficiency->parallel = fraction_of(sum, (double)length * ranks.numbers.count);
	free(useful);
	rank_list_free(&ranks);
}

static void find_gpu_efficiencies(struct overview *overview, enum scope scope)
{
	struct gpu_use sum = { 0 };

	for (size_t i = 0; i < overview->gpus.all.count; i++) {
		sum.busy += overview->gpu_uses[i][scope].busy;
		sum.copies += overview->gpu_uses[i][scope].copies;
		sum.overlap += overview->gpu_uses[i][scope].overlap;
	}
	overview->efficiencies[scope].gpu_busy =
		fraction_of(sum.busy, (double)overview->lengths[scope] * overview->gpus.all.count);
	overview->efficiencies[scope].copy_overlap = fraction_of(sum.overlap, sum.copies);
}

/* Nothing is known of the time in which no rank was recording. */
static uint64_t common_pause(const struct profile *profile, const struct thread_share *shares,
                             enum scope scope)
{
	uint64_t least = NOT_MEASURED;

	vec_each (thread, &profile->threads)
		if (!thread->helper && !profile->trace->locations.items[thread->location].number)
			least = MIN(least, shares[thread->location].paused[scope]);
	return measured_or_0(least);
}

void efficiencies_find(struct overview *overview, const struct input *input,
                       const struct profile *profile, const struct thread_share *shares)
{
	/* Several ranks whose MPI calls went unseen would all seem to be busy. */
	bool tells_mpi = trace_tells(input->trace, TELLS_THREADS) &&
	                 (profile->total.of[FIGURE_MPI] != NOT_MEASURED || profile->ranks == 1);

	/* Of a routine or a range, the critical path may hold only some of the time. */
	for (size_t i = 0; input->within && i < input->trace->locations.count; i++)
		overview->lengths[SCOPE_LOOP] =
			MAX(overview->lengths[SCOPE_LOOP], shares[i].in_loop);
	for (int scope = 0; scope < SCOPE_COUNT; scope++) {
		overview->lengths[scope] -= input->within
		                                    ? 0
		                                    : MIN(overview->lengths[scope],
		                                          common_pause(profile, shares, scope));
		overview->efficiencies[scope] = (struct efficiency){ NAN, NAN, NAN, NAN, NAN };
		if (tells_mpi)
			find_pop_efficiencies(&overview->efficiencies[scope], input, profile,
			                      scope == SCOPE_LOOP ? shares : NULL,
			                      overview->lengths[scope]);
		if (overview->has_path)
			find_gpu_efficiencies(overview, scope);
	}
}
