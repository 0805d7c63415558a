/*
 * Locks that show who is at work on a trace. Like flock's they belong to the open file, and end
 * with its last descriptor or mapping. Unlike flock's they can be asked about without being taken,
 * so those who ask are in nobody's way, and never take each other for the holder.
 */
#ifndef ACCPROF_COMMON_FILE_LOCK_H
#define ACCPROF_COMMON_FILE_LOCK_H

#include <errno.h>
#include <fcntl.h>

#include "record/common/system_call.h"

/* Waits for F_RDLCK, which is shared, or F_WRLCK. Where a file system has no locks, takes none. */
static inline void file_lock(int descriptor, short type)
{
	struct flock lock = { .l_type = type };

	while (system_call(SYS_fcntl, descriptor, F_OFD_SETLKW, &lock) == -EINTR)
		continue;
}

/* Takes F_RDLCK on a file that nobody locks for writing. */
static inline void file_lock_at_once(int descriptor)
{
	struct flock lock = { .l_type = F_RDLCK };

	system_call(SYS_fcntl, descriptor, F_OFD_SETLK, &lock);
}

enum lock_state { LOCK_IS_FREE, LOCK_IS_HELD, LOCK_IS_UNKNOWN };

static inline enum lock_state file_lock_state(int descriptor)
{
	struct flock lock = { .l_type = F_WRLCK };

	if (system_call(SYS_fcntl, descriptor, F_OFD_GETLK, &lock))
		return LOCK_IS_UNKNOWN;
	return lock.l_type == F_UNLCK ? LOCK_IS_FREE : LOCK_IS_HELD;
}

#endif
