/* Follows the calls in a loop into their callees. */
#include "formats/base/text.h"
#include "report/analysis/advice/body_scope.h"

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

static bool may_enter(const struct scope *scope, const char *name)
{
	size_t depth = 0;

	for (const struct scope *outer = scope; outer; outer = outer->caller, depth++)
		if (outer->callee == name)
			return false;
	return depth <= MOST_CALL_DEPTH && scope->body->statements_read < MOST_STATEMENTS;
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

bool follow_call(struct scope *scope, const char *designator)
{
	const char *name = called_name(designator);

	if (*after_word(name) != '(' || (scope->file->is_fortran && name > designator))
		return false;
	if (!strncasecmp(name, "mpi_", strlen("mpi_")))
		scope->body->ban = "calls MPI";
	return enter_callee(scope, designator);
}

/* It may write whatever part of an array it is given. Given nothing of the iteration's, it can only
 * work on what all iterations share. */
static void guess_at_call(struct scope *scope, const char *call)
{
	struct loop_body *body = scope->body;
	struct pool *texts = texts_of(scope);
	const char *at = called_name(call), *name = intern_part(texts, at, word_length(at));
	struct text_list arguments = bracketed_list(texts, after_word(at));

	if (at > call)
		vec_push(&arguments.all, intern_part(texts, call, at - call - 1 - (at[-1] == '>')));
	vec_each (argument, &arguments.all) {
		const char *part = referent(texts, *argument, false);

		if (!is_designator(part) || !strpbrk(part, "([") ||
		    !(flags_in(body, part) & NAME_VARIES))
			continue;
		note_reads(scope, part);
		note_write(scope, part, NULL);
	}
	if (!(flags_in(body, call) & (NAME_VARIES | NAME_ASSIGNED | NAME_LOCAL)) &&
	    !body->obstacle && !scope->is_conditional)
		body->obstacle = pool_format(texts, "calls %s on the same data each time", name);
	body->unread_callee = body->unread_callee ?: name;
	vec_free(&arguments.all);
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
