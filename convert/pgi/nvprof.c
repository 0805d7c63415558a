/* --to nvprof: the summaries, traces and CPU profile that nvprof and pgprof print, by process. */
#include <inttypes.h>

#include "convert/format.h"
#include "convert/pgi/activity.h"
#include "convert/pgi/cpu_profile.h"
#include "convert/pgi/nvprof_traces.h"
#include "formats/base/order.h"
#include "formats/base/pool.h"
#include "formats/base/print.h"
#include "formats/base/text.h"
#include "formats/pgi/summary.h"
#include "report/analysis/profile/short_paths.h"

#define HOST_ROWS TRACE_NONE

struct device_summary {
	uint32_t device; /* in the trace, or HOST_ROWS for all that is not split by device */
	struct summary summary;
};

struct collector {
	struct trace *trace;
	const struct printouts *wanted;
	struct short_paths *files;
	struct pool names;
	VEC(struct device_summary) summaries;
	struct map row_of_name;
	struct nvprof_traces traces;
	bool seen[SUMMARY_SECTIONS];
};

static struct printouts settings;

static void add_row(struct collector *collector, uint32_t device, enum summary_section section,
                    const char *name, uint64_t ns, uint64_t count)
{
	size_t table = 0;
	struct summary *summary;
	struct summary_row *row;
	uint64_t key;

	while (table < collector->summaries.count &&
	       collector->summaries.items[table].device != device)
		table++;
	if (table == collector->summaries.count)
		vec_push(&collector->summaries, (struct device_summary){ .device = device });
	summary = &collector->summaries.items[table].summary;
	key = map_key(table * SUMMARY_SECTIONS + section, pool_id(&collector->names, name));
	if (map_get(&collector->row_of_name, key) == MAP_ABSENT) {
		map_put(&collector->row_of_name, key, summary->rows.count);
		vec_push(&summary->rows,
		         (struct summary_row){ .section = section,
		                               .name = pool_intern(&collector->names, name),
		                               .min = UINT64_MAX });
	}
	row = &summary->rows.items[map_get(&collector->row_of_name, key)];
	row->calls += count;
	row->total += ns;
	row->min = MIN(row->min, ns / count);
	row->max = MAX(row->max, ns / count);
}

static void describe_transfer(const struct activity *activity, struct nvprof_event *event)
{
	static const char *const names[] = { "[CUDA memcpy]", "[CUDA memcpy HtoD]",
		                             "[CUDA memcpy DtoH]", "[CUDA memcpy DtoD]",
		                             "[CUDA memcpy HtoH]" };
	const struct attributes *attributes = activity->attributes;
	uint64_t direction = attribute_or(attributes, ATTR_DIRECTION, 0);
	const char *host = attribute_or(attributes, ATTR_PAGEABLE, 0) ? "Pageable" : "Pinned";

	if (activity->region->role == REGION_MEMSET) {
		event->name = "[CUDA memset]";
		event->source = "Device";
		return;
	}
	event->name = names[direction < COUNT_OF(names) ? direction : 0];
	if (attribute_or(attributes, ATTR_COPY_ORIGIN, 0) == COPY_MIGRATION)
		event->name = direction == DIRECTION_TO_DEVICE ? "[Unified Memory Memcpy HtoD]"
		                                               : "[Unified Memory Memcpy DtoH]";
	event->source = direction == DIRECTION_TO_DEVICE || direction == DIRECTION_ON_HOST
	                        ? host
	                        : "Device";
	event->destination =
		direction == DIRECTION_TO_HOST || direction == DIRECTION_ON_HOST ? host : "Device";
}

static struct nvprof_event event_of(const struct activity *activity, const char *name)
{
	return (struct nvprof_event){
		.start = activity->start,
		.duration = activity->end - activity->start,
		.correlation = attribute_or(activity->attributes, ATTR_CORRELATION, 0),
		.name = name,
	};
}

static const char *device_name(const struct trace *trace, uint32_t device)
{
	return device < trace->devices.count ? trace->devices.items[device].name : "GPU";
}

static void add_gpu_work(struct collector *collector, const struct activity *activity)
{
	const struct attributes *attributes = activity->attributes;
	struct nvprof_event event = event_of(activity, activity->region->name);

	event.is_kernel = activity->region->role == REGION_KERNEL;
	event.grid = attribute_or(attributes, ATTR_GRID, 0);
	event.block = attribute_or(attributes, ATTR_BLOCK, 0);
	event.registers = attribute_or(attributes, ATTR_REGISTERS, 0);
	event.static_shared = attribute_or(attributes, ATTR_STATIC_SHARED, 0);
	event.dynamic_shared = attribute_or(attributes, ATTR_DYNAMIC_SHARED, 0);
	event.bytes = attribute_or(attributes, ATTR_BYTES, 0);
	event.device = device_name(collector->trace, activity->location->device);
	event.ordinal = activity_device(collector->trace, activity);
	event.stream = activity->location->number;
	if (!event.is_kernel)
		describe_transfer(activity, &event);
	collector->seen[SUMMARY_GPU] = true;
	if (collector->wanted->gpu_summary)
		add_row(collector,
		        collector->wanted->per_gpu ? activity->location->device : HOST_ROWS,
		        SUMMARY_GPU, event.name, event.duration, activity->count);
	if (collector->wanted->gpu_trace)
		nvprof_traces_add(&collector->traces, SUMMARY_GPU, &event);
	if (event.is_kernel)
		nvprof_traces_add_launched(&collector->traces, &event);
}

static void add_api_call(struct collector *collector, const struct activity *activity)
{
	struct nvprof_event event = event_of(activity, activity->region->name);

	collector->seen[SUMMARY_API] = true;
	if (collector->wanted->api_summary)
		add_row(collector, HOST_ROWS, SUMMARY_API, event.name, event.duration,
		        activity->count);
	if (collector->wanted->api_trace)
		nvprof_traces_add(&collector->traces, SUMMARY_API, &event);
}

/* "acc_enqueue_launch@a.f90:36 (sub_36_gpu)" */
static const char *openacc_name(struct collector *collector, const struct activity *activity,
                                const char *detail)
{
	const struct origin *origin = &activity->origin;
	const char *event = activity->call.event;
	char place[512] = "", construct[128] = "";

	if (origin->line)
		snprintf(place, sizeof(place), "@%s:%" PRIu32,
		         short_path(collector->files, origin->file), origin->line);
	if (collector->wanted->constructs && origin->directive && !activity->is_directive)
		snprintf(construct, sizeof(construct), " in %.*s",
		         (int)strcspn(origin->directive->name, "@"), origin->directive->name);
	return pool_format(&collector->names, "%.*s%s%s%s%s%s", (int)strcspn(event, "@"), event,
	                   place, *detail ? " (" : "", detail, *detail ? ")" : "", construct);
}

static void add_openacc(struct collector *collector, const struct activity *activity,
                        const char *detail, uint64_t exclusive)
{
	bool inclusive = option_is(collector->wanted->openacc_mode, "inclusive");
	struct nvprof_event event;

	if (!collector->wanted->openacc_summary && !collector->wanted->openacc_trace)
		return;
	event = event_of(activity, openacc_name(collector, activity, detail));
	event.start = activity->call.start;
	event.duration = activity->call.end - activity->call.start;
	collector->seen[SUMMARY_OPENACC] = true;
	if (collector->wanted->openacc_summary)
		add_row(collector, HOST_ROWS,
		        inclusive ? SUMMARY_OPENACC_INCLUSIVE : SUMMARY_OPENACC, event.name,
		        inclusive ? event.duration : exclusive, activity->count);
	if (collector->wanted->openacc_trace)
		nvprof_traces_add(&collector->traces, SUMMARY_OPENACC, &event);
}

static void collect(void *user, const struct activity *activity)
{
	struct collector *collector = user;
	const struct attributes *attributes = activity->attributes;
	const struct host_call *call = &activity->call;
	enum region_role role = activity->region->role;

	if (role_is(role, IS_GPU_WORK)) {
		add_gpu_work(collector, activity);
		/* A driver's launch call is listed here, where its kernel's name is known. */
		if (role == REGION_KERNEL && activity->joined && call->event)
			add_openacc(collector, activity, activity->region->name,
			            call->end - call->start);
		return;
	}
	if (activity->is_api_call)
		add_api_call(collector, activity);
	if (call->event &&
	    !(role == REGION_GPU_API && attribute_has(attributes, ATTR_CORRELATION) &&
	      activity->region->traits & TRAIT_LAUNCHES))
		add_openacc(collector, activity,
		            pool_text(&collector->trace->strings,
		                      attribute_or(attributes, ATTR_VARIABLE, TRACE_NONE)),
		            activity->exclusive);
}

static void print_absences(FILE *out, const struct collector *collector,
                           const struct printouts *wanted)
{
	if ((wanted->gpu_summary || wanted->gpu_trace) && !collector->seen[SUMMARY_GPU])
		fputs("No kernels were profiled.\n", out);
	if ((wanted->api_summary || wanted->api_trace) && !collector->seen[SUMMARY_API])
		fputs("No API activities were profiled.\n", out);
}

static int print_tables(FILE *out, const char *prefix, struct collector *collector,
                        struct error *error)
{
	const struct printouts *wanted = collector->wanted;
	const struct nvprof_style style = { wanted->csv, wanted->unit ? wanted->unit : "auto" };
	size_t tables = 0;

	vec_each (table, &collector->summaries) {
		fputs(tables++ ? "\n" : "", out);
		if (table->device != HOST_ROWS)
			print_line(out, "%s Device \"%s (%" PRIu32 ")\"", prefix,
			           device_name(collector->trace, table->device),
			           collector->trace->devices.items[table->device].ordinal);
		summary_write(out, &table->summary, &style);
	}
	return nvprof_traces_print(&collector->traces, out, tables, &style, error);
}

static void collector_free(struct collector *collector)
{
	vec_each (table, &collector->summaries)
		vec_free(&table->summary.rows);
	nvprof_traces_free(&collector->traces);
	vec_free(&collector->summaries);
	map_free(&collector->row_of_name);
	pool_free(&collector->names);
}

static int print_process(FILE *out, struct input *input, struct path_tree *paths,
                         struct short_paths *files, uint32_t process,
                         const struct printouts *wanted, struct error *error)
{
	struct collector collector = { .trace = input->trace,
		                       .wanted = wanted,
		                       .files = files,
		                       .traces.names_launches = wanted->api_trace && !wanted->csv };
	const struct trace *trace = input->trace;
	const char *command = *trace->command ? trace->command : input->name;
	const struct process *own = &trace->processes.items[process];
	uint32_t pid = own->pid ? own->pid : own->rank;
	char prefix[24] = "========";
	int failed = activities_visit(input, paths, process, collect, &collector, error);

	if (wanted->pid || trace->processes.count > 1)
		snprintf(prefix, sizeof(prefix), "==%" PRIu32 "==", pid);
	if (!failed && wanted->pid)
		print_line(out, "%s PGPROF is profiling process %" PRIu32 ", command: %s", prefix,
		           pid, command);
	if (!failed) {
		print_line(out, "%s Profiling application: %s", prefix, command);
		print_line(out, "%s Profiling result:", prefix);
		print_absences(out, &collector, wanted);
		failed = print_tables(out, prefix, &collector, error);
	}
	collector_free(&collector);
	return failed;
}

/* pgprof's defaults: everything is summarised unless something in particular is asked for. */
static struct printouts with_defaults(struct printouts wanted)
{
	wanted.summary |= !printouts_chosen(&wanted);
	wanted.gpu_summary |= wanted.summary || wanted.per_gpu;
	wanted.api_summary |= wanted.summary;
	wanted.openacc_summary |= wanted.summary;
	if (!wanted.cpu)
		wanted.cpu = wanted.summary || printouts_shape_cpu(&wanted) ? "on" : "off";
	return wanted;
}

static int convert(struct conversion *conversion, struct error *error)
{
	struct printouts wanted = with_defaults(settings);
	struct input *input = conversion->input;
	const struct measure_state *gpu = &input->trace->measures[MEASURE_GPU];
	FILE *out = output_stream(conversion->output);
	struct short_paths files;
	struct path_tree *paths;
	int failed = 0;

	if (!trace_tells(input->trace, TELLS_ORDER) &&
	    (wanted.gpu_trace || wanted.api_trace || wanted.openacc_trace))
		return error_set(error, "%s holds totals, not events; try --print-summary",
		                 input->path);
	input->passes = option_is(wanted.cpu, "on") ? 2 : 1;
	files = short_paths_of_trace(input->trace);
	paths = path_tree_new(input->trace, (struct path_rules){ 0 });
	for (uint32_t process = 0; process < input->trace->processes.count && !failed; process++)
		if (process_is_selected(input, process))
			failed =
				print_process(out, input, paths, &files, process, &wanted, error) ||
				(option_is(wanted.cpu, "on") &&
			         cpu_profile_print(out, input, process, &wanted, error));
	path_tree_free(paths);
	short_paths_free(&files);
	if (failed)
		return -1;
	if (!gpu->measured && *gpu->reason)
		trace_warn(input->trace, "Kernels and copies were not measured: %s", gpu->reason);
	return input_conclude(input, error);
}

const struct format nvprof_format = {
	.name = "nvprof",
	.summary = "the summaries, traces and CPU profile of nvprof and of pgprof since 2016",
	.options = printout_option_specs,
	.settings = &settings,
	.convert = convert,
};
