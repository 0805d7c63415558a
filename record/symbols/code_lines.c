#include "record/symbols/code_lines.h"

#include "record/symbols/module.h"
#include "record/symbols/positions.h"

static void visit_unit(struct units *units, struct unit *unit, code_line_visitor *visit, void *user)
{
	Dwarf_Lines *rows;
	size_t count;

	if (!unit->indexed || dwarf_getsrclines(&unit->skeleton, &rows, &count))
		return;
	for (size_t i = 0; i < count; i++) {
		uint64_t address;
		struct position position = position_of_code(units, unit, rows, i, &address);

		if (position.line)
			visit(user, position.file, position.line);
	}
}

void symbols_each_code_line(struct symbols *symbols, code_line_visitor *visit, void *user)
{
	vec_each (module, &symbols->modules)
		vec_each (unit, &(*module)->units.all)
			visit_unit(&(*module)->units, *unit, visit, user);
}
