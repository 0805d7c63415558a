#include "formats/base/directive_text.h"

#include <ctype.h>

#include "formats/base/fortran_text.h"
#include "formats/base/text.h"

enum { BOTH_WAYS = ITEM_TO_DEVICE | ITEM_TO_HOST, NO_ITEMS = -1 };

static bool opens(char letter)
{
	return letter == '(' || letter == '[';
}

const char *after_brackets(const char *text)
{
	int depth = 0;

	do
		depth += opens(*text) - (*text == ')' || *text == ']');
	while (*++text && depth > 0);
	return text;
}

const char *next_token(const char *text)
{
	return opens(*text) ? after_brackets(text) : text + (word_length(text) ?: 1);
}

const char *find_clause(const char *directive, const char *clause)
{
	for (const char *at = directive; *at; at = next_token(at))
		if (is_word(at, clause))
			return after_word(at);
	return NULL;
}

const char *without_blanks(struct pool *pool, const char *text, const char *end)
{
	char *copy = mem_strndup(text, end - text), *to = copy;

	for (const char *from = copy; *from; from++)
		if (!isspace((unsigned char)*from))
			*to++ = *from;
	*to = '\0';
	return intern_owned(pool, copy);
}

struct text_list bracketed_list(struct pool *pool, const char *text)
{
	const char *end = opens(*text) ? after_brackets(text) - 1 : text, *start = text + 1;
	struct text_list list = { 0 };

	for (const char *at = start; at <= end; at = next_token(at)) {
		if (at < end && *at != ',')
			continue;
		vec_push(&list.all, without_blanks(pool, start, at));
		start = at + 1;
	}
	return list;
}

struct text_list arguments_of(struct pool *pool, const char *statement, const char *name)
{
	const char *found = NULL;

	for (const char *at = statement; (at = find_word(at, name)); at += strlen(name)) {
		if (*after_word(at) != '(')
			continue;
		if (found)
			return (struct text_list){ 0 };
		found = after_word(at);
	}
	return bracketed_list(pool, found ? found : "");
}

bool is_designator(const char *text)
{
	if (!isalpha((unsigned char)*text) && *text != '_')
		return false;
	for (; *text; text = starts_with(text, "->") ? text + 2 : next_token(text))
		if (!word_length(text) && !strchr("([%.", *text) && !starts_with(text, "->"))
			return false;
	return true;
}

/* Also for the type in a `map` clause. */
static int copies_of(const char *clause, bool is_update, bool is_openmp)
{
	if (is_one_of(clause, "copy pcopy present_or_copy map tofrom reduction"))
		return BOTH_WAYS;
	if (is_one_of(clause, "copyin pcopyin present_or_copyin to firstprivate") ||
	    (is_update && !is_openmp && is_word(clause, "device")))
		return ITEM_TO_DEVICE;
	if (is_one_of(clause, "copyout pcopyout present_or_copyout from") ||
	    (is_update && is_one_of(clause, "self host")))
		return ITEM_TO_HOST;
	return is_one_of(clause, "create pcreate present_or_create alloc") ? 0 : NO_ITEMS;
}

/* The colon that ends a clause's modifiers, or NULL. That of C++'s "::" is none. */
static const char *end_of_modifiers(const char *list, const char *end)
{
	for (const char *at = list; at < end; at = starts_with(at, "::") ? at + 2 : next_token(at))
		if (*at == ':' && at[1] != ':')
			return at;
	return NULL;
}

static bool add_clause(struct pool *pool, const char *clause, int copies,
                       struct clause_items *items)
{
	const char *open = after_word(clause), *end = after_brackets(open);
	const char *colon = end_of_modifiers(open + 1, end);
	struct text_list list;

	for (const char *at = open + 1; colon && at < colon; at = next_token(at)) {
		if (is_one_of(at, "mapper iterator"))
			return false;
		if (is_word(clause, "map") && is_one_of(at, "to from tofrom alloc release delete"))
			copies = copies_of(at, false, true);
	}
	if (colon)
		open = pool_format(pool, "(%.*s", (int)(end - colon - 1), colon + 1);
	list = bracketed_list(pool, open);
	vec_each (text, &list.all)
		if (copies != NO_ITEMS && **text)
			vec_push(&items->all,
			         (struct clause_item){ *text, copies,
			                               is_word(clause, "reduction") ? ITEM_REDUCED
			                               : is_word(clause, "firstprivate")
			                                       ? ITEM_PRIVATE
			                                       : ITEM_MAPPED });
	vec_free(&list.all);
	return true;
}

bool directive_items(struct pool *pool, const char *text, struct clause_items *items)
{
	bool is_update = find_clause(text, "update"),
	     is_openmp = is_word(after_blanks(text), "target");

	for (const char *at = text; *at; at = next_token(at)) {
		int copies = copies_of(at, is_update, is_openmp);

		if (copies != NO_ITEMS && *after_word(at) == '(' &&
		    !add_clause(pool, at, copies, items))
			return false;
	}
	return true;
}

/* C's sections may follow a subscript that stays, as in "rows[i][0:n]". */
const char *item_name(struct pool *pool, const char *item)
{
	const char *section = NULL, *last = NULL;

	for (const char *at = *item ? next_token(item) : item; *at; at = next_token(at)) {
		if (!opens(*at))
			section = last = NULL;
		else if (!section && memchr(at, ':', after_brackets(at) - at))
			section = at;
		else
			last = at;
	}
	return intern_part(pool, item, (section ?: last ?: strchr(item, '\0')) - item);
}
