#include "formats/base/options.h"

#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "formats/base/vec.h"

enum { WORD_MAX = 64, HELP_COLUMN = 26 };

/* getopt_long returns OPERAND, a letter, or FIRST_LONG plus the index of a long option. */
enum { OPERAND = 1, FIRST_LONG = UCHAR_MAX + 1 };

struct binding {
	const struct option_spec *option;
	void *settings;
};

/* The tables in the form that getopt_long takes. `bindings` has the same indices as `names`. */
struct parser {
	VEC(char) letters;
	VEC(struct option) names;
	VEC(struct binding) bindings;
};

static size_t edit_distance(const char *a, const char *b)
{
	size_t row[WORD_MAX + 1], length = strnlen(b, WORD_MAX);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replaced = diagonal + (*a != b[j - 1]);

			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
	size_t length = strlen(suggestion->typed);
	bool is_prefix = length > 1 && !strncmp(candidate, suggestion->typed, length);
	size_t distance = is_prefix ? 1 : edit_distance(suggestion->typed, candidate);

	if (distance >= length || distance > 2 + length / 8)
		return;
	if (!suggestion->best || distance < suggestion->distance) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}

static struct parser parser_start(const struct option_table *tables)
{
	struct parser parser = { 0 };

	vec_push(&parser.letters, '-'); /* operands come in order, even with POSIXLY_CORRECT */
	vec_push(&parser.letters, ':'); /* errors are returned, not printed */
	for (const struct option_table *table = tables; table->options; table++) {
		for (const struct option_spec *option = table->options; option->name; option++) {
			vec_push(&parser.bindings, (struct binding){ option, table->settings });
			vec_push(&parser.names,
			         (struct option){ option->name, option->value != NULL, NULL,
			                          FIRST_LONG + parser.names.count });
			if (option->letter)
				vec_push(&parser.letters, option->letter);
			if (option->letter && option->value)
				vec_push(&parser.letters, ':');
		}
	}
	vec_push(&parser.letters, '\0');
	vec_push(&parser.names, (struct option){ 0 });
	optind = 0; /* makes getopt_long start afresh */
	return parser;
}

static void parser_free(struct parser *parser)
{
	vec_free(&parser->letters);
	vec_free(&parser->names);
	vec_free(&parser->bindings);
}

/* NULL for an option that is in no table. */
static const struct binding *find_binding(const struct parser *parser, int code)
{
	if (code >= FIRST_LONG)
		return &parser->bindings.items[code - FIRST_LONG];
	vec_each (binding, &parser->bindings)
		if (code && binding->option->letter == code)
			return binding;
	return NULL;
}

/* getopt_long accepts abbreviations. We do not: each new option could break a user's script. */
static int check_spelling(const struct parser *parser, const char *word, struct error *error)
{
	char name[WORD_MAX];
	struct suggestion nearest = { .typed = name };

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(word, "="), word);
	vec_each (binding, &parser->bindings) {
		if (!strcmp(binding->option->name, name))
			return 0;
		suggestion_offer(&nearest, binding->option->name);
	}
	if (nearest.best)
		return error_set(error, "unknown option --%s; did you mean --%s?", name,
		                 nearest.best);
	return error_set(error, "unknown option --%s; see --help", name);
}

/* `code` is what getopt_long made of `word`. After '?' or ':', optopt is the option at fault. */
static int apply(const struct parser *parser, const char *word, int code, struct error *error)
{
	const struct binding *found =
		find_binding(parser, code == '?' || code == ':' ? optopt : code);
	const struct option_spec *option = found ? found->option : NULL;
	struct error cause;

	if (word[1] == '-' && check_spelling(parser, word + 2, error))
		return -1;
	if (!option)
		return error_set(error, "unknown option -%c; see --help", optopt);
	if (code == '?')
		return error_set(error, "--%s takes no value", option->name);
	if (code == ':')
		return error_set(error, "--%s needs a value: --%s %s", option->name, option->name,
		                 option->value);
	if (option->set((char *)found->settings + option->offset, optarg, &cause))
		return error_set(error, "--%s: %s", option->name, cause.text);
	return 0;
}

static int next_code(const struct parser *parser, int argc, char **argv)
{
	return getopt_long(argc, argv, parser->letters.items, parser->names.items, NULL);
}

int options_parse(int argc, char **argv, const struct option_table *tables, bool stop_at_operand,
                  struct error *error)
{
	struct parser parser = parser_start(tables);
	int operands = 0, failed = 0;

	for (int at = 1, code; !failed && (code = next_code(&parser, argc, argv)) != -1;
	     at = optind) {
		if (code == OPERAND)
			argv[operands++] = optarg;
		else
			failed = apply(&parser, argv[at], code, error);
		if (operands && stop_at_operand)
			break;
	}
	parser_free(&parser);
	while (optind < argc)
		argv[operands++] = argv[optind++];
	argv[operands] = NULL;
	return failed ? -1 : operands;
}

const char *options_peek(int argc, char **argv, const struct option_table *tables, const char *name)
{
	struct parser parser = parser_start(tables);
	const char *value = NULL;
	int code;

	while ((code = next_code(&parser, argc, argv)) != -1 && (name || code != OPERAND))
		if (name && code >= FIRST_LONG &&
		    !strcmp(find_binding(&parser, code)->option->name, name))
			value = optarg;
	parser_free(&parser);
	if (name)
		return value;
	return code == OPERAND ? optarg : argv[MIN(optind, argc)]; /* what follows "--", or NULL */
}

void options_print(FILE *stream, const struct option_spec *options)
{
	for (const struct option_spec *option = options; option->name; option++) {
		int width;

		if (!option->help)
			continue;
		width = option->letter ? fprintf(stream, "  -%c, ", option->letter)
		                       : fprintf(stream, "      ");
		width += fprintf(stream, "--%s", option->name);
		if (option->value)
			width += fprintf(stream, " %s", option->value);
		fprintf(stream, "%*s%s\n", MAX(2, HELP_COLUMN - width), "", option->help);
	}
}

int option_flag(void *field, const char *value, struct error *error)
{
	*(bool *)field = true;
	return 0;
}

int option_text(void *field, const char *value, struct error *error)
{
	if (!*value) /* most likely a shell variable that is not set */
		return error_set(error, "the value is empty");
	*(const char **)field = value;
	return 0;
}

struct unit {
	const char *suffix;
	double scale;
};

/* A number from 0 with one of the suffixes, scaled; negative if the text is none. */
static double scaled_number(const char *text, const struct unit *units)
{
	char *end;
	double number = strtod(text, &end);

	for (; end != text && number >= 0 && units->suffix; units++)
		if (!strcasecmp(end, units->suffix) && number * units->scale < 0x1p63)
			return number * units->scale;
	return -1;
}

static const struct unit no_units[] = { { "", 1 }, { 0 } };

int option_count(void *field, const char *value, struct error *error)
{
	double number = scaled_number(value, no_units);

	if (number < 1 || number != floor(number))
		return error_set(error, "'%s' is not a whole number from 1", value);
	*(uint64_t *)field = number;
	return 0;
}

int option_number(void *field, const char *value, struct error *error)
{
	double number = scaled_number(value, no_units);

	if (number < 0)
		return error_set(error, "'%s' is not a number from 0, such as 2.5", value);
	*(double *)field = number;
	return 0;
}

int option_duration(void *field, const char *value, struct error *error)
{
	static const struct unit units[] = { { "", 1e9 },     { "s", 1e9 }, { "ms", 1e6 },
		                             { "us", 1e3 },   { "ns", 1 },  { "min", 60e9 },
		                             { "h", 3600e9 }, { 0 } };
	double number = scaled_number(value, units);

	if (number < 0)
		return error_set(error, "'%s' is not a time, such as 2.5 (seconds) or 40ms", value);
	*(uint64_t *)field = llround(number);
	return 0;
}

int option_size(void *field, const char *value, struct error *error)
{
	static const struct unit units[] = { { "", 1 },       { "K", 0x1p10 }, { "M", 0x1p20 },
		                             { "G", 0x1p30 }, { "T", 0x1p40 }, { 0 } };
	double number = scaled_number(value, units);

	if (number < 1)
		return error_set(error, "'%s' is not a size, such as 500M or 2G", value);
	*(uint64_t *)field = number;
	return 0;
}
