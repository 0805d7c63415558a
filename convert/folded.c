/* Folded stacks, for flame graphs: the profile's own times, by whole call path. */
#include <string.h>

#include "convert/format.h"
#include "formats/base/text.h"
#include "formats/folded/stacks.h"
#include "formats/model/frames.h"
#include "report/analysis/profile/labels.h"
#include "report/analysis/profile/shared.h"

struct settings {
	bool libraries;
	bool gpu; /* the time of kernels and copies, under their callers, instead of the threads' */
};

static struct settings settings;

static const struct option_spec options[] = {
	{ "libraries", 0, NULL, "also show frames of libc, the runtimes and MPI", option_flag,
	  offsetof(struct settings, libraries) },
	{ "gpu", 0, NULL, "the GPU's time under its callers, not the threads'", option_flag,
	  offsetof(struct settings, gpu) },
	{ 0 },
};

struct folding {
	const struct path_tree *tree;
	struct stacks stacks;
	struct pool labels;
	uint32_t *region_labels;
	uint32_t *stack_of; /* by path */
};

static uint32_t add_label(struct pool *labels, const char *whole)
{
	char *label = text_printable(whole);
	uint32_t id;

	for (char *separator = label; (separator = strchr(separator, ';'));)
		*separator = ',';
	id = pool_id(labels, label);
	free(label);
	return id;
}

static const char *scoped_name(struct pool *texts, const struct region *region)
{
	return pool_format(texts, "%s%s%s", region->scope, *region->scope ? "::" : "",
	                   *region->name ? region->name : "[unnamed]");
}

/* Routines are told apart as in the tables. Directives and calls are, by the routines above them.
 */
static void label_regions(struct folding *folding)
{
	const struct trace *trace = folding->tree->trace;
	VEC(struct routine) routines = { 0 };
	struct pool texts = { 0 };
	const char **labels;

	for (uint32_t i = 0; i < trace->regions.count; i++) {
		const struct region *region = &trace->regions.items[i];

		if (*region->name && role_is(region->role, IS_ROUTINE))
			vec_push(&routines, routine_of_region(region, i));
		else
			folding->region_labels[i] =
				add_label(&folding->labels, scoped_name(&texts, region));
	}
	labels = routine_labels(routines.items, routines.count, LABEL_SCOPE, &texts);
	for (size_t i = 0; i < routines.count; i++)
		folding->region_labels[routines.items[i].region] =
			add_label(&folding->labels, labels[i]);
	free(labels);
	pool_free(&texts);
	vec_free(&routines);
}

/* Frames that were entered, rather than sampled, are shown in any case. */
static void place_paths(struct folding *folding)
{
	const struct path_tree *tree = folding->tree;
	bool shows_all = settings.libraries || !tree->trace->has_contexts;
	uint32_t *shown_regions = mem_zeroed(tree->paths.count, sizeof(uint32_t));

	folding->stack_of[0] = STACK_ROOT;
	shown_regions[0] = TRACE_NONE;
	for (size_t i = 1; i < tree->paths.count; i++) {
		const struct path *path = tree->paths.items[i];
		uint32_t above = path->parent->index;
		bool is_outlined = shown_regions[above] == path->region &&
		                   path->parent->region != path->region;
		bool is_shown = frame_is_shown(path->role, shows_all) && !is_outlined;

		shown_regions[i] = is_shown ? path->region : shown_regions[above];
		folding->stack_of[i] =
			is_shown ? stacks_child(&folding->stacks, folding->stack_of[above],
		                                folding->region_labels[path->region])
				 : folding->stack_of[above];
	}
	free(shown_regions);
}

/* A sample in a runtime that a library called is the user's time, so its stack ends there. */
static const struct path *leaf_of(const struct path *path)
{
	bool is_sampled = role_is(path->role, IS_FRAME) && !path->directive;

	return is_sampled && path->source && path->own->call != path->host->call ? path->source
	                                                                         : path;
}

/* Returns whether there was any time. */
static bool print_stacks(const struct path_tree *tree, const struct tally *tally, FILE *out)
{
	const struct trace *trace = tree->trace;
	struct folding folding = { .tree = tree,
		                   .region_labels =
		                           mem_zeroed(trace->regions.count, sizeof(uint32_t)),
		                   .stack_of = mem_zeroed(tree->paths.count, sizeof(uint32_t)) };
	uint32_t unattributed = stacks_child(&folding.stacks, STACK_ROOT,
	                                     pool_id(&folding.labels, UNATTRIBUTED_NAME));
	uint64_t total = 0;

	label_regions(&folding);
	place_paths(&folding);
	vec_each (node, &tally->times.nodes) {
		uint32_t stack = folding.stack_of[leaf_of(node->path)->index];
		uint64_t time = node->clocked + weights_total(&node->sampled);

		if (node->path->on_device != settings.gpu)
			continue;
		folding.stacks.nodes.items[stack == STACK_ROOT ? unattributed : stack].time += time;
		total += time;
	}
	stacks_print(&folding.stacks, &folding.labels, out);
	stacks_free(&folding.stacks);
	pool_free(&folding.labels);
	free(folding.region_labels);
	free(folding.stack_of);
	return total;
}

static int write_folded(struct conversion *conversion, struct error *error)
{
	struct input *input = conversion->input;
	struct profile_request request = { .libraries = settings.libraries,
		                           .helpers = settings.libraries };
	struct path_tree *tree =
		path_tree_new(input->trace, (struct path_rules){ .libraries = settings.libraries,
	                                                         .keeps_recursion = true });
	struct tally tally = { 0 };
	int result = tally_read_together(conversion->mpi, input, tree, &request, &tally, error);

	if (!result && conversion->output &&
	    !print_stacks(tree, &tally, output_stream(conversion->output)))
		trace_warn(input->trace, "There is no %s in this part of the trace.",
		           settings.gpu ? "GPU work" : "time");
	tally_free(&tally);
	path_tree_free(tree);
	return result;
}

const struct format folded_format = {
	.name = "folded",
	.summary = "call paths with their time, for flame graphs",
	.options = options,
	.settings = &settings,
	.shares_work = true,
	.convert = write_folded,
};
