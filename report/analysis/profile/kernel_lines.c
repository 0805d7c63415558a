#include <string.h>

#include "formats/base/order.h"
#include "report/analysis/profile/derive.h"

static int compare_places(const struct kernel_line *a, const struct kernel_line *b)
{
	return ORDER(a->routine, b->routine) ?: strcmp(a->file, b->file) ?: ORDER(a->line, b->line);
}

static int compare_by_place(const void *left, const void *right)
{
	const struct kernel_line *a = left, *b = right;

	return compare_places(a, b) ?: ORDER(a->site, b->site) ?: strcmp(b->candidates, a->candidates);
}

static int compare_by_site(const void *left, const void *right)
{
	const struct kernel_line *a = left, *b = right;

	return ORDER(a->site, b->site) ?: ORDER(b->time, a->time) ?: compare_places(a, b);
}

static void add_node(struct profile *profile, const struct path_time *node)
{
	const struct path *path = node->path, *kernel = path;
	struct kernel_line line = {
		.routine = profile->routine_rows[path_routine(path)],
		.line = path->own->line,
		.file = path->own->file,
		.candidates = path->role == REGION_SYSTEM_FRAME
		                      ? path_region(profile->paths, path)->name
		                      : "",
		.time = node->device,
	};

	while (kernel->role != REGION_KERNEL)
		kernel = kernel->parent;
	line.site = profile_site_of(profile, kernel->site);
	line.stalls.of[path_stall(path)] = node->device;
	if (line.site != TRACE_NONE)
		vec_push(&profile->kernel_lines, line);
}

/* They are in the order of their places. */
static void merge_equal(struct profile *profile)
{
	struct kernel_line *kept = NULL;

	vec_each (line, &profile->kernel_lines) {
		if (kept && kept->site == line->site && !compare_places(kept, line) &&
		    !strcmp(kept->candidates, line->candidates)) {
			kept->time += line->time;
			stalls_add(&kept->stalls, &line->stalls);
		} else {
			kept = kept ? kept + 1 : profile->kernel_lines.items;
			*kept = *line;
		}
	}
	profile->kernel_lines.count = kept ? kept + 1 - profile->kernel_lines.items : 0;
}

/* Both are in the order of their places. */
static void name_stalls(struct profile *profile)
{
	size_t next = 0;

	vec_each (line, &profile->lines) {
		struct kernel_line place = { .routine = line->routine,
			                     .line = line->line,
			                     .file = line->file };
		struct stall_times stalls = { 0 };

		for (; next < profile->kernel_lines.count &&
		       compare_places(&profile->kernel_lines.items[next], &place) <= 0;
		     next++)
			stalls_add(&stalls, &profile->kernel_lines.items[next].stalls);
		line->stall = stalls_main(&stalls);
	}
}

void kernel_lines_derive(struct profile *profile, const struct tally *tally)
{
	vec_each (node, &tally->times.nodes)
		if (node->device)
			add_node(profile, node);
	vec_sort(&profile->kernel_lines, compare_by_place);
	merge_equal(profile);
	name_stalls(profile);
	vec_sort(&profile->kernel_lines, compare_by_site);
}
