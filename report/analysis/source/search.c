/* Finds the file that a trace means by a path, and judges whether it is the text that ran. */
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "formats/base/files.h"
#include "formats/base/md5.h"
#include "formats/base/text.h"
#include "formats/names/source_lines.h"
#include "formats/pgi/scan.h"
#include "report/analysis/source/fit.h"

enum { MAPPED = UINT16_MAX };

/* Compilers give the odd line wrongly, so without another ground for doubt it takes more misfits.
 */
enum { MISFIT_PERCENT_IF_NEWER = 1, MISFIT_PERCENT = 10 };

struct search {
	struct trace *trace;
	const char *path;
	const struct source_file *recorded; /* or NULL */
	enum source_use use;
	struct source_text best;
	unsigned likeness; /* of the best: the names that its path has in common with ours */
	bool is_certain;   /* the best has the checksum of what was compiled */
};

struct candidate {
	const char *folder; /* the user's folder that its path was made from, or NULL */
	char *real;
	size_t size;
	uint32_t crc32;
	unsigned likeness;
	bool was_recorded; /* it has the checksum from the time of the run */
	bool was_compiled; /* it has the compiler's */
	struct source_text text;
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

static enum proof proof_needed(enum source_use use, const struct candidate *candidate, mode_t mode)
{
	const char *real = candidate->real;

	if (is_pointed_to(real, candidate->folder))
		return PROOF_NONE;
	if (has_source_suffix(real, strlen(real)))
		return use == SOURCE_TO_VIEW ? PROOF_NONE : PROOF_CHECKSUM;
	return strstr(real, "/.") || !(mode & (S_IRGRP | S_IROTH)) ? PROOF_IMPOSSIBLE
	                                                           : PROOF_CHECKSUM;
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

/* False if it cannot be read, or may not be taken. */
static bool load(const struct search *search, struct candidate *candidate, mode_t mode)
{
	const struct source_file *recorded = search->recorded;
	enum proof proof = proof_needed(search->use, candidate, mode);
	bool may_match = recorded && (recorded->md5 || recorded->size == candidate->size);
	char *bytes;

	if (candidate->size > SOURCE_BYTES_MAX || proof == PROOF_IMPOSSIBLE ||
	    (proof == PROOF_CHECKSUM && !may_match))
		return false;
	bytes = candidate->text.bytes = read_file(candidate->real, candidate->size);
	if (!bytes)
		return false;
	candidate->crc32 = crc32_z(0, (const Bytef *)bytes, candidate->size);
	candidate->was_recorded = recorded && recorded->size == candidate->size &&
	                          recorded->crc32 == candidate->crc32;
	candidate->was_compiled = recorded && recorded->md5 &&
	                          !strcmp(recorded->md5, md5_of(bytes, candidate->size).text);
	split_lines(&candidate->text, candidate->size);
	return proof == PROOF_NONE || candidate->was_recorded || candidate->was_compiled;
}

static bool suits_better(const struct search *search, const struct candidate *candidate,
                         const char *other)
{
	return other != search->path &&
	       paths_common_ending(other, candidate->real) > candidate->likeness;
}

/* Looking for ocn/step.f90 may turn up atm/step.f90. */
static bool is_a_namesake(const struct search *search, const struct candidate *candidate)
{
	if (candidate->was_recorded || candidate->was_compiled || candidate->likeness == MAPPED)
		return false;
	vec_each (other, &search->trace->sources)
		if (other != search->recorded && other->size == candidate->size &&
		    other->crc32 == candidate->crc32)
			return true;
	vec_each (region, &search->trace->regions)
		if (suits_better(search, candidate, region->file))
			return true;
	return false;
}

/* Other tools' lines mean other things, such as the start of an instrumented block. */
static bool lines_fit(const struct search *search, const struct candidate *candidate, bool is_newer)
{
	struct fit fit = search->trace->format_version
	                         ? source_fit(search->trace, search->path, &candidate->text)
	                         : (struct fit){ 0 };

	if (candidate->was_recorded) {
		fit.checked += search->recorded->code_lines;
		fit.misfits += search->recorded->misfits;
	}
	if (is_newer)
		return !fit.misfits || fit.misfits * 100 < fit.checked * MISFIT_PERCENT_IF_NEWER;
	return fit.misfits < 2 || fit.misfits * 100 < fit.checked * MISFIT_PERCENT;
}

static enum source_state judge(const struct search *search, const struct candidate *candidate)
{
	const struct source_file *recorded = search->recorded;

	if (candidate->was_compiled)
		return SOURCE_SOUND;
	if (recorded && recorded->md5)
		return candidate->was_recorded || !recorded->size ? SOURCE_EDITED : SOURCE_CHANGED;
	if (!recorded || (candidate->was_recorded && !recorded->newer))
		return lines_fit(search, candidate, false) ? SOURCE_SOUND : SOURCE_EDITED;
	if (!recorded->newer)
		return SOURCE_CHANGED;
	/* The checksum may be that of an edited file, and so says nothing against a copy elsewhere.
	 */
	if (!lines_fit(search, candidate, true))
		return SOURCE_EDITED;
	return candidate->was_recorded || !files_are_same(candidate->real, search->path)
	               ? SOURCE_UNSURE
	               : SOURCE_CHANGED;
}

static void offer(struct search *search, struct candidate *candidate)
{
	struct source_text other = search->best;
	enum source_state state = candidate->text.state;

	if (state < other.state ||
	    (state == other.state && candidate->likeness <= search->likeness))
		return;
	search->best = candidate->text;
	search->likeness = candidate->likeness;
	search->is_certain = state == SOURCE_SOUND && search->recorded;
	candidate->text = other;
}

/* Takes the path. */
static void try_path(struct search *search, char *path, const char *folder, bool is_mapped)
{
	struct candidate candidate = { .folder = folder, .text.path = path };
	struct stat status;

	if (!search->is_certain && !stat(path, &status) && S_ISREG(status.st_mode))
		candidate.real = realpath(path, NULL);
	if (candidate.real) {
		candidate.size = status.st_size;
		candidate.likeness =
			is_mapped ? MAPPED
				  : MAX(paths_common_ending(search->path, candidate.real),
		                        paths_common_ending(search->path, path));
		if (!load(search, &candidate, status.st_mode))
			candidate.text.state = SOURCE_REFUSED;
		else if (!is_a_namesake(search, &candidate))
			candidate.text.state = judge(search, &candidate);
		if (candidate.text.state != SOURCE_MISSING)
			offer(search, &candidate);
	}
	free(candidate.real);
	source_text_free(&candidate.text);
}

/* What follows the folder `old` in the path, or NULL. Every relative path lies in ".". */
static const char *path_below(const char *path, const char *old)
{
	size_t length;

	while (starts_with(path, "./"))
		path += 2;
	while (starts_with(old, "./"))
		old += 2;
	if (!*old || !strcmp(old, "."))
		return *path == '/' ? NULL : path;
	for (length = strlen(old); length && old[length - 1] == '/';)
		length--;
	return !strncmp(path, old, length) && path[length] == '/' ? path + length + 1 : NULL;
}

/* `folder` is NULL for the current one, which the user has not vouched for. */
static void try_endings(struct search *search, const char *folder)
{
	for (const char *end = search->path; end; end = strchr(end, '/')) {
		end += strspn(end, "/");
		try_path(search, folder ? mem_format("%s/%s", folder, end) : mem_strdup(end),
		         folder, false);
	}
}

static void try_folder(struct search *search, char *entry)
{
	char *equals = access(entry, F_OK) ? strchr(entry, '=') : NULL;
	const char *rest;

	if (!equals) {
		try_endings(search, entry);
		return;
	}
	*equals = '\0';
	rest = path_below(search->path, entry);
	if (rest && equals[1])
		try_path(search, mem_format("%s/%s", equals + 1, rest), equals + 1, true);
}

static void warn_of_build(struct trace *trace, const struct source_text *text)
{
	if (text->state == SOURCE_EDITED)
		trace_warn(trace,
		           "%s is not the text that ran: it was edited after the build, or is "
		           "another version. It is "
		           "left out; name a copy of what was compiled with --source-dir.",
		           text->path);
	else if (text->state == SOURCE_UNSURE)
		trace_warn(trace,
		           "%s may not be the text that ran: the source was newer than the "
		           "program. Its routines "
		           "still start on their recorded lines, as they would after a mere copy "
		           "or checkout.",
		           text->path);
}

struct source_text source_text_read(struct trace *trace, const char *path, const char *folders,
                                    enum source_use use)
{
	struct search search = { .trace = trace, .use = use };
	char *list, *rest;

	if (strlen(path) >= PATH_MAX)
		return search.best;
	search.path = trace_text(trace, path);
	vec_each (source, &trace->sources)
		if (source->path == search.path)
			search.recorded = source;
	rest = list = mem_strdup(folders ? folders : "");
	for (char *entry; (entry = strsep(&rest, ":"));)
		if (*entry)
			try_folder(&search, entry);
	free(list);
	if (*path == '/')
		try_path(&search, mem_strdup(path), NULL, false);
	try_endings(&search, NULL);
	if (use == SOURCE_TO_VIEW)
		warn_of_build(trace, &search.best);
	if (search.best.state < SOURCE_CHANGED) {
		source_text_free(&search.best);
		return (struct source_text){ .state = search.best.state };
	}
	search.best.changed = search.best.state == SOURCE_CHANGED;
	return search.best;
}
