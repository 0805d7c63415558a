#include "record/finalise/process_table.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "formats/base/order.h"
#include "formats/base/text.h"
#include "record/common/process_state.h"

/* A process on another host is taken to be running if it gave a sign of life this recently. */
#define FRESH_NS (UINT64_C(10) * 1000000000)
#define RANK_LIMIT (UINT32_C(1) << 24)

bool is_this_boot(const struct spool_header *header)
{
	return *boot_id() && starts_with(header->boot_id, boot_id());
}

/* The writer's lock tells, but may not reach across hosts or exist on this file system. */
static bool is_live(int fd, const struct spool_header *header, bool ended)
{
	const struct spool_clock_pair *clocks = &header->last_clocks;
	struct timespec now;

	/* What it became may not have opened a spool yet. */
	if (header->state == SPOOL_REPLACED)
		return is_this_boot(header) && process_is_alive((pid_t)header->pid, header->alive);
	if (header->state == SPOOL_EXITED)
		return false;
	if (flock(fd, LOCK_EX | LOCK_NB) == 0) {
		if (is_this_boot(header))
			return false;
	} else if (errno == EWOULDBLOCK) {
		return true;
	}
	clock_gettime(CLOCK_REALTIME, &now);
	return !ended && clocks->realtime + (header->alive - clocks->monotonic) + FRESH_NS >
	                         (uint64_t)now.tv_sec * 1000000000;
}

/* NFS gives an exclusive lock only on a file that is open for writing. */
static int open_to_lock(const char *path)
{
	int fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);

	return fd >= 0 ? fd : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

static void add_process(struct process_table *table, const char *path, uint32_t rank, bool ended)
{
	struct spooled process = { .path = path };
	int fd = open_to_lock(path);
	struct error error;

	if (fd < 0)
		error_format(&error, "cannot read %s: %s", path, strerror(errno));
	if (fd < 0 || spool_read_header(fd, path, &process.header, &error)) {
		vec_push(&table->problems, pool_intern(&table->texts, error.text));
	} else if (rank == SPOOL_NO_RANK ||
	           (process.header.rank == rank && !process.header.world)) {
		process.live = is_live(fd, &process.header, ended);
		/* It may have ended in good order since its header was read. */
		if (!process.live && process.header.state == SPOOL_RUNNING)
			spool_read_header(fd, path, &process.header, &error);
		vec_push(&table->processes, process);
	}
	if (fd >= 0)
		close(fd);
}

static uint32_t count_ranks(const struct process_table *table, uint64_t world)
{
	uint32_t by_mpi = 0, by_launcher = 0;

	vec_each (process, &table->processes) {
		if (process->header.world != world || process->launcher)
			continue;
		by_mpi = MAX(by_mpi, process->header.mpi_ranks);
		by_launcher = MAX(by_launcher, process->header.ranks);
	}
	return by_mpi ? by_mpi : by_launcher;
}

static const struct spooled *earliest_unnumbered(const struct process_table *table)
{
	const struct spooled *earliest = NULL;

	vec_each (process, &table->processes)
		if (process->header.world && !process->first_rank &&
		    (!earliest || process->header.first_clocks.realtime <
		                          earliest->header.first_clocks.realtime))
			earliest = process;
	return earliest;
}

/* The processes of each MPI_Comm_spawn count their ranks from 0, so they move behind the others. */
static void number_spawned_worlds(struct process_table *table)
{
	uint32_t next = MAX(count_ranks(table, 0), 1);
	const struct spooled *earliest;

	while ((earliest = earliest_unnumbered(table)) && next < RANK_LIMIT) {
		uint64_t world = earliest->header.world;
		uint32_t size = MAX(count_ranks(table, world), 1);

		vec_each (process, &table->processes) {
			struct spool_header *header = &process->header;

			if (header->world != world)
				continue;
			process->first_rank = next;
			header->rank = next + MIN(spooled_rank(process), size - 1);
			header->ranks = next + size;
			if (spooled_uses_mpi(process)) {
				header->mpi_rank = header->rank;
				header->mpi_ranks = header->ranks;
			}
		}
		next += size;
	}
}

static void read_process_logs(struct process_table *table, const char *folder, DIR *listing)
{
	const struct dirent *entry;

	rewinddir(listing);
	while ((entry = readdir(listing))) {
		const char *name = entry->d_name;

		if (text_ends_with(name, SPOOL_LOG_SUFFIX))
			process_log_read(table, pool_format(&table->texts, "%s/%s", folder, name),
			                 intern_part(&table->texts, name,
			                             strlen(name) - strlen(SPOOL_LOG_SUFFIX)));
	}
}

int process_table_read(const char *folder, uint32_t rank, bool ended, struct process_table *table,
                       struct error *error)
{
	DIR *listing = opendir(folder);
	char host[HOST_NAME_MAX + 1] = "";
	const struct dirent *entry;

	if (!listing)
		return error_set(error, "cannot read %s: %s", folder, strerror(errno));
	/* A spool's name starts with its host's, so a rank need not open all of a large job's. */
	if (rank != SPOOL_NO_RANK)
		gethostname(host, sizeof(host) - 1);
	while ((entry = readdir(listing)))
		if (text_ends_with(entry->d_name, SPOOL_SUFFIX) &&
		    strncmp(entry->d_name, host, strlen(host)) == 0)
			add_process(table,
			            pool_format(&table->texts, "%s/%s", folder, entry->d_name),
			            rank, ended);
	process_tree_build(table);
	if (rank == SPOOL_NO_RANK)
		read_process_logs(table, folder, listing);
	closedir(listing);
	number_spawned_worlds(table);
	process_filter_apply(table);
	vec_each (process, &table->processes)
		process->part = pool_format(&table->texts, "%s.%s", process->path,
		                            spooled_is_provisional(process) ? "live" : "part");
	return 0;
}

void process_table_free(struct process_table *table)
{
	pool_free(&table->texts);
	vec_free(&table->processes);
	vec_free(&table->problems);
	vec_free(&table->unrecorded);
	vec_free(&table->shortfalls);
	vec_free(&table->lost_spawns);
	*table = (struct process_table){ 0 };
}

bool process_table_has_live(const struct process_table *table)
{
	vec_each (process, &table->processes)
		if (process->live && (process->kept || !process->launcher))
			return true;
	vec_each (process, &table->unrecorded)
		if (process->live)
			return true;
	return false;
}

uint32_t process_table_ranks(const struct process_table *table)
{
	uint32_t by_mpi = 0, by_launcher = 0;

	for (size_t i = 0; i < table->kept; i++) {
		by_mpi = MAX(by_mpi, table->processes.items[i].header.mpi_ranks);
		by_launcher = MAX(by_launcher, table->processes.items[i].header.ranks);
	}
	return by_mpi ? by_mpi : by_launcher;
}
