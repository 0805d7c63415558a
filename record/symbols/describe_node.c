#include <dwarf.h>

#include "formats/base/text.h"
#include "formats/names/classes.h"
#include "formats/names/names.h"
#include "record/symbols/module.h"
#include "record/symbols/positions.h"

/* Bounds chains of references, which damaged DWARF can close into a loop. */
#define HOPS_MAX 16

const char *describe_linkage_name(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	if (dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute) ||
	    dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute))
		return dwarf_formstring(&attribute);
	return dwarf_diename(die);
}

/* The entry that stands where the source declares it, inside its module, host or class. */
static struct node *declaration_of(struct units *units, struct node *node)
{
	for (int hops = 0; hops < HOPS_MAX; hops++) {
		Dwarf_Attribute attribute;
		struct node *next = NULL;
		Dwarf_Die target;

		if ((dwarf_attr(&node->die, DW_AT_abstract_origin, &attribute) ||
		     dwarf_attr(&node->die, DW_AT_specification, &attribute) ||
		     dwarf_attr(&node->die, DW_AT_signature, &attribute)) &&
		    dwarf_formref_die(&attribute, &target))
			next = node_of(units, &target);
		if (!next)
			break;
		node = next;
	}
	return node;
}

static bool is_outlined(struct node *node)
{
	const char *symbol = describe_linkage_name(&node->die);

	return symbol && name_is_outlined(symbol);
}

static bool is_routine(struct node *node)
{
	return !is_outlined(node);
}

static struct position start_of(struct units *units, struct node *body)
{
	struct position start = position_declared(units, &body->die);
	Dwarf_Addr base, low, high;

	if (!start.line && dwarf_ranges(&body->die, 0, &base, &low, &high) > 0)
		return position_at(units, body->unit, low);
	return start;
}

/*
 * GCC nests a body's entry in its owner's. Other compilers only give its line, where the owner has
 * the code that starts it.
 */
static struct node *owner_of(struct units *units, struct node *body)
{
	for (int hops = 0; hops < HOPS_MAX && is_outlined(body); hops++) {
		struct node *owner = node_parent(declaration_of(units, body));
		const char *name = dwarf_diename(&body->die);

		if (name && starts_with(name, "master."))
			break;
		if (!owner || owner->tag != DW_TAG_subprogram)
			owner = position_function_before(units, body->unit, start_of(units, body),
			                                 is_routine);
		if (!owner)
			break;
		body = owner;
	}
	return body;
}

static bool is_program(struct node *node)
{
	Dwarf_Attribute attribute;
	Dwarf_Word convention = 0;

	dwarf_formudata(dwarf_attr_integrate(&node->die, DW_AT_calling_convention, &attribute),
	                &convention);
	return convention == DW_CC_program ||
	       dwarf_hasattr_integrate(&node->die, DW_AT_main_subprogram);
}

bool describe_is_fortran_main(struct node *node)
{
	const char *symbol = describe_linkage_name(&node->die);

	return symbol && !strcmp(symbol, "main") && !is_program(node);
}

/* The closure type of which this is the call operator, or NULL. */
static struct node *closure_of(struct node *declaration)
{
	struct node *type = node_parent(declaration);
	const char *name = dwarf_diename(&declaration->die), *type_name;

	if (!type || !name || !starts_with(name, "operator()") || type->tag == DW_TAG_namespace)
		return NULL;
	type_name = dwarf_diename(&type->die);
	return !type_name || starts_with(type_name, "<lambda") ? type : NULL;
}

static void name_fortran(struct pool *pool, const char *name, const struct source_name *parent,
                         struct source_name *out)
{
	/* Otherwise the name from the symbol stands: "MAIN__", "master.0.sub". */
	if (!strchr(name, '.') && !starts_with(name, "MAIN_") && *name != '_')
		out->name = name_lower_case(pool, name);
	/* In gfortran's submodule "m.sub", the symbol tells which of the two declares it. */
	if (*parent->name && (!strchr(parent->name, '.') || !*out->scope))
		out->scope = parent->name;
}

static struct source_name name_node(struct symbol_module *module, struct node *node, int hops)
{
	struct pool *pool = module->pool;
	struct node *declaration = declaration_of(&module->units, node);
	struct node *above = node_parent(declaration);
	const char *name = dwarf_diename(&node->die), *symbol = describe_linkage_name(&node->die);
	struct source_name out = name_decode(pool, symbol ? symbol : ""),
			   parent = { .name = "", .scope = "" };
	enum language language = declaration->unit->language;

	if (above && hops < HOPS_MAX)
		parent = name_node(module, owner_of(&module->units, above), hops + 1);
	if (!name || is_outlined(node)) {
		/* An unnamed namespace or class passes its own scope on. */
		if (!*out.scope && above)
			out.scope = name_qualified(pool, parent.scope, parent.name);
		out.language = language;
		return out;
	}
	if (language == LANGUAGE_FORTRAN && node->tag == DW_TAG_module) {
		out.name = name_lower_case(pool, name);
	} else if (language == LANGUAGE_FORTRAN) {
		name_fortran(pool, name, &parent, &out);
	} else {
		out.name = closure_of(declaration) ? pool_intern(pool, CXX_LAMBDA)
		                                   : cxx_bare_name(pool, name);
		if (above || out.language != LANGUAGE_CXX)
			out.scope = name_qualified(pool, parent.scope, parent.name);
	}
	out.language = language;
	return out;
}

/* A template kernel's host function is static, and GCC gives those no linkage name. */
static bool is_launch_stub(struct symbol_module *module, struct node *node)
{
	const struct elf_symbol *symbol = NULL;
	const char *name = describe_linkage_name(&node->die);
	Dwarf_Addr entry;

	if (node < vec_last(&node->unit->nodes) && node_parent(node + 1) == node) {
		const char *inlined = dwarf_diename(&node[1].die);

		if (inlined && strstr(inlined, "__device_stub_"))
			return true;
	}
	if (node->tag == DW_TAG_subprogram && node->unit->language == LANGUAGE_CXX &&
	    !dwarf_lowpc(&node->die, &entry))
		symbol = image_function_at(&module->image, entry);
	return name && describe_is_launch_stub(module, symbol ? symbol->name : name);
}

static enum region_role classify(struct symbol_module *module, struct node *node,
                                 const struct source_name *name, const char *file)
{
	/* No Fortran name starts with an underscore, so the compiler made such a routine. */
	if (name->language == LANGUAGE_FORTRAN &&
	    (describe_is_fortran_main(node) || *name->name == '_'))
		return REGION_SYSTEM_FRAME;
	if (is_launch_stub(module, node))
		return REGION_GPU_FRAME;
	return class_of_function(class_of_source(module->role, file),
	                         name_qualified(module->pool, name->scope, name->name), true);
}

struct description describe_node(struct symbol_module *module, struct node *node)
{
	struct units *units = &module->units;
	struct node *owner = owner_of(units, node);
	struct node *closure = closure_of(declaration_of(units, owner));
	struct source_name name = name_node(module, owner, 0);
	struct position start = position_declared(units, &owner->die);
	struct description out = { .outlined = is_outlined(node) };

	if (!start.line && closure)
		start = position_declared(units, &closure->die);
	out.region = (struct region){
		.name = name.name,
		.scope = name.scope,
		.symbol = name.symbol,
		.file = start.file,
		.line = start.line,
		.role = classify(module, owner, &name, start.file),
		.language = name.language,
	};
	if (node->tag == DW_TAG_subprogram)
		out.region.end_line = position_last_line(units, node, start.file);
	return out;
}
