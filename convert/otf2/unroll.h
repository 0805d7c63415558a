/*
 * A subscriber that turns one thread's samples into entries and leaves of their frames, so that
 * nesting alone tells its time. What it passes on has no samples, contexts or call counts.
 */
#ifndef ACCPROF_CONVERT_OTF2_UNROLL_H
#define ACCPROF_CONVERT_OTF2_UNROLL_H

#include "report/analysis/replay/replay.h"

void unroll_attach(struct replay *replay, const struct event_sink *sink, void *user);

#endif
