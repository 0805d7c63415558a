#include "formats/folded/folded.h"

#include <string.h>

#include "formats/base/text.h"
#include "formats/folded/paths.h"
#include "formats/model/frames.h"

struct open_region {
	uint32_t path;
	bool is_timed; /* its own time is exact; otherwise samples cover it */
};

/* One thread's share of the work. */
struct folder {
	const struct folding *folding;
	struct paths paths;
	struct map by_context;
	VEC(uint32_t) unplaced;
	VEC(struct open_region) open;
	uint64_t last_time;
	bool is_off;
};

struct folding {
	struct input *input;
	const struct folded_options *options;
	struct frames frames;
	struct pool labels;
	uint32_t *region_labels, unattributed;
	struct folder *folders;
};

static uint32_t add_label(struct pool *labels, const struct region *region)
{
	char *whole = mem_format("%s%s%s", region->scope, *region->scope ? "::" : "",
	                         *region->name ? region->name : "[unnamed]");
	char *label = text_printable(whole);
	uint32_t id;

	for (char *separator = label; (separator = strchr(separator, ';'));)
		*separator = ',';
	id = pool_id(labels, label);
	free(label);
	free(whole);
	return id;
}

static uint32_t child_path(struct folder *folder, uint32_t parent, uint32_t region)
{
	return paths_child(&folder->paths, parent, folder->folding->region_labels[region]);
}

static uint32_t context_path(struct folder *folder, uint32_t shown)
{
	const struct frames *frames = &folder->folding->frames;
	uint32_t path = PATH_ROOT;

	_Static_assert(PATH_ROOT == MAP_ABSENT, "a search that finds nothing ends at the root");
	for (; shown != TRACE_NONE && (path = map_get(&folder->by_context, shown)) == MAP_ABSENT;
	     shown = frames_caller(frames, shown))
		vec_push(&folder->unplaced, shown);
	while (folder->unplaced.count) {
		shown = folder->unplaced.items[--folder->unplaced.count];
		path = child_path(folder, path, frames->contexts[shown].region);
		map_put(&folder->by_context, shown, path);
	}
	return path;
}

static void charge(struct folder *folder, uint32_t path, uint64_t time)
{
	if (path == PATH_ROOT)
		path = paths_child(&folder->paths, PATH_ROOT, folder->folding->unattributed);
	folder->paths.nodes.items[path].time += time;
}

static void pass_time(struct folder *folder, uint64_t time)
{
	if (folder->open.count && vec_last(&folder->open)->is_timed && !folder->is_off)
		charge(folder, vec_last(&folder->open)->path, time - folder->last_time);
	folder->last_time = time;
}

static void on_enter(void *user, const struct entry *entry)
{
	struct folder *folder = user;
	const struct folding *folding = folder->folding;
	const struct trace *trace = folding->input->trace;
	enum region_role role = trace->regions.items[entry->region].role;
	struct open_region top = folder->open.count ? *vec_last(&folder->open)
	                                            : (struct open_region){ .path = PATH_ROOT };
	uint64_t cause = attribute_or(entry->attributes, ATTR_CAUSE, TRACE_NONE);

	pass_time(folder, entry->time);
	if (cause < trace->contexts.count)
		top.path = context_path(folder, frames_shown(&folding->frames, cause));
	else if (!top.is_timed && entry->context != TRACE_NONE)
		top.path = context_path(folder, frames_caller(&folding->frames, entry->context));
	if (role != REGION_RANGE)
		top.path = child_path(folder, top.path, entry->region);
	top.is_timed |= folding->options->gpu || entry->context == TRACE_NONE ||
	                role_runtime(role) != RUNTIME_NONE;
	vec_push(&folder->open, top);
}

static void on_leave(void *user, uint64_t time, const struct attributes *attributes)
{
	struct folder *folder = user;

	pass_time(folder, time);
	folder->open.count--;
}

static void on_sample(void *user, const struct sample *sample)
{
	struct folder *folder = user;
	uint32_t shown = frames_shown(&folder->folding->frames, sample->context);

	if (!sample->idle)
		charge(folder, context_path(folder, shown), weights_total(&sample->weights));
}

static void on_recording(void *user, uint64_t time, bool on)
{
	struct folder *folder = user;

	pass_time(folder, time);
	folder->is_off = !on;
}

static bool is_wanted(const struct folded_options *options, enum location_kind kind)
{
	if (options->gpu)
		return kind == LOCATION_STREAM;
	return kind == LOCATION_THREAD || (kind == LOCATION_HELPER_THREAD && options->libraries);
}

static int fold_location(void *user, unsigned worker, uint32_t location, struct error *error)
{
	static const struct event_sink sink = {
		.enter = on_enter, .leave = on_leave, .sample = on_sample, .recording = on_recording
	};
	struct folding *folding = user;
	struct folder folder = folding->folders[worker]; /* a copy shares no cache line */

	folder.folding = folding;
	folder.is_off = false;
	if (is_wanted(folding->options, folding->input->trace->locations.items[location].kind))
		input_read_location(folding->input, location, &sink, &folder);
	folding->folders[worker] = folder;
	return 0;
}

static void gather(struct folding *folding, struct mpi_job *mpi, struct paths *sum)
{
	for (unsigned worker = 0; worker < folding->input->jobs; worker++) {
		struct folder *folder = &folding->folders[worker];

		paths_merge(sum, folder->paths.nodes.items, folder->paths.nodes.count);
		paths_free(&folder->paths);
		map_free(&folder->by_context);
		vec_free(&folder->unplaced);
		vec_free(&folder->open);
	}
	if (!mpi_job_is_root(mpi))
		mpi_job_send(mpi, sum->nodes.items, sum->nodes.count * sizeof(struct path_node));
	for (unsigned peer = 1; mpi_job_is_root(mpi) && peer < mpi_job_size(mpi); peer++) {
		size_t size;
		struct path_node *nodes = mpi_job_receive(mpi, peer, &size);

		paths_merge(sum, nodes, size / sizeof(*nodes));
		free(nodes);
	}
}

int folded_write(struct input *input, struct mpi_job *mpi, const struct folded_options *options,
                 struct output *output, struct error *error)
{
	struct trace *trace = input->trace;
	struct folding folding = { .input = input,
		                   .options = options,
		                   .region_labels =
		                           mem_zeroed(trace->regions.count, sizeof(uint32_t)),
		                   .folders = mem_zeroed(input->jobs, sizeof(struct folder)) };
	struct paths sum = { 0 };
	int result;

	frames_init(&folding.frames, trace, options->libraries);
	folding.unattributed = pool_id(&folding.labels, "[unattributed]");
	for (size_t i = 0; i < trace->regions.count; i++)
		folding.region_labels[i] = add_label(&folding.labels, &trace->regions.items[i]);
	input_take_share(input, mpi);
	result = mpi_job_agree(mpi, input_each_location(input, fold_location, &folding, error),
	                       error);
	gather(&folding, mpi, &sum);
	if (!result)
		result = input_conclude_shared(input, mpi, error);
	if (!result && !sum.nodes.count)
		trace_warn(trace, "There is no %s in this part of the trace.",
		           options->gpu ? "GPU work" : "time");
	if (!result && output)
		paths_print(&sum, &folding.labels, output_stream(output));
	paths_free(&sum);
	frames_free(&folding.frames);
	pool_free(&folding.labels);
	free(folding.region_labels);
	free(folding.folders);
	return result;
}
