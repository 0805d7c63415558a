#include "record/common/process_state.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "formats/base/clock.h"
#include "record/common/system_call.h"

#define SECOND UINT64_C(1000000000)

/* Returns the letter that ps shows, or 0. `start` is in clock ticks since the boot. */
static char read_state(pid_t pid, uint64_t *start)
{
	char path[32], text[1024], state;
	const char *fields;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	system_read_text(path, text, sizeof(text));
	fields = strrchr(text, ')');
	if (!fields || sscanf(fields,
	                      ") %c %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s "
	                      "%*s %*s %*s %" SCNu64,
	                      &state, start) != 2)
		return 0;
	return state;
}

bool process_is_stopped(pid_t pid)
{
	uint64_t start;
	char state = read_state(pid, &start);

	return state == 'T' || state == 't';
}

bool process_is_alive(pid_t pid, uint64_t time)
{
	uint64_t start, monotonic = clock_ns(CLOCK_MONOTONIC);
	uint64_t suspended = clock_ns(CLOCK_BOOTTIME) - monotonic;
	char state = read_state(pid, &start);

	/* One that started clearly later is another process, which was given the same id. */
	return state && state != 'Z' &&
	       start * (SECOND / sysconf(_SC_CLK_TCK)) <= time + suspended + SECOND;
}

const char *host_name(void)
{
	static char name[HOST_NAME_MAX + 1];

	if (!*name)
		gethostname(name, sizeof(name) - 1);
	return name;
}

const char *boot_id(void)
{
	static char id[40];

	if (!*id)
		system_read_text("/proc/sys/kernel/random/boot_id", id, sizeof(id));
	id[strcspn(id, "\n")] = '\0';
	return id;
}
