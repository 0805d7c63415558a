#include "record/finalise/process_table.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "formats/base/order.h"
#include "formats/base/text.h"
#include "record/common/file_lock.h"
#include "record/common/process_state.h"
#include "record/common/program.h"
#include "record/finalise/runs.h"

/* A process on another host is taken to be running if it gave a sign of life this recently. */
#define FRESH_NS (UINT64_C(10) * 1000000000)
#define GIVING_UP_NS (UINT64_C(5) * 1000000000)
#define RANK_LIMIT (UINT32_C(1) << 24)

bool is_this_boot(const struct spool_header *header)
{
	return *boot_id() && starts_with(header->boot_id, boot_id()) &&
	       !strcmp(header->host, host_name());
}

/* The writer's lock tells, but may not reach across hosts or exist on this file system. */
static bool is_live(int fd, const struct spool_header *header, bool ended)
{
	const struct spool_clock_pair *clocks = &header->last_clocks;
	struct timespec now;
	enum lock_state lock;

	/* What it became may not have opened a spool yet. */
	if (header->state == SPOOL_REPLACED)
		return is_this_boot(header) && process_is_alive((pid_t)header->pid, header->alive);
	if (header->state == SPOOL_EXITED)
		return false;
	lock = file_lock_state(fd);
	/* The writer of version 1 holds an flock, which a local file system keeps apart. */
	if (lock == LOCK_IS_HELD ||
	    (header->version == 1 && flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK))
		return true;
	if (lock == LOCK_IS_FREE && is_this_boot(header))
		return false;
	clock_gettime(CLOCK_REALTIME, &now);
	return !ended && clocks->realtime + (header->alive - clocks->monotonic) + FRESH_NS >
	                         (uint64_t)now.tv_sec * 1000000000;
}

static void add_process(struct process_table *table, const char *path,
                        const struct table_request *request)
{
	struct spooled process = { .path = path };
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct error error;

	if (fd < 0)
		error_format(&error, "cannot read %s: %s", path, strerror(errno));
	if (fd < 0 || spool_read_header(fd, path, &process.header, &error)) {
		vec_push(&table->problems, pool_intern(&table->texts, error.text));
	} else if (!request->of_rank ||
	           (process.header.rank == request->rank && !process.header.world)) {
		process.live = is_live(fd, &process.header, request->ended);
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

static int by_start(const void *left, const void *right)
{
	const struct spooled *a = *(struct spooled *const *)left,
			     *b = *(struct spooled *const *)right;

	return ORDER(a->header.first_clocks.realtime, b->header.first_clocks.realtime);
}

/*
 * A job script may start several MPI programs, each with ranks from 0. The launcher's name for a
 * step tells them apart. Where that is not enough, the n-th such process of each rank belongs to
 * the n-th world of its size.
 */
static void tell_steps_apart(struct process_table *table)
{
	VEC(struct spooled *) users = { 0 };
	struct map seen = { 0 };

	vec_each (process, &table->processes)
		if (spooled_uses_mpi(process) && !process->header.world)
			vec_push(&users, process);
	vec_sort(&users, by_start);
	vec_each (user, &users) {
		const struct spool_header *header = &(*user)->header;
		uint64_t key =
			header->step ^ map_hash(map_key(header->mpi_ranks, header->mpi_rank));
		uint32_t earlier = map_get(&seen, key) + 1;

		map_put(&seen, key, earlier);
		(*user)->step = header->step + map_hash(earlier);
	}
	map_free(&seen);
	vec_free(&users);
}

struct table_reader {
	struct process_table *table;
	struct table_request request;
	VEC(const char *) logs;
	size_t files;
};

static bool take_file(void *user, const char *path)
{
	struct table_reader *reader = user;
	struct process_table *table = reader->table;

	if (text_ends_with(path, SPOOL_SUFFIX))
		add_process(table, pool_intern(&table->texts, path), &reader->request);
	else if (text_ends_with(path, SPOOL_LOG_SUFFIX) && !reader->request.of_rank)
		vec_push(&reader->logs, pool_intern(&table->texts, path));
	else
		endings_add(&table->endings, file_name(path));
	return ++reader->files != reader->request.files_max;
}

int process_table_read(const char *folder, struct table_request request,
                       struct process_table *table, struct error *error)
{
	struct table_reader reader = { .table = table, .request = request };
	int cause = run_walk(folder, take_file, &reader);

	process_tree_build(table);
	vec_each (log, &reader.logs)
		process_log_read(table, *log,
		                 intern_part(&table->texts, file_name(*log),
		                             strlen(file_name(*log)) - strlen(SPOOL_LOG_SUFFIX)));
	vec_free(&reader.logs);
	tell_steps_apart(table);
	number_spawned_worlds(table);
	process_filter_apply(table);
	vec_each (process, &table->processes)
		process->part =
			pool_format(&table->texts, "%s%s", process->path,
		                    spooled_is_provisional(process) ? ".live" : SPOOL_PART_SUFFIX);
	return cause ? error_set(error, "cannot read %s: %s", folder, strerror(cause)) : 0;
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

/*
 * A launcher in whose life no rank began. Not a namesake of the user's that computed, nor one that
 * gave up at once or was only asked for its version.
 */
static bool left_no_rank(const struct spooled *process)
{
	const char *arguments = strchr(process->header.command, ' ');
	bool gave_up =
		WEXITSTATUS(process->wait_status) && spooled_lifetime(process) < GIVING_UP_NS;

	return program_is_parallel_launcher(process->header.program) && !process->launcher &&
	       spooled_rank(process) == TRACE_NONE && process->header.state != SPOOL_REPLACED &&
	       !process->header.forked && (process->installed || process->cpu < WORK_NS) &&
	       !gave_up && arguments && (arguments[1] != '-' || strchr(arguments + 1, ' '));
}

bool process_table_lacks_hosts(const struct process_table *table)
{
	VEC(uint32_t) absent = { 0 }; /* for each step on several hosts, how many of its ranks */
	struct map steps = { 0 }, ranks = { 0 };
	bool lacks = false;

	vec_each (process, &table->processes) {
		const struct spool_header *header = &process->header;
		uint32_t step;

		lacks |= left_no_rank(process);
		if (header->hosts < 2 || header->rank == SPOOL_NO_RANK || header->world)
			continue;
		step = map_index(&steps, header->step + map_hash(header->ranks), &absent,
		                 header->ranks);
		if (absent.items[step] &&
		    map_get(&ranks, map_key(step, header->rank)) == MAP_ABSENT)
			absent.items[step]--;
		map_put(&ranks, map_key(step, header->rank), 0);
	}
	vec_each (count, &absent)
		lacks |= *count > 0;
	vec_free(&absent);
	map_free(&steps);
	map_free(&ranks);
	return lacks;
}
