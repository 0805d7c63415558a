#include "record/agent/mapped_file.h"

#include <string.h>

#include "record/common/system_call.h"

#define DELETED " (deleted)"

static char *append(char *end, const char *text)
{
	size_t length = strlen(text);

	memcpy(end, text, length + 1);
	return end + length;
}

/* The kernel accepts no leading zeros. */
static char *append_hex(char *end, uintptr_t value)
{
	int shift = 0;

	while (value >> shift > 0xf)
		shift += 4;
	for (; shift >= 0; shift -= 4)
		*end++ = "0123456789abcdef"[value >> shift & 0xf];
	*end = '\0';
	return end;
}

/* Not "self", which has no mappings once the main thread has left by pthread_exit. */
static const char *own_task(char *link, size_t size)
{
	long length = system_call(SYS_readlinkat, AT_FDCWD, "/proc/thread-self", link, size - 1);

	if (length <= 0)
		return "self";
	link[length] = '\0';
	while (length && link[length - 1] != '/')
		length--;
	return link + length;
}

bool mapped_file_path(uintptr_t start, uintptr_t end, char *path, size_t size)
{
	const long mark = sizeof(DELETED) - 1;
	char task[32] = "", link[96];
	char *rest = append(append(link, "/proc/"), own_task(task, sizeof(task)));
	long length;

	append_hex(append(append_hex(append(rest, "/map_files/"), start), "-"), end);
	length = system_call(SYS_readlinkat, AT_FDCWD, link, path, size);
	if (length <= 0 || (size_t)length == size)
		return false;
	if (length > mark && !memcmp(path + length - mark, DELETED, mark))
		length -= mark;
	path[length] = '\0';
	return true;
}
