/* The exit statuses that are not the program's own. They are those of env and timeout. */
#ifndef ACCPROF_COMMON_EXIT_STATUS_H
#define ACCPROF_COMMON_EXIT_STATUS_H

enum { STATUS_OWN_FAILURE = 125, STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

#endif
