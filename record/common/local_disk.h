/* For accrecord and the agent. */
#ifndef ACCPROF_COMMON_LOCAL_DISK_H
#define ACCPROF_COMMON_LOCAL_DISK_H

#include <linux/magic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/vfs.h>

/* Whether the file system is of a kind that one kernel keeps, with no server behind it. */
static inline bool is_local_disk(const struct statfs *system)
{
	switch ((uint32_t)system->f_type) {
	case EXT4_SUPER_MAGIC:
	case XFS_SUPER_MAGIC:
	case BTRFS_SUPER_MAGIC:
	case F2FS_SUPER_MAGIC:
	case TMPFS_MAGIC:
	case OVERLAYFS_SUPER_MAGIC:
		return true;
	default:
		return false;
	}
}

#endif
