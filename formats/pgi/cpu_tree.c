#include "formats/pgi/cpu_tree.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "formats/base/print.h"
#include "formats/base/text.h"
#include "formats/pgi/quantity.h"
#include "formats/pgi/reader.h"

#define TITLE "CPU profiling result"
#define FOOTER "Data collected at"

static const char *cpu_mode_name(enum cpu_mode mode)
{
	static const char *const names[CPU_MODES] = { "bottom up", "top down", "flat" };

	return names[mode];
}

/* For each node, whether a sibling follows it. The caller frees the answer. */
static bool *find_later_siblings(const struct cpu_tree *tree)
{
	bool *followed = mem_zeroed(tree->nodes.count + 1, sizeof(*followed));
	VEC(bool) seen = { 0 }; /* by depth */

	for (size_t i = tree->nodes.count; i--;) {
		uint32_t depth = tree->nodes.items[i].depth;

		while (seen.count <= depth)
			vec_push(&seen, false);
		seen.count = depth + 1;
		followed[i] = seen.items[depth];
		seen.items[depth] = true;
	}
	vec_free(&seen);
	return followed;
}

/* Takes the label over. */
static void write_row(FILE *out, char *label, uint64_t ns, double percent, bool csv)
{
	if (csv) {
		fprintf(out, "%f,%f,", percent, ns / 1e9);
		print_csv_text(out, label, QUOTE_ALWAYS);
		fputc('\n', out);
	} else {
		print_line(out, "%6.2f%%  %8s  %s", percent, short_duration_text(ns).text, label);
	}
	free(label);
}

void cpu_tree_write(FILE *out, const struct cpu_tree *tree, bool csv)
{
	bool *followed = find_later_siblings(tree);
	VEC(char) bars = { 0 };

	fprintf(out, "\n======== " TITLE " (%s):\n%s\n", cpu_mode_name(tree->mode),
	        csv ? "\"Time(%)\",\"Time\",\"Name\"\n%,s," : "Time(%)      Time  Name");
	vec_each (node, &tree->nodes) {
		double percent = 100.0 * node->ns / MAX(tree->total, 1);
		int indent = 2 * node->depth;

		vec_extend(&bars, indent + 2);
		write_row(out, mem_format("%.*s%s", indent, bars.items, node->name), node->ns,
		          percent, csv);
		bars.items[indent] = followed[node - tree->nodes.items] ? '|' : ' ';
		bars.items[indent + 1] = ' ';
	}
	vec_free(&bars);
	free(followed);
}

void cpu_tree_write_footer(FILE *out, uint64_t period)
{
	if (period)
		fprintf(out, "\n======== " FOOTER " %.0fHz frequency\n", 1e9 / period);
	else
		fputs("\n======== " FOOTER " every recorded call\n", out);
}

struct tree_reader {
	struct cpu_tree tree;
	VEC(double) unspent; /* by depth: the time that the open node's children may still take */
	size_t whole;        /* the nodes before the open root */
	size_t roots;
	double root_percent;
	bool flattened; /* pasting took out the blanks that give a row's depth */
};

/* The trees of one rank, one after another. */
struct forest_reader {
	struct log_part *part;
	struct tree_reader open;
	uint32_t title; /* the line that opened that tree; 0 between two */
	uint32_t trees;
	bool after_damage, same_process;
};

enum tree_end { END_DAMAGE, END_NEXT_TITLE, END_NEXT_THREAD, END_FOOTER };

enum row_verdict { ROW_FOREIGN, ROW_SOUND, ROW_TORN };

/* Whether the node fits under its parent, and is the share of the whole that it claims to be. */
static bool fits(struct tree_reader *reader, const struct cpu_node *node, double percent)
{
	double total = reader->tree.total, slack = node->ns * 2e-4 + 1000;

	if (node->depth > reader->unspent.count)
		return false;
	if (node->depth && (reader->unspent.items[node->depth - 1] -= node->ns - slack) < 0)
		return false;
	if (!node->depth && (reader->root_percent += percent - 0.005) > 100)
		return false;
	return !total || fabs(100 * node->ns / total - percent) <= 0.01 + percent * 0.02;
}

/* 87.430000,26.580000,"| main" */
static bool scan_csv_row(const char **at, double *percent, uint64_t *ns)
{
	const char *text = *at;
	double seconds;

	if (!scan_decimal(&text, percent) || !scan_words(&text, ",") ||
	    !scan_decimal(&text, &seconds) || seconds > 1e9 || !scan_words(&text, ",\""))
		return false;
	*ns = llround(seconds * 1e9);
	*at = text;
	return true;
}

static enum row_verdict read_row(struct forest_reader *forest, const struct log_line *line)
{
	struct tree_reader *reader = &forest->open;
	const char *at = line->text;
	struct cpu_node node;
	double percent;
	bool csv = scan_csv_row(&at, &percent, &node.ns);
	size_t indent, gap = csv ? 0 : 2;

	if (!csv && !scan_percent(&at, &percent))
		return strstr(line->text, "s  | ") ? ROW_TORN : ROW_FOREIGN;
	if (!csv && !scan_duration(&at, &node.ns))
		return ROW_TORN;
	indent = strspn(at, " |\t");
	if (!at[indent] || strstr(at, "% ") ||
	    (csv ? !text_ends_with(at, "\"") : line->unterminated))
		return ROW_TORN;
	reader->flattened |= indent == 1;
	if (reader->flattened && (strchr(at, '|') || reader->root_percent + percent > 100.005))
		return ROW_SOUND;
	if (!reader->flattened && indent % 2)
		return ROW_TORN;
	node.depth = reader->flattened ? 0 : (indent - gap) / 2;
	node.name = log_text(forest->part, at + indent, strlen(at + indent) - csv);
	if (!fits(reader, &node, percent))
		return ROW_TORN;
	if (!reader->tree.nodes.count && percent >= 0.5)
		reader->tree.total = MIN(node.ns * 100.0 / percent, 0x1p62);
	if (!node.depth) {
		reader->whole = reader->tree.nodes.count;
		reader->roots++;
	}
	reader->unspent.count = node.depth;
	vec_push(&reader->unspent, node.ns * (1 + 2e-4));
	log_keep(forest->part, &reader->tree.nodes, node);
	return ROW_SOUND;
}

static bool scan_title(const char *text, enum cpu_mode *mode)
{
	if (!has_words(text, TITLE))
		return false;
	for (*mode = 0; *mode < CPU_FLAT; ++*mode)
		if (has_words(text, cpu_mode_name(*mode)))
			break;
	return true;
}

/* Keeps what can be trusted of a tree whose rows have stopped. Returns whether it is whole. */
static bool check_tree(struct forest_reader *forest, enum tree_end end)
{
	struct tree_reader *reader = &forest->open;
	bool after_damage = forest->after_damage;
	bool has_footer = end == END_FOOTER || end == END_NEXT_THREAD;
	struct cpu_tree *tree = &reader->tree;
	double least = 99.9 - 0.01 * reader->roots;
	bool whole = reader->root_percent >= least && end != END_DAMAGE;

	whole |= has_footer && !after_damage; /* a threshold may have hidden rows */
	if (!whole) {
		tree->nodes.count = after_damage ? 0 : reader->whole;
		log_damage(
			forest->part, after_damage ? forest->title : forest->part->last_line, "%s",
			after_damage ? "this CPU profile is mixed with another, and is left out"
				     : "the CPU profile is cut or mixed with another here, and the "
				       "rest of it is left out");
	}
	if (reader->flattened && tree->mode == CPU_TOP_DOWN)
		tree->nodes.count = 0;
	if (reader->flattened && tree->mode != CPU_FLAT)
		log_damage(forest->part, forest->title,
		           "this CPU profile has lost its spacing, and with it who called whom");
	return whole;
}

static void close_tree(struct forest_reader *forest, enum tree_end end)
{
	struct tree_reader *reader = &forest->open;

	forest->after_damage = !check_tree(forest, end);
	forest->trees += !forest->same_process;
	forest->same_process = end == END_NEXT_THREAD;
	reader->tree.process = log_process(forest->part, forest->trees - 1);
	log_keep(forest->part, &forest->part->found.cpu_trees, reader->tree);
	vec_free(&reader->unspent);
	*reader = (struct tree_reader){ 0 };
	forest->title = 0;
}

static void read_in_tree(struct forest_reader *forest, const struct log_line *line)
{
	if (has_words(line->text, FOOTER))
		close_tree(forest, END_FOOTER);
	else if (has_words(line->text, "======== Thread"))
		close_tree(forest, END_NEXT_THREAD);
	else if (has_words(line->text, TITLE))
		close_tree(forest, END_NEXT_TITLE);
	else if (read_row(forest, line) == ROW_TORN)
		close_tree(forest, END_DAMAGE);
}

static void cpu_tree_read(void *user, const struct log_line *line)
{
	struct forest_reader *forest = user;

	if (forest->title)
		read_in_tree(forest, line);
	if (scan_title(line->text, &forest->open.tree.mode))
		forest->title = line->number;
}

static void cpu_tree_finish(void *user)
{
	struct forest_reader *forest = user;

	if (forest->title)
		close_tree(forest, END_DAMAGE);
}

const struct layout cpu_tree_layout = {
	.marks = { TITLE },
	.reader_size = sizeof(struct forest_reader),
	.read = cpu_tree_read,
	.finish = cpu_tree_finish,
};
