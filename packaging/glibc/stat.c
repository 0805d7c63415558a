/*
 * stat() and its kin became functions in glibc 2.33. Before that, the headers turned them into
 * calls that name a layout of struct stat. No header is included here, as it might do the same.
 */
#include <linux/fcntl.h>

enum { KERNEL_LAYOUT = 0 }; /* on 64-bit machines the only one */

int __fxstat(int layout, int fd, void *status);
int __fxstatat(int layout, int folder, const char *path, void *status, int flags);

#define STAT_FUNCTIONS(suffix)                                                                     \
	int fstat##suffix(int fd, void *status)                                                    \
	{                                                                                          \
		return __fxstat(KERNEL_LAYOUT, fd, status);                                        \
	}                                                                                          \
	int fstatat##suffix(int folder, const char *path, void *status, int flags)                 \
	{                                                                                          \
		return __fxstatat(KERNEL_LAYOUT, folder, path, status, flags);                     \
	}                                                                                          \
	int stat##suffix(const char *path, void *status)                                           \
	{                                                                                          \
		return __fxstatat(KERNEL_LAYOUT, AT_FDCWD, path, status, 0);                       \
	}                                                                                          \
	int lstat##suffix(const char *path, void *status)                                          \
	{                                                                                          \
		return __fxstatat(KERNEL_LAYOUT, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);     \
	}

STAT_FUNCTIONS()
STAT_FUNCTIONS(64)
