/* A process's place in a parallel job, by its launcher's variables. For accrecord and agent. */
#ifndef ACCPROF_COMMON_LAUNCHER_VARIABLES_H
#define ACCPROF_COMMON_LAUNCHER_VARIABLES_H

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/common/environment.h"

struct launcher_place {
	unsigned rank;
	unsigned ranks; /* 0 if the launcher does not say */
	unsigned hosts; /* at least so many; likewise */
};

static inline unsigned launcher_number(const char *variable)
{
	const char *text = getenv(variable);

	return text ? strtoul(text, NULL, 10) : 0;
}

struct launcher_step {
	char name[32];
};

static inline struct launcher_step launcher_slurm_step(void)
{
	struct launcher_step step;

	snprintf(step.name, sizeof(step.name), "%u.%u", launcher_number("SLURM_JOB_ID"),
	         launcher_number("SLURM_STEP_ID"));
	return step;
}

/*
 * A batch script has a task's variables but no step. The shell of `srun --pty` has both, and a
 * terminal, which the tasks of a further srun lack although they inherit SLURM_PTY_PORT. The first
 * task of `srun --pty -n 4 accrecord` has it too, but no job control has moved it to another group.
 * The agent takes accrecord's word for it.
 */
static inline bool launcher_is_slurm_shell(const char *rank_variable)
{
	int terminal;

	if (getenv("SLURM_JOB_NAME") && !getenv("SLURM_STEP_ID"))
		return !strcmp(rank_variable, "SLURM_PROCID");
	if (getenv(ENV_SPOOL))
		return !strcmp(getenv(ENV_SHELL) ?: "", launcher_slurm_step().name);
	if (!getenv("SLURM_PTY_PORT") || (launcher_number("SLURM_STEP_NUM_TASKS") > 1 &&
	                                  launcher_number("SLURM_TASK_PID") == (unsigned)getpgrp()))
		return false;
	terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	return terminal >= 0 && !close(terminal);
}

static inline unsigned launcher_hosts(const char *local_ranks, unsigned ranks)
{
	unsigned local = local_ranks ? launcher_number(local_ranks) : 0;

	if (getenv(ENV_APART))
		return 1;
	return local && ranks ? 1 + (local < ranks) : launcher_number("SLURM_STEP_NUM_NODES");
}

/* False outside a parallel job. */
static inline bool launcher_place(struct launcher_place *place)
{
	/* The innermost launcher first. Slurm sets some of the others' variables, for PMI's sake.
	 */
	static const struct {
		const char *rank, *ranks, *local_ranks;
		bool ranks_optional, by_slurm;
	} launchers[] = {
		{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE",
		  false, false },
		{ "PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS", false, true },
		{ "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_SIZE", false,
		  false },
		{ "FLUX_TASK_RANK", "FLUX_JOB_SIZE", NULL, false, false },
		{ "PALS_RANKID", "PALS_NRANKS", "PALS_LOCAL_SIZE", true, false },
		{ "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", NULL, false, true },
		{ "PMIX_RANK", "PMIX_SIZE", NULL, true, true },
		{ "SLURM_PROCID", "SLURM_NTASKS", NULL, false, true },
	};

	for (size_t i = 0; i < sizeof(launchers) / sizeof(*launchers); i++) {
		const char *local_ranks = launchers[i].local_ranks;

		if (!getenv(launchers[i].rank) ||
		    (!getenv(launchers[i].ranks) && !launchers[i].ranks_optional))
			continue;
		if (launchers[i].by_slurm && !(local_ranks && getenv(local_ranks)) &&
		    launcher_is_slurm_shell(launchers[i].rank))
			continue;
		place->rank = launcher_number(launchers[i].rank);
		place->ranks = launcher_number(launchers[i].ranks);
		place->hosts = launcher_hosts(local_ranks, place->ranks);
		return true;
	}
	return false;
}

#endif
