#include "report/analysis/loops/array_syntax.h"

#include <ctype.h>

#include "formats/base/text.h"

#define REDUCTIONS "sum product maxval minval maxloc minloc count any all dot_product norm2"
#define REARRANGEMENTS "transpose reshape matmul cshift eoshift spread pack unpack"
#define ELEMENTALS                                                                                 \
	"abs sqrt cbrt exp log log10 sin cos tan asin acos atan atan2 sinh cosh tanh erf erfc "    \
	"gamma hypot pow real dble float int nint floor ceil ceiling cmplx conjg aimag max min "   \
	"mod modulo sign merge iand ior ieor"
#define C_ARRAY_CALLS                                                                              \
	"memcpy memmove memset copy copy_n fill fill_n transform for_each accumulate reduce "      \
	"inner_product transform_reduce"

static struct declaration declared(const struct spot *spot, const char *name)
{
	return declaration_of(spot->texts, spot->file, spot->statement,
	                      intern_part(spot->texts, name, word_length(name)));
}

bool is_elemental(struct pool *texts, const char *name)
{
	size_t length;

	name += starts_with(name, "std::") ? strlen("std::") : 0;
	length = word_length(name);
	if (!length || name[length] != '(')
		return false;
	/* Also dsqrt, fabs and sqrtf. */
	return is_one_of(name, ELEMENTALS) ||
	       (strchr("df", *name) && is_one_of(name + 1, ELEMENTALS)) ||
	       (name[length - 1] == 'f' &&
	        is_one_of(intern_part(texts, name, length - 1), ELEMENTALS));
}

static const char *inside_brackets(const struct spot *spot, const char *open)
{
	return intern_part(spot->texts, open + 1, MAX(after_brackets(open) - open - 2, 0));
}

static unsigned colons_in(const char *text)
{
	unsigned count = 0;

	for (const char *at = text; *at; at = next_token(at))
		count += *at == ':';
	return count;
}

bool is_array_valued(const struct spot *spot, const char *expression)
{
	for (const char *at = expression; *at; at = next_token(at)) {
		const char *next = at + word_length(at);
		bool is_array;

		if (*at == '(' && (colons_in(inside_brackets(spot, at)) ||
		                   (!(at > expression && word_length(at - 1)) &&
		                    is_array_valued(spot, inside_brackets(spot, at)))))
			return true;
		if (!isalpha((unsigned char)*at) ||
		    (at > expression && strchr("%.", at[-1]) && (at[-1] == '%' || *next == '.')))
			continue;
		is_array = *declared(spot, at).bounds;
		if (*next != '(' ? is_array
		                 : (!is_array && is_one_of(at, REARRANGEMENTS)) ||
		                           ((is_array || is_elemental(spot->texts, at)) &&
		                            is_array_valued(spot, inside_brackets(spot, next))))
			return true;
	}
	return false;
}

/* A section is contiguous if it has whole dimensions, then one range, and then single indices. */
static enum layout layout_of_section(const struct spot *spot, const char *open)
{
	struct text_list subscripts = bracketed_list(spot->texts, open);
	enum layout layout = LAYOUT_CONTIGUOUS, if_range = LAYOUT_CONTIGUOUS;

	vec_each (subscript, &subscripts.all) {
		unsigned colons = colons_in(*subscript);

		if (!colons && is_array_valued(spot, *subscript))
			layout = LAYOUT_EXPRESSION;
		else if (colons > 1 && !text_ends_with(*subscript, ":1"))
			layout = MAX(layout, LAYOUT_STRIDED);
		else if (colons)
			layout = MAX(layout, if_range);
		if (strcmp(*subscript, ":") != 0)
			if_range = MAX(if_range, colons ? LAYOUT_PARTIAL : LAYOUT_STRIDED);
	}
	vec_free(&subscripts.all);
	return layout;
}

static bool has_assumed_shape(const struct declaration *declaration)
{
	return text_ends_with(declaration->bounds, ":)") && !declaration->is_contiguous;
}

enum layout layout_of(const struct spot *spot, const char *argument)
{
	struct declaration base = declared(spot, argument);
	const char *last_part = argument;
	enum layout layout;

	if (!is_array_valued(spot, argument))
		return LAYOUT_CONTIGUOUS;
	if (!is_designator(argument) || (!*base.bounds && (is_one_of(argument, REARRANGEMENTS) ||
	                                                   is_elemental(spot->texts, argument))))
		return LAYOUT_EXPRESSION;
	for (const char *at = argument; *at; at = next_token(at))
		last_part = *at == '%' ? at + 1 : last_part;
	/* One component of each element of an array. */
	if (last_part > argument &&
	    is_array_valued(spot, intern_part(spot->texts, argument, last_part - argument - 1)))
		return LAYOUT_STRIDED;
	layout = layout_of_section(spot, after_word(last_part));
	return last_part == argument && has_assumed_shape(&base) ? MAX(layout, LAYOUT_UNKNOWN)
	                                                         : layout;
}

const char *action_of(const struct statement *statement)
{
	unsigned long label;
	const char *text = fortran_keyword(statement->text, &label);

	if (is_word(text, "if") && *after_word(text) == '(' && !is_fortran_assignment(text))
		return after_blanks(after_brackets(after_word(text)));
	return text;
}

bool calls_one_of(const char *text, const char *names)
{
	for (const char *at = text; *at; at += word_length(at) ?: 1)
		if (is_one_of(at, names) && *after_word(at) == '(')
			return true;
	return false;
}

bool uses_loop_variable(const struct spot *spot)
{
	return spot->statement->loop != TRACE_NONE &&
	       find_word(spot->statement->text,
	                 spot->file->all.items[spot->statement->loop].variable);
}

/* A name that the file does not declare, though it must, is a module's. With no subscripts and so
 * much time, an array. */
static bool may_be_imported_array(const struct spot *spot, const char *target)
{
	const struct definition *routine = definition_around(spot->file, spot->statement);

	if (!spot->file->has_implicit_none || strchr(target, '(') || uses_loop_variable(spot))
		return false;
	/* A function's header may be all that declares its result. */
	return strchr(target, '%') ||
	       (!declared(spot, target).name &&
	        !(routine && find_word(spot->file->statements.items[routine->begin].text, target)));
}

bool is_array_statement(const struct spot *spot)
{
	const char *text = spot->file->is_fortran ? action_of(spot->statement)
	                                          : spot->statement->text,
		   *target;

	if (!spot->file->is_fortran)
		return calls_one_of(text, C_ARRAY_CALLS);
	if (!is_fortran_assignment(text))
		return is_one_of(text, "where forall");
	target = without_blanks(spot->texts, text, after_designator(text, true));
	return is_array_valued(spot, target) || calls_one_of(text, REDUCTIONS) ||
	       may_be_imported_array(spot, target);
}

bool may_be_external_function(const struct spot *spot, const char *name)
{
	return !*declared(spot, name).bounds && !is_array_statement(spot) &&
	       !is_one_of(name, REDUCTIONS " " REARRANGEMENTS " " ELEMENTALS " " INQUIRIES) &&
	       is_fortran_assignment(action_of(spot->statement));
}

const char *array_reduction(const struct spot *spot)
{
	static const struct {
		const char *names, *operation;
	} rows[] = { { "sum dot_product count norm2", "+" },
		     { "maxval", "max" },
		     { "minval", "min" },
		     { "product", "*" },
		     { "any", ".or." },
		     { "all", ".and." } };
	const char *text = action_of(spot->statement), *target;

	if (!spot->file->is_fortran || *after_word(text) != '=')
		return NULL;
	target = intern_part(spot->texts, text, word_length(text));
	for (size_t i = 0; i < COUNT_OF(rows) && !is_array_valued(spot, target); i++)
		if (calls_one_of(text, rows[i].names))
			return pool_format(spot->texts, "reduction(%s:%s)", rows[i].operation,
			                   target);
	return NULL;
}

const char *overlapping_array(const struct spot *spot)
{
	const char *text = action_of(spot->statement), *target, *value, *name;

	if (!spot->file->is_fortran || !is_fortran_assignment(text) || !is_array_statement(spot))
		return NULL;
	value = after_designator(text, true);
	target = without_blanks(spot->texts, text, value);
	value = without_blanks(spot->texts, value + 1, strchr(value, '\0'));
	name = intern_part(spot->texts, target, strcspn(target, "("));
	for (const char *at = value; (at = strstr(at, name)); at++) {
		const char *use = intern_part(spot->texts, at, after_designator(at, true) - at);

		if ((at > value && (word_length(at - 1) || at[-1] == '%')) ||
		    strcspn(use, "(") != strlen(name))
			continue;
		if (use == target ? calls_one_of(value, REARRANGEMENTS)
		                  : strchr(use, ':') && strchr(target, ':'))
			return name;
	}
	return NULL;
}
