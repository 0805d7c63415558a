#include "record/symbols/symbols.h"

#include <dwarf.h>

#include "formats/base/pool.h"
#include "formats/base/text.h"
#include "formats/names/classes.h"
#include "formats/names/names.h"
#include "record/symbols/module.h"
#include "record/symbols/positions.h"

/* _start calls the C library within this many bytes. */
#define ENTRY_CODE_SIZE 48

/* A routine is its place in the source; failing that, its symbol in its module. */
static uint32_t region_for(struct symbol_module *module, struct region region)
{
	struct symbols *symbols = module->symbols;
	struct trace *trace = symbols->trace;
	char *identity = mem_format(
		"%s\n%s\n%s\n%u\n%d\n%s\n%s", region.name, region.scope, region.file, region.line,
		region.role, region.line ? "" : module->path, region.line ? "" : region.symbol);
	uint32_t id = pool_id(&symbols->identities, identity);
	struct region *known;

	free(identity);
	if (id == symbols->regions.count) {
		region.name = trace_text(trace, region.name);
		region.scope = trace_text(trace, region.scope);
		region.symbol = trace_text(trace, region.symbol);
		region.file = trace_text(trace, region.file);
		region.module = module->path;
		vec_push(&symbols->regions, trace->regions.count);
		vec_push(&trace->regions, region);
	}
	known = &trace->regions.items[symbols->regions.items[id]];
	if (known->end_line < region.end_line)
		known->end_line = region.end_line;
	return symbols->regions.items[id];
}

static uint32_t named_region(struct symbol_module *module, const char *name, enum region_role role)
{
	return region_for(
		module,
		(struct region){
			.name = name, .scope = "", .symbol = "", .file = "", .role = role });
}

static bool in_entry_code(const struct symbol_module *module, uint64_t address)
{
	GElf_Ehdr header;

	return module->is_program && gelf_getehdr(module->image.file.elf, &header) &&
	       address - header.e_entry < ENTRY_CODE_SIZE;
}

/* Code that no symbol covers is one row for its module. */
static uint32_t nameless_region(struct symbol_module *module, uint64_t address)
{
	const char *name = file_name(module->path);

	if (in_entry_code(module, address))
		return named_region(module, "_start", REGION_SYSTEM_FRAME);
	if (module->role == REGION_USER && module->image.stripped)
		module_hint(module);
	if (*name != '[')
		name = pool_format(module->pool, "[%s]", name);
	return named_region(module, name, module->role);
}

/* Returns false for an entry that does not say which routine it is. */
static bool resolve(struct symbol_module *module, struct node *node)
{
	if (!node->resolved) {
		struct description description = describe_node(module, node);
		bool known = *description.region.name && description.region.line;

		node->region = known ? region_for(module, description.region) : TRACE_NONE;
		node->outlined = description.outlined;
		node->resolved = true;
	}
	return node->region != TRACE_NONE;
}

uint32_t symbols_region_of_node(struct symbol_module *module, struct node *node)
{
	return resolve(module, node) ? node->region : TRACE_NONE;
}

/* flang describes routines but not their bodies, which it puts after the unit's other code. */
static struct node *described_owner(struct symbol_module *module, const struct elf_symbol *body,
                                    const char *owner_symbol)
{
	struct unit *unit = unit_at(&module->units, body->address);

	while (!unit && module->units.dwarf && body > module->image.functions.symbols.items)
		unit = unit_at(&module->units, (--body)->address);
	for (size_t i = 0; unit && i < unit->nodes.count; i++) {
		struct node *node = &unit->nodes.items[i];
		const char *symbol = describe_linkage_name(&node->die);

		if (node->tag == DW_TAG_subprogram && symbol && !strcmp(symbol, owner_symbol) &&
		    !dwarf_hasattr(&node->die, DW_AT_declaration) && resolve(module, node))
			return node;
	}
	return NULL;
}

static void resolve_symbol(struct symbol_module *module, struct elf_symbol *symbol, bool has_lines)
{
	struct description description = describe_symbol(module, symbol);
	const struct node *owner =
		description.outlined ? described_owner(module, symbol, description.owner_symbol)
				     : NULL;

	symbol->region = owner ? owner->region : region_for(module, description.region);
	symbol->outlined = description.outlined;
	symbol->resolved = true;
	if (description.region.role == REGION_USER && !owner && !has_lines &&
	    !module->image.stripped)
		module_hint(module);
}

static struct symbol_frame frame_from_symbol(struct symbol_module *module, uint64_t address,
                                             struct position position)
{
	struct symbol_frame frame = { .file = position.file, .line = position.line };
	struct elf_symbol *symbol;

	if (module_in_plt(module, address)) {
		frame.region = named_region(module, SYMBOLS_PLT, REGION_SYSTEM_FRAME);
		return frame;
	}
	symbol = image_function_at(&module->image, address);
	if (symbol && !symbol->resolved)
		resolve_symbol(module, symbol, *position.file);
	frame.region = symbol ? symbol->region : nameless_region(module, address);
	frame.outlined = symbol && symbol->outlined;
	return frame;
}

/* Was the inner frame split off the outer one and inlined back, rather than called by it? */
static bool is_part_of(const struct trace *trace, const struct symbol_frame *inner,
                       const struct symbol_frame *outer)
{
	return inner->region == outer->region &&
	       (inner->outlined || outer->line <= trace->regions.items[outer->region].line);
}

/* Fills `frames` from the innermost outwards. The middle of a chain that is too long is lost. */
static size_t frames_from_dwarf(struct symbol_module *module, struct node *node, uint64_t address,
                                struct position position, struct symbol_frame *frames)
{
	size_t count = 0;

	for (; node; node = node_parent(node)) {
		bool physical = node->tag != DW_TAG_inlined_subroutine;
		struct symbol_frame frame = { .file = position.file, .line = position.line };

		if (resolve(module, node)) {
			frame.region = node->region;
			frame.outlined = node->outlined;
		} else if (physical) {
			frame = frame_from_symbol(module, address, position);
		} else {
			position = position_inlined(&module->units, &node->die);
			continue;
		}
		if (count && is_part_of(module->symbols->trace, &frames[count - 1], &frame))
			frames[count - 1].outlined = frame.outlined;
		else if (physical || count < SYMBOLS_INLINE_MAX - 1)
			frames[count++] = frame;
		if (physical)
			break;
		position = position_inlined(&module->units, &node->die);
	}
	return count;
}

size_t symbols_frames(struct symbol_module *module, uint64_t address,
                      struct symbol_frame frames[SYMBOLS_INLINE_MAX])
{
	struct symbol_frame outwards[SYMBOLS_INLINE_MAX];
	struct position position;
	struct unit *unit;
	size_t count;

	module_open(module);
	unit = unit_at(&module->units, address);
	position = position_at(&module->units, unit, address);
	count = frames_from_dwarf(module, node_at(unit, address), address, position, outwards);
	if (!count)
		outwards[count++] = frame_from_symbol(module, address, position);
	for (size_t i = 0; i < count; i++)
		frames[i] = outwards[count - 1 - i];
	return count;
}

uint32_t symbols_device_routine(struct symbols *symbols, const char *symbol, const char *file,
                                uint32_t first_line, uint32_t last_line)
{
	struct trace *trace = symbols->trace;
	struct source_name name = name_decode(&trace->strings, symbol);
	struct symbol_module program = { .symbols = symbols,
		                         .path = trace_text(trace, symbols->program) };
	struct region region = {
		.name = *name.name ? name.name : symbol,
		.scope = name.scope,
		.symbol = name.symbol,
		.file = trace_text(trace, file),
		.line = first_line,
		.end_line = last_line,
		.role = class_of_source(REGION_USER, file),
		.language = name.language,
	};

	/* A function for both host and device may have its row already, from its declaration. */
	vec_each (known, &trace->regions)
		if (known->role == region.role && known->name == region.name &&
		    known->scope == region.scope && known->file == region.file &&
		    known->line <= last_line && first_line <= known->end_line)
			return known - trace->regions.items;
	return region_for(&program, region);
}

const char *symbols_variable(struct symbol_module *module, uint64_t address)
{
	const struct elf_symbol *symbol;

	module_open(module);
	symbol = image_variable_at(&module->image, address);
	return symbol ? name_decode(module->pool, symbol->name).name : NULL;
}
