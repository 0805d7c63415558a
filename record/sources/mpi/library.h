/* The MPI library that the program turned out to use. The agent only asks it local questions. */
#ifndef ACCPROF_MPI_LIBRARY_H
#define ACCPROF_MPI_LIBRARY_H

#include <stdatomic.h>

#include "formats/base/mpi_abi.h"
#include "record/agent/agent.h"

#define LIBRARY_QUERIES(X)                                                                         \
	X(Initialized, int *)                                                                      \
	X(Query_thread, int *)                                                                     \
	X(Comm_rank, mpi_word, int *)                                                              \
	X(Comm_size, mpi_word, int *)                                                              \
	X(Comm_test_inter, mpi_word, int *)                                                        \
	X(Comm_group, mpi_word, void *)                                                            \
	X(Comm_remote_group, mpi_word, void *)                                                     \
	X(Group_size, mpi_word, int *)                                                             \
	X(Group_translate_ranks, mpi_word, int, const int *, mpi_word, int *)                      \
	X(Group_free, void *)                                                                      \
	X(Type_size_x, mpi_word, int64_t *)                                                        \
	X(Get_count, const void *, mpi_word, int *)                                                \
	X(Get_elements_x, const void *, mpi_word, int64_t *)                                       \
	X(Test_cancelled, const void *, int *)                                                     \
	X(Topo_test, mpi_word, int *)                                                              \
	X(Cartdim_get, mpi_word, int *)                                                            \
	X(Cart_shift, mpi_word, int, int, int *, int *)                                            \
	X(Graph_neighbors_count, mpi_word, int, int *)                                             \
	X(Dist_graph_neighbors_count, mpi_word, int *, int *, int *)

enum library_state {
	LIBRARY_UNSEEN,
	LIBRARY_KNOWN,    /* but not initialised yet */
	LIBRARY_ATTACHED, /* calls are recorded */
	LIBRARY_DECLINED, /* calls pass through */
};

struct mpi_library {
	_Atomic enum library_state state;
	struct mpi_abi abi;
	int rank;
	/* The thread that began MPI, until another calls it. NULL if threads may call it at once.
	 */
	struct thread *_Atomic only_thread;
#define X(name, ...) int (*name)(__VA_ARGS__);
	LIBRARY_QUERIES(X)
#undef X
};

extern AGENT_HIDDEN struct mpi_library mpi;

/* Identifies the library that the code at `caller` uses, the first time it is called. */
void library_identify(const void *caller);
/* Starts recording, if the library is known and has been initialised. */
void library_attach(void);

/* The size of `count` items. With none, the type may be invalid. */
uint64_t library_bytes(int64_t count, mpi_word type);
uint64_t library_status_bytes(const void *status);

static inline int library_status_field(const void *status, size_t offset)
{
	return *(const int *)((const char *)status + offset);
}

/* In a process in which no MPI call is seen, these say why. */
void absence_start(void);
void absence_stop(void);

#endif
