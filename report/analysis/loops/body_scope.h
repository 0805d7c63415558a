/* What the files that read a loop's body share. */
#ifndef ACCPROF_LOOPS_BODY_SCOPE_H
#define ACCPROF_LOOPS_BODY_SCOPE_H

#include "report/analysis/loops/loop_body.h"

/* A longer text does not replace a name, so that texts cannot grow without end. */
enum { LONGEST_SUBSTITUTE = 200 };

/* The loop itself, or one call of a routine below it. */
struct scope {
	struct loop_body *body;
	const struct loops *file;
	const struct loop *loop; /* NULL in a callee */
	const char *callee;      /* NULL in the loop itself */
	const struct scope *caller;
	struct map bindings; /* from a name's id to that of the text that it stands for */
	uint32_t branch;     /* the #if around its header */
	const void *inner_loop;
	bool is_conditional;
	const char *condition;           /* that governs this statement directly, or "" */
	uint32_t open_branches;          /* Fortran's IF and SELECT blocks */
	uint32_t if_depth, switch_depth; /* in C, of the braces inside those; or 0 */
};

static inline struct pool *texts_of(const struct scope *scope)
{
	return &scope->body->finder->texts;
}

/* loop_body.c. They follow the header of the loop or the routine. */
void read_statements(struct scope *scope, uint32_t begin, uint32_t end);

/* body_names.c. The first gives a text, up to `end` or all for NULL, in the names of the loop's
 * routine. */
const char *translate(const struct scope *scope, const char *text, const char *end);
const char *referent(struct pool *texts, const char *value, bool is_c_pointer);
void bind_name(struct scope *scope, const char *name, const char *text);
void declare_local(struct scope *scope, const char *name);
bool read_as_declaration(struct scope *scope, const char *text);
void read_aliases(struct scope *scope, const char *list);

/* body_accesses.c. These and the next two take translated text. */
void add_flags(struct loop_body *body, const char *name, unsigned flags);
void note_reads(struct scope *scope, const char *expression);
void note_write(struct scope *scope, const char *designator, const char *reduction);
void note_assignment(struct scope *scope, const char *statement);

/* body_calls.c: a statement that is a call; and what may be a function, which is false unless its
 * source is known. */
void read_call(struct scope *scope, const char *call);
bool follow_call(struct scope *scope, const char *designator);
/* For C++'s "at(i,j)", which only returns an element, that element. Else the designator. */
const char *through_accessor(struct scope *scope, const char *designator);

#endif
