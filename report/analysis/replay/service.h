/* Which paths are input and output, or another service of the system's libraries. */
#ifndef ACCPROF_REPLAY_SERVICE_H
#define ACCPROF_REPLAY_SERVICE_H

#include "report/analysis/replay/paths.h"

/* Sets `in_io` and `in_service`, from the path's parent, region and runtime. */
void service_decide(const struct path_tree *tree, struct path *path);

/*
 * Once the contexts have their paths. A Fortran statement mostly reaches its library's inner
 * functions by tail calls, and those have no names. So they count as input or output if any sample
 * shows their caller's source line to lead to that. So does a function that has a name, if a
 * sample shows its own call on that line to do so.
 */
void service_find_statements(struct path_tree *tree);

#endif
