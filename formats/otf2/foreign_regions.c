/* What another tool's region is, told from its name, paradigm and role, in that order of trust. */
#include <string.h>

#include "formats/base/text.h"
#include "formats/names/foreign.h"
#include "formats/otf2/catalog.h"

/* Score-P 9 uses it; OTF2 3.0 has no name for it. */
enum { ROLE_KERNEL = 40 };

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

static enum region_role accelerator_kind(const struct region *region, OTF2_RegionRole role)
{
	if (role == ROLE_KERNEL || strstr(region->file, "_KERNEL"))
		return REGION_KERNEL;
	if (role == OTF2_REGION_ROLE_ARTIFICIAL && !strstr(region->file, "_SYNC"))
		return REGION_TOOL;
	return role_of_gpu_call(region->name);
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
		return role_of_directive(name);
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

void classify_foreign_region(struct trace *trace, const struct raw_region *raw,
                             struct region *region)
{
	if (!*region->name)
		region->name = *region->symbol ? region->symbol : trace_text(trace, "[unnamed]");
	region_demangle(trace, region);
	if (region->line == UINT32_MAX)
		region->line = 0;
	if (region->end_line == UINT32_MAX)
		region->end_line = 0;
	region->role = role_of(raw, region);
	if (region->role == REGION_MPI_CALL && raw->paradigm != OTF2_PARADIGM_MPI)
		region->action = action_of_mpi_call(region->name);
	/* The file field may hold a group ("MPI", "CUDRV") or a binary's name. */
	if (!region->line && !strchr(region->file, '.')) {
		if (*region->file != '<')
			region->module = region->file;
		region->file = trace_text(trace, "");
	}
	if (!region->line && raw->paradigm == OTF2_PARADIGM_OPENACC)
		region_take_place_from_name(trace, region);
	region->language = language_of_file(region->file) ?: region->language;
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
