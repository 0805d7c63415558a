/*
 * Who can be compared with whom. A cohort is the ranks of one program that ran at the same time:
 * an ordinary job is one, coupled programs are one each, and so is each step of a script.
 */
#ifndef ACCPROF_PROFILE_COHORTS_H
#define ACCPROF_PROFILE_COHORTS_H

#include "formats/model/trace.h"

/* One rank's part in a cohort: a process, with those that it forked while it lived. */
struct member {
	uint32_t cohort;
	uint32_t program_process,
		rank_process; /* the first process of its program, and of its rank */
};

struct cohorts {
	VEC(struct member) members;
	uint32_t *member_of; /* by process */
	uint32_t count;
};

/* Processes whose programs or lifetimes the trace does not give are taken to be alike. */
struct cohorts cohorts_find(const struct trace *trace);
void cohorts_free(struct cohorts *cohorts);

/* The path of its executable, or its name, or "". */
const char *process_program(const struct trace *trace, const struct process *process);

#endif
