/* Adds definitions to a trace unless it has equal ones. Their texts must be in its pool. */
#ifndef ACCPROF_MODEL_UNIFY_H
#define ACCPROF_MODEL_UNIFY_H

#include "formats/model/trace.h"

/* It knows only what was added through it. */
struct unifier {
	struct trace *trace;
	struct map regions, contexts, communicators, metrics;
};

/* Each returns the index in the trace. */
uint32_t unify_region(struct unifier *unifier, const struct region *region);
uint32_t unify_context(struct unifier *unifier, const struct context *context);
uint32_t unify_metric(struct unifier *unifier, const struct metric *metric);

/* Copies the members. The two sides of an inter-communicator are one communicator. */
uint32_t unify_communicator(struct unifier *unifier, const struct communicator *communicator);

void unifier_free(struct unifier *unifier);

#endif
