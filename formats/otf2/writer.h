/*
 * Writes a trace as DIRECTORY/traces.otf2, one location at a time and in bounded memory.
 *
 *     archive_writer_open
 *     for each location: archive_writer_begin, events through archive_sink, archive_writer_end
 *     archive_writer_close
 *
 * Definitions are written last, so the caller may add to the trace at any time before closing; an
 * event may refer only to what is there already. Locations may be listed and written in any order,
 * each at most once. Use one writer at a time in a process.
 */
#ifndef ACCPROF_OTF2_WRITER_H
#define ACCPROF_OTF2_WRITER_H

#include "formats/model/trace.h"

#define ARCHIVE_FORMAT_VERSION 2
#define ARCHIVE_NAME "traces"
#define ARCHIVE_DRAFT ".draft" /* where in the directory it is until it is whole */
#define ARCHIVE_ANCHOR ARCHIVE_NAME ".otf2"

enum archive_form {
	/* For an entry without a context (on a stream) the writer appends one to the trace. */
	ARCHIVE_CALLING_CONTEXTS,
	ARCHIVE_ENTER_LEAVE, /* samples are dropped; unroll.h turns them into entries */
};

struct archive_options {
	enum archive_form form;
	bool part;       /* for archive_merge: one process, whose rank may be TRACE_NONE */
	bool foreign;    /* not our own recording: it is read back with format_version 0 */
	bool abbreviate; /* the entries of long locations; see look_back.h */
	uint64_t origin; /* is read back as time 0 */
	/*
	 * By communicator, or NULL: when its first send is. ViTE aborts on a receive before that,
	 * so the writer puts an empty send there, which our reader ignores, and updates the time.
	 */
	uint64_t *first_sends;
};

struct archive_writer;

/* Its `user` is the writer. A time that falls is raised; regions left open are closed. */
extern const struct event_sink archive_sink;

/* Makes the directory if need be, and replaces an archive, whole or not, that is in it. */
int archive_writer_open(const char *directory, struct trace *trace,
                        const struct archive_options *options, struct archive_writer **out,
                        struct error *error);

void archive_writer_begin(struct archive_writer *writer, uint32_t location);

/* For a helper thread that has only samples, of which the totals are enough: see digest.h. */
void archive_writer_begin_digest(struct archive_writer *writer, uint32_t location);

/* Sets the location's `events`. Reports a failed write, after which events are ignored. */
int archive_writer_end(struct archive_writer *writer, struct error *error);

/*
 * Extends trace->duration to the last event, writes the definitions and, last and atomically, the
 * anchor. Frees the writer. After any failure it reports that, and removes what was written.
 */
int archive_writer_close(struct archive_writer *writer, struct error *error);

/* Frees the writer and removes what was written. Accepts NULL. */
void archive_writer_abandon(struct archive_writer *writer);

#endif
