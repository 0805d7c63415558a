#include "formats/names/foreign.h"

#include <ctype.h>

#include "formats/base/text.h"
#include "formats/names/classes.h"
#include "formats/names/names.h"

enum region_role role_of_directive(const char *name)
{
	static const struct {
		const char *start;
		enum region_role role;
	} constructs[] = {
		{ "acc_compute", REGION_COMPUTE },
		{ "acc_data_exit", REGION_DATA_EXIT },
		{ "acc_data", REGION_DATA_ENTER },
		{ "acc_update", REGION_UPDATE },
		{ "acc_wait", REGION_WAIT },
		{ "acc_launch", REGION_OFFLOAD_STEP },
		{ "acc_upload", REGION_OFFLOAD_STEP },
		{ "acc_download", REGION_OFFLOAD_STEP },
		{ "acc_init", REGION_GPU_STARTUP },
		{ "acc_device_init", REGION_GPU_STARTUP },
		{ "acc_enqueue", REGION_OFFLOAD_STEP },
		{ "omp_target@", REGION_COMPUTE },
		{ "omp_target_data_enter", REGION_DATA_ENTER },
		{ "omp_target_data_exit", REGION_DATA_EXIT },
		{ "omp_target_update", REGION_UPDATE },
	};

	for (size_t i = 0; i < COUNT_OF(constructs); i++)
		if (starts_with(name, constructs[i].start))
			return constructs[i].role;
	return REGION_OFFLOAD_API;
}

enum region_role role_of_gpu_call(const char *name)
{
	return name_matches("cuInit* cuCtxCreate* cuDevicePrimaryCtxRetain* cuModuleLoad* "
	                    "cuModuleGetFunction* cuLibraryLoad* cuLibraryGetModule* cuLink*",
	                    name)
	               ? REGION_GPU_STARTUP
	               : REGION_GPU_API;
}

enum action action_of_mpi_call(const char *name)
{
	static const struct {
		const char *part;
		enum action role;
	} roles[] = {
		{ "MPI_File", ACTION_FILE },        { "neighbor", ACTION_COLLECTIVE },
		{ "barrier", ACTION_BARRIER },      { "allreduce", ACTION_ALL_TO_ALL },
		{ "allgather", ACTION_ALL_TO_ALL }, { "alltoall", ACTION_ALL_TO_ALL },
		{ "bcast", ACTION_ONE_TO_ALL },     { "reduce_scatter", ACTION_ALL_TO_ALL },
		{ "scatter", ACTION_ONE_TO_ALL },   { "gather", ACTION_ALL_TO_ONE },
		{ "reduce", ACTION_ALL_TO_ONE },    { "send", ACTION_POINT_TO_POINT },
		{ "recv", ACTION_POINT_TO_POINT },
	};

	for (size_t i = 0; i < COUNT_OF(roles); i++)
		if (strcasestr(name, roles[i].part))
			return roles[i].role;
	return ACTION_OTHER;
}

enum language language_of_file(const char *file)
{
	const char *dot = strrchr(file, '.');

	if (!dot)
		return LANGUAGE_UNKNOWN;
	if (tolower((unsigned char)dot[1]) == 'f' || !strcasecmp(dot, ".cuf"))
		return LANGUAGE_FORTRAN;
	if (!strcmp(dot, ".c"))
		return LANGUAGE_C;
	return tolower((unsigned char)dot[1]) == 'c' ? LANGUAGE_CXX : LANGUAGE_UNKNOWN;
}

void region_take_place_from_name(struct trace *trace, struct region *region)
{
	const char *at = strchr(region->name, '@'), *colon = strrchr(region->name, ':');

	if (!at || !colon || colon < at || !isdigit((unsigned char)colon[1]))
		return;
	region->file = intern_part(&trace->strings, at + 1, colon - at - 1);
	region->line = strtoul(colon + 1, NULL, 10);
}

/* Template arguments stay: they are part of that tool's name for the routine. */
void region_demangle(struct trace *trace, struct region *region)
{
	char *text = cxx_demangle(region->name);

	if (!text)
		return;
	region->symbol = region->name;
	region->name = intern_owned(&trace->strings, text);
	region->language = LANGUAGE_CXX;
}
