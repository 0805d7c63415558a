#include "record/sources/mpi/library.h"

#include <pthread.h>
#include <stdio.h>

#include "record/sources/mpi/communicators.h"

enum { THREAD_MULTIPLE = 3 }; /* in both families */

struct mpi_library mpi;

static pthread_mutex_t state_lock = PTHREAD_MUTEX_INITIALIZER;
static char version[128];

/* Asking this handle gives the library's own functions, never the agent's. It stays open. */
static void *open_library(const void *caller)
{
	void *function = agent_real("PMPI_Initialized", caller);
	Dl_info info;

	if (!function || !dladdr(function, &info))
		return NULL;
	return dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

static bool find_queries(void *library)
{
	bool found = true;

#define X(name, ...) found &= (mpi.name = dlsym(library, "PMPI_" #name)) != NULL;
	LIBRARY_QUERIES(X)
#undef X
	return found;
}

static void decline(bool standard_abi)
{
	char reason[320];

	snprintf(reason, sizeof(reason),
	         standard_abi ? "the program uses MPI 5's standard ABI; build it for its library's "
	                        "own (%s), as with mpicc in place of mpicc_abi"
	                      : "the MPI library (%s) has an unknown ABI; Open MPI and the MPICH "
	                        "family are supported",
	         version[0] ? version : "it gives no name");
	agent_enter_and_note(SPOOL_NOTE_NOT_MEASURED, MEASURE_MPI, reason);
	mpi.state = LIBRARY_DECLINED;
}

void library_identify(const void *caller)
{
	pthread_mutex_lock(&state_lock);
	if (mpi.state == LIBRARY_UNSEEN) {
		void *library = open_library(caller);

		if (library && !mpi_abi_detect(library, &mpi.abi, version, sizeof(version)) &&
		    find_queries(library))
			mpi.state = LIBRARY_KNOWN;
		else
			decline(library && mpi_abi_is_standard(library));
	}
	pthread_mutex_unlock(&state_lock);
}

static void attach(void)
{
	mpi_word world = mpi.abi.handles[MPI_HANDLE_COMM_WORLD];
	char fact[sizeof(version) + 16];
	int ranks, level;

	if (!mpi.Query_thread(&level) && level < THREAD_MULTIPLE)
		mpi.only_thread = agent_thread;
	mpi.Comm_rank(world, &mpi.rank);
	mpi.Comm_size(world, &ranks);
	agent_set_mpi_rank(mpi.rank, ranks);
	communicators_start();
	snprintf(fact, sizeof(fact), "MPI library=%s", version);
	agent_enter_and_note(SPOOL_NOTE_FACT, MEASURE_MPI, fact);
	agent_enter_and_note(SPOOL_NOTE_MEASURED, MEASURE_MPI, "");
	mpi.state = LIBRARY_ATTACHED;
}

void library_attach(void)
{
	int initialised = 0;

	pthread_mutex_lock(&state_lock);
	if (mpi.state == LIBRARY_KNOWN && !mpi.Initialized(&initialised) && initialised)
		attach();
	pthread_mutex_unlock(&state_lock);
}

uint64_t library_bytes(int64_t count, mpi_word type)
{
	int64_t size;

	if (count <= 0 || mpi.Type_size_x(type, &size) || size < 0)
		return 0;
	return (uint64_t)count * size;
}

uint64_t library_status_bytes(const void *status)
{
	mpi_word byte = mpi.abi.handles[MPI_HANDLE_BYTE];
	int64_t large;
	int small;

	/* The usual query is the faster one, but gives up at 2 GiB. */
	if (!mpi.Get_count(status, byte, &small) && small >= 0)
		return small;
	return !mpi.Get_elements_x(status, byte, &large) && large >= 0 ? large : 0;
}
