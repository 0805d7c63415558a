/* One run of accrecord, and the way in for features that bring their own options. */
#ifndef ACCPROF_RECORD_RECORDING_H
#define ACCPROF_RECORD_RECORDING_H

#include "formats/base/options.h"
#include "record/common/exit_status.h"
#include "record/common/launcher_variables.h"
#include "record/finalise/runs.h"

struct recording {
	const char *output; /* -o, or NULL */
	bool force, quiet, paused, summary;
	uint64_t rate, delay, duration, max_size;
	uint64_t timeout; /* nanoseconds after which the program is sent SIGTERM, or 0 */

	char **command; /* the program and its arguments */
	char *program;  /* where it was found */
	bool is_rank;   /* accrecord itself was started by a parallel launcher */
	struct launcher_place place;
	char id[RUN_ID_SIZE]; /* equal in all ranks */
	char *directory;      /* the trace, as the user would type it */
	char *run;            /* the run's folder in it */
	int wait_status;
};

/* Each hook may be NULL. */
struct extension {
	struct option_table options;
	/*
	 * Does a job in place of recording, if asked to: returns the exit status, or -1 if not.
	 * A status above 0 comes with an error.
	 */
	int (*instead)(struct recording *recording, struct error *error);
	/* The program was found. May change the settings and set the agent's variables. */
	int (*prepare)(struct recording *recording, struct error *error);
	/* In the one process that made the archive. Returning -1 makes accrecord's status 125. */
	int (*conclude)(const struct recording *recording, struct error *error);
};

/* X(name) for each `const struct extension name##_extension`, in the order of --help. */
#define EXTENSIONS(X)                                                                              \
	X(time_calls)                                                                              \
	X(own_code) X(finalise) X(gather) X(gpu) X(pgi_variables) X(pgprof) X(printouts) X(refusals)

#define X(name) extern const struct extension name##_extension;
EXTENSIONS(X)
#undef X

/* accrecord's last lines. */
void exit_summary_print(const struct recording *recording);

/* `accrecord --resolve`: answers until the input ends. Returns the exit status. */
int resolve_serve(void);

#endif
