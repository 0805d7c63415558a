/* Reads one file's MPI calls and communicators. */
#include <otf2/OTF2_Events.h>

#include "formats/base/text.h"
#include "formats/nsight/mpi.h"

#define CALL_COLUMNS "start end globalTid textId "
enum { START, END, THREAD, NAME, OWN_COLUMNS };

/*
 * Nsight Systems counts a collective's bytes once for each rank that they reach or come from, where
 * a recording counts what this rank gave and got.
 */
enum scaling { AS_GIVEN, SENT_TO_EACH = 1, RECEIVED_FROM_EACH = 2, TO_EACH_LATER_RANK = 4 };

/* The first match decides. Each also stands for its non-blocking form. */
static const struct collective {
	const char *name;
	OTF2_CollectiveOp operation;
	unsigned scaling;
} collectives[] = {
	{ "barrier", OTF2_COLLECTIVE_OP_BARRIER, AS_GIVEN },
	{ "bcast", OTF2_COLLECTIVE_OP_BCAST, SENT_TO_EACH },
	{ "allreduce", OTF2_COLLECTIVE_OP_ALLREDUCE, SENT_TO_EACH | RECEIVED_FROM_EACH },
	{ "allgatherv", OTF2_COLLECTIVE_OP_ALLGATHERV, SENT_TO_EACH },
	{ "allgather", OTF2_COLLECTIVE_OP_ALLGATHER, SENT_TO_EACH },
	{ "alltoallv", OTF2_COLLECTIVE_OP_ALLTOALLV, AS_GIVEN },
	{ "alltoallw", OTF2_COLLECTIVE_OP_ALLTOALLW, AS_GIVEN },
	{ "alltoall", OTF2_COLLECTIVE_OP_ALLTOALL, AS_GIVEN },
	{ "reduce_scatter_block", OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK, RECEIVED_FROM_EACH },
	{ "reduce_scatter", OTF2_COLLECTIVE_OP_REDUCE_SCATTER, RECEIVED_FROM_EACH },
	{ "reduce", OTF2_COLLECTIVE_OP_REDUCE, RECEIVED_FROM_EACH },
	{ "gatherv", OTF2_COLLECTIVE_OP_GATHERV, AS_GIVEN },
	{ "gather", OTF2_COLLECTIVE_OP_GATHER, AS_GIVEN },
	{ "scatterv", OTF2_COLLECTIVE_OP_SCATTERV, AS_GIVEN },
	{ "scatter", OTF2_COLLECTIVE_OP_SCATTER, AS_GIVEN },
	{ "exscan", OTF2_COLLECTIVE_OP_EXSCAN, TO_EACH_LATER_RANK },
	{ "scan", OTF2_COLLECTIVE_OP_SCAN, TO_EACH_LATER_RANK },
};

/* A handle means this communicator from that time on. */
struct binding {
	int64_t since;
	uint32_t communicator;
	uint32_t local;      /* the process's rank in it */
	uint32_t duplicates; /* that were made of it so far */
};

/* Those of one handle, in the order of time. */
typedef VEC(struct binding) binding_list;

struct mpi_reader {
	struct nsight_mpi *mpi;
	struct cupti_file *file;
	int64_t start;
	bool is_old;        /* from before 2023.4, which added the table of other calls */
	struct map handles; /* by world rank and handle: its bindings */
	VEC(binding_list) bindings;
};

static uint64_t handle_key(uint32_t rank, int64_t handle)
{
	return map_hash(handle) + rank;
}

/* NULL if the handle is never defined. */
static struct binding *binding_of(const struct mpi_reader *reader, uint32_t rank, int64_t handle,
                                  int64_t time)
{
	uint32_t index = map_get(&reader->handles, handle_key(rank, handle));
	struct binding *first;

	if (index == MAP_ABSENT)
		return NULL;
	first = reader->bindings.items[index].items;
	for (size_t count = reader->bindings.items[index].count; count > 1; count -= count / 2)
		first += first[count / 2].since <= time ? count / 2 : 0;
	return first;
}

static void bind_handle(struct mpi_reader *reader, uint64_t key, struct binding binding)
{
	uint32_t index = map_index(&reader->handles, key, &reader->bindings, (binding_list){ 0 });

	vec_push(&reader->bindings.items[index], binding);
}

static uint32_t communicator_with(struct nsight_mpi *mpi, uint64_t key)
{
	return map_index(&mpi->communicator_ids, key, &mpi->sizes, 0);
}

/* A duplicate's row has no size, and in old versions no id. The world has no parent. */
static void read_communicators(struct mpi_reader *reader)
{
	enum { RANK, TIME, HANDLE, PARENT, LOCAL, SIZE, ROOT, ROOT_ID, ID };
	struct nsight_mpi *mpi = reader->mpi;

	database_each (row, reader->file->database, "MPI_COMMUNICATORS",
	               "rank timestamp commHandle parentHandle localRank size groupRoot "
	               "groupRootUid commUid",
	               "ORDER BY c1") {
		uint32_t rank = import_rank(row_number(row, RANK)),
			 size = import_rank(row_number(row, SIZE));
		struct binding own = { .since = row_number(row, TIME),
			               .local = import_rank(row_number(row, LOCAL)) };
		struct binding *parent =
			binding_of(reader, rank, row_number(row, PARENT), own.since);
		uint64_t key =
			map_hash(row_number(row, ID)) +
			map_hash(map_key(row_number(row, ROOT), row_number(row, ROOT_ID)) + 1);

		if (!row_has(row, SIZE) && parent) {
			size = mpi->sizes.items[parent->communicator];
			own.local = parent->local;
			key += map_hash(map_key(parent->communicator + 1, parent->duplicates++));
		}
		if (row_number(row, PARENT) || row_has(row, ROOT))
			own.communicator = communicator_with(mpi, key | 1);
		if (size != TRACE_NONE)
			mpi->sizes.items[own.communicator] = size;
		vec_push(&mpi->members,
		         (struct communicator_member){ own.communicator, own.local, rank });
		if (row_has(row, ROOT))
			vec_push(&mpi->members,
			         (struct communicator_member){
					 own.communicator, 0, import_rank(row_number(row, ROOT)) });
		bind_handle(reader, handle_key(rank, row_number(row, HANDLE)), own);
	}
}

static uint32_t peer_at(sqlite3_stmt *row, int column)
{
	int64_t number = row_number_or(row, column, -1);

	return number >= 0 && number <= INT32_MAX ? (uint32_t)number : MESSAGE_NO_PEER;
}

/* Imports the call, and returns what its messages have in common. */
static struct mpi_row add_call(struct mpi_reader *reader, sqlite3_stmt *row)
{
	struct cupti_file *file = reader->file;
	struct host_span call = { .thread = cupti_thread(file, row_number(row, THREAD)),
		                  .region = import_call_region(
					  file->importer, string_at(&file->strings, row, NAME)),
		                  .caller = TRACE_NONE,
		                  .order = ORDER_STEP,
		                  .begin = row_number(row, START),
		                  .end = row_number_or(row, END, IMPORT_OPEN_END) };

	import_span(file->importer, &call);
	return (struct mpi_row){ .process = import_thread_process(file->importer, call.thread),
		                 .thread = call.thread,
		                 .begin = (int64_t)((uint64_t)call.begin + reader->start),
		                 .end = (int64_t)((uint64_t)(row_has(row, END) ? call.end
		                                                               : call.begin) +
		                                  reader->start) };
}

/* Without the table of communicators, as in 2022, every call is taken to be on the world. */
static uint32_t communicator_at(struct mpi_reader *reader, const struct mpi_row *call,
                                sqlite3_stmt *row)
{
	uint32_t rank = import_process_at(reader->file->importer, call->process)->rank;
	int64_t handle = row_number(row, OWN_COLUMNS);
	const struct binding *binding = binding_of(reader, rank, handle, row_number(row, START));

	if (binding || !reader->bindings.count)
		return binding ? binding->communicator : 0;
	return communicator_with(reader->mpi, handle_key(rank, handle) | 1);
}

static void add_side(struct mpi_reader *reader, struct mpi_row row, enum mpi_row_kind kind)
{
	row.kind = kind;
	if (row.message.peer != MESSAGE_NO_PEER)
		mpi_row_add(reader->mpi, &row);
}

/*
 * MPI_Sendrecv has a row for its send and then one for its receive, or one for both where they are
 * alike. Before 2023.4 a side with MPI_PROC_NULL has none, so a lone row may also be just one side.
 */
static void add_lone_exchange(struct mpi_reader *reader, struct mpi_row row)
{
	row.is_doubtful = reader->is_old;
	add_side(reader, row, ROW_SEND);
	add_side(reader, row, ROW_RECEIVE);
}

static void read_point_to_point(struct mpi_reader *reader)
{
	enum { HANDLE = OWN_COLUMNS + 1, PEER, TAG, SIZE };
	struct mpi_row first = { 0 }; /* of an exchange */
	bool has_first = false;

	database_each (row, reader->file->database, "MPI_P2P_EVENTS",
	               CALL_COLUMNS "commHandle requestHandle remoteRank tag size", "") {
		const char *name = string_at(&reader->file->strings, row, NAME);
		struct mpi_row own = add_call(reader, row);
		bool is_second =
			has_first && first.thread == own.thread && first.begin == own.begin;

		own.is_persistent = text_ends_with(name, "_init");
		own.handle = row_number(row, HANDLE);
		own.message = (struct message){ .communicator = communicator_at(reader, &own, row),
			                        .peer = peer_at(row, PEER),
			                        .tag = peer_at(row, TAG),
			                        .bytes = import_size(row_number(row, SIZE)) };
		if (has_first && !is_second)
			add_lone_exchange(reader, first);
		has_first = !is_second && strcasestr(name, "sendrecv");
		if (has_first) {
			first = own;
		} else if (is_second) {
			add_side(reader, first, ROW_SEND);
			add_side(reader, own, ROW_RECEIVE);
		} else if (!strcasestr(name, "recv")) {
			add_side(reader, own, ROW_SEND);
		} else if (row_has(row, PEER)) { /* also from any source */
			own.kind = ROW_RECEIVE;
			mpi_row_add(reader->mpi, &own);
		}
	}
	if (has_first)
		add_lone_exchange(reader, first);
}

static void unscale(struct message *message, const struct collective *collective, uint64_t ranks)
{
	uint64_t both = message->bytes + message->bytes_received;
	uint64_t steps = message->operation == OTF2_COLLECTIVE_OP_SCAN ? ranks + 1 : ranks - 1;

	if (ranks && collective->scaling & SENT_TO_EACH && message->bytes % ranks == 0)
		message->bytes /= ranks;
	if (ranks && collective->scaling & RECEIVED_FROM_EACH &&
	    message->bytes_received % ranks == 0)
		message->bytes_received /= ranks;
	if (ranks && steps && collective->scaling & TO_EACH_LATER_RANK && both % steps == 0)
		message->bytes = message->bytes_received = both / steps;
}

static void read_collectives(struct mpi_reader *reader)
{
	enum { HANDLE = OWN_COLUMNS + 1, ROOT, SENT, RECEIVED };

	database_each (row, reader->file->database, "MPI_COLLECTIVES_EVENTS",
	               CALL_COLUMNS "commHandle requestHandle rootRank size recvSize", "") {
		const char *name = string_at(&reader->file->strings, row, NAME);
		const struct collective *collective = collectives;
		struct mpi_row own = add_call(reader, row);

		while (collective < collectives + COUNT_OF(collectives) &&
		       !strcasestr(name, collective->name))
			collective++;
		if (collective == collectives + COUNT_OF(collectives))
			continue;
		own.kind = ROW_COLLECTIVE;
		own.is_persistent = text_ends_with(name, "_init");
		own.handle = row_number(row, HANDLE);
		own.message = (struct message){ .operation = collective->operation,
			                        .communicator = communicator_at(reader, &own, row),
			                        .peer = peer_at(row, ROOT),
			                        .bytes = import_size(row_number(row, SENT)),
			                        .bytes_received =
			                                import_size(row_number(row, RECEIVED)) };
		unscale(&own.message, collective,
		        reader->mpi->sizes.items[own.message.communicator]);
		mpi_row_add(reader->mpi, &own);
	}
}

/* A wait or a test has a row for each request that it completed. */
static void read_requests(struct mpi_reader *reader)
{
	database_each (row, reader->file->database, "MPI_START_WAIT_EVENTS",
	               CALL_COLUMNS "requestHandle", "") {
		struct mpi_row own = add_call(reader, row);

		own.kind = starts_with(string_at(&reader->file->strings, row, NAME), "MPI_Start")
		                   ? ROW_START
		                   : ROW_COMPLETE;
		own.handle = row_number(row, OWN_COLUMNS);
		mpi_row_add(reader->mpi, &own);
	}
}

void nsight_mpi_read(struct nsight_mpi *mpi, struct cupti_file *file, int64_t start)
{
	struct mpi_reader reader = { .mpi = mpi,
		                     .file = file,
		                     .start = start,
		                     .is_old = !database_has(file->database, "MPI_OTHER_EVENTS") };
	const struct process *process;

	communicator_with(mpi, 0);
	database_each (row, file->database, "MPI_RANKS", "globalTid rank", "")
		import_process_at(file->importer, cupti_process(file, row_number(row, 0)))->rank =
			import_rank(row_number(row, 1));
	for (uint32_t i = 0; (process = import_process_in_file(file->importer, i)); i++)
		if (process->rank != TRACE_NONE)
			map_put(&mpi->present_ranks, process->rank, true);
	read_communicators(&reader);
	read_point_to_point(&reader);
	read_collectives(&reader);
	read_requests(&reader);
	database_each (row, file->database, "MPI_OTHER_EVENTS", CALL_COLUMNS, "")
		add_call(&reader, row);
	map_free(&reader.handles);
	vec_each (list, &reader.bindings)
		vec_free(list);
	vec_free(&reader.bindings);
}
