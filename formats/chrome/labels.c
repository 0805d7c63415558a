#include <ctype.h>

#include "formats/base/text.h"
#include "formats/chrome/reader.h"
#include "formats/names/classes.h"
#include "formats/names/foreign.h"
#include "formats/names/names.h"

#define GPU_CALLS "cuda[A-Z]* cu[A-Z]* hip[A-Z]* __hip* hsa_* cl[A-Z]*"

/* By category: ours, PyTorch's, and what PyTorch had in 2021. Any other is told by its name. */
static const struct {
	enum slice_kind kind;
	const char *categories;
} kinds[] = {
	{ SLICE_ROUTINE, "cpu_op Operator user_annotation python_function" },
	{ SLICE_RANGE, "ranges" },
	{ SLICE_DIRECTIVE, "openacc" },
	{ SLICE_CALL, "driver cuda_runtime cuda_driver xpu_runtime Runtime" },
	{ SLICE_OPENMP, "openmp" },
	{ SLICE_KERNEL, "kernels kernel Kernel" },
	{ SLICE_COPY, "copies gpu_memcpy Memcpy" },
	{ SLICE_MEMSET, "gpu_memset Memset" },
	{ SLICE_MESSAGE, "messages" },
	{ SLICE_OTHER, "cuda_sync gpu_user_annotation Trace overhead cuda_profiler_range" },
};

/* TAU has "cl_int clFinish(cl_command_queue) C" and "MPI_Send()". */
static const char *function_in(struct pool *texts, const char *name)
{
	const char *end = name + strcspn(name, "("), *start = end;

	while (start > name && (isalnum((unsigned char)start[-1]) || start[-1] == '_'))
		start--;
	return start == name || (*end && strchr(" *", start[-1]))
	               ? intern_part(texts, start, end - start)
	               : "";
}

/* TAU ends a routine's name with "[{file.c} {12,1}-{20,1}]". */
static void take_place(struct pool *texts, struct label *label)
{
	const char *place = strstr(label->name, " [{"), *line = place ? strstr(place, "} {") : NULL;

	if (!line)
		return;
	label->file = intern_part(texts, place + strlen(" [{"), line - place - strlen(" [{"));
	label->line = strtoul(line + strlen("} {"), NULL, 10) & INT32_MAX;
	label->name = intern_part(texts, label->name, place - label->name);
}

static void classify(struct chrome_reader *reader, const char *category, struct label *label)
{
	size_t length = strlen(label->name), i = 0;
	const char *function;

	while (length && label->name[length - 1] == ' ')
		length--;
	if (reader->writer != WRITER_ACCPROF)
		label->name = intern_part(reader->texts, label->name, length);
	while (i < COUNT_OF(kinds) && !name_matches(kinds[i].categories, category))
		i++;
	if (i < COUNT_OF(kinds) &&
	    (kinds[i].kind != SLICE_MESSAGE || reader->writer == WRITER_ACCPROF)) {
		label->kind = kinds[i].kind;
		return;
	}
	if (reader->writer == WRITER_ACCPROF) {
		label->kind = *category ? SLICE_CALL : SLICE_ROUTINE;
		return;
	}
	if (!strcmp(category, "TAU"))
		reader->writer = WRITER_TAU;
	take_place(reader->texts, label);
	function = function_in(reader->texts, label->name);
	if (!label->line && name_matches("MPI_* " GPU_CALLS, function)) {
		label->kind = SLICE_CALL;
		label->name = function;
		reader->has_gpu_calls |= *function != 'M';
	}
	label->is_host_code = label->kind == SLICE_CALL ||
	                      name_matches("?PTHREAD?* pthread_* OpenMP* OMPT*", label->name);
}

/* Python names a method "<built-in method add of Tensor object at 0x7f01>". */
static uint32_t name_id(struct pool *texts, const char *name)
{
	const char *address = *name == '<' ? strstr(name, " at 0x") : NULL;

	return pool_id(texts,
	               address ? pool_format(texts, "%.*s>", (int)(address - name), name) : name);
}

uint32_t label_of(struct chrome_reader *reader, const char *category, struct label label)
{
	struct pool *texts = reader->texts;
	uint32_t name = name_id(texts, label.name);
	uint32_t scope = *label.scope ? pool_id(texts, label.scope) : 0,
		 file = *label.file ? pool_id(texts, label.file) : 0;
	uint64_t key =
		map_hash(map_hash(map_key(name, pool_id(texts, category))) ^ map_key(scope, file)) +
		map_key(label.runs_on_host, label.line);
	uint32_t index = map_get(&reader->label_ids, key);

	if (index != MAP_ABSENT)
		return index;
	label.name = pool_text(texts, name);
	label.scope = pool_intern(texts, label.scope);
	label.file = pool_intern(texts, label.file);
	label.host_region = label.gpu_region = TRACE_NONE;
	classify(reader, category, &label);
	return map_index(&reader->label_ids, key, &reader->labels, label);
}

static enum region_role role_of_routine(const struct chrome_reader *reader, const char *name)
{
	if (reader->writer == WRITER_ACCPROF && *name == '[')
		return REGION_PSEUDO;
	/* uftrace's name for the time in which a thread had no core. */
	return starts_with(name, "linux:") ? REGION_SYSTEM_FRAME : REGION_USER;
}

/* Our own names of these come from Score-P. */
static enum region_role role_of_openmp(const char *name)
{
	return name_matches("*barrier* *taskwait* *critical* *ordered* *_lock*", name) &&
	                       !strstr(name, "sblock")
	               ? REGION_OMP_WAIT
	               : REGION_OMP_BODY;
}

static uint32_t describe_on_host(struct chrome_reader *reader, const struct label *label)
{
	struct trace *trace = importer_trace(reader->importer);
	struct region region = { label->name, label->scope, .file = label->file,
		                 .line = label->line, .language = language_of_file(label->file) };

	switch (label->kind) {
	case SLICE_CALL:
		return import_call_region(reader->importer, label->name);
	case SLICE_RANGE:
		region.role = REGION_RANGE;
		break;
	case SLICE_OPENMP:
		region.role = role_of_openmp(label->name);
		break;
	case SLICE_DIRECTIVE:
		region.role =
			label->runs_on_host ? REGION_HOST_COMPUTE : role_of_directive(label->name);
		region.paradigm =
			starts_with(label->name, "omp_") ? PARADIGM_OPENMP : PARADIGM_OPENACC;
		if (!strchr(label->name, '@'))
			region = (struct region){ label->name, .role = region.role,
				                  .paradigm = region.paradigm };
		break;
	default:
		region.role = role_of_routine(reader, label->name);
		region_demangle(trace, &region);
	}
	return import_region(reader->importer, region);
}

uint32_t label_host_region(struct chrome_reader *reader, uint32_t index)
{
	struct label *label = &reader->labels.items[index];

	if (label->host_region == TRACE_NONE)
		label->host_region = describe_on_host(reader, label);
	return label->host_region;
}

enum direction direction_in(const char *name)
{
	static const char *const patterns[] = {
		[DIRECTION_TO_DEVICE] =
			"*Hto[DA]* *H2D* *HostToDevice* *Host?to?Device* Write[BI]* to?device",
		[DIRECTION_TO_HOST] =
			"*[DA]toH* *D2H* *DeviceToHost* *Device?to?Host* Read[BI]* to?host",
		[DIRECTION_ON_DEVICE] =
			"*[DAP]to[DAP]* *D2D* *Device*[Tt]o*Device* Copy[BI]* on?device",
		[DIRECTION_ON_HOST] = "*HtoH* *HostToHost* *Host?to?Host* on?host",
	};

	for (size_t direction = DIRECTION_TO_DEVICE; direction < COUNT_OF(patterns); direction++)
		if (name_matches(patterns[direction], name))
			return direction;
	return 0;
}

/* Without a category that says so, only the names that tools give to transfers are no kernels. */
static enum region_role role_on_gpu(const struct label *label, bool only_copies)
{
	if (label->kind == SLICE_KERNEL)
		return REGION_KERNEL;
	if (label->kind == SLICE_MEMSET ||
	    name_matches("*CUDA?memset? Memset* FillBuffer", label->name))
		return REGION_MEMSET;
	if (label->kind == SLICE_COPY || only_copies ||
	    name_matches(
		    "WriteBuffer ReadBuffer CopyBuffer WriteImage ReadImage Memory?copy* Memcpy* "
		    "Copy*To[DH]*",
		    label->name))
		return REGION_COPY;
	return REGION_KERNEL;
}

/* PyTorch gives all its work a category, and has notes of other kinds on the same tracks. */
static bool is_work(const struct chrome_reader *reader, const struct label *label)
{
	return reader->writer == WRITER_KINETO ? label->kind >= SLICE_KERNEL
	                                       : !starts_with(label->name, ".TAU ");
}

uint32_t label_gpu_region(struct chrome_reader *reader, uint32_t index, bool only_copies,
                          struct details *details)
{
	struct label *label = &reader->labels.items[index];
	struct attributes attributes;

	if (label->gpu_region == TRACE_NONE && is_work(reader, label)) {
		enum region_role role = role_on_gpu(label, only_copies);
		const char *name = role == REGION_KERNEL && reader->writer != WRITER_ACCPROF
		                           ? name_of_kernel(reader->texts, label->name)
		                           : label->name;

		label->gpu_region =
			import_region(reader->importer,
		                      (struct region){ name, .symbol = label->name, .role = role });
		label->direction = role == REGION_COPY ? direction_in(name) : 0;
	}
	if (!label->direction)
		return label->gpu_region;
	details_expand(reader->importer, *details, &attributes);
	attribute_set(&attributes, ATTR_DIRECTION, label->direction);
	if (strstr(label->name, "Pageable"))
		attribute_set(&attributes, ATTR_PAGEABLE, HOST_PAGEABLE);
	*details = import_details(reader->importer, &attributes);
	return label->gpu_region;
}
