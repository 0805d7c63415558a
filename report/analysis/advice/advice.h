/* What to do next: findings ranked by the time at stake. docs/advice.md describes each kind. */
#ifndef ACCPROF_ADVICE_ADVICE_H
#define ACCPROF_ADVICE_ADVICE_H

#include "report/analysis/waits/communication.h"

/* X(id, name in reports) */
#define FINDING_KINDS(X)                                                                           \
	X(PORT_NEXT, "port-next")                                                                  \
	X(ARRAY_TEMPORARY, "array-temporary")                                                      \
	X(REPEATED_TRANSFER, "repeated-transfer")                                                  \
	X(MIGRATION, "migration")                                                                  \
	X(ALLOCATION_CHURN, "allocation-churn")                                                    \
	X(HOST_FALLBACK, "host-fallback")                                                          \
	X(SERIAL_KERNEL, "serial-kernel")                                                          \
	X(SLOW_REDUCTION, "slow-reduction")                                                        \
	X(FEW_GANGS, "few-gangs")                                                                  \
	X(NO_VECTOR_LOOP, "no-vector-loop")                                                        \
	X(STRIDED_ACCESS, "strided-access")                                                        \
	X(REGISTER_SPILLS, "register-spills")                                                      \
	X(HOT_KERNEL, "hot-kernel")                                                                \
	X(LAUNCH_BOUND, "launch-bound")                                                            \
	X(ASYNC_WAITED_AT_ONCE, "async-waited-at-once")                                            \
	X(SHARED_GPU, "shared-gpu")                                                                \
	X(PAGEABLE_TRANSFER, "pageable-transfer")                                                  \
	X(GPU_IDLE, "gpu-idle")                                                                    \
	X(HALO_STAGING, "halo-staging")                                                            \
	X(LATE_SENDER, "late-sender")                                                              \
	X(IMBALANCE, "imbalance")

enum finding_kind {
#define X(id, name) FINDING_##id,
	FINDING_KINDS(X)
#undef X
		FINDING_KIND_COUNT
};

/* Texts are never NULL, and may hold any bytes that the trace's names do. */
struct finding {
	const struct site *site; /* NULL unless it is about one */
	enum finding_kind kind;
	uint32_t routine; /* in the profile */
	uint32_t line;    /* or 0 */
	const char *file;
	uint64_t cost;               /* nanoseconds of the run's elapsed time that are at stake */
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
 * Every kind that the data supports. With NULL for the last two, only those that need no events.
 * The profile must outlive the result.
 */
struct advice *advice_find(const struct profile *profile, struct surveyor *surveyor,
                           const struct communication *communication);
void advice_free(struct advice *advice); /* accepts NULL */

const char *finding_kind_name(enum finding_kind kind);

#endif
