/* What to do next: findings ranked by the time at stake. docs/advice.md describes each kind. */
#ifndef ACCPROF_ADVICE_ADVICE_H
#define ACCPROF_ADVICE_ADVICE_H

#include "report/analysis/overview/overview.h"

/* Which time a kind of finding would save, and so must be on the critical path. */
enum stake {
	STAKE_KERNEL,
	STAKE_CALLS,     /* the calls, copies and launches of its operations */
	STAKE_OPERATION, /* those and their kernels */
	STAKE_ESTIMATED, /* waiting or idling, which is on no path: its finder's figure stands */
	STAKE_START_UP,  /* in no loop; its finder's figure stands */
	STAKE_WEIGHED,   /* its finder has reckoned with the path and the main loop */
};

/* X(id, name in reports, stake) */
#define FINDING_KINDS(X)                                                                           \
	X(PORT_NEXT, "port-next", WEIGHED)                                                         \
	X(ARRAY_TEMPORARY, "array-temporary", WEIGHED)                                             \
	X(REPEATED_TRANSFER, "repeated-transfer", CALLS)                                           \
	X(MIGRATION, "migration", ESTIMATED)                                                       \
	X(ALLOCATION_CHURN, "allocation-churn", CALLS)                                             \
	X(HOST_FALLBACK, "host-fallback", ESTIMATED)                                               \
	X(SERIAL_KERNEL, "serial-kernel", KERNEL)                                                  \
	X(SLOW_REDUCTION, "slow-reduction", KERNEL)                                                \
	X(FEW_GANGS, "few-gangs", KERNEL)                                                          \
	X(NO_VECTOR_LOOP, "no-vector-loop", KERNEL)                                                \
	X(STRIDED_ACCESS, "strided-access", KERNEL)                                                \
	X(REGISTER_SPILLS, "register-spills", KERNEL)                                              \
	X(HOT_KERNEL, "hot-kernel", KERNEL)                                                        \
	X(LAUNCH_BOUND, "launch-bound", CALLS)                                                     \
	X(ASYNC_WAITED_AT_ONCE, "async-waited-at-once", OPERATION)                                 \
	X(ASYNC_OVERHEAD, "async-overhead", CALLS)                                                 \
	X(JIT_COMPILATION, "jit-compilation", START_UP)                                            \
	X(SHARED_GPU, "shared-gpu", ESTIMATED)                                                     \
	X(PAGEABLE_TRANSFER, "pageable-transfer", CALLS)                                           \
	X(GPU_IDLE, "gpu-idle", ESTIMATED)                                                         \
	X(HALO_STAGING, "halo-staging", CALLS)                                                     \
	X(LATE_SENDER, "late-sender", ESTIMATED)                                                   \
	X(IMBALANCE, "imbalance", ESTIMATED)

enum finding_kind {
#define X(id, name, stake) FINDING_##id,
	FINDING_KINDS(X)
#undef X
		FINDING_KIND_COUNT
};

/* Whether a finding's cost grows with the steps of the main loop. */
enum recurrence { RECURRENCE_UNKNOWN, HAPPENS_EACH_STEP, HAPPENS_ONCE };

/* Texts are never NULL, and may hold any bytes that the trace's names do. */
struct finding {
	const struct site *site; /* NULL unless it is about one */
	enum finding_kind kind;
	uint32_t routine; /* in the profile */
	uint32_t line;    /* or 0 */
	const char *file;
	uint64_t cost;        /* nanoseconds of the run's elapsed time that are at stake */
	double share_in_loop; /* of that */
	enum recurrence recurrence;
	bool predicted;              /* for a GPU run, from a run on the host fallback */
	uint64_t to_device, to_host; /* bytes of the copies it is about, or NOT_MEASURED */
	/* Whole sentences: what was seen, and what to try. */
	const char *evidence, *change;
	const char *code; /* lines of Fortran or C that show the change, or "" */
};

struct advice {
	VEC(struct finding) findings; /* the costliest first */
	VEC(const char *) gaps;       /* sentences: what could not be looked for, and why */
	const char
		*largest; /* a sentence on the run's largest cost, unless a finding has it; or "" */
	struct pool texts;
};

struct surveyor;

/*
 * Every kind that the data supports. With NULL for the last three, only those that need no events.
 * The profile must outlive the result.
 */
struct advice *advice_find(const struct profile *profile, struct surveyor *surveyor,
                           const struct communication *communication,
                           const struct overview *overview);
void advice_free(struct advice *advice); /* accepts NULL */

const char *finding_kind_name(enum finding_kind kind);

#endif
