/* From a source line to its routine. GCC gives GPU code lines, but says nothing of routines. */
#include <dwarf.h>

#include "formats/base/order.h"
#include "formats/base/search.h"
#include "formats/base/text.h"
#include "record/symbols/module.h"
#include "record/symbols/positions.h"

/* From this line on, until the next mark, the file's lines are that function's. */
struct mark {
	uint64_t line;
	bool declares; /* it is where the function starts, and not only a line of its code */
	struct node *function;
};

/* A source file as one unit knows it. */
struct source {
	struct symbol_module *module;
	struct unit *unit;
	const char *path;
	bool is_marked;
	VEC(struct mark) marks;
};

/* The sources that a name fits best. */
struct fit {
	VEC(struct source) sources;
	size_t parts;
};

struct source_index {
	struct pool names;
	VEC(struct fit) fits; /* by name */
};

/* How many parts the two paths end with alike. */
static size_t common_parts(const char *a, const char *b)
{
	size_t i = strlen(a), j = strlen(b), parts = 0;

	for (; i && j && a[i - 1] == b[j - 1]; i--, j--)
		parts += a[i - 1] == '/';
	return parts +
	       ((!i || !j) && a[i] != '/' && (!i || a[i - 1] == '/') && (!j || b[j - 1] == '/'));
}

static void offer(struct fit *fit, const char *name, struct source source)
{
	size_t parts = common_parts(name, source.path);

	if (parts > fit->parts) {
		fit->sources.count = 0;
		fit->parts = parts;
	}
	if (parts && parts == fit->parts)
		vec_push(&fit->sources, source);
}

static void search_unit(struct fit *fit, const char *name, struct symbol_module *module,
                        struct unit *unit)
{
	Dwarf_Files *files;
	size_t count;

	if (dwarf_getsrcfiles(&unit->skeleton, &files, &count))
		return;
	for (size_t i = 0; i < count; i++) {
		const char *file = dwarf_filesrc(files, i, NULL, NULL);

		if (!file || strcmp(file_name(file), file_name(name)) != 0)
			continue;
		unit = unit_of(&module->units, unit->die.cu);
		offer(fit, name,
		      (struct source){ module, unit,
		                       .path = position_path(&module->units, unit, file) });
	}
}

/* Reading the line tables of all units is slow, so those of the file's own name are tried first. */
static void search_modules(struct symbols *symbols, struct fit *fit, const char *name,
                           bool everywhere)
{
	vec_each (module, &symbols->modules)
		for (size_t i = 0; !(*module)->is_device_code && i < (*module)->units.all.count;
		     i++) {
			struct unit *unit = (*module)->units.all.items[i];
			const char *own = dwarf_diename(&unit->die);

			if (everywhere || (own && !strcmp(file_name(own), file_name(name))))
				search_unit(fit, name, *module, unit);
		}
}

static struct fit *fit_of(struct symbols *symbols, const char *name)
{
	struct source_index *index = symbols->sources =
		symbols->sources ?: mem_zeroed(1, sizeof(*index));
	uint32_t id = pool_id(&index->names, name);

	if (id == index->fits.count) {
		vec_extend(&index->fits, id + 1);
		search_modules(symbols, vec_last(&index->fits), name, false);
		if (!vec_last(&index->fits)->parts)
			search_modules(symbols, vec_last(&index->fits), name, true);
	}
	return &index->fits.items[id];
}

static int compare_marks(const void *left, const void *right)
{
	const struct mark *a = left, *b = right;

	return ORDER(a->line, b->line) ?: ORDER(a->declares, b->declares) ?: ORDER(a->function->offset, b->function->offset);
}

/* Declarations tell of routines whose code the host's compiler folded; code, where a lambda ends.
 */
static void mark_routines(struct source *source)
{
	struct units *units = &source->module->units;
	struct unit *unit = source->unit;
	Dwarf_Lines *rows;
	size_t count = 0;

	source->is_marked = true;
	vec_each (node, &unit->nodes) {
		struct position start = position_declared(units, &node->die);

		if (node->tag == DW_TAG_subprogram && start.file == source->path && start.line &&
		    !dwarf_hasattr(&node->die, DW_AT_declaration) &&
		    (unit->language != LANGUAGE_FORTRAN || !describe_is_fortran_main(node)))
			vec_push(&source->marks, (struct mark){ start.line, true, node });
	}
	if (unit->language != LANGUAGE_FORTRAN)
		dwarf_getsrclines(&unit->skeleton, &rows, &count);
	for (size_t i = 0; i < count; i++) {
		uint64_t address;
		struct position code = position_of_code(units, unit, rows, i, &address);
		struct node *function =
			code.line && code.file == source->path ? node_at(unit, address) : NULL;

		if (function && position_declared(units, &function->die).line <= code.line)
			vec_push(&source->marks, (struct mark){ code.line, false, function });
	}
	vec_sort(&source->marks, compare_marks);
}

/* NULL if files of several paths fit, and `near` is none of them. */
static const char *choose_path(const struct fit *fit, const char *near)
{
	bool is_unique = fit->sources.count > 0;

	vec_each (source, &fit->sources) {
		if (source->path == near)
			return near;
		is_unique &= source->path == fit->sources.items->path;
	}
	return is_unique ? fit->sources.items->path : NULL;
}

bool symbols_at_line(struct symbols *symbols, const char *file, uint32_t line, const char *near,
                     struct symbol_frame *frame)
{
	struct fit *fit = fit_of(symbols, file);
	const char *path = choose_path(fit, near);
	struct symbol_module *module = NULL;
	const struct mark *best = NULL;

	/* Each unit that includes a header describes only the routines that it uses. */
	vec_each (source, &fit->sources) {
		const struct mark *mark;

		if (source->path == path && !source->is_marked)
			mark_routines(source);
		mark = source->path == path ? last_at_or_below(&source->marks, line) : NULL;
		if (mark && (!best || mark->line > best->line)) {
			best = mark;
			module = source->module;
		}
	}
	if (!best)
		return false;
	*frame = (struct symbol_frame){ .region = symbols_region_of_node(module, best->function),
		                        .file = path };
	frame->line =
		line_of_directive(&module->sources, best->function->unit,
	                          best->function->unit->language, (struct position){ path, line });
	return frame->region != TRACE_NONE;
}

void source_index_free(struct source_index *index)
{
	if (!index)
		return;
	vec_each (fit, &index->fits) {
		vec_each (source, &fit->sources)
			vec_free(&source->marks);
		vec_free(&fit->sources);
	}
	vec_free(&index->fits);
	pool_free(&index->names);
	free(index);
}
