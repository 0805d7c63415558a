#include "convert/otf2/folder.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/base/default_name.h"
#include "formats/base/files.h"
#include "formats/base/folders.h"
#include "formats/base/temporary.h"
#include "formats/spool/spool.h"

#define ARCHIVE_DEFINITIONS ARCHIVE_NAME ".def"

/* In the order in which they are put in place: without its anchor there is no archive. */
static const char *const parts[] = { ARCHIVE_NAME, ARCHIVE_DEFINITIONS, ARCHIVE_ANCHOR };

/* "12.evt", "12.def" or "12.snap" */
static bool is_location_name(const char *name)
{
	const char *ending = name + strspn(name, "0123456789");

	return ending > name &&
	       (!strcmp(ending, ".evt") || !strcmp(ending, ".def") || !strcmp(ending, ".snap"));
}

static bool holds_only_locations(const char *folder)
{
	char *path = mem_format("%s/" ARCHIVE_NAME, folder);
	DIR *entries = opendir(path);
	bool only = entries;

	for (struct dirent *entry; only && (entry = readdir(entries));)
		only = !strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..") ||
		       (is_location_name(entry->d_name) &&
		        folder_entry_type(path, entry->d_name) == S_IFREG);
	if (entries)
		closedir(entries);
	free(path);
	return only;
}

/* What stands where the archive will, and is no part of an older one; or NULL. */
static const char *find_obstacle(const char *folder)
{
	mode_t locations = folder_entry_type(folder, ARCHIVE_NAME);
	mode_t definitions = folder_entry_type(folder, ARCHIVE_DEFINITIONS);
	mode_t anchor = folder_entry_type(folder, ARCHIVE_ANCHOR);

	if (folder_has(folder, SPOOL_FOLDER))
		return SPOOL_FOLDER;
	if (locations && (locations != S_IFDIR || !holds_only_locations(folder)))
		return ARCHIVE_NAME;
	if (definitions && (definitions != S_IFREG || (!anchor && !locations)))
		return ARCHIVE_DEFINITIONS;
	return anchor && anchor != S_IFREG ? ARCHIVE_ANCHOR : NULL;
}

static int check_folder(const struct folder_export *export, const char *folder, struct error *error)
{
	char *anchor = mem_format("%s/" ARCHIVE_ANCHOR, folder);
	bool is_input = export->input->anchor && files_are_same(anchor, export->input->anchor);
	const char *obstacle = find_obstacle(folder);

	free(anchor);
	if (is_input)
		return error_set(error, "%s is the input; name another folder with -o", folder);
	if (obstacle)
		return error_set(
			error,
			"%s/%s is not just part of a finished trace, and is never replaced; "
			"name another folder with -o",
			folder, obstacle);
	for (size_t i = COUNT_OF(parts); !export->force && i--;)
		if (folder_has(folder, parts[i]))
			return error_set(
				error, "%s/%s exists; replace it with -f, or name another with -o",
				folder, parts[i]);
	return 0;
}

/* Returns 0 or an errno. Without -f, the first rename fails if another command was quicker. */
static int move_into_place(const char *draft, const char *folder, bool force)
{
	int failure = 0;

	for (size_t i = COUNT_OF(parts); force && !failure && i--;)
		failure = folder_remove_entry(folder, parts[i]);
	for (size_t i = 0; !failure && i < COUNT_OF(parts); i++) {
		char *from = mem_format("%s/%s", draft, parts[i]);
		char *to = mem_format("%s/%s", folder, parts[i]);

		failure = rename(from, to) ? errno : 0;
		free(from);
		free(to);
	}
	return failure;
}

static int write_through_draft(const struct folder_export *export, const char *folder,
                               struct error *error)
{
	struct temporary *draft = NULL;
	int failure = folder_make(folder), status = 0;

	if (!failure)
		failure = temporary_make_in(folder, &draft);
	if (!failure)
		status = input_export(export->input, draft->path, export->form, error) ||
		         check_folder(export, folder, error);
	if (!failure && !status)
		failure = move_into_place(draft->path, folder, export->force);
	temporary_remove(draft);
	if (failure)
		return error_set(error, "cannot write the trace in %s: %s", folder,
		                 strerror(failure));
	return -status;
}

int export_to_folder(const struct folder_export *export, const char *folder, struct error *error)
{
	bool is_new = access(folder, F_OK);

	if (check_folder(export, folder, error))
		return -1;
	if (!write_through_draft(export, folder, error))
		return 0;
	if (is_new)
		rmdir(folder);
	return -1;
}

static bool is_earlier_export(const char *folder)
{
	char *anchor = mem_format("%s/" ARCHIVE_ANCHOR, folder);
	bool is_ours = folder_entry_type(".", folder) == S_IFDIR && stamp_holds(anchor, folder) &&
	               !find_obstacle(folder);

	free(anchor);
	return is_ours;
}

/* NULL if a free name comes before any earlier export. */
static char *find_earlier_export(const char *stem, const char *suffix)
{
	for (unsigned choice = 1;; choice++) {
		char *folder = default_name(stem, suffix, choice);
		bool is_free = !folder_has(".", folder);

		if (!is_free && is_earlier_export(folder))
			return folder;
		free(folder);
		if (is_free)
			return NULL;
	}
}

/* Only one command can make a folder, which is then renamed over. Returns 0 or an errno. */
static int take_free_name(const char *from, const char *stem, const char *suffix, char **folder)
{
	int failure = EEXIST;

	for (unsigned choice = 1; failure == EEXIST; choice++) {
		free(*folder);
		*folder = default_name(stem, suffix, choice);
		failure = mkdir(*folder, 0777) || rename(from, *folder) ? errno : 0;
	}
	return failure;
}

static int export_to_free_name(const struct folder_export *export, const char *suffix,
                               char **folder, struct error *error)
{
	const char *stem = export->input->name;
	struct temporary *draft = NULL;
	int failure = temporary_make_in(".", &draft), status = 0;

	if (!failure) {
		char *made = mem_format("%s/archive", draft->path); /* with the usual permissions */

		status = input_export(export->input, made, export->form, error);
		if (!status)
			failure = take_free_name(made, stem, suffix, folder);
		free(made);
	}
	temporary_remove(draft);
	if (failure)
		return error_set(error, "cannot write %s%s: %s; name another folder with -o", stem,
		                 suffix, strerror(failure));
	return status;
}

int export_to_default_folder(const struct folder_export *export, const char *suffix, char **folder,
                             struct error *error)
{
	char *anchor;

	*folder = find_earlier_export(export->input->name, suffix);
	if (*folder ? export_to_folder(export, *folder, error)
	            : export_to_free_name(export, suffix, folder, error))
		return -1;
	anchor = mem_format("%s/" ARCHIVE_ANCHOR, *folder);
	stamp_put(anchor, *folder);
	free(anchor);
	default_name_explain(export->input->name, suffix, *folder);
	return 0;
}
