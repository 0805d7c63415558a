/* The debug entries of routines whose symbols lead to no entry by their address. */
#include <dwarf.h>

#include "formats/base/text.h"
#include "formats/names/names.h"
#include "record/symbols/module.h"

#define NEIGHBOURS_MAX 4096

static bool is_definition(struct node *node)
{
	return node->tag == DW_TAG_subprogram && !dwarf_hasattr(&node->die, DW_AT_declaration) &&
	       describe_linkage_name(&node->die);
}

/* An internal procedure and GCC's static C++ function are described by their bare names. */
static bool describes(struct node *node, const struct elf_symbol *symbol,
                      const struct source_name *name)
{
	const char *own = describe_linkage_name(&node->die),
		   *file = dwarf_diename(&node->unit->die);
	Dwarf_Addr low = 0;

	dwarf_lowpc(&node->die, &low);
	if ((low > 1 && low != symbol->address) ||
	    (file && strchr(symbol->file, '.') && strchr(file, '.') &&
	     strcmp(file_name(file), file_name(symbol->file)) != 0))
		return false;
	return !strcmp(own, symbol->name) ||
	       (!name->outlined && (!strcmp(own, name->owner_symbol) ||
	                            (!symbol->global && !strcmp(own, name->name))));
}

static struct node *search_unit(struct unit *unit, const struct elf_symbol *symbol,
                                const struct source_name *name)
{
	for (size_t i = 0; unit && i < unit->nodes.count; i++)
		if (is_definition(&unit->nodes.items[i]) &&
		    describes(&unit->nodes.items[i], symbol, name))
			return &unit->nodes.items[i];
	return NULL;
}

/* Code without an entry may lie outside of its unit's ranges, but it is next to them. */
static struct unit *unit_beside(struct symbol_module *module, const struct elf_symbol *symbol,
                                int step)
{
	const struct symbol_table *table = &module->image.functions;
	size_t index = symbol - table->symbols.items;
	struct unit *unit = NULL;

	for (int i = 0;
	     !unit && module->units.dwarf && i < NEIGHBOURS_MAX && index < table->symbols.count;
	     i++, index += step)
		unit = unit_at(&module->units, table->symbols.items[index].address);
	return unit;
}

struct node *definition_near(struct symbol_module *module, const struct elf_symbol *symbol)
{
	struct source_name name = name_decode(module->pool, symbol->name);

	return search_unit(unit_beside(module, symbol, -1), symbol, &name)
	               ?: search_unit(unit_beside(module, symbol, 1), symbol, &name);
}

struct node *definition_of_owner(struct symbol_module *module, const struct elf_symbol *body,
                                 const char *owner_symbol)
{
	struct unit *unit = unit_beside(module, body, -1);

	for (size_t i = 0; unit && i < unit->nodes.count; i++) {
		struct node *node = &unit->nodes.items[i];

		if (is_definition(node) &&
		    !strcmp(describe_linkage_name(&node->die), owner_symbol) &&
		    symbols_region_of_node(module, node) != TRACE_NONE)
			return node;
	}
	return NULL;
}

static void index_definitions(struct symbol_module *module)
{
	struct definitions *index = &module->definitions;

	index->is_made = true;
	for (size_t i = 0; i < module->units.all.count; i++)
		vec_each (node, &unit_of(&module->units, module->units.all.items[i]->die.cu)->nodes)
			if (is_definition(node)) {
				uint32_t id =
					pool_id(&index->names, describe_linkage_name(&node->die));

				vec_push(&index->all,
				         (struct definition){ node, map_get(&index->latest, id) });
				map_put(&index->latest, id, index->all.count - 1);
			}
}

struct node *definition_anywhere(struct symbol_module *module, const struct elf_symbol *symbol)
{
	struct source_name name = name_decode(module->pool, symbol->name);
	const char *spellings[] = { symbol->name, name.owner_symbol, name.name };
	struct definitions *index = &module->definitions;
	struct node *near = definition_near(module, symbol);

	if (!near && !index->is_made)
		index_definitions(module);
	for (size_t i = 0; !near && i < COUNT_OF(spellings); i++)
		for (uint32_t at = map_get(&index->latest, pool_id(&index->names, spellings[i]));
		     at != MAP_ABSENT; at = index->all.items[at].namesake)
			if (describes(index->all.items[at].node, symbol, &name))
				return index->all.items[at].node;
	return near;
}

void definitions_free(struct definitions *definitions)
{
	pool_free(&definitions->names);
	map_free(&definitions->latest);
	vec_free(&definitions->all);
}
