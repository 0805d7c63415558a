/* accrecord --time-calls: finds the named routines' addresses, and tells the agent. */
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/names/names.h"
#include "record/common/environment.h"
#include "record/common/program.h"
#include "record/recording.h"

#define ENTRY_HOOK "__cyg_profile_func_enter"

struct function {
	struct source_name name;
	const char *symbol;
	uint64_t file_size, address;
};

/* The functions of the instrumented files read so far. */
struct catalogue {
	struct pool texts;
	VEC(struct function) functions;
};

static const char *wanted_names;

static const struct option_spec options[] = {
	{ "time-calls", 0, "NAMES", "time each call of these routines (-finstrument-functions)",
	  option_text, 0 },
	{ 0 },
};

/* Returns whether the file calls the hook. */
static bool read_symbols(struct catalogue *catalogue, Elf *elf, Elf_Scn *section,
                         const GElf_Shdr *header, uint64_t file_size)
{
	Elf_Data *data = elf_getdata(section, NULL);
	bool instrumented = false;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);

		if (name && symbol.st_shndx == SHN_UNDEF)
			instrumented |= !strcmp(name, ENTRY_HOOK);
		else if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
			vec_push(&catalogue->functions,
			         (struct function){ name_decode(&catalogue->texts, name),
			                            pool_intern(&catalogue->texts, name), file_size,
			                            symbol.st_value });
	}
	return instrumented;
}

/* Adds nothing if the file is not an instrumented program or library. */
static void read_file(struct catalogue *catalogue, const char *path)
{
	int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	size_t before = catalogue->functions.count;
	bool instrumented = false;
	struct stat status;
	Elf *elf = NULL;

	if (file >= 0 && !fstat(file, &status) && S_ISREG(status.st_mode))
		elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;

		if (gelf_getshdr(section, &header) &&
		    (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
			instrumented |=
				read_symbols(catalogue, elf, section, &header, status.st_size);
	}
	if (!instrumented)
		catalogue->functions.count = before;
	elf_end(elf);
	if (file >= 0)
		close(file);
}

/* Behind a launcher or a script, any word of the command may be the program. */
static void read_programs(struct catalogue *catalogue, char *const *command)
{
	for (; *command; command++) {
		struct error ignored;
		char *path = NULL;

		read_file(catalogue, program_find(*command, &path, &ignored) ? *command : path);
		free(path);
	}
}

static bool has_name(struct catalogue *catalogue, const struct function *function, const char *name)
{
	const struct source_name *source = &function->name;
	int (*compare)(const char *, const char *) =
		source->language == LANGUAGE_FORTRAN ? strcasecmp : strcmp;

	return !source->outlined &&
	       (!strcmp(function->symbol, name) || !compare(source->name, name) ||
	        !compare(name_qualified(&catalogue->texts, source->scope, source->name), name));
}

static int list_addresses(struct catalogue *catalogue, const char *name, FILE *list,
                          struct error *error)
{
	struct suggestion suggestion = { .typed = name };
	bool found = false;

	vec_each (function, &catalogue->functions) {
		if (has_name(catalogue, function, name)) {
			fprintf(list, " %jx %jx", (uintmax_t)function->file_size,
			        (uintmax_t)function->address);
			found = true;
		} else if (!found) {
			suggestion_offer(&suggestion, function->name.name);
		}
	}
	if (found)
		return 0;
	if (!catalogue->functions.count)
		return error_set(error,
		                 "--time-calls: found no instrumented program; build it with "
		                 "-finstrument-functions and don't strip it, or name its file "
		                 "as in solve@./libsolver.so");
	if (suggestion.best)
		return error_set(error, "--time-calls: no routine '%s'; did you mean '%s'?", name,
		                 suggestion.best);
	return error_set(error, "--time-calls: no routine '%s'; for one in a library type %s@FILE",
	                 name, name);
}

static int prepare(struct recording *recording, struct error *error)
{
	struct catalogue catalogue = { 0 };
	char *names, *addresses = NULL;
	size_t length;
	int result = 0;
	FILE *list;

	if (!wanted_names)
		return 0;
	if (!(list = open_memstream(&addresses, &length)))
		return error_set(error, "out of memory");
	elf_version(EV_CURRENT);
	read_programs(&catalogue, recording->command);
	names = mem_strdup(wanted_names);
	for (char *rest = names, *item; !result && (item = strsep(&rest, ","));) {
		const char *name = strsep(&item, "@");

		if (item)
			read_file(&catalogue, item);
		result = list_addresses(&catalogue, name, list, error);
	}
	fclose(list);
	if (!result)
		setenv(ENV_TIME_CALLS, addresses, 1);
	free(addresses);
	free(names);
	vec_free(&catalogue.functions);
	pool_free(&catalogue.texts);
	return result;
}

const struct extension time_calls_extension = { .options = { options, &wanted_names },
	                                        .prepare = prepare };
