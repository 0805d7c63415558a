/* Where the routines of a source file begin and end. */
#include "formats/base/text.h"
#include "report/analysis/loops/declarations.h"

static void define(struct loops *file, struct pool *texts, const char *name, uint32_t begin)
{
	const char *dummies = after_word(name);

	vec_push(&file->definitions,
	         (struct definition){ intern_part(texts, name, word_length(name)),
	                              *dummies == '(' ? dummies : "", begin,
	                              file->statements.count });
}

/* The name in a header, or NULL. */
static const char *fortran_header(const char *text)
{
	const char *name = find_clause(text, "subroutine") ?: find_clause(text, "function");

	name = is_word(text, "program") ? after_word(text) : name;
	return name && word_length(name) && !starts_with(text, "end") ? name : NULL;
}

static bool ends_fortran_definition(const char *text)
{
	const char *rest = starts_with(text, "end") ? after_blanks(text + strlen("end")) : NULL;

	return rest ? !*rest || is_one_of(rest, "subroutine function program")
	            : is_word(text, "contains");
}

static void find_in_fortran(struct loops *file, struct pool *texts)
{
	bool is_open = false, in_interface = false;

	for (uint32_t i = 0; i < file->statements.count; i++) {
		unsigned long label;
		const char *text = fortran_keyword(file->statements.items[i].text, &label);

		if (file->statements.items[i].is_directive || is_fortran_assignment(text))
			continue;
		if (find_clause(text, "interface") || is_word(text, "endinterface")) {
			in_interface = !starts_with(text, "end");
		} else if (!in_interface && !is_open && fortran_header(text)) {
			define(file, texts, fortran_header(text), i);
			is_open = true;
		} else if (!in_interface && is_open && ends_fortran_definition(text)) {
			vec_last(&file->definitions)->end = i;
			is_open = false;
		}
	}
}

/* The name before the first bracket, unless the statement is an initialisation. */
static const char *c_header(const char *text)
{
	for (const char *at = text; *at && *at != '='; at = next_token(at))
		if (word_length(at) && *after_word(at) == '(' && !is_word(at, "__attribute__"))
			return at;
	return NULL;
}

static void find_in_c(struct loops *file, struct pool *texts)
{
	const struct statement *statements = file->statements.items;

	for (uint32_t i = 0, end; i < file->statements.count; i = end) {
		const char *name = statements[i].is_directive ? NULL : c_header(statements[i].text);

		for (end = i + 1; name && end < file->statements.count &&
		                  statements[end].depth > statements[i].depth;)
			end++;
		if (end == i + 1)
			continue;
		define(file, texts, name, i);
		vec_last(&file->definitions)->end = end;
	}
}

void find_definitions(struct loops *file, struct pool *texts)
{
	(file->is_fortran ? find_in_fortran : find_in_c)(file, texts);
	for (size_t i = file->definitions.count; i-- > 0;)
		map_put(&file->definition_named, pool_id(texts, file->definitions.items[i].name),
		        i);
	find_variables(file, texts);
}

static const struct definition *definition_named(struct pool *texts, const struct loops *file,
                                                 const char *name)
{
	uint32_t index = map_get(&file->definition_named, pool_id(texts, name));

	return index == MAP_ABSENT ? NULL : &file->definitions.items[index];
}

/* Of namesakes, the one with the most time. */
static uint32_t routine_named(struct loop_finder *finder, const char *name)
{
	const struct profile *profile = finder->profile;

	if (!finder->routine_named.count)
		for (size_t i = profile->routines.count; i-- > 0;)
			map_put(&finder->routine_named,
			        pool_id(&finder->texts, profile->routines.items[i].name), i);
	return map_get(&finder->routine_named, pool_id(&finder->texts, name));
}

struct callee callee_named(struct loop_finder *finder, const struct loops *file, const char *name)
{
	uint32_t routine = routine_named(finder, name);
	struct callee callee = { file, NULL, routine != MAP_ABSENT };

	callee.definition = definition_named(&finder->texts, file, name);
	if (callee.definition || !callee.has_run ||
	    finder->profile->routines.items[routine].role != REGION_USER)
		return callee;
	callee.file = loops_near(finder, routine);
	if (callee.file->is_fortran == file->is_fortran)
		callee.definition = definition_named(&finder->texts, callee.file, name);
	return callee;
}
