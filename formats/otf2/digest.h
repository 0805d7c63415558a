/*
 * A helper thread that hardly ran, as its time by call path. That is a line in the definitions,
 * where a location would take two files, and an MPI library has several such threads in each rank.
 */
#ifndef ACCPROF_OTF2_DIGEST_H
#define ACCPROF_OTF2_DIGEST_H

#include "formats/model/trace.h"

/* A zeroed one is empty. */
struct digest {
	uint64_t end;
	VEC(struct sample) totals; /* without times; the place where it was last seen comes last */
};

void digest_add(struct digest *digest, const struct sample *sample);

/* The text of its property, in the trace's pool. */
const char *digest_spell(struct trace *trace, const struct digest *digest,
                         const struct location *location);

/* Fills in a zeroed digest, and the location's number, threads and name. False if damaged. */
bool digest_parse(struct trace *trace, const char *text, struct digest *digest,
                  struct location *location);

#endif
