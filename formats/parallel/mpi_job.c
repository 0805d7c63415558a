#include "formats/parallel/mpi_job.h"

#include "formats/base/memory.h"
#include "formats/base/mpi_abi.h"
#include "formats/base/order.h"

enum { THREAD_SERIALIZED = 2, PIECE_MAX = 1 << 30, TAG = 1 };

struct mpi_job {
	struct mpi_abi abi;
	int rank, size;
	int (*init_thread)(int *, char ***, int, int *);
	int (*finalize)(void);
	int (*comm_rank)(mpi_word, int *);
	int (*comm_size)(mpi_word, int *);
	int (*send)(const void *, int, mpi_word, int, int, mpi_word);
	int (*recv)(void *, int, mpi_word, int, int, mpi_word, mpi_word);
	int (*bcast)(void *, int, mpi_word, int, mpi_word);
};

#define WORLD(mpi) ((mpi)->abi.handles[MPI_HANDLE_COMM_WORLD])
#define BYTE(mpi) ((mpi)->abi.handles[MPI_HANDLE_BYTE])

/* With both families installed, the launcher's variables tell whose library it expects. */
static void *open_library(struct error *error)
{
	static const char *const names[] = { "libmpi.so.40",      "libmpich.so.12", "libmpi.so.12",
		                             "libmpi_cray.so.12", "libmpi.so",      NULL };
	const char *named[] = { getenv("ACCPROF_MPI_LIBRARY"), NULL };
	bool is_mpich = getenv("PMI_RANK") && !getenv("OMPI_COMM_WORLD_RANK");

	for (const char *const *name = named[0] ? named : names + is_mpich; *name; name++) {
		void *library = dlopen(*name, RTLD_LAZY | RTLD_GLOBAL);

		if (library)
			return library;
	}
	error_format(error,
	             "--mpi cannot load an MPI library (%s); load your MPI's module, or name its "
	             "library in ACCPROF_MPI_LIBRARY",
	             dlerror());
	return NULL;
}

static int bind_library(struct mpi_job *mpi, void *library, struct error *error)
{
	char version[128];

	mpi->init_thread = dlsym(library, "MPI_Init_thread");
	mpi->finalize = dlsym(library, "MPI_Finalize");
	mpi->comm_rank = dlsym(library, "MPI_Comm_rank");
	mpi->comm_size = dlsym(library, "MPI_Comm_size");
	mpi->send = dlsym(library, "MPI_Send");
	mpi->recv = dlsym(library, "MPI_Recv");
	mpi->bcast = dlsym(library, "MPI_Bcast");
	if (mpi_abi_detect(library, &mpi->abi, version, sizeof(version)) || !mpi->init_thread ||
	    !mpi->finalize || !mpi->comm_rank || !mpi->comm_size || !mpi->send || !mpi->recv ||
	    !mpi->bcast)
		return error_set(error,
		                 "--mpi needs Open MPI or the MPICH family; name such a library in "
		                 "ACCPROF_MPI_LIBRARY");
	return 0;
}

/* Under another MPI's launcher each process would think itself alone, and do all the work. */
static int check_launcher(const struct mpi_job *mpi, struct error *error)
{
	static const char *const variables[] = { "OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
		                                 "SLURM_STEP_NUM_TASKS" };

	for (size_t i = 0; i < COUNT_OF(variables) && mpi->size == 1; i++) {
		const char *started = getenv(variables[i]);

		if (started && strtol(started, NULL, 10) > 1)
			return error_set(error,
			                 "--mpi loaded %s, which does not fit this launcher; name "
			                 "the right library in ACCPROF_MPI_LIBRARY",
			                 mpi->abi.family);
		if (started)
			break;
	}
	return 0;
}

static int start(struct mpi_job *mpi, struct error *error)
{
	int provided;

	if (mpi->init_thread(NULL, NULL, THREAD_SERIALIZED, &provided))
		return error_set(error, "--mpi: MPI did not start; run this under mpirun or srun");
	mpi->comm_rank(WORLD(mpi), &mpi->rank);
	mpi->comm_size(WORLD(mpi), &mpi->size);
	if (provided < THREAD_SERIALIZED)
		error_format(error, "--mpi needs an MPI library built with support for threads");
	else if (!check_launcher(mpi, error))
		return 0;
	mpi->finalize();
	return -1;
}

int mpi_job_join(struct mpi_job **out, struct error *error)
{
	struct mpi_job *mpi = mem_zeroed(1, sizeof(*mpi));
	void *library = open_library(error);

	if (!library || bind_library(mpi, library, error) || start(mpi, error)) {
		free(mpi);
		return -1;
	}
	*out = mpi;
	return 0;
}

void mpi_job_leave(struct mpi_job *mpi)
{
	if (mpi)
		mpi->finalize();
	free(mpi);
}

unsigned mpi_job_rank(const struct mpi_job *mpi)
{
	return mpi ? mpi->rank : 0;
}

unsigned mpi_job_size(const struct mpi_job *mpi)
{
	return mpi ? mpi->size : 1;
}

void mpi_job_send(struct mpi_job *mpi, const void *data, size_t size)
{
	mpi->send(&size, sizeof(size), BYTE(mpi), 0, TAG, WORLD(mpi));
	for (size_t done = 0; done < size; done += PIECE_MAX)
		mpi->send((const char *)data + done, MIN(size - done, PIECE_MAX), BYTE(mpi), 0, TAG,
		          WORLD(mpi));
}

void *mpi_job_receive(struct mpi_job *mpi, unsigned peer, size_t *size)
{
	mpi_word ignore = mpi->abi.status_ignore;
	char *data;

	mpi->recv(size, sizeof(*size), BYTE(mpi), peer, TAG, WORLD(mpi), ignore);
	data = mem_resize(NULL, *size, 1);
	for (size_t done = 0; done < *size; done += PIECE_MAX)
		mpi->recv(data + done, MIN(*size - done, PIECE_MAX), BYTE(mpi), peer, TAG,
		          WORLD(mpi), ignore);
	return data;
}

void mpi_job_broadcast(struct mpi_job *mpi, void *data, size_t size)
{
	for (size_t done = 0; mpi && done < size; done += PIECE_MAX)
		mpi->bcast((char *)data + done, MIN(size - done, PIECE_MAX), BYTE(mpi), 0,
		           WORLD(mpi));
}

int mpi_job_agree(struct mpi_job *mpi, int result, struct error *error)
{
	if (!mpi_job_is_root(mpi))
		mpi_job_send(mpi, error, result ? sizeof(*error) : 0);
	for (unsigned peer = 1; mpi_job_is_root(mpi) && peer < mpi_job_size(mpi); peer++) {
		size_t size;
		struct error *theirs = mpi_job_receive(mpi, peer, &size);

		if (size && !result) {
			*error = *theirs;
			result = -1;
		}
		free(theirs);
	}
	mpi_job_broadcast(mpi, &result, sizeof(result));
	if (result)
		mpi_job_broadcast(mpi, error, sizeof(*error));
	return result;
}
