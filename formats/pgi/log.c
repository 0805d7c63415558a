#include "formats/pgi/log.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

#include "formats/base/order.h"
#include "formats/pgi/reader.h"

enum { WARNINGS_SHOWN = 10, PROCESSES_MAX = 1 << 16, RECENT_LINES = 256, RECENT_BYTES = 4096 };

static const struct layout *const layouts[] = { &timing_layout,   &summary_layout, &nsys_layout,
	                                        &cpu_tree_layout, &classic_layout, &table_layout };

/* The readers of one rank's lines, by layout. Each is NULL until its layout shows. */
struct rank_readers {
	uint32_t rank;
	struct log_part *parts[COUNT_OF(layouts)];
	void *readers[COUNT_OF(layouts)];
};

struct log_reading {
	struct pgi_log *log;
	VEC(struct rank_readers) ranks;
	struct map index_of_rank;
	size_t processes;

	/* A ring of the latest lines: what precedes a mark, such as a path, may belong with it. */
	size_t remembered;
	struct log_line recent[RECENT_LINES];
	char recent_texts[RECENT_LINES][RECENT_BYTES];
};

const char *log_text(struct log_part *part, const char *text, size_t length)
{
	return intern_part(&part->whole->strings, text, length);
}

void log_note(struct log_part *part, uint32_t line, const char *format, ...)
{
	char what[512];
	va_list arguments;

	if (part->found.warnings.count > WARNINGS_SHOWN)
		return;
	va_start(arguments, format);
	vsnprintf(what, sizeof(what), format, arguments);
	va_end(arguments);
	vec_push(&part->found.warnings,
	         pool_format(&part->whole->strings, "%s, line %" PRIu32 ": %s.", part->whole->path,
	                     line, what));
}

uint32_t log_process(struct log_part *part, uint32_t nth)
{
	part->processes = MAX(part->processes, nth + 1);
	return nth;
}

/* Every line of a job's output is tried, and few of them have as few digits as a header. */
static bool may_be_titles(const char *text)
{
	const char *digit = strpbrk(text, "0123456789");

	return !digit || !strpbrk(digit + 1, "0123456789");
}

static bool shows_layout(const char *text, const struct layout *layout)
{
	for (size_t i = 0; i < COUNT_OF(layout->marks) && layout->marks[i]; i++)
		if (has_words(text, layout->marks[i]))
			return true;
	return layout->is_header && may_be_titles(text) && layout->is_header(text);
}

static uint32_t count_processes(const struct rank_readers *rank)
{
	uint32_t count = 1;

	for (size_t i = 0; i < COUNT_OF(layouts); i++)
		if (rank->parts[i])
			count = MAX(count, rank->parts[i]->processes);
	return count;
}

static void give_line(struct rank_readers *rank, size_t layout, const struct log_line *line)
{
	rank->parts[layout]->last_line = line->number;
	layouts[layout]->read(rank->readers[layout], line);
}

static void start_reader(struct log_reading *reading, struct rank_readers *rank, size_t layout)
{
	struct log_part *part = rank->parts[layout] = mem_zeroed(1, sizeof(*part));
	size_t end = reading->remembered;

	*part = (struct log_part){ .whole = reading->log, .rank = rank->rank };
	rank->readers[layout] = mem_zeroed(1, layouts[layout]->reader_size);
	*(struct log_part **)rank->readers[layout] = part;
	for (size_t i = end - MIN(end, RECENT_LINES); i < end; i++)
		if (reading->recent[i % RECENT_LINES].rank == rank->rank)
			give_line(rank, layout, &reading->recent[i % RECENT_LINES]);
}

static void remember(struct log_reading *reading, const struct log_line *line)
{
	size_t slot = reading->remembered % RECENT_LINES, size = strlen(line->text) + 1;

	if (size > RECENT_BYTES)
		return;
	reading->recent[slot] = *line;
	reading->recent[slot].text = memcpy(reading->recent_texts[slot], line->text, size);
	reading->remembered++;
}

/* NULL until a rank shows a result, since a program's "STEP: ..." also reads as a rank's label. */
static struct rank_readers *find_rank(struct log_reading *reading, const struct log_line *line)
{
	uint32_t index = map_get(&reading->index_of_rank, line->rank);

	for (size_t i = 0; index == MAP_ABSENT && i < COUNT_OF(layouts); i++) {
		if (shows_layout(line->text, layouts[i])) {
			map_put(&reading->index_of_rank, line->rank, index = reading->ranks.count);
			vec_push(&reading->ranks, (struct rank_readers){ .rank = line->rank });
			reading->processes++;
		}
	}
	return index == MAP_ABSENT ? NULL : &reading->ranks.items[index];
}

static int check_limits(const struct log_reading *reading, struct error *error)
{
	const struct pgi_log *log = reading->log;

	if (reading->processes > PROCESSES_MAX)
		return error_set(error,
		                 "%s holds the results of more than 65,536 processes, which is the "
		                 "limit; split it",
		                 log->path);
	if (log->kept_bytes + log->strings.bytes > LOG_KEPT_BYTES_MAX)
		return error_set(
			error,
			"%s holds more than 1 GiB of figures and names, which is the limit; "
			"split it",
			log->path);
	return 0;
}

static int read_line(void *user, const struct log_line *line, struct error *error)
{
	struct log_reading *reading = user;
	struct rank_readers *rank = find_rank(reading, line);

	if (rank) {
		reading->processes -= count_processes(rank);
		for (size_t i = 0; i < COUNT_OF(layouts); i++) {
			if (!rank->parts[i] && shows_layout(line->text, layouts[i]))
				start_reader(reading, rank, i);
			if (rank->parts[i])
				give_line(rank, i, line);
		}
		reading->processes += count_processes(rank);
	}
	remember(reading, line);
	return check_limits(reading, error);
}

static void add_warning(struct pgi_log *log, const char *sentence)
{
	if (log->warnings.count == WARNINGS_SHOWN)
		sentence = pool_format(&log->strings, "%s has more damage, which is not listed.",
		                       log->path);
	if (log->warnings.count <= WARNINGS_SHOWN)
		vec_push(&log->warnings, sentence);
}

#define move_results(to, from, first_process)                                                      \
	do {                                                                                       \
		vec_each (result, from) {                                                          \
			result->process += (first_process);                                        \
			vec_push(to, *result);                                                     \
		}                                                                                  \
		vec_free(from);                                                                    \
	} while (0)

/* Frees the part. */
static void join_part(struct pgi_log *log, struct log_part *part, uint32_t first_process)
{
	struct pgi_log *found = &part->found;

	while (log->process_ranks.count < first_process + part->processes)
		vec_push(&log->process_ranks, part->rank);
	move_results(&log->timings, &found->timings, first_process);
	move_results(&log->summaries, &found->summaries, first_process);
	move_results(&log->cpu_trees, &found->cpu_trees, first_process);
	move_results(&log->totals, &found->totals, first_process);
	vec_each (warning, &found->warnings)
		add_warning(log, *warning);
	log->damages += found->damages;
	if (found->command)
		log->command = found->command;
	pgi_log_free(found);
	free(part);
}

static int by_rank(const void *left, const void *right)
{
	const struct rank_readers *a = left, *b = right;

	return ORDER(a->rank, b->rank);
}

/* Frees the reading. */
static void finish_reading(struct log_reading *reading)
{
	vec_sort(&reading->ranks, by_rank);
	vec_each (rank, &reading->ranks) {
		uint32_t first_process = reading->log->process_ranks.count;

		for (size_t i = 0; i < COUNT_OF(layouts); i++) {
			if (!rank->parts[i])
				continue;
			layouts[i]->finish(rank->readers[i]);
			free(rank->readers[i]);
			join_part(reading->log, rank->parts[i], first_process);
		}
	}
	vec_free(&reading->ranks);
	map_free(&reading->index_of_rank);
	free(reading);
}

static bool is_empty(const struct pgi_log *log)
{
	size_t rows = log->totals.count;

	vec_each (block, &log->timings)
		rows += block->routines.count;
	vec_each (summary, &log->summaries)
		rows += summary->rows.count;
	vec_each (tree, &log->cpu_trees)
		rows += tree->nodes.count;
	return !rows;
}

static int refuse_empty(const struct pgi_log *log, bool has_lines, struct error *error)
{
	struct stat status;

	if (log->warnings.count)
		return error_set(error, "%s Nothing else in it can be used.",
		                 log->warnings.items[0]);
	if (log->nsys_header_line)
		return error_set(error,
		                 "%s, line %" PRIu32
		                 ": this table has no whole row that accprof reads; "
		                 "save nsys stats' cuda_gpu_kern_sum, cuda_gpu_mem_time_sum or "
		                 "openacc_sum with all its columns",
		                 log->path, log->nsys_header_line);
	if (!has_lines)
		return error_set(error,
		                 "%s is empty; PGI's tools print to stderr, so save it with 2>",
		                 log->path);
	if (!stat(log->path, &status) && S_ISFIFO(status.st_mode))
		return error_set(error,
		                 "%s is no log with figures, and traces, databases and JSON "
		                 "cannot be read from a pipe; name the file itself",
		                 log->path);
	return error_set(
		error,
		"%s is neither a trace nor a log with figures from PGI_ACC_TIME, pgprof, nvprof "
		"or nsys stats",
		log->path);
}

int pgi_log_read(struct pgi_log *log, const char *path, struct error *error)
{
	struct log_reading *reading = mem_zeroed(1, sizeof(*reading));
	bool is_cut = false, has_lines;
	int status;

	reading->log = log;
	log->path = pool_intern(&log->strings, path);
	log->command = "";
	status = log_lines_read(path, read_line, reading, &is_cut, error);
	has_lines = reading->remembered;
	finish_reading(reading);
	if (status)
		return -1;
	if (is_cut) {
		log->damages++;
		add_warning(log,
		            pool_format(&log->strings, "%s is compressed, and cut short.", path));
	}
	return is_empty(log) ? refuse_empty(log, has_lines, error) : 0;
}

void pgi_log_free(struct pgi_log *log)
{
	vec_each (block, &log->timings)
		timing_block_free(block);
	vec_each (summary, &log->summaries)
		vec_free(&summary->rows);
	vec_each (tree, &log->cpu_trees)
		vec_free(&tree->nodes);
	vec_each (total, &log->totals)
		vec_free(&total->lines);
	vec_free(&log->timings);
	vec_free(&log->summaries);
	vec_free(&log->cpu_trees);
	vec_free(&log->totals);
	vec_free(&log->process_ranks);
	vec_free(&log->warnings);
	pool_free(&log->strings);
}
