/*
 * Why a sampled warp of a kernel stood where it did. Header only, so that the agent can use it. The
 * numbers are stored in spools and archives: append, never edit.
 */
#ifndef ACCPROF_MODEL_STALLS_H
#define ACCPROF_MODEL_STALLS_H

#include <stddef.h>
#include <stdint.h>

/* X(id, words in reports, CUPTI's reasons) */
#define STALLS(X)                                                                                  \
	X(UNKNOWN, NULL, "")                                                                       \
	X(RUNNING, "computing", "selected wait")                                                   \
	X(TURN, "waiting for its turn", "not_selected dispatch_stall")                             \
	X(UNITS, "arithmetic units busy", "math_pipe_throttle gmma warpgroup_arrive")              \
	X(MEMORY, "waiting for memory", "long_scoreboard")                                         \
	X(REQUESTS, "too many memory requests", "lg_throttle tex_throttle drain")                  \
	X(SHARED, "shared memory or special functions", "short_scoreboard mio_throttle")           \
	X(BARRIER, "waiting at a barrier", "barrier membar")                                       \
	X(BRANCH, "branching", "branch_resolving")                                                 \
	X(FETCH, "fetching code or constants", "no_instructions no_instruction imc_miss")          \
	X(ASLEEP, "asleep", "sleeping")                                                            \
	X(OTHER, "other stalls", "misc")

enum stall {
#define X(id, words, reasons) STALL_##id,
	STALLS(X)
#undef X
		STALL_COUNT
};

/* NULL for STALL_UNKNOWN. */
static inline const char *stall_words(enum stall stall)
{
	static const char *const words[] = {
#define X(id, words, reasons) words,
		STALLS(X)
#undef X
	};

	return words[stall];
}

/* Nanoseconds of device time. */
struct stall_times {
	uint64_t of[STALL_COUNT];
};

static inline void stalls_add(struct stall_times *sum, const struct stall_times *term)
{
	for (int i = 0; i < STALL_COUNT; i++)
		sum->of[i] += term->of[i];
}

/* The time whose stall is known. */
static inline uint64_t stalls_known(const struct stall_times *times)
{
	uint64_t sum = 0;

	for (int i = STALL_UNKNOWN + 1; i < STALL_COUNT; i++)
		sum += times->of[i];
	return sum;
}

static inline uint64_t stalls_on_memory(const struct stall_times *times)
{
	return times->of[STALL_MEMORY] + times->of[STALL_REQUESTS];
}

/* The stall with the most time. It is unknown if more than half of the time has none. */
static inline enum stall stalls_main(const struct stall_times *times)
{
	int longest = STALL_UNKNOWN + 1;

	for (int i = longest; i < STALL_COUNT; i++)
		longest = times->of[i] > times->of[longest] ? i : longest;
	return stalls_known(times) > times->of[STALL_UNKNOWN] ? longest : STALL_UNKNOWN;
}

#endif
