/* Old results of PGI's tools, as a profile. What a log does not hold is NOT_MEASURED. */
#ifndef ACCPROF_LOGS_LOGS_H
#define ACCPROF_LOGS_LOGS_H

#include "formats/pgi/log.h"
#include "report/analysis/profile/profile.h"

/* Once for an input that has a log. It completes the input's trace. */
struct profile *profile_from_log(const struct input *input, const struct profile_request *request);

#endif
