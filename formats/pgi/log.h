/*
 * Results saved from PGI's and NVIDIA's tools, found by content among whatever else a file holds.
 * They are totals rather than events. What is damaged is left out, with a warning that gives its
 * line.
 */
#ifndef ACCPROF_PGI_LOG_H
#define ACCPROF_PGI_LOG_H

#include "formats/base/pool.h"
#include "formats/pgi/cpu_tree.h"
#include "formats/pgi/lines.h"
#include "formats/pgi/summary.h"
#include "formats/pgi/timing.h"

struct line_total {
	uint32_t line;
	double seconds;
};

/* A routine in pgprof.out or in the exported table. What the file lacks is NAN. */
struct routine_total {
	const char *name, *file;
	uint32_t process, line;
	double calls, seconds, inclusive_seconds, region_seconds, kernel_seconds;
	VEC(struct line_total) lines;
};

struct pgi_log {
	struct pool strings;
	const char *path;
	const char *command;         /* of the program, or "" */
	VEC(uint32_t) process_ranks; /* by process: the launcher's label, or LOG_NO_RANK */
	VEC(struct timing_block) timings;
	VEC(struct summary) summaries;
	VEC(struct cpu_tree) cpu_trees;
	VEC(struct routine_total) totals;
	VEC(const char *) warnings;
	uint32_t damages;
	uint32_t nsys_header_line; /* the last that looks like one, or 0: for a log with no figures
	                            */
	size_t kept_bytes;         /* in the vectors */
};

/* A process's rank: its label, or else its place in the file. */
static inline uint32_t pgi_log_rank(const struct pgi_log *log, uint32_t process)
{
	uint32_t label = log->process_ranks.items[process];

	return label == LOG_NO_RANK ? process : label;
}

/* Fails if nothing sound was found. The log starts zeroed, and is freed in either case. */
int pgi_log_read(struct pgi_log *log, const char *path, struct error *error);
void pgi_log_free(struct pgi_log *log);

#endif
