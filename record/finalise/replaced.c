#include "record/finalise/replaced.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/base/folders.h"
#include "formats/otf2/writer.h"
#include "formats/spool/spool.h"
#include "record/finalise/folder.h"
#include "record/finalise/runs.h"

/* The one that marks a directory as a trace comes last. */
const char *const archive_entries[] = { ARCHIVE_NAME, (ARCHIVE_NAME ".def"),
	                                (SPOOL_FOLDER SPOOL_KEPT_SUFFIX), (ARCHIVE_ANCHOR), NULL };

bool is_trace(const char *directory)
{
	return folder_has_file_now(directory, ARCHIVE_ANCHOR) ||
	       folder_has_file_now(directory, SPOOL_FOLDER "/" SPOOL_JOB_FILE);
}

int archive_entries_remove(const char *directory)
{
	int cause = 0;

	for (const char *const *name = archive_entries; !cause && *name; name++)
		cause = folder_remove_entry(directory, *name);
	return cause;
}

static int move_entry(const char *from, const char *to, const char *name)
{
	char *source = mem_format("%s/%s", from, name), *target = mem_format("%s/%s", to, name);
	int cause = rename(source, target) && errno != ENOENT ? errno : 0;

	free(source);
	free(target);
	return cause;
}

static void rename_entry(const char *directory, const char *name, const char *new_name)
{
	char *from = mem_format("%s/%s", directory, name),
	     *to = mem_format("%s/%s", directory, new_name);

	rename(from, to);
	free(from);
	free(to);
}

void replaced_hide(const char *directory)
{
	rename_entry(directory, ARCHIVE_ANCHOR, REPLACED_ANCHOR);
}

static int move_archive(const char *from, const char *to)
{
	int cause = 0;

	for (const char *const *name = archive_entries; !cause && *name; name++)
		cause = move_entry(from, to, *name);
	return cause;
}

/* The run that has TRACE/spool itself, in which the newer one's folder stays. */
static int move_top_run(const char *from, const char *to)
{
	DIR *listing = opendir(from);
	int cause = listing ? 0 : errno;

	for (const struct dirent *entry; !cause && listing && (entry = readdir(listing));)
		if (*entry->d_name != '.' && strcmp(entry->d_name, SPOOL_RUNS) != 0)
			cause = move_entry(from, to, entry->d_name);
	if (listing)
		closedir(listing);
	folder_create_once(from, SPOOL_JOB_FILE);
	return cause;
}

static int move_runs(const char *directory, const char *aside, const struct run *runs, size_t count)
{
	char *top = mem_format("%s/" SPOOL_FOLDER, aside), *nest = run_own_folder(aside, "");
	int cause = count ? folder_make(nest) : 0;

	for (size_t i = 0; !cause && i < count; i++)
		cause = run_is_nested(directory, runs[i].path)
		                ? move_entry(directory, aside, runs[i].path + strlen(directory))
		                : move_top_run(runs[i].path, top);
	if (count)
		folder_create_once(top, SPOOL_JOB_FILE);
	free(nest);
	free(top);
	return cause;
}

static bool is_aside(const char *directory, const char *aside)
{
	return folder_entry_type(directory, REPLACED_FOLDER) == S_IFDIR && is_trace(aside);
}

static int set_aside(const char *directory, const char *aside, const struct run *runs, size_t count)
{
	/* After a run that did not start, the trace to save is aside already. */
	if (!count &&
	    (!folder_has_file_now(directory, ARCHIVE_ANCHOR) || is_aside(directory, aside)))
		return archive_entries_remove(directory);
	return replaced_delete(directory) ?: folder_make(aside)
	       ?: move_runs(directory, aside, runs, count) ?: move_archive(directory, aside);
}

int replaced_set_aside(const char *directory, const char *run)
{
	size_t earlier = 0;
	run_list runs;
	char *aside, *nest;
	int cause;

	if (!folder_has(run, RUN_REPLACES_FILE))
		return 0;
	aside = mem_format("%s/" REPLACED_FOLDER, directory);
	rename_entry(directory, REPLACED_ANCHOR, ARCHIVE_ANCHOR);
	nest = run_own_folder(directory, "");
	folder_refresh(nest);
	free(nest);
	runs = runs_list(directory);
	while (earlier < runs.count && strcmp(runs.items[earlier].path, run) != 0)
		earlier++;
	cause = set_aside(directory, aside, runs.items, earlier)
	                ?: folder_remove_entry(run, RUN_REPLACES_FILE);
	runs_free(&runs);
	free(aside);
	return cause;
}

int replaced_delete(const char *directory)
{
	return folder_remove_entry(directory, REPLACED_FOLDER);
}

int replaced_restore(const char *directory, const char *run)
{
	struct spool_folder folder = folder_of(directory, run);
	bool is_untouched = folder_has(run, RUN_REPLACES_FILE);
	char *aside = mem_format("%s/" REPLACED_FOLDER, directory);
	struct error ignored;
	int cause;

	if (is_untouched)
		rename_entry(directory, REPLACED_ANCHOR, ARCHIVE_ANCHOR);
	cause = folder_retire(&folder, false, &ignored) ? EIO : 0;
	if (!cause && !is_untouched)
		cause = archive_entries_remove(directory);
	if (!cause && !is_untouched && is_aside(directory, aside))
		cause = move_archive(aside, directory)
		                ?: move_entry(aside, directory, SPOOL_FOLDER);
	rmdir(aside);
	free(aside);
	return cause;
}
