/* The lines of a timing block. Each function is true if the whole text is a line of its kind. */
#ifndef ACCPROF_PGI_TIMING_SCAN_H
#define ACCPROF_PGI_TIMING_SCAN_H

#include "formats/pgi/reader.h"

/* NAME  [thread=N]  TYPE  devicenum=N */
bool timing_scan_routine(struct log_part *part, const char *text, struct timing_routine *routine);

/* 12: compute region reached 2 times */
bool timing_scan_entry(const char *text, struct timing_entry *entry);

/* grid: [128x4]  block: [32] */
bool timing_scan_shapes(struct log_part *part, const char *text, const char **grid,
                        const char **block);

/* What follows "time(us):" in a line of total, max, min and avg. */
bool timing_scan_times(const char *text, struct timing_times *times, uint64_t *average);

#endif
