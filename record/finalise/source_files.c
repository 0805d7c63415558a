#include "record/finalise/source_files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "formats/base/files.h"
#include "formats/names/source_lines.h"
#include "record/symbols/code_lines.h"
#include "record/symbols/source_sums.h"

enum { LINES_MAX = 1 << 20 }; /* #line can claim any number */

struct code_lines {
	VEC(bool) has_code; /* by line */
	uint32_t count;
};

struct survey {
	struct trace *trace;
	struct map seen, sums, places; /* by path; a sum is an id in the trace's pool */
	VEC(struct code_lines) files;  /* by place */
	const char *binary;            /* the last one asked for, and when it was written */
	struct timespec built;
};

static void note_sum(void *user, const char *path, const char *md5)
{
	struct survey *survey = user;

	map_put(&survey->sums, (uintptr_t)path, pool_id(&survey->trace->strings, md5));
}

static struct code_lines *code_lines_of(struct survey *survey, const char *path)
{
	uint32_t place = map_index(&survey->places, (uintptr_t)path, &survey->files,
	                           (struct code_lines){ 0 });

	return &survey->files.items[place];
}

static void note_line(void *user, const char *path, uint32_t line)
{
	struct code_lines *lines = code_lines_of(user, path);

	if (line > LINES_MAX)
		return;
	vec_extend(&lines->has_code, line + 1);
	lines->count += !lines->has_code.items[line];
	lines->has_code.items[line] = true;
}

/* After an edit that moves lines, many that had code are blank, comments or beyond the end. */
static void count_misfits(struct survey *survey, struct source_file *source, char *text)
{
	const struct code_lines *lines = code_lines_of(survey, source->path);
	bool is_fortran = path_is_fortran(source->path);
	uint32_t number = 0;

	source->misfits = source->code_lines = lines->count;
	for (const char *line; (line = strsep(&text, "\n")) && ++number < lines->has_code.count;)
		if (lines->has_code.items[number])
			source->misfits -= line_holds_code(line, is_fortran);
}

static bool is_newer(struct survey *survey, struct timespec edited, const char *binary)
{
	struct stat status;

	if (binary != survey->binary) {
		survey->binary = binary;
		survey->built = stat(binary, &status) ? (struct timespec){ 0 } : status.st_mtim;
	}
	return source_is_newer(edited, survey->built);
}

static bool read_source(struct survey *survey, struct source_file *source, const char *binary)
{
	int fd = open(source->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;
	bool was_read;
	char *text;

	if (fd < 0)
		return false;
	was_read = !fstat(fd, &status) && S_ISREG(status.st_mode) &&
	           status.st_size <= SOURCE_BYTES_MAX;
	text = was_read ? mem_zeroed(status.st_size + 1, 1) : NULL;
	was_read = was_read && !file_read_at(fd, text, status.st_size, 0);
	if (was_read) {
		source->size = status.st_size;
		source->crc32 = crc32_z(0, (const Bytef *)text, source->size);
		source->newer = is_newer(survey, status.st_mtim, binary);
		count_misfits(survey, source, text);
	}
	free(text);
	close(fd);
	return was_read;
}

/* The compiler's sum is kept even for a file that is not here, as it may turn up elsewhere. */
static void add_source(struct survey *survey, const struct region *region, const char *path)
{
	struct source_file source = { .path = path };
	uint32_t sum;

	if (region->role != REGION_USER || !*path ||
	    map_get(&survey->seen, (uintptr_t)path) != MAP_ABSENT)
		return;
	map_put(&survey->seen, (uintptr_t)path, 0);
	sum = map_get(&survey->sums, (uintptr_t)path);
	if (sum != MAP_ABSENT)
		source.md5 = pool_text(&survey->trace->strings, sum);
	if (read_source(survey, &source, region->module) || source.md5)
		vec_push(&survey->trace->sources, source);
}

void source_files_add(struct trace *trace, struct symbols *symbols)
{
	struct survey survey = { .trace = trace };

	symbols_each_source_sum(symbols, note_sum, &survey);
	symbols_each_code_line(symbols, note_line, &survey);
	vec_each (region, &trace->regions)
		add_source(&survey, region, region->file);
	vec_each (context, &trace->contexts)
		add_source(&survey, &trace->regions.items[context->region], context->file);
	map_free(&survey.seen);
	map_free(&survey.sums);
	map_free(&survey.places);
	vec_each (lines, &survey.files)
		vec_free(&lines->has_code);
	vec_free(&survey.files);
}
