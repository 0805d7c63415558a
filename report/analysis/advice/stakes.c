#include "report/analysis/advice/advisor.h"

/* The part of a finding's cost that must be in the main loop; a change that is worth telling. */
enum { LEAST_LOOP_PERCENT = 50, NOTABLE_PERCENT = 10 };

static void expose(struct exposure *sum, struct exposure term)
{
	sum->time += term.time;
	sum->in_loop += term.in_loop;
	sum->critical += term.critical;
}

static void add_charge(struct stakes *stakes, const struct operations *operations,
                       const struct path_charge *charge)
{
	const struct path *path = charge->path;
	struct exposure whole = { charge->time, charge->recurring, charge->critical };
	struct exposure running = { charge->time, charge->recurring,
		                    charge->critical - charge->aside };
	uint32_t routine = operations->profile->routine_rows[path_routine(path)];
	uint32_t site = profile_site_of(operations->profile, path->site);
	uint32_t operation =
		operation_at(operations, path->on_device ? path->site : operation_site(path));

	expose(&stakes->of_path[path->index], whole);
	if (routine != TRACE_NONE)
		expose(&stakes->of_routine[routine], whole);
	if (path->role == REGION_KERNEL && site != TRACE_NONE)
		expose(&stakes->of_kernel[site], running);
	if (operation == TRACE_NONE)
		return;
	if (path->role == REGION_KERNEL) {
		expose(&stakes->of_work[operation], running);
		stakes->of_calls[operation].critical += charge->aside;
	} else {
		expose(&stakes->of_calls[operation], whole);
	}
}

static void expose_share(struct exposure *exposure, double share)
{
	exposure->critical = exposure->time * share;
}

/* A synchronous operation hides none of its work, however the GPU's clock places that. */
static void expose_synchronous(struct stakes *stakes, const struct operations *operations)
{
	double *shares = mem_zeroed(operations->all.count, sizeof(*shares));

	vec_each (operation, &operations->all) {
		size_t i = operation - operations->all.items;

		if (operation->is_async || !operation->host_time)
			continue;
		shares[i] = fraction_of(stakes->of_calls[i].critical + stakes->of_work[i].critical,
		                        operation->host_time);
		expose_share(&stakes->of_calls[i], shares[i]);
		expose_share(&stakes->of_work[i], shares[i]);
	}
	for (size_t site = 0; site < operations->profile->sites.count; site++)
		if (operations->of_site[site] != TRACE_NONE &&
		    shares[operations->of_site[site]] > 0)
			expose_share(&stakes->of_kernel[site], shares[operations->of_site[site]]);
	free(shares);
}

struct stakes stakes_find(const struct overview *overview, const struct operations *operations)
{
	const struct profile *profile = operations->profile;
	struct stakes stakes = { 0 };

	if (!overview || !overview->has_path)
		return stakes;
	stakes.has_loop = overview->loop.time.end;
	stakes.unexplained = overview->whole.of[CLASS_WAITING];
	stakes.of_path = mem_zeroed(profile->paths->paths.count, sizeof(struct exposure));
	stakes.of_routine = mem_zeroed(profile->routines.count, sizeof(struct exposure));
	stakes.of_kernel = mem_zeroed(profile->sites.count, sizeof(struct exposure));
	stakes.of_calls = mem_zeroed(operations->all.count, sizeof(struct exposure));
	stakes.of_work = mem_zeroed(operations->all.count, sizeof(struct exposure));
	vec_each (charge, &overview->charges)
		add_charge(&stakes, operations, charge);
	expose_synchronous(&stakes, operations);
	return stakes;
}

void stakes_free(struct stakes *stakes)
{
	free(stakes->of_path);
	free(stakes->of_routine);
	free(stakes->of_kernel);
	free(stakes->of_calls);
	free(stakes->of_work);
	vec_free(&stakes->concerned);
	vec_free(&stakes->hidden);
}

uint64_t critical_part(const struct stakes *stakes, const struct path *path, uint64_t time,
                       uint64_t mean)
{
	const struct exposure *own = stakes->of_path && path ? &stakes->of_path[path->index] : NULL;

	return own && own->time ? (unsigned __int128)time * own->critical / own->time : mean;
}

double share_in_loop(const struct stakes *stakes, const struct path *path)
{
	const struct exposure *own = stakes->of_path && path ? &stakes->of_path[path->index] : NULL;

	return own && own->time ? (double)own->in_loop / own->time : 1;
}

void advisor_concern(struct advisor *advisor, const struct operation *operation)
{
	if (operation)
		vec_push(&advisor->stakes.concerned, operation - advisor->operations.all.items);
}

static int compare_numbers(const void *a, const void *b)
{
	return ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

static struct exposure exposure_of(struct advisor *advisor, const struct finding *finding,
                                   enum stake stake)
{
	struct stakes *stakes = &advisor->stakes;
	struct exposure sum = { 0 };

	if (stake == STAKE_KERNEL && finding->site && finding->site->role == REGION_KERNEL)
		return stakes->of_kernel[finding->site - advisor->profile->sites.items];
	if (finding->site)
		advisor_concern(advisor, operation_of_site(&advisor->operations, finding->site));
	vec_sort(&stakes->concerned, compare_numbers);
	vec_each (index, &stakes->concerned) {
		if (index > stakes->concerned.items && index[-1] == *index)
			continue;
		if (stake != STAKE_KERNEL)
			expose(&sum, stakes->of_calls[*index]);
		if (stake != STAKE_CALLS)
			expose(&sum, stakes->of_work[*index]);
	}
	return sum;
}

/*
 * A change saves what is exposed of the time first. Where the path runs through ranks that have
 * more of that time than the mean, it saves that much more.
 */
static uint64_t critical_cost(const struct advisor *advisor, uint64_t cost,
                              struct exposure exposure)
{
	double excess = (double)exposure.critical / MAX(per_rank(advisor, exposure.time), 1);

	return MIN(exposure.critical +
	                   MIN(advisor->stakes.unexplained, cost - MIN(cost, exposure.critical)),
	           (uint64_t)(cost * MIN(MAX(excess, 1), advisor->profile->ranks_at_once)));
}

/* False if too little of it is on the critical path. */
static bool weigh(struct advisor *advisor, struct finding *finding, struct exposure exposure)
{
	uint64_t mean = finding->cost, cost = critical_cost(advisor, mean, exposure);

	if (cost < advisor->floor && cost < mean / 2) {
		vec_push(&advisor->stakes.hidden, *finding);
		return false;
	}
	finding->cost = cost;
	if (cost < mean - mean / 100 * NOTABLE_PERCENT)
		finding->evidence = phrase(
			advisor, "%s Of the %s to be gained, other work already hides all but %s.",
			finding->evidence, phrase_time(advisor, mean), phrase_time(advisor, cost));
	else if (cost > mean + mean / 100 * NOTABLE_PERCENT)
		finding->evidence = phrase(
			advisor, "%s The ranks that others wait for have more of it than the mean.",
			finding->evidence);
	return true;
}

void advisor_add(struct advisor *advisor, const struct finding *found)
{
#define X(id, name, stake) STAKE_##stake,
	static const enum stake stakes_of_kinds[] = { FINDING_KINDS(X) };
#undef X
	enum stake stake = stakes_of_kinds[found->kind];
	struct finding finding = *found;
	bool is_kept = true;

	if (advisor->stakes.of_path && stake != STAKE_WEIGHED && stake != STAKE_START_UP) {
		struct exposure exposure = exposure_of(advisor, &finding, stake);

		if (exposure.time && stake != STAKE_ESTIMATED && !finding.predicted)
			is_kept = weigh(advisor, &finding, exposure);
		if (!exposure.time)
			exposure = advisor->stakes.of_routine[finding.routine];
		finding.share_in_loop =
			exposure.time ? (double)exposure.in_loop / exposure.time : 1;
	}
	if (advisor->stakes.has_loop)
		finding.recurrence = 100 * finding.share_in_loop < LEAST_LOOP_PERCENT
		                             ? HAPPENS_ONCE
		                             : HAPPENS_EACH_STEP;
	if (is_kept && (finding.recurrence != HAPPENS_ONCE || finding.predicted ||
	                finding.cost >= floor_of(advisor->working_time)))
		vec_push(&advisor->advice->findings, finding);
	advisor->stakes.concerned.count = 0;
}

void note_hidden_findings(struct advisor *advisor)
{
	struct mentions hidden = { 0 };

	vec_each (finding, &advisor->stakes.hidden)
		vec_push(&hidden.all, (struct mention){ phrase(advisor, "%s in %s (%s)",
		                                               finding_kind_name(finding->kind),
		                                               advisor->labels[finding->routine],
		                                               phrase_time(advisor, finding->cost)),
		                                        finding->cost });
	if (hidden.all.count)
		vec_push(&advisor->advice->gaps,
		         phrase(advisor,
		                "Left out, because other work hides it from the critical path: %s.",
		                phrase_list(advisor, &hidden)));
}
