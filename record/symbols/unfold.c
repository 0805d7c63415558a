/* Which of the routines that share a function was called: by the call site, or by its source. */
#include "formats/base/text.h"
#include "formats/names/names.h"
#include "record/symbols/folds.h"

enum { NAMES_SHOWN = 4 };

struct choice {
	VEC(const struct twin *) twins;
};

static const struct region *region_of(const struct symbol_module *module, uint32_t region)
{
	return &module->symbols->trace->regions.items[region];
}

static int compare_texts(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Sorted, so that every process gives the row the same name. */
static const char *join_names(struct symbol_module *module, const struct choice *choice,
                              bool with_scopes)
{
	VEC(const char *) names = { 0 };
	const char *list = "";

	vec_each (twin, &choice->twins) {
		const struct region *region = region_of(module, (*twin)->region);

		vec_push(&names, name_qualified(module->pool, with_scopes ? region->scope : "",
		                                region->name));
	}
	vec_sort(&names, compare_texts);
	for (size_t i = 0; i < names.count && i < NAMES_SHOWN; i++)
		list = pool_format(module->pool, "%s%s%s", list, i ? " or " : "", names.items[i]);
	if (names.count > NAMES_SHOWN)
		list = pool_format(module->pool, "%s or %zu more", list, names.count - NAMES_SHOWN);
	vec_free(&names);
	return list;
}

static uint32_t shared_row(struct symbol_module *module, uint32_t own, const struct choice *choice)
{
	struct region row = *region_of(module, own);
	bool scopes_differ = false;

	vec_each (twin, &choice->twins) {
		const struct region *region = region_of(module, (*twin)->region);

		scopes_differ |= region->scope != row.scope;
		row.file = region->file == row.file ? row.file : "";
	}
	row.name = join_names(module, choice, scopes_differ);
	row.scope = scopes_differ ? "" : row.scope;
	row.symbol = "";
	row.line = row.end_line = 0;
	trace_warn(module->symbols->trace,
	           "A row named \"a or b\" holds routines with equal code, which the compiler or "
	           "linker folded into one, where the call does not tell which ran; build with "
	           "-fno-ipa-icf, and link without --icf, to keep them apart.");
	return symbols_region_for(module, row);
}

static size_t statements_of(struct symbol_module *module, const struct unit *unit, uint32_t region,
                            struct position where, const struct statement **first)
{
	if (!unit)
		return 0;
	return statements_at(source_code_of(&module->sources, unit,
	                                    region_of(module, region)->language, where.file),
	                     where.line, first);
}

/* Adds those that the calling line names. False if there is no such line to read. */
static bool find_mentioned(struct symbol_module *module, const struct unit *unit,
                           const struct symbol_frame *caller, const struct fold *fold,
                           struct choice *choice)
{
	const struct statement *statements;
	size_t count = statements_of(module, unit, caller->region,
	                             (struct position){ caller->file, caller->line }, &statements);

	vec_each (twin, &fold->twins)
		for (size_t i = 0; i < count; i++)
			if (find_word(statements[i].text, region_of(module, twin->region)->name)) {
				vec_push(&choice->twins, twin);
				break;
			}
	return count;
}

/* A linker leaves the lines of all the twins at the one address. NULL if it is none's. */
static const struct twin *owner_of_line(const struct symbol_module *module, const struct fold *fold,
                                        const struct symbol_frame *frame)
{
	const struct twin *owner = NULL;

	vec_each (twin, &fold->twins) {
		const struct region *region = region_of(module, twin->region);

		if (twin->kind == TWIN_ALIAS && twin->node && region->file == frame->file &&
		    region->line <= frame->line &&
		    (!owner || region_of(module, owner->region)->line < region->line))
			owner = twin;
	}
	return owner;
}

/* The line that is as far into the twin, if it has the same text; else 0. */
static uint32_t line_in_twin(struct symbol_module *module, const struct fold *fold,
                             const struct twin *twin, const struct symbol_frame *frame)
{
	const struct twin *owner = owner_of_line(module, fold, frame);
	const struct region *routine = region_of(module, twin->region);
	struct position place = { routine->file, routine->line };
	const struct statement *one, *other;

	if (owner == twin || (!owner && twin->region == frame->region))
		return frame->line;
	if (!owner || !twin->node)
		return 0;
	place.line += frame->line - region_of(module, owner->region)->line;
	if (!statements_of(module, owner->node->unit, owner->region,
	                   (struct position){ frame->file, frame->line }, &one) ||
	    !statements_of(module, twin->node->unit, twin->region, place, &other))
		return 0;
	return one->text == other->text ? place.line : 0;
}

/* Makes the frame that of the region. `twin` is the region's, or NULL if it has none in the fold.
 */
static void replace(struct symbol_module *module, const struct fold *fold, const struct twin *twin,
                    uint32_t region, struct symbol_frame *frame)
{
	const char *file = region_of(module, region)->file;

	frame->line = twin ? line_in_twin(module, fold, twin, frame) : 0;
	if (region == frame->region)
		return;
	frame->file = *file && *frame->file ? file : frame->file;
	frame->folded_into = frame->region;
	frame->is_folded = true;
	frame->region = region;
}

/* Of static routines with one name, a call site means the one in its own unit. */
static const struct twin *twin_named(const struct fold *fold, const struct unit *unit,
                                     const char *name)
{
	const struct twin *found = NULL;

	vec_each (twin, &fold->twins)
		if (name && !strcmp(twin->name, name) &&
		    (!found || (twin->node && twin->node->unit == unit)))
			found = twin;
	return found;
}

static bool is_redirected(const struct twin *twin, const struct unit *unit)
{
	return twin->kind != TWIN_ALIAS && unit &&
	       (twin->node->unit == unit || starts_with(unit->producer, "GNU GIMPLE"));
}

/* Where the source names none, as with a generic name: those that the call can have meant. */
static void find_possible(const struct fold *fold, const struct unit *unit, bool is_direct,
                          bool may_be_generic, struct choice *choice)
{
	vec_each (twin, &fold->twins)
		if (twin == fold->twins.items ||
		    (is_direct
		             ? is_redirected(twin, unit) && (twin->kind != TWIN_LIKELY ||
		                                             (may_be_generic && twin->looks_alike))
		             : twin->kind <= TWIN_WRAPPER))
			vec_push(&choice->twins, twin);
}

/*
 * Of several on one line. A call site that names the function itself rules out its aliases. A
 * routine that only may be a twin has to look like one.
 */
static void narrow(const struct fold *fold, const struct unit *unit, bool is_direct,
                   struct choice *choice)
{
	size_t kept = 0;

	vec_each (each, &choice->twins) {
		const struct twin *twin = *each;
		bool is_ruled_out = is_direct && !is_redirected(twin, unit);

		if (twin == fold->twins.items ||
		    (!is_ruled_out && (twin->kind <= TWIN_WRAPPER || twin->looks_alike)))
			choice->twins.items[kept++] = twin;
	}
	choice->twins.count = kept;
}

static void warn_of_likely_twins(struct symbol_module *module, const struct fold *fold,
                                 const struct unit *unit)
{
	vec_each (twin, &fold->twins)
		if (twin->kind == TWIN_LIKELY && is_redirected(twin, unit))
			trace_warn(module->symbols->trace,
			           "%s has no code of its own. If the compiler folded it into a "
			           "routine with "
			           "equal code, that row has its time: only the source, as it was "
			           "compiled, can tell.",
			           region_of(module, twin->region)->name);
}

static struct choice choose(struct symbol_module *module, const struct fold *fold,
                            const struct symbol_call *call, const char *name)
{
	const struct unit *unit =
		call->module ? unit_at(&call->module->units, call->address) : NULL;
	const struct symbol_frame *caller = call->routine;
	/* The call sites in a folded caller are another routine's. */
	const struct twin *named =
		caller && caller->is_folded ? NULL : twin_named(fold, unit, name);
	const struct node *own = fold->twins.items->node;
	struct choice choice = { 0 };
	bool has_source = false;

	if (named && named != fold->twins.items) {
		vec_push(&choice.twins, named);
		return choice;
	}
	/* A runtime that calls back has no unit, but its own caller may name the callee. */
	if (caller && unit)
		has_source = find_mentioned(call->module, unit, caller, fold, &choice);
	else if (caller && own)
		has_source = find_mentioned(module, own->unit, caller, fold, &choice);
	if (choice.twins.count > 1)
		narrow(fold, unit, named, &choice);
	if (!choice.twins.count)
		find_possible(fold, unit, named,
		              has_source && region_of(module, caller->region)->language ==
		                                    LANGUAGE_FORTRAN,
		              &choice);
	if (!has_source && named)
		warn_of_likely_twins(module, fold, unit);
	return choice;
}

/* The twin that the calling frame is: as the owner of an outlined body, or as a wrapper. */
static const struct twin *twin_above(const struct fold *fold, const struct symbol_call *call,
                                     const struct symbol_frame *frame)
{
	vec_each (twin, &fold->twins)
		if (call->routine && twin->region == call->routine->region &&
		    (frame->outlined ||
		     (twin->kind == TWIN_WRAPPER &&
		      call->address - twin->symbol->address < twin->symbol->size)))
			return twin;
	return NULL;
}

void unfold_function(struct symbol_module *module, uint64_t address, const struct symbol_call *call,
                     const char *name, struct symbol_frame *frame)
{
	const struct symbol_frame *caller = call->routine;
	const struct twin *twin;
	const struct fold *fold;
	struct choice choice;

	if (region_of(module, frame->region)->role != REGION_USER)
		return;
	fold = fold_at(module, address);
	twin = fold ? twin_above(fold, call, frame) : NULL;
	if (twin) {
		frame->outlined = true;
		replace(module, fold, twin, twin->region, frame);
	} else if (caller && caller->is_folded && caller->folded_into == frame->region) {
		/* A folded routine calls itself, or its own outlined body. */
		replace(module, fold, NULL, caller->region, frame);
	} else if (fold) {
		choice = choose(module, fold, call, name);
		twin = choice.twins.count == 1 ? choice.twins.items[0] : NULL;
		replace(module, fold, twin,
		        twin ? twin->region : shared_row(module, frame->region, &choice), frame);
		vec_free(&choice.twins);
	}
}

void unfold_copy(struct symbol_module *module, struct node *copy, const struct symbol_frame *caller,
                 struct symbol_frame *frame)
{
	bool is_users = region_of(module, frame->region)->role == REGION_USER;
	const struct fold *fold = is_users ? fold_of_copy(module, copy) : NULL;
	struct choice choice = { 0 };

	if (fold && find_mentioned(module, copy->unit, caller, fold, &choice) &&
	    choice.twins.count == 1)
		replace(module, fold, choice.twins.items[0], choice.twins.items[0]->region, frame);
	vec_free(&choice.twins);
}
