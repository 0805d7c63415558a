/* How lines depend on "if" and "select". */
#include "formats/base/directive_text.h"
#include "formats/base/text.h"
#include "report/analysis/loops/loops.h"

static const char *keyword_of(const struct statement *statement)
{
	unsigned long label;

	return statement->is_directive ? "" : fortran_keyword(statement->text, &label);
}

static bool opens_branches(const char *word)
{
	const char *condition = after_word(word);

	return starts_with(word, "select") ||
	       (is_word(word, "if") && *condition == '(' &&
	        is_word(after_blanks(after_brackets(condition)), "then"));
}

bool closes_branches(const char *word)
{
	return is_one_of(word, "endif endselect") ||
	       (is_word(word, "end") && is_one_of(after_word(word), "if select"));
}

static bool exclude_in_fortran(const struct statement *first, const struct statement *last)
{
	unsigned depth = 0; /* of constructs that began after `first` */
	bool is_apart = false;

	for (const struct statement *at = first + 1; at <= last; at++) {
		const char *word = keyword_of(at);

		if (opens_branches(word))
			depth++;
		else if (closes_branches(word) && depth)
			depth--;
		else if (closes_branches(word))
			is_apart = false;
		else if (!depth && is_one_of(word, "else elseif case"))
			is_apart = true;
	}
	return is_apart;
}

/* An "else" belongs to the "if" around `first` unless another statement came between them. */
static bool exclude_in_c(const struct statement *first, const struct statement *last)
{
	uint32_t depth = first->depth;
	bool is_apart = false, has_left = false;

	for (const struct statement *at = first + 1; at <= last; at++) {
		if (at->depth > depth || at->is_directive)
			continue;
		has_left = (has_left && at->depth == depth) || !is_word(at->text, "else");
		is_apart = !has_left;
		depth = at->depth;
	}
	return is_apart;
}

static const struct statement *statement_from(const struct loops *file, uint32_t line)
{
	vec_each (statement, &file->statements)
		if (statement->last >= line)
			return statement;
	return NULL;
}

bool lines_exclude_each_other(const struct loops *file, uint32_t a, uint32_t b)
{
	const struct statement *first = statement_from(file, MIN(a, b));
	const struct statement *last = statement_from(file, MAX(a, b));

	return last && (file->is_fortran ? exclude_in_fortran : exclude_in_c)(first, last);
}

bool line_is_conditional(const struct loops *file, uint32_t from, uint32_t line)
{
	const struct statement *own = statement_from(file, line);
	uint32_t depth = own ? own->depth : 0, closed = 0;

	if (!own || is_one_of(file->is_fortran ? keyword_of(own) : own->text, "if else"))
		return own != NULL;
	for (const struct statement *at = own;
	     at > file->statements.items && (--at)->first > from;) {
		if (file->is_fortran && opens_branches(keyword_of(at)) && !closed--)
			return true;
		closed += file->is_fortran && closes_branches(keyword_of(at));
		if (at->depth < depth && is_one_of(at->text, "if else switch"))
			return true;
		depth = MIN(depth, at->depth);
	}
	return false;
}
