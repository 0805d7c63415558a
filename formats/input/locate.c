#include "formats/input/locate.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/base/files.h"
#include "formats/base/folders.h"
#include "formats/base/text.h"
#include "formats/input/import_files.h"
#include "formats/otf2/writer.h"
#include "formats/pack/pack.h"
#include "formats/spool/spool.h"

static int file_content(const char *path, enum content *content, struct error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char start[8] = "";

	if (fd < 0)
		return error_set(error, "cannot read %s: %s", path, strerror(errno));
	/* A file that has the name but not the content of one is a damaged anchor or pack. */
	if ((pread(fd, start, sizeof(start), 0) > 0 && !memcmp(start + 2, "OTF2", 5)) ||
	    text_ends_with(path, ".otf2"))
		*content = CONTENT_ANCHOR;
	else if (pack_recognise(path) || text_ends_with(path, PACK_SUFFIX))
		*content = CONTENT_PACK;
	else
		*content = import_content(path);
	close(fd);
	return 0;
}

static enum content folder_content(const char *folder)
{
	enum content content = CONTENT_OTHER;

	if (!folder_has(folder, SPOOL_FOLDER) && !subfolder_has_suffix(folder, ".", ".otf2"))
		content = import_folder_content(folder);
	return content == CONTENT_OTHER ? CONTENT_FOLDER : content;
}

int locate_content(const char *path, enum content *content, struct error *error)
{
	struct stat status;

	if (stat(path, &status))
		return error_set(error, "cannot read %s: %s", path, strerror(errno));
	*content = S_ISDIR(status.st_mode) ? folder_content(path) : CONTENT_OTHER;
	return S_ISREG(status.st_mode) ? file_content(path, content, error) : 0;
}

bool locate_are_one_run(const char *first, const char *second)
{
	enum content contents[2];
	struct error ignored;

	return !locate_content(first, &contents[0], &ignored) &&
	       !locate_content(second, &contents[1], &ignored) &&
	       contents_join(contents[0], contents[1]);
}

static int is_anchor_entry(const struct dirent *entry)
{
	return text_ends_with(entry->d_name, ".otf2");
}

int locate_anchor(const char *folder, char **anchor, struct error *error)
{
	struct dirent **entries;
	int count, status = 0;

	*anchor = mem_format("%s/" ARCHIVE_ANCHOR, folder);
	if (!access(*anchor, F_OK))
		return 0;
	free(*anchor);
	*anchor = NULL;
	count = scandir(folder, &entries, is_anchor_entry, alphasort);
	if (count < 0)
		return error_set(error, "cannot read %s: %s", folder, strerror(errno));
	if (count == 1)
		*anchor = mem_format("%s/%s", folder, entries[0]->d_name);
	else if (count)
		status = error_set(error, "%s holds %d traces; name one, such as %s/%s", folder,
		                   count, folder, entries[0]->d_name);
	else
		status = error_set(
			error,
			"%s is not a trace: it holds no .otf2 file; record one with accrecord",
			folder);
	while (count > 0)
		free(entries[--count]);
	free(entries);
	return status;
}

/* In nanoseconds; 0 if there is no such file. */
static uint64_t modified(const char *path)
{
	struct stat status;

	return stat(path, &status)
	               ? 0
	               : status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec + 1;
}

/* When the trace of this name was made; 0 if it is none. */
static uint64_t trace_date(const char *name)
{
	char *spool = mem_format("%s/spool", name), *anchor = NULL;
	uint64_t date = modified(spool);
	enum content content = CONTENT_OTHER;
	struct error ignored;

	if (text_ends_with(name, ".otf2") || text_ends_with(name, PACK_SUFFIX))
		locate_content(name, &content, &ignored);
	if (content == CONTENT_ANCHOR || (content == CONTENT_PACK && pack_holds_trace(name)))
		date = modified(name);
	else if (!date && !locate_anchor(name, &anchor, &ignored))
		date = modified(anchor);
	free(anchor);
	free(spool);
	return date;
}

int locate_newest(char **path, struct error *error)
{
	DIR *folder = opendir(".");
	uint64_t newest = 0;

	*path = NULL;
	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		uint64_t date = entry->d_name[0] == '.' ? 0 : trace_date(entry->d_name);

		if (date > newest ||
		    (*path && date == newest && strverscmp(entry->d_name, *path) > 0)) {
			free(*path);
			*path = mem_strdup(entry->d_name);
			newest = date;
		}
	}
	if (folder)
		closedir(folder);
	if (!*path)
		return error_set(error, "no trace in this directory; name one, or record one with "
		                        "accrecord PROGRAM");
	return 0;
}

static void drop_ending(char *name, const char *ending)
{
	if (text_ends_with(name, ending) && strlen(name) > strlen(ending))
		name[strlen(name) - strlen(ending)] = '\0';
}

char *locate_name(const char *path)
{
	static const char *const endings[] = { ".zst",   ".gz",      ".tgz",    ".tar",
		                               ".otf2",  ".accprof", ".sqlite", ".nsys-rep",
		                               ".qdrep", ".nvvp",    ".nvprof", ".prof",
		                               ".json" };
	char *copy = mem_strdup(path), *name = basename(copy);

	/* "." and Score-P's "traces.otf2" say nothing: the folder's real name does. */
	if (name[0] == '.' || !strcmp(name, ARCHIVE_ANCHOR)) {
		char *real = realpath(path, NULL);

		if (real) {
			free(copy);
			copy = real;
			name = basename(text_ends_with(real, "/" ARCHIVE_ANCHOR) ? dirname(real)
			                                                         : real);
		}
	}
	name = mem_strdup(strcmp(name, "/") != 0 ? name : "trace");
	free(copy);
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		drop_ending(name, endings[i]);
	return name;
}

/* Beside NAME.otf2 lie NAME.def and a folder NAME with the locations' files. */
static bool is_in_archive(const char *path, const char *anchor)
{
	int stem = strrchr(anchor, '.') - anchor;
	char *real = realpath(path, NULL); /* an output is written where its link leads */
	char *definitions = mem_format("%.*s.def", stem, anchor);
	char *namesake = mem_format("%.*s/%s", stem, anchor, file_name(real ? real : path));
	char *spool = mem_format("%.*sspool", (int)(file_name(anchor) - anchor), anchor);
	bool found = path_lies_in(path, spool) || files_are_same(path, anchor) ||
	             files_are_same(path, definitions) || files_are_same(path, namesake);

	free(definitions);
	free(namesake);
	free(spool);
	free(real);
	return found;
}

int locate_check_output(const char *path, const struct input *input, struct error *error)
{
	bool is_input = path && (files_are_same(path, input->path) ||
	                         (input->anchor && is_in_archive(path, input->anchor)));

	vec_each (file, &input->files)
		is_input |= path && files_are_same(path, *file);
	if (is_input)
		return error_set(error, "%s is the input; name another file with -o", path);
	return 0;
}
