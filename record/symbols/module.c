#include "record/symbols/module.h"

#include "formats/base/text.h"
#include "formats/names/classes.h"

struct symbols *symbols_new(struct trace *trace)
{
	struct symbols *symbols = mem_zeroed(1, sizeof(*symbols));

	symbols->trace = trace;
	symbols->program = "";
	return symbols;
}

void symbols_free(struct symbols *symbols)
{
	if (!symbols)
		return;
	vec_each (module, &symbols->modules) {
		units_close(&(*module)->units);
		image_close(&(*module)->image);
		free(*module);
	}
	source_index_free(symbols->sources);
	vec_free(&symbols->modules);
	vec_free(&symbols->regions);
	pool_free(&symbols->identities);
	free(symbols);
}

static bool is_same_file(const struct symbol_module *module, const char *path,
                         const struct file_identity *identity)
{
	return module->path == path && !memcmp(&module->identity, identity, sizeof(*identity));
}

struct symbol_module *symbols_module(struct symbols *symbols, const char *path,
                                     const struct file_identity *identity, bool is_program)
{
	struct symbol_module *module;

	path = trace_text(symbols->trace, path);
	if (is_program)
		symbols->program = path;
	vec_each (known, &symbols->modules)
		if (is_same_file(*known, path, identity))
			return *known;
	module = mem_zeroed(1, sizeof(*module));
	module->symbols = symbols;
	module->pool = &symbols->trace->strings;
	module->path = path;
	module->is_program = is_program;
	module->role = is_program ? REGION_USER : class_of_library(path, symbols->program);
	module->identity = *identity;
	vec_push(&symbols->modules, module);
	return module;
}

void module_open(struct symbol_module *module)
{
	static const char *const plt_names[PLT_SECTIONS] = { ".plt", ".plt.sec", ".plt.got" };
	bool gets_rows = class_gets_rows(module->role);
	struct error error;

	if (module->opened)
		return;
	module->opened = true;
	module->readable = !image_open(&module->image, module->path, &module->identity, &error);
	if (!module->readable && gets_rows)
		trace_warn(module->symbols->trace, "%s %s, so its routines are shown as one row.",
		           module->path, error.text);
	/* A runtime's lines are never shown, and its DWARF takes long to decompress. */
	units_open(&module->units, gets_rows ? image_dwarf(&module->image) : NULL, module->pool);
	for (size_t i = 0; i < PLT_SECTIONS; i++)
		if (!image_section(&module->image, plt_names[i], &module->plt[i], NULL))
			module->plt[i].sh_size = 0;
}

void symbols_each_missing(const struct symbols *symbols, missing_file_visitor *visit, void *user)
{
	vec_each (known, &symbols->modules) {
		const struct symbol_module *module = *known;

		if (module->opened && !module->readable && class_gets_rows(module->role))
			visit(user, module->path, &module->identity);
	}
}

bool symbols_file_is_there(const char *path, const struct file_identity *identity)
{
	struct image image = { 0 };
	struct error ignored;
	bool found = !image_open(&image, path, identity, &ignored);

	image_close(&image);
	return found;
}

bool module_in_plt(const struct symbol_module *module, uint64_t address)
{
	for (size_t i = 0; i < PLT_SECTIONS; i++)
		if (address - module->plt[i].sh_addr < module->plt[i].sh_size)
			return true;
	return false;
}

void module_hint(struct symbol_module *module)
{
	struct trace *trace = module->symbols->trace;
	const char *name = file_name(module->path);

	if (module->hinted || !module->readable || class_is_installed(module->path))
		return;
	module->hinted = true;
	if (module->image.stripped)
		trace_warn(
			trace,
			"%s is stripped, so its code is shown as one row; build it with -g and do "
			"not strip it to see routines and lines.",
			name);
	else
		trace_warn(
			trace,
			"%s%s was built without -g, so it has no source lines and inlined routines "
			"count as their callers; add -g, which does not slow it down.",
			module->units.dwarf ? "Part of " : "", name);
}
