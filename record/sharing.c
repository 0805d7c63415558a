/*
 * Each rank looks for the folder of the next. That one may only be late, so its absence counts
 * once MPI_Init has returned, which takes all ranks, or after a while on a disk of this host's own.
 */
#include "record/sharing.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

#include "formats/base/clock.h"
#include "formats/base/folders.h"
#include "formats/base/order.h"
#include "formats/base/text.h"
#include "formats/spool/reader.h"
#include "record/common/local_disk.h"

#define MILLISECOND UINT64_C(1000000)
#define FIRST_PAUSE (100 * MILLISECOND)
#define LONGEST_PAUSE (8000 * MILLISECOND)
#define PATIENCE (3000 * MILLISECOND)

static struct {
	const struct recording *recording;
	char *command; /* that gathers */
	pthread_t thread;
	sem_t ended;
} watch;

/* Opening a folder makes NFS forget which names were missing from it. */
static bool has_joined(const char *run, unsigned rank)
{
	char *group = run_group_folder(run, rank), *own = run_rank_folder(run, rank);
	bool found = folder_has_file_now(run, ".") && folder_has_file_now(group, ".") &&
	             folder_has(own, ".");

	free(group);
	free(own);
	return found;
}

static bool look_for_mpi(void *found, const char *path)
{
	int file = text_ends_with(path, SPOOL_SUFFIX) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	struct spool_header header;
	struct error ignored;

	if (file < 0)
		return true;
	*(bool *)found = !spool_read_header(file, path, &header, &ignored) &&
	                 header.mpi_ranks == watch.recording->place.ranks;
	close(file);
	return !*(bool *)found;
}

static bool has_started_mpi(const struct recording *recording)
{
	char *own = run_rank_folder(recording->run, recording->place.rank);
	bool found = false;

	run_walk(own, look_for_mpi, &found);
	free(own);
	return found;
}

static bool is_on_own_disk(const struct recording *recording)
{
	struct statfs system;

	return recording->place.hosts > 1 && !statfs(recording->run, &system) &&
	       is_local_disk(&system);
}

/* One rank speaks for the job: the first to notice among those that see rank 0. */
static void tell(const struct recording *recording, unsigned missing)
{
	if (!has_joined(recording->run, 0) || folder_create_once(recording->run, "told"))
		return;
	say("rank %u is not recording into this host's %s. If the hosts do not share that folder, "
	    "each keeps its own part",
	    missing, recording->directory);
	say("to gather the parts afterwards, from a folder that they do share: %s", watch.command);
}

/* Returns whether the program has ended. */
static bool pause_for(uint64_t length)
{
	uint64_t until = clock_ns(CLOCK_REALTIME) + length;

	return !sem_timedwait(&watch.ended,
	                      &(struct timespec){ until / 1000000000, until % 1000000000 });
}

static void *look(void *unused)
{
	const struct recording *recording = watch.recording;
	unsigned next = (recording->place.rank + 1) % recording->place.ranks;
	uint64_t begin = clock_ns(CLOCK_MONOTONIC), pause = FIRST_PAUSE;
	bool ended = pause_for(pause);

	while (!has_joined(recording->run, next)) {
		bool is_suspect = is_on_own_disk(recording);

		if (has_started_mpi(recording) ||
		    (is_suspect && clock_ns(CLOCK_MONOTONIC) - begin >= PATIENCE)) {
			if (!has_joined(recording->run, next))
				tell(recording, next);
			break;
		}
		if (ended && !is_suspect)
			break;
		pause = is_suspect ? FIRST_PAUSE : MIN(2 * pause, LONGEST_PAUSE);
		ended |= pause_for(pause);
	}
	return NULL;
}

/* Where earlier runs have taken other names on some hosts, only the link leads to this one on all.
 */
static char *gathering_source(const struct recording *recording)
{
	char *path = realpath(recording->output ?: ".", NULL);
	char *source = recording->output
	                       ? mem_strdup(path ?: recording->output)
	                       : mem_format("%s/" RUN_NAME_LINK "%s", path ?: ".", recording->id);
	char *word = text_shell_path(source), *name = text_shell_path(recording->directory);
	char *words = recording->output ? mem_strdup(word) : mem_format("-o %s %s", name, word);

	free(name);
	free(word);
	free(source);
	free(path);
	return words;
}

static char *gathering_command(const struct recording *recording)
{
	const char *hosts = getenv("SLURM_STEP_NODELIST"), *count = getenv("SLURM_STEP_NUM_NODES");
	char *word = gathering_source(recording);
	char *list = text_shell_word(hosts ?: ""), *command;

	/* Under mpirun, a step holds only the hosts other than its own. */
	if (hosts && count && launcher_number("SLURM_STEP_NUM_TASKS") == recording->place.ranks)
		command = mem_format("srun -N%s -n%s -w %s accrecord --gather %s", count, count,
		                     list, word);
	else
		command = mem_format("run on each host: accrecord --gather %s", word);
	free(list);
	free(word);
	return command;
}

void sharing_watch(const struct recording *recording)
{
	sigset_t all, mask;

	if (!recording->is_rank || recording->place.ranks < 2 || recording->place.hosts == 1)
		return;
	watch.recording = recording;
	watch.command = gathering_command(recording);
	sem_init(&watch.ended, 0, 0);
	/* Signals are for the main thread to pass on. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &mask);
	if (pthread_create(&watch.thread, NULL, look, NULL))
		watch.recording = NULL;
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void sharing_conclude(void)
{
	if (!watch.recording)
		return;
	sem_post(&watch.ended);
	pthread_join(watch.thread, NULL);
}
