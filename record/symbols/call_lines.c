/* The true lines of the calls that gfortran compiled: see call_matching.h. */
#include <dwarf.h>

#include "formats/base/text.h"
#include "formats/names/classes.h"
#include "formats/names/names.h"
#include "record/symbols/branches.h"
#include "record/symbols/call_matching.h"
#include "record/symbols/module.h"

struct caller {
	struct symbol_module *module;
	struct node *node;
	const char *name, *file;
	struct outline outline;
	struct compiled_calls calls;
};

/* Other calls are known by the address of their last byte. */
static uint64_t key_of_copy(const struct node *copy)
{
	return (uintptr_t)copy | UINT64_C(1) << 63;
}

/* The caller's own line for an address, which may be in a routine that it inlined. Or 0. */
static uint32_t own_line(const struct caller *caller, uint64_t address)
{
	struct units *units = &caller->module->units;
	struct position position = position_at(units, caller->node->unit, address);
	struct node *node = node_at(caller->node->unit, address);

	for (; node && node != caller->node; node = node_parent(node))
		position = position_inlined(units, &node->die);
	return node && position.file == caller->file ? position.line : 0;
}

static bool is_written(struct symbol_module *module, const struct branch *branch,
                       const struct source_name *name)
{
	const struct unit *unit =
		branch->function ? unit_at(&module->units, branch->function->address) : NULL;

	return *name->name != '_' &&
	       (name->language == LANGUAGE_FORTRAN || (unit && unit->language == LANGUAGE_FORTRAN));
}

static bool is_subroutine(struct node *routine)
{
	return !dwarf_hasattr_integrate(&routine->die, DW_AT_type);
}

static bool leads_to_subroutine(struct symbol_module *module, const struct branch *branch)
{
	uint64_t address = branch->function ? branch->function->address : 0;
	struct node *node = address ? node_at(unit_at(&module->units, address), address) : NULL;

	return node && is_subroutine(node_physical(node));
}

static void add_branch(struct caller *caller, const struct branch *branch)
{
	struct symbol_module *module = caller->module;
	struct source_name name = name_decode(module->pool, branch->symbol);
	struct compiled_call call = { .key = branch->next - 1,
		                      .callee = outline_name_for(&caller->outline, module->pool,
		                                                 name.name),
		                      .line = own_line(caller, branch->next - 1),
		                      .is_written = is_written(module, branch, &name) };

	call.is_subroutine = call.is_written && leads_to_subroutine(module, branch);
	if (branch->returns)
		call.next_line = own_line(caller, branches_resume_at(&module->image, branch->next));
	if (name.outlined || node_at(caller->node->unit, call.key) != caller->node)
		return;
	if (strstr(branch->symbol, ".part.") && call.callee == caller->name)
		map_put(&module->call_lines, call.key, 0); /* GCC split the routine in two */
	else if (call.line)
		vec_push(&caller->calls.all, call);
}

static void add_branches(struct caller *caller)
{
	struct branches branches = { 0 };
	Dwarf_Addr base, low, high;

	for (ptrdiff_t next = 0;
	     (next = dwarf_ranges(&caller->node->die, next, &base, &low, &high)) > 0;)
		branches_find(&caller->module->image, low, high, &branches);
	vec_each (branch, &branches.all)
		add_branch(caller, branch);
	vec_free(&branches.all);
}

static void add_calls_by_pointer(struct caller *caller)
{
	struct unit *unit = caller->node->unit;
	uint32_t function = node_physical(caller->node) - unit->nodes.items;

	vec_each (site, &unit->calls)
		if (site->function == function && node_at(unit, site->address) == caller->node &&
		    !call_site_origin(site, &(Dwarf_Die){ 0 }) && own_line(caller, site->address))
			vec_push(&caller->calls.all,
			         (struct compiled_call){
					 site->address, pool_intern(caller->module->pool, ""),
					 own_line(caller, site->address), .is_written = true });
}

static void add_inlined_calls(struct caller *caller)
{
	struct symbol_module *module = caller->module;
	struct unit *unit = caller->node->unit;
	uint32_t self = caller->node - unit->nodes.items;

	for (struct node *copy = caller->node + 1;
	     copy <= vec_last(&unit->nodes) && copy->parent != TRACE_NONE && copy->parent >= self;
	     copy++) {
		const char *name = dwarf_diename(&copy->die);
		struct position position;

		if (copy->parent != self || copy->tag != DW_TAG_inlined_subroutine || !name)
			continue;
		position = position_inlined(&module->units, &copy->die);
		if (position.file == caller->file)
			vec_push(&caller->calls.all,
			         (struct compiled_call){
					 key_of_copy(copy),
					 outline_name_for(&caller->outline, module->pool, name),
					 position.line, .is_written = *name != '_',
					 .is_inlined = true,
					 .is_subroutine = is_subroutine(copy) });
	}
}

/* Without the source, only a line that no call can have gives a stray one away. */
static void doubt_first_and_last_line(struct caller *caller, const struct region *routine)
{
	uint32_t end = 0;

	if (caller->node->tag == DW_TAG_subprogram && !caller->node->outlined)
		end = position_last_line(&caller->module->units, caller->node, caller->file);
	vec_each (call, &caller->calls.all)
		if (call->is_written && !call->is_inlined &&
		    (call->line == routine->line || (call->line == end && call->next_line)))
			call->true_line = 0;
}

static bool is_optimised(const struct unit *unit)
{
	const char *level = NULL;

	for (const char *at = unit->producer; (at = strstr(at, " -O")); at++)
		level = at;
	return level ? !starts_with(level, " -O0") : !strstr(unit->producer, " -g");
}

static void check_calls(struct symbol_module *module, struct node *node)
{
	struct region routine = module->symbols->trace->regions.items[node->region];
	struct caller caller = { module, node, routine.name, routine.file,
		                 .calls.is_optimised = is_optimised(node->unit) };

	caller.outline = outline_read(
		source_code_of(&module->sources, node->unit, LANGUAGE_FORTRAN, routine.file),
		routine.line);
	add_branches(&caller);
	add_calls_by_pointer(&caller);
	add_inlined_calls(&caller);
	vec_each (call, &caller.calls.all)
		call->true_line = call->line;
	if (caller.outline.steps.count)
		calls_match(&caller.calls, &caller.outline);
	else
		doubt_first_and_last_line(&caller, &routine);
	vec_each (call, &caller.calls.all)
		if (call->true_line != call->line)
			map_put(&module->call_lines, call->key, call->true_line);
	vec_free(&caller.calls.all);
	vec_free(&caller.outline.steps);
}

uint32_t true_line(struct symbol_module *module, struct node *node, const struct node *inlined,
                   uint64_t address, struct position given)
{
	const struct region *routine = &module->symbols->trace->regions.items[node->region];
	uint32_t line;

	if (!class_gets_rows(routine->role) || !given.line)
		return given.line;
	if (!node->calls_checked && routine->language == LANGUAGE_FORTRAN &&
	    starts_with(node->unit->producer, "GNU "))
		check_calls(module, node);
	node->calls_checked = true;
	line = map_get(&module->call_lines, inlined ? key_of_copy(inlined) : address);
	return line == MAP_ABSENT
	               ? line_of_directive(&module->sources, node->unit, routine->language, given)
	               : line;
}
