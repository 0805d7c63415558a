/* Sets the variables that put the agent in the program and tell it what to do. */
#ifndef ACCPROF_RECORD_PRELOAD_H
#define ACCPROF_RECORD_PRELOAD_H

#include "record/recording.h"

/* Clears what an accrecord further up has set, so that it is not taken for an option of ours. */
void preload_forget_outer(void);
int preload_prepare(const struct recording *recording, struct error *error);
void preload_clean_up(void);

/* Why preload_prepare() left the agent out, so that the program ran without it. Or NULL. */
const char *preload_obstacle(void);

/* The command to run. Open MPI's launcher gets options that take the variables to other nodes. */
char **preload_command(const struct recording *recording);

#endif
