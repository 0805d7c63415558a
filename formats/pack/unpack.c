/* Reads our packs and those made by tar, compressed or not. Links and devices are passed over. */
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/base/decompressor.h"
#include "formats/base/files.h"
#include "formats/base/folders.h"
#include "formats/base/memory.h"
#include "formats/base/text.h"
#include "formats/pack/pack.h"

enum { BUFFER_SIZE = 1 << 17, MEMBERS_PEEKED = 4, DEPTH_MAX = 32, FOLDER_BYTES = 4096 };

/* A member takes at least a block of the disk, and some 30 bytes of a real pack. */
enum { FREE_BYTES = 256 << 20, FREE_MEMBERS = 10000, PACK_BYTES_PER_MEMBER = 10 };

/* libarchive keeps all of a header in memory, with a list of holes of any length. */
enum { HEADER_BYTES_MAX = 2 << 20 };

struct tar_reader {
	struct decompressor *file;
	struct archive *tar;
	const char *path;
	uint64_t pack_bytes, unpacked_bytes, members;
	bool in_header;
	size_t header_bytes;
	char *last_folder; /* of the latest file taken */
	char data[BUFFER_SIZE];

	/* The member whose contents come next. */
	const char *name;
	uint64_t size; /* with the holes of a sparse one */
	bool is_file;
};

static la_ssize_t read_bytes(struct archive *tar, void *user, const void **data)
{
	struct tar_reader *reader = user;

	if (reader->in_header && (reader->header_bytes += BUFFER_SIZE) > HEADER_BYTES_MAX)
		return -1;
	*data = reader->data;
	return decompressor_read(reader->file, reader->data, BUFFER_SIZE);
}

/* NULL with errno set if the file cannot be opened. */
static struct tar_reader *reader_new(const char *path)
{
	struct decompressor *file = decompressor_open(path);
	struct tar_reader *reader;
	struct stat status;

	if (!file)
		return NULL;
	reader = mem_zeroed(1, sizeof(*reader));
	reader->file = file;
	reader->path = path;
	reader->pack_bytes = stat(path, &status) ? 0 : status.st_size;
	reader->tar = archive_read_new();
	archive_read_support_format_tar(reader->tar);
	if (archive_read_open(reader->tar, reader, NULL, read_bytes, NULL) != ARCHIVE_OK) {
		archive_read_free(reader->tar);
		reader->tar = NULL;
	}
	return reader;
}

static void reader_free(struct tar_reader *reader)
{
	if (!reader)
		return;
	archive_read_free(reader->tar);
	decompressor_close(reader->file);
	free(reader->last_folder);
	free(reader);
}

/* The last checksum comes after the last member. */
static bool ends_soundly(struct tar_reader *reader)
{
	while (decompressor_read(reader->file, reader->data, BUFFER_SIZE))
		continue;
	return decompressor_state(reader->file) == READ_ENDED;
}

/* Returns 1, 0 at the end, or -1 for damage. A warning is about a name outside the locale. */
static int next_member(struct tar_reader *reader)
{
	struct archive_entry *entry;
	int result;

	if (!reader->tar || (reader->members && archive_read_data_skip(reader->tar) < ARCHIVE_WARN))
		return -1;
	reader->in_header = true;
	reader->header_bytes = 0;
	result = archive_read_next_header(reader->tar, &entry);
	reader->in_header = false;
	if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
		return result == ARCHIVE_EOF ? 0 : -1;
	reader->name = archive_entry_pathname(entry);
	reader->size = archive_entry_size(entry);
	reader->is_file =
		archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry);
	reader->members++;
	return reader->name && archive_entry_size(entry) >= 0 ? 1 : -1;
}

/* Returns 0, -1 for damage, or the errno of a write. */
static int copy_contents(struct tar_reader *reader, int fd)
{
	const void *data;
	la_int64_t offset;
	size_t size;
	int result;

	while ((result = archive_read_data_block(reader->tar, &data, &size, &offset)) ==
	       ARCHIVE_OK) {
		int failure;

		if ((uint64_t)offset > reader->size || size > reader->size - offset)
			return -1;
		failure = lseek(fd, offset, SEEK_SET) < 0 ? errno : file_write_all(fd, data, size);
		if (failure)
			return failure;
	}
	if (result != ARCHIVE_EOF)
		return -1;
	return ftruncate(fd, reader->size) ? errno : 0;
}

static int extract(struct tar_reader *reader, char *path)
{
	char *slash = strrchr(path, '/');
	int fd, failure;

	*slash = '\0';
	failure = folder_make(path);
	*slash = '/';
	if (failure)
		return failure;
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (fd < 0)
		return errno;
	failure = copy_contents(reader, fd);
	return close(fd) && !failure ? errno : failure;
}

/* As no link is ever made, only these can lead out of the folder. */
static bool leads_outside(const char *name)
{
	return name[0] == '/' || !strcmp(name, "..") || !strncmp(name, "../", 3) ||
	       strstr(name, "/../") || text_ends_with(name, "/..");
}

/* macOS's tar keeps a file's attributes in a member of its own, ._NAME. */
static bool belongs_to_trace(const struct tar_reader *reader)
{
	return reader->is_file && strncmp(basename(reader->name), "._", 2) != 0 &&
	       (text_ends_with(reader->name, ".otf2") || text_ends_with(reader->name, ".def") ||
	        text_ends_with(reader->name, ".evt"));
}

static size_t count_slashes(const char *path)
{
	size_t count = 0;

	for (const char *at = path; *at; at++)
		count += *at == '/';
	return count;
}

/* The most that the folders for the next member can take. */
static uint64_t bytes_for_folders(struct tar_reader *reader)
{
	char *folder = mem_strndup(reader->name, file_name(reader->name) - reader->name);
	bool is_same = reader->last_folder && !strcmp(folder, reader->last_folder);

	free(reader->last_folder);
	reader->last_folder = folder;
	return is_same ? 0 : count_slashes(folder) * FOLDER_BYTES;
}

/* Judged by the header, before anything of the member is written. */
static int check_member(struct tar_reader *reader, struct error *error)
{
	const char *excess = NULL;

	if (leads_outside(reader->name))
		return error_set(error, "%s is refused: its member %s would lie outside the trace",
		                 reader->path, reader->name);
	if (belongs_to_trace(reader)) {
		reader->unpacked_bytes += reader->size + bytes_for_folders(reader);
		if (count_slashes(reader->name) > DEPTH_MAX)
			excess = "folders more than 32 deep";
	}
	if (reader->unpacked_bytes > FREE_BYTES + EXPANSION_MAX * reader->pack_bytes)
		excess = "files of over 256 MiB and 200 times its own size";
	if (reader->members > FREE_MEMBERS + reader->pack_bytes / PACK_BYTES_PER_MEMBER)
		excess = "over 10,000 members and one for every 10 of its bytes";
	if (excess)
		return error_set(
			error,
			"%s holds %s, which is the limit for a pack; if you trust it, unpack "
			"it with tar, and name the folder",
			reader->path, excess);
	return 0;
}

/* The outermost anchor so far, and whether another lies as deep. */
struct choice {
	char *anchor;
	size_t depth;
	bool tied;
};

static void offer_anchor(struct choice *choice, const char *path)
{
	size_t depth = count_slashes(path);

	if (choice->anchor && depth >= choice->depth) {
		choice->tied |= depth == choice->depth && strcmp(path, choice->anchor) != 0;
		return;
	}
	free(choice->anchor);
	*choice = (struct choice){ mem_strdup(path), depth, false };
}

static int take_member(struct tar_reader *reader, const char *folder, struct choice *choice)
{
	char *path;
	int failure;

	if (!belongs_to_trace(reader))
		return 0;
	path = mem_format("%s/%s", folder, reader->name);
	failure = extract(reader, path);
	if (text_ends_with(path, ".otf2"))
		offer_anchor(choice, path);
	free(path);
	return failure;
}

static int unpack_all(struct tar_reader *reader, const char *path, const char *folder,
                      struct choice *choice, struct error *error)
{
	int more, failure = 0;
	bool is_sound;

	while (!failure && (more = next_member(reader)) > 0) {
		if (check_member(reader, error))
			return -1;
		failure = take_member(reader, folder, choice);
	}
	if (failure > 0)
		return error_set(error, "cannot unpack %s in %s: %s; set TMPDIR to another folder",
		                 path, scratch_folder(), strerror(failure));
	is_sound = !failure && !more && ends_soundly(reader);
	if (decompressor_check_limits(reader->file, path, error))
		return -1;
	if (!is_sound)
		return error_set(error, "%s is damaged or cut short; copy or pack the trace again",
		                 path);
	if (!choice->anchor)
		return error_set(error, "%s is not a trace: it holds no .otf2 file", path);
	if (choice->tied)
		return error_set(error, "%s holds several traces; unpack it with tar, and name one",
		                 path);
	return 0;
}

int pack_unpack(const char *path, struct temporary **out, char **anchor, struct error *error)
{
	struct choice choice = { 0 };
	struct tar_reader *reader;
	int status;

	if (temporary_make(out, error))
		return -1;
	reader = reader_new(path);
	if (!reader)
		return error_set(error, "cannot read %s: %s", path, strerror(errno));
	signal(SIGXFSZ, SIG_IGN);
	status = unpack_all(reader, path, (*out)->path, &choice, error);
	reader_free(reader);
	*anchor = choice.anchor;
	return status;
}

bool pack_recognise(const char *path)
{
	struct tar_reader *reader = reader_new(path);
	bool found = reader && next_member(reader) > 0;

	reader_free(reader);
	return found;
}

bool pack_holds_trace(const char *path)
{
	struct tar_reader *reader = reader_new(path);
	bool found = false;

	for (int i = 0; reader && i < MEMBERS_PEEKED && !found && next_member(reader) > 0; i++) {
		found = belongs_to_trace(reader);
		if (!found && reader->size > BUFFER_SIZE)
			break;
	}
	reader_free(reader);
	return found;
}
