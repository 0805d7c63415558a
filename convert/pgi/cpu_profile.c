#include "convert/pgi/cpu_profile.h"

#include <inttypes.h>

#include "formats/base/order.h"
#include "formats/pgi/cpu_tree.h"
#include "report/analysis/profile/trees.h"
#include "report/analysis/subject.h"

static uint32_t whole_number(const char *value)
{
	return value ? strtoul(value, NULL, 10) : 0;
}

static int longest_first(const void *a, const void *b)
{
	const struct cpu_node *x = a, *y = b;

	return x->ns != y->ns ? ORDER(y->ns, x->ns) : strcmp(x->name, y->name);
}

static void list_lines(struct cpu_tree *tree, const struct profile *profile, const char **labels,
                       uint64_t least)
{
	vec_each (line, &profile->lines) {
		struct cpu_node node = { labels[line->routine], 0,
			                 measured_or_0(line->figures.of[FIGURE_WALL]) };

		if (node.ns < least)
			continue;
		if (line->line)
			node.name = pool_format(&profile->trace->strings, "%s (%s:%" PRIu32 ")",
			                        node.name, profile_short_path(profile, line->file),
			                        line->line);
		vec_push(&tree->nodes, node);
	}
	vec_sort(&tree->nodes, longest_first);
}

/* A child never outweighs its parent, so what is left out is whole branches. */
static void list_calls(struct cpu_tree *tree, const struct profile *profile, const char **labels,
                       uint64_t least, uint32_t levels)
{
	bool is_top_down = tree->mode == CPU_TOP_DOWN;
	struct call_tree bottom_up =
		is_top_down ? (struct call_tree){ 0 } : tree_bottom_up(profile, 0);
	const struct call *calls = is_top_down ? profile->calls.items : bottom_up.calls.items;

	for (size_t i = 0; i < (is_top_down ? profile->calls.count : bottom_up.calls.count); i++) {
		struct cpu_node node = { labels[calls[i].routine], calls[i].depth,
			                 measured_or_0(calls[i].with_callees.of[FIGURE_WALL]) };

		if (node.ns >= least && (!levels || node.depth < levels))
			vec_push(&tree->nodes, node);
	}
	vec_free(&bottom_up.calls);
}

static enum cpu_mode mode_of(const struct printouts *printouts)
{
	if (option_is(printouts->cpu_mode, "flat") ||
	    option_is(printouts->cpu_scope, "instruction"))
		return CPU_FLAT;
	return option_is(printouts->cpu_mode, "top-down") ? CPU_TOP_DOWN : CPU_BOTTOM_UP;
}

static int print_selected(FILE *out, struct input *input, const struct printouts *printouts,
                          struct error *error)
{
	struct cpu_tree tree = { .mode = mode_of(printouts) };
	struct profile *profile;
	const char **labels;
	uint64_t least;

	if (profile_read(input, &(struct profile_request){ 0 }, &profile, error))
		return -1;
	labels = profile_labels(profile);
	tree.total = measured_or_0(profile->total.of[FIGURE_WALL]);
	least = MAX(1, tree.total / 100 * whole_number(printouts->cpu_threshold));
	if (option_is(printouts->cpu_scope, "instruction"))
		list_lines(&tree, profile, labels, least);
	else
		list_calls(&tree, profile, labels, least,
		           tree.mode == CPU_FLAT ? 1 : whole_number(printouts->cpu_depth));
	cpu_tree_write(out, &tree, printouts->csv);
	vec_free(&tree.nodes);
	free(labels);
	profile_free(profile);
	return 0;
}

/* A profile is of the selected locations, so the selection is narrowed for each tree. */
int cpu_profile_print(FILE *out, struct input *input, uint32_t process,
                      const struct printouts *printouts, struct error *error)
{
	bool separated = option_is(printouts->cpu_threads, "separated");
	__typeof__(input->selected) all = input->selected;
	int result = 0;

	memset(&input->selected, 0, sizeof(input->selected));
	for (size_t i = 0; i < all.count && !result; i++) {
		const struct location *location = &input->trace->locations.items[all.items[i]];

		if (location->process != process || location->kind != LOCATION_THREAD)
			continue;
		vec_push(&input->selected, all.items[i]);
		if (separated) {
			fprintf(out, "\n======== Thread %" PRIu32, location->number);
			result = print_selected(out, input, printouts, error);
			input->selected.count = 0;
		}
	}
	if (!result && input->selected.count)
		result = print_selected(out, input, printouts, error);
	cpu_tree_write_footer(out, input->trace->sample_period);
	vec_free(&input->selected);
	input->selected = all;
	return result;
}
