/* Routines as users type them. */
#include "formats/base/order.h"
#include "formats/base/text.h"
#include "formats/names/source_lines.h"
#include "report/analysis/profile/labels.h"

enum { CANDIDATES_MAX = 8 };

bool routine_is_fortran(const struct routine *routine)
{
	if (routine->language != LANGUAGE_UNKNOWN)
		return routine->language == LANGUAGE_FORTRAN;
	return path_is_fortran(routine->file);
}

/* Whether `typed` is the text, or the text without a C++ parameter list. */
static bool is_spelling(const struct routine *routine, const char *text, const char *typed)
{
	size_t length = strlen(typed);

	if ((routine_is_fortran(routine) ? strncasecmp : strncmp)(text, typed, length) != 0)
		return false;
	return !text[length] || text[length] == '(';
}

/* Outer scopes may be left off: Mesh::smooth for geo::Mesh::smooth. */
static bool is_scoped_name(const struct routine *routine, const char *typed)
{
	char *whole = mem_format("%s::%s", routine->scope, routine->name);
	bool found =
		is_spelling(routine, routine->name, typed) || is_spelling(routine, whole, typed);

	for (const char *gap = strstr(whole, "::"); gap && !found; gap = strstr(gap + 2, "::"))
		found = strstr(typed, "::") && is_spelling(routine, gap + 2, typed);
	free(whole);
	return found;
}

static bool is_ending(const struct routine *routine, const char *path, const char *typed)
{
	size_t length = strlen(path), wanted = strlen(typed);
	const char *ending = path + length - MIN(length, wanted);

	return wanted && (ending == path || ending[-1] == '/') &&
	       !(routine_is_fortran(routine) ? strcasecmp : strcmp)(ending, typed);
}

/* Whether it is the routine's line, or an ending of the path of its file or binary. */
static bool is_place(const struct routine *routine, const char *typed, size_t length)
{
	char *place = mem_strndup(typed, length), *rest;
	const char *path = place + (starts_with(place, "./") ? 2 : 0);
	bool found = (routine->line && strtoul(place, &rest, 10) == routine->line && !*rest) ||
	             is_ending(routine, routine->file, path) ||
	             is_ending(routine, routine->module, path);

	free(place);
	return found;
}

static bool is_called(const struct routine *routine, const char *typed)
{
	for (const char *colon = typed; !is_scoped_name(routine, typed); typed = ++colon) {
		/* A path may have colons of its own. */
		while ((colon = strchr(colon, ':')) && !is_place(routine, typed, colon - typed))
			colon++;
		if (!colon)
			return false;
	}
	return true;
}

/* A narrow table cuts the middle out of a label: advec_..kernel. */
static bool is_shortened(const char *label, const char *typed)
{
	for (const char *gap = strstr(typed, ".."); gap; gap = strstr(gap + 1, ".."))
		if (strlen(label) > strlen(typed) && !strncmp(label, typed, gap - typed) &&
		    text_ends_with(label, gap + 2))
			return true;
	return false;
}

static bool resembles(const struct routine *routine, const char *typed)
{
	const char *colon = strrchr(typed, ':');
	struct suggestion suggestion = { .typed = colon ? colon + 1 : typed };

	suggestion_offer(&suggestion, routine->name);
	return suggestion.best || strcasestr(routine->name, suggestion.typed);
}

static bool is_any(const struct routine *routine, const char *typed)
{
	return routine->role != REGION_PSEUDO;
}

struct candidates {
	size_t count;
	uint32_t first;
	char list[768];
};

static struct candidates find_candidates(const struct profile *profile, const char **labels,
                                         bool (*fits)(const struct routine *, const char *),
                                         const char *typed)
{
	struct candidates found = { 0 };

	for (uint32_t i = 0; i < profile->routines.count; i++) {
		size_t used = strlen(found.list);

		if (!fits(&profile->routines.items[i], typed) && !is_shortened(labels[i], typed))
			continue;
		if (!found.count++)
			found.first = i;
		if (found.count <= CANDIDATES_MAX + 1)
			snprintf(found.list + used, sizeof(found.list) - used, "%s%s",
			         used ? ", " : "",
			         found.count <= CANDIDATES_MAX ? labels[i] : "...");
	}
	return found;
}

static int explain_absence(const struct profile *profile, const char **labels, const char *name,
                           struct error *error)
{
	struct candidates similar = find_candidates(profile, labels, resembles, name);

	if (similar.count)
		return error_set(error, "no routine '%s' in this run; did you mean %s?", name,
		                 similar.list);
	return error_set(error, "no routine '%s' in this run; its routines are: %s", name,
	                 find_candidates(profile, labels, is_any, name).list);
}

int profile_find_routine(const struct profile *profile, const char *name, uint32_t *routine,
                         struct error *error)
{
	const char **labels = profile_labels(profile);
	struct candidates found = find_candidates(profile, labels, is_called, name);
	int failed = 0;

	/* A label is always accepted, even if it could also be read as another routine's name. */
	for (uint32_t i = 0; found.count != 1 && i < profile->routines.count; i++)
		if (!strcmp(labels[i], name))
			found = (struct candidates){ .count = 1, .first = i };
	*routine = found.first;
	if (found.count > 1)
		failed = error_set(error, "%zu routines are called '%s'; name one of: %s",
		                   found.count, name, found.list);
	else if (!found.count)
		failed = explain_absence(profile, labels, name, error);
	free(labels);
	return failed;
}
