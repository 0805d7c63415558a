/* The source frames that each node of a spool's call paths stands for. */
#ifndef ACCPROF_FINALISE_EXPANSIONS_H
#define ACCPROF_FINALISE_EXPANSIONS_H

#include "formats/spool/reader.h"
#include "record/symbols/symbols.h"

struct expansions;

struct expansions *expansions_new(const struct spool *spool, const struct trace *trace,
                                  struct symbols *symbols);
void expansions_free(struct expansions *expansions);

/* The symbols of the spool's module with that id, or NULL. */
struct symbol_module *expansions_module(struct expansions *expansions, uint32_t id);

/* The node of a path, or NULL. */
const struct spool_path *expansions_node(const struct expansions *expansions, uint32_t path);

/*
 * The frames that left by tail calls, then the node's own; none for code in no module. They last
 * until the next call.
 */
size_t expansions_frames(struct expansions *expansions, const struct spool_path *node,
                         const struct symbol_frame **frames);

/* The call that a node makes, which may be NULL. It lasts as long. */
struct symbol_call expansions_call(struct expansions *expansions, const struct spool_path *node);

#endif
