/*
 * NVHPC calls one routine swim_mod_calc2_ in samples, calc2 in its OpenACC events and calc2_198_gpu
 * in kernels. Each routine that a runtime names is joined to the sampled function that fits it
 * best, provided that it also fits that function best and that no other fits as well.
 */
#include "formats/base/text.h"
#include "formats/import/callers.h"
#include "formats/names/names.h"

/* These add up. */
enum fit {
	FIT_ENDING = 1,    /* the function is MODULE_name */
	FIT_FILE_NAME = 1, /* that module is named like the routine's file */
	FIT_NAME = 4,
	FIT_SEEN_INSIDE =
		8, /* a sample inside one of the routine's directives shows the function */
};

struct choice {
	uint32_t region;
	unsigned fit;
	bool is_tied;
};

struct joiner {
	struct importer *importer;
	struct pool *texts;
	struct choice *choices; /* by region */
	bool *is_joined;
	uint32_t *next_namesake;
	struct map named;    /* by the address of a name: the first such routine */
	struct map modules;  /* the addresses of the names of Fortran's modules, as far as known */
	struct map prefixes; /* likewise: how many functions are that prefix and a named routine */
};

static void offer(struct choice *choice, uint32_t region, unsigned fit)
{
	if (fit > choice->fit)
		*choice = (struct choice){ region, fit, false };
	else if (fit == choice->fit)
		choice->is_tied = true;
}

static void offer_pair(struct joiner *joiner, uint32_t named, uint32_t function, unsigned fit)
{
	const struct importer *importer = joiner->importer;
	const struct sighting *inside = callers_sighting(importer, named);

	if (inside && (draft_context(importer, inside->first)->region == function ||
	               draft_context(importer, inside->latest)->region == function))
		fit += FIT_SEEN_INSIDE;
	if (!fit)
		return;
	offer(&joiner->choices[named], function, fit);
	offer(&joiner->choices[function], named, fit);
}

static bool is_function(const struct joiner *joiner, uint32_t region)
{
	return draft_region(joiner->importer, region)->role == REGION_USER &&
	       !joiner->importer->regions.items[region].is_named;
}

/* A routine that only a kernel tells of has no file to show its language. */
static bool may_be_fortran(const struct region *routine)
{
	return routine->language == LANGUAGE_FORTRAN || (!routine->language && !*routine->file);
}

static uintptr_t prefix_key(const struct joiner *joiner, const struct region *function,
                            size_t prefix)
{
	return (uintptr_t)intern_part(joiner->texts, function->name, prefix);
}

static void count_prefix(struct joiner *joiner, uint32_t named, uint32_t function, size_t prefix)
{
	uintptr_t key = prefix_key(joiner, draft_region(joiner->importer, function), prefix);
	uint32_t count = map_get(&joiner->prefixes, key);

	map_put(&joiner->prefixes, key, count == MAP_ABSENT ? 1 : count + 1);
}

/* Where neither name shows a language, only a prefix that recurs is taken for a module. */
static unsigned fit_of(const struct joiner *joiner, const struct region *named,
                       const struct region *function, size_t prefix)
{
	const char *file = file_name(named->file);

	if (!prefix)
		return !*named->scope || named->scope == function->scope ? FIT_NAME : 0;
	if (!may_be_fortran(named) || function->language == LANGUAGE_CXX || *function->scope ||
	    (!named->language && function->language != LANGUAGE_FORTRAN &&
	     map_get(&joiner->prefixes, prefix_key(joiner, function, prefix)) < 2))
		return 0;
	return FIT_ENDING +
	       (!strncasecmp(file, function->name, prefix - 1) && file[prefix - 1] == '.'
	                ? FIT_FILE_NAME
	                : 0);
}

static void offer_function(struct joiner *joiner, uint32_t named, uint32_t function, size_t prefix)
{
	for (; named != MAP_ABSENT; named = joiner->next_namesake[named]) {
		unsigned fit = fit_of(joiner, draft_region(joiner->importer, named),
		                      draft_region(joiner->importer, function), prefix);

		if (fit)
			offer_pair(joiner, named, function, fit);
	}
}

/* Gets the first named routine whose name is the function's, after so many characters. */
typedef void match_visitor(struct joiner *joiner, uint32_t named, uint32_t function, size_t prefix);

/* Tries each function's whole name, and what follows each underscore in it. */
static void visit_matches(struct joiner *joiner, match_visitor *visit)
{
	for (uint32_t i = 0; i < joiner->importer->regions.count && joiner->named.count; i++) {
		const char *name = draft_region(joiner->importer, i)->name;

		for (const char *ending = name; ending && is_function(joiner, i);
		     ending = strchr(ending, '_') ? strchr(ending, '_') + 1 : NULL) {
			uint32_t named = map_get(&joiner->named,
			                         (uintptr_t)pool_intern(joiner->texts, ending));

			if (named != MAP_ABSENT)
				visit(joiner, named, i, ending - name);
		}
	}
}

static void join(struct joiner *joiner, uint32_t named, uint32_t index)
{
	const struct region *routine = draft_region(joiner->importer, named);
	struct region *function = draft_region(joiner->importer, index);
	size_t length = strlen(function->name), tail = strlen(routine->name);

	if (length > tail + 1 && text_ends_with(function->name, routine->name)) {
		function->scope = intern_part(joiner->texts, function->name, length - tail - 1);
		map_put(&joiner->modules, (uintptr_t)function->scope, true);
	}
	function->name = routine->name;
	function->language = routine->language ?: function->language;
	if (!*function->file)
		function->file = routine->file;
	joiner->importer->regions.items[named].joined = index;
	joiner->is_joined[named] = joiner->is_joined[index] = true;
}

static void join_best(struct joiner *joiner)
{
	size_t count = joiner->importer->regions.count;

	for (uint32_t named = 0; named < count; named++) {
		struct choice own = joiner->choices[named], other = joiner->choices[own.region];

		if (joiner->importer->regions.items[named].is_named && own.fit && !own.is_tied &&
		    other.region == named && !other.is_tied)
			join(joiner, named, own.region);
	}
	memset(joiner->choices, 0, count * sizeof(*joiner->choices));
}

static bool calls_gpu_runtime(const struct importer *importer, uint32_t function)
{
	vec_each (context, &importer->trace->contexts)
		if (draft_region(importer, context->region)->role == REGION_GPU_FRAME &&
		    context->parent != TRACE_NONE &&
		    draft_context(importer, context->parent)->region == function)
			return true;
	return false;
}

/* A Fortran program's symbol lacks its name, but its internal procedures' symbols start with it. */
static void offer_program(struct joiner *joiner, uint32_t main)
{
	const struct importer *importer = joiner->importer;
	bool has_directives = calls_gpu_runtime(importer, main);

	for (uint32_t named = 0; named < importer->regions.count; named++) {
		const struct region *routine = draft_region(importer, named);

		if (importer->regions.items[named].is_named && !joiner->is_joined[named] &&
		    routine->language == LANGUAGE_FORTRAN)
			offer_pair(joiner, named, main,
			           map_get(&joiner->modules, (uintptr_t)routine->name) != MAP_ABSENT
			                   ? FIT_NAME
			                   : has_directives);
	}
}

/* The longest name of a known module that a function's name starts with becomes its scope. */
static void split_off_module(struct joiner *joiner, struct region *function)
{
	const char *name = function->name;

	if (*function->scope || function->language == LANGUAGE_CXX)
		return;
	for (const char *mark = name; (mark = strchr(mark, '_')) && mark[1]; mark++) {
		const char *module = intern_part(joiner->texts, name, mark - name);

		if (map_get(&joiner->modules, (uintptr_t)module) != MAP_ABSENT) {
			function->scope = module;
			function->name = pool_intern(joiner->texts, mark + 1);
			function->language = LANGUAGE_FORTRAN;
		}
	}
}

void routines_join(struct importer *importer)
{
	uint32_t count = importer->regions.count;
	struct joiner joiner = { .importer = importer,
		                 .texts = &importer->trace->strings,
		                 .choices = mem_zeroed(count, sizeof(*joiner.choices)),
		                 .is_joined = mem_zeroed(count, sizeof(bool)),
		                 .next_namesake = mem_zeroed(count, sizeof(uint32_t)) };

	for (uint32_t i = 0; i < count; i++) {
		uintptr_t name = (uintptr_t)draft_region(importer, i)->name;

		if (importer->regions.items[i].is_named) {
			joiner.next_namesake[i] = map_get(&joiner.named, name);
			map_put(&joiner.named, name, i);
		}
	}
	visit_matches(&joiner, count_prefix);
	visit_matches(&joiner, offer_function);
	join_best(&joiner);
	for (uint32_t i = 0; i < count; i++)
		if (importer->regions.items[i].is_main && !joiner.is_joined[i])
			offer_program(&joiner, i);
	join_best(&joiner);
	for (uint32_t i = 0; i < count && joiner.modules.count; i++)
		if (is_function(&joiner, i) && !joiner.is_joined[i])
			split_off_module(&joiner, draft_region(importer, i));
	free(joiner.choices);
	free(joiner.is_joined);
	free(joiner.next_namesake);
	map_free(&joiner.named);
	map_free(&joiner.modules);
	map_free(&joiner.prefixes);
}
