#include "report/analysis/advice/schedule.h"

#include <ctype.h>

#include "formats/base/directive_text.h"
#include "formats/base/text.h"
#include "report/analysis/profile/kernels.h"

#define KEYWORDS "if else endif enddo continue do for while"
#define INTRINSICS "abs dble float if int max merge min mod modulo real sign"

static const struct loop *loop_at(const struct construct *construct, uint32_t index)
{
	const struct loop *loop = index == TRACE_NONE ? NULL : &construct->file->all.items[index];

	return loop && loop->first > construct->items->last ? loop : NULL;
}

static bool is_loop_directive(const char *directive)
{
	return has_clause(directive, "loop distribute do for simd");
}

static bool begins_construct(const struct construct *construct, const char *directive)
{
	if (construct->file->is_openmp)
		return is_word(directive, "target") && !has_clause(directive, "data update");
	return starts_with(directive, "parallel") || starts_with(directive, "kernels") ||
	       starts_with(directive, "serial");
}

/* It ends with its block or its first loop or, in Fortran and unless it is combined, at its "end".
 */
static bool is_inside(const struct construct *construct, const struct statement *statement)
{
	const struct statement *head = construct->items;
	bool has_end = construct->is_fortran && !is_loop_directive(head->text);

	if (statement->is_directive &&
	    (begins_construct(construct, statement->text) ||
	     (starts_with(statement->text, "end") &&
	      begins_construct(construct, after_blanks(statement->text + strlen("end"))))))
		return false;
	if (head[1].depth > head->depth)
		return statement->depth > head->depth;
	if (statement->depth < head->depth)
		return false;
	if (has_end || statement[-1].loop == head->loop)
		return true;
	return statement->loop != head->loop && loop_at(construct, statement->loop);
}

const struct statement *construct_statement(const struct construct *construct, uint32_t line)
{
	const struct statement *found = NULL;

	/* Of several on one line, the deepest is the work. */
	vec_each (statement, construct)
		if (statement->first <= line && line <= statement->last &&
		    (!found || statement->loop + 1 > found->loop + 1 ||
		     (statement->loop == found->loop &&
		      strlen(statement->text) > strlen(found->text))))
			found = statement;
	return found;
}

char *construct_clause(const struct construct *construct, const char *clause)
{
	vec_each (statement, construct) {
		const char *found =
			statement->is_directive ? find_clause(statement->text, clause) : NULL;

		if (found && *found == '(' && found[1])
			return mem_strndup(found + 1, after_brackets(found) - found - 2);
	}
	return NULL;
}

char *construct_without(const struct construct *construct, const char *clauses)
{
	const char *at = construct->items ? construct->items->text : "";
	char *kept;

	vec_each (statement, construct)
		if (statement->is_directive && statement != construct->items)
			return NULL;
	if (!is_one_of(at, "parallel target") || !is_loop_directive(at))
		return NULL;
	for (kept = mem_strdup(""); *(at += strspn(at, " ,\t\r"));) {
		const char *next = after_blanks(at + word_length(at));
		const char *end = *next == '(' ? after_brackets(next) : at + (word_length(at) ?: 1);
		char *before = kept;

		if (!is_one_of(at, clauses)) {
			kept = mem_format("%s%s%.*s", before, *before ? " " : "", (int)(end - at),
			                  at);
			free(before);
		}
		at = end;
	}
	return kept;
}

static bool mentions(const char *text, const char *end, const char *variable)
{
	const char *found = find_word(text, variable);

	return found && found < end;
}

bool construct_names(const struct construct *construct, const char *clause, const char *variable)
{
	vec_each (statement, construct)
		for (const char *at = statement->text;
		     statement->is_directive && (at = find_clause(at, clause));)
			if (*at == '(' && mentions(at, after_brackets(at), variable))
				return true;
	return false;
}

/* The loop directive that governs a loop: its own, or one that collapses it. "" if none does. */
static const char *directive_over(const struct construct *construct, const struct loop *loop)
{
	for (long depth = 0; loop; loop = loop_at(construct, loop->parent), depth++) {
		const char *collapse = find_clause(loop->directive, "collapse");

		if (is_loop_directive(loop->directive))
			return !depth || (collapse &&
			                  depth < strtol(collapse + strcspn(collapse, "0123456789"),
			                                 NULL, 10))
			               ? loop->directive
			               : "";
	}
	return "";
}

static bool begins_loop(const struct construct *construct, const struct statement *statement)
{
	return statement < construct->items + construct->count && statement->loop != TRACE_NONE &&
	       construct->file->all.items[statement->loop].first == statement->first;
}

/* A lone name, with or without arguments, that is no keyword. */
static bool may_be_macro(const char *text)
{
	const char *rest = after_blanks(text + word_length(text));

	return !is_one_of(text, KEYWORDS) &&
	       !*after_blanks(*rest == '(' ? after_brackets(rest) : rest);
}

/* A loop directive with no loop to be seen after it, or that collapses a named number of them. */
static bool is_unclear_loop_directive(const char *text, bool precedes_loop)
{
	const char *collapse = find_clause(text, "collapse");

	if (starts_with(text, "end") || !is_loop_directive(text))
		return false;
	return !precedes_loop ||
	       (collapse && !isdigit((unsigned char)*after_blanks(collapse + !!*collapse)));
}

static bool is_in_doubt(const struct construct *construct)
{
	vec_each (statement, construct) {
		bool precedes_loop = begins_loop(construct, statement + 1);

		if (statement->branch > construct->items->first &&
		    (statement->is_directive || begins_loop(construct, statement)))
			return true;
		if (statement->is_directive &&
		    is_unclear_loop_directive(statement->text, precedes_loop))
			return true;
		if (!statement->is_directive && precedes_loop && may_be_macro(statement->text))
			return true;
	}
	return false;
}

struct construct construct_at(struct loop_finder *finder, const struct site *site)
{
	const struct routine *routine = &finder->profile->routines.items[site->routine];
	struct construct construct = { loops_near(finder, site->routine),
		                       .is_fortran = routine_is_fortran(routine) };

	if (strcmp(site->file, routine->file) != 0)
		return construct;
	vec_each (statement, &construct.file->statements) {
		if (construct.items && !is_inside(&construct, statement))
			break;
		if (!construct.items && statement->is_directive &&
		    begins_construct(&construct, statement->text) &&
		    statement->first <= site->line && site->line <= statement->last)
			construct.items = statement;
		construct.count += construct.items != NULL;
	}
	construct.is_from_gcc = kernel_is_from_gcc(site);
	construct.is_literal = construct.items &&
	                       (construct.is_from_gcc || construct.file->is_openmp) &&
	                       !starts_with(construct.items->text, "kernels");
	construct.is_in_doubt = is_in_doubt(&construct);
	return construct;
}

enum lanes lanes_of(const struct construct *construct, const struct statement *statement,
                    const struct loop **loop)
{
	const struct loop *innermost = loop_at(construct, statement->loop), *automatic = NULL;
	bool is_spread = false, is_free = false;

	if (construct->is_in_doubt)
		return LANES_UNKNOWN;
	for (*loop = innermost; *loop; *loop = loop_at(construct, (*loop)->parent)) {
		const char *directive = directive_over(construct, *loop);
		bool is_outer = has_clause(directive, "gang worker distribute do for");

		if (find_clause(directive, "tile"))
			return LANES_UNKNOWN;
		/* With OpenMP, GCC makes a warp of each thread, and other compilers a lane. */
		if (has_clause(directive, construct->is_from_gcc ? "vector simd" : "vector do for"))
			return LANES_SHARED;
		if (*directive && !is_outer && !has_clause(directive, "seq simd") && !automatic)
			automatic = *loop;
		is_spread |= is_outer;
		is_free |= !*directive && !automatic;
	}
	*loop = automatic ? automatic : innermost;
	if (is_free && !construct->is_literal)
		return LANES_UNKNOWN;
	return automatic ? LANES_SHARED : is_spread ? LANES_IDLE : LANES_UNKNOWN;
}

/* Whether the subscript moves by one element with the variable: it has it as a term of its own. */
static bool moves_with(const char *subscript, const char *end, const char *variable)
{
	char before = '+';

	for (const char *at = after_blanks(subscript); at < end; at = after_blanks(at)) {
		size_t length = word_length(at);
		const char *next = after_blanks(at + length);

		if (length && length == strlen(variable) && starts_with(at, variable) &&
		    strchr("+-", before) && (next >= end || strchr("+-", *next)))
			return true;
		before = *at;
		at = next_token(at);
	}
	return false;
}

struct reference {
	const char *start, *subscripts, *end;
	const char *fastest, *fastest_end; /* the subscript that runs along memory */
};

static bool next_reference(const char *text, bool is_fortran, struct reference *reference)
{
	const char *at = text;

	for (; *at; at += word_length(at) ?: 1)
		if (isalpha((unsigned char)*at) &&
		    *after_blanks(at + word_length(at)) == (is_fortran ? '(' : '[') &&
		    !(is_fortran && is_one_of(at, INTRINSICS)))
			break;
	if (!*at)
		return false;
	reference->start = at;
	reference->subscripts = at = after_blanks(at + word_length(at));
	do {
		reference->fastest = at + 1;
		reference->end = after_brackets(at);
		at = after_blanks(reference->end);
	} while (!is_fortran && *at == '[');
	for (at = reference->fastest; at < reference->end - 1 && *at != ',';)
		at = *at == '(' || *at == '[' ? after_brackets(at) : at + 1;
	reference->fastest_end = at;
	return true;
}

/* How many references run along memory with `loop` but not with `vector`, less the reverse. */
static int gain_of(const struct construct *construct, const struct statement *statement,
                   const struct loop *vector, const struct loop *loop, struct stride *stride)
{
	struct reference found = { .subscripts = statement->text };
	int gain = 0;

	while (next_reference(found.subscripts, construct->is_fortran, &found)) {
		bool is_along = moves_with(found.fastest, found.fastest_end, vector->variable);
		bool would_be = moves_with(found.fastest, found.fastest_end, loop->variable);

		if (is_along && !would_be && mentions(found.subscripts, found.end, loop->variable))
			gain--;
		if (is_along || !would_be ||
		    !mentions(found.subscripts, found.end, vector->variable))
			continue;
		gain++;
		if (!stride->reference)
			*stride = (struct stride){ found.start, found.end - found.start, loop };
	}
	return gain;
}

bool sums_over(const struct statement *statement, const struct loop *loop)
{
	return !mentions(statement->text, strchrnul(statement->text, '='), loop->variable);
}

bool find_stride(const struct construct *construct, const struct statement *statement,
                 const struct loop *vector, struct stride *stride)
{
	int best = 0;

	for (const struct loop *loop = loop_at(construct, statement->loop); loop;
	     loop = loop_at(construct, loop->parent)) {
		struct stride candidate = { 0 };
		int gain = loop == vector ? 0
		                          : gain_of(construct, statement, vector, loop, &candidate);

		if (gain > best) {
			best = gain;
			*stride = candidate;
		}
	}
	return best > 0;
}
