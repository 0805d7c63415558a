/* C++ names as the source spells them: no template arguments, parameters or ABI tags. */
#include <libiberty/demangle.h>
#include <string.h>

#include "formats/base/pool.h"
#include "formats/base/text.h"
#include "formats/names/names.h"

char *cxx_demangle(const char *symbol)
{
	return starts_with(symbol, "_Z") ? cplus_demangle_v3(symbol, DMGL_RET_DROP) : NULL;
}

/* The length of "operator<<" and the like, whose brackets do not pair up; 0 for other text. */
static size_t operator_length(const char *text)
{
	static const char *const signs[] = { "()", "[]", "<=>", "<<=", ">>=", "->*", "<<",
		                             ">>", "<=", ">=",  "->",  "<",   ">" };
	const size_t keyword = strlen("operator");

	if (!starts_with(text, "operator"))
		return 0;
	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (starts_with(text + keyword, signs[i]))
			return keyword + strlen(signs[i]);
	return 0;
}

/* The "::" that ends the first component of a qualified name, or the end of the text. */
static const char *component_end(const char *text)
{
	int angles = 0, others = 0;

	/* A conversion operator's type may itself be qualified. */
	if (starts_with(text, "operator "))
		return text + strlen(text);
	for (text += operator_length(text); *text; text++) {
		if (strchr("([{", *text))
			others++;
		else if (strchr(")]}", *text))
			others--;
		else if (!others && (*text == '<' || *text == '>'))
			angles += *text == '<' ? 1 : -1;
		else if (!others && angles <= 0 && starts_with(text, "::"))
			break;
	}
	return text;
}

static const char *bare_component(struct pool *pool, const char *text, const char *end)
{
	size_t length = operator_length(text);

	if (starts_with(text, "{lambda") || starts_with(text, "<lambda") || starts_with(text, "$_"))
		return pool_intern(pool, CXX_LAMBDA);
	if (!length)
		length = strcspn(text, starts_with(text, "operator ") ? "<(" : "<([{");
	return intern_part(pool, text,
	                   length < (size_t)(end - text) ? length : (size_t)(end - text));
}

const char *cxx_bare_name(struct pool *pool, const char *name)
{
	return bare_component(pool, name, name + strlen(name));
}

/* Returns whether the routine is a constructor or a destructor. */
static bool split_name(struct pool *pool, const char *text, struct source_name *out)
{
	const char *previous = "";

	out->name = out->scope = "";
	for (const char *end; *text; text = *end ? end + strlen("::") : end) {
		const char *part = bare_component(pool, text, end = component_end(text));

		if (!*part || (!strcmp(out->name, CXX_LAMBDA) && !strcmp(part, "operator()")))
			continue;
		previous = out->name;
		out->scope = name_qualified(pool, out->scope, previous);
		out->name = part;
	}
	return *out->name == '~' || !strcmp(out->name, previous);
}

void cxx_decode(struct pool *pool, const char *symbol, struct source_name *out)
{
	char *text = cxx_demangle(symbol), *signature = NULL;
	const char *thunk;
	bool has_variants;

	if (!text)
		return;
	thunk = strstr(text, "thunk to ");
	has_variants = split_name(pool, thunk ? thunk + strlen("thunk to ") : text, out);
	out->language = LANGUAGE_CXX;
	out->symbol = pool_intern(pool, symbol);
	if (strchr(text, '<') && strchr(text, '>'))
		out->symbol = name_qualified(pool, out->scope, out->name);
	else if (has_variants && (signature = cplus_demangle_v3(symbol, DMGL_PARAMS)))
		out->symbol = pool_intern(pool, signature);
	free(signature);
	free(text);
}
