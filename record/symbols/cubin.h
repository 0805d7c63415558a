/*
 * A module of NVIDIA GPU code: its functions, their source lines, and what they call. CUPTI's own
 * look-up of lines will not do: in a module linked from several units it names the wrong files.
 */
#ifndef ACCPROF_SYMBOLS_CUBIN_H
#define ACCPROF_SYMBOLS_CUBIN_H

#include <stdbool.h>

#include "formats/base/pool.h"

struct cubin;

/* Texts last as long as the cubin. */
struct cubin_frame {
	const char *function; /* a symbol. Of an inlined one only nvcc tells */
	const char *file;     /* as the compiler was given it */
	uint32_t line;
	uint32_t first_line, last_line; /* of the function's code in that file */
};

struct cubin_names {
	VEC(const char *) all;
};

/* Takes over the bytes, which are from malloc. A damaged module has no functions. */
struct cubin *cubin_open(char *bytes, size_t size);
void cubin_close(struct cubin *cubin); /* accepts NULL */

bool cubin_has_function(struct cubin *cubin, const char *function);

/* Fills in the innermost frame first. Returns 0 if the instruction has no line. */
size_t cubin_frames(struct cubin *cubin, const char *function, uint64_t offset,
                    struct cubin_frame *frames, size_t capacity);

/* Appends the separately linked functions that it calls, or takes the addresses of. */
void cubin_callees(struct cubin *cubin, const char *function, struct cubin_names *callees);

#endif
