/* Reads each source file once, and finds places in it. */
#include "formats/base/directive_text.h"
#include "report/analysis/loops/loops.h"
#include "report/analysis/source/source_text.h"

static const struct loops *read_file(struct loop_finder *finder, const struct routine *routine,
                                     const char *path, bool is_openmp)
{
	uint32_t index =
		pool_id(&finder->files, pool_format(&finder->texts, "%d%s", is_openmp, path));
	struct source_text text = { 0 };
	struct loops *file;

	if (index < finder->by_file.count)
		return finder->by_file.items[index];
	file = mem_zeroed(1, sizeof(*file));
	vec_push(&finder->by_file, file);
	if (*path)
		text = source_text_read(finder->profile->trace, path,
		                        finder->profile->request.source_folders, SOURCE_TO_VIEW);
	file->is_openmp = is_openmp;
	file->is_fortran = routine_is_fortran(routine);
	file->known = text.path && !text.changed;
	if (file->known)
		scan_loops(file, &text, fortran_is_fixed_form(routine->file), &finder->texts);
	find_definitions(file, &finder->texts);
	source_text_free(&text);
	return file;
}

const struct loops *loops_near(struct loop_finder *finder, uint32_t routine)
{
	const struct routine *described = &finder->profile->routines.items[routine];

	vec_extend(&finder->by_routine, routine + 1);
	if (!finder->by_routine.items[routine])
		finder->by_routine.items[routine] =
			read_file(finder, described, described->file,
		                  routine_uses_openmp(finder->profile, routine));
	return finder->by_routine.items[routine];
}

const struct loops *loops_in(struct loop_finder *finder, uint32_t routine, const char *file)
{
	const struct routine *described = &finder->profile->routines.items[routine];
	const struct loops *own = loops_near(finder, routine);

	return strcmp(file, described->file) ? read_file(finder, described, file, own->is_openmp)
	                                     : own;
}

uint32_t loop_around(const struct loops *file, uint32_t line)
{
	uint32_t low = 0, high = file->all.count, found;

	while (low < high) {
		uint32_t middle = (low + high) / 2;

		if (file->all.items[middle].head <= line)
			low = middle + 1;
		else
			high = middle;
	}
	found = low ? low - 1 : TRACE_NONE;
	while (found != TRACE_NONE && file->all.items[found].last < line)
		found = file->all.items[found].parent;
	return found;
}

const struct statement *statement_on(const struct loops *file, uint32_t line)
{
	size_t low = 0, high = file->statements.count;
	const struct statement *found;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (file->statements.items[middle].first <= line)
			low = middle + 1;
		else
			high = middle;
	}
	found = low ? &file->statements.items[low - 1] : NULL;
	return found && line <= found->last && !found->is_directive ? found : NULL;
}

bool has_clause(const char *directive, const char *words)
{
	for (const char *at = directive; *at; at = next_token(at))
		if (is_one_of(at, words))
			return true;
	return false;
}

void loop_finder_free(struct loop_finder *finder)
{
	vec_each (file, &finder->by_file) {
		vec_free(&(*file)->all);
		vec_free(&(*file)->statements);
		vec_free(&(*file)->directives);
		vec_free(&(*file)->definitions);
		vec_free(&(*file)->variables);
		map_free(&(*file)->definition_named);
		map_free(&(*file)->variable_named);
		free(*file);
	}
	map_free(&finder->routine_named);
	pool_free(&finder->texts);
	vec_free(&finder->by_routine);
	vec_free(&finder->by_file);
	pool_free(&finder->files);
}
