#include "record/symbols/outline.h"

#include "formats/base/text.h"
#include "formats/names/classes.h"
#include "formats/names/names.h"

/* The words outside parentheses, without blanks: "if (a) then" is "if()then". The caller frees it.
 */
static char *shape_of(const char *keyword)
{
	char *shape = mem_strdup(keyword), *end = shape;
	int depth = 0;

	for (const char *at = keyword; *at; at++) {
		depth -= *at == ')' && depth;
		if (!depth && at == after_blanks(at))
			*end++ = *at;
		depth += *at == '(';
	}
	*end = '\0';
	return shape;
}

static enum step_kind kind_of(const char *keyword, const char *shape)
{
	if (is_word(keyword, "do") && !strchr("=(%", *after_word(keyword) ?: ' '))
		return STEP_OPENS;
	if (strchr(shape, '='))
		return STEP_PLAIN;
	if (name_matches("if()then selectcase() selecttype() selectrank() block associate() "
	                 "critical critical() changeteam()",
	                 shape))
		return STEP_OPENS;
	if (name_matches("endif* enddo* endselect* endblock* endassociate* endcritical* endteam*",
	                 shape))
		return STEP_CLOSES;
	return name_matches("else* case* typeis()* classis()* classdefault* rank()* rankdefault*",
	                    shape)
	               ? STEP_DIVIDES
	               : STEP_PLAIN;
}

static bool ends_routine(const char *shape)
{
	return !strchr(shape, '=') &&
	       name_matches("end contains endsubroutine* endfunction* endprogram* endprocedure*",
	                    shape);
}

/* In "if (n > 0) call grid(k)%swap(a)" it is "swap". */
static const char *callee_of(const char *keyword, const char *shape)
{
	const char *callee = NULL, *at = find_word(keyword, "call");
	int depth = 0;

	if (!at || strchr(shape, '='))
		return NULL;
	for (at = after_word(at); *at; at += word_length(at) ?: 1) {
		depth += (*at == '(') - (*at == ')');
		if (!depth && word_length(at))
			callee = at;
	}
	return callee;
}

struct reading {
	struct outline outline;
	uint32_t open;       /* the innermost construct */
	unsigned interfaces; /* their bodies have END statements of their own */
	bool has_ended;
};

static void close_construct(struct reading *reading)
{
	struct step *opener = &reading->outline.steps.items[reading->open];

	opener->closer = reading->outline.steps.count - 1;
	reading->open = opener->outer;
}

static void add_step(struct reading *reading, struct step step, const char *keyword,
                     unsigned long label)
{
	step.construct = step.outer = reading->open;
	if (step.kind == STEP_OPENS) {
		step.construct = reading->open = reading->outline.steps.count;
		step.is_loop = is_word(keyword, "do");
		step.end_label = step.is_loop ? strtoul(after_word(keyword), NULL, 10) : 0;
	}
	vec_push(&reading->outline.steps, step);
	if (!label || reading->outline.steps.items[reading->open].end_label != label) {
		if (step.kind == STEP_CLOSES)
			close_construct(reading);
		return;
	}
	if (!step.callee)
		vec_last(&reading->outline.steps)->kind = STEP_CLOSES;
	while (reading->open && reading->outline.steps.items[reading->open].end_label == label)
		close_construct(reading);
}

static void take_statement(struct reading *reading, const struct statement *statement)
{
	unsigned long label;
	const char *keyword = fortran_keyword(statement->text, &label);
	char *shape = shape_of(keyword);
	struct step step = { statement, callee_of(keyword, shape),
		             .kind = kind_of(keyword, shape) };

	if (is_word(keyword, "interface") || starts_with(shape, "abstractinterface")) {
		reading->interfaces += *after_word(keyword) != '=';
	} else if (reading->interfaces) {
		reading->interfaces -= starts_with(shape, "endinterface");
	} else {
		reading->has_ended = ends_routine(shape);
		step.kind = reading->has_ended ? STEP_CLOSES : step.kind;
		add_step(reading, step, keyword, label);
	}
	free(shape);
}

struct outline outline_read(const struct source_code *code, uint32_t heading_line)
{
	const struct statement *statement, *end = code->statements.items + code->statements.count;
	struct reading reading = { 0 };

	if (!statements_at(code, heading_line, &statement))
		return reading.outline;
	vec_push(&reading.outline.steps, (struct step){ statement, .kind = STEP_OPENS });
	/* A main program may start without a heading. */
	if (!find_word(statement->text, "call"))
		statement++;
	for (; statement < end && !reading.has_ended; statement++)
		if (statement->is_directive)
			add_step(&reading, (struct step){ .statement = statement }, "", 0);
		else
			take_statement(&reading, statement);
	/* The preprocessor's branches may each open the same construct. */
	while (reading.open)
		close_construct(&reading);
	close_construct(&reading);
	return reading.outline;
}

static bool is_part_of_name(const char *word, size_t length, const char *name)
{
	size_t whole = strlen(name);

	return length < whole &&
	       ((!strncmp(name, word, length) && name[length] == '_') ||
	        (!strncmp(name + whole - length, word, length) && name[whole - length - 1] == '_'));
}

const char *outline_name_for(const struct outline *outline, struct pool *pool, const char *name)
{
	const char *best = "";

	name = name_lower_case(pool, name);
	vec_each (step, &outline->steps) {
		size_t length = step->callee ? word_length(step->callee) : 0;

		if (find_word(step->statement->text, name))
			return name;
		if (length > word_length(best) && is_part_of_name(step->callee, length, name))
			best = step->callee;
	}
	return *best ? intern_part(pool, best, word_length(best)) : name;
}

uint32_t outline_step_at(const struct outline *outline, uint32_t line)
{
	for (size_t i = outline->steps.count; i--;) {
		const struct statement *statement = outline->steps.items[i].statement;

		if (statement->first <= line)
			return line <= statement->last ? i : TRACE_NONE;
	}
	return TRACE_NONE;
}
