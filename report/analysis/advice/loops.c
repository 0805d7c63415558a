/* Scans for keywords and brackets. It is no parser: a loop hidden in a macro is not seen. */
#include "report/analysis/advice/loops.h"

#include <ctype.h>
#include <string.h>

#include "report/analysis/source/source_text.h"

struct open_loop {
	size_t index;
	unsigned long end_mark; /* Fortran: the closing label, or 0. C: the depth of braces */
};

struct scan {
	struct loops *loops;
	VEC(struct open_loop) open;
	uint32_t line;
	unsigned long braces, parentheses;
	bool in_comment;
};

static void open_loop(struct scan *scan, unsigned long end_mark)
{
	vec_push(&scan->open, (struct open_loop){ scan->loops->all.count, end_mark });
	vec_push(&scan->loops->all, (struct loop){ scan->line, scan->line });
}

static void close_loop(struct scan *scan)
{
	scan->loops->all.items[scan->open.items[--scan->open.count].index].last = scan->line;
}

static void close_loops_marked(struct scan *scan, unsigned long end_mark)
{
	while (scan->open.count && vec_last(&scan->open)->end_mark == end_mark)
		close_loop(scan);
}

static const char *after_blanks(const char *text)
{
	return text + strspn(text, " \t\r");
}

static size_t word_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) || text[length] == '_')
		length++;
	return length;
}

static bool is_word(const char *text, const char *word)
{
	return word_length(text) == strlen(word) && !strncasecmp(text, word, strlen(word));
}

/* Comments need no care: their first word is never a keyword. */
static void scan_fortran(struct scan *scan, const char *text)
{
	char *after_label;
	unsigned long label =
		isdigit((unsigned char)*after_blanks(text)) ? strtoul(text, &after_label, 10) : 0;
	const char *word = after_blanks(label ? after_label : text);
	const char *next = after_blanks(word + word_length(word));

	if (*next == ':' && next[1] != ':') {
		word = after_blanks(next + 1);
		next = after_blanks(word + word_length(word));
	}
	if (label && scan->open.count && vec_last(&scan->open)->end_mark == label)
		close_loops_marked(scan, label);
	else if (is_word(word, "do") && *next != '=' && !strcasestr(next, "end do") &&
	         !strcasestr(next, "enddo"))
		open_loop(scan, strtoul(next, NULL, 10));
	else if (scan->open.count &&
	         (is_word(word, "enddo") || (is_word(word, "end") && is_word(next, "do"))))
		close_loop(scan);
}

static const char *after_literal(const char *text)
{
	char quote = *text++;

	while (*text && *text != quote)
		text += *text == '\\' && text[1] ? 2 : 1;
	return text + !!*text;
}

/* A loop ends with the first statement or block that ends at its own depth. */
static void scan_c_punctuation(struct scan *scan, char mark)
{
	scan->parentheses += (mark == '(') - (mark == ')' && scan->parentheses);
	scan->braces += (mark == '{') - (mark == '}' && scan->braces);
	if (!scan->parentheses && (mark == ';' || mark == '}'))
		close_loops_marked(scan, scan->braces);
}

static void scan_c(struct scan *scan, const char *text)
{
	if (!scan->in_comment && *after_blanks(text) == '#')
		return;
	while (*text && (scan->in_comment || strncmp(text, "//", 2) != 0)) {
		if (!strncmp(text, scan->in_comment ? "*/" : "/*", 2)) {
			scan->in_comment = !scan->in_comment;
			text += 2;
		} else if (scan->in_comment) {
			text++;
		} else if (*text == '"' || *text == '\'') {
			text = after_literal(text);
		} else if (word_length(text)) {
			if (islower((unsigned char)*text) &&
			    (is_word(text, "for") || is_word(text, "while") || is_word(text, "do")))
				open_loop(scan, scan->braces);
			text += word_length(text);
		} else {
			scan_c_punctuation(scan, *text++);
		}
	}
}

static void read_loops(struct loops *loops, const struct trace *trace,
                       const struct routine *routine)
{
	struct source_text text = source_text_read(trace, routine->file, NULL, SOURCE_TO_VIEW);
	bool is_fortran = routine_is_fortran(routine);
	struct scan scan = { .loops = loops };

	loops->known = text.path && !text.changed;
	for (scan.line = 1; loops->known && scan.line <= text.lines.count; scan.line++)
		(is_fortran ? scan_fortran : scan_c)(&scan, source_text_line(&text, scan.line));
	vec_free(&scan.open);
	source_text_free(&text);
}

const struct loops *loops_near(struct loop_finder *finder, uint32_t routine)
{
	const struct routine *described = &finder->profile->routines.items[routine];
	uint32_t file = pool_id(&finder->files, described->file);

	if (file == finder->by_file.count) {
		vec_extend(&finder->by_file, file + 1);
		if (*described->file)
			read_loops(vec_last(&finder->by_file), finder->profile->trace, described);
	}
	return &finder->by_file.items[file];
}

void loop_finder_free(struct loop_finder *finder)
{
	vec_each (loops, &finder->by_file)
		vec_free(&loops->all);
	vec_free(&finder->by_file);
	pool_free(&finder->files);
}
