/*
 * A key is a hash of the parent's key, the members, and how many communicators had both before.
 * MPI makes all members create them in the same order, so all arrive at the same key.
 */
#include "record/sources/mpi/communicators.h"

#include <stdlib.h>

#include "formats/base/map.h"
#include "record/sources/mpi/call.h"

#define RUNS_PER_RECORD 512

struct members {
	int *world_ranks;
	int count;
};

struct lineage {
	struct handle_entry entry;
	_Atomic uint64_t children;
};

static struct handles communicators = HANDLES_INITIALIZER(communicators);
static struct handles lineages = HANDLES_INITIALIZER(lineages);
const struct mpi_communicator *world_communicator;
static _Atomic uint32_t last_id;

static uint64_t mix(uint64_t hash, uint64_t value)
{
	return map_hash(map_hash(hash + 1) + value);
}

/* Fails if a member is not in MPI_COMM_WORLD. The caller frees the ranks either way. */
static bool list_members(int (*get_group)(mpi_word, void *), mpi_word handle,
                         struct members *members)
{
	mpi_word group = 0, world_group = 0;
	bool listed;

	get_group(handle, &group);
	mpi.Comm_group(mpi.abi.handles[MPI_HANDLE_COMM_WORLD], &world_group);
	mpi.Group_size(mpi_abi_handle_at(&mpi.abi, &group, 0), &members->count);
	members->world_ranks = calloc(2 * (size_t)members->count, sizeof(int));
	listed = members->world_ranks;
	if (listed) {
		int *ranks = members->world_ranks + members->count;

		for (int i = 0; i < members->count; i++)
			ranks[i] = members->world_ranks[i] = i;
		/* Translating takes quadratic time in some libraries. */
		if (group != world_group)
			mpi.Group_translate_ranks(
				mpi_abi_handle_at(&mpi.abi, &group, 0), members->count, ranks,
				mpi_abi_handle_at(&mpi.abi, &world_group, 0), members->world_ranks);
	}
	for (int i = 0; listed && i < members->count; i++)
		listed = members->world_ranks[i] >= 0;
	mpi.Group_free(&group);
	mpi.Group_free(&world_group);
	return listed;
}

static uint64_t hash_members(const struct members *members)
{
	uint64_t hash = 0;

	for (int i = 0; i < members->count; i++)
		hash = mix(hash, members->world_ranks[i]);
	return hash;
}

static uint64_t next_key(uint64_t ancestry)
{
	struct lineage *lineage = handles_find(&lineages, ancestry);

	if (!lineage) {
		lineage = calloc(1, sizeof(*lineage));
		if (!lineage)
			return ancestry;
		handles_add(&lineages, ancestry, &lineage->entry);
	}
	return mix(ancestry, lineage->children++);
}

static struct spool_rank_run take_run(const struct members *members, int *next)
{
	const int *ranks = members->world_ranks + *next;
	int left = members->count - *next;
	struct spool_rank_run run = { ranks[0], left > 1 ? ranks[1] - ranks[0] : 1, 1 };

	while (run.count < left && ranks[run.count] - ranks[run.count - 1] == run.step)
		run.count++;
	*next += run.count;
	return run;
}

static void write_members(struct thread *thread, const struct mpi_communicator *communicator,
                          uint32_t name, const struct members *members, bool remote)
{
	for (int next = 0; next < members->count;) {
		struct spool_communicator *record;
		size_t run_count = 0;

		for (int ahead = next; ahead < members->count && run_count < RUNS_PER_RECORD;
		     run_count++)
			take_run(members, &ahead);
		record = agent_record(thread, SPOOL_COMMUNICATOR, communicator->id,
		                      sizeof(*record) + run_count * sizeof(record->runs[0]));
		if (!record)
			return;
		record->key = communicator->key;
		record->name = name;
		record->remote = remote;
		record->run_count = run_count;
		for (size_t i = 0; i < run_count; i++)
			record->runs[i] = take_run(members, &next);
		agent_commit(thread);
	}
}

static void write_definition(struct mpi_communicator *communicator, const char *text,
                             const struct members *local, const struct members *remote)
{
	struct thread *thread = agent_enter();
	uint32_t name;

	if (!thread)
		return;
	name = agent_name(thread, text);
	communicator->id = ++last_id;
	write_members(thread, communicator, name, local, false);
	write_members(thread, communicator, name, remote, true);
	agent_leave(thread);
}

/* `model` is a usable communicator with the same members: the handle itself, or its parent. */
static const struct mpi_communicator *define(mpi_word handle, mpi_word model, uint64_t parent_key,
                                             const char *name)
{
	struct mpi_communicator *communicator = calloc(1, sizeof(*communicator));
	struct members local = { 0 }, remote = { 0 };
	int inter = 0;

	if (!communicator)
		return NULL;
	mpi.Comm_test_inter(model, &inter);
	mpi.Comm_rank(model, &communicator->rank);
	if (list_members(mpi.Comm_group, model, &local) &&
	    (!inter || list_members(mpi.Comm_remote_group, model, &remote))) {
		communicator->inter = inter;
		communicator->size = local.count;
		communicator->peers = inter ? remote.count : local.count;
		/* A sum is the same from both sides. */
		communicator->key =
			next_key(mix(parent_key, hash_members(&local) + hash_members(&remote)));
		write_definition(communicator, name, &local, &remote);
	}
	free(local.world_ranks);
	free(remote.world_ranks);
	handles_add(&communicators, handle, &communicator->entry);
	return communicator;
}

void communicators_start(void)
{
	mpi_word handle = mpi.abi.handles[MPI_HANDLE_COMM_WORLD];

	world_communicator = define(handle, handle, 1, "MPI_COMM_WORLD");
}

/* One that no wrapped call made is defined at its first use. */
static const struct mpi_communicator *find(mpi_word handle)
{
	const struct mpi_communicator *communicator;

	if (world_communicator && handle == world_communicator->entry.handle)
		return world_communicator;
	communicator = handles_find(&communicators, handle);
	if (communicator)
		return communicator;
	if (handle == mpi.abi.handles[MPI_HANDLE_COMM_SELF])
		return define(handle, handle, 2, "MPI_COMM_SELF");
	return define(handle, handle, 3, "");
}

const struct mpi_communicator *communicator_look_up(mpi_word handle)
{
	const struct mpi_communicator *communicator = find(handle);

	if (communicator && communicator->id)
		return communicator;
	agent_lose(SPOOL_LOSS_MPI_UNTRACKED, 1);
	return NULL;
}

static void construct(struct call *call)
{
	mpi_word handle = call_pointed_handle(call, 'C');
	const struct mpi_communicator *parent;
	uint64_t parent_key;

	if (handle == mpi.abi.handles[MPI_HANDLE_COMM_NULL])
		return;
	parent = call_has(call, 'c') ? find(call_handle(call, 'c')) : NULL;
	parent_key = parent ? parent->key : 0;
	/* Threads may create several from one parent at once, telling them apart by a tag. */
	if (call_has(call, 'g'))
		parent_key = mix(parent_key, call_int(call, 'g'));
	/* The result of MPI_Comm_idup cannot be asked anything until its request completes. */
	define(handle, call_has(call, 'r') ? call_handle(call, 'c') : handle, parent_key,
	       call_name(call));
}

const struct shape shape_construct = { .after = construct };

static void destroy(struct call *call)
{
	mpi_word handle;

	if (!call_pointer(call, 'C'))
		return;
	handle = call_pointed_handle(call, 'C');
	if (handle != mpi.abi.handles[MPI_HANDLE_COMM_WORLD])
		free(handles_take(&communicators, handle, HANDLES_NOW));
}

const struct shape shape_destroy = { .before = destroy };
