#include "report/analysis/source/source_text.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "formats/base/files.h"
#include "formats/pgi/scan.h"

enum { SOURCE_BYTES_MAX = 64 << 20, LINES_TO_END_MAX = 500 };

struct search {
	const struct source_file *recorded; /* or NULL */
	enum source_use use;
	struct source_text best;
	size_t size;
	bool saw_file;
};

static char *read_file(const char *path, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char *bytes;

	if (fd < 0)
		return NULL;
	bytes = mem_zeroed(size + 1, 1);
	if (file_read_at(fd, bytes, size, 0)) {
		free(bytes);
		bytes = NULL;
	}
	close(fd);
	return bytes;
}

/* Hidden files, such as .env and .git/config, are not what a user means by a folder of source. */
static bool is_pointed_to(const char *real, const char *folder)
{
	char *root = folder ? realpath(folder, NULL) : NULL;
	bool pointed = root && path_lies_in(real, root) && !strstr(real + strlen(root) - 1, "/.");

	free(root);
	return pointed;
}

/*
 * What a file needs in order to be taken. A checksum can be guessed, so it is not enough for a file
 * that looks private and is not named like source, such as ~/.ssh/id_rsa.
 */
enum proof { PROOF_NONE, PROOF_CHECKSUM, PROOF_IMPOSSIBLE };

static enum proof proof_needed(enum source_use use, const char *path, mode_t mode,
                               const char *folder)
{
	char *real = realpath(path, NULL);
	enum proof proof;

	if (!real)
		return PROOF_IMPOSSIBLE;
	if (is_pointed_to(real, folder))
		proof = PROOF_NONE;
	else if (has_source_suffix(real, strlen(real)))
		proof = use == SOURCE_TO_VIEW ? PROOF_NONE : PROOF_CHECKSUM;
	else if (strstr(real, "/.") || !(mode & (S_IRGRP | S_IROTH)))
		proof = PROOF_IMPOSSIBLE;
	else
		proof = PROOF_CHECKSUM;
	free(real);
	return proof;
}

/* Takes the path. `folder` is the user's folder that it was made from, or NULL. */
static void try_path(struct search *search, char *path, const char *folder)
{
	const struct source_file *recorded = search->recorded;
	struct source_text found = { .path = path };
	bool is_wanted = !search->best.path || search->best.changed, may_differ = false;
	struct stat status = { 0 };

	if (is_wanted && !stat(path, &status) && S_ISREG(status.st_mode)) {
		enum proof proof = proof_needed(search->use, path, status.st_mode, folder);
		bool may_match = proof != PROOF_IMPOSSIBLE && recorded &&
		                 recorded->size == (uint64_t)status.st_size;

		search->saw_file = true;
		may_differ = proof == PROOF_NONE && !search->best.path;
		if (status.st_size <= SOURCE_BYTES_MAX && (may_differ || may_match))
			found.bytes = read_file(path, status.st_size);
	}
	found.changed = found.bytes && recorded &&
	                (recorded->size != (uint64_t)status.st_size ||
	                 crc32_z(0, (const Bytef *)found.bytes, status.st_size) != recorded->crc32);
	if (!found.bytes || (found.changed && !may_differ)) {
		source_text_free(&found);
		return;
	}
	source_text_free(&search->best);
	search->best = found;
	search->size = status.st_size;
}

static void try_folders(struct search *search, const char *path, const char *folders)
{
	char *list = mem_strdup(folders), *rest = list;

	for (const char *folder; (folder = strsep(&rest, ":"));)
		for (const char *end = path; end && *folder; end = strchr(end, '/')) {
			end += strspn(end, "/");
			try_path(search, mem_format("%s/%s", folder, end), folder);
		}
	free(list);
}

static void split_lines(struct source_text *text, size_t size)
{
	char *end = text->bytes + size;

	for (char *line = text->bytes, *next; line < end; line = next + 1) {
		next = memchr(line, '\n', end - line);
		if (!next)
			next = end;
		*next = '\0';
		if (next > line && next[-1] == '\r')
			next[-1] = '\0';
		vec_push(&text->lines, line);
	}
}

struct source_text source_text_read(const struct trace *trace, const char *path,
                                    const char *folders, enum source_use use)
{
	struct search search = { .use = use };

	if (strlen(path) >= PATH_MAX)
		return search.best;
	vec_each (source, &trace->sources)
		if (!strcmp(source->path, path))
			search.recorded = source;
	if (folders)
		try_folders(&search, path, folders);
	try_path(&search, mem_strdup(path), NULL);
	try_path(&search, mem_strdup(basename(path)), NULL);
	if (search.best.path)
		split_lines(&search.best, search.size);
	search.best.refused = search.saw_file && !search.best.path;
	return search.best;
}

void source_text_free(struct source_text *text)
{
	free(text->path);
	free(text->bytes);
	vec_free(&text->lines);
}

const char *source_text_line(const struct source_text *text, uint32_t line)
{
	return line && line <= text->lines.count ? text->lines.items[line - 1] : NULL;
}

static bool ends_fortran_routine(const char *statement)
{
	static const char *const units[] = { "subroutine", "function", "program", "procedure" };

	if (!strncasecmp(statement, "contains", 8))
		return true;
	if (strncasecmp(statement, "end", 3) != 0)
		return false;
	statement += 3 + strspn(statement + 3, " \t");
	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (!strncasecmp(statement, units[i], strlen(units[i])))
			return true;
	return !*statement || *statement == '!';
}

uint32_t source_text_routine_end(const struct source_text *text, const struct routine *routine,
                                 uint32_t known)
{
	const char *head = source_text_line(text, routine->line), *line;

	for (uint32_t i = known;
	     head && i - known < LINES_TO_END_MAX && (line = source_text_line(text, i)); i++) {
		size_t indent = strspn(line, " \t");
		bool is_last = routine_is_fortran(routine)
		                       ? ends_fortran_routine(line + indent)
		                       : indent <= strspn(head, " \t") &&
		                                 (line[indent] == '}' ||
		                                  (line == head && strchr(line, '}')));

		if (is_last)
			return i;
	}
	return known;
}
