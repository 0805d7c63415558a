/*
 * Reading a line piece by piece. Each function skips blanks, then either takes its piece, moves
 * *at past it and returns true, or leaves *at alone.
 */
#ifndef ACCPROF_PGI_SCAN_H
#define ACCPROF_PGI_SCAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A blank in `words` matches any run of blanks, since pasting changes them. */
bool scan_words(const char **at, const char *words);

/* Up to the next blank. The token is not terminated. */
bool scan_token(const char **at, const char **token, size_t *length);

/* Numbers are small enough, under 10^15, that sums of them and microseconds as ns do not wrap. */
bool scan_u32(const char **at, uint32_t *value);
bool scan_grouped(const char **at, uint64_t *value); /* 1,234,567 or 1234567 */
bool scan_decimal(const char **at, double *value);   /* from 0: 1.5, 4.3e-05 */
bool scan_percent(const char **at, double *value);   /* 46.45% */
bool scan_duration(const char **at, uint64_t *ns);   /* 61.374us */

void scan_blanks(const char **at);

/* Whether the words come anywhere in the text. */
bool has_words(const char *text, const char *words);

/* Whether the name ends as C, C++, CUDA and Fortran files do. */
bool has_source_suffix(const char *name, size_t length);

#endif
