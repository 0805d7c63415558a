/* What another tool's region is, told from its name, paradigm and role, in that order of trust. */
#include <ctype.h>
#include <string.h>

#include "formats/base/text.h"
#include "formats/names/classes.h"
#include "formats/otf2/catalog.h"

/* Score-P 9 uses it; OTF2 3.0 has no name for it. */
enum { ROLE_KERNEL = 40 };

/* Score-P's names are acc_KIND@file:line. */
static enum region_role openacc_kind(const char *name)
{
	static const struct {
		const char *start;
		enum region_role role;
	} constructs[] = {
		{ "acc_compute", REGION_COMPUTE },     { "acc_data_exit", REGION_DATA_EXIT },
		{ "acc_data", REGION_DATA_ENTER },     { "acc_update", REGION_UPDATE },
		{ "acc_wait", REGION_WAIT },           { "acc_launch", REGION_OFFLOAD_STEP },
		{ "acc_upload", REGION_OFFLOAD_STEP }, { "acc_download", REGION_OFFLOAD_STEP },
		{ "acc_init", REGION_GPU_STARTUP },
	};

	for (size_t i = 0; i < COUNT_OF(constructs); i++)
		if (starts_with(name, constructs[i].start))
			return constructs[i].role;
	return REGION_OFFLOAD_API;
}

static enum region_role openmp_kind(const char *name, OTF2_RegionRole role)
{
	if (starts_with(name, "!$omp target") || starts_with(name, "!$omp offloading"))
		return REGION_GPU_API;
	switch (role) {
	case OTF2_REGION_ROLE_BARRIER:
	case OTF2_REGION_ROLE_IMPLICIT_BARRIER:
	case OTF2_REGION_ROLE_TASK_WAIT:
	case OTF2_REGION_ROLE_CRITICAL:
	case OTF2_REGION_ROLE_ORDERED:
		return REGION_OMP_WAIT;
	default:
		return starts_with(name, "omp_set_") && strstr(name, "_lock") ? REGION_OMP_WAIT
		                                                              : REGION_OMP_BODY;
	}
}

static bool is_gpu_startup(const char *name)
{
	return name_matches("cuInit* cuCtxCreate* cuDevicePrimaryCtxRetain* cuModuleLoad* "
	                    "cuModuleGetFunction* cuLibraryLoad* cuLibraryGetModule* cuLink*",
	                    name);
}

static enum region_role accelerator_kind(const struct region *region, OTF2_RegionRole role)
{
	if (role == ROLE_KERNEL || strstr(region->file, "_KERNEL"))
		return REGION_KERNEL;
	if (role == OTF2_REGION_ROLE_ARTIFICIAL && !strstr(region->file, "_SYNC"))
		return REGION_TOOL;
	return is_gpu_startup(region->name) ? REGION_GPU_STARTUP : REGION_GPU_API;
}

static enum region_role kind_by_role(OTF2_RegionRole role)
{
	switch (role) {
	case OTF2_REGION_ROLE_ARTIFICIAL:
		return REGION_TOOL;
	case OTF2_REGION_ROLE_WRAPPER:
		return REGION_LIBRARY;
	case OTF2_REGION_ROLE_FILE_IO:
	case OTF2_REGION_ROLE_FILE_IO_METADATA:
	case OTF2_REGION_ROLE_ALLOCATE:
	case OTF2_REGION_ROLE_DEALLOCATE:
	case OTF2_REGION_ROLE_REALLOCATE:
		return REGION_SYSTEM_FRAME;
	default:
		return REGION_USER;
	}
}

static enum region_role role_of(const struct raw_region *raw, const struct region *region)
{
	const char *name = region->name;

	if (raw->paradigm == OTF2_PARADIGM_MEASUREMENT_SYSTEM)
		return REGION_TOOL;
	/* EZTrace and TAU define MPI's calls as user functions. */
	if (starts_with(name, "MPI_") && !strchr(name, ':') && !region->line)
		return REGION_MPI_CALL;
	if (starts_with(name, "!$omp "))
		return openmp_kind(name, raw->role);
	switch (raw->paradigm) {
	case OTF2_PARADIGM_MPI:
		return REGION_MPI_CALL;
	case OTF2_PARADIGM_OPENMP:
		return openmp_kind(name, raw->role);
	case OTF2_PARADIGM_OPENACC:
		return openacc_kind(name);
	case OTF2_PARADIGM_CUDA:
	case OTF2_PARADIGM_OPENCL:
	case OTF2_PARADIGM_HIP:
		return accelerator_kind(region, raw->role);
	case OTF2_PARADIGM_PTHREAD:
		return REGION_SYSTEM_FRAME;
	default:
		return kind_by_role(raw->role);
	}
}

/* For tools that give every MPI call the role "function". */
static enum action mpi_action_by_name(const char *name)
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

static enum language language_of(const char *file)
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

/* Score-P leaves a directive's file and line fields empty. */
static void take_place_from_name(struct trace *trace, struct region *region)
{
	const char *at = strchr(region->name, '@'), *colon = strrchr(region->name, ':');

	if (!at || !colon || colon < at || !isdigit((unsigned char)colon[1]))
		return;
	region->file = intern_part(&trace->strings, at + 1, colon - at - 1);
	region->line = strtoul(colon + 1, NULL, 10);
}

void classify_foreign_region(struct trace *trace, const struct raw_region *raw,
                             struct region *region)
{
	if (!*region->name)
		region->name = *region->symbol ? region->symbol : trace_text(trace, "[unnamed]");
	if (region->line == UINT32_MAX)
		region->line = 0;
	if (region->end_line == UINT32_MAX)
		region->end_line = 0;
	region->role = role_of(raw, region);
	if (region->role == REGION_MPI_CALL && raw->paradigm != OTF2_PARADIGM_MPI)
		region->action = mpi_action_by_name(region->name);
	/* The file field may hold a group ("MPI", "CUDRV") or a binary's name. */
	if (!region->line && !strchr(region->file, '.')) {
		if (*region->file != '<')
			region->module = region->file;
		region->file = trace_text(trace, "");
	}
	if (!region->line && raw->paradigm == OTF2_PARADIGM_OPENACC)
		take_place_from_name(trace, region);
	region->language = language_of(region->file);
}

void complete_directive_files(struct trace *trace)
{
	vec_each (directive, &trace->regions) {
		const struct region *nearest = NULL;

		if (!role_is(directive->role, IS_OFFLOAD | IS_OPENMP) ||
		    strchr(directive->file, '/'))
			continue;
		/* Of routines in files of that name, the last that starts above the directive. */
		vec_each (routine, &trace->regions)
			if (routine->role == REGION_USER && routine->line <= directive->line &&
			    *directive->file &&
			    !strcmp(file_name(routine->file), directive->file) &&
			    (!nearest || routine->line > nearest->line))
				nearest = routine;
		if (nearest)
			directive->file = nearest->file;
	}
}
