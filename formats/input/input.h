/*
 * Opens whatever the user names as TRACE, and reads the part of it that they selected.
 *
 *     input_open
 *     input_each_location, whose work calls input_read_location; as many passes as needed
 *     input_conclude
 *     input_close
 */
#ifndef ACCPROF_INPUT_INPUT_H
#define ACCPROF_INPUT_INPUT_H

#include "formats/base/options.h"
#include "formats/model/outcome.h"
#include "formats/model/trace.h"

/* A zeroed one selects everything. */
struct input_options {
	uint64_t jobs;
	const char *ranks; /* "0,4-7" */
	uint64_t from, until;
	const char *within; /* a routine or an NVTX range */
	char *const *
		further; /* the other ranks' files, for tools that write one each; ends with NULL */
};

typedef VEC(char *) path_list;

/* --within, -j, --ranks, --from and --until, for a struct input_options. */
extern const struct option_spec input_option_specs[];

/* The same without --within, which only a replay with paths can apply. */
#define CONVERSION_OPTION_SPECS (input_option_specs + 1)

struct input {
	char *path;           /* as named, or as found */
	char *name;           /* to name outputs after: "app" for runs/app.accprof */
	char *const *further; /* as in the options */
	path_list files;      /* all that were imported; empty for an archive or a log */
	struct trace *trace;
	struct pgi_log *log; /* the totals of an input that has no events; otherwise NULL */
	char *anchor;        /* of an OTF2 archive; otherwise NULL */
	const char *ranks;   /* the list, or NULL for all */
	/* The chosen locations, ascending. A caller may narrow it, to share the work out. */
	VEC(uint32_t) selected;
	uint64_t from, until; /* the window; `until` is UINT64_MAX if open */
	/*
	 * --within as typed, and what within_resolve made of it; or NULL. In a copy without the
	 * name, a replay passes on everything, and only tells what is inside.
	 */
	const char *within_name;
	struct within *within;
	unsigned jobs;   /* at least 1 */
	unsigned passes; /* for the progress bar: set it if locations are read more than once */
	struct location_outcome *outcomes; /* by location; the latest reading of each */
	const struct trace_reader *reader;
	void *source; /* the reader's own */
	struct progress *progress;
};

/*
 * `path` is a directory, an anchor, a packed trace or another file; NULL means the newest trace in
 * the current directory, which is named on stderr. A recording not yet finalised is finalised.
 */
int input_open(const char *path, const struct input_options *options, struct input **out,
               struct error *error);
void input_close(struct input *input); /* accepts NULL */

/* Whether --from or --until leaves anything out. */
bool input_is_windowed(const struct input *input);

/* The same, or --ranks or --within was given. */
bool input_is_cut(const struct input *input);

/* How much of the run lies in the window. Concluding the input may correct it. */
uint64_t input_duration(const struct input *input);

/* For whatever would otherwise invent an order of events. */
int input_require_order(const struct input *input, struct error *error);

/* Whether --ranks chose it. */
bool input_has_rank(const struct input *input, uint32_t rank);

/* Several processes may share a rank. */
struct rank_list {
	VEC(uint32_t) numbers; /* those that were chosen, ascending */
	uint32_t *of_process;  /* an index in `numbers`, or TRACE_NONE */
};

struct rank_list input_list_ranks(const struct input *input);
void rank_list_free(struct rank_list *ranks);

/* So many neighbouring ranks share a lane or a cell, if there is room for `most` of those. */
static inline uint32_t ranks_per_group(size_t ranks, uint32_t most)
{
	return ranks > most ? (ranks + most - 1) / most : 1;
}

/*
 * Thread-safe. Events are clipped to the window but keep their times: a region that spans an edge
 * is entered or left there, and a sample keeps the share of its weights that lies inside. Damage
 * ends the location early, and is told by input_conclude.
 */
void input_read_location(struct input *input, uint32_t location, const struct event_sink *sink,
                         void *user);

typedef void location_work(void *user, uint32_t location);

/* Calls `work` for each selected location, starting them in order, on up to input->jobs threads. */
void input_each_location(const struct input *input, location_work *work, void *user);

/* A copy of the input with a selection of its own, which the caller may change and must free. */
struct input input_copy(const struct input *input);

/*
 * Call after reading, and before using the trace's warnings, `complete` or `duration`, which it
 * brings up to date; the result does not depend on the order of reading. Clears the progress bar.
 * Prints nothing. Fails if the input was beyond a limit.
 */
int input_conclude(struct input *input, struct error *error);

/* The part of that for a process of an MPI job that is not its root. */
int input_check_scratch(const struct input *input, struct error *error);

#endif
