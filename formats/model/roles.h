/*
 * What a region is: a role, such as "compute construct", and a paradigm, such as OpenACC. Code that
 * treats several roles alike asks for a flag of the table below, so a new role needs one row.
 * Header only, so that the agent can use it. The numbers are stored in spools and the names in
 * archives: append, never edit.
 */
#ifndef ACCPROF_MODEL_ROLES_H
#define ACCPROF_MODEL_ROLES_H

#include <stdbool.h>
#include <stdint.h>

/* The runtime that an instant is spent in. With RUNTIME_NONE the thread's state gives its class. */
enum runtime { RUNTIME_NONE, RUNTIME_GPU, RUNTIME_MPI, RUNTIME_OMP };

/* The programming model or interface that a region belongs to. */
enum paradigm {
	PARADIGM_NONE,
	PARADIGM_OPENACC,
	PARADIGM_OPENMP,
	PARADIGM_CUDA,
	PARADIGM_MPI,
	PARADIGM_HIP,
	PARADIGM_OPENCL,
	PARADIGM_COUNT
};

enum role_flag {
	IS_FRAME = 1 << 0,       /* a frame of the call stack */
	IS_ROUTINE = 1 << 1,     /* it has a row; other frames are charged to their caller */
	IS_HOST_SITE = 1 << 2,   /* entered and left on a host thread, and timed entry by entry */
	IS_GPU_WORK = 1 << 3,    /* the same on a GPU stream */
	IS_DIRECTIVE = 1 << 4,   /* of OpenACC or OpenMP target */
	IS_REQUEST = 1 << 5,     /* a directive, or a call of its runtime's API */
	IS_OFFLOAD = 1 << 6,     /* a request, or a step inside one */
	IS_COMPUTE = 1 << 7,     /* a compute construct */
	MAY_COPY = 1 << 8,       /* a directive with data clauses */
	IS_USER_CODE = 1 << 9,   /* inside a runtime call, it has its own class of time again */
	IS_MARKER = 1 << 10,     /* it labels a stretch of time, and is no call */
	HAS_HOST_BODY = 1 << 11, /* the user's code runs inside it, and may hold other directives */
	IS_OPENMP = 1 << 12,     /* a construct of OpenMP on the host */
	HAS_VARIABLE = 1 << 13   /* its entries are told apart by variable and direction */
};

#define OFFLOAD_STEP_FLAGS (IS_HOST_SITE | IS_OFFLOAD)
#define REQUEST_FLAGS (OFFLOAD_STEP_FLAGS | IS_REQUEST)
#define DIRECTIVE_FLAGS (REQUEST_FLAGS | IS_DIRECTIVE)

/* X(id, name in archives, runtime, paradigm unless the region has another, flags) */
#define REGION_ROLES(X)                                                                            \
	X(USER, "user", NONE, NONE, IS_FRAME | IS_ROUTINE | IS_USER_CODE)                          \
	/* A third party's code: its GPU work and messages go to the caller. */                    \
	X(LIBRARY, "library", NONE, NONE, IS_FRAME | IS_ROUTINE)                                   \
	/* [start-up], [unattributed] and the like. */                                             \
	X(PSEUDO, "pseudo", NONE, NONE, IS_FRAME | IS_ROUTINE)                                     \
	/* The C, maths and language libraries; the GPU's runtimes and driver; MPI; OpenMP. */     \
	X(SYSTEM_FRAME, "system", NONE, NONE, IS_FRAME)                                            \
	X(GPU_FRAME, "gpu-runtime", GPU, NONE, IS_FRAME)                                           \
	X(MPI_FRAME, "mpi-runtime", MPI, NONE, IS_FRAME)                                           \
	X(OMP_FRAME, "omp-runtime", OMP, NONE, IS_FRAME)                                           \
	X(COMPUTE, "acc-compute", GPU, OPENACC, DIRECTIVE_FLAGS | MAY_COPY | IS_COMPUTE)           \
	X(HOST_COMPUTE, "acc-host-compute", NONE, OPENACC,                                         \
	  DIRECTIVE_FLAGS | MAY_COPY | IS_COMPUTE | HAS_HOST_BODY)                                 \
	X(DATA_ENTER, "acc-data-enter", GPU, OPENACC, DIRECTIVE_FLAGS | MAY_COPY)                  \
	X(DATA_EXIT, "acc-data-exit", GPU, OPENACC, DIRECTIVE_FLAGS | MAY_COPY)                    \
	X(UPDATE, "acc-update", GPU, OPENACC, DIRECTIVE_FLAGS | MAY_COPY)                          \
	X(WAIT, "acc-wait", GPU, OPENACC, DIRECTIVE_FLAGS)                                         \
	/* acc_copyin, acc_init and so on. */                                                      \
	X(OFFLOAD_API, "acc-api", GPU, OPENACC, REQUEST_FLAGS)                                     \
	/* Inside a request: an upload, a launch. */                                               \
	X(OFFLOAD_STEP, "acc-detail", GPU, OPENACC, OFFLOAD_STEP_FLAGS)                            \
	X(GPU_API, "gpu-api", GPU, CUDA, IS_HOST_SITE)                                             \
	/* Its time is the row [GPU start-up]. */                                                  \
	X(GPU_STARTUP, "gpu-startup", GPU, CUDA, IS_HOST_SITE)                                     \
	X(MPI_CALL, "mpi-call", MPI, MPI, IS_HOST_SITE)                                            \
	/* An NVTX range; the entry and exit of the routine that is its parent. */                 \
	X(RANGE, "range", NONE, NONE, IS_HOST_SITE | IS_MARKER)                                    \
	X(TIMED_CALL, "timed-call", NONE, NONE, IS_HOST_SITE | IS_MARKER)                          \
	X(KERNEL, "kernel", NONE, CUDA, IS_GPU_WORK)                                               \
	X(COPY, "copy", NONE, CUDA, IS_GPU_WORK | HAS_VARIABLE)                                    \
	X(MEMSET, "memset", NONE, CUDA, IS_GPU_WORK)                                               \
	/* From other tools: a parallel region, loop or task; a barrier; the tool's own work. */   \
	X(OMP_BODY, "omp-body", NONE, OPENMP, IS_OPENMP | IS_USER_CODE)                            \
	X(OMP_WAIT, "omp-wait", OMP, OPENMP, IS_OPENMP)                                            \
	X(TOOL, "tool", NONE, NONE, 0)                                                             \
	/* It takes no time, and only tells of one variable. Its name says what. */                \
	X(DATA_ITEM, "data-item", NONE, NONE, IS_HOST_SITE | HAS_VARIABLE)

#define ITEM_PREDICTED "[predicted copy]" /* a GPU run would make this copy */
#define ITEM_PACKED "[packed copy]"       /* the next copy holds this variable among others */
#define ITEM_HELD "[device memory]"       /* it was allocated when the device's peak came */

enum region_role {
#define X(id, name, runtime, paradigm, flags) REGION_##id,
	REGION_ROLES(X)
#undef X
		REGION_ROLE_COUNT
};

/* The pattern of communication of an MPI call. */
enum action {
	ACTION_OTHER,
	ACTION_POINT_TO_POINT,
	ACTION_BARRIER,
	ACTION_ONE_TO_ALL,
	ACTION_ALL_TO_ONE,
	ACTION_ALL_TO_ALL,
	ACTION_COLLECTIVE,
	ACTION_ONE_SIDED,
	ACTION_FILE,
	ACTION_COUNT
};

/* What sets a region apart from others of its role. They are not stored: see names/traits.h. */
enum trait {
	/* Calls of the GPU's driver and runtimes, and the steps of a directive. */
	TRAIT_LAUNCHES = 1 << 0,
	TRAIT_COPIES = 1 << 1, /* in the direction of the next three, if it has one of them */
	TRAIT_TO_DEVICE = 1 << 2,
	TRAIT_TO_HOST = 1 << 3,
	TRAIT_ON_DEVICE = 1 << 4,
	TRAIT_ASYNC = 1 << 5, /* it returns before its work is done */
	TRAIT_WAITS = 1 << 6,
	TRAIT_ALLOCATES = 1 << 7,
	TRAIT_FREES = 1 << 8,
	TRAIT_MAPS = 1 << 9,    /* it changes which host data is present on the device */
	TRAIT_TARGET = 1 << 10, /* an OpenMP target construct that is known only as a call */
	/* A data construct as one region: its entry, its body and its exit. */
	TRAIT_SPANS_BODY = 1 << 11,
	/* A kernel that the compiler added to finish a reduction. */
	TRAIT_REDUCTION = 1 << 12,
	/* MPI calls. */
	TRAIT_STARTS_MPI = 1 << 13,
	TRAIT_PROBES = 1 << 14, /* it blocks until a message is there */
	TRAIT_NEIGHBOURHOOD = 1 << 15,
	/* Of files: system frames, which may have TRAIT_ALLOCATES instead; libraries; MPI. */
	TRAIT_INPUT_OUTPUT = 1 << 16,
	/* The pseudo-routine that holds time with no routine above it. */
	TRAIT_UNATTRIBUTED = 1 << 17,
	/* The one that holds the kernels' time that is on no line. */
	TRAIT_DEVICE_CODE = 1 << 18,
	/* The system frame that stands for the recorder's own work. */
	TRAIT_RECORDING = 1 << 19,
	/* The one that stands for waiting for a page of managed memory. */
	TRAIT_MIGRATION = 1 << 20,
	/* Data items; one with neither is part of a packed copy. */
	TRAIT_PREDICTED = 1 << 21,
	TRAIT_HELD = 1 << 22,
	/* Migration that was not followed, and is reckoned from the host's page faults. */
	TRAIT_ESTIMATED = 1 << 23,
	/* System frames: one that converts text in memory, as sprintf does. */
	TRAIT_FORMATS = 1 << 24,
	/* One whose name does not say which call it serves, as after a tail call. */
	TRAIT_INNER = 1 << 25,
	/* MPI_Finalize, and the calls that destroy a GPU's context. */
	TRAIT_ENDS_RUNTIME = 1 << 26,
	/* An MPI call that waits for other ranks, although no event says for which. */
	TRAIT_MEETS = 1 << 27,
	/* System frames that wait for another thread, and for a child process. */
	TRAIT_JOINS = 1 << 28,
	TRAIT_REAPS = 1 << 29,
};

struct role_row {
	uint8_t runtime, paradigm;
	uint16_t flags;
};

static inline const struct role_row *role_row(enum region_role role)
{
	static const struct role_row rows[] = {
#define X(id, name, runtime, paradigm, flags) { RUNTIME_##runtime, PARADIGM_##paradigm, flags },
		REGION_ROLES(X)
#undef X
	};

	return &rows[role];
}

/* Whether it has any of the flags. */
static inline bool role_is(enum region_role role, unsigned flags)
{
	return role_row(role)->flags & flags;
}

/*
 * While a thread is in an entered region that has a runtime, its time is clocked, not sampled: it
 * is exact, it belongs to the outermost such region, and no sample covers it.
 */
static inline enum runtime role_runtime(enum region_role role)
{
	return role_row(role)->runtime;
}

/* The directive in ACC_NOTIFY's "Enter" and "Leave" lines, or NULL if it has none. */
static inline const char *role_notify_word(enum region_role role)
{
	static const char *const words[REGION_ROLE_COUNT] = {
		[REGION_COMPUTE] = "compute",       [REGION_HOST_COMPUTE] = "compute",
		[REGION_DATA_ENTER] = "enter data", [REGION_DATA_EXIT] = "exit data",
		[REGION_UPDATE] = "update",
	};

	return words[role];
}

#endif
