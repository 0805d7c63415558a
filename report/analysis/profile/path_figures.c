/* From the raw sums of a path to its figures. */
#include "report/analysis/profile/tally.h"

static void add_host_time(uint64_t *of, const struct path_tree *tree, const struct path_time *node)
{
	static const enum figure classes[] = { [RUNTIME_NONE] = FIGURE_CPU,
		                               [RUNTIME_GPU] = FIGURE_GPU_WAIT,
		                               [RUNTIME_MPI] = FIGURE_MPI,
		                               [RUNTIME_OMP] = FIGURE_OMP_WAIT };
	const struct path *path = node->path;
	struct weights sampled = path_classify(tree, path, node->sampled);

	of[FIGURE_SAMPLED] = weights_total(&sampled);
	of[FIGURE_WALL] = node->clocked + of[FIGURE_SAMPLED];
	of[classes[path->runtime]] = node->clocked + sampled.cpu;
	of[FIGURE_BLOCKED] = sampled.blocked;
	of[FIGURE_PREEMPTED] = sampled.preempted;
	of[FIGURE_STARTUP] = path->in_startup ? of[FIGURE_WALL] : 0;
	if (path->role == REGION_GPU_FRAME && path_region(tree, path)->traits & TRAIT_MIGRATION)
		of[FIGURE_MIGRATION] = of[FIGURE_WALL];
	of[FIGURE_IO] = path->in_io ? of[FIGURE_WALL] : 0;
	of[FIGURE_SERVICE] = path->in_service ? of[FIGURE_CPU] + of[FIGURE_PREEMPTED] : 0;
}

static void add_copies(uint64_t *of, const struct path *path, const struct site_totals *totals)
{
	union copy_detail detail = { .packed = path->detail };

	of[FIGURE_COPY] = totals->total;
	if (detail.origin == COPY_USER_DATA && detail.direction == DIRECTION_TO_DEVICE)
		of[FIGURE_TO_DEVICE] = totals->bytes;
	if (detail.origin == COPY_USER_DATA && detail.direction == DIRECTION_TO_HOST)
		of[FIGURE_TO_HOST] = totals->bytes;
}

static void add_site(uint64_t *of, const struct path *path, const struct path_site *site)
{
	of[FIGURE_SENT] = site->traffic.sent;
	of[FIGURE_RECEIVED] = site->traffic.received;
	of[FIGURE_BYTES_SENT] = site->traffic.bytes_sent;
	of[FIGURE_BYTES_RECEIVED] = site->traffic.bytes_received;
	of[FIGURE_COLLECTIVES] = site->traffic.collectives;
	of[FIGURE_COLLECTIVE_BYTES] = site->traffic.collective_bytes;
	if (role_is(path->role, IS_COMPUTE))
		of[FIGURE_REGIONS] = site->totals.count;
	if (role_is(path->role, IS_DIRECTIVE) && path->directive == path)
		of[FIGURE_REGION] = site->totals.total;
	if (path->role == REGION_COPY)
		add_copies(of, path, &site->totals);
	if (path->role == REGION_MEMSET)
		of[FIGURE_MEMSET] = site->totals.total;
	if (path->role == REGION_KERNEL) {
		of[FIGURE_KERNELS] = site->totals.count;
		of[FIGURE_KERNEL] = site->totals.total;
	}
}

struct figures tally_figures(const struct path_tree *tree, const struct tally *tally,
                             const struct path_time *node)
{
	const struct path *path = node->path;
	struct figures figures = { 0 };

	if (path_routine(path) == path->region &&
	    (!role_is(path->role, IS_FRAME) || trace_tells(tree->trace, TELLS_CALLS_BY_ENTRY)))
		figures.of[FIGURE_CALLS] = node->entries;
	figures.of[FIGURE_SAMPLE_RUNS] = node->sample_runs;
	figures.of[FIGURE_DEVICE] = node->device;
	if (!path->on_device)
		add_host_time(figures.of, tree, node);
	if (node->site != TRACE_NONE)
		add_site(figures.of, path, &tally->sites.items[node->site]);
	return figures;
}
