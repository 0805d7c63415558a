#include "record/finalise/source_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "formats/base/order.h"
#include "record/symbols/source_sums.h"

#define SOURCE_MAX (256 << 20)

struct survey {
	struct trace *trace;
	struct map seen, sums; /* by path; a sum is an id in the trace's pool */
	const char *binary;    /* the last one asked for, and when it was written */
	struct timespec built;
};

static void note_sum(void *user, const char *path, const char *md5)
{
	struct survey *survey = user;

	map_put(&survey->sums, (uintptr_t)path, pool_id(&survey->trace->strings, md5));
}

/* Stores such as Nix, and reproducible builds, set the time of a binary to the year 1970. */
static bool is_newer(struct survey *survey, struct timespec edited, const char *binary)
{
	struct stat status;

	if (binary != survey->binary) {
		survey->binary = binary;
		survey->built = stat(binary, &status) ? (struct timespec){ 0 } : status.st_mtim;
	}
	return survey->built.tv_sec > 1 &&
	       (ORDER(edited.tv_sec, survey->built.tv_sec)
	                ?: ORDER(edited.tv_nsec, survey->built.tv_nsec)) > 0;
}

static bool read_source(struct survey *survey, struct source_file *source, const char *binary)
{
	int fd = open(source->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	unsigned char buffer[1 << 16];
	struct stat status;
	ssize_t size = -1;

	if (fd < 0)
		return false;
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= SOURCE_MAX) {
		source->newer = is_newer(survey, status.st_mtim, binary);
		while ((size = read(fd, buffer, sizeof(buffer))) > 0) {
			source->crc32 = crc32(source->crc32, buffer, size);
			source->size += size;
		}
	}
	close(fd);
	return size == 0;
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
	vec_each (region, &trace->regions)
		add_source(&survey, region, region->file);
	vec_each (context, &trace->contexts)
		add_source(&survey, &trace->regions.items[context->region], context->file);
	map_free(&survey.seen);
	map_free(&survey.sums);
}
