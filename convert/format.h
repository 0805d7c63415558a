/* An output format is one file in convert/ that defines a struct format, and a row in FORMATS. */
#ifndef ACCPROF_CONVERT_FORMAT_H
#define ACCPROF_CONVERT_FORMAT_H

#include "formats/input/share.h"
#include "formats/output/output.h"

/* In the order of --help. X(name) stands for `const struct format name_format`. */
#define FORMATS(X)                                                                                 \
	X(chrome)                                                                                  \
	X(perfetto)                                                                                \
	X(folded)                                                                                  \
	X(otf2)                                                                                    \
	X(pgi_time)                                                                                \
	X(pgi_notify)                                                                              \
	X(pgprof)                                                                                  \
	X(pgprof_table)                                                                            \
	X(nvprof)

struct conversion {
	struct input *input;
	struct mpi_job *mpi;   /* NULL without --mpi; only its root has an output */
	const char *path;      /* from -o; NULL is stdout, unless there is a `suffix` */
	const char *suffix;    /* the format's, if the output is to have a default name */
	char *default_name;    /* that name, once it is written */
	struct output *output; /* committed by the caller; NULL if the format has `own_output` */
};

struct format {
	const char *name, *summary;
	const char *suffix; /* without -o: the trace's name with this ending; if NULL, stdout */
	const struct option_spec *options; /* its own, parsed into `settings`; may be NULL */
	void *settings;
	bool shares_work; /* with an MPI job; otherwise only its root converts */
	bool reads_logs;  /* accepts an input without events */
	bool own_output;  /* creates `path` itself, such as a folder */
	/* Reads the input and concludes it. The caller then prints the trace's warnings. */
	int (*convert)(struct conversion *conversion, struct error *error);
};

#define X(name) extern const struct format name##_format;
FORMATS(X)
#undef X

#endif
