#include "record/finalise/runs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "formats/base/folders.h"
#include "formats/base/order.h"
#include "formats/base/text.h"
#include "formats/spool/spool.h"

char *run_own_folder(const char *trace, const char *id)
{
	return mem_format("%s/" SPOOL_FOLDER "/" SPOOL_RUNS "/%s", trace, id);
}

char *run_group_folder(const char *run, unsigned rank)
{
	return mem_format("%s/%u", run, rank >> RUN_GROUP_BITS);
}

char *run_rank_folder(const char *run, unsigned rank)
{
	return mem_format("%s/%u/%u", run, rank >> RUN_GROUP_BITS, rank);
}

bool run_read(const char *folder, struct run *run)
{
	char *path = mem_format("%s/" SPOOL_JOB_FILE, folder), text[RUN_ID_SIZE + 24] = "";
	int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	free(path);
	*run = (struct run){ 0 };
	if (file < 0)
		return false;
	run->date = read(file, text, sizeof(text) - 1) > 0;
	if (strspn(text, "0123456789abcdef") == RUN_ID_SIZE - 1 && text[RUN_ID_SIZE - 1] == ' ') {
		memcpy(run->id, text, RUN_ID_SIZE - 1);
		run->date += strtoull(text + RUN_ID_SIZE, NULL, 10);
	}
	close(file);
	return true;
}

static int by_date(const void *left, const void *right)
{
	const struct run *a = left, *b = right;

	return ORDER(a->date, b->date) ?: strverscmp(a->path, b->path);
}

static void list_nested(const char *trace, run_list *runs)
{
	char *folder = run_own_folder(trace, "");
	DIR *listing = opendir(folder);
	struct run run;

	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		char *path = run_own_folder(trace, entry->d_name);

		if (*entry->d_name != '.' && run_read(path, &run)) {
			run.path = path;
			vec_push(runs, run);
		} else {
			free(path);
		}
	}
	if (listing)
		closedir(listing);
	free(folder);
}

/* An empty job file says that TRACE/spool only holds the runs' own folders. */
run_list runs_list(const char *trace)
{
	char *top = mem_format("%s/" SPOOL_FOLDER, trace);
	run_list runs = { 0 };
	struct run run;

	if (run_read(top, &run) ? run.date : run_has_spool(top)) {
		run.path = mem_strdup(top);
		vec_push(&runs, run);
	}
	list_nested(trace, &runs);
	vec_sort(&runs, by_date);
	free(top);
	return runs;
}

void runs_free(run_list *runs)
{
	vec_each (run, runs)
		free(run->path);
	vec_free(runs);
}

bool run_is_nested(const char *trace, const char *run)
{
	return strlen(run) > strlen(trace) + strlen("/" SPOOL_FOLDER);
}

void runs_tidy(const char *trace)
{
	char *top = mem_format("%s/" SPOOL_FOLDER, trace), *nest = run_own_folder(trace, "");
	struct run run;

	if (!rmdir(nest) || errno == ENOENT) {
		if (run_read(top, &run) && !run.date)
			folder_remove_entry(top, SPOOL_JOB_FILE);
		rmdir(top);
	}
	free(nest);
	free(top);
}

struct walk {
	bool (*visit)(void *user, const char *path);
	void *user;
	bool goes_on;
};

static int walk_folder(struct walk *walk, const char *folder, int levels)
{
	DIR *listing = opendir(folder);
	int cause = 0;

	if (!listing)
		return errno;
	for (const struct dirent *entry; !cause && walk->goes_on && (entry = readdir(listing));) {
		char *path = mem_format("%s/%s", folder, entry->d_name);

		if (levels && !entry->d_name[strspn(entry->d_name, "0123456789")])
			cause = walk_folder(walk, path, levels - 1);
		else if (*entry->d_name != '.' || strlen(entry->d_name) > 2)
			walk->goes_on = walk->visit(walk->user, path);
		free(path);
	}
	closedir(listing);
	return cause == ENOTDIR ? 0 : cause;
}

int run_walk(const char *folder, bool (*visit)(void *user, const char *path), void *user)
{
	return walk_folder(&(struct walk){ visit, user, true }, folder, 2);
}

static bool look_for_spool(void *found, const char *path)
{
	return !(*(bool *)found = text_ends_with(path, SPOOL_SUFFIX));
}

bool run_has_spool(const char *run)
{
	bool found = false;

	run_walk(run, look_for_spool, &found);
	return found;
}
