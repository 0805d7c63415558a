#include "report/analysis/loops/declarations.h"

#include <ctype.h>

#include "formats/base/text.h"

#define FORTRAN_TYPES "real integer double doubleprecision complex logical character type class"
#define FORTRAN_ATTRIBUTES "dimension common save parameter allocatable pointer contiguous"
#define C_STATEMENTS "return else goto case delete throw if for while switch do catch using typedef"

const char *after_designator(const char *text, bool is_fortran)
{
	for (text = after_word(text);;)
		if (*text == '(' || *text == '[')
			text = after_blanks(after_brackets(text));
		else if (*text == (is_fortran ? '%' : '.'))
			text = after_word(after_blanks(text + 1));
		else if (!is_fortran && (starts_with(text, "->") || starts_with(text, "::")))
			text = after_word(after_blanks(text + 2));
		else
			return text;
}

bool is_fortran_assignment(const char *statement)
{
	return word_length(statement) && *after_designator(statement, true) == '=';
}

static const char *next_comma(const char *text)
{
	while (*text && *text != ',')
		text = next_token(text);
	return text;
}

/* Each of "a(n) = 1, *b", with what `shared` says of them all. */
static void read_entities(struct pool *texts, const char *at, struct declaration shared,
                          bool is_fortran, struct declarations *found)
{
	for (const char *end; *at; at = end + !!*end) {
		struct declaration entity = shared;

		end = next_comma(at);
		at = after_blanks(at);
		if (*at == '/' && strchr(at + 1, '/')) /* the name of a common block */
			at = strchr(at + 1, '/') + 1;
		for (; at < end &&
		       (strchr(" \t*&(", *at) ||
		        (!is_fortran && is_one_of(at, "const restrict __restrict__ __restrict")));
		     at += word_length(at) ?: 1)
			entity.is_pointer |= *at == '*' || *at == '&';
		entity.name = intern_part(texts, at, word_length(at));
		at = after_word(at);
		if (*at == (is_fortran ? '(' : '['))
			entity.bounds = without_blanks(texts, at, after_brackets(at));
		while (at < end && *at != '=')
			at = next_token(at);
		if (at < end)
			entity.value = without_blanks(texts, at + 1, end);
		entity.is_static |= is_fortran && at < end;
		if (*entity.name)
			vec_push(&found->all, entity);
	}
}

/* After "real*8", "real(8)" or "double precision". */
static const char *after_fortran_type(const char *text)
{
	const char *at = after_word(text);

	if (is_word(text, "double"))
		return after_word(at);
	if (*at == '*')
		at = after_blanks(at + 1);
	if (*at == '(')
		return after_blanks(after_brackets(at));
	return after_blanks(at + strspn(at, "0123456789"));
}

static bool read_fortran(struct pool *texts, const char *text, struct declarations *found)
{
	bool has_type = is_one_of(text, FORTRAN_TYPES);
	const char *colons = strstr(text, "::"), *rest, *attributes, *bounds;
	struct declaration shared;

	if ((!has_type && !is_one_of(text, FORTRAN_ATTRIBUTES)) || is_fortran_assignment(text))
		return false;
	rest = has_type ? after_fortran_type(text) : after_word(text);
	attributes = intern_part(texts, text, (colons ?: rest) - text);
	bounds = colons ? find_clause(attributes, "dimension") : NULL;
	shared = (struct declaration){
		.type = has_type ? intern_part(texts, text, rest - text - (rest[-1] == ' ')) : "",
		.bounds = bounds && *bounds ? without_blanks(texts, bounds, after_brackets(bounds))
		                            : "",
		.value = "",
		.is_pointer = find_clause(attributes, "pointer"),
		.is_contiguous = find_clause(attributes, "contiguous") ||
		                 find_clause(attributes, "allocatable"),
		.is_constant = find_clause(attributes, "parameter"),
		.is_static = find_clause(attributes, "save") || is_word(text, "common"),
	};
	if (is_word(text, "parameter") && *rest == '(' && rest[1])
		rest = intern_part(texts, rest + 1, after_brackets(rest) - rest - 2);
	read_entities(texts, colons ? colons + 2 : rest, shared, true, found);
	return true;
}

static const char *after_template_arguments(const char *text)
{
	int depth = 0;

	if (*text != '<' || text[1] == '<')
		return text;
	do
		depth += (*text == '<') - (*text == '>');
	while (*++text && depth);
	return after_blanks(text);
}

/* In C only a declaration starts with two names in a row. Returns where its type ends, or NULL. */
static const char *after_c_type(const char *text)
{
	const char *at = text, *entity = NULL;

	if (!word_length(text) || is_one_of(text, C_STATEMENTS))
		return NULL;
	for (;;) {
		const char *end = after_template_arguments(after_word(at));

		at = end + strspn(end, " \t*&");
		if (starts_with(at, "::"))
			at = after_blanks(at + 2);
		else if (word_length(at))
			entity = entity && strchr("*&", *entity) ? entity : end;
		else if (starts_with(at, "(*") && *after_brackets(at) == '[')
			return at;
		else
			return entity;
	}
}

bool read_declarations(struct pool *texts, const char *statement, bool is_fortran,
                       struct declarations *found)
{
	const char *entities = is_fortran ? NULL : after_c_type(statement), *type;

	if (!entities)
		return is_fortran && read_fortran(texts, statement, found);
	type = intern_part(texts, statement, entities - statement);
	read_entities(texts, entities,
	              (struct declaration){ .type = "",
	                                    .bounds = "",
	                                    .value = "",
	                                    .is_constant = find_word(type, "const") ||
	                                                   find_word(type, "constexpr"),
	                                    .is_static = find_word(type, "static") ||
	                                                 find_word(type, "extern") },
	              false, found);
	return true;
}

/* Fortran may spread what it says of a variable over several statements. */
static void merge(struct declaration *sum, const struct declaration *term)
{
	sum->name = term->name;
	sum->type = *sum->type ? sum->type : term->type;
	sum->bounds = *sum->bounds ? sum->bounds : term->bounds;
	sum->value = *sum->value ? sum->value : term->value;
	sum->is_pointer |= term->is_pointer;
	sum->is_contiguous |= term->is_contiguous;
	sum->is_constant |= term->is_constant;
	sum->is_static |= term->is_static;
}

const struct definition *definition_around(const struct loops *file,
                                           const struct statement *statement)
{
	size_t index = statement - file->statements.items, low = 0, high = file->definitions.count;

	while (low < high) {
		size_t middle = (low + high) / 2;
		const struct definition *definition = &file->definitions.items[middle];

		if (index < definition->begin)
			high = middle;
		else if (index >= definition->end)
			low = middle + 1;
		else
			return definition;
	}
	return NULL;
}

void find_variables(struct loops *file, struct pool *texts)
{
	struct declarations found = { 0 };

	vec_each (statement, &file->statements) {
		found.all.count = 0;
		if (!statement->is_directive)
			read_declarations(texts, statement->text, file->is_fortran, &found);
		file->has_implicit_none |= is_word(statement->text, "implicit") &&
		                           is_word(after_word(statement->text), "none");
		vec_each (declaration, &found.all) {
			uint32_t name = pool_id(texts, declaration->name);

			vec_push(&file->variables,
			         (struct declared){ *declaration,
			                            definition_around(file, statement),
			                            statement - file->statements.items,
			                            map_get(&file->variable_named, name) });
			map_put(&file->variable_named, name, file->variables.count - 1);
		}
	}
	vec_free(&found.all);
}

static bool is_host(const struct loops *file, const struct definition *definition)
{
	return definition->end < file->statements.count &&
	       is_word(file->statements.items[definition->end].text, "contains");
}

struct declaration declaration_of(struct pool *texts, const struct loops *file,
                                  const struct statement *user, const char *name)
{
	struct declaration sum = { .type = "", .bounds = "", .value = "" };
	const struct definition *own = definition_around(file, user), *scope = NULL;

	for (uint32_t i = map_get(&file->variable_named, pool_id(texts, name)); i != MAP_ABSENT;
	     i = file->variables.items[i].previous) {
		const struct declared *at = &file->variables.items[i];

		if (sum.name && at->scope != scope)
			break;
		if (&file->statements.items[at->statement] >= user ||
		    (at->scope && at->scope != own && !is_host(file, at->scope)))
			continue;
		scope = at->scope;
		merge(&sum, &at->declaration);
	}
	return sum;
}

struct declarations dummies_of(struct pool *texts, const struct callee *callee)
{
	const char *list = callee->definition ? callee->definition->dummies : "";
	struct declaration unknown = { .name = "", .type = "", .bounds = "", .value = "" };
	struct declarations dummies = { 0 };

	list = *list && list[1] ? intern_part(texts, list + 1, after_brackets(list) - list - 2)
	                        : "";
	for (const char *end; *(list = after_blanks(list)); list = end + !!*end) {
		size_t count = dummies.all.count;
		const char *text = intern_part(texts, list, (end = next_comma(list)) - list);

		if (callee->file->is_fortran)
			unknown.name = intern_part(texts, text, word_length(text));
		else
			read_declarations(texts, text, false, &dummies);
		if (dummies.all.count == count)
			vec_push(&dummies.all, unknown);
	}
	return dummies;
}

size_t dummy_for(const struct declarations *dummies, size_t position, const char **argument)
{
	const char *keyword = *argument, *mark = after_word(keyword);

	if (mark == keyword || *mark != '=' || mark[1] == '=')
		return position;
	*argument = mark + 1;
	for (position = 0; position < dummies->all.count; position++)
		if (is_word(keyword, dummies->all.items[position].name))
			break;
	return position;
}
