#include <string.h>

#include "formats/names/classes.h"
#include "formats/names/names.h"
#include "tests/unit/unit.h"

static struct pool pool;

static void symbols_give_their_source_routine(void **state)
{
	static const struct {
		const char *symbol, *scope, *name;
		bool outlined;
	} cases[] = {
		/* GCC */
		{ "ext_", "", "ext", false },
		{ "__mode_sub_MOD_sub", "mode_sub", "sub", false },
		{ "__mode_sub.impl_MOD_priv", "impl", "priv", false },
		{ "inner.0", "", "inner", false },
		{ "MAIN__", "", "main", false },
		{ "master.0.ext_", "", "ext", true },
		{ "__m_MOD_master.1.sub", "m", "sub", true },
		{ "__mode_sub_MOD_sub._omp_fn.2", "mode_sub", "sub", true },
		{ "inner.0._omp_fn.0", "", "inner", true },
		{ "f.constprop.0._omp_fn.1.cold", "", "f", true },
		{ "main._omp_cpyfn.3", "", "main", true },
		{ "__mode_sub_MOD_sub$_omp_fn$1", "mode_sub", "sub", true },
		{ "do_parse.isra.0", "", "do_parse", false },
		{ "lex_.part.0.constprop.1.cold", "", "lex", false },
		{ "work.lto_priv.0", "", "work", false },
		{ "dot.avx2.0", "", "dot", false },
		{ "_ZGVdN4v_smooth", "", "smooth", false },
		/* PGI and NVHPC: a module's name cannot be told from its procedure's. */
		{ "MAIN_", "", "main", false },
		{ "swim_mod_calc2_", "", "swim_mod_calc2", false },
		{ "gol__1F1L30_", "", "gol", true },
		{ "__nv_MAIN__F1L38_1", "", "main", true },
		{ "__nv_MAIN_F1L21_2", "", "main", true },
		{ "__nv_swim_mod_calc2__F1L38_1_", "", "swim_mod_calc2", true },
		{ "nvkernel_main_F1L27_2", "", "main", true },
		/* On the host this is a routine of the user's, not the kernel of line 2. */
		{ "step_2_gpu", "", "step_2_gpu", false },
		/* Cray */
		{ "axpy_$ck_L32_1", "", "axpy", true },
		{ "s_cbc$m_cbc_", "m_cbc", "s_cbc", false },
		{ "s_cbc$m_cbc_$ck_L597_13", "m_cbc", "s_cbc", true },
		{ "s_driver$m_kernel_$ck_L20_1_cce$noloop$form", "m_kernel", "s_driver", true },
		/* flang and clang */
		{ "_QQmain", "", "main", false },
		{ "_QMmodPsub", "mod", "sub", false },
		{ "_QMmodSs1modSs2modFsubPfun", "sub", "fun", false },
		{ "_QFPinner", "", "inner", false },
		{ "foo_..omp_par", "", "foo", true },
		{ "_QMmPrun..omp_par.3", "m", "run", true },
		{ "__omp_offloading_47_69b55b__QQmain_l25", "", "main", true },
		{ "__omp_offloading_fe00_a74915_f_l4_debug__", "", "f", true },
		{ "f.omp_outlined.2", "", "f", true },
		{ ".omp_outlined._debug__", "", "", true },
		{ "work.llvm.123456", "", "work", false },
		/* Intel */
		{ "timings_mp_timeset_handler_", "timings", "timeset_handler", false },
		{ "timings_mp_timeset_IP_inner_", "timeset", "inner", false },
		{ "L_MAIN___20__par_region0_2_0", "", "main", true },
		{ "timings_mp_run_.DIR.OMP.PARALLEL.2", "timings", "run", true },
		/* C++ */
		{ "_ZN1n1SIfE1fEf._omp_fn.0", "n::S", "f", true },
		{ "_ZN1n1SIiEC2Ei", "n::S", "S", false },
		{ "_ZN12_GLOBAL__N_15twiceIdEET_l.isra.0", "", "twice", false },
		{ "_ZZ4mainENKUliE_clEi", "main", "lambda", false },
		{ "_ZZ4mainENK3$_0clEi", "main", "lambda", false },
		{ "_ZZNK1A3runEvENKUliE_clEi", "A::run", "lambda", false },
		{ "_ZNK6shapes4MeshlsEl", "shapes::Mesh", "operator<<", false },
		{ "_ZltI1AEbT_S1_", "", "operator<", false },
		{ "_ZN1A4nameB5cxx11Ev", "A", "name", false },
		{ "_ZThn8_N1B3runEv", "B", "run", false },
		{ "_Znwm", "", "operator new", false },
		{ "_Z", "", "_Z", false },
		{ "", "", "", false },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct source_name name = name_decode(&pool, cases[i].symbol);

		if (strcmp(name.scope, cases[i].scope) != 0 ||
		    strcmp(name.name, cases[i].name) != 0 || name.outlined != cases[i].outlined)
			fail_msg("%s gave '%s' in '%s', outlined %d", cases[i].symbol, name.name,
			         name.scope, name.outlined);
	}
}

static void copies_share_an_identity_and_namesakes_do_not(void **state)
{
	static const struct {
		const char *first, *second;
		bool same;
	} cases[] = {
		{ "_ZN1n1SIfE1fEf", "_ZN1n1SIiE1fEi._omp_fn.0", true },
		{ "_ZN1AC1Ei", "_ZN1AC2Ei", true },
		{ "_ZN1AC1Ei", "_ZN1AC1Ed", false },
		{ "_Z1fi", "_Z1fd", false },
		{ "inner.0", "inner.0.isra.0", true },
		{ "inner.0", "inner.1", false },
		{ "ext_", "master.0.ext_", true },
		{ "dot.avx2.0", "dot.default.1", true },
		{ "main", "MAIN__._omp_fn.0", true },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		if ((name_decode(&pool, cases[i].first).symbol ==
		     name_decode(&pool, cases[i].second).symbol) != cases[i].same)
			fail_msg("%s and %s", cases[i].first, cases[i].second);
}

static void kernels_stay_distinct_but_readable(void **state)
{
	static const char *const cases[][2] = {
		{ "__scaling_MOD_sub$_omp_fn$1", "scaling::sub$_omp_fn$1" },
		{ "inner$0$_omp_fn$0", "inner$_omp_fn$0" },
		{ "_ZN9ACCStreamIdE3dotEv$_omp_fn$0", "ACCStream<double>::dot$_omp_fn$0" },
		{ "_Z7genericIfEvPT_", "generic<float>" },
		{ "calc2_198_gpu", "calc2_198_gpu" },
		{ "void generic<float>(float*, void (*)(int)) [clone .kd]", "generic<float>" },
		{ "(unnamed)", "(unnamed)" },
		{ "_Z25openacc_matrix_add_10_gpuPKfS0_Pfii", "openacc_matrix_add_10_gpu" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(name_of_kernel(&pool, cases[i][0]), cases[i][1]);
}

static void libraries_are_classed_by_name_and_place(void **state)
{
	static const struct {
		const char *path, *program;
		enum region_role role;
	} cases[] = {
		{ "/lib/x86_64-linux-gnu/libc.so.6", "", REGION_SYSTEM_FRAME },
		{ "/sw/gcc/lib64/libgfortran.so.5", "", REGION_SYSTEM_FRAME },
		{ "linux-vdso.so.1", "", REGION_SYSTEM_FRAME },
		{ "[vdso]", "", REGION_SYSTEM_FRAME },
		{ "/usr/lib/libgomp.so.1.0.0", "", REGION_OMP_FRAME },
		{ "/usr/lib/libgomp-plugin-nvptx.so.1", "", REGION_GPU_FRAME },
		{ "/usr/lib/libcuda.so.580.1", "", REGION_GPU_FRAME },
		{ "/sw/openmpi/lib/openmpi/mca_btl_vader.so", "", REGION_MPI_FRAME },
		{ "/sw/lib/libucp.so.0", "", REGION_MPI_FRAME },
		{ "/sw/cuda/libcublas.so.13", "", REGION_LIBRARY },
		{ "/sw/lib/libhdf5_openmpi.so.103", "", REGION_LIBRARY },
		{ "/usr/lib/libz.so.1", "/usr/bin/app", REGION_LIBRARY },
		{ "/home/u/app/libmodel.so", "/home/u/app/run", REGION_USER },
		{ "/home/u/app/libmpi_halo.so", "", REGION_USER },
		{ "/opt/app/lib/libmodel.so", "/opt/app/bin/run", REGION_USER },
		{ "/opt/other/lib/libmodel.so", "/opt/app/bin/run", REGION_LIBRARY },
		{ "/home/u/env/lib/libz.so.1", "/home/u/env/bin/python3.12", REGION_LIBRARY },
		{ "/home/u/env/model/libm3.so", "/home/u/env/bin/python3.12", REGION_USER },
		{ "/sw/lib/libkokkoscore.so.4.3", "", REGION_SYSTEM_FRAME },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		if (class_of_library(cases[i].path, cases[i].program) != cases[i].role)
			fail_msg("%s", cases[i].path);
}

static void functions_are_classed_by_name(void **state)
{
	static const struct {
		const char *name;
		enum region_role module;
		bool has_source;
		enum region_role role;
	} cases[] = {
		{ "GOACC_parallel_keyed", REGION_OMP_FRAME, false, REGION_GPU_FRAME },
		{ "acc_wait", REGION_OMP_FRAME, false, REGION_GPU_FRAME },
		{ "GOMP_barrier", REGION_OMP_FRAME, false, REGION_OMP_FRAME },
		{ "omp_get_wtime_", REGION_OMP_FRAME, false, REGION_SYSTEM_FRAME },
		{ "omp_get_wtime", REGION_OMP_FRAME, true, REGION_SYSTEM_FRAME },
		{ "operator new", REGION_USER, false, REGION_SYSTEM_FRAME },
		{ "operator new", REGION_USER, true, REGION_USER },
		{ "cudaMemcpy", REGION_USER, false, REGION_GPU_FRAME },
		{ "cudaSetUp", REGION_USER, true, REGION_USER },
		{ "acc_update_halo_", REGION_USER, false, REGION_USER },
		{ "__pgi_uacc_dataonb", REGION_USER, false, REGION_GPU_FRAME },
		{ "pgf90_alloc04_chka", REGION_USER, false, REGION_SYSTEM_FRAME },
		{ "__c_mcopy8", REGION_USER, false, REGION_SYSTEM_FRAME },
		{ "__fd_sin_1_avx2", REGION_USER, false, REGION_SYSTEM_FRAME },
		{ "__fd_MOD_stencil", REGION_USER, false, REGION_USER },
		{ "__cuda_utils_MOD_copy", REGION_USER, false, REGION_USER },
		{ "__muldc3", REGION_USER, false, REGION_SYSTEM_FRAME },
		{ "__m_MOD_calc2", REGION_USER, false, REGION_USER },
		{ "__m_MOD_mix_sc3", REGION_USER, false, REGION_USER },
		{ "_gfortran_matmul_r8", REGION_USER, true, REGION_SYSTEM_FRAME },
		{ "__grid_MOD___copy_grid_Cell", REGION_USER, false, REGION_SYSTEM_FRAME },
		{ "__final_MOD_copy", REGION_USER, false, REGION_USER },
		{ "Kokkos::Impl::ParallelFor::execute", REGION_LIBRARY, true, REGION_SYSTEM_FRAME },
		{ "KokkosModel::step", REGION_USER, true, REGION_USER },
		{ "std::sort", REGION_LIBRARY, false, REGION_SYSTEM_FRAME },
		{ "std::sort", REGION_GPU_FRAME, false, REGION_GPU_FRAME },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		if (class_of_function(cases[i].module, cases[i].name, cases[i].has_source) !=
		    cases[i].role)
			fail_msg("%s", cases[i].name);
}

static void code_from_headers_is_classed_by_their_place(void **state)
{
	assert_int_equal(class_of_source(REGION_USER, "/usr/include/c++/12/bits/stl_algo.h"),
	                 REGION_SYSTEM_FRAME);
	assert_int_equal(class_of_source(REGION_USER, "/usr/include/stdlib.h"),
	                 REGION_SYSTEM_FRAME);
	assert_int_equal(class_of_source(REGION_USER, "/usr/include/eigen3/Eigen/Core"),
	                 REGION_LIBRARY);
	assert_int_equal(class_of_source(REGION_USER, "/home/u/include/grid.h"), REGION_USER);
	assert_int_equal(class_of_source(REGION_USER, "/src/gcc/libgomp/oacc-profiling.c"),
	                 REGION_GPU_FRAME);
	assert_int_equal(class_of_source(REGION_USER, "/src/gcc/libgomp/config/linux/bar.c"),
	                 REGION_OMP_FRAME);
	assert_int_equal(class_of_source(REGION_USER, "/src/gcc/libgomp/testsuite/libgomp.c/a.c"),
	                 REGION_USER);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(symbols_give_their_source_routine),
		cmocka_unit_test(copies_share_an_identity_and_namesakes_do_not),
		cmocka_unit_test(kernels_stay_distinct_but_readable),
		cmocka_unit_test(libraries_are_classed_by_name_and_place),
		cmocka_unit_test(functions_are_classed_by_name),
		cmocka_unit_test(code_from_headers_is_classed_by_their_place),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
