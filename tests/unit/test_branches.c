/* How a line depends on conditions. Each source starts with a loop's header; "@@" marks the line.
 */
#include "tests/unit/unit.h"

#include <string.h>

#include "report/analysis/loops/loops.h"
#include "report/analysis/source/source_text.h"

static void check(bool is_fortran, const char *source, bool is_conditional, bool excludes_line_3)
{
	struct source_text text = { .bytes = mem_strdup(source) };
	struct loops *file = mem_zeroed(1, sizeof(*file));
	struct loop_finder finder = { 0 };
	uint32_t marked = 0;

	for (char *rest = text.bytes, *line; (line = strsep(&rest, "\n"));) {
		vec_push(&text.lines, line);
		if (strstr(line, "@@")) {
			*strstr(line, "@@") = '\0';
			marked = text.lines.count;
		}
	}
	file->is_fortran = is_fortran;
	vec_push(&finder.by_file, file);
	scan_loops(file, &text, false, &finder.texts);
	assert_int_equal(line_is_conditional(file, 1, marked), is_conditional);
	assert_int_equal(lines_exclude_each_other(file, 3, marked), excludes_line_3);
	source_text_free(&text);
	loop_finder_free(&finder);
}

static void fortran(void **state)
{
	check(true, "do\nif (a(1) > 2) then\nx = 1\nelse\ny = 1 @@\nend if", true, true);
	check(true, "do\nif (a) then\nx = 1\nendif\ny = 1 @@\nend do", false, false);
	check(true, "do\nz = 1\nx = 1\nif (a) then\nelse\ny = 1 @@\nend if", true, false);
	check(true, "do\nz = 1\nx = 1\nif (a) call b @@\nend do", true, false);
	check(true, "do\nselect case (a)\nx = 1\ncase (2)\ny = 1 @@\nend select", true, true);
}

static void c(void **state)
{
	check(false, "for (;;) {\nif (a) {\nx();\n} else if (b) {\ny(); @@\n}}", true, true);
	check(false, "for (;;) {\nif (a) {\nx();\n}\ny(); @@\n}", false, false);
	check(false, "for (;;) {\nz();\nx();\nif (a) {\n} else {\ny(); @@\n}}", true, false);
	check(false, "for (;;) {\nif (a)\nx();\nelse\ny(); @@\n}", true, true);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(fortran), cmocka_unit_test(c) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
