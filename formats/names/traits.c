#include "formats/names/traits.h"

#include "formats/base/memory.h"
#include "formats/base/text.h"
#include "formats/names/classes.h"

/* The first row that matches decides. */
static const struct {
	enum region_role role;
	uint32_t traits;
	const char *patterns;
} rows[] = {
	{ REGION_GPU_API, TRAIT_ASYNC, "*HostFunc*" },
	{ REGION_GPU_API, TRAIT_LAUNCHES | TRAIT_ASYNC, "*Launch* *EnqueueNDRange* *EnqueueTask*" },
	{ REGION_GPU_API, TRAIT_COPIES | TRAIT_TO_DEVICE, "*HtoD* *EnqueueWrite*" },
	{ REGION_GPU_API, TRAIT_COPIES | TRAIT_TO_HOST, "*DtoH* *EnqueueRead*" },
	{ REGION_GPU_API, TRAIT_COPIES | TRAIT_ON_DEVICE, "*DtoD* *EnqueueCopy*" },
	{ REGION_GPU_API, TRAIT_COPIES, "*Memcpy*" },
	{ REGION_GPU_API, TRAIT_WAITS, "*Synchronize* clFinish clWaitForEvents" },
	{ REGION_GPU_API, TRAIT_ALLOCATES, "cuMemAlloc*" },
	{ REGION_GPU_API, TRAIT_FREES, "cuMemFree*" },
	{ REGION_GPU_API, TRAIT_ENDS_RUNTIME, "cuCtxDestroy* cuDevicePrimaryCtxRe[ls]e*" },
	{ REGION_GPU_API, TRAIT_TARGET, "!$omp?target*" },
	{ REGION_OFFLOAD_STEP, TRAIT_LAUNCHES, "acc_launch* acc_enqueue_launch*" },
	{ REGION_OFFLOAD_STEP, TRAIT_COPIES | TRAIT_TO_DEVICE, "acc_upload* acc_enqueue_upload*" },
	{ REGION_OFFLOAD_STEP, TRAIT_COPIES | TRAIT_TO_HOST,
	  "acc_download* acc_enqueue_download*" },
	{ REGION_OFFLOAD_API, TRAIT_COPIES, "omp_target_memcpy*" },
	{ REGION_OFFLOAD_API, TRAIT_WAITS, "*wait*" },
	{ REGION_OFFLOAD_API, TRAIT_MAPS | TRAIT_COPIES, "*copy*" },
	{ REGION_OFFLOAD_API, TRAIT_MAPS, "*create* *delete* *map* *tach* *associate*" },
	{ REGION_OFFLOAD_API, TRAIT_COPIES, "*update* *memcpy*" },
	{ REGION_WAIT, TRAIT_WAITS, "*" },
	{ REGION_DATA_ENTER, TRAIT_SPANS_BODY, "acc_data@*" },
	{ REGION_KERNEL, TRAIT_REDUCTION, "*_red *_gpu__red*" },
	{ REGION_COPY, TRAIT_ESTIMATED, "*,?estimated?" },
	{ REGION_MPI_CALL, TRAIT_STARTS_MPI | TRAIT_MEETS, "MPI_Init MPI_Init_thread" },
	{ REGION_MPI_CALL, TRAIT_ENDS_RUNTIME | TRAIT_MEETS, "MPI_Finalize" },
	{ REGION_MPI_CALL, TRAIT_MEETS,
	  "MPI_Comm_dup* MPI_Comm_split* MPI_Comm_create MPI_Cart_create MPI_Cart_sub "
	  "MPI_*raph_create* MPI_Intercomm_* MPI_Win_create MPI_Win_allocate* MPI_Win_fence "
	  "MPI_Win_free MPI_Scan MPI_Exscan" },
	{ REGION_MPI_CALL, TRAIT_NEIGHBOURHOOD | TRAIT_MEETS, "MPI_Neighbor*" },
	{ REGION_MPI_CALL, TRAIT_PROBES, "MPI_Probe MPI_Mprobe MPI_PROBE MPI_MPROBE" },
	{ REGION_MPI_CALL, TRAIT_NEIGHBOURHOOD, "*[Nn]eighbor* *NEIGHBOR*" },
	{ REGION_MPI_CALL, TRAIT_INPUT_OUTPUT | TRAIT_MEETS,
	  "MPI_File_open MPI_File_close MPI_File_set_view MPI_File_[rw]*_all MPI_File_*_ordered" },
	{ REGION_MPI_CALL, TRAIT_INPUT_OUTPUT, "MPI_File_* MPI_FILE_*" },
	{ REGION_MPI_FRAME, TRAIT_INPUT_OUTPUT, "*MPI_File_* *mpi_file_*" },
	{ REGION_LIBRARY, TRAIT_INPUT_OUTPUT,
	  "H5[A-Z_]* h5*_[cf] h5*_[cf]_* nc_* NC_* NC[34]_* nf_* nf90_* ncmpi* nfmpi_* nf90mpi_*" },
	{ REGION_SYSTEM_FRAME, TRAIT_FORMATS,
	  "*sprintf* *snprintf* *swprintf* *sscanf* *strto[dfl]* *stringstream" },
	/* Fortran's statements, with GCC, LLVM, NVHPC, Intel and Cray. */
	{ REGION_SYSTEM_FRAME, TRAIT_INPUT_OUTPUT,
	  "_gfortran_st_* _gfortran_transfer_* _gfortran_f[gp]?t* _gfortran_flush_* "
	  "_gfortran_fseek* *formatted_transfer* *formatted_read* *formatted_write* "
	  "transfer_array* finalize_transfer st_*_done_worker _FortranAio* *f90io_* __fortio_* "
	  "for_write_* for_read_* for_open for_close for_flush for_rewind for_inquire _F[RW][FU]" },
	/* The C library's, whose inner names have prefixes and suffixes. */
	{ REGION_SYSTEM_FRAME, TRAIT_INPUT_OUTPUT,
	  "*printf* *scanf* *fwrite* *fread* *fget[cs]* *fput[cs]* *fflush* *fopen* *fdopen* "
	  "*freopen* *fclose* *fseek* *ftell* *getdelim getline rewind puts putchar* putc putc_* "
	  "getchar* getc getc_* _IO_* __uflow __overflow" },
	{ REGION_SYSTEM_FRAME, TRAIT_INPUT_OUTPUT,
	  "read readv pread* write writev pwrite* __read* __pread* __write* __pwrite* "
	  "*__libc_read *__libc_pread* *__libc_write *__libc_pwrite* open open64 openat* __open* "
	  "*__libc_open* creat creat64 close __close* *lseek* *fsync *fdatasync sync syncfs msync "
	  "sync_file_range *truncate *truncate64 *fallocate* stat stat64 fstat* lstat* "
	  "*xstat* unlink* rename* mkdir* sendfile* copy_file_range aio_* __ostream_insert* endl" },
	{ REGION_SYSTEM_FRAME, TRAIT_INNER, "?lib*.so* ?PLT? *pthread_mutex_*" },
	{ REGION_SYSTEM_FRAME, TRAIT_ALLOCATES, "*alloc* *free* *munmap*" },
	{ REGION_SYSTEM_FRAME, TRAIT_RECORDING, "?recording?" },
	{ REGION_SYSTEM_FRAME, TRAIT_JOINS,
	  "*pthread_*join* *pthread_cond_*wait* *pthread_barrier_wait* *pthread_*lock *sem_*wait* "
	  "*lll_lock_wait* *futex*wait* thrd_join cnd_*wait mtx_lock" },
	{ REGION_SYSTEM_FRAME, TRAIT_REAPS, "wait *wait[34] *waitpid *waitid system pclose" },
	{ REGION_GPU_FRAME, TRAIT_MIGRATION, "?page?migration?" },
	{ REGION_DATA_ITEM, TRAIT_PREDICTED, "?predicted?copy?" },
	{ REGION_DATA_ITEM, TRAIT_HELD, "?device?memory?" },
	{ REGION_PSEUDO, TRAIT_UNATTRIBUTED, "?unattributed?" },
	{ REGION_PSEUDO, TRAIT_DEVICE_CODE, "?device?code?" },
};

static uint32_t traits_of_scope(const struct region *region)
{
	if (name_matches("std::*stringstream* std::*stringbuf*", region->scope))
		return TRAIT_FORMATS;
	if (name_matches("std::*stream* std::*filebuf* std::__basic_file*", region->scope) ||
	    (name_matches("std", region->scope) &&
	     name_matches("operator<<* operator>>* flush*", region->name)))
		return TRAIT_INPUT_OUTPUT;
	return 0;
}

uint32_t traits_of_region(const struct region *region)
{
	uint32_t traits = region->role == REGION_SYSTEM_FRAME ? traits_of_scope(region) : 0;

	if (region->role == REGION_LIBRARY &&
	    name_matches("libhdf5* libnetcdf* libpnetcdf* libadios* libcgns*",
	                 file_name(region->module)))
		traits = TRAIT_INPUT_OUTPUT;
	return traits ?: traits_of(region->role, region->name);
}

uint32_t traits_of(enum region_role role, const char *name)
{
	uint32_t async = role == REGION_GPU_API && name_matches("*Async*", name) ? TRAIT_ASYNC : 0;

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		if (rows[i].role == role && name_matches(rows[i].patterns, name))
			return rows[i].traits | async;
	return async;
}
