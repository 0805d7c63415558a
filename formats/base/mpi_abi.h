/*
 * The binary interfaces of the two MPI families, so that one build serves both and needs no mpi.h.
 * Header only, so that the agent can use it. A test compares the tables with the real headers.
 *
 * Every argument that we pass to MPI is an integer or a pointer, and travels in one mpi_word. In
 * memory, as in an array of requests, a handle takes `handle_size` bytes.
 */
#ifndef ACCPROF_BASE_MPI_ABI_H
#define ACCPROF_BASE_MPI_ABI_H

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef uintptr_t mpi_word;

/* Equal in both families. Success is 0. */
#define MPI_ABI_UNDEFINED (-32766)

/* Room for an MPI_Status of either family. */
struct mpi_status {
	uint64_t opaque[3];
};

/* X(name without MPI_, the Open MPI object whose address it is, its value in MPICH) */
#define MPI_ABI_HANDLES(X)                                                                         \
	X(COMM_WORLD, "ompi_mpi_comm_world", 0x44000000)                                           \
	X(COMM_SELF, "ompi_mpi_comm_self", 0x44000001)                                             \
	X(COMM_NULL, "ompi_mpi_comm_null", 0x04000000)                                             \
	X(INFO_NULL, "ompi_mpi_info_null", 0x1c000000)                                             \
	X(BYTE, "ompi_mpi_byte", 0x4c00010d)

enum mpi_handle {
#define X(name, symbol, value) MPI_HANDLE_##name,
	MPI_ABI_HANDLES(X)
#undef X
		MPI_HANDLE_COUNT
};

struct mpi_abi {
	const char *family;
	size_t handle_size, status_size;
	size_t source_offset, tag_offset; /* in a status */
	int proc_null, root;
	int cart, graph, dist_graph;      /* what MPI_Topo_test answers */
	mpi_word in_place, status_ignore; /* MPI_STATUSES_IGNORE is the same */
	mpi_word handles[MPI_HANDLE_COUNT];
};

/* The executable's copy of an object comes before the library's own. */
static inline mpi_word mpi_abi_object(void *library, const char *symbol)
{
	void *address = dlsym(RTLD_DEFAULT, symbol);

	return (mpi_word)(address ? address : dlsym(library, symbol));
}

static inline struct mpi_abi mpi_abi_open_mpi(void *library)
{
	return (struct mpi_abi){
		.family = "Open MPI",
		.handle_size = sizeof(void *),
		.status_size = 24,
		.source_offset = 0,
		.tag_offset = 4,
		.proc_null = -2,
		.root = -4,
		.cart = 1,
		.graph = 2,
		.dist_graph = 3,
		.in_place = 1,
		.status_ignore = 0,
#define X(name, symbol, value) mpi_abi_object(library, symbol),
		.handles = { MPI_ABI_HANDLES(X) },
#undef X
	};
}

static inline struct mpi_abi mpi_abi_mpich(void)
{
	return (struct mpi_abi){
		.family = "MPICH",
		.handle_size = sizeof(int),
		.status_size = 20,
		.source_offset = 8,
		.tag_offset = 12,
		.proc_null = -1,
		.root = -3,
		.cart = 2,
		.graph = 1,
		.dist_graph = 3,
		.in_place = (mpi_word)-1,
		.status_ignore = 1,
#define X(name, symbol, value) value,
		.handles = { MPI_ABI_HANDLES(X) },
#undef X
	};
}

/* Both families can also be built for the standard ABI of MPI 5, under the same names. */
static inline int mpi_abi_is_standard(void *library)
{
	int (*get_version)(int *, int *) = dlsym(library, "PMPI_Abi_get_version");
	int major = -1, minor = -1;

	return get_version && get_version(&major, &minor) == 0 && major >= 0;
}

/* Makes one space of each run of blanks, with which MPICH lines up its text. */
static inline void mpi_abi_squeeze(char *text)
{
	for (char *blanks = text; (blanks = strpbrk(blanks, " \t")); *blanks++ = ' ') {
		const char *rest = blanks + strspn(blanks, " \t");

		memmove(blanks + 1, rest, strlen(rest) + 1);
	}
}

/*
 * Tells the family of `library`, a handle from dlopen, also before MPI_Init. Returns 0, or -1 if it
 * is neither. Either way `version` gets the first line of what the library calls itself.
 */
static inline int mpi_abi_detect(void *library, struct mpi_abi *abi, char *version, size_t size)
{
	int (*get_version)(char *, int *) = dlsym(library, "PMPI_Get_library_version");
	char text[8192] = "";
	int length;

	if (get_version)
		get_version(text, &length);
	*stpncpy(version, text, size - 1) = '\0';
	version[strcspn(version, ",\n")] = '\0';
	mpi_abi_squeeze(version);

	if (mpi_abi_is_standard(library))
		return -1;
	if (dlsym(library, "ompi_mpi_comm_world"))
		*abi = mpi_abi_open_mpi(library);
	else if (strstr(text, "MPICH") || strstr(text, "MVAPICH") || strstr(text, "Intel(R) MPI"))
		*abi = mpi_abi_mpich();
	else
		return -1;
	return 0;
}

/* A handle that arrived in a word, without whatever the rest of the register held. */
static inline mpi_word mpi_abi_handle(const struct mpi_abi *abi, mpi_word word)
{
	return abi->handle_size == sizeof(uint32_t) ? (uint32_t)word : word;
}

static inline mpi_word mpi_abi_handle_at(const struct mpi_abi *abi, const void *array, size_t index)
{
	if (abi->handle_size == sizeof(uint32_t))
		return ((const uint32_t *)array)[index];
	return ((const mpi_word *)array)[index];
}

#endif
