#include "formats/pgi/lines.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "formats/base/memory.h"
#include "formats/base/text.h"
#include "formats/base/text_reader.h"
#include "formats/pgi/scan.h"

enum { READ_CHUNK = 1 << 16, LINE_BYTES_MAX = 1 << 20, TAB_WIDTH = 8 };

/* These end the reading of /dev/zero, and of a small compressed file of endless short lines. */
enum { UNBROKEN_BYTES_MAX = 1 << 30, FREE_LINES = 1 << 25, LINES_PER_FILE_BYTE = 10 };

struct splitter {
	const char *path;
	struct decompressor *file;
	line_handler *handle;
	void *user;
	struct error *error;
	uint32_t number;
	bool after_return;
	size_t unbroken; /* the bytes since the last line's end */
	size_t length;   /* of `line`, which lacks the zeros among those */
	char line[LINE_BYTES_MAX + READ_CHUNK + 1];
	char chunk[READ_CHUNK + 1];
};

/* Drops byte-order marks and colours, and turns other white space into blanks, in place. */
static void clean(char *text)
{
	char *out = text;

	for (const char *in = text; *in;) {
		while (*in >= ' ' && *in <= '~') /* nearly all of a log */
			*out++ = *in++;
		if (!*in)
			break;
		if (starts_with(in, "\xef\xbb\xbf")) {
			in += 3;
		} else if (starts_with(in, "\xc2\xa0")) {
			*out++ = ' ';
			in += 2;
		} else if (starts_with(in, "\033[")) {
			in += 2 + strspn(in + 2, "0123456789;");
			in += *in != '\0';
		} else if ((unsigned char)*in < ' ' && *in != '\t') {
			in++;
		} else {
			*out++ = *in++;
		}
	}
	while (out > text && isblank((unsigned char)out[-1]))
		out--;
	*out = '\0';
}

/* Open MPI's --tag-output: "[1,3]<stderr>:", perhaps after a time stamp. */
static const char *after_open_mpi_label(const char *text, uint32_t *rank)
{
	const char *tag = strstr(text, "]<std"), *digits = tag;

	if (!tag || !(starts_with(tag, "]<stderr>:") || starts_with(tag, "]<stdout>:")))
		return NULL;
	while (digits > text && isdigit((unsigned char)digits[-1]))
		digits--;
	return scan_u32(&digits, rank) ? tag + strlen("]<stderr>:") : NULL;
}

/* MPICH's -prepend-rank: "[3] ". */
static const char *after_hydra_label(const char *text, uint32_t *rank)
{
	if (!scan_words(&text, "[") || !scan_u32(&text, rank) || *text != ']')
		return NULL;
	return text + 1 + (text[1] == ' ');
}

/* "3: ", from srun --label. Timing lines start in the same way, with their source line. */
static const char *after_slurm_label(const char *text, uint32_t *rank)
{
	static const char *const timing_words[] = { "compute", "data",      "update",
		                                    "kernel",  "reduction", "region",
		                                    "wait",    "enter",     "exit" };
	const char *rest;

	if (!scan_u32(&text, rank) || text[0] != ':' || (text[1] && text[1] != ' '))
		return NULL;
	rest = text + 1 + (text[1] == ' ');
	for (size_t i = 0; i < COUNT_OF(timing_words); i++) {
		const char *at = rest;

		if (scan_words(&at, timing_words[i]) && (*at == ' ' || !*at) &&
		    !strstr(at, "devicenum="))
			return NULL;
	}
	return rest;
}

/* "nid001 3: ", from the --label of HPE's mpiexec. */
static const char *after_host_label(const char *text, uint32_t *rank)
{
	size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789.-");

	if (!islower((unsigned char)*text) || strcspn(text, "0123456789") >= length ||
	    text[length] != ' ')
		return NULL;
	return after_slurm_label(text + length, rank);
}

/* "2024-05-01T10:00:00.123Z " or "[10:00:00] ", which CI servers put before every line. */
static const char *after_time_stamp(const char *text)
{
	const char *start = text + (*text == '[');
	const char *end = start + strspn(start, "0123456789-:.TZ");
	const char *colon = memchr(start, ':', end - start);

	if (!colon || end - colon < 6 || colon[3] != ':')
		return text;
	end += start > text && *end == ']';
	return *end == ' ' || !*end ? end + (*end == ' ') : text;
}

static const char *after_label(const char *text, uint32_t *rank)
{
	const char *rest;

	while (*text == '>') /* quoted in a mail or a forum */
		text += 1 + (text[1] == ' ');
	text = after_time_stamp(text);
	if ((rest = after_open_mpi_label(text, rank)) || (rest = after_hydra_label(text, rank)) ||
	    (rest = after_slurm_label(text, rank)) || (rest = after_host_label(text, rank)))
		return rest;
	*rank = LOG_NO_RANK;
	return text;
}

/* Markdown's closing fence, on a line of its own or not, shows that the text before it is whole. */
static bool drop_fence(char *text)
{
	char *end = strchr(text, '\0');

	if (!text_ends_with(text, "```") && !text_ends_with(text, "~~~"))
		return false;
	while (end > text && strchr("`~ \t", end[-1]))
		end--;
	*end = '\0';
	return true;
}

static int check_limits(const struct splitter *splitter)
{
	if (splitter->unbroken > UNBROKEN_BYTES_MAX)
		return error_set(
			splitter->error,
			"%s is not a log: line %u is longer than 1 GiB, which is the limit",
			splitter->path, splitter->number + 1);
	if (splitter->number > UINT32_MAX - 2 * READ_CHUNK ||
	    splitter->number >
	            FREE_LINES + LINES_PER_FILE_BYTE * decompressor_file_bytes(splitter->file))
		return error_set(splitter->error,
		                 "%s has over %u lines, which is the limit for a file of its size; "
		                 "decompress it first, or cut the results out of it",
		                 splitter->path, splitter->number - 1);
	return 0;
}

static int end_line(struct splitter *splitter, bool unterminated)
{
	struct log_line line = { .number = ++splitter->number, .unterminated = unterminated };
	size_t length = splitter->length;

	splitter->length = splitter->unbroken = 0;
	if (!length || length > LINE_BYTES_MAX)
		return 0;
	splitter->line[length] = '\0';
	clean(splitter->line);
	line.unterminated &= !drop_fence(splitter->line);
	line.text = after_label(splitter->line, &line.rank);
	for (; isblank((unsigned char)*line.text); line.text++)
		line.indent += *line.text == '\t' ? TAB_WIDTH - line.indent % TAB_WIDTH : 1;
	return *line.text ? splitter->handle(splitter->user, &line, splitter->error) : 0;
}

static void extend_line(struct splitter *splitter, const char *text, size_t length)
{
	if (splitter->length <= LINE_BYTES_MAX) {
		memcpy(splitter->line + splitter->length, text, length);
		splitter->length += length;
	}
	splitter->unbroken += length;
	splitter->after_return = false;
}

/* A line ends with LF, with CR, or with any CRs and an LF. Zeros are holes left by a crash. */
static int split_chunk(struct splitter *splitter, size_t size)
{
	splitter->chunk[size] = '\0';
	for (const char *at = splitter->chunk, *end = at + size; at < end;) {
		if (*at == '\r' || *at == '\n') {
			if (!splitter->after_return && end_line(splitter, false))
				return -1;
			splitter->after_return = *at++ == '\r';
		} else if (*at) {
			size_t length = strcspn(at, "\r\n");

			extend_line(splitter, at, length);
			at += length;
		} else {
			splitter->unbroken++;
			at++;
		}
	}
	return check_limits(splitter);
}

static int split_file(struct splitter *splitter)
{
	struct text_reader *reader = text_reader_new(splitter->file);
	int status = 0;

	if (!reader)
		return error_set(splitter->error,
		                 "cannot read the encoding of %s; save it as UTF-8",
		                 splitter->path);
	for (size_t size;
	     !status && (size = text_reader_read(reader, splitter->chunk, READ_CHUNK));)
		status = split_chunk(splitter, size);
	text_reader_free(reader);
	if (status || decompressor_check_limits(splitter->file, splitter->path, splitter->error))
		return -1;
	if (decompressor_state(splitter->file) == READ_DAMAGED)
		return error_set(splitter->error, "cannot read %s: it is damaged, or not a file",
		                 splitter->path);
	return end_line(splitter, true);
}

int log_lines_read(const char *path, line_handler *handle, void *user, bool *is_cut,
                   struct error *error)
{
	struct decompressor *file = decompressor_open(path);
	struct splitter *splitter;
	int status;

	if (!file)
		return error_set(error, "cannot read %s: %s", path, strerror(errno));
	splitter = mem_zeroed(1, sizeof(*splitter));
	splitter->path = path;
	splitter->file = file;
	splitter->handle = handle;
	splitter->user = user;
	splitter->error = error;
	status = split_file(splitter);
	*is_cut = decompressor_state(file) == READ_CUT;
	decompressor_close(file);
	free(splitter);
	return status;
}
