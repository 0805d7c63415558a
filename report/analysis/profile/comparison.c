#include "report/analysis/profile/comparison.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "formats/base/order.h"
#include "formats/base/text.h"
#include "report/analysis/profile/labels.h"

#define NOISE_SIGMAS 3
#define PATH_NAMES_MAX 32
#define AMBIGUOUS (TRACE_NONE - 1)

/* What two routines must have in common, besides a name, to be taken for the same. */
struct identity {
	bool scope;
	unsigned names; /* so many of the last names of the source's path, or else the binary's */
	bool module, line;
};

struct pairing {
	const struct profile *profiles[2];
	uint32_t *partners[2];
};

/* The routines that have one identity, on either side. */
struct holders {
	uint32_t routines[2];
};

static char *identity_of(const struct routine *routine, struct identity identity)
{
	char *key = mem_format(
		"%s\n%s\n%s\n%s\n%u", routine->name, identity.scope ? routine->scope : "",
		identity.names ? path_ending(routine_origin(routine), identity.names) : "",
		identity.module ? file_name(routine->module) : "",
		identity.line ? routine->line : 0);

	for (char *c = key; !identity.scope && *c; c++)
		*c = tolower((unsigned char)*c);
	return key;
}

/* A name alone will do only where one side does not know the scope. */
static bool may_pair(const struct pairing *pairing, const struct holders *holders,
                     struct identity identity)
{
	if (holders->routines[BEFORE] >= AMBIGUOUS || holders->routines[AFTER] >= AMBIGUOUS)
		return false;
	return identity.scope ||
	       !*pairing->profiles[BEFORE]->routines.items[holders->routines[BEFORE]].scope ||
	       !*pairing->profiles[AFTER]->routines.items[holders->routines[AFTER]].scope;
}

static void pair_by(struct pairing *pairing, struct identity identity)
{
	VEC(struct holders) by_key = { 0 };
	struct pool keys = { 0 };

	for (int side = BEFORE; side <= AFTER; side++) {
		for (uint32_t i = 0; i < pairing->profiles[side]->routines.count; i++) {
			char *key;
			uint32_t id, *holder;

			if (pairing->partners[side][i] != TRACE_NONE)
				continue;
			key = identity_of(&pairing->profiles[side]->routines.items[i], identity);
			id = pool_id(&keys, key);
			free(key);
			if (id >= by_key.count)
				vec_push(&by_key, (struct holders){ { TRACE_NONE, TRACE_NONE } });
			holder = &by_key.items[id].routines[side];
			*holder = *holder == TRACE_NONE ? i : AMBIGUOUS;
		}
	}
	vec_each (holders, &by_key) {
		if (!may_pair(pairing, holders, identity))
			continue;
		pairing->partners[BEFORE][holders->routines[BEFORE]] = holders->routines[AFTER];
		pairing->partners[AFTER][holders->routines[AFTER]] = holders->routines[BEFORE];
	}
	vec_free(&by_key);
	pool_free(&keys);
}

/* The most names in the path of a routine that has no partner yet. */
static unsigned longest_path_left(const struct pairing *pairing)
{
	unsigned most = 0;

	for (int side = BEFORE; side <= AFTER; side++) {
		for (uint32_t i = 0; i < pairing->profiles[side]->routines.count; i++) {
			const char *path =
				routine_origin(&pairing->profiles[side]->routines.items[i]);

			if (pairing->partners[side][i] == TRACE_NONE)
				most = MAX(most, paths_common_ending(path, path));
		}
	}
	return MIN(most, PATH_NAMES_MAX);
}

/*
 * Most routines have no namesake. Namesakes go by the longest ending that their paths have in
 * common, since the builds may be in different folders, and within that by binary and by line.
 */
static void pair_routines(struct pairing *pairing)
{
	pair_by(pairing, (struct identity){ .scope = true });
	for (unsigned names = longest_path_left(pairing); names; names--) {
		pair_by(pairing, (struct identity){ .scope = true, .names = names });
		pair_by(pairing,
		        (struct identity){ .scope = true, .names = names, .module = true });
		pair_by(pairing,
		        (struct identity){
				.scope = true, .names = names, .module = true, .line = true });
		pair_by(pairing, (struct identity){ .scope = true, .names = names, .line = true });
	}
	pair_by(pairing, (struct identity){ .scope = true, .module = true });
	pair_by(pairing, (struct identity){ .scope = true });
	pair_by(pairing, (struct identity){ 0 });
}

static uint32_t main_program(const struct profile *profile)
{
	vec_each (call, &profile->calls)
		if (!call->depth && profile->routines.items[call->routine].role == REGION_USER)
			return call->routine;
	return TRACE_NONE;
}

/* A Fortran program is called main by flang, and wherever -g is missing. */
static void pair_main_programs(struct pairing *pairing)
{
	uint32_t programs[2];
	bool is_nameless = false;

	for (int side = BEFORE; side <= AFTER; side++) {
		const struct profile *profile = pairing->profiles[side];

		programs[side] = main_program(profile);
		if (programs[side] == TRACE_NONE ||
		    pairing->partners[side][programs[side]] != TRACE_NONE)
			return;
		is_nameless |= !strcmp(profile->routines.items[programs[side]].name, "main");
	}
	for (int side = BEFORE; is_nameless && side <= AFTER; side++)
		pairing->partners[side][programs[side]] = programs[!side];
}

static bool has_figure(const struct profile *profile, enum figure figure)
{
	vec_each (routine, &profile->routines)
		if (measured_or_0(routine->figures.of[figure]))
			return true;
	return false;
}

/* The best figure that both runs have, or else the best of each. */
static void choose_bases(const struct profile *const *profiles, enum figure *bases)
{
	static const enum figure figures[] = { FIGURE_ELAPSED, FIGURE_INCLUSIVE, FIGURE_WALL,
		                               FIGURE_REGION, FIGURE_KERNEL };
	bool shared = false;

	bases[BEFORE] = bases[AFTER] = FIGURE_ELAPSED;
	for (size_t i = COUNT_OF(figures); i-- > 0;) {
		bool has[2] = { has_figure(profiles[BEFORE], figures[i]),
			        has_figure(profiles[AFTER], figures[i]) };

		for (int side = BEFORE; side <= AFTER; side++)
			if (has[side] && (has[!side] || !shared))
				bases[side] = figures[i];
		shared |= has[BEFORE] && has[AFTER];
	}
}

static bool ran_on_worker(const struct profile *profile, const struct routine *routine)
{
	const struct spread *threads = &routine->threads;

	return threads->count > MAX(routine->ranks.count, 1) ||
	       (threads->count && threads->largest < profile->trace->locations.count &&
	        profile->trace->locations.items[threads->largest].number);
}

/* Each unbroken series of samples is off by up to about a period, and threads average out. */
static double variance_of(const struct profile *profile, const struct routine *routine)
{
	double period = profile->trace->sample_period;
	double runs = measured_or_0(routine->figures.of[FIGURE_SAMPLE_RUNS]);

	if (ran_on_worker(profile, routine))
		period = fmax(period,
		              profile_longest_period(profile) / sqrt(routine->threads.count));
	return period * period *
	       fmax(1, runs / MAX(MAX(routine->threads.count, routine->ranks.count), 1));
}

static enum verdict verdict_of(const struct change *change)
{
	uint64_t before = change->times[BEFORE], after = change->times[AFTER];

	if (change->routines[AFTER] == TRACE_NONE)
		return VERDICT_GONE;
	if (change->routines[BEFORE] == TRACE_NONE)
		return VERDICT_NEW;
	if (before == NOT_MEASURED || after == NOT_MEASURED)
		return VERDICT_UNKNOWN;
	if (MAX(before, after) - MIN(before, after) <= change->noise)
		return VERDICT_NOISE;
	return after < before ? VERDICT_FASTER : VERDICT_SLOWER;
}

/* One run saw the routine inside kernels, and the other did not look. */
static bool is_seen_unequally(const struct pairing *pairing, const struct change *change)
{
	for (int side = BEFORE; side <= AFTER; side++) {
		const uint64_t *other = pairing->profiles[!side]->total.of;

		if (change->routines[side] != TRACE_NONE && other[FIGURE_DEVICE] == NOT_MEASURED &&
		    measured_or_0(other[FIGURE_KERNEL]) &&
		    figures_in_others_kernels(&pairing->profiles[side]
		                                       ->routines.items[change->routines[side]]
		                                       .with_callees))
			return true;
	}
	return false;
}

static void add_change(struct comparison *comparison, const struct pairing *pairing,
                       uint32_t before, uint32_t after)
{
	struct change change = { { before, after },
		                 { NOT_MEASURED, NOT_MEASURED },
		                 .speedup = NAN };
	double variance = 0;

	for (int side = BEFORE; side <= AFTER; side++) {
		const struct routine *routine;

		if (change.routines[side] == TRACE_NONE)
			continue;
		routine = &pairing->profiles[side]->routines.items[change.routines[side]];
		change.times[side] = routine->figures.of[comparison->bases[side]];
		variance += variance_of(pairing->profiles[side], routine);
	}
	change.noise = NOISE_SIGMAS * sqrt(variance);
	change.verdict =
		is_seen_unequally(pairing, &change) ? VERDICT_UNKNOWN : verdict_of(&change);
	if (change.verdict != VERDICT_UNKNOWN && measured_or_0(change.times[BEFORE]) &&
	    measured_or_0(change.times[AFTER]))
		change.speedup = (double)change.times[BEFORE] / change.times[AFTER];
	vec_push(&comparison->changes, change);
}

static int compare_changes(const void *a, const void *b)
{
	const struct change *x = a, *y = b;
	uint64_t x_time = MAX(measured_or_0(x->times[BEFORE]), measured_or_0(x->times[AFTER]));
	uint64_t y_time = MAX(measured_or_0(y->times[BEFORE]), measured_or_0(y->times[AFTER]));

	if (x_time != y_time)
		return ORDER(y_time, x_time);
	return ORDER(map_key(x->routines[BEFORE], x->routines[AFTER]),
	             map_key(y->routines[BEFORE], y->routines[AFTER]));
}

/* Over the rows of both runs, so that one that has gone is told from a new namesake. */
static void label_changes(struct comparison *comparison, const struct pairing *pairing)
{
	VEC(struct routine) routines = { 0 };
	const char **labels;

	vec_each (change, &comparison->changes) {
		enum side side = change_naming_side(change);

		vec_push(&routines,
		         pairing->profiles[side]->routines.items[change->routines[side]]);
	}
	labels = routine_labels(routines.items, routines.count, LABEL_NAME,
	                        &pairing->profiles[AFTER]->trace->strings);
	for (size_t i = 0; i < routines.count; i++)
		comparison->changes.items[i].label = labels[i];
	free(labels);
	vec_free(&routines);
}

struct comparison profiles_compare(const struct profile *before, const struct profile *after)
{
	struct pairing pairing = { .profiles = { before, after } };
	struct comparison comparison = { 0 };

	for (int side = BEFORE; side <= AFTER; side++) {
		size_t count = pairing.profiles[side]->routines.count;

		pairing.partners[side] = mem_zeroed(count, sizeof(uint32_t));
		memset(pairing.partners[side], 0xff, count * sizeof(uint32_t));
	}
	pair_routines(&pairing);
	pair_main_programs(&pairing);
	choose_bases(pairing.profiles, comparison.bases);
	for (uint32_t i = 0; i < before->routines.count; i++)
		add_change(&comparison, &pairing, i, pairing.partners[BEFORE][i]);
	for (uint32_t i = 0; i < after->routines.count; i++)
		if (pairing.partners[AFTER][i] == TRACE_NONE)
			add_change(&comparison, &pairing, TRACE_NONE, i);
	vec_sort(&comparison.changes, compare_changes);
	label_changes(&comparison, &pairing);
	free(pairing.partners[BEFORE]);
	free(pairing.partners[AFTER]);
	return comparison;
}
