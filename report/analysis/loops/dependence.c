/* Compares the reads and writes of one iteration, variable by variable. */
#include "report/analysis/loops/dependence.h"

#include <ctype.h>

#include "formats/base/text.h"

/* The accesses to one variable, in the order of the text. */
struct uses {
	struct loop_body *body;
	const struct access *const *items;
	size_t count;
	long step; /* of the loop, or 1 if it is not known */
};

/* What the variables of a loop add up to. */
struct evidence {
	bool writes_own, reduces, has_work_array;
	bool takes_slice; /* the loop's variable picks a part of an array that inner loops sweep */
	bool takes_element;
	size_t own_writes; /* other than scattered updates */
};

/* A subscript such as "j*n+i-1" for the loop over i. */
struct subscript {
	const char *moving;  /* the terms that vary, and those that shift them: "+i-1" */
	const char *fixed;   /* the products that stay the same: "+j*n". All, if nothing varies */
	long offset;         /* the number among the moving terms */
	const char *symbols; /* the others */
};

static struct pool *texts_of(const struct loop_body *body)
{
	return &body->finder->texts;
}

static bool varies(const struct loop_body *body, const char *text)
{
	return flags_in(body, text) & NAME_VARIES;
}

static bool is_invariant(const struct loop_body *body, const char *text)
{
	return !(flags_in(body, text) & NAME_ASSIGNED) && !strchr(text, ':');
}

static struct subscript split_subscript(const struct loop_body *body, const char *text)
{
	struct subscript subscript = { "", "", 0, "" };
	struct pool *texts = texts_of(body);
	bool has_lone_name = false;

	for (const char *at = text; *at; at = end_of_term(at)) {
		const char *term = intern_part(texts, at, end_of_term(at) - at);

		has_lone_name |= varies(body, term) && !strchr(term, '*');
	}
	for (const char *at = text; *at; at = end_of_term(at)) {
		const char *term = pool_format(texts, "%s%.*s", strchr("+-", *at) ? "" : "+",
		                               (int)(end_of_term(at) - at), at);
		bool is_product = strchr(term, '*');
		/* In "j*n+i-n" the last term moves j. */
		bool shifts =
			!is_product && (has_lone_name || (isalpha((unsigned char)term[1]) &&
		                                          find_clause(subscript.moving, term + 1)));

		if (varies(body, term) || shifts)
			subscript.moving = pool_format(texts, "%s%s", subscript.moving, term);
		else if (is_invariant(body, term) && (is_product || !varies(body, text)))
			subscript.fixed = pool_format(texts, "%s%s", subscript.fixed, term);
		if (!term[1 + strspn(term + 1, "0123456789")])
			subscript.offset += strtol(term, NULL, 10);
		else
			subscript.symbols = pool_format(texts, "%s%s", subscript.symbols, term);
	}
	return subscript;
}

/* Whether this dimension alone keeps what one iteration writes from what another reads. */
static bool keeps_apart(const struct uses *uses, const char *written, const char *read)
{
	const struct loop_body *body = uses->body;
	struct subscript a, b;

	if (!varies(body, written))
		return written != read && is_invariant(body, written) && is_invariant(body, read);
	if (is_invariant(body,
	                 read)) /* a boundary or a pivot, which the loop is taken to leave out */
		return true;
	a = split_subscript(body, written);
	b = split_subscript(body, read);
	return a.moving == b.moving || (*a.fixed && *b.fixed && a.fixed != b.fixed) ||
	       (a.symbols == b.symbols && (a.offset - b.offset) % uses->step);
}

static bool may_meet(const struct uses *uses, const struct access *write, const struct access *read)
{
	struct text_list written = bracketed_list(texts_of(uses->body), write->subscripts);
	struct text_list taken = bracketed_list(texts_of(uses->body), read->subscripts);
	bool meet = true;

	for (size_t i = 0; meet && i < MIN(written.all.count, taken.all.count); i++)
		meet = !keeps_apart(uses, written.all.items[i], taken.all.items[i]);
	vec_free(&written.all);
	vec_free(&taken.all);
	return meet;
}

/* As "f(node(e))" in "f(node(e)) = f(node(e)) + x". */
static bool is_scattered_update(const struct uses *uses, const struct access *access)
{
	return access->is_update && flags_in(uses->body, access->subscripts) & NAME_INDIRECT;
}

/* As in "a(i,1) = a(i,2) + a(i,3)". This spares a long loop the comparison of every pair. */
static bool share_own_subscript(const struct uses *uses)
{
	struct pool *texts = texts_of(uses->body);
	struct text_list common = bracketed_list(texts, uses->items[0]->subscripts);
	bool found = false;

	for (size_t i = 1; i < uses->count; i++) {
		struct text_list other = bracketed_list(texts, uses->items[i]->subscripts);

		for (size_t d = 0; d < common.all.count; d++)
			if (d >= other.all.count || other.all.items[d] != common.all.items[d])
				common.all.items[d] = "";
		vec_free(&other.all);
	}
	vec_each (subscript, &common.all)
		found |= varies(uses->body, *subscript);
	vec_free(&common.all);
	return found;
}

static void compare_with_reads(const struct uses *uses, const struct access *write,
                               struct verdict *verdict)
{
	for (size_t i = 0; i < uses->count && !verdict->obstacle; i++) {
		const struct access *read = uses->items[i];

		if (!read->writes && !(read->is_update && is_scattered_update(uses, write)) &&
		    may_meet(uses, write, read))
			verdict->obstacle =
				pool_format(texts_of(uses->body), "writes %s and reads %s",
			                    write->text, read->text);
	}
}

/* Each iteration writes its own elements. */
static void judge_own_elements(const struct uses *uses, struct verdict *verdict)
{
	VEC(const struct access *) distinct = { 0 };
	struct map seen = { 0 };
	bool are_apart = share_own_subscript(uses);

	for (size_t i = 0; i < uses->count; i++) {
		const struct access *access = uses->items[i];

		map_index(&seen,
		          map_key(pool_id(texts_of(uses->body), access->subscripts),
		                  2 * access->writes + access->is_update),
		          &distinct, access);
	}
	vec_each (write, &distinct) {
		if (!(*write)->writes || !varies(uses->body, (*write)->subscripts))
			continue;
		if (is_scattered_update(uses, *write))
			verdict->scattered = (*write)->text;
		if (!are_apart)
			compare_with_reads(&(struct uses){ uses->body, distinct.items,
			                                   distinct.count, uses->step },
			                   *write, verdict);
	}
	map_free(&seen);
	vec_free(&distinct);
}

/* In how many dimensions it covers more than one element. */
static unsigned sweeps(struct loop_body *body, const struct access *access)
{
	struct text_list list = bracketed_list(texts_of(body), access->subscripts);
	unsigned count = 0;

	vec_each (subscript, &list.all)
		count += strchr(*subscript, ':') || flags_in(body, *subscript) & NAME_COUNTER;
	vec_free(&list.all);
	return *access->subscripts ? count : UINT32_MAX;
}

/* As "c(k-1)" in the loop that sets "c(k)". */
static bool follows_own_sweep(const struct uses *uses, const struct access *read)
{
	for (size_t i = 0; read->inner_loop && i < uses->count; i++)
		if (uses->items[i]->writes && uses->items[i]->inner_loop == read->inner_loop)
			return uses->items[i]->subscripts != read->subscripts;
	return false;
}

/* Setting an array's boundary does not set what is then read of its interior. */
static bool is_set_before_use(const struct uses *uses)
{
	unsigned widest = 0, so_far = 0;

	for (size_t i = 0; i < uses->count; i++)
		if (uses->items[i]->writes)
			widest = MAX(widest, sweeps(uses->body, uses->items[i]));
	for (size_t i = 0; i < uses->count && so_far < widest; i++) {
		const struct access *access = uses->items[i];

		if (access->writes)
			so_far = MAX(so_far, sweeps(uses->body, access));
		else if (so_far < sweeps(uses->body, access) && !follows_own_sweep(uses, access))
			return false;
	}
	return uses->items[0]->writes;
}

/* Of the accesses before that one, the first to the same element; or itself. */
static const struct access *first_to_element(const struct uses *uses, const struct access *access)
{
	size_t i = 0;

	while (strcmp(uses->items[i]->subscripts, access->subscripts) != 0)
		i++;
	return uses->items[i];
}

/* Whether each element that is used, or the scalar, is a fixed one that is only reduced into. */
static bool is_only_reduced(const struct uses *uses)
{
	for (size_t i = 0; i < uses->count; i++) {
		const struct access *access = uses->items[i];

		if (!access->reduction || !is_invariant(uses->body, access->subscripts) ||
		    (!*access->subscripts && flags_in(uses->body, access->name) & NAME_ARRAY) ||
		    strcmp(first_to_element(uses, access)->reduction, access->reduction) != 0)
			return false;
	}
	return true;
}

static void add_reductions(const struct uses *uses, struct verdict *verdict)
{
	struct pool *texts = texts_of(uses->body);

	for (size_t i = 0; i < uses->count; i++) {
		const struct access *access = uses->items[i];
		bool is_target =
			!*access->subscripts && flags_in(uses->body, access->name) & NAME_POINTER;

		if (first_to_element(uses, access) == access)
			vec_push(&verdict->clauses.all,
			         (struct clause){ .start = pool_format(texts, "reduction(%s:",
			                                               access->reduction),
			                          .variable = pool_format(texts, "%s%s",
			                                                  is_target ? "*" : "",
			                                                  access->text) });
	}
}

static void note_carried(const struct uses *uses, struct verdict *verdict)
{
	if (!verdict->obstacle)
		verdict->obstacle = pool_format(texts_of(uses->body),
		                                "carries %s from one iteration to the next",
		                                uses->items[0]->name);
}

/* All iterations write the same place. */
static void judge_shared(const struct uses *uses, struct evidence *evidence,
                         struct verdict *verdict)
{
	const char *name = uses->items[0]->name;
	unsigned flags = flags_in(uses->body, name);
	bool is_array = flags & NAME_ARRAY, is_result = true;

	for (size_t i = 0; i < uses->count; i++) {
		is_array |= *uses->items[i]->subscripts != '\0';
		is_result &= uses->items[i]->writes && uses->items[i]->is_conditional;
	}
	if (is_only_reduced(uses)) {
		evidence->reduces = true;
		add_reductions(uses, verdict);
	} else if (is_result && !(flags & NAME_VARIES)) {
		evidence->reduces |= !is_array; /* a flag, which any iteration may raise */
	} else if (is_result || !is_set_before_use(uses)) {
		note_carried(uses, verdict);
	} else {
		evidence->has_work_array |= is_array;
		if (name[word_length(name)] || !(flags & NAME_LOOP))
			vec_push(&verdict->clauses.all,
			         (struct clause){ "private(", name, .is_work_array = is_array });
	}
}

static void judge_variable(const struct uses *uses, struct evidence *evidence,
                           struct verdict *verdict)
{
	struct loop_body *body = uses->body;
	bool is_element = is_word(uses->items[0]->name, body->variable) && body->is_over_elements;
	size_t own = 0, shared = 0, rare = 0;

	for (size_t i = 0; i < uses->count; i++) {
		const struct access *access = uses->items[i];
		bool is_own = is_element || varies(body, access->subscripts);

		own += access->writes && is_own;
		shared += access->writes && !is_own;
		rare += access->writes && !is_own && access->is_conditional;
		if (is_scattered_update(uses, access))
			continue;
		evidence->own_writes += is_own && access->writes;
		evidence->takes_element |= is_own;
		evidence->takes_slice |= is_own && !evidence->takes_slice && sweeps(body, access);
	}
	evidence->writes_own |= own > 0;
	/* Beside its own elements, a condition may let one iteration write a fixed one. */
	if (shared && !own)
		judge_shared(uses, evidence, verdict);
	else if (shared > rare)
		note_carried(uses, verdict);
	else if (!is_element)
		judge_own_elements(uses, verdict);
}

/* Otherwise it may only repeat its inner loops, and keep a result of each turn. */
static bool is_over_data(const struct loop_body *body, const struct evidence *evidence)
{
	if (evidence->takes_slice)
		return true;
	if (!evidence->own_writes)
		return evidence->takes_element && !body->has_inner_loop;
	/* If the variable only says where the results go, every iteration computes the same. */
	return !evidence->has_work_array &&
	       (!body->has_inner_loop || body->variable_uses > evidence->own_writes);
}

static int compare_accesses(const void *a, const void *b)
{
	const struct access *x = *(const struct access *const *)a,
			    *y = *(const struct access *const *)b;

	return strcmp(x->name, y->name) ?: ORDER(x, y);
}

void find_dependences(struct loop_body *body, long step, struct verdict *verdict)
{
	VEC(const struct access *) sorted = { 0 };
	struct evidence evidence = { 0 };

	vec_each (access, &body->accesses)
		vec_push(&sorted, access);
	vec_sort(&sorted, compare_accesses);
	for (size_t first = 0, end = 0; first < sorted.count; first = end) {
		while (end < sorted.count && sorted.items[end]->name == sorted.items[first]->name)
			end++;
		judge_variable(&(struct uses){ body, sorted.items + first, end - first, step },
		               &evidence, verdict);
	}
	vec_free(&sorted);
	if (!verdict->obstacle && !evidence.writes_own &&
	    !(evidence.reduces && body->variable_uses))
		verdict->obstacle = pool_format(texts_of(body), "writes nothing that %s subscripts",
		                                body->variable);
	verdict->is_doubtful = !evidence.writes_own;
	verdict->prospect = is_over_data(body, &evidence) ? LOOP_PARALLEL : LOOP_POSSIBLE;
}
