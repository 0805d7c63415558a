#include "report/analysis/source/fit.h"

#include <ctype.h>

#include "formats/base/fortran_text.h"
#include "formats/base/text.h"
#include "formats/names/source_lines.h"

static bool has_word(const char *line, const char *word, size_t length)
{
	for (const char *at = line; *at; at += word_length(at) ?: 1)
		if (word_length(at) == length && !strncasecmp(at, word, length))
			return true;
	return false;
}

static bool continues_previous(const struct source_text *text, uint32_t number)
{
	const char *line = source_text_line(text, number),
		   *before = source_text_line(text, number - 1);

	return line && before &&
	       (strchr(before, '&') ||
	        (strspn(line, " ") == 5 && line[5] && !isalpha((unsigned char)line[5])));
}

/* A macro, or a template of a preprocessor, can make up a routine's name. */
static bool may_expand(const char *line, bool is_fortran)
{
	const char *bracket = strchr(line, '(');

	if (is_fortran)
		return strstr(line, "${") || strstr(line, "/**/");
	return bracket && bracket > line && isupper((unsigned char)bracket[-1]);
}

static bool statement_names(const struct source_text *text, const struct routine *routine,
                            size_t length)
{
	uint32_t first = routine->line, last = routine->line;

	while (routine_is_fortran(routine) && continues_previous(text, first))
		first--;
	while (routine_is_fortran(routine) && continues_previous(text, last + 1))
		last++;
	for (uint32_t number = first; number <= last; number++)
		if (has_word(source_text_line(text, number), routine->name, length))
			return true;
	return false;
}

/* Where the name is nowhere in the file, the compiler or the preprocessor made it. */
static bool starts_on_its_line(const struct source_text *text, const struct routine *routine)
{
	const char *line = source_text_line(text, routine->line);
	size_t length = word_length(routine->name);

	if (!line_holds_code(line, routine_is_fortran(routine)))
		return false;
	if (!length || starts_with(routine->name, "operator") ||
	    may_expand(line, routine_is_fortran(routine)) || statement_names(text, routine, length))
		return true;
	vec_each (other, &text->lines)
		if (line_holds_code(*other, routine_is_fortran(routine)) &&
		    has_word(*other, routine->name, length))
			return false;
	return true;
}

/* Routines of different names on one line come from a macro, whatever that line says. */
static void check_routines(struct fit *fit, const struct trace *trace, const char *path,
                           const struct source_text *text)
{
	VEC(struct routine) starts = { 0 };
	struct map by_line = { 0 };

	vec_each (region, &trace->regions) {
		uint32_t index;

		if (region->file != path || region->role != REGION_USER || !region->line)
			continue;
		index = map_index(&by_line, region->line, &starts, routine_of_region(region, 0));
		if (starts.items[index].name != region->name)
			starts.items[index].name = "";
	}
	vec_each (routine, &starts)
		fit->misfits += !starts_on_its_line(text, routine);
	fit->checked += starts.count;
	vec_free(&starts);
	map_free(&by_line);
}

static void check_lines(struct fit *fit, const struct trace *trace, const char *path,
                        const struct source_text *text)
{
	bool is_fortran = path_is_fortran(path);
	struct map lines = { 0 };

	vec_each (context, &trace->contexts) {
		if (context->file != path || !context->line ||
		    map_get(&lines, context->line) != MAP_ABSENT)
			continue;
		map_put(&lines, context->line, true);
		fit->misfits += !line_holds_code(source_text_line(text, context->line), is_fortran);
	}
	fit->checked += lines.count;
	map_free(&lines);
}

struct fit source_fit(const struct trace *trace, const char *path, const struct source_text *text)
{
	struct fit fit = { 0 };

	check_routines(&fit, trace, path, text);
	check_lines(&fit, trace, path, text);
	return fit;
}
