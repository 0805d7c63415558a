/* A spool's communicators, whose members come as runs of ranks. */
#include <string.h>

#include "formats/base/order.h"
#include "record/finalise/conversion.h"

/* False if one of them is no rank of this job. */
static bool add_members(struct communicator *communicator, const struct spool_communicator *record,
                        uint32_t world_size)
{
	for (size_t i = 0; i < record->run_count; i++) {
		const struct spool_rank_run *run = &record->runs[i];

		for (int64_t k = 0; k < run->count; k++) {
			int64_t rank = run->first + k * run->step;
			size_t size =
				communicator->members.count + communicator->remote_members.count;

			if (rank < 0 || rank >= world_size || size == world_size)
				return false;
			if (record->remote)
				vec_push(&communicator->remote_members, (uint32_t)rank);
			else
				vec_push(&communicator->members, (uint32_t)rank);
		}
	}
	return true;
}

void communicators_define(const struct spool *spool, struct trace *trace, struct map *indices)
{
	uint32_t world_size = MAX(spool->header.mpi_ranks, spool->header.ranks);
	const struct spool_communicator *record;
	VEC(uint32_t) unsound = { 0 };

	spool_each (record, spool, SPOOL_ANY_STREAM, SPOOL_TYPE_BIT(SPOOL_COMMUNICATOR)) {
		const char *name = spool_text(spool, record->name);
		uint32_t index =
			map_index(indices, record->head.id, &trace->communicators,
		                  (struct communicator){ .name = trace_text(trace, name),
		                                         .key = record->key,
		                                         .self = !strcmp(name, "MPI_COMM_SELF") });
		struct communicator *communicator = &trace->communicators.items[index];

		if (!communicator->self && !add_members(communicator, record, world_size))
			vec_push(&unsound, record->head.id);
	}
	vec_each (id, &unsound)
		map_remove(indices, *id);
	vec_free(&unsound);
}

void communicators_place(struct trace *trace, uint32_t first_rank, uint64_t step)
{
	vec_each (communicator, &trace->communicators) {
		communicator->key ^= step;
		vec_each (member, &communicator->members)
			*member += first_rank;
		vec_each (member, &communicator->remote_members)
			*member += first_rank;
	}
}
