/*
 * A routine that ends in a call jumps there and leaves no frame. DWARF's call sites tell which
 * function a call went to and where that one can jump, which is often enough to put it back.
 */
#include <dwarf.h>
#include <string.h>

#include "formats/base/search.h"
#include "record/symbols/module.h"

#define JUMPS_MAX 4

struct function {
	struct symbol_module *module; /* NULL if its code was not found */
	uint64_t address;
	const char *symbol;
};

struct jump {
	struct symbol_module *module;
	uint64_t address;
};

struct search {
	uint32_t callee;
	const char *callee_symbol;
	struct jump path[JUMPS_MAX];
	struct jump found[JUMPS_MAX]; /* the start that all ways to the callee share */
	size_t found_length;
	unsigned ways, budget;
};

static bool find_in(struct symbol_module *module, const char *file, struct function *function)
{
	const struct elf_symbol *symbol;

	module_open(module);
	symbol = image_function_named(&module->image, file, function->symbol);
	if (symbol) {
		function->module = module;
		function->address = symbol->address;
	}
	return symbol;
}

static struct function target_of(struct symbol_module *module, struct call_site *site)
{
	struct function target = { 0 };
	Dwarf_Attribute attribute;
	Dwarf_Addr base, end;
	Dwarf_Die origin;

	if (!(dwarf_attr(&site->die, DW_AT_call_origin, &attribute) ||
	      dwarf_attr(&site->die, DW_AT_abstract_origin, &attribute)) ||
	    !dwarf_formref_die(&attribute, &origin))
		return target;
	target.symbol = describe_linkage_name(&origin);
	if (dwarf_ranges(&origin, 0, &base, &target.address, &end) > 0 && target.address > 1) {
		target.module = module;
	} else if (target.symbol && !find_in(module, "", &target) &&
	           !find_in(module, NULL, &target)) {
		vec_each (other, &module->symbols->modules)
			if ((*other)->role == REGION_USER && find_in(*other, "", &target))
				break;
	}
	return target;
}

static uint32_t region_of(const struct function *function)
{
	struct symbol_frame frames[SYMBOLS_INLINE_MAX];

	symbols_frames(function->module, function->address, frames);
	return frames[0].region;
}

static bool is_callee(const struct search *search, const struct function *function)
{
	if (function->symbol && search->callee_symbol &&
	    !strcmp(function->symbol, search->callee_symbol))
		return true;
	return function->module && region_of(function) == search->callee;
}

static void add_way(struct search *search, size_t length)
{
	size_t shared = 0;

	if (!search->ways++) {
		memcpy(search->found, search->path, sizeof(search->found));
		search->found_length = length;
	}
	while (shared < length && shared < search->found_length &&
	       search->found[shared].module == search->path[shared].module &&
	       search->found[shared].address == search->path[shared].address)
		shared++;
	search->found_length = shared;
}

/* With `anywhere`, a jump to code that cannot be followed counts as reaching the callee. */
static void follow(struct search *search, const struct function *from, size_t depth, bool anywhere)
{
	struct unit *unit = unit_at(&from->module->units, from->address);
	struct node *node = node_at(unit, from->address);

	if (!node || depth == JUMPS_MAX)
		return;
	node = node_physical(node);
	vec_each (site, &unit->tail_calls) {
		struct function target;

		if (&unit->nodes.items[site->function] != node || !search->budget)
			continue;
		search->budget--;
		search->path[depth] = (struct jump){ from->module, site->address };
		target = target_of(from->module, site);
		if (is_callee(search, &target) || (anywhere && !target.module))
			add_way(search, depth + 1);
		else if (target.module)
			follow(search, &target, depth + 1, anywhere);
	}
}

static size_t frames_of_way(const struct search *search, struct symbol_frame *frames)
{
	struct symbol_frame more[SYMBOLS_INLINE_MAX];
	size_t count = 0;

	for (size_t i = 0; i < search->found_length; i++) {
		size_t added =
			symbols_frames(search->found[i].module, search->found[i].address, more);

		for (size_t j = 0; j < added && count < SYMBOLS_INLINE_MAX; j++)
			frames[count++] = more[j];
	}
	return count;
}

size_t symbols_tail_calls(struct symbol_module *module, uint64_t address, uint32_t callee,
                          const char *callee_symbol, struct symbol_frame frames[SYMBOLS_INLINE_MAX])
{
	const struct trace *trace = module->symbols->trace;
	struct search search = { .callee = callee, .callee_symbol = callee_symbol, .budget = 256 };
	struct call_site *site;
	struct function first;
	struct unit *unit;

	module_open(module);
	unit = unit_at(&module->units, address);
	site = unit ? last_at_or_below(&unit->calls, address) : NULL;
	if (!site || site->address != address ||
	    (callee < trace->regions.count &&
	     !strcmp(trace->regions.items[callee].name, SYMBOLS_PLT)))
		return 0;
	first = target_of(module, site);
	if (!first.module || is_callee(&search, &first))
		return 0;
	follow(&search, &first, 0, false);
	if (!search.ways)
		follow(&search, &first, 0, true);
	if (search.found_length)
		return frames_of_way(&search, frames);
	/* The routine is certain, but not where it left: clang describes no jump to its runtime. */
	frames[0] = (struct symbol_frame){ .region = region_of(&first),
		                           .file = pool_intern(module->pool, "") };
	return trace->regions.items[frames[0].region].role == REGION_USER;
}
