/*
 * list-routines FILE: looks up every byte of an executable's or library's code, and prints each
 * routine found as "class|scope|name|file|line", then the warnings.
 */
#include <stdio.h>

#include "formats/base/text.h"
#include "record/symbols/module.h"

static const char *const kinds[] = {
#define X(id, name, runtime, paradigm, flags) name,
	REGION_ROLES(X)
#undef X
};

int main(int argc, char **argv)
{
	struct symbol_frame frames[SYMBOLS_INLINE_MAX];
	struct trace *trace = trace_new();
	struct symbols *symbols = symbols_new(trace);
	struct symbol_module *module =
		symbols_module(symbols, argc > 1 ? argv[1] : "", &(struct file_identity){ 0 },
	                       argc > 1 && !strstr(argv[1], ".so"));
	GElf_Shdr text;

	module_open(module);
	if (image_section(&module->image, ".text", &text, NULL))
		for (uint64_t address = text.sh_addr; address < text.sh_addr + text.sh_size;
		     address++)
			if (module->image.stripped || image_function_at(&module->image, address))
				symbols_frames(module, address, frames);
	vec_each (region, &trace->regions)
		printf("%s|%s|%s|%s|%u\n", kinds[region->role], region->scope, region->name,
		       file_name(region->file), region->line);
	vec_each (warning, &trace->warnings)
		printf("warning|%s\n", *warning);
	symbols_free(symbols);
	trace_free(trace);
	return 0;
}
