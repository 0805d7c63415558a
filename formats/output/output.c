#include "formats/output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/base/files.h"
#include "formats/base/memory.h"
#include "formats/output/compressor.h"
#include "formats/output/staged.h"

enum { STREAM_BUFFER = 64 << 10 };

struct output {
	char *name;
	int fd;
	struct staged_file *staged; /* owns the descriptor; NULL for a device or pipe */
	struct compressor *compressor;
	FILE *stream;
	int failure; /* the first errno */
	char stream_buffer[STREAM_BUFFER];
};

/* True also of /dev/stdout when that leads to a file, which is the shell's to keep. */
static bool is_written_in_place(const char *path)
{
	struct stat status;

	if (!strncmp(path, "/dev/std", 8) || !strncmp(path, "/dev/fd/", 8) ||
	    !strncmp(path, "/proc/", 6))
		return true;
	return !stat(path, &status) && !S_ISREG(status.st_mode);
}

static int open_descriptor(struct output *output, const char *path)
{
	if (!path)
		return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (is_written_in_place(path))
		return open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
	return staged_create(path, &output->staged);
}

static int describe_failure(const struct output *output, struct error *error)
{
	int cause = output->failure;
	bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;

	return error_set(error, "cannot write %s: %s; %sname another file with -o", output->name,
	                 strerror(cause), full ? "make room, or " : "");
}

/* Takes over the name. */
static struct output *output_new(char *name)
{
	struct output *output = mem_zeroed(1, sizeof(*output));

	signal(SIGXFSZ, SIG_IGN); /* so that a file size limit is a failed write like any other */
	output->name = name;
	return output;
}

static int refuse_unopened(struct output *output, struct error *error)
{
	output->failure = errno;
	output_commit(output, error); /* which only describes the failure, and frees the output */
	return -1;
}

int output_open(const char *path, unsigned threads, struct output **out, struct error *error)
{
	struct output *output;

	if (path && !strcmp(path, "-"))
		path = NULL;
	output = output_new(mem_strdup(path ? path : "the standard output"));
	output->fd = open_descriptor(output, path);
	if (output->fd < 0)
		return refuse_unopened(output, error);
	if (path)
		output->compressor = compressor_for_name(path, output->fd, threads);
	*out = output;
	return 0;
}

int output_open_default(const char *stem, const char *suffix, char **name, struct output **out,
                        struct error *error)
{
	struct output *output = output_new(mem_format("%s%s", stem, suffix));

	output->fd = staged_create_default(stem, suffix, name, &output->staged);
	if (output->fd < 0)
		return refuse_unopened(output, error);
	*out = output;
	return 0;
}

static bool append(struct output *output, const void *data, size_t size)
{
	if (output->failure)
		return false;
	output->failure = output->compressor ? compressor_write(output->compressor, data, size)
	                                     : file_write_all(output->fd, data, size);
	return !output->failure;
}

static ssize_t append_from_stream(void *output, const char *data, size_t size)
{
	return append(output, data, size) ? size : 0;
}

FILE *output_stream(struct output *output)
{
	cookie_io_functions_t functions = { .write = append_from_stream };

	if (output->stream)
		return output->stream;
	output->stream = mem_checked(fopencookie(output, "w", functions));
	setvbuf(output->stream, output->stream_buffer, isatty(output->fd) ? _IOLBF : _IOFBF,
	        STREAM_BUFFER);
	return output->stream;
}

bool output_write(struct output *output, const void *data, size_t size)
{
	if (output->stream)
		fflush(output->stream);
	return append(output, data, size);
}

static void note_failure(struct output *output, int cause)
{
	if (!output->failure)
		output->failure = cause;
}

static void finish(struct output *output)
{
	if (output->stream)
		fclose(output->stream);
	if (output->compressor)
		note_failure(output, compressor_close(output->compressor));
	if (output->staged && output->failure)
		staged_discard(output->staged);
	else if (output->staged)
		note_failure(output, staged_commit(output->staged));
	else if (output->fd >= 0 && close(output->fd))
		note_failure(output, errno);
}

int output_commit(struct output *output, struct error *error)
{
	int result;

	finish(output);
	result = output->failure ? describe_failure(output, error) : 0;
	free(output->name);
	free(output);
	return result;
}

void output_discard(struct output *output)
{
	struct error unused;

	if (!output)
		return;
	note_failure(output, ECANCELED);
	output_commit(output, &unused);
}
