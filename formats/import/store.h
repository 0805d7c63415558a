/* The finished events of an import, in a scratch file, one location after another. */
#ifndef ACCPROF_IMPORT_STORE_H
#define ACCPROF_IMPORT_STORE_H

#include <stdbool.h>
#include <stdint.h>

#include "formats/base/block.h"
#include "formats/model/outcome.h"

/* Beside each are its words. */
enum stored_kind {
	STORED_ENTER,  /* context, set of attributes, size, correlation, cause plus 1 */
	STORED_RESUME, /* context: a range goes on */
	STORED_LEAVE,
	STORED_SAMPLE,  /* context, time running, time without a core, whether idle */
	STORED_MESSAGE, /* see message_of_words */
	STORED_METRIC,  /* metric, the value's bits */
};

enum { STORED_WORDS = 5 };

struct stored_event {
	enum stored_kind kind;
	uint64_t time;
	uint64_t words[STORED_WORDS];
};

/* Where one location's events are. */
struct extent {
	uint64_t offset, bytes, events;
	uint64_t end; /* the time of the last */
};

struct event_store {
	int fd, failure;  /* -1 until it is needed; an errno */
	uint64_t origin;  /* is taken from every time */
	uint64_t written; /* bytes in the file */

	struct extent current;
	struct block pending;
};

/* A time before the previous one is raised to it. */
void store_add(struct event_store *store, const struct stored_event *event);

/* Ends the current location, and starts the next. */
struct extent store_end_location(struct event_store *store);

/* Once, before reading. Returns 0 or an errno. */
int store_flush(struct event_store *store);

typedef void stored_handler(void *user, const struct stored_event *event);

/* Thread-safe. The monitor may be NULL. */
void store_read(const struct event_store *store, struct extent extent, stored_handler *handle,
                void *user, const struct read_monitor *monitor, struct location_outcome *outcome);

void store_close(struct event_store *store);

#endif
