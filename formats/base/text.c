#include "formats/base/text.h"

#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unicode/utf8.h>
#include <wchar.h>

#include "formats/base/memory.h"

enum { REPLACEMENT = 0xfffd, GROWTH_MAX = sizeof("\\u0000") - 1 };

/* Not mbrtowc, which needs a UTF-8 locale to be installed and accepts codes beyond Unicode's. */
uint32_t text_next(const char **text)
{
	int32_t length = 0;
	UChar32 character;

	U8_NEXT(*text, length, -1, character);
	*text += character < 0 ? 1 : length;
	return character < 0 ? REPLACEMENT : character;
}

/* Controls, line separators, and the marks and overrides of writing direction. */
static bool is_unsafe(uint32_t c)
{
	return c < ' ' || (c >= 0x7f && c <= 0x9f) || c == 0x61c || c == 0x200e || c == 0x200f ||
	       (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

/* `replace` writes what stands for a character and returns its length, or 0 to keep it. */
static char *rewrite(const char *text, int (*replace)(char *to, uint32_t character))
{
	char *copy = mem_resize(NULL, strlen(text) + 1, GROWTH_MAX), *to = copy;

	while (*text) {
		const char *start = text;
		uint32_t character = text_next(&text);
		int replaced = replace ? replace(to, character) : 0;

		if (replaced)
			to += replaced;
		else if (character == REPLACEMENT)
			to = stpcpy(to, "\xef\xbf\xbd");
		else
			to = mempcpy(to, start, text - start);
	}
	*to = '\0';
	return mem_resize(copy, to - copy + 1, 1);
}

char *text_valid(const char *text)
{
	return rewrite(text, NULL);
}

static int replace_unsafe(char *to, uint32_t character)
{
	*to = '?';
	return is_unsafe(character);
}

char *text_printable(const char *text)
{
	return rewrite(text, replace_unsafe);
}

static int escape_for_json(char *to, uint32_t character)
{
	if (character == '"' || character == '\\')
		return sprintf(to, "\\%c", (int)character);
	return is_unsafe(character) ? sprintf(to, "\\u%04x", character) : 0;
}

char *text_json(const char *text)
{
	char *escaped = rewrite(text, escape_for_json), *quoted = mem_format("\"%s\"", escaped);

	free(escaped);
	return quoted;
}

static locale_t unicode;

static void load_unicode(void)
{
	unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", 0);
}

static size_t character_width(uint32_t character)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	locale_t previous;
	int width;

	if (character < 0x80 || is_unsafe(character))
		return 1;
	pthread_once(&once, load_unicode);
	if (!unicode) /* not installed; the user's own locale must not take its place */
		return 1;
	previous = uselocale(unicode);
	width = wcwidth(character);
	uselocale(previous);
	return width < 0 ? 1 : width;
}

size_t text_width(const char *text)
{
	size_t width = 0;

	while (*text)
		width += character_width(text_next(&text));
	return width;
}

size_t text_fit(const char *text, size_t columns)
{
	const char *end = text, *next = text;

	for (size_t width = 0; *next; end = next) {
		width += character_width(text_next(&next));
		if (width > columns)
			break;
	}
	return end - text;
}

bool text_ends_with(const char *text, const char *ending)
{
	size_t length = strlen(text), ending_length = strlen(ending);

	return length >= ending_length && !strcmp(text + length - ending_length, ending);
}

char *text_shell_word(const char *text)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./,:@%";
	char *word, *end;

	if (*text && !text[strspn(text, plain)])
		return mem_strdup(text);
	word = mem_zeroed(4 * strlen(text) + 3, 1);
	end = stpcpy(word, "'");
	for (; *text; text++)
		end = *text == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, text, 1);
	*end = '\'';
	return word;
}

char *text_shell_path(const char *path)
{
	char *word = text_shell_word(path),
	     *whole = mem_format("%s%s", *path == '-' ? "./" : "", word);

	free(word);
	return whole;
}
