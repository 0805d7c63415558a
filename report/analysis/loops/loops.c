/* Scans for keywords and brackets. It is no parser: a loop hidden in a macro is not seen. */
#include "report/analysis/loops/loops.h"

#include <ctype.h>

#include "formats/base/directive_text.h"
#include "formats/base/text.h"
#include "report/analysis/source/source_text.h"

struct open_loop {
	size_t index;
	unsigned long end_mark; /* Fortran: the closing label, or 0. C: the depth of braces */
};

struct scan {
	struct loops *loops;
	struct pool *texts;
	VEC(struct open_loop) open;
	VEC(uint32_t) branches; /* the lines of the open #if */
	VEC(char) text;         /* of the statement so far */
	uint32_t branch;
	uint32_t line, first, last; /* the line being read; those of that statement */
	uint32_t head;              /* the first line of the directives just read, or 0 */
	bool is_directive, is_openmp, is_continued;
	VEC(uint32_t)
	loop_of_if; /* by the depth of braces: 1 more than the loop of the latest "if" */
	unsigned long braces, parentheses;
	bool in_comment, in_header;
	struct fortran_scan fortran;
	VEC(uint32_t) branch_by_line; /* a statement of Fortran is seen only after its end */
};

static uint32_t innermost(const struct scan *scan)
{
	return scan->open.count ? vec_last(&scan->open)->index : TRACE_NONE;
}

/* `variable` starts with its name. */
static void open_loop(struct scan *scan, unsigned long end_mark, const char *variable)
{
	const struct statement *before =
		scan->loops->statements.count ? vec_last(&scan->loops->statements) : NULL;
	struct loop loop = { .first = scan->first,
		             .last = scan->last,
		             .parent = innermost(scan),
		             .variable = intern_part(scan->texts, variable, word_length(variable)),
		             .directive = before && before->is_directive ? before->text : "",
		             .head = scan->head ?: scan->first,
		             .begin = scan->loops->statements.count,
		             .end = scan->loops->statements.count + 1 };

	vec_push(&scan->open, (struct open_loop){ scan->loops->all.count, end_mark });
	vec_push(&scan->loops->all, loop);
}

static void close_loop(struct scan *scan)
{
	struct loop *loop = &scan->loops->all.items[scan->open.items[--scan->open.count].index];

	loop->last = scan->last;
	loop->end = scan->loops->statements.count;
}

static void close_loops_marked(struct scan *scan, unsigned long end_mark)
{
	while (scan->open.count && vec_last(&scan->open)->end_mark == end_mark)
		close_loop(scan);
}

static uint32_t open_branch(const struct scan *scan)
{
	return scan->branches.count ? *vec_last(&scan->branches) : 0;
}

static void append(struct scan *scan, char letter)
{
	bool is_blank = isspace((unsigned char)letter);

	if (!scan->text.count && is_blank)
		return;
	if (!scan->text.count) {
		scan->first = scan->line;
		scan->branch = open_branch(scan);
	}
	if (!is_blank)
		scan->last = scan->line;
	vec_push(&scan->text, letter);
}

/* The statement so far, which is then over. */
static const char *take_text(struct scan *scan)
{
	const char *text = scan->text.count
	                           ? intern_part(scan->texts, scan->text.items, scan->text.count)
	                           : "";

	scan->text.count = 0;
	return text;
}

static void add_statement(struct scan *scan, const char *text)
{
	struct statement statement = {
		scan->first,  scan->last, innermost(scan),    scan->branch,
		scan->braces, text,       scan->is_directive, scan->is_openmp
	};

	if (!*text)
		return;
	if (scan->is_directive)
		vec_push(&scan->loops->directives, statement);
	if (!scan->is_directive || scan->is_openmp == scan->loops->is_openmp)
		vec_push(&scan->loops->statements, statement);
	scan->head =
		scan->is_directive && !starts_with(text, "end") ? scan->head ?: scan->first : 0;
}

/* Which branch was compiled is not known, so all are read. `text` follows the '#'. */
static void follow_branches(struct scan *scan, const char *text)
{
	if (starts_with(after_blanks(text), "if"))
		vec_push(&scan->branches, scan->line);
	else if (starts_with(after_blanks(text), "endif") && scan->branches.count)
		scan->branches.count--;
}

/* What follows the keyword of a DO statement, or NULL. Fixed form allows "do10i=1,n". */
static const char *after_do(const char *word)
{
	if (is_one_of(word, "do dowhile doconcurrent"))
		return *after_word(word) == '=' ? NULL : after_blanks(word + strlen("do"));
	if (!starts_with(word, "do") || *after_word(word) != '=')
		return NULL;
	for (const char *at = word; *at; at = next_token(at))
		if (*at == ',')
			return word + strlen("do");
	return NULL;
}

static void take_fortran_statement(void *user, const struct fortran_statement *statement)
{
	struct scan *scan = user;
	unsigned long label, end_mark;
	const char *word = fortran_keyword(statement->text, &label), *next = after_word(word);
	char *after_label;

	scan->first = statement->first;
	scan->last = statement->last;
	scan->branch = scan->branch_by_line.items[statement->first];
	scan->is_directive = statement->kind != STATEMENT_CODE;
	scan->is_openmp = statement->kind == STATEMENT_OPENMP;
	if (!scan->is_directive && after_do(word)) {
		end_mark = strtoul(after_do(word), &after_label, 10);
		next = after_label + strspn(after_label, " \t,");
		open_loop(scan, end_mark, *after_word(next) == '=' ? next : "");
	}
	add_statement(scan, pool_intern(scan->texts, statement->text));
	if (scan->is_directive || !scan->open.count)
		return;
	if (label && vec_last(&scan->open)->end_mark == label)
		close_loops_marked(scan, label);
	else if (is_word(word, "enddo") || (is_word(word, "end") && is_word(next, "do")))
		close_loop(scan);
}

static void scan_fortran(struct scan *scan, const char *line)
{
	if (*line == '#')
		follow_branches(scan, line + 1);
	vec_extend(&scan->branch_by_line, scan->line + 1);
	*vec_last(&scan->branch_by_line) = open_branch(scan);
	fortran_scan_line(&scan->fortran, line);
}

static const char *after_literal(const char *text)
{
	char quote = *text++;

	while (*text && *text != quote)
		text += *text == '\\' && text[1] ? 2 : 1;
	return text + !!*text;
}

/* The name before the first '=' of "for (int i = 0; ...)". */
static const char *counter_of(const char *header)
{
	for (const char *at = header; *at && *at != ';'; at += word_length(at) ?: 1)
		if (word_length(at) && *after_word(at) == '=')
			return at;
	return "";
}

static void end_c_statement(struct scan *scan)
{
	const char *text = take_text(scan);

	if (scan->in_header)
		open_loop(scan, scan->braces, is_word(text, "for") ? counter_of(text) : "");
	scan->in_header = false;
	add_statement(scan, text);
}

/* A loop ends with the first statement or block that ends at its own depth. */
static void scan_c_punctuation(struct scan *scan, char mark)
{
	bool ends = !scan->parentheses && strchr(";{}", mark);

	scan->parentheses += (mark == '(') - (mark == ')' && scan->parentheses);
	if (!ends)
		append(scan, mark);
	if (ends || (scan->in_header && mark == ')' && !scan->parentheses))
		end_c_statement(scan);
	scan->braces += (mark == '{') - (mark == '}' && scan->braces);
	if (ends && mark != '{') {
		scan->last = scan->line;
		close_loops_marked(scan, scan->braces);
	}
}

/* A loop without braces seemed to end with the first branch of its "if". */
static void reopen_loops(struct scan *scan, uint32_t index)
{
	if (index == TRACE_NONE || index + 1 <= innermost(scan) + 1)
		return;
	reopen_loops(scan, scan->loops->all.items[index].parent);
	vec_push(&scan->open, (struct open_loop){ index, scan->braces });
}

static void follow_if(struct scan *scan, const char *word)
{
	if (is_word(word, "if")) {
		vec_extend(&scan->loop_of_if, scan->braces + 1);
		scan->loop_of_if.items[scan->braces] = innermost(scan) + 1;
	} else if (is_word(word, "else") && scan->braces < scan->loop_of_if.count) {
		reopen_loops(scan, scan->loop_of_if.items[scan->braces] - 1);
		scan->loop_of_if.items[scan->braces] = 0;
	}
}

static const char *scan_c_word(struct scan *scan, const char *text)
{
	const char *end = text + word_length(text);
	bool is_do = is_word(text, "do");

	follow_if(scan, text);
	if (!scan->parentheses && (is_do || is_word(text, "for") || is_word(text, "while"))) {
		end_c_statement(scan);
		scan->in_header = true;
	}
	while (text < end)
		append(scan, *text++);
	if (is_do)
		end_c_statement(scan);
	return end;
}

/* The rest of a line that starts with '#', or that continues one. */
static void scan_preprocessor(struct scan *scan, const char *text)
{
	const char *backslash = strrchr(text, '\\');

	if (!scan->is_continued)
		follow_branches(scan, text);
	if (!scan->is_continued && is_word(text, "pragma") &&
	    is_one_of(after_word(text), "omp acc")) {
		end_c_statement(scan);
		scan->is_directive = true;
		scan->is_openmp = is_word(after_word(text), "omp");
		text = after_word(after_word(text));
	}
	scan->is_continued = backslash && !*after_blanks(backslash + 1);
	if (!scan->is_directive)
		return;
	for (; *text && text != backslash && !starts_with(text, "//"); text++) {
		const char *end = starts_with(text, "/*") ? strstr(text + 2, "*/") : text;

		if (!end)
			break;
		append(scan, end == text ? *text : ' ');
		text = end + (end != text);
	}
	append(scan, ' ');
	if (!scan->is_continued) {
		end_c_statement(scan);
		scan->is_directive = false;
	}
}

static void scan_c(struct scan *scan, const char *text)
{
	if (scan->is_continued || (!scan->in_comment && *after_blanks(text) == '#')) {
		scan_preprocessor(scan,
		                  scan->is_continued ? text : after_blanks(after_blanks(text) + 1));
		return;
	}
	while (*text && (scan->in_comment || strncmp(text, "//", 2) != 0)) {
		if (!strncmp(text, scan->in_comment ? "*/" : "/*", 2)) {
			scan->in_comment = !scan->in_comment;
			text += 2;
		} else if (scan->in_comment) {
			text++;
		} else if (*text == '"' || *text == '\'') {
			text = after_literal(text);
		} else if (word_length(text)) {
			text = scan_c_word(scan, text);
		} else {
			scan_c_punctuation(scan, *text++);
		}
	}
	append(scan, ' ');
}

void scan_loops(struct loops *file, const struct source_text *text, bool is_fixed_form,
                struct pool *texts)
{
	struct scan scan = { .loops = file,
		             .texts = texts,
		             .fortran = { .is_fixed_form = is_fixed_form,
		                          .visit = take_fortran_statement,
		                          .user = &scan } };

	for (scan.line = 1; scan.line <= text->lines.count; scan.line++)
		(file->is_fortran ? scan_fortran : scan_c)(&scan,
		                                           source_text_line(text, scan.line));
	fortran_scan_end(&scan.fortran);
	vec_free(&scan.branch_by_line);
	vec_free(&scan.loop_of_if);
	vec_free(&scan.open);
	vec_free(&scan.text);
	vec_free(&scan.branches);
}
