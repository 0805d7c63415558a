#include "formats/names/source_lines.h"

#include <ctype.h>

#include "formats/base/order.h"
#include "formats/base/text.h"

bool path_is_fortran(const char *path)
{
	const char *suffix = strrchr(file_name(path), '.');

	return suffix && (!strncasecmp(suffix, ".f", 2) || !strcasecmp(suffix, ".cuf"));
}

/* Stores such as Nix, and reproducible builds, set the time of a binary to the year 1970. */
bool source_is_newer(struct timespec edited, struct timespec built)
{
	return built.tv_sec > 1 &&
	       (ORDER(edited.tv_sec, built.tv_sec) ?: ORDER(edited.tv_nsec, built.tv_nsec)) > 0;
}

/* In free form, a C in the first column may start a call or an assignment. */
static bool is_fixed_form_comment(const char *line)
{
	return tolower((unsigned char)line[0]) == 'c' && !isalnum((unsigned char)line[1]) &&
	       !strpbrk(line, "=(&");
}

bool line_holds_code(const char *line, bool is_fortran)
{
	const char *start = line ? line + strspn(line, " \t\f\r\n") : "";

	if (!*start)
		return false;
	if (!is_fortran)
		return !starts_with(start, "//");
	return (*start != '!' && !is_fixed_form_comment(line)) || strchr(start, '$');
}
