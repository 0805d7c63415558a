#include "formats/base/default_name.h"

#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#include "formats/base/error.h"
#include "formats/base/memory.h"

/*
 * The stamp is an extended attribute. File systems that have none, such as NFS 3, keep times to the
 * nanosecond, and there it takes the place of the nanoseconds in the time of last change.
 */
#define STAMP_ATTRIBUTE "user.accprof.stamp"

char *default_name(const char *stem, const char *suffix, unsigned choice)
{
	return choice > 1 ? mem_format("%s-%u%s", stem, choice, suffix)
	                  : mem_format("%s%s", stem, suffix);
}

void default_name_explain(const char *stem, const char *suffix, const char *taken)
{
	char *first = default_name(stem, suffix, 1);

	if (strcmp(first, taken) != 0)
		say("%s is kept, since accprof did not write it as it is now; using %s", first,
		    taken);
	free(first);
}

/* From 1 to 999,999,999, so that it can stand for nanoseconds. */
static uint32_t stamp_of(const char *name, off_t size, time_t seconds, long nanoseconds)
{
	int64_t facts[] = { size, seconds, nanoseconds };
	uLong sum = crc32_z(0, (const Bytef *)name, strlen(name));

	return 1 + crc32_z(sum, (const Bytef *)facts, sizeof(facts)) % 999999999;
}

void stamp_put(const char *path, const char *name)
{
	struct timespec times[2] = { { .tv_nsec = UTIME_OMIT } };
	struct stat status;
	uint32_t stamp;

	/* The kernel's own clock for files is coarse, and could miss an edit in the same tick. */
	clock_gettime(CLOCK_REALTIME, &times[1]);
	if (utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW) || lstat(path, &status))
		return;
	stamp = stamp_of(name, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
	if (!lsetxattr(path, STAMP_ATTRIBUTE, &stamp, sizeof(stamp), 0))
		return;
	times[1].tv_sec--; /* never in the future */
	times[1].tv_nsec = stamp_of(name, status.st_size, times[1].tv_sec, 0);
	utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW);
}

bool stamp_holds(const char *path, const char *name)
{
	struct stat status;
	const struct timespec *changed = &status.st_mtim;
	uint32_t stamp;

	if (lstat(path, &status) || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
	    !(status.st_mode & S_IWUSR))
		return false;
	if (lgetxattr(path, STAMP_ATTRIBUTE, &stamp, sizeof(stamp)) == sizeof(stamp))
		return stamp == stamp_of(name, status.st_size, changed->tv_sec, changed->tv_nsec);
	return changed->tv_nsec == stamp_of(name, status.st_size, changed->tv_sec, 0);
}
