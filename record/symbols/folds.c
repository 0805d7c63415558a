#include "record/symbols/folds.h"

#include <dwarf.h>

#include "formats/base/order.h"
#include "formats/base/text.h"
#include "formats/names/names.h"
#include "record/symbols/branches.h"

#define WRAPPER_SIZE_MAX 48

static bool has_code(struct node *node)
{
	return dwarf_hasattr(&node->die, DW_AT_low_pc) || dwarf_hasattr(&node->die, DW_AT_ranges);
}

static uint64_t entry_of(struct node *function)
{
	Dwarf_Addr base, low, high;

	return dwarf_ranges(&function->die, 0, &base, &low, &high) > 0 ? low : 0;
}

static const struct elf_symbol *symbol_of(struct symbol_module *module, struct node *node)
{
	const char *name = describe_linkage_name(&node->die),
		   *file = dwarf_diename(&node->unit->die);

	if (dwarf_hasattr_integrate(&node->die, DW_AT_external))
		return image_function_named(&module->image, "", name)
		               ?: image_function_named(&module->image, NULL, name);
	return file ? image_function_named(&module->image, file_name(file), name) : NULL;
}

/* A clone's own list of arguments may be shorter. */
static size_t count_arguments(struct node *node)
{
	Dwarf_Die die = node->die, child;
	size_t count = 0;

	node_origin(node, &die);
	if (dwarf_child(&die, &child))
		return 0;
	do
		count += dwarf_tag(&child) == DW_TAG_formal_parameter;
	while (!dwarf_siblingof(&child, &child));
	return count;
}

/* GCC keeps the entry of a routine that it folded, but gives it no code. */
static void find_codeless(struct symbol_module *module, struct unit *unit)
{
	struct map origins = { 0 };
	Dwarf_Die origin;

	unit->knows_codeless = true;
	if (!starts_with(unit->producer, "GNU "))
		return;
	vec_each (node, &unit->nodes)
		if (node->tag == DW_TAG_subprogram && node_origin(node, &origin))
			map_put(&origins, (uintptr_t)origin.addr, 0);
	vec_each (node, &unit->nodes)
		if (node->tag == DW_TAG_subprogram && !has_code(node) &&
		    !node_origin(node, &origin) && !dwarf_hasattr(&node->die, DW_AT_declaration) &&
		    map_get(&origins, (uintptr_t)node->die.addr) == MAP_ABSENT &&
		    describe_linkage_name(&node->die) &&
		    (!dwarf_hasattr(&node->die, DW_AT_inline) || symbol_of(module, node)))
			vec_push(&unit->codeless, node);
	map_free(&origins);
}

/* The unit that declares the function, with its routines that have no code. */
static struct unit *unit_of_source(struct symbol_module *module, struct node *function)
{
	struct unit *unit = NULL;
	Dwarf_Die origin;

	if (starts_with(function->unit->producer, "GNU GIMPLE") && node_origin(function, &origin))
		unit = unit_of(&module->units, origin.cu);
	unit = unit ?: function->unit;
	if (!unit->knows_codeless)
		find_codeless(module, unit);
	return unit;
}

static bool is_described(struct symbol_module *module, uint64_t address)
{
	return node_at(unit_at(&module->units, address), address);
}

/* The one function that a short one calls or jumps to, or NULL. */
static const struct elf_symbol *only_target(struct image *image, const struct elf_symbol *symbol)
{
	const struct elf_symbol *target;
	struct branches branches = { 0 };

	if (symbol && symbol->size <= WRAPPER_SIZE_MAX)
		branches_find(image, symbol->address, symbol->address + symbol->size, &branches);
	target = branches.all.count == 1 ? branches.all.items->function : NULL;
	vec_free(&branches.all);
	return target;
}

/* Two routines that only call a third are twins of each other, and not of the third. */
static bool has_described_double(struct symbol_module *module, struct unit *unit,
                                 const struct elf_symbol *symbol, const struct elf_symbol *target)
{
	vec_each (node, &unit->nodes) {
		const struct elf_symbol *other =
			node->tag == DW_TAG_subprogram && has_code(node)
				? image_function_at(&module->image, entry_of(node))
				: NULL;

		if (other && other->size == symbol->size &&
		    only_target(&module->image, other) == target)
			return true;
	}
	return false;
}

static const struct elf_symbol *wrapped_by(struct symbol_module *module, struct node *codeless,
                                           const struct elf_symbol *symbol)
{
	const struct elf_symbol *target = only_target(&module->image, symbol);
	struct unit *unit = target ? unit_at(&module->units, target->address) : NULL;
	struct node *function = unit ? node_at(unit, target->address) : NULL;

	if (!function || is_described(module, symbol->address) ||
	    unit_of_source(module, node_physical(function)) != codeless->unit ||
	    count_arguments(node_physical(function)) != count_arguments(codeless) ||
	    has_described_double(module, unit, symbol, target))
		return NULL;
	return target;
}

uint64_t fold_unwrap(struct symbol_module *module, uint64_t address)
{
	const struct elf_symbol *symbol, *target;
	struct node *codeless;

	if (!module->units.dwarf || is_described(module, address))
		return address;
	symbol = image_function_at(&module->image, address);
	codeless = only_target(&module->image, symbol) ? definition_near(module, symbol) : NULL;
	target = codeless ? wrapped_by(module, codeless, symbol) : NULL;
	return target ? target->address : address;
}

static void add_twin(struct fold *fold, struct twin twin)
{
	vec_each (known, &fold->twins)
		if (known->region == twin.region)
			return;
	if (twin.region != TRACE_NONE)
		vec_push(&fold->twins, twin);
}

static struct twin described(struct symbol_module *module, struct node *node, enum twin_kind kind,
                             const struct elf_symbol *symbol)
{
	return (struct twin){ .region = symbols_region_of_node(module, node),
		              .kind = kind,
		              .name = describe_linkage_name(&node->die) ?: "",
		              .symbol = symbol,
		              .node = node };
}

static struct twin undescribed(struct symbol_module *module, struct elf_symbol *symbol)
{
	return (struct twin){ .region = symbols_region_of_symbol(module, symbol),
		              .name = symbol->name,
		              .symbol = symbol };
}

static bool looks_alike(struct symbol_module *module, struct node *function, struct node *codeless)
{
	const struct region *own = &module->symbols->trace->regions.items[function->region];
	struct position other = position_declared(&module->units, &codeless->die);

	return other.file == own->file &&
	       code_looks_alike(
		       source_code_of(&module->sources, codeless->unit, own->language, own->file),
		       own->line, MAX(own->line, own->end_line), other.line);
}

static bool has_copy_in(struct unit *unit, const struct node *routine)
{
	Dwarf_Die origin;

	vec_each (node, &unit->nodes)
		if (has_code(node) && node_origin(node, &origin) &&
		    origin.addr == routine->die.addr)
			return true;
	return false;
}

/* `code` is the function's symbol, or NULL for an inlined copy. */
static void weigh_codeless(struct symbol_module *module, struct fold *fold, struct node *function,
                           const struct elf_symbol *code, struct node *codeless)
{
	const struct elf_symbol *symbol = symbol_of(module, codeless);
	bool is_alike = looks_alike(module, function, codeless);
	enum twin_kind kind = TWIN_LIKELY;
	struct twin twin;

	/* With LTO, no entry has code in the unit of its source. */
	if (codeless->unit != function->unit &&
	    (!is_alike || has_copy_in(function->unit, codeless)))
		return;
	if (symbol && code && wrapped_by(module, codeless, symbol) == code)
		kind = TWIN_WRAPPER;
	else if (symbol && code && symbol->size == code->size &&
	         !is_described(module, symbol->address))
		kind = TWIN_COPY;
	else if (symbol && code)
		return;
	twin = described(module, codeless, kind, symbol);
	twin.looks_alike = is_alike;
	add_twin(fold, twin);
}

static void add_codeless(struct symbol_module *module, struct fold *fold, struct node *function,
                         const struct elf_symbol *code)
{
	struct unit *unit = unit_of_source(module, function);

	for (size_t i = 0; i < unit->codeless.count; i++)
		if (count_arguments(unit->codeless.items[i]) == count_arguments(function))
			weigh_codeless(module, fold, function, code, unit->codeless.items[i]);
}

/* Libraries export one routine as "sub", "sub_" and "SUB", and C++ has several constructors. */
static bool are_namesakes(struct pool *pool, const char *one, const char *other)
{
	struct source_name a = name_decode(pool, one), b = name_decode(pool, other);
	const char *x = a.name + strspn(a.name, "_"), *y = b.name + strspn(b.name, "_");
	size_t length = strlen(x);

	while (length && x[length - 1] == '_')
		length--;
	return !strcmp(a.scope, b.scope) && !strncasecmp(x, y, length) &&
	       !y[length + strspn(y + length, "_")];
}

/* `code` is the last of the symbols at its address. */
static void add_aliases(struct symbol_module *module, struct fold *fold, struct elf_symbol *code)
{
	struct elf_symbol *first = code, *table = module->image.functions.symbols.items;
	bool has_entry = fold->twins.items->node, differ = false;

	for (; first > table && first[-1].address == code->address; first--)
		differ |= !are_namesakes(module->pool, first[-1].name, code->name) ||
		          (!code->global && strcmp(first[-1].file, code->file) != 0);
	for (struct elf_symbol *alias = first; differ && alias <= code; alias++) {
		struct node *node = definition_anywhere(module, alias);

		if (node)
			add_twin(fold, described(module, node, TWIN_ALIAS, alias));
		else if (!has_entry)
			add_twin(fold, undescribed(module, alias));
	}
}

/* The gold linker gives each routine's entry the address of the one function. */
static void add_overlapping(struct symbol_module *module, struct fold *fold, uint64_t address)
{
	struct node_list functions = functions_at(&module->units, address);

	vec_each (function, &functions.all)
		add_twin(fold, described(module, *function, TWIN_ALIAS, NULL));
	vec_free(&functions.all);
}

static struct fold *known_fold(struct symbol_module *module, const void *code, bool *is_new)
{
	size_t before = module->folds.count;
	uint32_t index = map_index(&module->fold_places, (uintptr_t)code, &module->folds,
	                           mem_zeroed(1, sizeof(struct fold)));

	*is_new = module->folds.count > before;
	return module->folds.items[index];
}

const struct fold *fold_at(struct symbol_module *module, uint64_t address)
{
	struct node *inner = node_at(unit_at(&module->units, address), address);
	struct node *function = inner ? node_physical(inner) : NULL;
	struct elf_symbol *code =
		image_function_at(&module->image, function ? entry_of(function) : address);
	bool is_new;
	struct fold *fold = known_fold(module, function ? (void *)function : code, &is_new);

	if (is_new && function)
		add_twin(fold, described(module, function, TWIN_ALIAS, code));
	else if (is_new && code)
		add_twin(fold, undescribed(module, code));
	if (is_new && fold->twins.count) {
		add_overlapping(module, fold, address);
		if (code)
			add_aliases(module, fold, code);
		if (function)
			add_codeless(module, fold, function, code);
	}
	return fold->twins.count > 1 ? fold : NULL;
}

const struct fold *fold_of_copy(struct symbol_module *module, struct node *copy)
{
	struct fold *fold;
	bool is_new;

	if (!unit_of_source(module, copy)->codeless.count)
		return NULL;
	fold = known_fold(module, copy, &is_new);
	if (is_new) {
		add_twin(fold, described(module, copy, TWIN_ALIAS, NULL));
		add_codeless(module, fold, copy, NULL);
	}
	return fold->twins.count > 1 ? fold : NULL;
}

void folds_free(struct symbol_module *module)
{
	vec_each (fold, &module->folds) {
		vec_free(&(*fold)->twins);
		free(*fold);
	}
	vec_free(&module->folds);
	map_free(&module->fold_places);
}
