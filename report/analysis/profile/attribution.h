/*
 * Decides whose each path's time is, and of which class: the rules of docs/columns.md. A routine is
 * numbered by its region; the bracketed rows that the trace lacks follow the regions.
 */
#ifndef ACCPROF_PROFILE_ATTRIBUTION_H
#define ACCPROF_PROFILE_ATTRIBUTION_H

#include "report/analysis/profile/paths.h"

#define UNATTRIBUTED_NAME "[unattributed]"
#define GPU_STARTUP_NAME "[GPU start-up]"

struct attribution_rules {
	const struct trace *trace;
	bool libraries;
	uint32_t unattributed, gpu_startup;
	uint32_t routine_limit; /* above every routine's number */
};

struct attribution_rules attribution_rules(const struct trace *trace, bool libraries);

/* By routine number: the index in a finished profile, or TRACE_NONE. The caller frees it. */
uint32_t *attribution_rows(const struct attribution_rules *rules, const struct profile *profile);

/*
 * Score-P has one region for a data construct, body and all. Whether `inner`, entered directly
 * inside `outer`, belongs to such a body rather than to the construct's entry or exit.
 */
bool is_in_data_body(const struct trace *trace, uint32_t outer, uint32_t inner);

/* A line of a node of the call tree. */
struct position {
	uint32_t call, line;
	const char *file;
	uint32_t caller; /* the path whose `host` called it, or TRACE_NONE */
};

struct placement {
	struct position own;  /* gets the path's figures */
	struct position host; /* of the innermost routine; `call` is TRACE_NONE without one */
	struct position user; /* likewise, passing over libraries called by user code */
	uint32_t directive;   /* the path of the directive or acc_ call that it is or is in */
	uint8_t runtime;      /* enum runtime */
	bool under_user_code, in_startup;
};

struct routine_sum {
	uint32_t routine;
	struct figures own, with_callees;
};

struct routine_sums {
	VEC(struct routine_sum) sums;
	struct map index;
};

/* Adds it if it is missing, which moves the others. */
struct routine_sum *routine_sum(struct routine_sums *sums, uint32_t routine);
void routine_sums_free(struct routine_sums *sums);

struct attribution {
	const struct attribution_rules *rules;
	const struct tally *tally;
	struct placement *placements; /* by path */
	VEC(struct call) calls;       /* parents first */
	struct map call_index;
	struct routine_sums routines; /* with INCLUSIVE, without ELAPSED; some may be empty */
};

void attribution_build(struct attribution *attribution, const struct attribution_rules *rules,
                       const struct tally *tally);
void attribution_free(struct attribution *attribution);

static inline uint32_t attribution_routine(const struct attribution *attribution,
                                           const struct position *position)
{
	return attribution->calls.items[position->call].routine;
}

/* What a path adds to its position. */
struct figures attribution_figures(const struct attribution *attribution, uint32_t path);

/* The kind of a path's region; REGION_TOOL for the root. */
enum region_role path_role(const struct trace *trace, const struct path *path);

#endif
