/* An input format is one file that defines a struct trace_reader, and a row in TRACE_READERS. */
#ifndef ACCPROF_INPUT_TRACE_READER_H
#define ACCPROF_INPUT_TRACE_READER_H

#include "formats/input/locate.h"

/* They are probed in this order. X(name) stands for `const struct trace_reader name_reader`. */
#define TRACE_READERS(X) X(otf2) X(database) X(chrome) X(pgi_log)

struct trace_reader {
	/* Whether it takes the input. It must not use up a pipe. */
	bool (*probe)(const char *path, enum content content);
	/*
	 * Sets input->trace, with its capabilities and the traits of its regions. Whatever the tool
	 * that wrote it got wrong is put right here, or in read_location.
	 */
	int (*open)(struct input *input, enum content content, struct error *error);
	void (*close)(struct input *input); /* also after a failure */

	/* The rest may be NULL if the trace has no locations. The first two are thread-safe. */
	void (*read_location)(const struct input *input, uint32_t location,
	                      const struct event_sink *sink, void *user,
	                      const struct read_monitor *monitor);
	uint64_t (*location_bytes)(const struct input *input, uint32_t location);
	/* Turns input->outcomes into the trace's warnings, `complete` and `duration`. */
	int (*conclude)(struct input *input, struct error *error);
};

#define X(name) extern const struct trace_reader name##_reader;
TRACE_READERS(X)
#undef X

#endif
