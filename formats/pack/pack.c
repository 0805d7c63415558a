#include "formats/pack/pack.h"

#include <archive.h>
#include <archive_entry.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/base/files.h"
#include "formats/base/memory.h"
#include "formats/base/text.h"

enum { BUFFER_SIZE = 1 << 20 };

struct packer {
	struct archive *tar;
	struct output *output;
	bool write_failed; /* which is the output's to report */
	const char *name;
	char *folder; /* the start of each path, which `name` replaces: "" or "DIR/" */
	char *buffer;
	struct error *error;
};

static la_ssize_t write_bytes(struct archive *tar, void *user, const void *data, size_t size)
{
	struct packer *packer = user;

	packer->write_failed = !output_write(packer->output, data, size);
	return size;
}

/* Returns 0 or an errno. */
static int put_header(struct packer *packer, const char *path, const struct stat *status)
{
	char *name = mem_format("%s/%s", packer->name, path + strlen(packer->folder));
	struct archive_entry *entry = archive_entry_new();
	int result;

	archive_entry_copy_pathname(entry, name);
	archive_entry_set_mode(entry, AE_IFREG | 0644);
	archive_entry_set_size(entry, status->st_size);
	archive_entry_set_mtime(entry, MAX(status->st_mtime, 0), 0);
	result = archive_write_header(packer->tar, entry);
	archive_entry_free(entry);
	free(name);
	return result < ARCHIVE_WARN ? EINVAL : 0;
}

/* Returns 0 or an errno. */
static int put_contents(struct packer *packer, int fd, uint64_t size)
{
	for (uint64_t done = 0; done < size && !packer->write_failed; done += BUFFER_SIZE) {
		size_t step = MIN(size - done, BUFFER_SIZE);
		int failure = file_read_at(fd, packer->buffer, step, done);

		if (failure)
			return failure;
		archive_write_data(packer->tar, packer->buffer, step);
	}
	return 0;
}

static int put_file(struct packer *packer, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), failure = 0;
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		failure = errno;
	else if (S_ISREG(status.st_mode) && !(failure = put_header(packer, path, &status)))
		failure = put_contents(packer, fd, status.st_size);
	if (fd >= 0)
		close(fd);
	if (failure)
		return error_set(packer->error, "cannot read %s: %s", path, strerror(failure));
	return 0;
}

static int is_location_file(const struct dirent *entry)
{
	return text_ends_with(entry->d_name, ".evt") || text_ends_with(entry->d_name, ".def");
}

static int put_location_file(struct packer *packer, const char *folder, const char *name)
{
	char *path = mem_format("%s/%s", folder, name);
	int status = 0;

	if (link_leads_out(path, *packer->folder ? packer->folder : "."))
		say("warning: %s is left out, since it is a link that leads out of the trace",
		    path);
	else
		status = put_file(packer, path);
	free(path);
	return status;
}

static int put_locations(struct packer *packer, const char *folder)
{
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_location_file, versionsort), status = 0;

	if (count < 0 && errno != ENOENT)
		return error_set(packer->error, "cannot read %s: %s", folder, strerror(errno));
	for (int i = 0; i < count; i++) {
		if (!status && !packer->write_failed)
			status = put_location_file(packer, folder, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return status;
}

int pack_write(const char *anchor, const char *name, struct output *output, struct error *error)
{
	struct packer packer = { .tar = archive_write_new(),
		                 .output = output,
		                 .name = name,
		                 .folder = mem_strndup(anchor, file_name(anchor) - anchor),
		                 .buffer = mem_resize(NULL, BUFFER_SIZE, 1),
		                 .error = error };
	char *stem = mem_strndup(anchor, strrchr(anchor, '.') - anchor);
	char *definitions = mem_format("%s.def", stem);
	bool failed;

	archive_write_set_format_gnutar(packer.tar);
	archive_write_set_bytes_per_block(packer.tar, 0);
	archive_write_open(packer.tar, &packer, NULL, write_bytes, NULL);
	failed = put_file(&packer, anchor) || put_file(&packer, definitions) ||
	         put_locations(&packer, stem);
	archive_write_free(packer.tar);
	free(definitions);
	free(stem);
	free(packer.folder);
	free(packer.buffer);
	return failed ? -1 : 0;
}
