/* Tells the user, while the job still runs, if its hosts do not share the trace's folder. */
#ifndef ACCPROF_RECORD_SHARING_H
#define ACCPROF_RECORD_SHARING_H

#include "record/recording.h"

/* Starts to look, beside the program. Does nothing unless accrecord is one rank of several. */
void sharing_watch(const struct recording *recording);

/* After the program has ended, and before this rank is marked as done. */
void sharing_conclude(void);

#endif
