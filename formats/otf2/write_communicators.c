/*
 * MPI's communicators keep their numbers. After them each process gets one for its streams, with a
 * window of the process's own number, in which GPU copies are RMA operations.
 */
#include <string.h>

#include "formats/otf2/write_definitions.h"

/* Defines a group of the members gathered so far. */
static OTF2_GroupRef define_group(struct definitions *definitions, const char *name,
                                  OTF2_GroupType type, OTF2_Paradigm paradigm)
{
	OTF2_GroupRef id = definitions->groups++;
	bool world_ranks = paradigm == OTF2_PARADIGM_MPI && type == OTF2_GROUP_TYPE_COMM_GROUP &&
	                   definitions->options.form == ARCHIVE_ENTER_LEAVE;

	OTF2_GlobalDefWriter_WriteGroup(
		definitions->out, id, define_string(definitions, name), type, paradigm,
		world_ranks ? OTF2_GROUP_FLAG_GLOBAL_MEMBERS : OTF2_GROUP_FLAG_NONE,
		definitions->members.count, definitions->members.items);
	definitions->members.count = 0;
	return id;
}

/* Duplicated communicators share a group. */
static OTF2_GroupRef define_ranks(struct definitions *definitions, const uint32_t *ranks,
                                  size_t count)
{
	uint64_t hash = count;
	uint32_t known;

	for (size_t i = 0; i < count; i++)
		hash = map_hash(hash + ranks[i]);
	known = map_get(&definitions->rank_groups_by_hash, hash);
	if (known != MAP_ABSENT) {
		const struct rank_group *group = &definitions->rank_groups.items[known];

		if (group->count == count &&
		    (!count || !memcmp(group->ranks, ranks, count * sizeof(*ranks))))
			return group->id;
	}
	for (size_t i = 0; i < count; i++)
		vec_push(&definitions->members, ranks[i]);
	map_put(&definitions->rank_groups_by_hash, hash, definitions->rank_groups.count);
	vec_push(&definitions->rank_groups,
	         (struct rank_group){ ranks, count,
	                              define_group(definitions, "", OTF2_GROUP_TYPE_COMM_GROUP,
	                                           OTF2_PARADIGM_MPI) });
	return vec_last(&definitions->rank_groups)->id;
}

static void define_mpi_communicator(struct definitions *definitions, uint32_t id,
                                    OTF2_GroupRef self)
{
	const struct communicator *communicator = &definitions->trace->communicators.items[id];
	OTF2_StringRef name = define_string(definitions, communicator->name);
	OTF2_GroupRef group = communicator->self
	                              ? self
	                              : define_ranks(definitions, communicator->members.items,
	                                             communicator->members.count);

	if (communicator->remote_members.count)
		OTF2_GlobalDefWriter_WriteInterComm(
			definitions->out, id, name, group,
			define_ranks(definitions, communicator->remote_members.items,
		                     communicator->remote_members.count),
			OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
	else
		OTF2_GlobalDefWriter_WriteComm(definitions->out, id, name, group,
		                               OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
}

static void define_mpi(struct definitions *definitions)
{
	OTF2_GroupRef self;

	vec_each (location, &definitions->first_thread_of_rank)
		vec_push(&definitions->members, *location);
	define_group(definitions, "", OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI);
	self = define_group(definitions, "", OTF2_GROUP_TYPE_COMM_SELF, OTF2_PARADIGM_MPI);
	for (uint32_t id = 0; id < definitions->trace->communicators.count; id++)
		define_mpi_communicator(definitions, id, self);
}

/* Lists each process's host thread and streams, and notes where each process's run starts. */
static void gather_window_members(struct definitions *definitions)
{
	const struct trace *trace = definitions->trace;
	const struct place *places = definitions->layout->places.items;
	uint32_t *starts;

	vec_extend(&definitions->window_starts, trace->processes.count + 1);
	starts = definitions->window_starts.items;
	for (size_t i = 0; i < trace->locations.count; i++) {
		uint32_t *size = &starts[trace->locations.items[i].process + 1];

		if (*size <= places[i].window_rank)
			*size = places[i].window_rank + 1;
	}
	for (size_t i = 0; i < trace->processes.count; i++)
		starts[i + 1] += starts[i];
	vec_extend(&definitions->members, starts[trace->processes.count]);
	/* Any location can stand for the host, but the first thread is best. */
	for (size_t i = 0; i < trace->locations.count; i++)
		if (!places[i].digest)
			definitions->members.items[starts[trace->locations.items[i].process]] =
				places[i].id;
	for (size_t i = trace->locations.count; i-- > 0;) {
		const struct location *location = &trace->locations.items[i];

		if (location->kind == LOCATION_THREAD || location->kind == LOCATION_STREAM)
			definitions->members
				.items[starts[location->process] + places[i].window_rank] =
				places[i].id;
	}
}

static void define_windows(struct definitions *definitions)
{
	const struct trace *trace = definitions->trace;

	gather_window_members(definitions);
	define_group(definitions, "CUDA", OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_CUDA);
	for (uint32_t process = 0; process < trace->processes.count; process++) {
		const uint32_t *start = &definitions->window_starts.items[process];
		OTF2_CommRef id = trace->communicators.count + process;
		OTF2_GroupRef group;

		for (uint32_t member = start[0]; member < start[1]; member++)
			vec_push(&definitions->members, member);
		group = define_group(definitions, "CUDA_GROUP", OTF2_GROUP_TYPE_COMM_GROUP,
		                     OTF2_PARADIGM_CUDA);
		OTF2_GlobalDefWriter_WriteComm(definitions->out, id, define_string(definitions, ""),
		                               group, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
		OTF2_GlobalDefWriter_WriteRmaWin(definitions->out, process,
		                                 define_string(definitions, "CUDA_WINDOW"), id,
		                                 OTF2_RMA_WIN_FLAG_NONE);
	}
}

void define_communicators(struct definitions *definitions)
{
	if (definitions->trace->communicators.count)
		define_mpi(definitions);
	if (definitions->layout->streams_of_process.count)
		define_windows(definitions);
}
