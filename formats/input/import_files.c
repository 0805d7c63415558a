#include "formats/input/import_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/base/decompressor.h"
#include "formats/base/files.h"
#include "formats/base/order.h"
#include "formats/base/text.h"
#include "formats/chrome/read.h"
#include "formats/names/classes.h"
#include "formats/nsight/nsight.h"

enum { HEAD_BYTES = 64, COPY_BYTES = 1 << 17 };

static bool file_starts_with(const char *path, const char *magic)
{
	char head[HEAD_BYTES] = "";
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool is_so = fd >= 0 && read(fd, head, sizeof(head) - 1) > 0 && starts_with(head, magic);

	if (fd >= 0)
		close(fd);
	return is_so;
}

/* A file that has the name of a report but not its content is a damaged one, or a future one. */
enum content import_content(const char *path)
{
	struct decompressor *file = decompressor_open(path);
	char head[HEAD_BYTES] = "";

	if (file)
		decompressor_read(file, head, sizeof(head) - 1);
	decompressor_close(file);
	if (!strcmp(head, DATABASE_MAGIC))
		return CONTENT_DATABASE;
	if (starts_with(head, NSIGHT_REPORT_MAGIC) || text_ends_with(path, ".nsys-rep") ||
	    text_ends_with(path, ".qdrep"))
		return CONTENT_NSIGHT_REPORT;
	if (chrome_recognise(path))
		return strstr(head, "\"otherData\":{\"command\"") ? CONTENT_OWN_CHROME
		                                                  : CONTENT_CHROME;
	if (name_matches("<?xml*<session*", head))
		return CONTENT_SESSION;
	return name_matches("{*\"* [[]*{*\"*", head) ? CONTENT_JSON : CONTENT_OTHER;
}

struct listed_file {
	char *path;
	enum content content;
};

static uint32_t stem_of(struct pool *stems, const char *path)
{
	char *name = locate_name(path);
	uint32_t stem = pool_id(stems, name);

	free(name);
	return stem;
}

/*
 * Lists the databases and the reports that have none of their name, or else the JSON, in the order
 * of the numbers in their names.
 */
static enum content list_folder(const char *folder, path_list *files)
{
	VEC(struct listed_file) all = { 0 };
	enum content best = CONTENT_OTHER;
	struct dirent **entries = NULL;
	struct pool stems = { 0 };
	struct map exported = { 0 };
	int count = scandir(folder, &entries, NULL, versionsort);

	for (int i = 0; i < count; i++) {
		struct listed_file file = { mem_format("%s/%s", folder, entries[i]->d_name),
			                    CONTENT_OTHER };
		struct stat status;

		if (*entries[i]->d_name != '.' && !stat(file.path, &status) &&
		    S_ISREG(status.st_mode))
			file.content = import_content(file.path);
		if (file.content == CONTENT_DATABASE)
			map_put(&exported, stem_of(&stems, file.path), true);
		best = MIN(best, file.content);
		vec_push(&all, file);
		free(entries[i]);
	}
	vec_each (file, &all) {
		if (contents_join(best, file->content) &&
		    (file->content != CONTENT_NSIGHT_REPORT ||
		     map_get(&exported, stem_of(&stems, file->path)) == MAP_ABSENT))
			vec_push(files, file->path);
		else
			free(file->path);
	}
	free(entries);
	vec_free(&all);
	pool_free(&stems);
	map_free(&exported);
	return files->count ? best : CONTENT_OTHER;
}

void path_list_free(path_list *files)
{
	vec_each (path, files)
		free(*path);
	vec_free(files);
}

enum content import_folder_content(const char *folder)
{
	path_list files = { 0 };
	enum content content = list_folder(folder, &files);

	path_list_free(&files);
	return content;
}

int import_list_files(const struct input *input, enum content content, path_list *files,
                      struct error *error)
{
	if (list_folder(input->path, files) == CONTENT_OTHER)
		vec_push(files, mem_strdup(input->path));
	for (char *const *path = input->further; path && *path; path++) {
		enum content own;

		if (locate_content(*path, &own, error))
			return -1;
		if (!contents_join(content, own))
			return error_set(error,
			                 "%s is not of the same kind as %s, so they are not one "
			                 "run; name one of them",
			                 *path, input->path);
		vec_each (earlier, files)
			if (files_are_same(*earlier, *path))
				return error_set(error,
				                 "%s is named twice; name each rank's file once",
				                 *path);
		vec_push(files, mem_strdup(*path));
	}
	return 0;
}

static int decompress(const char *path, const char *copy, struct error *error)
{
	struct decompressor *file = decompressor_open(path);
	int fd = open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
	int failure = file && fd >= 0 ? 0 : errno, status;
	char *bytes = mem_resize(NULL, COPY_BYTES, 1);

	for (size_t size; !failure && (size = decompressor_read(file, bytes, COPY_BYTES));)
		failure = file_write_all(fd, bytes, size);
	status = failure ? scratch_error(failure, error)
	                 : decompressor_check_limits(file, path, error);
	if (!status && decompressor_state(file) != READ_ENDED)
		status = error_set(
			error, "%s is compressed, and damaged or cut short; copy it again", path);
	if (fd >= 0)
		close(fd);
	decompressor_close(file);
	free(bytes);
	return status;
}

/* nsys goes by a report's ending, and writes beside an old one, so it is given a copy. */
static int export_report(const char *path, const char *folder, const char *database,
                         struct error *error)
{
	char *copy = mem_format("%s/report.%s", folder,
	                        strstr(file_name(path), ".qdrep") ? "qdrep" : "nsys-rep");
	int status = decompress(path, copy, error) ?: nsight_export(copy, path, database, error);

	free(copy);
	return status;
}

int import_prepare_database(const char *path, struct temporary **folder, char **database,
                            struct error *error)
{
	*database = NULL;
	if (file_starts_with(path, DATABASE_MAGIC)) {
		*database = mem_strdup(path);
		return 0;
	}
	if (temporary_make(folder, error))
		return -1;
	*database = mem_format("%s/export.sqlite", (*folder)->path);
	return import_content(path) == CONTENT_DATABASE
	               ? decompress(path, *database, error)
	               : export_report(path, (*folder)->path, *database, error);
}
