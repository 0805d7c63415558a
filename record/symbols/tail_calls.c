/*
 * A routine that ends in a call jumps there and leaves no frame. DWARF's call sites tell which
 * function a call went to and where that one can jump, which is often enough to put it back.
 */
#include <dwarf.h>
#include <string.h>

#include "formats/base/search.h"
#include "record/symbols/folds.h"

#define JUMPS_MAX 4
#define STEPS_MAX 256

struct function {
	struct symbol_module *module; /* NULL if its code was not found */
	uint64_t address;
	const char *symbol;
};

struct jump {
	struct symbol_module *module;
	uint64_t address;
	const char *from; /* the symbol by which the function that jumps was called */
};

struct search {
	uint32_t callee;
	const char *callee_symbol;
	struct jump path[JUMPS_MAX];
	struct jump found[JUMPS_MAX]; /* the start that all ways to the callee share */
	size_t found_length;
	const char *reached; /* the symbol that all ways end in, or NULL */
	unsigned ways, budget;
};

static bool find_in(struct symbol_module *module, const char *file, struct function *function)
{
	const struct elf_symbol *symbol;

	module_open(module);
	symbol = image_function_named(&module->image, file, function->symbol);
	if (symbol) {
		function->module = module;
		function->address = fold_unwrap(module, symbol->address);
	}
	return symbol;
}

static struct function target_of(struct symbol_module *module, struct call_site *site)
{
	struct function target = { 0 };
	Dwarf_Addr base, end;
	Dwarf_Die origin;

	if (!call_site_origin(site, &origin))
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

static void add_way(struct search *search, size_t length, const char *symbol)
{
	size_t shared = 0;

	if (!search->ways++) {
		memcpy(search->found, search->path, sizeof(search->found));
		search->found_length = length;
		search->reached = symbol;
	}
	if (!symbol || (search->reached && strcmp(search->reached, symbol) != 0))
		search->reached = NULL;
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
		search->path[depth] = (struct jump){ from->module, site->address, from->symbol };
		target = target_of(from->module, site);
		if (is_callee(search, &target) || (anywhere && !target.module))
			add_way(search, depth + 1, target.symbol);
		else if (target.module)
			follow(search, &target, depth + 1, anywhere);
	}
}

static size_t frames_of_way(const struct search *search, struct symbol_call call,
                            struct symbol_frame *frames)
{
	struct symbol_frame more[SYMBOLS_INLINE_MAX];
	size_t count = 0;

	for (size_t i = 0; i < search->found_length; i++) {
		const struct jump *jump = &search->found[i];
		size_t added = symbols_frames(jump->module, jump->address, more);

		unfold_function(jump->module, jump->address, &call, jump->from, more);
		for (size_t j = 0; j < added && count < SYMBOLS_INLINE_MAX; j++)
			frames[count++] = more[j];
		call = (struct symbol_call){ jump->module, jump->address, &frames[count - 1] };
	}
	return count;
}

/* Returns the function that the call went to, unless that is the callee itself or unknown. */
static struct function find_ways(struct search *search, const struct symbol_call *call)
{
	struct function first = { 0 };
	struct call_site *site;
	struct unit *unit;

	if (!call->module)
		return first;
	module_open(call->module);
	unit = unit_at(&call->module->units, call->address);
	site = unit ? last_at_or_below(&unit->calls, call->address) : NULL;
	if (site && site->address == call->address)
		first = target_of(call->module, site);
	if (!first.module || is_callee(search, &first)) {
		search->reached = first.symbol;
		return (struct function){ 0 };
	}
	follow(search, &first, 0, false);
	if (!search->ways)
		follow(search, &first, 0, true);
	return first;
}

size_t symbols_tail_calls(const struct symbol_call *call, uint32_t callee,
                          const char *callee_symbol, struct symbol_frame frames[SYMBOLS_INLINE_MAX])
{
	const struct trace *trace = call->module ? call->module->symbols->trace : NULL;
	struct search search = { .callee = callee,
		                 .callee_symbol = callee_symbol,
		                 .budget = STEPS_MAX };
	struct function first;

	if (!trace || (callee < trace->regions.count &&
	               !strcmp(trace->regions.items[callee].name, SYMBOLS_PLT)))
		return 0;
	first = find_ways(&search, call);
	if (!first.module)
		return 0;
	if (search.found_length)
		return frames_of_way(&search, *call, frames);
	/* The routine is certain, but not where it left: clang describes no jump to its runtime. */
	frames[0] = (struct symbol_frame){ .region = region_of(&first),
		                           .file = pool_intern(call->module->pool, "") };
	unfold_function(first.module, first.address, call, first.symbol, frames);
	return trace->regions.items[frames[0].region].role == REGION_USER;
}

void symbols_unfold(struct symbol_module *module, uint64_t address, const struct symbol_call *call,
                    struct symbol_frame *frame)
{
	struct search search = { .callee = frame->region, .budget = STEPS_MAX };
	struct symbol_call last = *call;

	if (module->symbols->trace->regions.items[frame->region].role != REGION_USER)
		return;
	if (fold_at(module, address) && find_ways(&search, call).module && search.found_length) {
		last.module = search.found[search.found_length - 1].module;
		last.address = search.found[search.found_length - 1].address;
	}
	unfold_function(module, address, &last, search.reached, frame);
}
