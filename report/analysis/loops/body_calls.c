/* Follows the calls in a loop into their callees. */
#include "formats/base/text.h"
#include "report/analysis/loops/body_scope.h"

/* These bound the work on a loop that holds a whole program. */
enum { MOST_STATEMENTS = 20000, MOST_CALL_DEPTH = 8 };

/* The last name of a designator. */
static const char *called_name(const char *designator)
{
	const char *name = designator;

	for (const char *at = designator; *at; at = next_token(at))
		name = word_length(at) ? at : name;
	return name;
}

static void bind_arguments(struct scope *inner, const struct callee *callee, const char *call)
{
	struct pool *texts = texts_of(inner);
	const char *name = called_name(call);
	struct text_list arguments = bracketed_list(texts, after_word(name));
	struct declarations dummies = dummies_of(texts, callee);
	bool is_fortran = callee->file->is_fortran;
	size_t position = is_fortran && name > call && dummies.all.count;

	declare_local(inner, callee->definition->name);
	vec_each (dummy, &dummies.all)
		declare_local(inner, dummy->name);
	if (position) /* a type-bound procedure gets its object first */
		bind_name(inner, dummies.all.items->name,
		          intern_part(texts, call, name - call - 1));
	vec_each (argument, &arguments.all) {
		size_t index = dummy_for(&dummies, position++, argument);
		const struct declaration *dummy =
			index < dummies.all.count ? &dummies.all.items[index] : NULL;

		if (dummy && **argument)
			bind_name(inner, dummy->name,
			          referent(texts, *argument,
			                   !is_fortran && (dummy->is_pointer || *dummy->bounds)));
	}
	vec_free(&arguments.all);
	vec_free(&dummies.all);
}

const char *through_accessor(struct scope *scope, const char *designator)
{
	const char *at = called_name(designator), *element;
	struct scope inner = { .body = scope->body,
		               .file = scope->file,
		               .callee = intern_part(texts_of(scope), at, word_length(at)) };
	struct callee callee;

	if (scope->file->is_fortran || *after_word(at) != '(')
		return designator;
	callee = callee_named(scope->body->finder, scope->file, inner.callee);
	if (!callee.definition || callee.definition->end != callee.definition->begin + 2)
		return designator;
	element = callee.file->statements.items[callee.definition->begin + 1].text;
	if (!is_word(element, "return") || !strchr(element, '[') ||
	    *after_designator(after_word(element), false))
		return designator;
	bind_arguments(&inner, &callee, designator);
	element = translate(&inner, after_word(element), NULL);
	map_free(&inner.bindings);
	return pool_format(texts_of(scope), "%.*s%s", (int)(at - designator), designator, element);
}

static bool may_enter(const struct scope *scope, const char *name)
{
	size_t depth = 0;

	for (const struct scope *outer = scope; outer; outer = outer->caller, depth++)
		if (outer->callee == name)
			return false;
	return depth <= MOST_CALL_DEPTH &&
	       scope->body->statements_read <
	               (*scope->body->variable ? MOST_STATEMENTS : MOST_PLAIN_STATEMENTS);
}

static bool enter_callee(struct scope *scope, const char *call)
{
	struct loop_body *body = scope->body;
	const char *at = called_name(call),
		   *name = intern_part(texts_of(scope), at, word_length(at));
	struct callee callee = callee_named(body->finder, scope->file, name);
	struct scope inner = { .body = body,
		               .file = callee.file,
		               .callee = name,
		               .caller = scope,
		               .inner_loop = scope->inner_loop,
		               .condition = "" };

	/* The members that a method names are those of its object. */
	if (!callee.definition || !may_enter(scope, name) ||
	    (!scope->file->is_fortran &&
	     flags_in(body, intern_part(texts_of(scope), call, at - call)) & NAME_VARIES))
		return false;
	vec_push(&body->callees, name);
	bind_arguments(&inner, &callee, call);
	read_statements(&inner, callee.definition->begin + 1, callee.definition->end);
	map_free(&inner.bindings);
	return true;
}

/* A callee without source may write whatever part of an array it is given. False if it gets none.
 */
static bool note_own_parts(struct scope *scope, const char *call)
{
	struct loop_body *body = scope->body;
	struct pool *texts = texts_of(scope);
	const char *at = called_name(call);
	struct text_list arguments = bracketed_list(texts, after_word(at));
	bool gets_part = false;

	if (at > call)
		vec_push(&arguments.all, intern_part(texts, call, at - call - 1 - (at[-1] == '>')));
	vec_each (argument, &arguments.all) {
		const char *part = referent(texts, *argument, false);
		bool is_element = body->is_over_elements && is_word(part, body->variable);

		if (!is_designator(part) || !(is_element || strpbrk(part, "([")) ||
		    !(flags_in(body, part) & NAME_VARIES))
			continue;
		note_reads(scope, part);
		note_write(scope, part, NULL);
		gets_part = true;
	}
	vec_free(&arguments.all);
	return gets_part;
}

static bool has_run(const struct scope *scope, const char *name)
{
	return callee_named(scope->body->finder, scope->file,
	                    intern_part(texts_of(scope), name, word_length(name)))
	        .has_run;
}

/* One that has no samples does little, and passes if it gets anything of the iteration's. */
static void guess_at_call(struct scope *scope, const char *call)
{
	struct loop_body *body = scope->body;
	const char *at = called_name(call),
		   *name = intern_part(texts_of(scope), at, word_length(at));

	body->unread_callee = body->unread_callee ?: name;
	if (note_own_parts(scope, call) || body->obstacle)
		return;
	if (!(flags_in(body, call) & (NAME_VARIES | NAME_ASSIGNED | NAME_LOCAL)) &&
	    !scope->is_conditional)
		body->obstacle =
			pool_format(texts_of(scope), "calls %s on the same data each time", name);
	else if (has_run(scope, name))
		body->obstacle =
			pool_format(texts_of(scope), "calls %s, whose source was not read", name);
}

bool follow_call(struct scope *scope, const char *designator)
{
	const char *name = called_name(designator);

	if (*after_word(name) != '(' || (scope->file->is_fortran && name > designator))
		return false;
	if (!strncasecmp(name, "mpi_", strlen("mpi_")))
		scope->body->ban = "calls MPI";
	if (enter_callee(scope, designator))
		return true;
	if (has_run(scope, name))
		guess_at_call(scope, designator);
	return false;
}

void read_call(struct scope *scope, const char *call)
{
	struct pool *texts = texts_of(scope);
	struct text_list arguments = bracketed_list(texts, after_word(called_name(call)));
	const char *name = called_name(call);

	if (!strncasecmp(name, "mpi_", strlen("mpi_"))) {
		scope->body->ban = "calls MPI";
	} else if (is_one_of(name, "memcpy memmove memset") && arguments.all.count > 1) {
		note_reads(scope, referent(texts, arguments.all.items[1], true));
		note_write(scope, referent(texts, arguments.all.items[0], true), NULL);
	} else if (is_word(name, "random_number")) {
		note_reads(scope, call);
	} else if (!is_one_of(name, "assert free exit abort") && !enter_callee(scope, call)) {
		guess_at_call(scope, call);
	}
	vec_free(&arguments.all);
}
