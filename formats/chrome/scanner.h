/*
 * Cuts a file of Chrome's trace JSON into its events, without holding more than one. It only
 * follows brackets and strings, and leaves the parsing to Jansson. A number that is not a small
 * integer is put in quotes, since a double would lose the nanoseconds of a date, and so are NaN and
 * inf.
 */
#ifndef ACCPROF_CHROME_SCANNER_H
#define ACCPROF_CHROME_SCANNER_H

#include "formats/base/block.h"
#include "formats/base/text_reader.h"

enum { SCANNER_CHUNK = 1 << 16, SCANNER_KEY_BYTES = 32 };

enum scanned {
	SCANNED_EVENT,
	SCANNED_MEMBER, /* the value of another member of the outer object, if it is small */
	SCANNED_DAMAGE, /* something that was no whole event */
	SCANNED_END,
};

/* Set `reader` in a zeroed one. */
struct scanner {
	struct text_reader *reader;
	char key[SCANNER_KEY_BYTES]; /* of the latest member */
	bool has_events;             /* the member traceEvents was found */
	bool is_cut;                 /* the file ends where it should not */
	bool has_tail;               /* something follows its end */

	enum { BEFORE_ALL, IN_OBJECT, IN_EVENTS, AFTER_ALL } place;
	bool has_object, is_adrift;
	const char *at, *end;
	char chunk[SCANNER_CHUNK + 1];
};

/* Appends the text of an event or a member to `text`. */
enum scanned scanner_next(struct scanner *scanner, struct block *text);

#endif
