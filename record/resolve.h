/* `accrecord --resolve`, which looks addresses up for a running agent. */
#ifndef ACCPROF_RECORD_RESOLVE_H
#define ACCPROF_RECORD_RESOLVE_H

#include "record/common/resolve_protocol.h"

/* Answers until the input ends. Returns the exit status. */
int resolve_serve(void);

#endif
