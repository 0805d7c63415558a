/*
 * Abbreviated entries. A loop gives the same attributes to millions of entries, where they would be
 * half of the archive. So after the attribute `look_back` = N, an entry without attributes has
 * those of the Nth entry before it. The writer and the reader each keep a history of a location's
 * entries for that; docs/trace-format.md has the rules.
 */
#ifndef ACCPROF_OTF2_LOOK_BACK_H
#define ACCPROF_OTF2_LOOK_BACK_H

#include "formats/model/trace.h"

/* A location's first entries with attributes are written in full, and so are all of a small trace.
 */
enum { LOOK_BACK_AFTER = 10000 };

/* As a distance: an entry without attributes has none. It is OTF2's "undefined". */
#define LOOK_BACK_OFF UINT64_MAX

struct history;

struct history *history_new(void); /* for free() */

struct abbreviation {
	uint64_t distance; /* the `look_back` to write, or 0 if the last one holds */
	bool attributes;   /* they may be left out */
	bool context;      /* the earlier entry has the same one */
};

/* For the writer: notes an entry, and says what of it need not be written. */
struct abbreviation history_abbreviate(struct history *history, uint32_t context,
                                       const struct attributes *attributes);

/*
 * For the reader: notes an entry, whose `look_back` is `distance` or 0, and gives it the attributes
 * that were left out. Returns its context. Given TRACE_NONE, that is the earlier entry's, if any.
 */
uint32_t history_expand(struct history *history, uint64_t distance, uint32_t context,
                        struct attributes *attributes);

#endif
