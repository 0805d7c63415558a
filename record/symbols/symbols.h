/* Addresses -> source routines and lines, from DWARF, or from symbol names where there is none. */
#ifndef ACCPROF_SYMBOLS_SYMBOLS_H
#define ACCPROF_SYMBOLS_SYMBOLS_H

#include "formats/model/trace.h"

#define SYMBOLS_INLINE_MAX 64

struct symbols;
struct symbol_module;

struct symbol_frame {
	const char *file; /* what this frame executes: for all but the innermost, a call */
	uint32_t line;
	uint32_t region;      /* in the trace; the same for all copies and parts of a routine */
	uint32_t folded_into; /* if `is_folded`, the routine whose equal code it runs */
	bool is_folded;
	bool outlined;       /* an OpenACC or OpenMP body of that routine, not a call of it */
	bool is_interpreter; /* the one row that all of an interpreter's functions have */
};

/* A call, as the stack shows it. */
struct symbol_call {
	struct symbol_module *module; /* NULL if unknown */
	uint64_t address;
	const struct symbol_frame
		*routine; /* the innermost frame there or above with a row, or NULL */
};

/* Routines are added to the trace's regions as they are met, and what they lack to its warnings. */
struct symbols *symbols_new(struct trace *trace);
void symbols_free(struct symbols *symbols);

/* Makes installed libraries the user's: those at an absolute path, or with a name or pattern. */
void symbols_claim(struct symbols *symbols, const char *place);

/* What is known of the file that ran. A zeroed one fits any file. */
struct file_identity {
	uint8_t build_id[64];
	size_t build_id_size;
	uint64_t code_layout; /* in place of a build id */
};

/* Never fails: a file that is gone or rebuilt gives one region for the module, and a warning. */
struct symbol_module *symbols_module(struct symbols *symbols, const char *path,
                                     const struct file_identity *identity, bool is_program);

/* Visits the files that were needed for rows so far, and were gone or rebuilt. */
typedef void missing_file_visitor(void *user, const char *path,
                                  const struct file_identity *identity);
void symbols_each_missing(const struct symbols *symbols, missing_file_visitor *visit, void *user);
bool symbols_file_is_there(const char *path, const struct file_identity *identity);

/* Fills in the physical function, then the routines inlined at the address. Returns at least 1. */
size_t symbols_frames(struct symbol_module *module, uint64_t address,
                      struct symbol_frame frames[SYMBOLS_INLINE_MAX]);

/*
 * The routines that ran, and left by tail calls, between the call and the function whose region is
 * `callee` (or whose symbol is `callee_symbol`). Outermost first; 0 if none is known.
 */
size_t symbols_tail_calls(const struct symbol_call *call, uint32_t callee,
                          const char *callee_symbol,
                          struct symbol_frame frames[SYMBOLS_INLINE_MAX]);

/*
 * If routines with equal code share the function at the address, makes its frame that of the one
 * that was called, or else of a row for all that it may be.
 */
void symbols_unfold(struct symbol_module *module, uint64_t address, const struct symbol_call *call,
                    struct symbol_frame *frame);

/*
 * The routine whose every call passes a counter at the address, or TRACE_NONE. With `by_mcount` it
 * is in a physical function, and so misses the calls of inlined copies.
 */
uint32_t symbols_counted_routine(struct symbol_module *module, uint64_t address, bool by_mcount);

/*
 * The routine that a source line belongs to, for code that also has a copy in the host's modules
 * which were met so far. `file` may be any end of the path; of several that fit equally well, only
 * `near` is taken. False if there is none.
 */
bool symbols_at_line(struct symbols *symbols, const char *file, uint32_t line, const char *near,
                     struct symbol_frame *frame);

/* The region of a routine that is known only by its symbol and its lines, as CUDA's kernels are. */
uint32_t symbols_device_routine(struct symbols *symbols, const char *symbol, const char *file,
                                uint32_t first_line, uint32_t last_line);

/* The static variable that holds the address, in the trace's pool, or NULL. */
const char *symbols_variable(struct symbol_module *module, uint64_t address);

#endif
