#include "record/finalise/expansions.h"

#include <string.h>

struct expansion {
	uint32_t first, count;
	uint32_t routine; /* the innermost frame with a row, here or above; or TRACE_NONE */
	bool is_begun;
};

struct expansions {
	const struct spool *spool;
	const struct trace *trace;
	struct symbols *symbols;
	struct symbol_module **modules; /* as the spool's, each loaded when first needed */
	struct expansion *of_nodes;     /* as the spool's paths */
	VEC(struct symbol_frame) frames;
	VEC(const struct spool_path *) pending;
};

struct expansions *expansions_new(const struct spool *spool, const struct trace *trace,
                                  struct symbols *symbols)
{
	struct expansions *expansions = mem_zeroed(1, sizeof(*expansions));

	expansions->spool = spool;
	expansions->trace = trace;
	expansions->symbols = symbols;
	expansions->modules = mem_zeroed(spool->modules.count + 1, sizeof(*expansions->modules));
	expansions->of_nodes = mem_zeroed(spool->paths.count + 1, sizeof(*expansions->of_nodes));
	/* Libraries are classed by their relation to the program. */
	vec_each (module, &spool->modules)
		if ((*module)->is_program)
			expansions_module(expansions, (*module)->head.id);
	return expansions;
}

void expansions_free(struct expansions *expansions)
{
	free(expansions->modules);
	free(expansions->of_nodes);
	vec_free(&expansions->frames);
	vec_free(&expansions->pending);
	free(expansions);
}

static struct symbol_module *find_module(struct symbols *symbols, const struct spool_module *module)
{
	struct file_identity identity = { .build_id_size = module->build_id_size };

	if (module->build_id_size)
		memcpy(identity.build_id, module->build_id, module->build_id_size);
	else
		memcpy(&identity.code_layout, module->build_id, sizeof(identity.code_layout));
	return symbols_module(symbols, module->path, &identity, module->is_program);
}

struct symbol_module *expansions_module(struct expansions *expansions, uint32_t id)
{
	uint32_t index = map_get(&expansions->spool->module_ids, id);

	if (index == MAP_ABSENT)
		return NULL;
	if (!expansions->modules[index])
		expansions->modules[index] =
			find_module(expansions->symbols, expansions->spool->modules.items[index]);
	return expansions->modules[index];
}

const struct spool_path *expansions_node(const struct expansions *expansions, uint32_t path)
{
	return spool_find_path(expansions->spool, path);
}

static struct expansion *expansion_of(const struct expansions *expansions,
                                      const struct spool_path *node)
{
	return &expansions->of_nodes[node - expansions->spool->paths.items];
}

struct symbol_call expansions_call(struct expansions *expansions, const struct spool_path *node)
{
	const struct expansion *expansion;

	if (!node)
		return (struct symbol_call){ 0 };
	expansion = expansion_of(expansions, node);
	return (struct symbol_call){ expansions_module(expansions, node->module), node->address,
		                     expansion->is_begun && expansion->routine != TRACE_NONE
		                             ? &expansions->frames.items[expansion->routine]
		                             : NULL };
}

static size_t find_frames(struct expansions *expansions, const struct spool_path *node,
                          struct symbol_call call,
                          struct symbol_frame frames[2 * SYMBOLS_INLINE_MAX])
{
	struct symbol_module *module = expansions_module(expansions, node->module);
	struct symbol_frame own[SYMBOLS_INLINE_MAX];
	size_t own_count, gone;

	if (!module)
		return 0;
	own_count = symbols_frames(module, node->address, own);
	gone = symbols_tail_calls(&call, own->region,
	                          expansions->trace->regions.items[own->region].symbol, frames);
	call.routine = gone ? &frames[gone - 1] : call.routine;
	symbols_unfold(module, node->address, &call, own);
	memcpy(frames + gone, own, own_count * sizeof(*own));
	return gone + own_count;
}

static void expand(struct expansions *expansions, const struct spool_path *node)
{
	struct symbol_call call =
		expansions_call(expansions, expansions_node(expansions, node->parent));
	struct symbol_frame frames[2 * SYMBOLS_INLINE_MAX];
	struct expansion *expansion = expansion_of(expansions, node);

	expansion->first = expansions->frames.count;
	expansion->count = find_frames(expansions, node, call, frames);
	expansion->routine = call.routine ? call.routine - expansions->frames.items : TRACE_NONE;
	for (size_t i = 0; i < expansion->count; i++) {
		if (role_is(expansions->trace->regions.items[frames[i].region].role, IS_ROUTINE))
			expansion->routine = expansions->frames.count;
		vec_push(&expansions->frames, frames[i]);
	}
}

/* Which routine a function stands for may depend on its callers, so they come first. */
size_t expansions_frames(struct expansions *expansions, const struct spool_path *node,
                         const struct symbol_frame **frames)
{
	const struct expansion *expansion = expansion_of(expansions, node);

	for (; node && !expansion_of(expansions, node)->is_begun;
	     node = expansions_node(expansions, node->parent)) {
		*expansion_of(expansions, node) =
			(struct expansion){ .routine = TRACE_NONE, .is_begun = true };
		vec_push(&expansions->pending, node);
	}
	while (expansions->pending.count)
		expand(expansions, expansions->pending.items[--expansions->pending.count]);
	*frames = expansion->count ? &expansions->frames.items[expansion->first] : NULL;
	return expansion->count;
}
