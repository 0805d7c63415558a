#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#include "formats/base/options.h"

enum { WORDS_MAX = 12 };

static struct settings {
	bool quiet;
	uint64_t delay;
	const char *sort;
} settings;

static const struct option_spec specs[] = {
	{ "quiet", 'q', NULL, "", option_flag, offsetof(struct settings, quiet) },
	{ "delay", 'd', "S", "", option_duration, offsetof(struct settings, delay) },
	{ "sort", 0, "COLUMN", "", option_text, offsetof(struct settings, sort) },
	{ 0 },
};

static const struct option_table tables[] = { { specs, &settings }, { 0 } };
static char *argv[WORDS_MAX];

/* Splits the line into argv, and returns argc. */
static int split(const char *line)
{
	static char copy[128];
	int argc = 0;

	snprintf(copy, sizeof(copy), "command %s", line);
	for (char *rest = copy; (argv[argc] = strsep(&rest, " "));)
		argc++;
	return argc;
}

/* Returns the error, or the operands with a blank after each. */
static const char *parse(const char *line, bool stop_at_operand)
{
	static struct error result;
	char *end = result.text;
	int operands;

	settings = (struct settings){ 0 };
	*end = '\0';
	operands = options_parse(split(line), argv, tables, stop_at_operand, &result);
	for (int i = 0; i < operands; i++)
		end += sprintf(end, "%s ", argv[i]);
	assert_true(operands < 0 || !argv[operands]);
	return result.text;
}

static void values_come_in_every_form(void **state)
{
	static const char *const lines[] = { "--delay=2", "--delay 2", "-d2", "-d 2", "-qd2" };

	for (size_t i = 0; i < sizeof(lines) / sizeof(*lines); i++) {
		assert_string_equal(parse(lines[i], false), "");
		assert_int_equal(settings.delay, 2000000000);
	}
	assert_string_equal(parse("--sort -name", false), "");
	assert_string_equal(settings.sort, "-name");
}

static void options_follow_operands_whatever_the_environment(void **state)
{
	setenv("POSIXLY_CORRECT", "1", 1);
	assert_string_equal(parse("a -q - -- -d b", false), "a - -d b ");
	assert_true(settings.quiet);
	unsetenv("POSIXLY_CORRECT");
}

static void options_stop_at_the_program(void **state)
{
	assert_string_equal(parse("-qd 40ms app --delay=1 -- x", true), "app --delay=1 -- x ");
	assert_true(settings.quiet);
	assert_int_equal(settings.delay, 40000000);
	assert_string_equal(parse("-- -q", true), "-q ");
}

static void abbreviations_are_refused_with_the_whole_name(void **state)
{
	assert_string_equal(parse("--del 3", false), "unknown option --del; did you mean --delay?");
	assert_string_equal(parse("--del", false), "unknown option --del; did you mean --delay?");
	assert_string_equal(parse("--qu=1", false), "unknown option --qu; did you mean --quiet?");
}

static void errors_name_the_option(void **state)
{
	assert_string_equal(parse("a --dealy=3", false),
	                    "unknown option --dealy; did you mean --delay?");
	assert_string_equal(parse("--frobnicate", false),
	                    "unknown option --frobnicate; see --help");
	assert_string_equal(parse("--quiet -qxq", false), "unknown option -x; see --help");
	assert_string_equal(parse("-:", false), "unknown option -:; see --help");
	assert_string_equal(parse("--quiet=1", false), "--quiet takes no value");
	assert_string_equal(parse("-qd", false), "--delay needs a value: --delay S");
	assert_string_equal(parse("--sort", false), "--sort needs a value: --sort COLUMN");
	assert_string_equal(parse("-d -1", false),
	                    "--delay: '-1' is not a time, such as 2.5 (seconds) or 40ms");
}

static const char *peek(const char *line, const char *name)
{
	return options_peek(split(line), argv, tables, name);
}

static void peeking_tells_values_from_options_and_operands(void **state)
{
	assert_string_equal(peek("-qd 1 --unknown view trace", NULL), "view");
	assert_string_equal(peek("-q -- -view", NULL), "-view");
	assert_null(peek("--sort view", NULL));
	assert_string_equal(peek("--sort a trace --sort=b -d --sort c -- --sort d", "sort"), "b");
	assert_null(peek("trace --sort", "sort"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(values_come_in_every_form),
		cmocka_unit_test(options_follow_operands_whatever_the_environment),
		cmocka_unit_test(options_stop_at_the_program),
		cmocka_unit_test(abbreviations_are_refused_with_the_whole_name),
		cmocka_unit_test(errors_name_the_option),
		cmocka_unit_test(peeking_tells_values_from_options_and_operands),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
