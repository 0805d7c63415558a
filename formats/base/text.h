/* Small text helpers. Names from traces may hold any bytes, and are printed whatever the locale. */
#ifndef ACCPROF_BASE_TEXT_H
#define ACCPROF_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Returns the character at *text and steps over it. A byte that is not UTF-8 reads as U+FFFD. */
uint32_t text_next(const char **text);

/* A copy that is valid UTF-8. The caller frees it. */
char *text_valid(const char *text);

/* The same, with '?' for each character that could move the cursor or reorder a line. */
char *text_printable(const char *text);

/* The valid copy as a JSON string, quotes included. The caller frees it. */
char *text_json(const char *text);

/* The text as one word of a shell command. The caller frees it. */
char *text_shell_word(const char *text);

/* A path as one word of a shell command that is no option. The caller frees it. */
char *text_shell_path(const char *path);

/* The columns that the printable copy takes on a terminal. */
size_t text_width(const char *text);

/* The length in bytes of the longest start of the text that fits so many columns. */
size_t text_fit(const char *text, size_t columns);

bool text_ends_with(const char *text, const char *ending);

static inline bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static inline const char *file_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

#endif
