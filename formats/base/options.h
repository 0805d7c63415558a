/* Command lines: one table gives the parser, --help, and the nearest option after a typo. */
#ifndef ACCPROF_BASE_OPTIONS_H
#define ACCPROF_BASE_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "formats/base/error.h"

/* A table ends with a zeroed row. */
struct option_spec {
	const char *name;  /* without the dashes */
	char letter;       /* or 0 */
	const char *value; /* its name in --help, or NULL if the option takes none */
	const char *help;  /* NULL leaves it to the man page */
	/* Returns 0, or -1 with what is wrong with the value, to follow the option's name. */
	int (*set)(void *field, const char *value, struct error *error);
	size_t offset; /* of the field in the settings */
};

struct option_table {
	const struct option_spec *options;
	void *settings;
};

/*
 * Parses argv[1...] against the tables, of which the last is zeroed. Moves the operands to
 * argv[0...], ends them with NULL, and returns their number, or -1. With `stop_at_operand`
 * everything from the first operand on is an operand. Long options cannot be abbreviated.
 */
int options_parse(int argc, char **argv, const struct option_table *tables, bool stop_at_operand,
                  struct error *error);

/*
 * For a command whose options depend on one of its words. Returns the last value of the option
 * `name`, or if `name` is NULL the first operand; NULL if there is none. Changes nothing, and
 * leaves errors to options_parse. The tables tell values from options, so pass all that may apply.
 */
const char *options_peek(int argc, char **argv, const struct option_table *tables,
                         const char *name);
void options_print(FILE *stream, const struct option_spec *options);

/* Setters, by the type of their field. */
int option_flag(void *field, const char *value, struct error *error);     /* bool */
int option_text(void *field, const char *value, struct error *error);     /* const char * */
int option_count(void *field, const char *value, struct error *error);    /* uint64_t, from 1 */
int option_number(void *field, const char *value, struct error *error);   /* double, from 0 */
int option_duration(void *field, const char *value, struct error *error); /* uint64_t ns: 2, 5ms */
int option_size(void *field, const char *value, struct error *error);     /* uint64_t: 512M */

/* Keeps the nearest of the candidates offered, if any is near enough to be a typo. */
struct suggestion {
	const char *typed, *best;
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);

#endif
