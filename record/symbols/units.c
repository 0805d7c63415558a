#include "record/symbols/units.h"

#include <dwarf.h>

#include "formats/base/order.h"
#include "formats/base/search.h"

#define NESTING_MAX 512

static void add_spans(struct spans *spans, Dwarf_Die *die, uint32_t owner)
{
	Dwarf_Addr base, low, high;

	/* The linker leaves the entries of code that it discarded at address 0 or 1. */
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &low, &high)) > 0;)
		if (low > 1 && low < high)
			vec_push(&spans->all, (struct span){ low, high, owner, TRACE_NONE });
}

static int compare_spans(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return ORDER(a->low, b->low) ?: ORDER(b->high, a->high) ?: ORDER(a->owner, b->owner);
}

/* From a span outwards, the first that holds the address. */
static uint32_t span_holding(const struct spans *spans, uint32_t span, uint64_t address)
{
	while (span != TRACE_NONE && spans->all.items[span].high <= address)
		span = spans->all.items[span].enclosing;
	return span;
}

static void link_spans(struct spans *spans)
{
	vec_sort(&spans->all, compare_spans);
	for (size_t i = 1; i < spans->all.count; i++)
		spans->all.items[i].enclosing = span_holding(spans, i - 1, spans->all.items[i].low);
}

static uint32_t innermost_span(struct spans *spans, uint64_t address)
{
	const struct span *last = last_at_or_below(&spans->all, address);

	return last ? span_holding(spans, last - spans->all.items, address) : TRACE_NONE;
}

static uint32_t outer_span(const struct spans *spans, uint32_t span, uint64_t address)
{
	return span_holding(spans, spans->all.items[span].enclosing, address);
}

static uint32_t owner_at(struct spans *spans, uint64_t address)
{
	uint32_t span = innermost_span(spans, address);

	return span == TRACE_NONE ? TRACE_NONE : spans->all.items[span].owner;
}

static enum language language_of(Dwarf_Die *unit)
{
	enum { LANG_CXX_17 = 0x2a, LANG_CXX_20, LANG_C_17, LANG_FORTRAN_18 };

	switch (dwarf_srclang(unit)) {
	case DW_LANG_C:
	case DW_LANG_C89:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case LANG_C_17:
		return LANGUAGE_C;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case LANG_CXX_17:
	case LANG_CXX_20:
		return LANGUAGE_CXX;
	case DW_LANG_Fortran77:
	case DW_LANG_Fortran90:
	case DW_LANG_Fortran95:
	case DW_LANG_Fortran03:
	case DW_LANG_Fortran08:
	case LANG_FORTRAN_18:
		return LANGUAGE_FORTRAN;
	default:
		return LANGUAGE_UNKNOWN;
	}
}

static uint32_t add_unit(struct units *units, const Dwarf_Die *die)
{
	struct unit *unit = mem_zeroed(1, sizeof(*unit));
	Dwarf_Attribute attribute;

	unit->die = unit->skeleton = *die;
	unit->directory = dwarf_formstring(dwarf_attr(&unit->skeleton, DW_AT_comp_dir, &attribute));
	vec_push(&units->all, unit);
	map_put(&units->by_handle, (uintptr_t)die->cu, units->all.count - 1);
	return units->all.count - 1;
}

void units_open(struct units *units, Dwarf *dwarf, struct pool *pool)
{
	Dwarf_Die die;

	*units = (struct units){ .dwarf = dwarf, .pool = pool };
	for (Dwarf_CU *handle = NULL;
	     dwarf && !dwarf_get_units(dwarf, handle, &handle, NULL, NULL, &die, NULL);)
		if (die.addr)
			add_spans(&units->spans, &die, add_unit(units, &die));
	link_spans(&units->spans);
}

void units_close(struct units *units)
{
	vec_each (unit, &units->all) {
		vec_free(&(*unit)->nodes);
		vec_free(&(*unit)->spans.all);
		vec_free(&(*unit)->calls);
		vec_free(&(*unit)->tail_calls);
		map_free(&(*unit)->inlined_origins);
		vec_free(&(*unit)->codeless);
		free(*unit);
	}
	vec_free(&units->all);
	vec_free(&units->spans.all);
	map_free(&units->by_handle);
	map_free(&units->paths);
}

static bool address_attribute(Dwarf_Die *die, int name, Dwarf_Addr *address)
{
	Dwarf_Attribute attribute;

	return !dwarf_formaddr(dwarf_attr(die, name, &attribute), address);
}

static void add_call_site(struct unit *unit, Dwarf_Die *die, uint32_t parent)
{
	struct call_site site = { .die = *die };

	if (parent == TRACE_NONE)
		return;
	if (address_attribute(die, DW_AT_call_return_pc, &site.address) ||
	    address_attribute(die, DW_AT_low_pc, &site.address))
		site.address--;
	else if (!address_attribute(die, DW_AT_call_pc, &site.address))
		return;
	site.function = node_physical(&unit->nodes.items[parent]) - unit->nodes.items;
	if (dwarf_hasattr(die, DW_AT_call_tail_call) || dwarf_hasattr(die, DW_AT_GNU_tail_call))
		vec_push(&unit->tail_calls, site);
	else
		vec_push(&unit->calls, site);
}

static void index_children(struct unit *unit, Dwarf_Die *die, uint32_t parent, int depth)
{
	Dwarf_Die child;

	if (depth > NESTING_MAX || dwarf_child(die, &child))
		return;
	do {
		uint32_t self = unit->nodes.count;
		int tag = dwarf_tag(&child);

		switch (tag) {
		case DW_TAG_subprogram:
		case DW_TAG_inlined_subroutine:
			add_spans(&unit->spans, &child, self);
			/* fall through */
		case DW_TAG_module:
		case DW_TAG_namespace:
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
			vec_push(&unit->nodes, (struct node){ dwarf_dieoffset(&child), child, unit,
			                                      parent, .tag = tag });
			index_children(unit, &child, self, depth + 1);
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_try_block:
		case DW_TAG_catch_block:
			index_children(unit, &child, parent, depth + 1);
			break;
		case DW_TAG_call_site:
		case DW_TAG_GNU_call_site:
			add_call_site(unit, &child, parent);
			break;
		default:
			break;
		}
	} while (!dwarf_siblingof(&child, &child));
}

static int compare_call_sites(const void *left, const void *right)
{
	const struct call_site *a = left, *b = right;

	return ORDER(a->address, b->address);
}

static struct unit *indexed(struct units *units, uint32_t index)
{
	struct unit *unit = units->all.items[index];
	Dwarf_Attribute attribute;
	Dwarf_Die split = { 0 };
	uint8_t type = 0;

	if (unit->indexed)
		return unit;
	unit->indexed = true;
	if (!dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) &&
	    type == DW_UT_skeleton && split.addr) {
		unit->die = split;
		map_put(&units->by_handle, (uintptr_t)split.cu, index);
	}
	unit->lacks_split_file = type == DW_UT_skeleton && !split.addr;
	unit->producer = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_producer, &attribute)) ?: "";
	unit->language = language_of(&unit->die);
	index_children(unit, &unit->die, TRACE_NONE, 0);
	link_spans(&unit->spans);
	vec_sort(&unit->calls, compare_call_sites);
	vec_sort(&unit->tail_calls, compare_call_sites);
	return unit;
}

struct unit *unit_at(struct units *units, uint64_t address)
{
	uint32_t index = owner_at(&units->spans, address);

	return index == TRACE_NONE ? NULL : indexed(units, index);
}

struct unit *unit_of(struct units *units, Dwarf_CU *handle)
{
	uint32_t index = map_get(&units->by_handle, (uintptr_t)handle);
	Dwarf_Die die;

	if (index != MAP_ABSENT)
		return indexed(units, index);
	/* dwz moves shared entries to units in another file. */
	if (!dwarf_cu_die(handle, &die, NULL, NULL, NULL, NULL, NULL, NULL))
		return NULL;
	return indexed(units, add_unit(units, &die));
}

struct node *node_at(struct unit *unit, uint64_t address)
{
	uint32_t node = unit ? owner_at(&unit->spans, address) : TRACE_NONE;

	return node == TRACE_NONE ? NULL : &unit->nodes.items[node];
}

struct node_list functions_at(struct units *units, uint64_t address)
{
	struct node_list found = { 0 };

	for (uint32_t i = innermost_span(&units->spans, address); i != TRACE_NONE;
	     i = outer_span(&units->spans, i, address)) {
		struct unit *unit = indexed(units, units->spans.all.items[i].owner);

		for (uint32_t j = innermost_span(&unit->spans, address); j != TRACE_NONE;
		     j = outer_span(&unit->spans, j, address)) {
			struct node *node = &unit->nodes.items[unit->spans.all.items[j].owner];

			if (node->tag == DW_TAG_subprogram)
				vec_push(&found.all, node);
		}
	}
	return found;
}

static bool follow_reference(Dwarf_Die *die, int name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr(die, name, &attribute), target);
}

bool node_origin(struct node *node, Dwarf_Die *origin)
{
	return follow_reference(&node->die, DW_AT_abstract_origin, origin);
}

bool call_site_origin(struct call_site *site, Dwarf_Die *origin)
{
	return follow_reference(&site->die, DW_AT_call_origin, origin) ||
	       follow_reference(&site->die, DW_AT_abstract_origin, origin);
}

const char *units_missing_split_file(struct units *units)
{
	for (size_t i = 0; i < units->all.count; i++) {
		Dwarf_Die *skeleton = &units->all.items[i]->skeleton;
		Dwarf_Attribute attribute;

		if (indexed(units, i)->lacks_split_file &&
		    (dwarf_attr(skeleton, DW_AT_dwo_name, &attribute) ||
		     dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute)))
			return dwarf_formstring(&attribute) ?: "";
	}
	return "";
}

struct node *node_of(struct units *units, Dwarf_Die *die)
{
	struct unit *unit = unit_of(units, die->cu);
	struct node *node = unit ? last_at_or_below(&unit->nodes, dwarf_dieoffset(die)) : NULL;

	return node && node->offset == dwarf_dieoffset(die) ? node : NULL;
}

struct node *node_parent(const struct node *node)
{
	return node->parent == TRACE_NONE ? NULL : &node->unit->nodes.items[node->parent];
}

struct node *node_physical(struct node *node)
{
	while (node->tag == DW_TAG_inlined_subroutine && node->parent != TRACE_NONE)
		node = node_parent(node);
	return node;
}
