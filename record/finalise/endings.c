#include "record/finalise/endings.h"

#include <errno.h>
#include <stdio.h>
#include <sys/wait.h>

#include "formats/base/folders.h"
#include "record/finalise/runs.h"

/*
 * A knock-out tournament. Two neighbours each try to create one file, and the second goes on to
 * meet the second of the next pair. So a rank makes two attempts on average, and one rank is left.
 */
static int play(const char *run, unsigned rank, unsigned ranks, bool *is_last)
{
	char *group = run_group_folder(run, rank), name[32];
	int cause = EEXIST;

	for (unsigned round = 0; cause == EEXIST && UINT64_C(1) << round < ranks; round++) {
		if (((rank >> round) ^ 1) << round >= ranks)
			continue; /* it has no neighbour in this round */
		snprintf(name, sizeof(name), "met.%u.%u", round, rank >> round >> 1);
		cause = folder_create_once(round < RUN_GROUP_BITS ? group : run, name);
	}
	free(group);
	*is_last = cause == EEXIST;
	return *is_last ? 0 : cause;
}

int endings_mark(const char *run, unsigned rank, unsigned ranks, int wait_status, bool *is_last)
{
	char *folder = run_rank_folder(run, rank), name[48];
	int cause;

	*is_last = false;
	snprintf(name, sizeof(name), ENDING_PREFIX "%u.%d", rank, wait_status);
	cause = folder_create_once(folder, name);
	free(folder);
	return cause || rank >= ranks ? cause : play(run, rank, ranks, is_last);
}

/* A launcher ends the other ranks with these signals when one has failed. */
static bool was_told_to_end(int wait_status)
{
	return WIFSIGNALED(wait_status) &&
	       (WTERMSIG(wait_status) == SIGTERM || WTERMSIG(wait_status) == SIGKILL);
}

static bool tells_more(unsigned rank, int wait_status, const struct endings *so_far)
{
	bool told = was_told_to_end(wait_status);

	if (!so_far->wait_status)
		return true;
	return told == was_told_to_end(so_far->wait_status) ? rank < so_far->failed_rank : !told;
}

void endings_add(struct endings *endings, const char *name)
{
	unsigned rank;
	int wait_status;

	if (sscanf(name, ENDING_PREFIX "%u.%d", &rank, &wait_status) != 2)
		return;
	endings->count++;
	if (wait_status && tells_more(rank, wait_status, endings)) {
		endings->failed_rank = rank;
		endings->wait_status = wait_status;
	}
}
