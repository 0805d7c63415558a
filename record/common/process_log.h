/* Appends to a host's process log (see spool.h). For accrecord and the agent. */
#ifndef ACCPROF_COMMON_PROCESS_LOG_H
#define ACCPROF_COMMON_PROCESS_LOG_H

#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "formats/spool/spool.h"
#include "record/common/system_call.h"

/* The signals by which one process dismisses another. */
static inline bool signal_asks_to_end(int number)
{
	return number == SIGTERM || number == SIGKILL || number == SIGINT || number == SIGQUIT;
}

/* Growing a file past its limit would raise SIGXFSZ, and other processes append meanwhile. */
static inline bool process_log_has_room(long file)
{
	enum { MARGIN = 32 * sizeof(struct spool_process_event) };

	return (uint64_t)system_call(SYS_lseek, file, 0, SEEK_END) + MARGIN <=
	       system_limit(RLIMIT_FSIZE);
}

/* A path is made absolute, and a command without a slash stays as it is. */
static inline void process_log_name(struct spool_process_event *event, const char *name)
{
	size_t used = 0;

	if (*name != '/' && strchr(name, '/') &&
	    system_call(SYS_getcwd, event->name, sizeof(event->name) - 1) > 0) {
		used = strlen(event->name);
		event->name[used++] = '/';
		name += name[0] == '.' && name[1] == '/' ? 2 : 0;
	}
	while (*name && used + 1 < sizeof(event->name))
		event->name[used++] = *name++;
}

/* Signal-safe, safe after vfork, no cancellation point, and leaves errno alone. */
static inline void process_log_append(const char *path, const struct spool_process_event *event)
{
	long file = system_call(SYS_openat, AT_FDCWD, path,
	                        O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
	                        0666);

	if (file >= 0) {
		if (process_log_has_room(file))
			system_call(SYS_write, file, event, sizeof(*event));
		system_call(SYS_close, file);
	}
}

#endif
