#include "record/finalise/sites.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "formats/names/names.h"
#include "record/finalise/variables.h"

#define ENTRY_POINTS_MAX 6
#define SYMBOL_MAX 128

struct sites {
	const struct spool *spool;
	struct trace *trace;
	struct symbols *symbols;
	struct stacks *stacks;
	struct variables *variables;
	struct pool region_keys;
	VEC(uint32_t) keyed_regions; /* by the id of the key */
	struct map lines;            /* (file, line) -> a number */
	struct map steps;            /* (region, that number) -> a number */
	struct map contexts;         /* (parent, that number) -> context */
	struct map samples[2];       /* path -> context; the second for detached threads */
	struct map entries[2];       /* (region id, path) -> context; likewise */
	struct map nested_entries;   /* (region id, enclosing context) -> context */
	struct map gpu_regions;      /* region id -> region */
	struct map variable_names;   /* a name's address -> its id in the trace */
};

/* Score-P's name for a directive, and the runtime's functions that a compiler calls for it. */
struct directive {
	const char *name;
	const char *entry_points[ENTRY_POINTS_MAX];
};

static const struct directive directives[PARADIGM_COUNT][REGION_ROLE_COUNT] = {
	[PARADIGM_OPENACC] = {
		[REGION_COMPUTE] = { "acc_compute", { "GOACC_parallel_keyed" } },
		[REGION_HOST_COMPUTE] = { "acc_compute", { "GOACC_parallel_keyed" } },
		[REGION_DATA_ENTER] = { "acc_data_enter",
		                        { "GOACC_data_start", "GOACC_enter_data",
		                          "GOACC_enter_exit_data" } },
		[REGION_DATA_EXIT] = { "acc_data_exit",
		                       { "GOACC_data_end", "GOACC_exit_data", "GOACC_enter_exit_data" } },
		[REGION_UPDATE] = { "acc_update", { "GOACC_update" } },
		[REGION_WAIT] = { "acc_wait",
		                  { "GOACC_wait", "acc_wait", "acc_wait_h_", "acc_wait_all",
		                    "acc_wait_all_h_" } },
	},
	[PARADIGM_OPENMP] = {
		[REGION_COMPUTE] = { "omp_target", { "GOMP_target_ext" } },
		[REGION_HOST_COMPUTE] = { "omp_target", { "GOMP_target_ext" } },
		[REGION_DATA_ENTER] = { "omp_target_data_enter", { NULL } },
		[REGION_DATA_EXIT] = { "omp_target_data_exit", { "GOMP_target_end_data" } },
		[REGION_UPDATE] = { "omp_target_update", { NULL } },
	},
};

struct sites *sites_new(const struct spool *spool, struct trace *trace, struct symbols *symbols,
                        struct stacks *stacks)
{
	struct sites *sites = mem_zeroed(1, sizeof(*sites));

	sites->spool = spool;
	sites->trace = trace;
	sites->symbols = symbols;
	sites->stacks = stacks;
	sites->variables = variables_new(spool, stacks);
	return sites;
}

void sites_free(struct sites *sites)
{
	variables_free(sites->variables);
	pool_free(&sites->region_keys);
	vec_free(&sites->keyed_regions);
	map_free(&sites->lines);
	map_free(&sites->steps);
	map_free(&sites->contexts);
	for (int detached = 0; detached < 2; detached++) {
		map_free(&sites->samples[detached]);
		map_free(&sites->entries[detached]);
	}
	map_free(&sites->nested_entries);
	map_free(&sites->gpu_regions);
	map_free(&sites->variable_names);
	free(sites);
}

/* Numbers keys in the order in which they are first seen. */
static uint32_t number_of(struct map *numbers, uint64_t key)
{
	uint32_t number = map_get(numbers, key);

	if (number == MAP_ABSENT) {
		number = numbers->count;
		map_put(numbers, key, number);
	}
	return number;
}

uint32_t sites_context(struct sites *sites, struct context context)
{
	/* Texts are interned, so a file's address stands for it. */
	uint32_t file = number_of(&sites->lines, (uintptr_t)context.file | UINT64_C(1) << 63);
	uint32_t line = number_of(&sites->lines, map_key(file, context.line));
	uint32_t step = number_of(&sites->steps, map_key(context.region, line));

	return map_index(&sites->contexts, map_key(context.parent, step), &sites->trace->contexts,
	                 context);
}

static uint32_t context_of_stack(struct sites *sites, const struct stack *stack)
{
	uint32_t context = TRACE_NONE;

	vec_each (frame, &stack->frames)
		context = sites_context(sites, (struct context){ context, frame->region,
		                                                 frame->file, frame->line });
	return context;
}

uint32_t sites_sample(struct sites *sites, uint32_t path, bool detached)
{
	uint32_t context = map_get(&sites->samples[detached], path);

	if (context == MAP_ABSENT) {
		context = context_of_stack(sites, stacks_of_sample(sites->stacks, path, detached));
		map_put(&sites->samples[detached], path, context);
	}
	return context;
}

uint32_t sites_region(struct sites *sites, struct region region)
{
	struct trace *trace = sites->trace;
	char *key;
	uint32_t id;

	region.name = trace_text(trace, region.name);
	region.symbol = trace_text(trace, region.symbol);
	region.file = trace_text(trace, region.file);
	region.scope = region.module = trace_text(trace, "");
	key = mem_format("%d\n%d\n%s\n%s\n%s", region.role, region.paradigm, region.name,
	                 region.symbol, region.file);
	id = pool_id(&sites->region_keys, key);
	free(key);
	if (id == sites->keyed_regions.count) {
		vec_push(&sites->keyed_regions, trace->regions.count);
		vec_push(&trace->regions, region);
	}
	return sites->keyed_regions.items[id];
}

static const struct spool_region *definition_of(const struct sites *sites, uint32_t id)
{
	uint32_t index = map_get(&sites->spool->region_ids, id);

	return index == MAP_ABSENT ? NULL : &sites->spool->regions.items[index];
}

static enum paradigm paradigm_of(const struct spool_region *definition)
{
	return definition->paradigm ? definition->paradigm : role_row(definition->role)->paradigm;
}

/* NULL if the region is no directive, and so has a name of its own. */
static const struct directive *directive_of(const struct spool_region *definition)
{
	const struct directive *directive = &directives[paradigm_of(definition)][definition->role];

	return !definition->name && directive->name ? directive : NULL;
}

static const char *name_of(const struct sites *sites, const struct spool_region *definition)
{
	const char *name = spool_text(sites->spool, definition->name);

	return *name ? name : "[unnamed]";
}

uint32_t sites_gpu_region(struct sites *sites, uint32_t id)
{
	uint32_t index = map_get(&sites->gpu_regions, id);
	const struct spool_region *definition;
	struct region region = { 0 };

	if (index != MAP_ABSENT)
		return index;
	definition = definition_of(sites, id);
	if (!definition || !role_is(definition->role, IS_GPU_WORK))
		return TRACE_NONE;
	region.role = definition->role;
	region.paradigm = paradigm_of(definition);
	region.name = name_of(sites, definition);
	if (region.role == REGION_KERNEL) {
		region.symbol = region.name;
		region.name = name_of_kernel(&sites->trace->strings, region.symbol);
	}
	index = sites_region(sites, region);
	map_put(&sites->gpu_regions, id, index);
	return index;
}

/*
 * A runtime knows a directive's line better than the call site does, but some name a system header,
 * "(OpenACC API)" or nothing. So its word is taken only where the debug information agrees on the
 * file and the routine, or has nothing to say.
 */
static void apply_claimed_line(struct sites *sites, const struct spool_region *definition,
                               struct symbol_frame *caller)
{
	const struct region *routine = &sites->trace->regions.items[caller->region];
	const char *file = spool_text(sites->spool, definition->file);
	uint32_t line = definition->line;

	if (!line || line > INT32_MAX || !strchr(basename(file), '.'))
		return;
	if (!caller->line) {
		caller->file = strcmp(basename(file), basename(routine->file)) == 0
		                       ? routine->file
		                       : trace_text(sites->trace, file);
		caller->line = line;
	} else if (strcmp(basename(file), basename(caller->file)) == 0 &&
	           (routine->file != caller->file ||
	            (line >= routine->line && (!routine->end_line || line <= routine->end_line)))) {
		caller->line = line;
	}
}

/* Without a line, the address keeps two directives of one routine apart. The caller frees it. */
static char *directive_name(const struct sites *sites, const struct directive *directive,
                            const struct symbol_frame *caller, uint64_t address)
{
	if (caller->line)
		return mem_format("%s@%s:%u", directive->name, basename(caller->file),
		                  caller->line);
	return mem_format("%s@%s[0x%" PRIx64 "]", directive->name,
	                  sites->trace->regions.items[caller->region].name, address);
}

static uint32_t context_below(struct sites *sites, uint32_t parent,
                              const struct spool_region *definition,
                              const struct symbol_frame *caller, uint64_t address)
{
	const struct directive *directive = directive_of(definition);
	struct region region = { .name = name_of(sites, definition),
		                 .role = definition->role,
		                 .action = definition->action,
		                 .paradigm = paradigm_of(definition) };
	char *name = NULL;
	uint32_t index;

	if (directive) {
		region.name = name = directive_name(sites, directive, caller, address);
		region.file = caller->file;
		region.line = caller->line;
	}
	index = sites_region(sites, region);
	free(name);
	region = sites->trace->regions.items[index];
	return sites_context(sites, (struct context){ parent, index, region.file, region.line });
}

static struct stack *stack_of_caller(struct sites *sites, const struct spool_region *definition,
                                     uint32_t path, bool detached)
{
	const char *name = name_of(sites, definition);
	static const char *const endings[] = { "_", "_h_", "_32_h_", "_64_h_", "_array_h_" };
	const char *symbols[COUNT_OF(endings) + 2] = { name };
	char fortran[COUNT_OF(endings)][SYMBOL_MAX];

	if (directive_of(definition))
		return stacks_of_caller(sites->stacks, path, detached,
		                        directive_of(definition)->entry_points);
	/* A Fortran binding that ends in a tail call leaves no frame of its own. */
	for (size_t i = 0; i < (definition->role == REGION_OFFLOAD_API ? COUNT_OF(endings) : 1);
	     i++) {
		snprintf(fortran[i], SYMBOL_MAX, "%s%s", name, endings[i]);
		for (char *letter = fortran[i]; *letter; letter++)
			*letter = (char)tolower((unsigned char)*letter);
		symbols[i + 1] = fortran[i];
	}
	return stacks_of_caller(sites->stacks, path, detached, symbols);
}

static uint32_t entry_at_path(struct sites *sites, const struct spool_region *definition,
                              uint32_t path, bool detached)
{
	struct stack *stack = stack_of_caller(sites, definition, path, detached);
	struct symbol_frame *caller = vec_last(&stack->frames);

	if (directive_of(definition))
		apply_claimed_line(sites, definition, caller);
	return context_below(sites, context_of_stack(sites, stack), definition, caller,
	                     stack->address);
}

static uint32_t entry_inside(struct sites *sites, const struct spool_region *definition,
                             uint32_t enclosing)
{
	const struct context *outer = &sites->trace->contexts.items[enclosing];
	struct symbol_frame caller = { .region = outer->region,
		                       .file = outer->file,
		                       .line = outer->line };

	apply_claimed_line(sites, definition, &caller);
	return context_below(sites, enclosing, definition, &caller, 0);
}

uint32_t sites_entry(struct sites *sites, const struct spool_enter *enter, uint32_t enclosing,
                     bool detached)
{
	bool nested = !enter->path && enclosing != TRACE_NONE;
	struct map *known = nested ? &sites->nested_entries : &sites->entries[detached];
	uint64_t key = map_key(enter->head.id, nested ? enclosing : enter->path);
	uint32_t context = map_get(known, key);
	const struct spool_region *definition;

	if (context != MAP_ABSENT)
		return context;
	definition = definition_of(sites, enter->head.id);
	if (!definition || !role_is(definition->role, IS_HOST_SITE))
		return TRACE_NONE;
	context = nested ? entry_inside(sites, definition, enclosing)
	                 : entry_at_path(sites, definition, enter->path, detached);
	map_put(known, key, context);
	return context;
}

/* Names stay where they are, so the address saves hashing one at every copy. */
static uint32_t id_of_name(struct sites *sites, const char *name)
{
	uint32_t id = map_get(&sites->variable_names, (uintptr_t)name);

	if (id == MAP_ABSENT) {
		id = pool_id(&sites->trace->strings, name);
		map_put(&sites->variable_names, (uintptr_t)name, id);
	}
	return id;
}

void sites_attributes(struct sites *sites, struct attributes *attributes)
{
#define X(id, name, type, text) | (uint64_t)(ATTRIBUTE_##type == ATTRIBUTE_STRING) << ATTR_##id
	const uint64_t strings = 0 ATTRIBUTES(X);
#undef X
	const char *text;

	if (attribute_has(attributes, ATTR_CAUSE))
		attribute_set(attributes, ATTR_CAUSE,
		              sites_sample(sites, attributes->values[ATTR_CAUSE], false));
	for (uint64_t left = attributes->present & strings; left; left &= left - 1) {
		enum attribute key = __builtin_ctzll(left);

		text = spool_text(sites->spool, attributes->values[key]);
		attributes->values[key] = id_of_name(sites, text);
		if (!*text)
			attributes->present &= ~(UINT64_C(1) << key);
	}
	if (!attribute_has(attributes, ATTR_VARIABLE) &&
	    attributes->present & (ATTR_BIT(HOST_ADDRESS) | ATTR_BIT(CLAUSE)) &&
	    (text = variables_name(sites->variables, attributes)))
		attribute_set(attributes, ATTR_VARIABLE, id_of_name(sites, text));
	attributes->present &= ~ATTR_BIT(CLAUSE);
}
