/* A process's place in a parallel job, by its launcher's variables. For accrecord and agent. */
#ifndef ACCPROF_COMMON_LAUNCHER_VARIABLES_H
#define ACCPROF_COMMON_LAUNCHER_VARIABLES_H

#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

struct launcher_place {
	unsigned rank;
	unsigned ranks; /* 0 if the launcher does not say */
};

/*
 * A batch script has a task's variables but no step. The shell of `srun --pty` has both, and a
 * terminal, which the tasks of a further srun lack although they inherit SLURM_PTY_PORT.
 */
static inline bool launcher_is_slurm_shell(void)
{
	int terminal;

	if (getenv("SLURM_JOB_NAME") && !getenv("SLURM_STEP_ID"))
		return true;
	terminal =
		getenv("SLURM_PTY_PORT") ? open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
	return terminal >= 0 && !close(terminal);
}

/* False outside a parallel job. */
static inline bool launcher_place(struct launcher_place *place)
{
	/* The innermost launcher first. */
	static const struct {
		const char *rank, *ranks;
		bool ranks_optional;
	} launchers[] = {
		{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", false },
		{ "PMI_RANK", "PMI_SIZE", false },
		{ "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", false },
		{ "FLUX_TASK_RANK", "FLUX_JOB_SIZE", false },
		{ "PALS_RANKID", "PALS_NRANKS", true },
		{ "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", false },
		{ "PMIX_RANK", "PMIX_SIZE", true },
		{ "SLURM_PROCID", "SLURM_NTASKS", false },
	};

	for (size_t i = 0; i < sizeof(launchers) / sizeof(*launchers); i++) {
		const char *rank = getenv(launchers[i].rank), *ranks = getenv(launchers[i].ranks);

		if (!rank || (!ranks && !launchers[i].ranks_optional))
			continue;
		if (*launchers[i].rank == 'S' && launcher_is_slurm_shell())
			continue;
		place->rank = strtoul(rank, NULL, 10);
		place->ranks = ranks ? strtoul(ranks, NULL, 10) : 0;
		return true;
	}
	return false;
}

#endif
