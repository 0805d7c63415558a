/*
 * Between log.c and the reader of each layout. One reader is given the lines of one rank, one at a
 * time, and passes over those that are not its own.
 */
#ifndef ACCPROF_PGI_READER_H
#define ACCPROF_PGI_READER_H

#include "formats/pgi/log.h"
#include "formats/pgi/scan.h"

/* What one reader has found. The parts are joined in the order of their ranks when the log ends. */
struct log_part {
	struct pgi_log *whole;
	uint32_t rank;
	uint32_t last_line; /* the number of the latest line that the reader was given */
	uint32_t processes;
	struct pgi_log found; /* with processes counted from 0, and the texts in `whole` */
};

/*
 * A reader is started at the first line that holds one of the layout's marks, or is one of its
 * headers. Its state is a struct of `reader_size` bytes whose first member is
 * `struct log_part *part`; the rest starts zeroed.
 */
struct layout {
	const char *marks[4];
	size_t reader_size;
	void (*read)(void *reader, const struct log_line *line);
	void (*finish)(void *reader);
	bool (*is_header)(const char *text); /* may be NULL */
};

extern const struct layout timing_layout, summary_layout, nsys_layout, cpu_tree_layout,
	classic_layout, table_layout;

/*
 * The process that printed the part's `nth` report. Without labels, reports that follow one another
 * are taken to come from one rank each.
 */
uint32_t log_process(struct log_part *part, uint32_t nth);

const char *log_text(struct log_part *part, const char *text, size_t length);

/* vec_push for what is kept until the log ends, which counts towards LOG_KEPT_BYTES_MAX. */
#define log_keep(part, v, ...)                                                                     \
	do {                                                                                       \
		size_t before_ = (v)->capacity;                                                    \
		vec_push(v, __VA_ARGS__);                                                          \
		(part)->whole->kept_bytes += ((v)->capacity - before_) * sizeof(*(v)->items);      \
	} while (0)

/* Warnings about the line of that number. Damage also makes the result incomplete. */
__attribute__((format(printf, 3, 4))) void log_note(struct log_part *part, uint32_t line,
                                                    const char *format, ...);
#define log_damage(part, ...) ((part)->found.damages++, log_note(part, __VA_ARGS__))
#define log_torn_row(part, line)                                                                   \
	log_damage(part, line, "this row is torn or lacks a value, and is left out")

#endif
