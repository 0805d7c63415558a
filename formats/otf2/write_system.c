/*
 * Location groups: first one for each rank, whose id is the rank; then further processes of those
 * ranks; then the devices. A device hangs directly under its host, since ViTE cannot load Score-P's
 * extra tree level. A rank without a process gets placeholders, so that the others keep their ids.
 */
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "formats/otf2/write_definitions.h"

#define NO_LOCATION UINT64_MAX

static OTF2_SystemTreeNodeRef define_host(struct definitions *definitions, const char *host)
{
	OTF2_StringRef name = define_string(definitions, host);
	uint32_t node = map_get(&definitions->hosts, name);

	if (node == MAP_ABSENT) {
		node = ROOT_NODE + 1 + definitions->hosts.count;
		map_put(&definitions->hosts, name, node);
		OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions->out, node, name,
		                                         define_string(definitions, "node"),
		                                         ROOT_NODE);
		OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(
			definitions->out, node, OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
	}
	return node;
}

static void group_number(struct definitions *definitions, uint32_t group, const char *key,
                         uint32_t value)
{
	OTF2_GlobalDefWriter_WriteLocationGroupProperty(
		definitions->out, group, define_string(definitions, key), OTF2_TYPE_UINT32,
		(OTF2_AttributeValue){ .uint32 = value });
}

static void group_text(struct definitions *definitions, uint32_t group, const char *key,
                       const char *text)
{
	OTF2_AttributeValue value = { .stringRef = define_string(definitions, text) };

	OTF2_GlobalDefWriter_WriteLocationGroupProperty(
		definitions->out, group, define_string(definitions, key), OTF2_TYPE_STRING, value);
}

static void location_number(struct definitions *definitions, uint64_t location, const char *key,
                            uint32_t value)
{
	OTF2_GlobalDefWriter_WriteLocationProperty(
		definitions->out, location, define_string(definitions, key), OTF2_TYPE_UINT32,
		(OTF2_AttributeValue){ .uint32 = value });
}

static void define_process_group(struct definitions *definitions, uint32_t group,
                                 OTF2_StringRef name, const char *host)
{
	OTF2_GlobalDefWriter_WriteLocationGroup(
		definitions->out, group, name, OTF2_LOCATION_GROUP_TYPE_PROCESS,
		define_host(definitions, host), OTF2_UNDEFINED_LOCATION_GROUP);
}

static void define_process(struct definitions *definitions, uint32_t index, uint32_t group)
{
	const struct process *process = &definitions->trace->processes.items[index];

	definitions->group_of_process.items[index] = group;
	define_process_group(definitions, group, define_string(definitions, process->name),
	                     process->host);
	group_number(definitions, group, PROPERTY_RANK, process->rank);
	group_number(definitions, group, PROPERTY_PID, process->pid);
	if (process->executable && *process->executable)
		group_text(definitions, group, PROPERTY_EXECUTABLE, process->executable);
	if (process->end) {
		char lifetime[48];

		snprintf(lifetime, sizeof(lifetime), "%" PRIu64 " %" PRIu64, process->begin,
		         process->end);
		group_text(definitions, group, PROPERTY_LIFETIME, lifetime);
	}
}

static void define_absent_rank(struct definitions *definitions, uint32_t rank)
{
	define_process_group(definitions, rank,
	                     define_format(definitions, "MPI Rank %u (absent)", rank), "unknown");
	group_number(definitions, rank, PROPERTY_PLACEHOLDER, 1);
}

/* The ranks that need a group. A part has only its own process, and no placeholders. */
static uint32_t count_ranks(const struct definitions *definitions)
{
	uint32_t ranks = 0;

	if (definitions->options.part)
		return 0;
	vec_each (process, &definitions->trace->processes)
		ranks = MAX(ranks, layout_rank(process) + 1);
	vec_each (communicator, &definitions->trace->communicators) {
		vec_each (member, &communicator->members)
			ranks = MAX(ranks, *member + 1);
		vec_each (member, &communicator->remote_members)
			ranks = MAX(ranks, *member + 1);
	}
	return ranks;
}

/* Returns the number of groups. */
static uint32_t define_processes(struct definitions *definitions)
{
	const struct trace *trace = definitions->trace;
	uint32_t ranks = count_ranks(definitions), groups = ranks;

	vec_extend(&definitions->group_of_process, trace->processes.count);
	for (uint32_t rank = 0; rank < ranks; rank++)
		vec_push(&definitions->process_of_rank, TRACE_NONE);
	for (uint32_t i = trace->processes.count; ranks && i-- > 0;)
		definitions->process_of_rank.items[layout_rank(&trace->processes.items[i])] = i;
	for (uint32_t rank = 0; rank < ranks; rank++) {
		if (definitions->process_of_rank.items[rank] == TRACE_NONE)
			define_absent_rank(definitions, rank);
		else
			define_process(definitions, definitions->process_of_rank.items[rank], rank);
	}
	for (uint32_t i = 0; i < trace->processes.count; i++)
		if (!ranks ||
		    definitions->process_of_rank.items[layout_rank(&trace->processes.items[i])] !=
		            i)
			define_process(definitions, i, groups++);
	return groups;
}

static void define_device(struct definitions *definitions, const struct device *device,
                          uint32_t group)
{
	OTF2_StringRef name = define_format(definitions, "CUDA Context %u", device->ordinal);

	OTF2_GlobalDefWriter_WriteLocationGroup(
		definitions->out, group, name, OTF2_LOCATION_GROUP_TYPE_ACCELERATOR,
		define_host(definitions, definitions->trace->processes.items[device->process].host),
		definitions->group_of_process.items[device->process]);
	group_number(definitions, group, PROPERTY_NUMBER, device->ordinal);
	group_text(definitions, group, PROPERTY_DEVICE_NAME, device->name);
	group_text(definitions, group, PROPERTY_DEVICE_UUID, device->uuid);
	if (device->has_peak)
		group_number(definitions, group, PROPERTY_DEVICE_PEAK, device->peak_bytes);
}

static void write_empty_files(struct definitions *definitions, uint64_t id)
{
	OTF2_Archive *archive = definitions->draft->archive;

	OTF2_Archive_CloseEvtWriter(archive, OTF2_Archive_GetEvtWriter(archive, id));
	OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, id));
}

static void define_location(struct definitions *definitions, uint32_t index, uint32_t first_device)
{
	static const OTF2_LocationType types[] = {
		[LOCATION_THREAD] = OTF2_LOCATION_TYPE_CPU_THREAD,
		[LOCATION_HELPER_THREAD] = OTF2_LOCATION_TYPE_CPU_THREAD,
		[LOCATION_STREAM] = OTF2_LOCATION_TYPE_ACCELERATOR_STREAM,
		[LOCATION_METRIC] = OTF2_LOCATION_TYPE_METRIC,
	};
	const struct location *location = &definitions->trace->locations.items[index];
	const struct place *place = &definitions->layout->places.items[index];
	uint32_t group = definitions->group_of_process.items[location->process];

	if (place->digest) {
		char key[sizeof(PROPERTY_DIGEST) + 16];

		snprintf(key, sizeof(key), PROPERTY_DIGEST "%u", location->number);
		group_text(definitions, group, key, place->digest);
		return;
	}
	if (location->kind == LOCATION_STREAM &&
	    location->device < definitions->trace->devices.count)
		group = first_device + location->device;
	if (!place->written)
		write_empty_files(definitions, place->id);
	OTF2_GlobalDefWriter_WriteLocation(
		definitions->out, place->id, define_string(definitions, location->name),
		types[location->kind], place->written ? location->events : 0, group);
	location_number(definitions, place->id, PROPERTY_NUMBER, location->number);
	if (location->kind == LOCATION_HELPER_THREAD)
		location_number(definitions, place->id, PROPERTY_HELPER, 1);
	if (location->later_threads)
		location_number(definitions, place->id, PROPERTY_THREADS,
		                location->later_threads + 1);
}

/* MPI's definitions name each rank by a location, so every rank needs one. */
static void find_first_threads(struct definitions *definitions)
{
	const struct trace *trace = definitions->trace;
	uint32_t ranks = definitions->process_of_rank.count;

	for (uint32_t rank = 0; rank < ranks; rank++)
		vec_push(&definitions->first_thread_of_rank, NO_LOCATION);
	for (size_t i = trace->locations.count; ranks && i-- > 0;) {
		const struct location *location = &trace->locations.items[i];
		uint64_t *first =
			&definitions->first_thread_of_rank
				 .items[layout_rank(&trace->processes.items[location->process])];

		if (!definitions->layout->places.items[i].digest &&
		    (*first == NO_LOCATION || location->kind == LOCATION_THREAD))
			*first = definitions->layout->places.items[i].id;
	}
	for (uint32_t rank = 0; rank < ranks; rank++) {
		if (definitions->first_thread_of_rank.items[rank] != NO_LOCATION)
			continue;
		definitions->first_thread_of_rank.items[rank] = rank;
		write_empty_files(definitions, rank);
		OTF2_GlobalDefWriter_WriteLocation(definitions->out, rank,
		                                   define_string(definitions, "Master thread"),
		                                   OTF2_LOCATION_TYPE_CPU_THREAD, 0, rank);
		location_number(definitions, rank, PROPERTY_PLACEHOLDER, 1);
	}
}

void define_system(struct definitions *definitions)
{
	const struct trace *trace = definitions->trace;
	uint32_t first_device = define_processes(definitions);

	vec_each (device, &trace->devices)
		define_device(definitions, device, first_device + (device - trace->devices.items));
	for (uint32_t i = 0; i < trace->locations.count; i++)
		define_location(definitions, i, first_device);
	find_first_threads(definitions);
}
