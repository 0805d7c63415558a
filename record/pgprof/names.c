/* File names with pgprof's patterns: %p, %h, %q{VAR} and %%. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "formats/base/memory.h"
#include "record/common/process_state.h"
#include "record/pgprof/log.h"

static bool names_rank(const char *variable)
{
	return (strstr(variable, "RANK") || strstr(variable, "PROCID")) &&
	       !strstr(variable, "LOCAL") && !strstr(variable, "NODE") &&
	       !strstr(variable, "RANKS");
}

/* *at is at the q of %q{VAR}, and is left at its brace. */
static int put_variable(FILE *text, const char **at, struct expanded_name *out, struct error *error)
{
	const char *end = strchr(*at, '}'), *value;
	char *variable;

	if ((*at)[1] != '{' || !end)
		return error_set(error, "%%q needs a variable in braces, as in %%q{SLURM_JOB_ID}");
	variable = mem_strndup(*at + 2, end - *at - 2);
	if ((value = getenv(variable)))
		fputs(value, text);
	else
		error_format(error, "%%q{%s} names a variable that is not set", variable);
	out->per_rank |= names_rank(variable);
	free(variable);
	*at = end;
	return value ? 0 : -1;
}

static int put_pattern(FILE *text, const char **at, struct expanded_name *out, struct error *error)
{
	switch (*++*at) {
	case 'p':
		fprintf(text, "%d", getpid());
		out->per_rank = true;
		return 0;
	case 'h':
		fputs(host_name(), text);
		out->per_host = true;
		return 0;
	case 'q':
		return put_variable(text, at, out, error);
	case '%':
		fputc('%', text);
		return 0;
	default:
		return error_set(error,
		                 "%%%.1s in a name means nothing; use %%p, %%h, %%q{VAR} or %%%%",
		                 *at);
	}
}

int name_expand(const char *pattern, struct expanded_name *out, struct error *error)
{
	size_t size;
	FILE *text = open_memstream(&out->text, &size);
	int result = text ? 0 : error_set(error, "out of memory");

	out->per_rank = out->per_host = false;
	for (const char *at = pattern; !result && *at; at++) {
		if (*at == '%')
			result = put_pattern(text, &at, out, error);
		else
			fputc(*at, text);
	}
	if (text)
		fclose(text);
	return result;
}
