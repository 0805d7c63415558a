/*
 * Keeps the OTF2 library's failures in hand. Left alone it prints several lines for each, reports
 * success after a short write, crashes when it goes on after a failed one, and aborts on some
 * damaged input. One thread at a time may use the library.
 */
#ifndef ACCPROF_OTF2_LIBRARY_H
#define ACCPROF_OTF2_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>

/* The first failure of the latest library_run, such as "No space left on device", or NULL. */
const char *library_failure(void);

enum library_escape {
	ESCAPE_ON_ABORT,
	ESCAPE_ON_FAILURE, /* the handles in use must never be touched again */
};

/* Runs `work`, and jumps out of it if the library fails in that way. False if it failed at all. */
bool library_run(void (*work)(void *user), void *user, enum library_escape escape);

/* To be asked before the library reads a file, since it trusts the counts in it. */

/* Whether the file can be read, and has room for as many properties as it declares. */
bool anchor_counts_fit(const char *path);

/* Whether the records lead to the file's end, and every group has room for its members. */
bool definition_counts_fit(const char *path, size_t chunk_size);

#endif
