/* Which routine a call counter stands for, if it counts all of that routine's calls. */
#include <dwarf.h>
#include <string.h>

#include "record/symbols/folds.h"

/* What tells the entry's abstract origin from others, or 0 if it has none. */
static uint64_t origin_of(struct node *node)
{
	Dwarf_Die origin;

	return node_origin(node, &origin) ? (uintptr_t)origin.addr : 0;
}

/* After link-time optimisation only the inlined copies themselves tell. */
static bool has_inlined_copy(struct unit *unit, uint64_t origin)
{
	if (!unit->inlined_origins.count) {
		map_put(&unit->inlined_origins, 0, 0);
		vec_each (node, &unit->nodes)
			if (node->tag == DW_TAG_inlined_subroutine)
				map_put(&unit->inlined_origins, origin_of(node), 0);
	}
	return origin && map_get(&unit->inlined_origins, origin) != MAP_ABSENT;
}

static bool was_inlined(struct symbol_module *module, uint64_t address)
{
	struct node *node = node_at(unit_at(&module->units, address), address);
	Dwarf_Word inlined = DW_INL_not_inlined;
	Dwarf_Attribute attribute;

	if (!node)
		return false;
	node = node_physical(node);
	dwarf_formudata(dwarf_attr_integrate(&node->die, DW_AT_inline, &attribute), &inlined);
	return inlined == DW_INL_inlined || inlined == DW_INL_declared_inlined ||
	       has_inlined_copy(node->unit, origin_of(node));
}

uint32_t symbols_counted_routine(struct symbol_module *module, uint64_t address, bool by_mcount)
{
	struct symbol_frame frames[SYMBOLS_INLINE_MAX];
	const struct elf_symbol *symbol;
	enum region_role role;

	symbols_frames(module, address, frames);
	role = module->symbols->trace->regions.items[frames->region].role;
	symbol = image_function_at(&module->image, address);
	if (!symbol || frames->outlined || (role != REGION_USER && role != REGION_LIBRARY))
		return TRACE_NONE;
	if (by_mcount && (strstr(symbol->name, ".part.") || was_inlined(module, address) ||
	                  fold_at(module, address)))
		return TRACE_NONE;
	return frames->region;
}
