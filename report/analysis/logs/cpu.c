/*
 * pgprof's CPU profile, charged as a recording's samples are: a runtime's time goes to the routine
 * that called it. PGI spells one routine swim_mod_calc2_ here and calc2 in its GPU figures, so the
 * two are joined where only one reading is possible.
 */
#include <fnmatch.h>
#include <string.h>

#include "formats/base/pool.h"
#include "formats/base/text.h"
#include "formats/names/classes.h"
#include "report/analysis/logs/builder.h"

struct frame {
	const char *symbol;
	enum region_role role;
	uint64_t unspent; /* its time less that of its children so far */
};

struct cpu_reader {
	struct builder *builder;
	const struct cpu_tree *tree;
	VEC(struct frame) path; /* from the tree's root */
	uint64_t helper_ns;
};

struct host_symbol {
	const char *text;
	struct source_name name;
};

struct host_symbols {
	VEC(struct host_symbol) all;
};

/*
 * Without the position that --cpu-profiling-scope instruction adds: "main (./a.c:94 0x493)". A C++
 * signature may hold " (" too.
 */
static const char *symbol_of(struct builder *builder, const struct cpu_node *node)
{
	const char *last = NULL;

	for (const char *at = node->name; (at = strstr(at, " (")); at++)
		last = at;
	if (!last || (fnmatch(" (*:[0-9]*)", last, 0) && fnmatch(" (*0x*)", last, 0)))
		return node->name;
	return intern_part(builder->strings, node->name, last - node->name);
}

/* Whether a host symbol is the routine's, perhaps with a Fortran module before its name. */
static bool could_be(struct source_name host, const struct routine *routine, bool exactly)
{
	size_t length = strlen(host.name), tail = strlen(routine->name);

	if (exactly)
		return !strcmp(host.name, routine->name) &&
		       (!*routine->scope || !strcmp(host.scope, routine->scope) ||
		        (!*host.scope && host.language != LANGUAGE_CXX));
	return host.language == LANGUAGE_FORTRAN && !host.outlined && length > tail + 1 &&
	       text_ends_with(host.name, routine->name) && host.name[length - tail - 1] == '_';
}

/* Joins every symbol that could be the routine's. Returns the last that is no outlined body. */
static const char *join_symbols(struct builder *builder, const struct host_symbols *symbols,
                                uint32_t index, bool exactly)
{
	const char *found = NULL;

	vec_each (symbol, &symbols->all) {
		if (!could_be(symbol->name, &builder->profile->routines.items[index], exactly))
			continue;
		if (!exactly && found)
			return NULL;
		if (exactly)
			map_put(&builder->routine_of_symbol,
			        pool_id(builder->strings, symbol->text), index);
		if (!symbol->name.outlined)
			found = symbol->text;
	}
	if (found)
		map_put(&builder->routine_of_symbol, pool_id(builder->strings, found), index);
	return found;
}

/* The Fortran program's symbol lacks its name. It has directives if it calls the runtime. */
static bool program_has_directives(struct builder *builder)
{
	vec_each (tree, &builder->log->cpu_trees) {
		for (size_t i = 1; i < tree->nodes.count; i++) {
			const struct cpu_node *parent = &tree->nodes.items[i - 1],
					      *child = parent + 1;
			bool upward = tree->mode == CPU_BOTTOM_UP;

			if (child->depth > parent->depth &&
			    !strcmp(symbol_of(builder, upward ? child : parent), "MAIN_") &&
			    starts_with((upward ? parent : child)->name, "__pgi_"))
				return true;
		}
	}
	return false;
}

static struct host_symbols list_host_symbols(struct builder *builder)
{
	struct host_symbols symbols = { 0 };
	struct pool seen = { 0 };

	vec_each (tree, &builder->log->cpu_trees) {
		vec_each (node, &tree->nodes) {
			const char *text = symbol_of(builder, node);

			if (pool_id(&seen, text) == symbols.all.count)
				vec_push(&symbols.all,
				         (struct host_symbol){
						 text, printed_name(builder->strings, text) });
		}
	}
	pool_free(&seen);
	return symbols;
}

static void join_host_symbols(struct builder *builder)
{
	struct host_symbols symbols = list_host_symbols(builder);
	uint32_t unjoined = 0, program = TRACE_NONE;

	for (uint32_t i = 0; i < builder->profile->routines.count; i++) {
		struct routine *routine = &builder->profile->routines.items[i];
		const char *symbol;

		if (routine->role != REGION_USER || join_symbols(builder, &symbols, i, true))
			continue;
		if ((symbol = join_symbols(builder, &symbols, i, false))) {
			routine->scope = intern_part(builder->strings, symbol,
			                             strlen(symbol) - strlen(routine->name) - 2);
		} else {
			unjoined++;
			program = i;
		}
	}
	if (unjoined == 1 && program_has_directives(builder)) {
		map_put(&builder->routine_of_symbol, pool_id(builder->strings, "MAIN_"), program);
		map_put(&builder->routine_of_symbol, pool_id(builder->strings, "main"), program);
	}
	vec_free(&symbols.all);
}

static uint32_t routine_of(struct builder *builder, const struct frame *frame)
{
	uint32_t symbol = pool_id(builder->strings, frame->symbol);
	uint32_t index = map_get(&builder->routine_of_symbol, symbol);
	struct source_name name = { .name = frame->symbol, .scope = "" };

	if (index != MAP_ABSENT)
		return index;
	if (class_gets_rows(frame->role))
		name = printed_name(builder->strings, frame->symbol);
	index = builder_routine(builder, name, "");
	builder->profile->routines.items[index].role = frame->role;
	map_put(&builder->routine_of_symbol, symbol, index);
	return index;
}

/* The frame so many calls away from the one that was running. */
static const struct frame *caller(const struct cpu_reader *reader, size_t distance)
{
	return &reader->path.items[reader->tree->mode == CPU_TOP_DOWN
	                                   ? reader->path.count - 1 - distance
	                                   : distance];
}

static bool is_helper_thread(const struct cpu_reader *reader)
{
	vec_each (frame, &reader->path)
		if (!strcmp(frame->symbol, "start_thread") ||
		    text_ends_with(frame->symbol, "poll_dispatch"))
			return true;
	return false;
}

/* Charges the time of the open path that none of its children took. */
static void charge_path(struct cpu_reader *reader, uint64_t ns)
{
	struct builder *builder = reader->builder;
	struct charge charge = { reader->tree->process, TRACE_NONE, TRACE_NONE };
	struct map charged = { 0 };

	for (size_t distance = 0; distance < reader->path.count; distance++) {
		const struct frame *frame = caller(reader, distance);

		if (!class_gets_rows(frame->role) && !builder->profile->request.libraries)
			continue;
		charge.routine = routine_of(builder, frame);
		if (!charged.count)
			builder_charge(builder, charge, FIGURE_WALL, ns);
		if (map_get(&charged, charge.routine) == MAP_ABSENT &&
		    reader->tree->mode != CPU_FLAT)
			builder_charge(builder, charge, FIGURE_INCLUSIVE, ns);
		map_put(&charged, charge.routine, 0);
	}
	map_free(&charged);
	if (charge.routine != TRACE_NONE)
		return;
	if (is_helper_thread(reader)) {
		reader->helper_ns += ns;
		return;
	}
	charge.routine = builder_pseudo_routine(builder, UNATTRIBUTED_NAME);
	builder_charge(builder, charge, FIGURE_WALL, ns);
	if (reader->tree->mode != CPU_FLAT)
		builder_charge(builder, charge, FIGURE_INCLUSIVE, ns);
}

/* Printed times are rounded, so the children can take a little more or less than there is. */
static void close_to_depth(struct cpu_reader *reader, size_t depth)
{
	for (; reader->path.count > depth; reader->path.count--)
		if (vec_last(&reader->path)->unspent)
			charge_path(reader, vec_last(&reader->path)->unspent);
}

static void open_node(struct cpu_reader *reader, const struct cpu_node *node)
{
	const char *symbol = symbol_of(reader->builder, node);
	struct frame frame = { symbol, printed_class(reader->builder->strings, symbol), node->ns };

	close_to_depth(reader, node->depth);
	if (reader->path.count) {
		struct frame *parent = vec_last(&reader->path);

		if (frame.unspent > parent->unspent ||
		    parent->unspent - frame.unspent < node->ns / 5000)
			frame.unspent = parent->unspent;
		parent->unspent -= frame.unspent;
	}
	vec_push(&reader->path, frame);
}

void add_cpu_trees(struct builder *builder)
{
	struct cpu_reader reader = { .builder = builder };

	join_host_symbols(builder);
	vec_each (tree, &builder->log->cpu_trees) {
		reader.tree = tree;
		vec_each (node, &tree->nodes)
			open_node(&reader, node);
		close_to_depth(&reader, 0);
	}
	if (reader.helper_ns)
		trace_warn(builder->profile->trace,
		           "%.3f s of the log are of helper threads and idle workers, and are left "
		           "out; --libraries shows them.",
		           reader.helper_ns / 1e9);
	vec_free(&reader.path);
}
