/*
 * The tool library: the functions by which runtimes start a tool that a variable names. Every tool
 * has the same ones, so in the preloaded agent they would hide those of another tool. A runtime
 * opens this library privately, and nothing else in the process finds them.
 */
#include "record/agent/entry_points.h"

#include "record/agent/agent.h"

/* CUDA_INJECTION64_PATH */
AGENT_EXPORT int InitializeInjection(void)
{
	return accprof_cuda_start();
}

/* NVTX_INJECTION64_PATH */
AGENT_EXPORT int InitializeInjectionNvtx2(const void *(*export_table)(uint32_t))
{
	return accprof_nvtx_start(export_table);
}

/* ACC_PROFLIB */
AGENT_EXPORT void acc_register_library(void *subscribe, void *unsubscribe, void *lookup)
{
	accprof_openacc_start(subscribe);
}

/* OMP_TOOL_LIBRARIES */
AGENT_EXPORT void *ompt_start_tool(unsigned version, const char *runtime)
{
	return accprof_openmp_start();
}
