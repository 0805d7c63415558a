#include "record/finalise/census.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "formats/base/order.h"
#include "formats/base/text.h"

/* A process on another host is taken to be running if it gave a sign of life this recently. */
#define FRESH_NS (UINT64_C(10) * 1000000000)
/* The CPU time from which a system tool, or a program that went on to exec another, matters. */
#define TOOL_WORK_NS 100000000
#define PRELUDE_WORK_NS 10000000

enum standing { STANDING_PLUMBING, STANDING_TOOL, STANDING_PROGRAM, STANDING_MPI };

/* Shells; commands that only run another; launchers and their daemons; the GPU's own tools. */
static const char plumbing[] =
	"@(sh|bash|dash|ash|ksh*([0-9])|mksh|zsh?(-*)|csh|tcsh|fish|busybox|"
	"env|nice|nohup|time|timeout|stdbuf|setsid|setarch|chrt|ionice|taskset|numactl|prlimit|"
	"flock|xargs|make|ssh|rsh|hwloc-*|accrecord|"
	"mpirun*|mpiexec*|orterun|orted|prte|prted|prterun|prun|hydra_*_proxy|srun|slurmstepd|"
	"aprun|jsrun|palsd|flux|"
	"nvidia-smi|nvidia-modprobe|nvidia-cuda-mps-*)";

static const char system_folders[] = "/?(usr/)@(bin|sbin|lib|lib64|libexec)/*";

static enum standing standing_of(const struct spooled *process)
{
	const struct spool_header *header = &process->header;

	if (header->mpi_rank != SPOOL_NO_RANK)
		return STANDING_MPI;
	if (fnmatch(plumbing, basename(header->program), FNM_EXTMATCH) == 0)
		return STANDING_PLUMBING;
	if (fnmatch(system_folders, header->program, FNM_EXTMATCH) == 0)
		return STANDING_TOOL;
	return STANDING_PROGRAM;
}

static uint64_t lifetime(const struct spooled *process)
{
	return process->header.alive - process->header.begin;
}

/* Whether it ran for that long, or used a runtime that we follow. */
static bool did_work(const struct spooled *process, uint64_t cpu_ns)
{
	const struct spool_sample *sample;
	struct spool_cursor cursor;
	struct spool *spool;
	struct error ignored;
	uint64_t total;

	if (spool_open(process->path, &spool, &ignored))
		return false;
	total = spool->counts[SPOOL_ENTER] || spool->counts[SPOOL_CALLS] ? cpu_ns : 0;
	cursor = spool_cursor_open(spool, SPOOL_ANY_STREAM, SPOOL_TYPE_BIT(SPOOL_SAMPLE));
	while (total < cpu_ns && (sample = spool_next(&cursor)))
		total += sample->weights.cpu;
	spool_cursor_close(&cursor);
	spool_close(spool);
	return total >= cpu_ns;
}

static bool is_worth_keeping(const struct spooled *process)
{
	switch (standing_of(process)) {
	case STANDING_MPI:
		return true;
	case STANDING_PROGRAM:
		return process->header.state != SPOOL_REPLACED ||
		       did_work(process, PRELUDE_WORK_NS);
	case STANDING_TOOL:
		return did_work(process, TOOL_WORK_NS);
	default:
		return false;
	}
}

/* Negative if `a` has the better claim to be the program. */
static int compare_claims(const struct spooled *a, const struct spooled *b)
{
	int order = ORDER(a->header.mpi_rank == SPOOL_NO_RANK, b->header.mpi_rank == SPOOL_NO_RANK);

	if (!order)
		order = ORDER(a->header.forked, b->header.forked);
	if (!order)
		order = ORDER(lifetime(b), lifetime(a));
	return order ? order : strcmp(a->path, b->path);
}

/* Of a plain `accrecord sleep 1` or `accrecord sh -c ...`, that command is the program. */
static struct spooled *best_of(struct spooled *first, struct spooled *end)
{
	struct spooled *best = first;

	for (struct spooled *other = first + 1; other < end; other++) {
		int order = ORDER(standing_of(best) == STANDING_PLUMBING,
		                  standing_of(other) == STANDING_PLUMBING);

		if ((order ? order : compare_claims(best, other)) > 0)
			best = other;
	}
	return best;
}

/* An interpreter's workers may do all the work while it waits: they stand or fall together. */
static void keep_kin(struct spooled *first, struct spooled *end)
{
	for (struct spooled *child = first; child < end; child++) {
		if (!child->header.forked || child->header.state == SPOOL_REPLACED ||
		    standing_of(child) != STANDING_TOOL)
			continue;
		for (struct spooled *parent = first; parent < end; parent++)
			if (parent->header.pid == child->header.parent_pid &&
			    strcmp(parent->header.program, child->header.program) == 0)
				parent->kept = child->kept = parent->kept || child->kept;
	}
}

/* Chooses among the processes of one rank of the launcher, or among those without a rank. */
static void choose(struct spooled *first, struct spooled *end, bool one_is_needed)
{
	for (struct spooled *process = first; process < end; process++) {
		process->kept = is_worth_keeping(process);
		one_is_needed &= !process->kept;
	}
	if (one_is_needed)
		best_of(first, end)->kept = true;
	keep_kin(first, end);
}

static int compare_launcher_ranks(const void *left, const void *right)
{
	const struct spooled *a = left, *b = right;

	if (a->header.rank != b->header.rank)
		return ORDER(a->header.rank, b->header.rank);
	return ORDER(a->header.begin, b->header.begin);
}

static int compare_for_trace(const void *left, const void *right)
{
	const struct spooled *a = left, *b = right;

	if (a->kept != b->kept)
		return ORDER(b->kept, a->kept);
	if (spooled_rank(a) != spooled_rank(b))
		return ORDER(spooled_rank(a), spooled_rank(b));
	return compare_claims(a, b);
}

/* MPI_Init without a launcher sets a launcher's variables, which the program's commands inherit. */
static bool started_without_launcher(const struct census *census)
{
	vec_each (process, &census->processes)
		if (process->header.rank == SPOOL_NO_RANK &&
		    process->header.mpi_rank != SPOOL_NO_RANK)
			return true;
	return false;
}

static void choose_all(struct census *census)
{
	struct spooled *all = census->processes.items;
	size_t count = census->processes.count;
	bool has_program = started_without_launcher(census);

	vec_sort(&census->processes, compare_launcher_ranks);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && all[end].header.rank == all[first].header.rank)
			end++;
		choose(all + first, all + end,
		       !has_program && (first == 0 || all[first].header.rank != SPOOL_NO_RANK));
	}
	vec_sort(&census->processes, compare_for_trace);
	vec_each (process, &census->processes)
		census->kept += process->kept;
}

bool is_this_boot(const struct spool_header *header)
{
	int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
	char id[sizeof(header->boot_id)] = "";

	if (fd < 0)
		return false;
	if (read(fd, id, sizeof(id) - 1) < 0)
		id[0] = '\0';
	close(fd);
	return *id && strncmp(id, header->boot_id, strcspn(id, "\n")) == 0;
}

/* The writer's lock tells, but may not reach across hosts or exist on this file system. */
static bool is_live(int fd, const struct spool_header *header, bool ended)
{
	const struct spool_clock_pair *clocks = &header->last_clocks;
	struct timespec now;

	/* What it became may not have opened a spool yet. */
	if (header->state == SPOOL_REPLACED)
		return !ended && is_this_boot(header) && getsid((pid_t)header->pid) >= 0;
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
	int fd = open(path, O_RDWR | O_CLOEXEC);

	return fd >= 0 ? fd : open(path, O_RDONLY | O_CLOEXEC);
}

/* Takes the path. */
static void add_process(struct census *census, char *path, uint32_t rank, bool ended)
{
	struct spooled process = { .path = path };
	int fd = open_to_lock(path);
	struct error error;

	if (fd < 0)
		error_format(&error, "cannot read %s: %s", path, strerror(errno));
	if (fd < 0 || spool_read_header(fd, path, &process.header, &error)) {
		vec_push(&census->problems, mem_strdup(error.text));
		free(path);
	} else if (rank == SPOOL_NO_RANK || process.header.rank == rank) {
		process.live = is_live(fd, &process.header, ended);
		/* It may have ended in good order since its header was read. */
		if (!process.live && process.header.state == SPOOL_RUNNING)
			spool_read_header(fd, path, &process.header, &error);
		vec_push(&census->processes, process);
	} else {
		free(path);
	}
	if (fd >= 0)
		close(fd);
}

int census_take(const char *folder, uint32_t rank, bool ended, struct census *census,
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
			add_process(census, mem_format("%s/%s", folder, entry->d_name), rank,
			            ended);
	closedir(listing);
	choose_all(census);
	return 0;
}

void census_free(struct census *census)
{
	vec_each (process, &census->processes)
		free(process->path);
	vec_each (problem, &census->problems)
		free(*problem);
	vec_free(&census->processes);
	vec_free(&census->problems);
}

uint32_t census_ranks(const struct census *census)
{
	uint32_t by_mpi = 0, by_launcher = 0;

	for (size_t i = 0; i < census->kept; i++) {
		by_mpi = MAX(by_mpi, census->processes.items[i].header.mpi_ranks);
		by_launcher = MAX(by_launcher, census->processes.items[i].header.ranks);
	}
	return by_mpi ? by_mpi : by_launcher;
}
