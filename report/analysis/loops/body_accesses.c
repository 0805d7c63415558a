/* Finds the reads, writes and reductions in expressions and assignments. */
#include <ctype.h>

#include "formats/base/text.h"
#include "report/analysis/loops/array_syntax.h"
#include "report/analysis/loops/body_scope.h"

#define RANDOM_NUMBERS "rand random drand48 lrand48 random_number"
#define MAXIMA "max amax1 dmax1 max0 fmax fmaxf MAX"
#define MINIMA "min amin1 dmin1 min0 fmin fminf MIN"

static bool starts_name(const char *text)
{
	return isalpha((unsigned char)*text) || *text == '_';
}

static unsigned flags_of(const struct loop_body *body, const char *name)
{
	struct pool *texts = &body->finder->texts;
	uint32_t flags =
		map_get(&body->flags, pool_id(texts, intern_part(texts, name, word_length(name))));

	return flags == MAP_ABSENT ? 0 : flags;
}

void add_flags(struct loop_body *body, const char *name, unsigned flags)
{
	if (*name && !name[word_length(name)])
		map_put(&body->flags, pool_id(&body->finder->texts, name),
		        flags_of(body, name) | flags);
}

unsigned flags_in(const struct loop_body *body, const char *text)
{
	unsigned flags = 0;

	for (const char *at = text, *next; *at; at = next) {
		const char *open = next = at + (word_length(at) ?: 1);
		unsigned inside;

		if (!starts_name(at))
			continue;
		flags |= flags_of(body, at);
		if ((*open != '(' && *open != '[') || is_one_of(at, MAXIMA " " MINIMA) ||
		    (isupper((unsigned char)*at) && *open == '(')) /* a macro */
			continue;
		next = after_brackets(open);
		inside = flags_in(body, intern_part(&body->finder->texts, open, next - open));
		flags |= inside | (inside & NAME_VARIES ? NAME_INDIRECT : 0);
	}
	return flags;
}

/* Where the text has just that variable, element or component; or NULL. */
static const char *find_designator(const char *text, const char *designator)
{
	for (const char *at = text; *designator && (at = strstr(at, designator)); at++)
		if ((at == text || (!word_length(at - 1) && at[-1] != '%')) &&
		    !word_length(at + strlen(designator)))
			return at;
	return NULL;
}

const char *end_of_term(const char *text)
{
	const char *at = *text ? next_token(text) : text;

	while (*at && ((*at != '+' && *at != '-') || starts_with(at, "->") || strchr("*/", at[-1])))
		at = next_token(at);
	return at;
}

/* With "j*n+i" in place of `at`, after "at = j*n+i". */
static const char *expand_terms(struct loop_body *body, const char *subscript)
{
	struct pool *texts = &body->finder->texts;
	const char *sum = "";

	for (const char *at = subscript; *at; at = end_of_term(at)) {
		const char *term = at + (*at == '+');
		const char *name = intern_part(texts, term, end_of_term(at) - term);
		uint32_t value = map_get(&body->values, pool_id(texts, name));

		sum = pool_format(texts, "%s%.*s%s", sum, (int)(term - at), at,
		                  value == MAP_ABSENT ? name : pool_text(texts, value));
	}
	return sum;
}

static const char *add_subscripts(struct loop_body *body, const char *so_far, const char *open)
{
	struct text_list list = bracketed_list(&body->finder->texts, open);

	vec_each (subscript, &list.all) {
		const char *sum = expand_terms(body, *subscript), *call = sum + word_length(sum);

		/* In C's "a[INDEX(i,j)]" each argument is a dimension. */
		if (*open == '[' && call > sum && *call == '(' && !*after_brackets(call) &&
		    strchr(call, ',') && !is_one_of(sum, MAXIMA " " MINIMA))
			so_far = add_subscripts(body, so_far, call);
		else
			so_far = pool_format(&body->finder->texts, "%s%c%s", so_far,
			                     *so_far ? ',' : '(', sum);
	}
	vec_free(&list.all);
	return so_far;
}

static struct access split_designator(struct scope *scope, const char *designator)
{
	struct pool *texts = &scope->body->finder->texts;
	const char *name = "", *subscripts = "";

	for (const char *at = designator, *next; *at; at = next) {
		next = starts_with(at, "->") ? at + 2 : next_token(at);
		if (*at == '(' || *at == '[')
			subscripts = add_subscripts(scope->body, subscripts, at);
		else if (*at == '-')
			name = pool_format(texts, "%s.", name);
		else
			name = pool_format(texts, "%s%.*s", name, (int)(next - at), at);
	}
	return (struct access){ .name = name,
		                .subscripts =
		                        *subscripts ? pool_format(texts, "%s)", subscripts) : "",
		                .text = designator,
		                .inner_loop = scope->inner_loop,
		                .is_conditional = scope->is_conditional };
}

static void note_access(struct scope *scope, const char *designator, bool writes,
                        const char *reduction)
{
	struct access access = split_designator(scope, designator);
	struct loop_body *body = scope->body;

	for (const char *at = designator; *at; at = next_token(at))
		if (*at == '(' || *at == '[')
			note_reads(scope,
			           intern_part(&body->finder->texts, at, after_brackets(at) - at));
	access.writes = writes;
	access.reduction = reduction;
	body->variable_uses += is_word(designator, body->variable);
	if (!(flags_of(body, designator) & NAME_LOCAL) &&
	    (writes || !is_elemental(&body->finder->texts, designator)))
		vec_push(&body->accesses, access);
}

void note_write(struct scope *scope, const char *designator, const char *reduction)
{
	if (starts_name(designator))
		note_access(scope, designator, true, reduction);
	add_flags(scope->body, designator, NAME_ASSIGNED);
	map_remove(&scope->body->values, pool_id(&scope->body->finder->texts, designator));
}

static bool is_increment(const char *text)
{
	return starts_with(text, "++") || starts_with(text, "--");
}

/* Passes over `target`, which the expression reduces into. */
static void note_reads_but(struct scope *scope, const char *expression, const char *target)
{
	struct loop_body *body = scope->body;
	bool is_fortran = scope->file->is_fortran;

	for (const char *at = expression, *end; *at; at = end) {
		const char *designator;

		end = starts_name(at) ? after_designator(at, is_fortran)
		                      : at + (word_length(at) ?: 1);
		if (!starts_name(at) || (is_one_of(at, INQUIRIES) && at[word_length(at)] == '('))
			continue;
		designator =
			through_accessor(scope, intern_part(&body->finder->texts, at, end - at));
		if (is_one_of(at, RANDOM_NUMBERS) && at[word_length(at)] == '(' && !body->obstacle)
			body->obstacle = "draws random numbers from one sequence";
		if (designator != target && is_one_of(at, "std " MAXIMA " " MINIMA) &&
		    strchr(designator, '(') && find_designator(designator, target))
			end = strchr(at, '('); /* the arguments of MAX */
		else if (designator != target && !follow_call(scope, designator))
			note_access(scope, designator, false, NULL);
		if (!is_fortran &&
		    (is_increment(end) || (at > expression + 1 && is_increment(at - 2))))
			note_write(scope, designator, NULL);
	}
}

void note_reads(struct scope *scope, const char *expression)
{
	note_reads_but(scope, expression, "");
}

/* "max" or "min" if the condition is that the value lies beyond the target; else NULL. */
static const char *extreme_by(struct pool *texts, const char *condition, const char *target,
                              const char *value)
{
	static const char *const relations[] = { ">", ">=", ".gt.", ".ge.",
		                                 "<", "<=", ".lt.", ".le." };

	for (size_t i = 0; *condition && i < COUNT_OF(relations); i++) {
		bool is_greater = i < COUNT_OF(relations) / 2;

		if (condition == pool_format(texts, "(%s%s%s)", value, relations[i], target))
			return is_greater ? "max" : "min";
		if (condition == pool_format(texts, "(%s%s%s)", target, relations[i], value))
			return is_greater ? "min" : "max";
	}
	return NULL;
}

/* The same for C's "x > m ? x : m". */
static const char *extreme_by_choice(struct pool *texts, const char *target, const char *value)
{
	const char *mark = strchr(value, '?'), *colon = mark ? strchr(mark, ':') : NULL;
	const char *condition, *chosen, *extreme;

	if (!colon)
		return NULL;
	condition = pool_format(texts,
	                        *value == '(' && after_brackets(value) == mark ? "%.*s" : "(%.*s)",
	                        (int)(mark - value), value);
	chosen = intern_part(texts, mark + 1, colon - mark - 1);
	if (!strcmp(colon + 1, target))
		return extreme_by(texts, condition, target, chosen);
	extreme = chosen == target ? extreme_by(texts, condition, target, colon + 1) : NULL;
	return !extreme ? NULL : strcmp(extreme, "max") ? "max" : "min";
}

static bool is_term_of(const char *sum, const char *target)
{
	for (const char *at = sum; *at; at = end_of_term(at)) {
		const char *term = at + (*at == '+');

		if (starts_with(term, target) && term + strlen(target) == end_of_term(at))
			return true;
	}
	return false;
}

/* The operator by which "target = value" reduces, or NULL. */
static const char *reduction_in(struct pool *texts, const char *target, const char *value)
{
	static const char *const operators[] = { "*", ".and.", ".or.", "&&", "||" };
	const char *use = find_designator(value, target), *callee = value;

	if (!use || find_designator(use + strlen(target), target))
		return use ? extreme_by_choice(texts, target, value) : NULL;
	if (is_term_of(value, target))
		return "+";
	callee += starts_with(value, "std::") ? strlen("std::") : 0;
	if (is_one_of(callee, MAXIMA " " MINIMA) && *after_word(callee) == '(' && use > callee &&
	    !*after_brackets(after_word(callee)) && strchr("(,", use[-1]) &&
	    strchr(",)", use[strlen(target)]))
		return is_one_of(callee, MAXIMA) ? "max" : "min";
	for (size_t i = 0; use == value && i < COUNT_OF(operators); i++)
		if (starts_with(value + strlen(target), operators[i]) &&
		    (i || (!*end_of_term(value) && value[strlen(target) + 1] != '*')))
			return operators[i];
	return NULL;
}

static const char *assignment_mark(const char *statement)
{
	for (const char *at = statement; *at; at = next_token(at))
		if (*at == '=' && at[1] != '=' && at > statement && !strchr("=!<>", at[-1]))
			return at;
	return NULL;
}

/* The condition has been noted as reading the target. */
static const char *reduce_under_condition(struct scope *scope, const char *target,
                                          const char *value)
{
	struct loop_body *body = scope->body;
	const char *extreme = extreme_by(
		&body->finder->texts, scope->is_conditional ? scope->condition : "", target, value);

	for (size_t i = body->accesses.count; extreme && i-- > 0;)
		if (body->accesses.items[i].text == target) {
			body->accesses.items[i].reduction = extreme;
			break;
		}
	return extreme;
}

/* C's "*p" is `p` itself, and "*(a+i)" is "a[i]". */
static const char *target_of(struct pool *texts, const char *text, const char *end)
{
	const char *name = text + strspn(text, "*(+-"), *next = name + word_length(name);

	if (starts_with(text, "*(") && *next == '+' && next < end - 1)
		return pool_format(texts, "%.*s[%.*s]", (int)(next - name), name,
		                   (int)(end - next - 2), next + 1);
	return intern_part(texts, name,
	                   MAX(MIN(after_designator(name, *next == '%'), end) - name, 0));
}

static void note_update(struct scope *scope, const char *target, char operation)
{
	const char *reduction = operation == '+' || operation == '-' ? "+"
	                        : strchr("*&|^", operation)
	                                ? intern_part(&scope->body->finder->texts, &operation, 1)
	                                : NULL;

	if (starts_name(target))
		note_access(scope, target, false, reduction);
	note_write(scope, target, reduction);
}

static void note_value(struct scope *scope, const char *target, const char *value, bool had_value)
{
	struct loop_body *body = scope->body;
	struct pool *texts = &body->finder->texts;
	unsigned flags = flags_in(body, value) & (NAME_VARIES | NAME_INDIRECT | NAME_COUNTER);

	add_flags(body, target, flags);
	if (flags && !target[word_length(target)] && !find_word(value, target) &&
	    !(scope->is_conditional && had_value) &&
	    strlen(value = expand_terms(body, value)) <= LONGEST_SUBSTITUTE)
		map_put(&body->values, pool_id(texts, target), pool_id(texts, value));
}

static void note_plain_assignment(struct scope *scope, const char *target, const char *value)
{
	struct pool *texts = &scope->body->finder->texts;
	const char *reduction = reduction_in(texts, target, value);
	bool had_value = map_get(&scope->body->values, pool_id(texts, target)) != MAP_ABSENT;

	if (!scope->file->is_fortran && assignment_mark(value))
		note_assignment(scope, value);
	else
		note_reads_but(scope, value, reduction ? target : "");
	if (reduction)
		note_access(scope, target, false, reduction);
	note_write(scope, target, reduction ?: reduce_under_condition(scope, target, value));
	if (!reduction)
		note_value(scope, target, value, had_value);
}

/* Of the accesses from `first` on, the last is the write. */
static void mark_update(struct loop_body *body, size_t first)
{
	for (size_t i = first; i + 1 < body->accesses.count; i++)
		if (body->accesses.items[i].text == vec_last(&body->accesses)->text)
			body->accesses.items[i].is_update = vec_last(&body->accesses)->is_update =
				true;
}

void note_assignment(struct scope *scope, const char *statement)
{
	struct pool *texts = &scope->body->finder->texts;
	const char *mark = assignment_mark(statement), *end = mark ?: strchr(statement, '\0');
	const char *target = scope->file->is_fortran
	                             ? intern_part(texts, statement, end - statement)
	                             : through_accessor(scope, target_of(texts, statement, end));
	bool increments = end > statement + 2 && (is_increment(statement) || is_increment(end - 2));
	size_t first = scope->body->accesses.count;

	if (!mark && !increments) {
		note_reads(scope, statement);
		return;
	}
	if (*statement == '*' && !scope->callee)
		add_flags(scope->body, target, NAME_POINTER);
	if (increments) { /* "*p++ = x" moves the pointer on, which is no sum */
		note_update(scope, target, mark ? '/' : '+');
	} else if (strchr("+-*/%&|^", mark[-1])) {
		note_reads(scope, mark + 1);
		note_update(scope, target, mark[-1]);
	} else {
		note_plain_assignment(scope, target, mark + 1);
	}
	mark_update(scope->body, first);
}
