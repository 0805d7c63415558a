/* Routines as users type and read them. */
#include <string.h>

#include "report/analysis/profile/profile.h"

enum { CANDIDATES_MAX = 8 };

/* How much of a routine's identity a label gives. */
enum label_detail { LABEL_NAME, LABEL_SCOPE, LABEL_FILE, LABEL_LINE, LABEL_DETAILS };

static const char *origin_of(const struct routine *routine)
{
	return basename(*routine->file ? routine->file : routine->module);
}

static char *label_of(const struct routine *routine, enum label_detail detail)
{
	const char *scope = detail >= LABEL_SCOPE ? routine->scope : "";
	const char *origin = detail >= LABEL_FILE ? origin_of(routine) : "";
	char line[16] = "";

	if (detail == LABEL_LINE && routine->line)
		snprintf(line, sizeof(line), "%u:", routine->line);
	return mem_format("%s%s%s%s%s%s", origin, *origin ? ":" : "", line, scope,
	                  *scope ? "::" : "", routine->name);
}

const char **profile_labels(const struct profile *profile)
{
	size_t count = profile->routines.count;
	const char **labels = mem_zeroed(count, sizeof(*labels));
	bool *settled = mem_zeroed(count, sizeof(*settled));

	for (int detail = LABEL_NAME; detail < LABEL_DETAILS; detail++) {
		struct map holders = { 0 };

		for (size_t i = 0; i < count; i++) {
			char *label =
				settled[i] ? NULL : label_of(&profile->routines.items[i], detail);
			uint32_t rival;

			if (!label)
				continue;
			labels[i] = trace_text(profile->trace, label);
			free(label);
			rival = map_get(&holders, (uintptr_t)labels[i]);
			settled[i] = rival == MAP_ABSENT;
			if (settled[i])
				map_put(&holders, (uintptr_t)labels[i], i);
			else
				settled[rival] = false;
		}
		map_free(&holders);
	}
	free(settled);
	return labels;
}

bool routine_is_fortran(const struct routine *routine)
{
	const char *suffix = strrchr(basename(routine->file), '.');

	if (routine->language != LANGUAGE_UNKNOWN)
		return routine->language == LANGUAGE_FORTRAN;
	return suffix && (!strncasecmp(suffix, ".f", 2) || !strcasecmp(suffix, ".cuf"));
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
static bool is_spelling_of_end(const struct routine *routine, const char *label, const char *typed)
{
	for (const char *gap = strstr(label, "::"); gap; gap = strstr(gap + 2, "::"))
		if (strstr(typed, "::") && is_spelling(routine, gap + 2, typed))
			return true;
	return false;
}

static bool is_called(const struct routine *routine, const char *typed)
{
	char *in_file = mem_format("%s:%s", origin_of(routine), routine->name);
	bool found = is_spelling(routine, in_file, typed);

	for (int detail = LABEL_NAME; detail < LABEL_DETAILS && !found; detail++) {
		char *label = label_of(routine, detail);

		found = is_spelling(routine, label, typed) ||
		        is_spelling_of_end(routine, label, typed);
		free(label);
	}
	free(in_file);
	return found;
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

		if (!fits(&profile->routines.items[i], typed))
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

	/* A label is always accepted, even if it is also the bare name of a scoped routine. */
	for (uint32_t i = 0; found.count > 1 && i < profile->routines.count; i++)
		if (strchr(name, ':') && !strcmp(labels[i], name))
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
