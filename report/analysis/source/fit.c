#include "report/analysis/source/fit.h"

#include <ctype.h>

#include "formats/base/text.h"

#define BLANKS " \t\f"

static bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static bool has_word(const char *line, const char *word, size_t length)
{
	for (const char *at = line; *at; at++)
		if ((at == line || !is_word_character(at[-1])) && !strncasecmp(at, word, length) &&
		    !is_word_character(at[length]))
			return true;
	return false;
}

/* A directive counts as code. So does a C in the first column, unless it is plainly a comment. */
static bool holds_code(const char *line, bool is_fortran)
{
	const char *start = line ? line + strspn(line, BLANKS) : "";

	if (!*start)
		return false;
	if (!is_fortran)
		return !starts_with(start, "//");
	if (*start == '!' ||
	    ((*line == 'c' || *line == 'C') && !strpbrk(line, "=(") && !is_word_character(line[1])))
		return strchr(start, '$') != NULL;
	return true;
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
	size_t length = 0;

	while (is_word_character(routine->name[length]))
		length++;
	if (!holds_code(line, routine_is_fortran(routine)))
		return false;
	if (!length || starts_with(routine->name, "operator") ||
	    may_expand(line, routine_is_fortran(routine)) || statement_names(text, routine, length))
		return true;
	vec_each (other, &text->lines)
		if (holds_code(*other, routine_is_fortran(routine)) &&
		    has_word(*other, routine->name, length))
			return false;
	return true;
}

struct fit source_fit(const struct trace *trace, const char *path, const struct source_text *text)
{
	bool is_fortran = routine_is_fortran(&(struct routine){ .file = path });
	struct map lines = { 0 };
	struct fit fit = { 0 };

	vec_each (region, &trace->regions) {
		struct routine routine;

		if (region->file != path || region->role != REGION_USER || !region->line)
			continue;
		routine = routine_of_region(region, 0);
		fit.checked++;
		fit.misfits += !starts_on_its_line(text, &routine);
	}
	vec_each (context, &trace->contexts) {
		if (context->file != path || !context->line ||
		    map_get(&lines, context->line) != MAP_ABSENT)
			continue;
		map_put(&lines, context->line, true);
		fit.checked++;
		fit.misfits += !holds_code(source_text_line(text, context->line), is_fortran);
	}
	map_free(&lines);
	return fit;
}
