/* late-sender and imbalance: ranks and threads that wait for each other. */
#include <math.h>

#include "report/analysis/advice/preemption.h"

/* Some waiting is in every parallel run, so these findings must be larger than others. */
enum { FLOOR_FACTOR = 3, LEAST_SAMPLES = 5, LEAST_IMBALANCE_PERCENT = 15 };

struct lateness {
	uint64_t time, count;
	uint64_t cost, worst_cost; /* what preemption does not explain */
	const struct delay *worst;
};

static void add_delay(struct lateness *lateness, const struct delay *delay, uint64_t cost)
{
	lateness->time += delay->time;
	lateness->count += delay->count;
	lateness->cost += cost;
	if (cost > lateness->worst_cost) {
		lateness->worst = delay;
		lateness->worst_cost = cost;
	}
}

static const char *describe_call(struct advisor *advisor, uint32_t index)
{
	const struct mpi_site *site = &advisor->communication->sites.items[index];

	return phrase(advisor, "%s in %s", site->call,
	              phrase_place(advisor, site->routine, site->file, site->line));
}

static const char *describe_latecomer(struct advisor *advisor, const struct delay *delay)
{
	const char *text = phrase(advisor, "Rank %u was the latest", delay->late_rank);

	if (delay->late_site != TRACE_NONE)
		text = phrase(advisor, "%s, with its %s", text,
		              describe_call(advisor, delay->late_site));
	if (delay->busy_routine != TRACE_NONE)
		text = phrase(advisor, "%s; it was busy in %s", text,
		              advisor->labels[delay->busy_routine]);
	return text;
}

/* Making the late code faster would end the waiting too. */
static void note_overlap(struct advisor *advisor, struct finding *finding, uint32_t late_routine)
{
	if (advisor->stakes.of_path && late_routine != TRACE_NONE &&
	    advisor->ported_next[late_routine])
		finding->evidence =
			phrase(advisor, "%s Offloading %s would save these same seconds.",
		               finding->evidence, advisor->labels[late_routine]);
}

static void report_late_sender(struct advisor *advisor, const struct mpi_site *site,
                               const struct lateness *lateness)
{
	struct finding finding =
		finding_at(FINDING_LATE_SENDER, site->routine, site->file, site->line);

	finding.cost = per_rank(advisor, lateness->cost);
	finding.evidence = phrase(
		advisor,
		"%s waited %s, for %s over all ranks, before the message was even sent. %s.",
		site->call, phrase_count(advisor, lateness->count, "time"),
		phrase_time(advisor, lateness->time), describe_latecomer(advisor, lateness->worst));
	finding.change = "Send as soon as the data is ready, before work that the message does not "
			 "depend on, and let the receiver work until it needs the message. If the "
			 "sender simply has more to do, even the work out.";
	finding.code =
		in_language(advisor, site->routine,
	                    "call MPI_Irecv(...); call MPI_Isend(...)\ncall interior_work()\n"
	                    "call MPI_Waitall(...)",
	                    "MPI_Irecv(...); MPI_Isend(...);\ninterior_work();\nMPI_Waitall(...);");
	note_overlap(advisor, &finding, lateness->worst->busy_routine);
	advisor_add(advisor, &finding);
}

void find_late_senders(struct advisor *advisor)
{
	const struct communication *communication = advisor->communication;
	uint64_t least = FLOOR_FACTOR * floor_less_preemption(advisor);
	struct lateness *by_site;
	uint64_t *costs;

	if (!communication)
		return;
	costs = delays_less_preemption(advisor, DELAY_LATE_SENDER);
	by_site = mem_zeroed(communication->sites.count, sizeof(*by_site));
	vec_each (delay, &communication->delays)
		if (delay->kind == DELAY_LATE_SENDER)
			add_delay(&by_site[delay->site], delay,
			          costs[delay - communication->delays.items]);
	for (size_t i = 0; i < communication->sites.count; i++)
		if (by_site[i].worst && per_rank(advisor, by_site[i].cost) >= least)
			report_late_sender(advisor, &communication->sites.items[i], &by_site[i]);
	vec_each (delay, &communication->delays)
		if (delay->kind == DELAY_LATE_SENDER && delay->busy_routine != TRACE_NONE &&
		    per_rank(advisor, by_site[delay->site].cost) >= least)
			advisor->waited_for[delay->busy_routine] +=
				per_rank(advisor, costs[delay - communication->delays.items]);
	free(costs);
	free(by_site);
}

/* Threads that follow one another count once, as in the widest routine. */
static double threads_at_once(const struct profile *profile)
{
	double most = 1;

	vec_each (routine, &profile->routines)
		most = fmax(most, (double)routine->threads.count / MAX(routine->ranks.count, 1));
	return fmin(most * profile->ranks_at_once, MAX(profile->thread_count, 1));
}

/* Uneven work costs only what somebody spends waiting: ranks may have different jobs. */
static uint64_t unclaimed_waiting(const struct advisor *advisor)
{
	const struct profile *profile = advisor->profile;
	uint64_t in_mpi = measured_or_0(profile->total.of[FIGURE_MPI]);
	uint64_t in_teams = measured_or_0(profile->total.of[FIGURE_OMP_WAIT]), waiting;

	vec_each (site, &profile->sites)
		if (site->traits & TRAIT_STARTS_MPI)
			in_mpi -= MIN(in_mpi, measured_or_0(site->totals.total));
	vec_each (thread, &profile->threads)
		in_teams += thread->helper ? 0 : thread->idle;
	waiting = per_rank(advisor, in_mpi) + in_teams / threads_at_once(profile);
	vec_each (finding, &advisor->advice->findings)
		if (finding->kind == FINDING_LATE_SENDER)
			waiting -= MIN(waiting, finding->cost);
	return waiting;
}

static uint64_t over_mean(const struct cohort_share *share, struct spread threads)
{
	return threads.max - MIN(threads.max, threads.sum / fmax(cohort_threads(share), 1));
}

/* How much longer a routine's slowest threads took than the mean of their cohorts. */
struct excess {
	uint64_t time, unexplained; /* by preemption */
	uint64_t slowest_running;
	const struct cohort_share *worst; /* or NULL */
};

static struct excess excess_of(const struct advisor *advisor, const struct routine *routine)
{
	const struct cohort_share *shares = routine_shares(advisor->profile, routine);
	struct excess excess = { .worst = shares };

	for (size_t i = 0; i < routine->share_count; i++) {
		const struct cohort_share *share = &shares[i];
		struct spread running = spread_less_preemption(advisor, routine, share->threads);
		uint64_t time = over_mean(share, share->threads);

		if (time > over_mean(excess.worst, excess.worst->threads))
			excess.worst = share;
		excess.time += time;
		excess.unexplained += MIN(time, over_mean(share, running));
		excess.slowest_running += running.max;
	}
	return excess;
}

/* What of it is more than noise, and could be won back. */
static uint64_t excess_time(const struct advisor *advisor, const struct routine *routine)
{
	struct excess excess = excess_of(advisor, routine);

	/* Code that one thread of a team runs alone is serial, which no schedule cures. */
	if (routine_is_serial(routine))
		return 0;
	if (isnan(routine->imbalance) || routine->imbalance * 100 < LEAST_IMBALANCE_PERCENT ||
	    excess.unexplained < excess.slowest_running / 100 * LEAST_IMBALANCE_PERCENT ||
	    excess.time < LEAST_SAMPLES * profile_longest_period(advisor->profile))
		return 0;
	return MIN(excess.unexplained, routine->threads.max);
}

static const char *describe_spread(struct advisor *advisor, const struct cohort_share *share)
{
	const struct profile *profile = advisor->profile;
	const struct trace *trace = advisor->trace;
	const char *who = "the slowest", *among = "";

	if (share->threads.largest < trace->locations.count) {
		const struct location *location = &trace->locations.items[share->threads.largest];

		who = phrase(advisor, "rank %u", trace->processes.items[location->process].rank);
		if (share->threads.count > share->ranks.count)
			who = phrase(advisor, "thread %u%s%s", location->number,
			             profile->ranks > 1 ? " of " : "",
			             profile->ranks > 1 ? who : "");
	}
	if (profile->cohorts > 1)
		among = phrase(advisor, " in %s%s",
		               profile->programs.items[share->program].runs > 1 ? "that run of "
		                                                                : "",
		               profile->programs.items[share->program].name);
	return phrase(advisor, "It kept %s busy for %s, against a mean of %s%s.", who,
	              phrase_time(advisor, share->threads.max),
	              phrase_time(advisor, share->threads.max - over_mean(share, share->threads)),
	              among);
}

static uint64_t mean_mpi_time(const struct program *program)
{
	return measured_or_0(program->figures.of[FIGURE_MPI]) / MAX(program->ranks, 1);
}

static bool has_rank(const struct program *program, uint32_t rank)
{
	vec_each (number, &program->rank_numbers)
		if (*number == rank)
			return true;
	return false;
}

/* Coupled programs have ranks of their own, so a program that shares one ran at another time. */
static const struct program *program_waiting_for(const struct profile *profile,
                                                 const struct program *late, uint32_t late_rank,
                                                 uint64_t least)
{
	const struct program *waiting = NULL;

	vec_each (program, &profile->programs)
		if (!has_rank(program, late_rank) &&
		    mean_mpi_time(program) >= mean_mpi_time(late) + least &&
		    (!waiting || mean_mpi_time(program) > mean_mpi_time(waiting)))
			waiting = program;
	return waiting;
}

/* False unless the waiting is between two programs, rather than among the ranks of one. */
static bool blame_program(struct advisor *advisor, struct finding *finding,
                          const struct delay *delay)
{
	const struct profile *profile = advisor->profile;

	vec_each (late, &profile->programs) {
		const struct program *waiting =
			has_rank(late, delay->late_rank)
				? program_waiting_for(profile, late, delay->late_rank,
		                                      finding->cost / 2)
				: NULL;

		if (!waiting)
			continue;
		finding->evidence =
			phrase(advisor,
		               "The work is uneven between the programs: a rank of %s spent %s in "
		               "MPI, and one of %s only %s.",
		               waiting->name, phrase_time(advisor, mean_mpi_time(waiting)),
		               late->name, phrase_time(advisor, mean_mpi_time(late)));
		finding->change = phrase(
			advisor,
			"Give %s more of the ranks and %s fewer, or make this routine faster.",
			late->name, waiting->name);
		return true;
	}
	return false;
}

static void advise_even_work(struct advisor *advisor, struct finding *finding, bool among_threads)
{
	if (among_threads) {
		finding->change =
			"Divide the work more evenly among the threads, or hand it out as "
			"they become free.";
		finding->code = in_language(advisor, finding->routine, "!$omp do schedule(dynamic)",
		                            "#pragma omp for schedule(dynamic)");
	} else {
		finding->change =
			"Divide the work more evenly among the ranks. accreport flat --per "
			"rank shows each one's share.";
	}
}

static void report_imbalance(struct advisor *advisor, uint32_t index, uint64_t cost,
                             const struct lateness *collectives)
{
	const struct routine *routine = advisor_routine(advisor, index);
	struct finding finding = finding_at(FINDING_IMBALANCE, index, routine->file, routine->line);
	struct excess excess = excess_of(advisor, routine);

	finding.cost = cost;
	/* What ranks lose to each other, no schedule within one of them wins back. */
	advise_even_work(advisor, &finding,
	                 routine->threads.count > routine->ranks.count &&
	                         2 * per_rank(advisor, collectives->cost) < cost);
	if (excess.worst && 2 * excess.time >= cost)
		finding.evidence = describe_spread(advisor, excess.worst);
	else if (!collectives->worst || !blame_program(advisor, &finding, collectives->worst))
		finding.evidence = "Its totals are even, but from step to step they are not.";
	if (collectives->worst)
		finding.evidence = phrase(advisor,
		                          "%s Ranks waited %s in all for one that was still in it, "
		                          "most of all at %s.",
		                          finding.evidence, phrase_time(advisor, collectives->time),
		                          describe_call(advisor, collectives->worst->site));
	note_overlap(advisor, &finding, index);
	advisor_add(advisor, &finding);
}

/* On a shared GPU, who waits longest for it is chance. */
static bool can_be_evened_out(const struct advisor *advisor, const struct routine *routine)
{
	const uint64_t *of = routine->figures.of;

	return routine->role != REGION_PSEUDO &&
	       !(advisor->shares_gpu &&
	         2 * measured_or_0(of[FIGURE_GPU_WAIT]) > figures_busy(&routine->figures));
}

/* By the routine that the late rank was in. The caller frees it. */
static struct lateness *lateness_at_collectives(const struct advisor *advisor)
{
	const struct communication *communication = advisor->communication;
	struct lateness *all = mem_zeroed(advisor->profile->routines.count, sizeof(*all));
	uint64_t *costs;

	if (!communication)
		return all;
	costs = delays_less_preemption(advisor, DELAY_COLLECTIVE);
	vec_each (delay, &communication->delays)
		if (delay->kind == DELAY_COLLECTIVE && delay->busy_routine != TRACE_NONE)
			add_delay(&all[delay->busy_routine], delay,
			          costs[delay - communication->delays.items]);
	free(costs);
	return all;
}

void find_imbalance(struct advisor *advisor)
{
	const struct profile *profile = advisor->profile;
	struct lateness *collectives = lateness_at_collectives(advisor);
	uint64_t waiting = unclaimed_waiting(advisor);

	for (uint32_t i = 0; i < profile->routines.count; i++) {
		const struct routine *routine = &profile->routines.items[i];
		uint64_t excess = excess_time(advisor, routine), cost;
		/* Those who wait for it are its program's ranks, and those of any coupled to it. */
		uint64_t lateness = MIN(per_peer(advisor, routine, collectives[i].cost),
		                        per_rank(advisor, collectives[i].cost));

		excess -= MIN(excess, advisor->waited_for[i]);
		cost = MIN(MAX(excess, lateness), waiting);
		if (cost < FLOOR_FACTOR * floor_less_preemption(advisor) ||
		    !can_be_evened_out(advisor, routine))
			continue;
		waiting -= cost;
		report_imbalance(advisor, i, cost, &collectives[i]);
	}
	free(collectives);
}
