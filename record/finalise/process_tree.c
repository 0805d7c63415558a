/* Who started whom, and how each ended: from the spools' headers and the hosts' process logs. */
#include <string.h>

#include "formats/base/order.h"
#include "record/finalise/process_table.h"

/* Ends the walk up a tree that damage has made a circle. */
#define DEPTH_MAX 256
/* The kernel divides CPU time into user and system time by ticks, so each child's is inexact. */
#define SLACK_PER_CHILD_NS 1000000

/* When the agent started. The named command's `begin` is earlier, as it includes the loading. */
static uint64_t start_of(const struct spooled *process)
{
	return process->header.first_clocks.monotonic;
}

static int compare_to(const struct spooled *process, const char *host, uint32_t pid, uint64_t time)
{
	int order = strcmp(process->header.host, host);

	return order ?: ORDER(process->header.pid, pid) ?: ORDER(start_of(process), time);
}

static int compare_images(const void *left, const void *right)
{
	const struct spooled *b = right;

	return compare_to(left, b->header.host, b->header.pid, start_of(b));
}

size_t process_tree_find(const struct process_table *table, const char *host, uint32_t pid,
                         uint64_t time)
{
	size_t low = 0, high = table->processes.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (compare_to(&table->processes.items[middle], host, pid, time) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct spooled *process_tree_image(const struct process_table *table, size_t index,
                                   const char *host, uint32_t pid)
{
	struct spooled *image =
		index < table->processes.count ? &table->processes.items[index] : NULL;

	return image && image->header.pid == pid && !strcmp(image->header.host, host) ? image
	                                                                              : NULL;
}

/* What this image became by exec, or NULL. */
static struct spooled *next_image(const struct process_table *table, const struct spooled *image)
{
	struct spooled *next = process_tree_image(table, image - table->processes.items + 1,
	                                          image->header.host, image->header.pid);

	return next && !next->header.forked && image->header.state != SPOOL_EXITED ? next : NULL;
}

static struct spooled *last_image(const struct process_table *table, struct spooled *image)
{
	while (next_image(table, image))
		image = next_image(table, image);
	return image;
}

static struct spooled *first_image(const struct process_table *table, struct spooled *image)
{
	while (image > table->processes.items && next_image(table, image - 1))
		image--;
	return image;
}

static struct spooled *parent_of(const struct process_table *table, struct spooled *image)
{
	const struct spooled *first = first_image(table, image);
	const char *host = first->header.host;
	uint32_t pid = first->header.parent_pid;
	size_t after = process_tree_find(table, host, pid, start_of(first) + 1);

	return pid == first->header.pid ? NULL : process_tree_image(table, after - 1, host, pid);
}

/* A shell forks before it starts a program, so the time counts up to the first that is no fork. */
static void add_delegated(const struct process_table *table, struct spooled *child)
{
	struct spooled *parent = child->header.forked ? NULL : parent_of(table, child);

	for (int depth = 0; parent && depth < DEPTH_MAX; depth++) {
		parent->delegated += spooled_lifetime(child);
		parent = parent->header.forked ? parent_of(table, parent) : NULL;
	}
}

/* Whatever stands between the user's command and a rank. */
static void mark_ancestors(const struct process_table *table, struct spooled *process)
{
	struct spooled *above = parent_of(table, process);

	for (int depth = 0; above && depth < DEPTH_MAX; depth++) {
		above->launcher |=
			spooled_uses_mpi(process) || (process->header.rank != SPOOL_NO_RANK &&
		                                      process->header.rank != above->header.rank);
		above = parent_of(table, above);
	}
}

/* Without a launcher, MPI_Init starts a daemon. */
static bool serves_mpi_init(const struct spooled *process, const struct spooled *parent)
{
	uint64_t returned = parent->header.mpi_begin;

	return !process->header.forked && start_of(process) < returned &&
	       (process->header.alive >= returned || process->header.state == SPOOL_RUNNING);
}

/* By the date, since srun and the like start their ranks on other hosts. */
static bool spans_start_of(const struct spooled *process, const struct spooled *rank)
{
	uint64_t since = rank->header.first_clocks.realtime - process->header.first_clocks.realtime;

	/* The middle of the rank's life allows for a clock that is behind. */
	return since < spooled_lifetime(process) ||
	       since + spooled_lifetime(rank) / 2 < spooled_lifetime(process);
}

static void mark_launchers(struct process_table *table)
{
	VEC(const struct spooled *) ranks = { 0 };

	vec_each (process, &table->processes) {
		mark_ancestors(table, process);
		if (process->header.rank != SPOOL_NO_RANK)
			vec_push(&ranks, process);
	}
	vec_each (process, &table->processes) {
		const struct spooled *parent = parent_of(table, process);

		process->launcher |= parent && serves_mpi_init(process, parent);
		for (size_t i = 0; process->header.rank == SPOOL_NO_RANK && i < ranks.count; i++)
			process->launcher |= spans_start_of(process, ranks.items[i]);
	}
	vec_each (process, &table->processes)
		process->launcher &= !spooled_uses_mpi(process);
	vec_each (process, &table->processes) {
		const struct spooled *parent = parent_of(table, process);

		if (process->header.forked && parent && !spooled_uses_mpi(process))
			process->launcher = parent->launcher;
	}
	vec_free(&ranks);
}

/* The kernel sums the time of all children, also of those that the agent never entered. */
static void find_shortfalls(struct process_table *table)
{
	uint64_t *explained = mem_zeroed(table->processes.count + 1, sizeof(*explained));

	vec_each (child, &table->processes) {
		struct spooled *parent = next_image(table, child) ? NULL : parent_of(table, child);
		const struct spool_usage *usage = &child->header.last_usage;
		uint64_t *sum;

		if (!parent)
			continue;
		sum = &explained[last_image(table, parent) - table->processes.items];
		if (child->header.state == SPOOL_RUNNING || *sum == UINT64_MAX)
			*sum = UINT64_MAX; /* not known */
		else
			*sum += usage->own + usage->children + SLACK_PER_CHILD_NS;
	}
	vec_each (process, &table->processes) {
		uint64_t used = process->header.last_usage.children;
		uint64_t known = explained[process - table->processes.items];

		if (!next_image(table, process) && used > known &&
		    used - known >= WORK_NS + known / 20)
			vec_push(&table->shortfalls,
			         (struct shortfall){ pool_intern(&table->texts,
			                                         basename(process->header.program)),
			                             used - known });
	}
	free(explained);
}

void process_tree_build(struct process_table *table)
{
	vec_sort(&table->processes, compare_images);
	vec_each (process, &table->processes) {
		if (spooled_was_launched(process))
			last_image(table, process)->named = true;
		if (next_image(table, process))
			process->live = false;
		/* The env in front of a spawned command runs before its world is named. */
		process->header.world = last_image(table, process)->header.world;
		add_delegated(table, process);
	}
	mark_launchers(table);
	find_shortfalls(table);
}
