/* Gives each second of the host's computing to one piece of code that could be offloaded, or to
 * none. */
#ifndef ACCPROF_ADVICE_NESTS_H
#define ACCPROF_ADVICE_NESTS_H

#include "report/analysis/advice/host_frames.h"
#include "report/analysis/loops/array_syntax.h"
#include "report/analysis/loops/dependence.h"

enum piece_kind {
	PIECE_LOOP,
	PIECE_ARRAY_STATEMENT,
	PIECE_LOOSE,  /* what a routine runs in no loop, its own or a caller's */
	PIECE_UNREAD, /* a routine without its source */
};

struct piece {
	enum piece_kind kind;
	uint32_t routine, line; /* the line is 0 for the last two kinds */
	const char *file;
	const struct loops *source;
	const struct loop *loop;
	struct verdict verdict; /* these three of a loop */
	uint64_t cost_under,
		cost_in_better; /* with callees; of that, in loops with a better prospect */
	unsigned deeds;
	struct host_share
		share; /* what it is given. A serial loop gets what nothing else can take */
};

struct nests {
	VEC(struct piece) pieces;
	uint32_t *piece_of; /* by frame, or TRACE_NONE */
	uint32_t
		*inner_loop_of; /* by frame: its routine's innermost parallel loop, or TRACE_NONE */
	struct map index;
};

struct nests nests_find(struct advisor *advisor, const struct host_frames *frames);
void nests_free(struct nests *nests);

#endif
