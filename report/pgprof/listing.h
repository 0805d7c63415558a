/* Classic pgprof's table of routines, with the settings that its commands change. */
#ifndef ACCPROF_PGPROF_LISTING_H
#define ACCPROF_PGPROF_LISTING_H

#include "report/analysis/profile/profile.h"

/* X(id, name in commands, first line of the title, second line), in the order of the columns. */
#define LISTING_FIELDS(X)                                                                          \
	X(CALLS, "calls", "", "Calls")                                                             \
	X(TIME_PER_CALL, "time/call", "Time/Call", "(msecs)")                                      \
	X(TIME, "time", "", "Time")                                                                \
	X(COST, "cost", "", "Cost")                                                                \
	X(REGION, "region", "Region", "Time")                                                      \
	X(KERNEL, "kernel", "Kernel", "Time")                                                      \
	X(MESSAGES, "msgs", "", "Messages")                                                        \
	X(MESSAGES_SENT, "msgs_sent", "Messages", "Sent")                                          \
	X(MESSAGES_RECEIVED, "msgs_recv", "Messages", "Received")                                  \
	X(BYTES, "bytes", "", "Bytes")                                                             \
	X(BYTES_SENT, "bytes_sent", "Bytes", "Sent")                                               \
	X(BYTES_RECEIVED, "bytes_recv", "Bytes", "Received")                                       \
	X(NAME, "name", "Routine", "Name")                                                         \
	X(FILE, "file", "Source", "File")                                                          \
	X(LINE, "line", "Line", "No.")

enum listing_field {
#define X(id, name, top, bottom) FIELD_##id,
	LISTING_FIELDS(X)
#undef X
		FIELD_COUNT
};

/* Over processes; the last two are the figure of the chosen process, and of its chosen thread. */
enum statistic { STAT_MAX, STAT_AVG, STAT_MIN, STAT_PROCESS, STAT_THREAD, STAT_COUNT };

extern const char *const listing_field_names[FIELD_COUNT];
extern const char *const statistic_names[STAT_COUNT];

struct listing {
	const struct profile *profile;
	const char *datafile;
	bool shown[FIELD_COUNT];
	bool statistics[STAT_COUNT]; /* further columns of time */
	bool raw_times;              /* seconds rather than percentages */
	enum listing_field sort_field;
	enum statistic sort_statistic;
	enum listing_field select_field; /* FIELD_COUNT selects all */
	double cutoff;                   /* a percentage for times, otherwise a number */
	uint32_t process;                /* in the trace, or TRACE_NONE for all */
	uint32_t thread;                 /* its number in that process, or TRACE_NONE for all */
};

/* What a profile needs for a listing to choose processes and threads. */
struct profile_request listing_request(void);

/* pgprof's defaults, with messages and bytes wherever MPI was measured. */
struct listing listing_of(const struct profile *profile, const char *datafile);

void listing_print(FILE *out, const struct listing *listing);
void listing_print_lines(FILE *out, const struct listing *listing, uint32_t routine);

/* Function, Seconds, Region Time and Kernel Device Time, as pgprof's window exported them. */
void listing_export(FILE *out, const struct profile *profile);

#endif
