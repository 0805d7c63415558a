#include "formats/otf2/conventions.h"

#include <string.h>

#define TYPE_UINT OTF2_TYPE_UINT64
#define TYPE_INT OTF2_TYPE_INT64
#define TYPE_STRING OTF2_TYPE_STRING
#define TYPE_CONTEXT OTF2_TYPE_CALLING_CONTEXT

const struct field archive_fields[FIELD_COUNT] = {
	[FIELD_CPU] = { "cpu_ns", "time running that the sample covers", TYPE_UINT },
	[FIELD_BLOCKED] = { "blocked_ns", "time asleep that the sample covers", TYPE_UINT },
	[FIELD_PREEMPTED] = { "preempted_ns", "time without a core that it covers", TYPE_UINT },
	[FIELD_SIDE] = { "side", "1 outside, 2 inside a compute construct that runs on the host",
	                 TYPE_UINT },
	[FIELD_IDLE] = { "idle", "1 for a pool thread between parallel regions", TYPE_UINT },
	[FIELD_COUNTED_REGION] = { "counted_region", "whose calls are counted", OTF2_TYPE_REGION },
	[FIELD_DEVICE_CONTEXT] = { "device_context", "a place inside a kernel", TYPE_CONTEXT },
	[FIELD_STALL] = { "stall", "why the kernel's warps stood there", TYPE_UINT },
	[FIELD_FIRST_PART] = { "first_part", "1 if the kernel's earlier shares end here",
	                       TYPE_UINT },
	[FIELD_LOOK_BACK] = { "look_back",
	                      "from now on an entry without attributes has those of the entry so "
	                      "many before it",
	                      TYPE_UINT },
#define X(id, name, type, description) [ATTR_##id] = { name, description, TYPE_##type },
	ATTRIBUTES(X)
#undef X
};

const char *const measure_names[MEASURE_COUNT] = {
#define X(id, name) name,
	MEASURES(X)
#undef X
};

static const char *const role_names[REGION_ROLE_COUNT] = {
#define X(id, name, runtime, paradigm, flags) name,
	REGION_ROLES(X)
#undef X
};

static const char *const language_names[] = {
	[LANGUAGE_UNKNOWN] = "",
	[LANGUAGE_C] = "c",
	[LANGUAGE_CXX] = "c++",
	[LANGUAGE_FORTRAN] = "fortran",
};

static const OTF2_RegionRole mpi_roles[] = {
	[ACTION_OTHER] = OTF2_REGION_ROLE_FUNCTION,
	[ACTION_POINT_TO_POINT] = OTF2_REGION_ROLE_POINT2POINT,
	[ACTION_BARRIER] = OTF2_REGION_ROLE_BARRIER,
	[ACTION_ONE_TO_ALL] = OTF2_REGION_ROLE_COLL_ONE2ALL,
	[ACTION_ALL_TO_ONE] = OTF2_REGION_ROLE_COLL_ALL2ONE,
	[ACTION_ALL_TO_ALL] = OTF2_REGION_ROLE_COLL_ALL2ALL,
	[ACTION_COLLECTIVE] = OTF2_REGION_ROLE_COLL_OTHER,
	[ACTION_ONE_SIDED] = OTF2_REGION_ROLE_RMA,
	[ACTION_FILE] = OTF2_REGION_ROLE_FILE_IO,
};

static const OTF2_Paradigm paradigms[PARADIGM_COUNT] = {
	[PARADIGM_OPENACC] = OTF2_PARADIGM_OPENACC, [PARADIGM_OPENMP] = OTF2_PARADIGM_OPENMP,
	[PARADIGM_CUDA] = OTF2_PARADIGM_CUDA,       [PARADIGM_MPI] = OTF2_PARADIGM_MPI,
	[PARADIGM_HIP] = OTF2_PARADIGM_HIP,         [PARADIGM_OPENCL] = OTF2_PARADIGM_OPENCL,
};

struct region_style region_style(const struct region *region, bool sampled)
{
	static const struct region_style styles[REGION_ROLE_COUNT] = {
		[REGION_KERNEL] = { .role = OTF2_REGION_ROLE_FUNCTION },
		[REGION_COPY] = { .role = OTF2_REGION_ROLE_DATA_TRANSFER },
		[REGION_MEMSET] = { .role = OTF2_REGION_ROLE_DATA_TRANSFER },
		[REGION_OMP_BODY] = { .role = OTF2_REGION_ROLE_CODE },
		[REGION_OMP_WAIT] = { .role = OTF2_REGION_ROLE_BARRIER },
		[REGION_RANGE] = { OTF2_PARADIGM_USER, OTF2_REGION_ROLE_CODE },
		[REGION_TIMED_CALL] = { OTF2_PARADIGM_COMPILER, OTF2_REGION_ROLE_FUNCTION },
		[REGION_PSEUDO] = { OTF2_PARADIGM_MEASUREMENT_SYSTEM, OTF2_REGION_ROLE_ARTIFICIAL },
		[REGION_TOOL] = { OTF2_PARADIGM_MEASUREMENT_SYSTEM, OTF2_REGION_ROLE_ARTIFICIAL },
	};
	struct region_style style = styles[region->role];
	enum paradigm usual = role_row(region->role)->paradigm;

	if (usual)
		style.paradigm = paradigms[region->paradigm ? region->paradigm : usual];
	else if (!style.paradigm)
		style.paradigm = sampled ? OTF2_PARADIGM_SAMPLING : OTF2_PARADIGM_COMPILER;
	if (region->role == REGION_MPI_CALL)
		style.role = mpi_roles[region->action];
	else if (!style.role)
		style.role = usual ? OTF2_REGION_ROLE_WRAPPER : OTF2_REGION_ROLE_FUNCTION;
	return style;
}

enum paradigm paradigm_from_otf2(OTF2_Paradigm paradigm)
{
	for (size_t i = 0; i < COUNT_OF(paradigms); i++)
		if (paradigms[i] == paradigm)
			return i;
	return PARADIGM_NONE;
}

enum action mpi_action_from_otf2(OTF2_RegionRole role)
{
	for (size_t i = 0; i < COUNT_OF(mpi_roles); i++)
		if (mpi_roles[i] == role)
			return i;
	return ACTION_OTHER;
}

/* KIND;LANGUAGE;LENGTH:SCOPE;MODULE, since the last two may hold any character. */
char *region_describe(const struct region *region)
{
	return mem_format("%s;%s;%zu:%s;%s", role_names[region->role],
	                  language_names[region->language], strlen(region->scope), region->scope,
	                  region->module);
}

/* Steps over a word and its semicolon. Returns its place among the names, or 0. */
static uint8_t take_word(const char **text, const char *const *names, size_t count)
{
	const char *word = *text;
	size_t length = strcspn(word, ";");

	*text += length + !!word[length];
	for (size_t i = 0; i < count; i++)
		if (strlen(names[i]) == length && !strncmp(names[i], word, length))
			return i;
	return 0;
}

void region_parse_description(struct trace *trace, const char *description, struct region *region)
{
	char *rest, *scope;
	size_t length;

	region->role = take_word(&description, role_names, COUNT_OF(role_names));
	region->language = take_word(&description, language_names, COUNT_OF(language_names));
	length = strtoul(description, &rest, 10);
	if (*rest++ != ':' || length >= strlen(rest))
		return;
	scope = mem_strndup(rest, length);
	region->scope = trace_text(trace, scope);
	region->module = trace_text(trace, rest + length + 1);
	free(scope);
}
