/* accrecord's last lines: the trace, what it lacks, and what to type next. */
#ifndef ACCPROF_RECORD_EXIT_SUMMARY_H
#define ACCPROF_RECORD_EXIT_SUMMARY_H

#include "record/recording.h"

void exit_summary_print(const struct recording *recording);

#endif
