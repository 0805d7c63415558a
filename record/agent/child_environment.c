/* Puts the agent's variables back for a program that is started without them, as by `env -i`. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "formats/base/text.h"
#include "record/agent/children.h"
#include "record/agent/state.h"
#include "record/common/environment.h"

#define PRELOAD "LD_PRELOAD="

enum { KEPT_MAX = 48, KEPT_SIZE = 16384 };

/* The variables that put the agent in a program, as "NAME=value". */
static struct {
	char *entries[KEPT_MAX];
	size_t count;
	char filter_path[PATH_MAX];
} kept;

/* The paths of all our libraries begin alike. */
static bool names_our_library(const char *entry)
{
	return memmem(entry, strlen(entry), kept.filter_path,
	              strlen(kept.filter_path) - strlen(FILTER_NAME) + strlen(LIBRARY_PREFIX));
}

static bool is_ours(const char *entry)
{
	return starts_with(entry, ENV_PREFIX) || starts_with(entry, "ASAN_OPTIONS=") ||
	       (names_our_library(entry) && !starts_with(entry, PRELOAD));
}

/* A later image of this process must not count the time since the launch as its own loading. */
static void forget_launched_pid(void)
{
	for (char *digit = getenv(ENV_LAUNCH); digit && *digit && *digit != ':'; digit++)
		*digit = '0';
}

void child_environment_start(void)
{
	static char texts[KEPT_SIZE];
	size_t used = 0;
	Dl_info own;

	if (!dladdr(&kept, &own))
		return;
	snprintf(kept.filter_path, sizeof(kept.filter_path), "%.*s" FILTER_NAME,
	         (int)(basename(own.dli_fname) - own.dli_fname), own.dli_fname);
	forget_launched_pid();
	for (char **entry = environ; *entry && kept.count < KEPT_MAX; entry++) {
		size_t size = strlen(*entry) + 1;

		if (is_ours(*entry) && used + size <= sizeof(texts)) {
			kept.entries[kept.count++] = memcpy(texts + used, *entry, size);
			used += size;
		}
	}
}

/* The entry with the same name as `like`, or NULL. */
static char *find(char *const *entries, const char *like)
{
	size_t length = strcspn(like, "=") + 1;

	for (; entries && *entries; entries++)
		if (!strncmp(*entries, like, length))
			return *entries;
	return NULL;
}

static bool is_complete(char *const *given)
{
	const char *preload = find(given, PRELOAD), *spool = find(given, ENV_SPOOL "=");

	/* A spool other than ours means that an accrecord further down has taken over. */
	if (spool && strcmp(spool + strlen(ENV_SPOOL "="), agent.settings.given_folder) != 0)
		return true;
	return !kept.count || (spool && preload && strstr(preload, kept.filter_path));
}

size_t child_environment_room(char *const *given)
{
	const char *preload = find(given, PRELOAD);
	size_t count = 0, text;

	if (is_complete(given))
		return 1;
	while (given && given[count])
		count++;
	text = strlen(preload ? preload : PRELOAD) + strlen(kept.filter_path) + 2;
	return count + kept.count + 2 + text / sizeof(char *) + 1;
}

char *const *child_environment(char *const *given, char **room)
{
	const char *preload = find(given, PRELOAD);
	char **next = room, *text;

	if (is_complete(given))
		return given;
	for (char *const *entry = given; entry && *entry; entry++)
		if (*entry != preload)
			*next++ = *entry;
	for (size_t i = 0; i < kept.count; i++)
		if (!find(given, kept.entries[i]))
			*next++ = kept.entries[i];
	next[0] = (char *)(next + 2);
	next[1] = NULL;
	text = stpcpy(next[0], preload ? preload : PRELOAD);
	if (!strstr(next[0], kept.filter_path))
		stpcpy(stpcpy(text, preload ? ":" : ""), kept.filter_path);
	return room;
}
