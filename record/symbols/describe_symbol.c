#include "formats/base/text.h"
#include "formats/names/classes.h"
#include "formats/names/names.h"
#include "record/symbols/branches.h"
#include "record/symbols/module.h"

#define NESTED_BODIES_MAX 8
#define NEIGHBOURS_MAX 48
#define GLUE_SIZE_MAX 64

/* nvcc registers each kernel under its mangled name, which therefore appears as a string. */
bool describe_is_launch_stub(struct symbol_module *module, const char *symbol)
{
	const uint8_t *bytes;
	GElf_Shdr header;

	return starts_with(symbol, "_Z") && !strstr(symbol, "_omp_fn") &&
	       image_section(&module->image, ".nv_fatbin", &header, NULL) &&
	       image_section(&module->image, ".rodata", &header, &bytes) &&
	       memmem(bytes, header.sh_size, symbol, strlen(symbol) + 1);
}

/* The source file that tells a static routine from others of its name; "" for a global one. */
static const char *file_of(struct image *image, const struct elf_symbol *symbol,
                           const struct source_name *name)
{
	bool has_many_symbols = name->language == LANGUAGE_CXX && !starts_with(name->symbol, "_Z");

	/* A file without an extension is made up, such as LTO's "<artificial>". */
	if (has_many_symbols || !strcmp(name->symbol, "main") || !strchr(symbol->file, '.'))
		return "";
	/* Bodies and clones are local even when their routine is not. */
	if (*symbol->file && !image_function_named(image, symbol->file, name->symbol) &&
	    image_function_named(image, "", name->symbol))
		return "";
	return symbol->file;
}

static bool has_fortran_program(struct image *image)
{
	return image_function_named(image, NULL, "MAIN__") ||
	       image_function_named(image, NULL, "MAIN_") ||
	       image_function_named(image, NULL, "_QQmain");
}

/* MPI_Send or mpi_send_, linked statically. A user's mpi_setup has no such twin. */
static bool has_profiling_twin(struct symbol_module *module, const char *symbol)
{
	char *twin;
	bool found;

	if (strncasecmp(symbol, "mpi_", strlen("mpi_")) != 0)
		return false;
	twin = mem_format("%c%s", *symbol == 'M' ? 'P' : 'p', symbol);
	found = image_function_named(&module->image, NULL, twin);
	free(twin);
	return found;
}

/* GCC adds these two to an offloading program: one call each, to register its kernels. */
static bool is_offload_glue(const struct image *image, const struct elf_symbol *symbol)
{
	GElf_Shdr header;

	return (!strcmp(symbol->name, "init") || !strcmp(symbol->name, "fini")) &&
	       !symbol->global && symbol->size <= GLUE_SIZE_MAX &&
	       image_section(image, ".gnu.offload_funcs", &header, NULL);
}

static enum region_role kind_by_name(const struct elf_symbol *symbol)
{
	return class_of_archive(symbol->name);
}

static enum region_role kind_by_file(const struct elf_symbol *symbol)
{
	return class_of_object(symbol->file);
}

typedef enum region_role symbol_judge(const struct elf_symbol *symbol);

static enum region_role nearest_archive(struct image *image, const struct elf_symbol *symbol,
                                        int step, symbol_judge *judge)
{
	/* Below this the linker mixes main with everybody's cold parts and constructors. */
	const struct elf_symbol *first = image_function_named(image, NULL, "frame_dummy");
	const struct symbol_table *table = &image->functions;
	size_t index = symbol - table->symbols.items;
	enum region_role role = judge(symbol);

	for (int i = 0; i < NEIGHBOURS_MAX && role == REGION_USER; i++) {
		index += step;
		if (index >= table->symbols.count ||
		    (first && table->symbols.items[index].address < first->address))
			break;
		role = judge(&table->symbols.items[index]);
	}
	return role;
}

/* A static library's private functions have ordinary names, but lie among its others. */
static enum region_role surrounding_kind(struct symbol_module *module,
                                         const struct elf_symbol *symbol)
{
	static symbol_judge *const judges[] = { kind_by_name, kind_by_file };

	for (size_t i = 0; i < COUNT_OF(judges); i++) {
		enum region_role before = nearest_archive(&module->image, symbol, -1, judges[i]);

		if (before != REGION_USER &&
		    before == nearest_archive(&module->image, symbol, 1, judges[i]))
			return before;
	}
	return module->role;
}

static enum region_role classify(struct symbol_module *module, const struct elf_symbol *symbol,
                                 const struct source_name *name)
{
	const char *spelling = name->language == LANGUAGE_CXX
	                               ? name_qualified(module->pool, name->scope, name->name)
	                               : name->symbol;

	if (class_gets_rows(module->role)) {
		if (!strcmp(symbol->name, "main") && has_fortran_program(&module->image))
			return REGION_SYSTEM_FRAME;
		if (has_profiling_twin(module, name->symbol))
			return REGION_MPI_FRAME;
		if (describe_is_launch_stub(module, symbol->name) ||
		    is_offload_glue(&module->image, symbol))
			return REGION_GPU_FRAME;
		return class_of_function(surrounding_kind(module, symbol), spelling, false);
	}
	return class_of_function(module->role, spelling, false);
}

struct description describe_symbol(struct symbol_module *module, const struct elf_symbol *symbol)
{
	bool gets_rows = class_gets_rows(module->role);
	struct source_name name =
		(gets_rows ? name_decode : name_decode_plain)(module->pool, symbol->name);
	struct description out = { .outlined = name.outlined };

	for (int depth = 0; !*name.name && depth < NESTED_BODIES_MAX; depth++) {
		/* This is the only trace of an owner that clang before 17 leaves without -g. */
		const struct elf_symbol *user = branches_find_user(&module->image, symbol->address);

		if (!user)
			break;
		symbol = user;
		name = name_decode(module->pool, symbol->name);
	}
	if (!*name.name)
		name.name = name.symbol = pool_intern(module->pool, symbol->name);
	out.owner_symbol = name.owner_symbol;
	out.region = (struct region){
		.name = name.name,
		.scope = name.scope,
		.symbol = name.symbol,
		.file = gets_rows ? file_of(&module->image, symbol, &name) : "",
		.role = classify(module, symbol, &name),
		.language = name.language,
	};
	return out;
}
