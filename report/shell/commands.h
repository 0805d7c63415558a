/* The commands of classic pgprof's prompt. */
#ifndef ACCPROF_SHELL_COMMANDS_H
#define ACCPROF_SHELL_COMMANDS_H

#include "report/pgprof/listing.h"
#include "report/views/view.h"

struct session {
	struct report *report;
	struct listing listing;
	VEC(const char *) history;
	struct pool texts; /* the lines and their words */
	bool finished;
};

/* Reads a trace or log, NULL for the newest, and prints the banner. */
int session_load(struct session *session, const char *path, struct error *error);

/* Runs one line as it was typed. */
int session_run(struct session *session, const char *line, struct error *error);

#endif
