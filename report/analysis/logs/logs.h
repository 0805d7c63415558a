/* Old results of PGI's tools, as a profile. What a log does not hold is NOT_MEASURED. */
#ifndef ACCPROF_LOGS_LOGS_H
#define ACCPROF_LOGS_LOGS_H

#include "formats/pgi/log.h"
#include "report/analysis/profile/profile.h"

/* Reads the ranks of input->path that were selected. The log starts zeroed; the caller frees it. */
int log_read_selected(struct input *input, struct pgi_log *log, struct error *error);

/* The line in a kernel's or an outlined body's name, as in sub_36_gpu and sub__1F1L30_; or 0. */
uint32_t log_name_line(const char *text);

int profile_read_log(struct input *input, const struct profile_request *request,
                     struct profile **out, struct error *error);

#endif
