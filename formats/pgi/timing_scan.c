#include "formats/pgi/timing_scan.h"

#include <string.h>

/* The last word before `end`, which is moved to its start. */
static const char *word_before(const char *text, const char **end, size_t *length)
{
	const char *stop = *end;

	while (stop > text && strchr(" \t", stop[-1]))
		stop--;
	for (*end = stop; *end > text && !strchr(" \t", (*end)[-1]);)
		--*end;
	*length = stop - *end;
	return *end;
}

/* From the right, since a C++ name may hold blanks. */
bool timing_scan_routine(struct log_part *part, const char *text, struct timing_routine *routine)
{
	const char *end = strstr(text, "devicenum="), *at = end, *word, *name;
	size_t length;

	*routine = (struct timing_routine){ .thread = TIMING_NO_THREAD };
	if (!end || !scan_words(&at, "devicenum=") || !scan_u32(&at, &routine->device) || *at)
		return false;
	word = word_before(text, &end, &length);
	routine->device_type = log_text(part, word, length);
	word = at = word_before(text, &end, &length);
	if (scan_words(&at, "thread=") && scan_u32(&at, &routine->thread))
		word = word_before(text, &end, &length);
	routine->name = name = log_text(part, text, word + length - text);
	return length && !strpbrk(name, "/=") && !strstr(name, ": ") &&
	       (!strchr(name, ' ') || strchr(name, '('));
}

/* "reached 2 times", "launched 1 time" or "transfers: 3". PGI 13 says that copies are reached. */
static bool scan_entry_count(const char *at, uint64_t *count)
{
	if (scan_words(&at, "transfers:"))
		return scan_grouped(&at, count) && !*at;
	return (scan_words(&at, "reached") || scan_words(&at, "launched")) &&
	       scan_grouped(&at, count) && scan_words(&at, "time") && (!*at || !strcmp(at, "s"));
}

bool timing_scan_entry(const char *text, struct timing_entry *entry)
{
	const char *at = text;

	if (!scan_u32(&at, &entry->line) || !scan_words(&at, ":"))
		return false;
	if (scan_words(&at, "enter data") || scan_words(&at, "exit data")) {
		entry->kind = TIMING_DATA;
		return scan_entry_count(at, &entry->count);
	}
	for (entry->kind = 0; entry->kind < TIMING_KINDS; entry->kind++)
		if (scan_words(&at, timing_kind_name(entry->kind)))
			return scan_entry_count(at, &entry->count);
	return false;
}

static bool scan_shape(struct log_part *part, const char **at, const char *label,
                       const char **shape)
{
	size_t length;

	if (!scan_words(at, label) || !scan_words(at, "["))
		return false;
	length = strspn(*at, "0123456789x-");
	*shape = log_text(part, *at, length);
	*at += length;
	return length && scan_words(at, "]");
}

bool timing_scan_shapes(struct log_part *part, const char *text, const char **grid,
                        const char **block)
{
	return scan_shape(part, &text, "grid:", grid) && scan_shape(part, &text, "block:", block) &&
	       !*text;
}

static bool scan_figure(const char **at, const char *label, uint64_t *value)
{
	return scan_words(at, label) && scan_grouped(at, value);
}

bool timing_scan_times(const char *text, struct timing_times *times, uint64_t *average)
{
	times->known = true;
	return scan_figure(&text, "total=", &times->total) &&
	       scan_figure(&text, "max=", &times->max) && scan_figure(&text, "min=", &times->min) &&
	       scan_figure(&text, "avg=", average) && !*text;
}
