/* Puts the names of a callee, and those of aliases, in terms of the loop's own routine. */
#include "formats/base/text.h"
#include "report/analysis/loops/body_scope.h"

void bind_name(struct scope *scope, const char *name, const char *text)
{
	if (strlen(text) <= LONGEST_SUBSTITUTE)
		map_put(&scope->bindings, pool_id(texts_of(scope), name),
		        pool_id(texts_of(scope), text));
}

static bool is_component_or_keyword(const struct scope *scope, const char *text, const char *word)
{
	const char *next = word + word_length(word);

	if (word == text)
		return false;
	if (scope->file->is_fortran)
		return word[-1] == '%' ||
		       (strchr("(,", word[-1]) && *next == '=' && next[1] != '=');
	return word[-1] == '.' || (word > text + 1 && starts_with(word - 2, "->"));
}

const char *translate(const struct scope *scope, const char *text, const char *end)
{
	struct pool *texts = texts_of(scope);
	VEC(char) result = { 0 };

	text = without_blanks(texts, text, end ?: strchr(text, '\0'));
	if (!scope->bindings.count)
		return text;
	for (const char *at = text; *at; at += word_length(at) ?: 1) {
		const char *word = intern_part(texts, at, word_length(at) ?: 1);
		uint32_t bound = map_get(&scope->bindings, pool_id(texts, word));

		if (bound != MAP_ABSENT && !is_component_or_keyword(scope, text, at))
			word = pool_text(texts, bound);
		while (*word)
			vec_push(&result, *word++);
	}
	vec_push(&result, '\0');
	return intern_owned(texts, result.items);
}

/* What a dummy or an alias stands for. A pointer that C gives "a+j*n" or "&a[j*n]" is "a[j*n]". */
const char *referent(struct pool *texts, const char *value, bool is_c_pointer)
{
	const char *end, *data;

	if (is_c_pointer && *value == '(' && word_length(after_brackets(value)))
		value = after_brackets(value);
	if (is_c_pointer && (data = strstr(value, ".data()")))
		value = pool_format(texts, "%.*s%s", (int)(data - value), value,
		                    data + strlen(".data()"));
	value += *value == '&' || *value == '*';
	end = after_designator(value, false);
	if (is_c_pointer && *end == '+')
		return pool_format(texts, "%.*s[%s]", (int)(end - value), value, end + 1);
	return is_designator(value) || !value[word_length(value)]
	               ? value
	               : pool_format(texts, "(%s)", value);
}

void declare_local(struct scope *scope, const char *name)
{
	const char *own = scope->callee
	                          ? pool_format(texts_of(scope), "%s_in_%s", name, scope->callee)
	                          : name;

	if (scope->callee)
		bind_name(scope, name, own);
	add_flags(scope->body, own, NAME_LOCAL);
}

static void read_declaration(struct scope *scope, const struct declaration *declared)
{
	struct pool *texts = texts_of(scope);
	const char *name = translate(scope, declared->name, NULL);
	const char *value = translate(scope, declared->value, NULL);

	if (declared->is_static) {
		map_remove(&scope->bindings, pool_id(texts, declared->name));
	} else if (scope->file->is_fortran && name != declared->name) {
		add_flags(scope->body, name, *declared->bounds ? NAME_ARRAY : 0);
	} else if (declared->is_pointer && *value && !strstr(value, "alloc(") &&
	           !starts_with(value, "new")) {
		bind_name(scope, declared->name, referent(texts, value, true));
	} else {
		declare_local(scope, declared->name);
		if (*value)
			note_assignment(scope,
			                pool_format(texts, "%s=%s",
			                            translate(scope, declared->name, NULL), value));
	}
}

bool read_as_declaration(struct scope *scope, const char *text)
{
	struct declarations found = { 0 };
	bool declares = read_declarations(texts_of(scope), text, scope->file->is_fortran, &found);

	vec_each (declared, &found.all)
		read_declaration(scope, declared);
	vec_free(&found.all);
	return declares;
}

/* "associate (x => a(:, j))", or a pointer assignment. */
void read_aliases(struct scope *scope, const char *list)
{
	struct text_list aliases = bracketed_list(texts_of(scope), list);

	vec_each (alias, &aliases.all)
		if (starts_with(after_word(*alias), "=>"))
			bind_name(scope, intern_part(texts_of(scope), *alias, word_length(*alias)),
			          referent(texts_of(scope),
			                   translate(scope, after_word(*alias) + 2, NULL), false));
	vec_free(&aliases.all);
}
