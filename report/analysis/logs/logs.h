/* Old results of PGI's tools, as a profile. What a log does not hold is NOT_MEASURED. */
#ifndef ACCPROF_LOGS_LOGS_H
#define ACCPROF_LOGS_LOGS_H

#include "formats/pgi/log.h"
#include "report/analysis/profile/profile.h"

/* The line in a kernel's or an outlined body's name, as in sub_36_gpu and sub__1F1L30_; or 0. */
uint32_t log_name_line(const char *text);

/* Once for an input that has a log. It completes the input's trace. */
struct profile *profile_from_log(const struct input *input, const struct profile_request *request);

#endif
