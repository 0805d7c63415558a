#include "report/analysis/source/source_text.h"

#include <string.h>

enum { LINES_TO_END_MAX = 500 };

void source_text_free(struct source_text *text)
{
	free(text->path);
	free(text->bytes);
	vec_free(&text->lines);
}

const char *source_text_line(const struct source_text *text, uint32_t line)
{
	return line && line <= text->lines.count ? text->lines.items[line - 1] : NULL;
}

static bool ends_fortran_routine(const char *statement)
{
	static const char *const units[] = { "subroutine", "function", "program", "procedure" };

	if (!strncasecmp(statement, "contains", 8))
		return true;
	if (strncasecmp(statement, "end", 3) != 0)
		return false;
	statement += 3 + strspn(statement + 3, " \t");
	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (!strncasecmp(statement, units[i], strlen(units[i])))
			return true;
	return !*statement || *statement == '!';
}

uint32_t source_text_routine_end(const struct source_text *text, const struct routine *routine,
                                 uint32_t known)
{
	const char *head = source_text_line(text, routine->line), *line;

	for (uint32_t i = known;
	     head && i - known < LINES_TO_END_MAX && (line = source_text_line(text, i)); i++) {
		size_t indent = strspn(line, " \t");
		bool is_last = routine_is_fortran(routine)
		                       ? ends_fortran_routine(line + indent)
		                       : indent <= strspn(head, " \t") &&
		                                 (line[indent] == '}' ||
		                                  (line == head && strchr(line, '}')));

		if (is_last)
			return i;
	}
	return known;
}
