/* array-temporary: time in copies of arrays that the compiler makes and the source does not show.
 */
#include "formats/base/text.h"
#include "report/analysis/advice/host_frames.h"
#include "report/analysis/loops/array_syntax.h"

/* So many times its callee's time is more than the cost of a call that copies nothing. */
enum { BEYOND_CALL_FACTOR = 4 };

/* How much of a statement's own time the finding promises. */
enum extent { CLAIMS_NOTHING, CLAIMS_COPYING, CLAIMS_ALL };

/* One statement, or one line without its source, over all its callers. */
struct hot_statement {
	struct host_frame sum;
	struct spot spot;          /* without the source, its statement is NULL */
	const char *callee;        /* a routine that was seen to be called there, or NULL */
	struct host_share strayed; /* of its copying, on the lines of an inlined callee */
	enum extent claim;
};

struct copied_argument {
	enum layout layout;
	const char *text, *callee;
	struct declaration dummy; /* its name is NULL if it is not known */
};

struct copied_arguments {
	VEC(struct copied_argument) all;
};

static struct declaration dummy_at(struct pool *texts, const struct callee *callee,
                                   const struct declarations *dummies, size_t index)
{
	if (index >= dummies->all.count || !callee->file->is_fortran)
		return (struct declaration){ .type = "", .bounds = "" };
	return declaration_of(texts, callee->file,
	                      &callee->file->statements.items[callee->definition->end - 1],
	                      dummies->all.items[index].name);
}

/* A dummy of assumed shape takes any section as it lies, and an elemental routine its elements. */
static bool needs_copy(enum layout layout, const struct declaration *dummy)
{
	if (layout == LAYOUT_CONTIGUOUS || (dummy->name && !*dummy->bounds))
		return false;
	return layout == LAYOUT_EXPRESSION || !text_ends_with(dummy->bounds, ":)") ||
	       dummy->is_contiguous;
}

/* `at` is the name of a subroutine, or of what may be a function. */
static void add_arguments(struct advisor *advisor, const struct hot_statement *hot, const char *at,
                          bool is_subroutine, struct copied_arguments *found)
{
	const struct spot *spot = &hot->spot;
	const char *name = intern_part(spot->texts, at, word_length(at));
	struct callee callee = callee_named(&advisor->loops, spot->file, name);
	struct text_list arguments = bracketed_list(spot->texts, after_word(at));
	size_t position = at[-1] == '%';
	struct declarations dummies;

	/* The name is generic, or that of a binding. */
	if (is_subroutine && !callee.has_run && !callee.definition && hot->callee)
		callee = callee_named(&advisor->loops, spot->file, name = hot->callee);
	dummies = dummies_of(spot->texts, &callee);

	vec_each (argument, &arguments.all) {
		size_t index = dummy_for(&dummies, position++, argument);
		struct declaration dummy = dummy_at(spot->texts, &callee, &dummies, index);
		enum layout layout = layout_of(spot, *argument);

		if ((is_subroutine || callee.definition || callee.has_run ||
		     may_be_external_function(spot, name)) &&
		    needs_copy(layout, &dummy))
			vec_push(&found->all,
			         (struct copied_argument){ layout, *argument, name, dummy });
	}
	vec_free(&dummies.all);
	vec_free(&arguments.all);
}

static struct copied_arguments find_copied(struct advisor *advisor, const struct hot_statement *hot)
{
	struct copied_arguments found = { 0 };
	const char *text = action_of(hot->spot.statement);
	const char *call_end =
		is_word(text, "call") ? after_designator(after_word(text), true) : NULL;

	for (const char *at = *text ? text + word_length(text) : text; *at;
	     at += word_length(at) ?: 1)
		if (word_length(at) && *after_word(at) == '(')
			add_arguments(advisor, hot, at,
			              after_blanks(after_brackets(after_word(at))) == call_end,
			              &found);
	return found;
}

/* A loop that passes its variable with a whole array may just be making many short calls. */
static bool may_be_call_overhead(const struct hot_statement *hot,
                                 const struct copied_argument *argument)
{
	uint64_t own = hot->sum.computing.cost;

	return argument->layout == LAYOUT_UNKNOWN && !strchr(argument->text, '(') &&
	       uses_loop_variable(&hot->spot) &&
	       own < BEYOND_CALL_FACTOR * (hot->sum.cost_under - own);
}

static const char *assumed_shape(struct advisor *advisor, const struct declaration *dummy)
{
	struct text_list bounds = bracketed_list(&advisor->advice->texts, dummy->bounds);
	const char *text = "";

	vec_each (bound, &bounds.all)
		text = phrase(advisor, "%s%s%.*s:", text, *text ? ", " : "",
		              strchr(*bound, ':') ? (int)strcspn(*bound, ":") : 0, *bound);
	vec_free(&bounds.all);
	return phrase(advisor, "%s :: %s(%s)", *dummy->type ? dummy->type : "dimension",
	              dummy->name, text);
}

static void propose_change(struct advisor *advisor, const struct copied_argument *argument,
                           struct finding *finding)
{
	const char *other =
		argument->layout == LAYOUT_UNKNOWN
			? "make what is passed to this routine contiguous, and declare it so"
		: argument->layout == LAYOUT_PARTIAL
			? "pass the whole array with its leading dimension"
			: "lay the array out so that this part of it is contiguous";

	if (argument->layout == LAYOUT_EXPRESSION) {
		finding->change = phrase(
			advisor,
			"Pass the operands, and let %s compute each element where it uses it. "
			"If the value does not change, compute it once into an array that is kept.",
			argument->callee);
	} else if (argument->dummy.name) {
		finding->change = phrase(
			advisor,
			"Declare %s in %s with assumed shape%s, so that it works on the array in "
			"place; "
			"callers then need its interface, as from a module. Or %s.",
			argument->dummy.name, argument->callee,
			argument->dummy.is_contiguous ? " and without contiguous" : "", other);
		finding->code = assumed_shape(advisor, &argument->dummy);
	} else {
		finding->change = phrase(
			advisor, "%s, or %s.",
			starts_with(argument->callee, "mpi_")
				? "Describe the section with a derived datatype"
				: "Give the dummy argument an assumed shape and an interface",
			other);
	}
}

static bool explain_arguments(struct advisor *advisor, const struct hot_statement *hot,
                              struct finding *finding)
{
	static const char *const reasons[] = {
		[LAYOUT_UNKNOWN] = "is not known to be contiguous",
		[LAYOUT_PARTIAL] = "is a section with gaps between its columns",
		[LAYOUT_STRIDED] = "is strided in memory",
		[LAYOUT_EXPRESSION] =
			"is an array expression, whose evaluation is part of that time",
	};
	struct copied_arguments found = find_copied(advisor, hot);
	const struct copied_argument *surest = NULL;
	struct mentions others = { 0 };

	vec_each (argument, &found.all)
		if (!may_be_call_overhead(hot, argument) &&
		    (!surest || argument->layout > surest->layout))
			surest = argument;
	vec_each (argument, &found.all)
		if (surest && argument->text != surest->text)
			vec_push(&others.all, (struct mention){ argument->text, argument->layout });
	if (surest) {
		finding->evidence = phrase(
			advisor, "copying an argument of %s through a temporary array: %s %s.",
			surest->callee, surest->text, reasons[surest->layout]);
		propose_change(advisor, surest, finding);
	}
	if (others.all.count)
		finding->evidence = phrase(advisor, "%s It may also copy %s.", finding->evidence,
		                           phrase_list(advisor, &others));
	vec_free(&found.all);
	return surest;
}

static bool is_plain_copy(const struct statement *assignment)
{
	const char *target = action_of(assignment),
		   *value = after_blanks(after_designator(target, true) + 1);

	return !strncmp(value, target, word_length(target)) && !*after_designator(value, true) &&
	       !strstr(value, ":-");
}

/* Without an argument to blame, only the time that was seen in copying and allocating counts. */
static bool explain_copying(struct advisor *advisor, const struct hot_statement *hot,
                            struct finding *finding)
{
	const char *array = hot->spot.statement ? overlapping_array(&hot->spot) : NULL;

	/* One section assigned to another is moved in place. */
	if (array && (hot->sum.allocating.cost || !is_plain_copy(hot->spot.statement))) {
		finding->evidence =
			phrase(advisor,
		               "allocating a temporary array and copying it back, because the "
		               "assignment reads parts of %s that it overwrites.",
		               array);
		finding->change =
			"Assign to a second array that is kept, and let the two change places "
			"(move_alloc, or pointers).";
	} else if (hot->sum.packs) {
		finding->evidence =
			"copying an argument that is not contiguous through a temporary array.";
		finding->change = "Give the dummy argument an assumed shape and an interface, or "
				  "pass a contiguous "
				  "array. gfortran's -fcheck=array-temps names the argument.";
	}
	return *finding->change;
}

static enum extent judge(struct advisor *advisor, const struct hot_statement *hot)
{
	const struct host_frame *sum = &hot->sum;
	struct finding finding =
		finding_at(FINDING_ARRAY_TEMPORARY, sum->routine, sum->file, sum->line);
	struct host_share share = sum->allocating;
	enum extent claim;

	if (sum->computing.cost + share.cost < least_host_cost(advisor) ||
	    sum->does_own_input_output)
		return CLAIMS_NOTHING;
	claim = hot->spot.statement && explain_arguments(advisor, hot, &finding) ? CLAIMS_ALL
	        : explain_copying(advisor, hot, &finding)                        ? CLAIMS_COPYING
	                                                                         : CLAIMS_NOTHING;
	host_share_add(&share, claim == CLAIMS_ALL ? sum->computing : sum->copying);
	if (claim == CLAIMS_ALL)
		host_share_add(&share, hot->strayed);
	if (claim == CLAIMS_NOTHING || share.cost < least_host_cost(advisor))
		return CLAIMS_NOTHING;
	finding_take_share(&finding, share);
	finding.evidence = phrase(advisor, "At line %u, %s spends %s %s", sum->line,
	                          advisor->labels[sum->routine], phrase_time(advisor, share.cost),
	                          finding.evidence);
	advisor->ported_next[sum->routine] += share.time;
	advisor_add(advisor, &finding);
	return claim;
}

struct hot_statements {
	VEC(struct hot_statement) all;
	VEC(uint32_t) places; /* by frame: in `all`, or TRACE_NONE */
	struct map index;
};

/*
 * Where a callee is inlined, the copy back may get the callee's last line. That shows when the line
 * is no loop and its call is the same on every iteration, and so not one of very many short ones.
 */
static bool has_callers_copy(struct advisor *advisor, const struct host_frame *frame,
                             const struct hot_statement *caller)
{
	struct spot spot = host_frame_spot(advisor, frame);
	const struct statement *call = caller->spot.statement;

	return call && call->loop != TRACE_NONE && !uses_loop_variable(&caller->spot) &&
	       spot.statement && spot.statement->loop == TRACE_NONE &&
	       frame->computing.cost == frame->cost_under && frame->computing.cost &&
	       !frame->packs && !is_array_statement(&spot) && !strchr(spot.statement->text, ':') &&
	       !is_word(action_of(spot.statement), "call") &&
	       frame->computing.cost < BEYOND_CALL_FACTOR * caller->sum.computing.cost;
}

/* Returns its place among them, or TRACE_NONE. */
static uint32_t add_frame(struct advisor *advisor, struct hot_statements *statements,
                          const struct host_frame *frame)
{
	const struct loops *file = frame->cost_under || frame->allocating.cost
	                                   ? host_frame_source(advisor, frame)
	                                   : NULL;
	const struct statement *statement =
		file && file->is_fortran ? statement_on(file, frame->line) : NULL;
	uint32_t line = statement ? statement->first : frame->line, index;
	struct host_frame *sum;

	if (!statement && !frame->packs)
		return TRACE_NONE;
	index = map_index(&statements->index,
	                  map_key(frame->routine, line) + map_hash((uintptr_t)frame->file),
	                  &statements->all,
	                  (struct hot_statement){
				  { .routine = frame->routine, .line = line, .file = frame->file },
				  .spot = { &advisor->loops.texts, file, statement } });
	sum = &statements->all.items[index].sum;
	host_share_add(&sum->computing, frame->computing);
	host_share_add(&sum->copying, frame->copying);
	host_share_add(&sum->allocating, frame->allocating);
	sum->cost_under += frame->cost_under;
	sum->packs |= frame->packs;
	sum->does_own_input_output |= frame->does_own_input_output;
	return index;
}

static struct hot_statement *statement_at(const struct hot_statements *statements, uint32_t frame)
{
	uint32_t place =
		frame < statements->places.count ? statements->places.items[frame] : TRACE_NONE;

	return place < statements->all.count ? &statements->all.items[place] : NULL;
}

static void take_claimed(struct advisor *advisor, struct host_frame *frame,
                         const struct hot_statement *own, const struct hot_statement *caller)
{
	if (own && own->claim == CLAIMS_ALL &&
	    own->sum.cost_under < BEYOND_CALL_FACTOR * own->sum.computing.cost)
		frame->deeds |= DOES_COPY_ARGUMENTS;
	if ((own && own->claim == CLAIMS_ALL) ||
	    (caller && caller->claim == CLAIMS_ALL && has_callers_copy(advisor, frame, caller))) {
		frame->computing = (struct host_share){ 0 };
	} else if (own && own->claim == CLAIMS_COPYING) {
		frame->computing.time -= frame->copying.time;
		frame->computing.cost -= frame->copying.cost;
		frame->computing.in_loop -= frame->copying.in_loop;
		frame->computing.mean -= frame->copying.mean;
	}
}

void find_array_temporaries(struct advisor *advisor, struct host_frames *frames)
{
	struct hot_statements statements = { 0 };

	vec_each (frame, &frames->all)
		vec_push(&statements.places, add_frame(advisor, &statements, frame));
	vec_each (frame, &frames->all) {
		struct hot_statement *caller = statement_at(&statements, frame->parent);

		if (caller)
			caller->callee = advisor_routine(advisor, frame->routine)->name;
		if (caller && has_callers_copy(advisor, frame, caller))
			host_share_add(&caller->strayed, frame->computing);
	}
	vec_each (hot, &statements.all)
		hot->claim = judge(advisor, hot);
	vec_each (frame, &frames->all)
		take_claimed(advisor, frame, statement_at(&statements, frame - frames->all.items),
		             statement_at(&statements, frame->parent));
	vec_free(&statements.places);
	vec_free(&statements.all);
	map_free(&statements.index);
}
