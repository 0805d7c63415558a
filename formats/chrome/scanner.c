#include "formats/chrome/scanner.h"

#include <stdio.h>

/* Larger events are lost. An integer of so many digits always fits in 64 bits. */
enum { VALUE_BYTES_MAX = 1 << 22, INTEGER_DIGITS = 18, TITLE_BYTES_MAX = 1024 };

#define BLANKS " \t\r\n\xef\xbb\xbf" /* and the bytes of a byte-order mark */

enum ending { WHOLE, TORN, CUT };

/* The next byte, or EOF. */
static inline int peek(struct scanner *scanner)
{
	if (scanner->at == scanner->end) {
		size_t size = text_reader_read(scanner->reader, scanner->chunk, SCANNER_CHUNK);

		scanner->chunk[size] = '\0';
		scanner->at = scanner->chunk;
		scanner->end = scanner->chunk + size;
	}
	return scanner->at == scanner->end ? EOF : (unsigned char)*scanner->at;
}

/* The next byte that is none of those, or EOF. Zeros are holes left by a crash. */
static int peek_after(struct scanner *scanner, const char *bytes)
{
	int next;

	while ((next = peek(scanner)) != EOF && strchr(bytes, next))
		scanner->at++;
	return next;
}

/* Where a value goes. Once it is too long, no more is kept. */
struct copy {
	struct block *text;
	size_t start;
};

static bool is_too_long(const struct copy *copy)
{
	return copy->text->count - copy->start > VALUE_BYTES_MAX;
}

static inline void take(struct scanner *scanner, struct copy *copy, size_t length)
{
	if (!is_too_long(copy))
		block_append(copy->text, scanner->at, length);
	scanner->at += length;
}

/* A line end cannot be in a string, so it shows that a quote was lost. */
static enum ending take_string(struct scanner *scanner, struct copy *copy)
{
	take(scanner, copy, 1);
	for (int next; (next = peek(scanner)) != EOF;) {
		if (next == '\n' || !next)
			return TORN;
		take(scanner, copy,
		     next == '"' || next == '\\' ? 1 : strcspn(scanner->at, "\"\\\n"));
		if (next == '"')
			return WHOLE;
		if (next == '\\' && peek(scanner) != EOF)
			take(scanner, copy, 1);
	}
	return CUT;
}

static bool needs_quotes(const char *word, size_t length)
{
	for (size_t i = *word == '-'; i < length; i++)
		if (word[i] < '0' || word[i] > '9')
			return !strchr("tf", *word) && !(length == 4 && *word == 'n');
	return length > INTEGER_DIGITS;
}

static void take_word(struct scanner *scanner, struct copy *copy)
{
	struct block *text = copy->text;
	size_t start = text->count, length;

	take(scanner, copy, 1);
	do {
		length = peek(scanner) == EOF ? 0 : strcspn(scanner->at, ",}] \t\r\n\"{[:");
		take(scanner, copy, length);
	} while (length && scanner->at == scanner->end);
	length = text->count - start;
	if (is_too_long(copy) || !needs_quotes(text->items + start, length))
		return;
	block_reserve(text, 2);
	memmove(text->items + start + 1, text->items + start, length);
	text->items[start] = text->items[start + length + 1] = '"';
	text->count += 2;
}

/* An object in the place of an event's key shows that the event's end was lost. */
static enum ending take_value(struct scanner *scanner, struct copy *copy, bool is_event)
{
	size_t depth = 0;
	int previous = 0, next;

	do {
		enum ending ending = WHOLE;

		while ((next = peek(scanner)) == ' ' || next == '\n' || next == '\r' ||
		       next == '\t')
			scanner->at++;
		if (next == EOF)
			return CUT;
		if (is_event && next == '{' && depth == 1 && previous != ':')
			return TORN;
		if (next == '"') {
			ending = take_string(scanner, copy);
		} else if (next == '{' || next == '[' || next == '}' || next == ']' ||
		           next == ',' || next == ':') {
			depth += (next == '{' || next == '[') -
			         (depth && (next == '}' || next == ']'));
			take(scanner, copy, 1);
		} else {
			take_word(scanner, copy);
		}
		if (ending != WHOLE)
			return ending;
		previous = next;
	} while (depth);
	return is_too_long(copy) ? TORN : WHOLE;
}

/* Leaves nothing in the text unless the value is whole. */
static enum ending copy_value(struct scanner *scanner, struct block *text, bool is_event)
{
	struct copy copy = { text, text->count };
	enum ending ending = take_value(scanner, &copy, is_event);

	if (ending != WHOLE)
		text->count = copy.start;
	scanner->is_cut |= ending == CUT;
	return ending;
}

/*
 * Tools that are killed, and some that are not, leave a bare array without its end. After damage,
 * a bracket may be a part of the torn event, so only a further event gives a footing.
 */
static bool next_in_events(struct scanner *scanner, struct block *text, enum scanned *found)
{
	int next = peek_after(scanner, BLANKS ",");

	if (next == EOF || (next == ']' && !scanner->is_adrift)) {
		scanner->is_cut |= next == EOF && scanner->has_object && !scanner->is_adrift;
		scanner->place = next == ']' && scanner->has_object ? IN_OBJECT : AFTER_ALL;
		scanner->at += next == ']';
		return false;
	}
	if (next == '{') {
		scanner->is_adrift = copy_value(scanner, text, true) != WHOLE;
		*found = scanner->is_adrift ? SCANNED_DAMAGE : SCANNED_EVENT;
		return !scanner->is_cut;
	}
	scanner->at++;
	*found = SCANNED_DAMAGE;
	if (scanner->is_adrift)
		return false;
	return scanner->is_adrift = true;
}

static bool next_in_object(struct scanner *scanner, struct block *text, enum scanned *found)
{
	int next = peek_after(scanner, BLANKS ",");
	size_t start = text->count;

	if (next != '"' || copy_value(scanner, text, false) != WHOLE) {
		scanner->is_cut |= next == EOF;
		scanner->at += next == '}';
		scanner->place = AFTER_ALL;
		return false;
	}
	snprintf(scanner->key, sizeof(scanner->key), "%.*s", (int)(text->count - start - 2),
	         text->items + start + 1);
	text->count = start;
	if (peek_after(scanner, BLANKS ":") == '[' && !strcmp(scanner->key, "traceEvents")) {
		scanner->at++;
		scanner->place = IN_EVENTS;
		scanner->has_events = true;
		return false;
	}
	*found = SCANNED_MEMBER;
	return copy_value(scanner, text, false) == WHOLE;
}

/* Short lines above the JSON, such as a title or a Markdown fence, are passed over. */
static int peek_after_title(struct scanner *scanner)
{
	int next = peek_after(scanner, BLANKS);
	bool starts_line = true;

	for (size_t bytes = 0; next != EOF && !(starts_line && strchr("{[", next)); bytes++) {
		if (bytes == TITLE_BYTES_MAX)
			return EOF;
		starts_line = *scanner->at++ == '\n';
		next = starts_line ? peek_after(scanner, BLANKS) : peek(scanner);
	}
	return next;
}

enum scanned scanner_next(struct scanner *scanner, struct block *text)
{
	enum scanned found;

	if (scanner->place == BEFORE_ALL) {
		int first = peek_after_title(scanner);

		scanner->has_object = first == '{';
		scanner->place = first == '{' ? IN_OBJECT : first == '[' ? IN_EVENTS : AFTER_ALL;
		scanner->at += scanner->place != AFTER_ALL;
	}
	while (scanner->place != AFTER_ALL)
		if ((scanner->place == IN_EVENTS ? next_in_events : next_in_object)(scanner, text,
		                                                                    &found))
			return found;
	scanner->has_tail = peek_after(scanner, BLANKS) != EOF;
	return SCANNED_END;
}
