#include "report/views/gate.h"

#include "formats/base/order.h"

/* Less than this share of the run is no regression. */
#define REGRESSION_MIN_SHARE 0.005

struct gate {
	const struct document *document;
	const struct profile *const *profiles;
	double limit;
	double least; /* in nanoseconds: what is worth failing for */
};

/* As the table does, and by either run's name, since a program may be main in one of them. */
static bool is_judged(const struct gate *gate, const struct change *change)
{
	for (int side = BEFORE; side <= AFTER; side++) {
		const struct routine *routine;

		if (change->routines[side] == TRACE_NONE)
			continue;
		routine = &gate->profiles[side]->routines.items[change->routines[side]];
		if (routine->role == REGION_PSEUDO)
			return false;
		if (document_filter_admits(gate->document, change->label) ||
		    document_filter_admits(gate->document, routine->name) ||
		    document_filter_admits(gate->document, routine->scope))
			return true;
	}
	return false;
}

static bool is_regression(const struct gate *gate, const struct change *change)
{
	double before = change->times[BEFORE], after = change->times[AFTER];

	if (change->verdict != VERDICT_SLOWER || after <= before * (1 + gate->limit / 100) ||
	    after - before < gate->least)
		return false;
	say("%s is more than %g%% slower: %s before, %s after", change->label, gate->limit,
	    integer_text(UNIT_SHORT_TIME, change->times[BEFORE]).text,
	    integer_text(UNIT_SHORT_TIME, change->times[AFTER]).text);
	return true;
}

/*
 * A routine that is too brief to matter may have no sample in one run. The work of one that has
 * gone is in rows that are judged too, unless --filter leaves those out.
 */
static bool is_unaccounted_for(const struct gate *gate, const struct change *change)
{
	static const char *const reasons[] = {
		[VERDICT_GONE] = "matches no routine of the second run",
		[VERDICT_NEW] = "matches no routine of the first run",
		[VERDICT_UNKNOWN] = "was not measured alike in both runs",
	};
	uint64_t time =
		MAX(measured_or_0(change->times[BEFORE]), measured_or_0(change->times[AFTER]));

	if (time < gate->least || time <= change->noise ||
	    (change->verdict == VERDICT_GONE && !gate->document->options.filter))
		return false;
	say("%s (%s) cannot be compared: it %s", change->label,
	    integer_text(UNIT_SHORT_TIME, time).text, reasons[change->verdict]);
	return true;
}

bool gate_passes(const struct document *document, const struct profile *const profiles[2],
                 const struct comparison *comparison, double limit)
{
	struct gate gate = { document, profiles, limit,
		             measured_or_0(profiles[BEFORE]->elapsed) * REGRESSION_MIN_SHARE };
	size_t compared = 0, slower = 0, unmatched = 0;

	vec_each (change, &comparison->changes) {
		if (!is_judged(&gate, change))
			continue;
		if (change->verdict <= VERDICT_NOISE) {
			compared++;
			slower += is_regression(&gate, change);
		} else {
			unmatched += is_unaccounted_for(&gate, change);
		}
	}
	if (!compared && document->options.filter)
		say("nothing was compared: no routine of both runs matches --filter %s",
		    document->options.filter);
	else if (!compared)
		say("nothing was compared: the runs have no routine in common");
	else if (unmatched)
		say("if that is expected, choose the routines to judge with --filter");
	if (!profiles[AFTER]->trace->complete)
		say("the second run is incomplete, so its times may be too short");
	return compared && !slower && !unmatched && profiles[AFTER]->trace->complete;
}
