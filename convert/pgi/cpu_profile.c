#include "convert/pgi/cpu_profile.h"

#include <inttypes.h>

#include "formats/base/order.h"
#include "formats/base/text.h"
#include "formats/pgi/cpu_tree.h"
#include "report/analysis/subject.h"

struct branch {
	const char *name;
	uint32_t parent; /* or TRACE_NONE */
	uint64_t ns;
	uint32_t index; /* before sorting */
};

struct forest {
	VEC(struct branch) branches;
	struct map by_parent_and_name;
	struct pool names;
};

static uint32_t grow(struct forest *forest, uint32_t parent, const char *name, uint64_t ns)
{
	uint32_t id = pool_id(&forest->names, name);
	uint32_t index = map_get(&forest->by_parent_and_name, map_key(parent, id));

	if (index == MAP_ABSENT) {
		index = forest->branches.count;
		map_put(&forest->by_parent_and_name, map_key(parent, id), index);
		vec_push(&forest->branches,
		         (struct branch){ pool_text(&forest->names, id), parent, 0, index });
	}
	forest->branches.items[index].ns += ns;
	return index;
}

static void grow_by_line(struct forest *forest, const struct profile *profile, const char **labels)
{
	vec_each (line, &profile->lines) {
		char *name = line->line ? mem_format("%s (%s:%" PRIu32 ")", labels[line->routine],
		                                     file_name(line->file), line->line)
		                        : mem_strdup(labels[line->routine]);

		grow(forest, TRACE_NONE, name, measured_or_0(line->figures.of[FIGURE_WALL]));
		free(name);
	}
}

static void grow_by_call(struct forest *forest, const struct profile *profile, const char **labels,
                         enum cpu_mode mode)
{
	const struct call *calls = profile->calls.items;

	for (uint32_t i = 0; i < profile->calls.count; i++) {
		uint32_t branch = TRACE_NONE;

		if (mode == CPU_TOP_DOWN) {
			vec_push(&forest->branches,
			         (struct branch){
					 labels[calls[i].routine], calls[i].parent,
					 measured_or_0(calls[i].with_callees.of[FIGURE_WALL]), i });
			continue;
		}
		for (uint32_t up = i; up != TRACE_NONE;
		     up = mode == CPU_FLAT ? TRACE_NONE : calls[up].parent)
			branch = grow(forest, branch, labels[calls[up].routine],
			              measured_or_0(calls[i].own.of[FIGURE_WALL]));
	}
}

/* The shortest first, so that a stack gives the longest first. */
static int by_parent_and_time(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	if (a->parent != b->parent)
		return ORDER(a->parent, b->parent);
	return a->ns != b->ns ? ORDER(a->ns, b->ns) : ORDER(b->index, a->index);
}

static uint32_t whole_number(const char *value)
{
	return value ? strtoul(value, NULL, 10) : 0;
}

/* Lists the branches depth first, without those beyond the depth or below the threshold. */
static void flatten(struct forest *forest, const struct printouts *printouts, struct cpu_tree *tree)
{
	uint32_t max_depth = whole_number(printouts->cpu_depth);
	uint64_t least = MAX(1, tree->total / 100 * whole_number(printouts->cpu_threshold));
	struct pending {
		uint32_t position, depth;
	};
	VEC(struct pending) stack = { 0 };
	struct map first_child = { 0 };

	vec_sort(&forest->branches, by_parent_and_time);
	for (uint32_t i = forest->branches.count; i--;)
		map_put(&first_child, forest->branches.items[i].parent, i);
	for (uint32_t parent = TRACE_NONE, depth = 0;; depth++) {
		const struct branch *branch;

		for (uint32_t i = map_get(&first_child, parent);
		     i < forest->branches.count && forest->branches.items[i].parent == parent; i++)
			if (forest->branches.items[i].ns >= least &&
			    (!max_depth || depth < max_depth))
				vec_push(&stack, (struct pending){ i, depth });
		if (!stack.count)
			break;
		branch = &forest->branches.items[vec_last(&stack)->position];
		depth = stack.items[--stack.count].depth;
		parent = branch->index;
		vec_push(&tree->nodes, (struct cpu_node){ branch->name, depth, branch->ns });
	}
	vec_free(&stack);
	map_free(&first_child);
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
	struct forest forest = { 0 };
	struct profile *profile;
	const char **labels;

	if (profile_read(input, &(struct profile_request){ 0 }, &profile, error))
		return -1;
	labels = profile_labels(profile);
	tree.total = measured_or_0(profile->total.of[FIGURE_WALL]);
	if (option_is(printouts->cpu_scope, "instruction"))
		grow_by_line(&forest, profile, labels);
	else
		grow_by_call(&forest, profile, labels, tree.mode);
	flatten(&forest, printouts, &tree);
	cpu_tree_write(out, &tree, printouts->csv);
	vec_free(&tree.nodes);
	vec_free(&forest.branches);
	map_free(&forest.by_parent_and_name);
	pool_free(&forest.names);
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
