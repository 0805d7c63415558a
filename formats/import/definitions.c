/* The drafts of an import's regions and call paths, and its sets of attributes. */
#include "formats/base/text.h"
#include "formats/import/importer.h"
#include "formats/names/classes.h"
#include "formats/names/foreign.h"
#include "formats/names/printed.h"
#include "formats/names/traits.h"

/* Programs that only start the user's, and that a tool records along with it. */
#define LAUNCHERS                                                                                  \
	"orted orterun prte prted prterun mpirun* mpiexec* hydra_* srun slurmstepd aprun jsrun "   \
	"ssh sh bash dash zsh csh tcsh env numactl taskset time nsys*"

static bool queues_work(const struct region *region)
{
	/* A call whose name is not known may do anything. */
	return region->role == REGION_GPU_API &&
	       (region->traits & (TRAIT_LAUNCHES | TRAIT_COPIES) ||
	        name_matches("*Memset* *Prefetch* [[]* INVALID", region->name));
}

uint32_t import_region(struct importer *importer, struct region region)
{
	struct trace *trace = importer->trace;
	uint32_t index;

	region.name = trace_text(trace, *region.name ? region.name : "[unnamed]");
	region.scope = trace_text(trace, region.scope);
	region.symbol = trace_text(trace, region.symbol);
	region.file = trace_text(trace, region.file);
	region.module = trace_text(trace, region.module);
	region.paradigm = region.paradigm ?: role_row(region.role)->paradigm;
	index = unify_region(&importer->unifier, &region);
	if (index < importer->regions.count)
		return index;
	vec_last(&trace->regions)->traits = traits_of_region(&region);
	vec_push(&importer->regions,
	         (struct region_draft){ .joined = index,
	                                .is_main = region.role == REGION_USER && *region.module &&
	                                           !strcmp(region.name, "main"),
	                                .as_step = TRACE_NONE,
	                                .owner = TRACE_NONE,
	                                .queues_work = queues_work(vec_last(&trace->regions)) });
	return index;
}

/* Without what CUPTI appends for versions and streams, as in cudaMemcpy_ptds_v7000. */
static size_t call_name_length(const char *name)
{
	const char *end = name;

	while ((end = strchr(end, '_')) && !name_matches("_v[0-9]* _ptds* _ptsz*", end))
		end++;
	return end && starts_with(name, "cu") ? (size_t)(end - name) : strlen(name);
}

uint32_t import_call_region(struct importer *importer, const char *name)
{
	struct region region = { .name = intern_part(&importer->trace->strings, name,
		                                     call_name_length(name)) };

	region.role = starts_with(name, "MPI_") ? REGION_MPI_CALL : role_of_gpu_call(name);
	if (region.role == REGION_MPI_CALL)
		region.action = action_of_mpi_call(name);
	else if (name_matches("hip* hsa_* cl*", name))
		region.paradigm = *name == 'c' ? PARADIGM_OPENCL : PARADIGM_HIP;
	return import_region(importer, region);
}

uint32_t region_as_step(struct importer *importer, uint32_t region)
{
	static const char *const names[REGION_ROLE_COUNT] = {
		[REGION_COMPUTE] = "acc_compute_construct",
		[REGION_DATA_ENTER] = "acc_enter_data",
		[REGION_DATA_EXIT] = "acc_exit_data",
		[REGION_UPDATE] = "acc_update",
		[REGION_WAIT] = "acc_wait",
	};
	const char *name = names[draft_region(importer, region)->role];

	if (name && importer->regions.items[region].as_step == TRACE_NONE) {
		uint32_t step = import_region(importer,
		                              (struct region){ name, .role = REGION_OFFLOAD_STEP });

		importer->regions.items[region].as_step = step;
	}
	return name ? importer->regions.items[region].as_step : region;
}

/* "[kernel.kallsyms]", "[vdso]" and "[Unknown]" are no files. */
static enum region_role class_of_module(const char *module, bool is_program)
{
	if (!*module || *module == '[' ||
	    (is_program && name_matches(LAUNCHERS, file_name(module))))
		return REGION_SYSTEM_FRAME;
	return is_program ? REGION_USER : class_of_library(module, "");
}

static void name_frame(struct pool *pool, const char *symbol, struct region *region)
{
	struct source_name name = printed_name(pool, symbol);
	bool is_cxx = name.language == LANGUAGE_CXX;
	const char *plain = is_cxx ? name_qualified(pool, name.scope, name.name) : symbol;

	region->role = class_of_function(region->role, plain, false);
	if (region->role == REGION_USER)
		region->role = class_of_archive(symbol);
	if (!is_cxx && !class_gets_rows(region->role)) {
		region->name = symbol;
		return;
	}
	region->name = name.name;
	region->scope = name.scope;
	region->symbol = is_cxx ? plain : name.symbol;
	region->language = name.language;
}

uint32_t import_frame(struct importer *importer, const char *symbol, const char *module,
                      const char *file, uint32_t line)
{
	struct pool *pool = &importer->trace->strings;
	bool is_program = !name_matches("*.so *.so.*", module);
	const struct interpreter *interpreter = class_interpreter(module, is_program);
	struct region region = { .module = module, .role = class_of_module(module, is_program) };

	if (interpreter && (!is_program || strstr(module, "/bin/")))
		return import_region(importer,
		                     (struct region){ interpreter->row, .role = REGION_PSEUDO });
	if (symbol && *symbol)
		name_frame(pool, symbol, &region);
	else
		region.name =
			*module == '[' ? module : pool_format(pool, "[%s]", file_name(module));
	if (class_gets_rows(region.role)) {
		region.file = file;
		region.line = line;
	}
	return import_region(importer, region);
}

static struct context_draft describe_context(const struct importer *importer, uint32_t index)
{
	const struct context *context = draft_context(importer, index);
	enum region_role role = draft_region(importer, context->region)->role;
	struct context_draft draft = { 0, TRACE_NONE, TRACE_NONE, 0, false };

	if (context->parent != TRACE_NONE)
		draft = importer->contexts.items[context->parent];
	draft.depth++;
	draft.runtimes |= 1U << role_runtime(role);
	if (role_is(role, IS_ROUTINE))
		draft.routine = index;
	if (role == REGION_USER)
		draft.user_routine = index;
	return draft;
}

static uint32_t add_context(struct importer *importer, struct context context)
{
	uint32_t index;

	if (context.parent != TRACE_NONE &&
	    importer->contexts.items[context.parent].depth > IMPORT_DEPTH_MAX)
		context.parent = draft_context(importer, context.parent)->parent;
	index = unify_context(&importer->unifier, &context);
	if (index == importer->contexts.count)
		vec_push(&importer->contexts, describe_context(importer, index));
	return index;
}

uint32_t import_context(struct importer *importer, uint32_t parent, uint32_t region,
                        const char *file, uint32_t line)
{
	return add_context(importer, (struct context){ parent, region,
	                                               trace_text(importer->trace, file), line });
}

uint32_t context_below(struct importer *importer, uint32_t parent, uint32_t region)
{
	const struct region *known = draft_region(importer, region);

	return add_context(importer, (struct context){ parent, region, known->file, known->line });
}

static uint32_t add_named_routine(struct importer *importer, struct source_name name,
                                  const char *file)
{
	enum language language = name.language ?: language_of_file(file);
	/* No sampled function has this module, so the two stay apart until they are joined. */
	uint32_t region = import_region(
		importer,
		(struct region){ language == LANGUAGE_FORTRAN
	                                 ? name_lower_case(&importer->trace->strings, name.name)
	                                 : name.name,
	                         name.scope, .file = file, .role = REGION_USER,
	                         .language = language });
	uintptr_t key = (uintptr_t)draft_region(importer, region)->name;

	importer->regions.items[region].is_named = true;
	if (*file && map_get(&importer->named_routines, key) == MAP_ABSENT)
		map_put(&importer->named_routines, key, region);
	return region;
}

uint32_t import_named_routine(struct importer *importer, const char *name, const char *file,
                              uint32_t line)
{
	uint32_t region =
		add_named_routine(importer, printed_name(&importer->trace->strings, name), file);

	return import_context(importer, IMPORT_UNKNOWN_CALLERS, region, file, line);
}

uint32_t kernel_owner(struct importer *importer, uint32_t kernel)
{
	const struct region *region = draft_region(importer, kernel);
	const char *text = *region->symbol ? region->symbol : region->name;
	uint32_t owner = importer->regions.items[kernel].owner;
	struct source_name name;

	if (owner != TRACE_NONE)
		return owner;
	name = printed_kernel_owner(&importer->trace->strings, text);
	owner = map_get(&importer->named_routines, (uintptr_t)name.name);
	if (owner == MAP_ABSENT)
		owner = add_named_routine(importer, name, "");
	owner = context_below(importer, IMPORT_UNKNOWN_CALLERS, owner);
	return importer->regions.items[kernel].owner = owner;
}

static enum attribute size_attribute(uint64_t present)
{
	return present & ATTR_BIT(GRID) ? ATTR_GRID : ATTR_BYTES;
}

struct details import_details(struct importer *importer, const struct attributes *attributes)
{
	enum attribute size = size_attribute(attributes->present);
	uint64_t fixed = attributes->present & ~(UINT64_C(1) << size), hash = attributes->present;
	struct details details = { 0, attribute_or(attributes, size, 0) };

	if (!attributes->present)
		return details;
	for (uint64_t left = fixed; left; left &= left - 1)
		hash = hash_more(hash, attributes->values[__builtin_ctzll(left)]);
	details.set = map_get(&importer->set_ids, hash);
	if (details.set != MAP_ABSENT)
		return details;
	map_put(&importer->set_ids, hash, details.set = importer->sets.count);
	vec_push(&importer->sets, attributes->present);
	for (; fixed; fixed &= fixed - 1)
		vec_push(&importer->sets, attributes->values[__builtin_ctzll(fixed)]);
	return details;
}

void details_expand(const struct importer *importer, struct details details,
                    struct attributes *attributes)
{
	const uint64_t *word = &importer->sets.items[details.set];
	enum attribute size = size_attribute(*word);

	attributes->present = *word++;
	attributes->values[size] = details.size;
	for (uint64_t left = attributes->present & ~(UINT64_C(1) << size); left; left &= left - 1)
		attributes->values[__builtin_ctzll(left)] = *word++;
}
