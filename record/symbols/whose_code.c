/* Whose code a module is, once its file is open and can say more than its path. */
#include <fnmatch.h>
#include <unistd.h>

#include "formats/base/files.h"
#include "formats/base/text.h"
#include "formats/names/classes.h"
#include "record/symbols/module.h"

#define UNITS_TRIED 64

void symbols_claim(struct symbols *symbols, const char *place)
{
	vec_push(&symbols->claims, trace_text(symbols->trace, place));
}

static bool claim_covers(const char *claim, const char *path)
{
	char *versioned;
	bool covers;

	if (*claim == '/')
		return files_are_same(path, claim) || path_lies_in(path, claim);
	versioned = mem_format("%s.*", claim);
	covers = !fnmatch(claim, file_name(path), 0) || !fnmatch(versioned, file_name(path), 0);
	free(versioned);
	return covers;
}

static bool is_claimed(const struct symbol_module *module)
{
	vec_each (claim, &module->symbols->claims)
		if (claim_covers(*claim, module->path))
			return true;
	return false;
}

/* OpenMP on the host says nothing: most numerical libraries use it. */
static bool holds_directives(const struct image *image)
{
	return image_links_to(image, "GOACC_* GOMP_target* __pgi_uacc_* __tgt_target* cray_acc_*");
}

/* A distribution's debug packages put their sources under /usr/src. */
static bool has_source_at_hand(struct symbol_module *module)
{
	struct units *units = &module->units;

	for (size_t i = 0; i < units->all.count && i < UNITS_TRIED; i++) {
		struct unit *unit = units->all.items[i];
		/* A split unit has its name in the .dwo file. */
		const char *name = dwarf_diename(&unit->skeleton)
		                           ?: dwarf_diename(&unit_of(units, unit->die.cu)->die);
		const char *file = position_path(units, unit, name);

		if (*file == '/' && !starts_with(file, "/usr/src/") && !access(file, R_OK))
			return true;
	}
	return false;
}

const char *module_interpreter(const struct symbol_module *module)
{
	const struct interpreter *interpreter = class_interpreter(module->path, module->is_program);

	if (!interpreter || holds_directives(&module->image) ||
	    (module->is_program && !image_links_to(&module->image, interpreter->symbols)))
		return NULL;
	return interpreter->row;
}

bool module_is_users(struct symbol_module *module)
{
	return (module->role == REGION_USER && !class_is_installed(module->path)) ||
	       is_claimed(module) || holds_directives(&module->image) ||
	       (!class_is_well_known(module->path) && has_source_at_hand(module));
}
