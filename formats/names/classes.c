#include "formats/names/classes.h"

#include <fnmatch.h>

#include "formats/base/memory.h"
#include "formats/base/text.h"

/* Shell patterns, separated by single spaces. The first rule that matches decides. */
struct rule {
	enum region_role role;
	const char *patterns;
};

static const struct rule libraries[] = {
	{ REGION_GPU_FRAME,
	  "libcuda.so* libcudart[.-]* libcudadevice* libcudafor.so* libcudafor_* libcudafor2* "
	  "libcupti[.-]* libnvidia-* libnvrtc* libnvJitLink* libnvperf_* libnvToolsExt* "
	  "libgomp-plugin-* libacchost* libaccdevice* libaccdevaux* libaccapi* libaccg.so* "
	  "libaccgmp* libaccg2* libaccn.so* libaccnmp* libaccnc* libacccuda* libaccnotify* "
	  "libcrayacc* libomptarget* libacc2omp* libamdhip64* libhsa-runtime* libOpenCL.so* "
	  "libze_loader*" },
	{ REGION_OMP_FRAME, "libgomp[.-]* libomp[.-]* libomp5* libiomp5* libnvomp* libpgmp* "
	                    "libcraymp*" },
	{ REGION_MPI_FRAME,
	  "libmpi.so* libmpi_mpifh* libmpi_usempi* libmpi_cxx* libmpi_abi* libmpi_cray* "
	  "libmpi_gnu* libmpi_intel* libmpi_nvidia* libmpi_gtl* libmpich* libmpifort* libmpicxx* "
	  "libopen-pal* libopen-rte* libopen-orted* libompi* mca_*.so libmca_common* pmix_mca_* "
	  "libpmix* libpmi.so* libpmi2* libucp.so* libuct[._]* libucs[._]* libucm[._]* libucc[._]* "
	  "libfabric* lib*-fi.so libpsm2* libpsm_* libinfinipath* libibverbs* librdmacm* "
	  "libmlx[45]* libefa[.-]* libcxi* libxpmem* libhcoll* libsharp* libgdrapi* libhwloc* "
	  "libevent_core* libevent_pthreads* libprrte* libmpi_ilp64* libmpi_shm_heap* "
	  "libmpi_ze_hooks* MPI.cpython-* MPI.*.cpython-* MPI.abi3.so" },
	{ REGION_SYSTEM_FRAME,
	  "linux-vdso* linux-gate* ?vdso? ?vsyscall? ld-linux* ld-2.* ld64.so* libc.so* libc-2.* "
	  "libm.so* libm-2.* libmvec[.-]* libpthread[.-]* libdl[.-]* librt[.-]* libutil.so.1 "
	  "libnss_* libresolv[.-]* libnuma.so* libgcc_s* libatomic[.-]* libstdc++* libc++* "
	  "libunwind* libffi[.-]* libgfortran* libquadmath* libcaf_* lib[altm]san.so* "
	  "libubsan.so* libclang_rt* libflang* libFortran* libnvf.so* libnvc.so* libnvcpumath* "
	  "libnvhpc* libpgf90* libpgftnrtl* libpgc.so* libpgmath* libpgatm* libifcore* libifport* "
	  "libimf.so* libsvml* libintlc* libirc.so* libirng* libf.so.1* libfi.so* libu.so* "
	  "libcsup* libcraymath* libmodules.so.1* libtcmalloc* libjemalloc* libaccprof* "
	  "libkokkoscore* libkokkoscontainers* libkokkossimd* libtrilinos_kokkoscore* "
	  "libtrilinos_kokkoscontainers* libToolsInjection* libprofileInterceptor* "
	  "libcuinj64* libaccinj64*" },
	{ REGION_LIBRARY,
	  "libblas* libcblas* libopenblas* libflexiblas* libblis* liblapack* libscalapack* "
	  "libmkl_* libsci_* libessl* libarmpl* libnvpl_* libfftw3* libgsl* libhdf5* libnetcdf* "
	  "libpnetcdf* libadios* libpetsc* libHYPRE* libmetis* libparmetis* libmagma* libcublas* "
	  "libcufft* libcusparse* libcusolver* libcurand* libcutensor* libcudnn* libnccl* "
	  "libnvshmem* libtorch* libc10* libLLVM*" },
};

static const struct interpreter interpreters[] = {
	{ "[python]", "*/python* */pypy* */platform-python*",
	  "*/libpython[23]* */libpypy* */lib-dynload/*", "Py_BytesMain Py_Main pypy_main_startup" },
	{ "[perl]", "*/perl*", "*/libperl.so*", "perl_run" },
	{ "[ruby]", "*/ruby*", "*/libruby[.-]*", "ruby_run_node" },
	{ "[julia]", "*/julia*", "*/libjulia[.-]* */julia/sys.so", "jl_load_repl load_repl" },
	{ "[R]", "*/R */Rscript", "*/libR.so", "Rf_mainloop" },
	{ "[lua]", "*/lua*", "*/liblua[5.-]* */libluajit*", "lua_pcall*" },
	{ "[tcl]", "*/tclsh* */wish*", "*/libtcl[89]*", "Tcl_Main* Tk_Main*" },
	{ "[java]", "*/java", "*/libjvm.so */libjli.so */libjava.so */libjimage.so */libverify.so",
	  "JLI_Launch" },
	{ "[octave]", "*/octave*", "*/liboctinterp.so*", "_ZN6octave*" },
};

static const char installed[] =
	"/usr/* /lib/* /lib64/* /bin/* /sbin/* /opt/* /nix/store/* /gnu/store/* /cvmfs/* "
	"*/site-packages/* */dist-packages/* */opt/spack/* */easybuild/* *conda*/lib/* "
	"*/miniforge*/lib/*";

/* Names that no user would choose: a runtime's, even where it was built with -g. */
static const struct rule reserved_names[] = {
	{ REGION_GPU_FRAME, "GOACC_* GOMP_target* GOMP_offload* GOMP_PLUGIN_* GOMP_OFFLOAD_* "
	                    "__pgi_uacc_* __pgiu_acc* __tgt_* .omp_offloading.* cray_acc_* __cuda* "
	                    "libcudart_static_* cudart::* *__device_stub_* __nv_cuda* "
	                    "__sti____cudaRegisterAll* __nv_save_fatbinhandle* dim3::dim3" },
	{ REGION_OMP_FRAME, "GOMP_* __kmp* __nvomp_*" },
	{ REGION_MPI_FRAME, "PMPI_* PMPIX_* MPIR_* MPID_* MPIDI_* MPIDU_* MPIC_* MPII_* MPL_*" },
	{ REGION_SYSTEM_FRAME,
	  "_start _init _fini _dl_* __libc_* frame_dummy register_tm_clones deregister_tm_clones "
	  "__do_global_* _gfortran* _Fortran* Fortran::runtime::* Fortran::decimal::* pgf90_* "
	  "pgf90io_* pghpf_* __fort_* __fortio_* __c_mcopy* __c_mset* __c_mzero* __pgi_* "
	  "__intel_* _intel_fast_* __svml_* __libm_* __cxa_* _Unwind_* __gxx_* __asan* __tsan* "
	  "__ubsan* __sanitizer* __interceptor_* __cyg_profile_* __gcov* __clang_call_terminate "
	  "__x86.get_pc_thunk* __x86_indirect_thunk* __x86_return_thunk "
	  "__aarch64_* __AArch64*Thunk_* __*_veneer call_weak_fn "
	  "Kokkos::* desul::*" },
};

/* Names that mark a runtime only where there is no debug information to say otherwise. */
static const struct rule usual_names[] = {
	{ REGION_SYSTEM_FRAME, "omp_get_* omp_in_* omp_set_num_threads* omp_set_dynamic* "
	                       "omp_set_schedule* acc_on_device*" },
	{ REGION_GPU_FRAME,
	  "cuda[A-Z]* goacc_* acc_init acc_init_h_ acc_shutdown* acc_wait acc_wait_* acc_async_* "
	  "acc_copyin* acc_copyout* acc_create* acc_delete* acc_present_or_* acc_is_present* "
	  "acc_update_device* acc_update_self* acc_memcpy_* acc_malloc acc_free acc_map_data "
	  "acc_unmap_data acc_attach* acc_detach* acc_deviceptr acc_hostptr acc_[gs]et_device_* "
	  "acc_get_num_devices* acc_get_property* omp_target_*" },
	{ REGION_OMP_FRAME, "gomp_* omp_set_lock* omp_set_nest_lock*" },
	{ REGION_MPI_FRAME, "ompi_* opal_* mca_* pmpi_*" },
	{ REGION_LIBRARY, "cublas[A-Z]* cufft[A-Z]* cusparse[A-Z]* cusolver[A-Z]* curand[A-Z]* "
	                  "cblas_* fftw_* fftwf_* mkl_* H5[A-Z]*" },
	{ REGION_SYSTEM_FRAME,
	  "std::* __gnu_cxx::* __cxxabiv1::* for__* for_write_* for_read_* for_alloc_allocatable* "
	  "for_dealloc_allocatable* __mth_i_* __[fgpr][sdv][sd_]_* __[fgpr][sd]_* "
	  "__*[sdtx][cfi][23] "
	  "nvtx[A-Z]* operator?new* operator?delete* atexit _GLOBAL__sub_[ID]_* "
	  "_caf_init* __copy_* __final_* __deallocate_*" },
};

/* Names that are found only in the runtimes' own archives, never between the user's functions. */
static const struct rule archive_names[] = {
	{ REGION_GPU_FRAME, "libcudart_static_* __cudart* __pgi_uacc_*" },
	{ REGION_OMP_FRAME, "GOMP_* gomp_* __kmp*" },
	{ REGION_MPI_FRAME, "MPIR_* MPID_* MPIDI_* ompi_* opal_* mca_*" },
	{ REGION_SYSTEM_FRAME,
	  "_gfortran* _Fortran* _ZN7Fortran* _ZNK7Fortran* pgf90* __fort* _ZN6Kokkos*" },
	{ REGION_LIBRARY,
	  "H5[A-Z_]* h5*_c __h5[a-z]_MOD_* __h5[de]s_MOD_* __h5im_MOD_* __h5lt_MOD_* __h5tb_MOD_* "
	  "__h5vl_MOD_* __h5??_const_MOD_* __h5_gen_MOD_* __h5lib_MOD_* __h5global_MOD_* "
	  "__h5fortkit_MOD_* __h5fortran_types_MOD_* ncmpi_* ncmpi[io]_* nfmpi_* NC4_* NC3_* "
	  "__netcdf_MOD_* "
	  "__pnetcdf_MOD_*" },
};

/*
 * Packagers strip their archives of the sources' names, and the linker then names the object
 * instead. What the user compiled keeps the name, with or without -g.
 */
static const struct rule archive_files[] = {
	{ REGION_SYSTEM_FRAME, "mpi_caf.c* caf_auxiliary.c*" },
	{ REGION_USER, "*ltrans* tmpxft_*" },
	{ REGION_LIBRARY, "*.o" },
};

static const struct rule sources[] = {
	{ REGION_USER, "*/libgomp/testsuite/*" },
	{ REGION_GPU_FRAME, "*/cuda_runtime.h */cuda_runtime_api.h */include/crt/* "
	                    "*.cudafe1.stub.c */libgomp/oacc-* */libgomp/target.c" },
	{ REGION_OMP_FRAME, "*/libgomp/*" },
	{ REGION_MPI_FRAME, "*/ompi/mpi/cxx/* */mpicxx.h" },
	{ REGION_SYSTEM_FRAME,
	  "*/include/c++/* */lib/gcc/* */lib64/gcc/* */lib/clang/* */nvtx3/* /usr/include/bits/* "
	  "/usr/include/sys/* /usr/include/*-linux-gnu/* */sysroot/usr/include/* */libgcc/* "
	  "*/libgfortran/* */libstdc++-v3/* */mpi_caf.c */caf_auxiliary.c */opencoarrays.F90" },
	{ REGION_LIBRARY,
	  "/usr/include/*/* /usr/local/include/* */include/thrust/* */include/cub/* "
	  "*/include/cccl/* */targets/*-linux/include/*" },
	{ REGION_SYSTEM_FRAME, "/usr/include/*" },
};

bool name_matches(const char *patterns, const char *text)
{
	char pattern[64];

	for (size_t length; *patterns; patterns += length + (patterns[length] == ' ')) {
		length = strcspn(patterns, " ");
		if (*patterns != *text && !strchr("*?[", *patterns))
			continue;
		*(char *)mempcpy(pattern, patterns, length) = '\0';
		if (!fnmatch(pattern, text, 0))
			return true;
	}
	return false;
}

static enum region_role apply(const struct rule *rules, size_t count, const char *text,
                              enum region_role otherwise)
{
	for (size_t i = 0; i < count; i++)
		if (name_matches(rules[i].patterns, text))
			return rules[i].role;
	return otherwise;
}

bool class_is_installed(const char *path)
{
	return name_matches(installed, path);
}

bool class_is_well_known(const char *path)
{
	return apply(libraries, COUNT_OF(libraries), file_name(path), REGION_USER) != REGION_USER;
}

const struct interpreter *class_interpreter(const char *path, bool is_program)
{
	/* A program is told by its name alone, wherever it is. */
	const char *text = is_program ? strrchr(path, '/') ?: "" : path;

	for (size_t i = 0; i < COUNT_OF(interpreters); i++)
		if (name_matches(is_program ? interpreters[i].programs : interpreters[i].libraries,
		                 text))
			return &interpreters[i];
	return NULL;
}

bool class_ends_process(const char *symbol)
{
	return name_matches("exit _gfortran_caf_finalize finalize_internal", symbol);
}

/* What follows PREFIX in the path, for a program in PREFIX or PREFIX/bin. NULL if it is elsewhere.
 */
static const char *below_prefix(const char *path, const char *program)
{
	size_t prefix = file_name(program) - program;

	if (prefix >= strlen("/bin/") && starts_with(program + prefix - strlen("/bin/"), "/bin/"))
		prefix -= strlen("bin/");
	return prefix > 1 && !strncmp(path, program, prefix) ? path + prefix : NULL;
}

/* A program owns what is under its prefix, unless the system or an interpreter's packages share it.
 */
static bool is_third_party(const char *path, const char *program)
{
	const char *rest = below_prefix(path, program);

	if (rest && class_interpreter(program, true) && name_matches("*/bin/*", program))
		return class_is_installed(path) || name_matches("lib/* lib64/*", rest);
	return class_is_installed(path) &&
	       (!rest || name_matches("/usr/bin/* /usr/sbin/* /usr/local/bin/*", program));
}

enum region_role class_of_library(const char *path, const char *program)
{
	return apply(libraries, COUNT_OF(libraries), file_name(path),
	             is_third_party(path, program) ? REGION_LIBRARY : REGION_USER);
}

enum region_role class_of_function(enum region_role module, const char *name, bool has_source)
{
	enum region_role role = module;

	/* Only the OpenMP libraries are mixed: libgomp is the OpenACC runtime too. */
	if (!class_gets_rows(module) && module != REGION_OMP_FRAME)
		return module;
	/* gfortran's prefix makes any module look reserved: "__cuda_utils_MOD_copy". */
	if (strstr(name, "_MOD_"))
		return name_matches("*_MOD___* __opencoarrays_MOD_*", name) ? REGION_SYSTEM_FRAME
		                                                            : module;
	if (!has_source || module == REGION_OMP_FRAME)
		role = apply(usual_names, COUNT_OF(usual_names), name, role);
	return apply(reserved_names, COUNT_OF(reserved_names), name, role);
}

enum region_role class_of_source(enum region_role module, const char *path)
{
	return apply(sources, COUNT_OF(sources), path, module);
}

enum region_role class_of_archive(const char *symbol)
{
	return apply(archive_names, COUNT_OF(archive_names), symbol, REGION_USER);
}

enum region_role class_of_object(const char *file)
{
	return apply(archive_files, COUNT_OF(archive_files), file, REGION_USER);
}
