/* A log as people keep it, turned into clean lines. */
#ifndef ACCPROF_PGI_LINES_H
#define ACCPROF_PGI_LINES_H

#include <stdbool.h>
#include <stdint.h>

#include "formats/base/error.h"

#define LOG_NO_RANK UINT32_MAX
#define LOG_KEPT_BYTES_MAX (1 << 30) /* of the figures and names taken from one log */

struct log_line {
	const char *text;  /* without rank label, colours, or blanks at either end */
	uint32_t number;   /* in the file, from 1 */
	uint32_t rank;     /* from the launcher's label, or LOG_NO_RANK */
	uint32_t indent;   /* the blanks that came before the text */
	bool unterminated; /* the file ends in this line, so it may be cut */
};

/* The line is valid during the call. A failure ends the reading. */
typedef int line_handler(void *user, const struct log_line *line, struct error *error);

/*
 * Hands over each line that is not blank, in the file's order, holding only that one in memory. A
 * line of over 1 MiB is no part of any result, and is passed over. *is_cut tells whether the file
 * was compressed and lacks its end.
 */
int log_lines_read(const char *path, line_handler *handle, void *user, bool *is_cut,
                   struct error *error);

#endif
