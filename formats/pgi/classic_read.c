/* pgprof.out, the data file of pgprof up to 2015: a letter and its fields on each line. */
#include <math.h>

#include "formats/pgi/reader.h"

struct classic_reader {
	struct log_part *part;
	uint32_t files, first_line;
	bool in_file;
	const char *file;
	uint32_t process, processes_stated;
	bool in_routine;
};

/* NAME SPAN FIRST_LINE CALLS INCLUSIVE EXCLUSIVE ? ? */
static bool read_routine(struct classic_reader *reader, const char *at)
{
	struct routine_total total = { .file = reader->file,
		                       .process = reader->process,
		                       .region_seconds = NAN,
		                       .kernel_seconds = NAN };
	const char *name;
	size_t length;
	uint32_t span;

	reader->in_routine = scan_token(&at, &name, &length) && scan_u32(&at, &span) &&
	                     scan_u32(&at, &total.line) && scan_decimal(&at, &total.calls) &&
	                     scan_decimal(&at, &total.inclusive_seconds) &&
	                     scan_decimal(&at, &total.seconds) && (*at == ' ' || *at == '\t') &&
	                     total.inclusive_seconds < 1e9 && total.seconds < 1e9;
	if (!reader->in_routine)
		return false;
	total.name = log_text(reader->part, name, length);
	log_keep(reader->part, &reader->part->found.totals, total);
	return true;
}

/* LINE STATEMENT COUNT INCLUSIVE EXCLUSIVE BLOCK ? */
static bool read_line(struct classic_reader *reader, const char *at)
{
	struct line_total line;
	double unused;

	if (!scan_u32(&at, &line.line) || !scan_decimal(&at, &unused) ||
	    !scan_decimal(&at, &unused) || !scan_decimal(&at, &unused) ||
	    !scan_decimal(&at, &line.seconds) || !*at || line.seconds >= 1e9)
		return false;
	if (reader->in_routine)
		log_keep(reader->part, &vec_last(&reader->part->found.totals)->lines, line);
	return true;
}

/* HOST PID RANK RANKS */
static void read_host(struct classic_reader *reader, const char *at)
{
	const char *host;
	size_t length;
	uint32_t unused;

	if (scan_token(&at, &host, &length) && scan_u32(&at, &unused) && scan_u32(&at, &unused))
		scan_u32(&at, &reader->processes_stated);
}

static bool read_record(struct classic_reader *reader, const char *text)
{
	const char *fields = text + 1;

	if (*fields && *fields != ' ' && *fields != '\t')
		return false;
	scan_blanks(&fields);
	switch (*text) {
	case 'r':
		return read_routine(reader, fields);
	case 'l':
		return read_line(reader, fields);
	case 'f':
		reader->file = pool_intern(&reader->part->whole->strings, fields);
		break;
	case 'h':
		read_host(reader, fields);
		break;
	case 'z':
		reader->in_file = false;
		break;
	default:
		break;
	}
	return true;
}

static void check_closed(struct classic_reader *reader)
{
	if (reader->in_file)
		log_damage(reader->part, reader->part->last_line, "the profile is cut short here");
}

static void open_file(struct classic_reader *reader, const char *at)
{
	const char *program;
	uint32_t unused;
	size_t length;

	check_closed(reader);
	if (!reader->files)
		reader->first_line = reader->part->last_line;
	reader->process = log_process(reader->part, reader->files++);
	reader->processes_stated = 0;
	reader->file = "";
	reader->in_file = true;
	reader->in_routine = false;
	if (scan_u32(&at, &unused) && scan_token(&at, &program, &length))
		reader->part->found.command = log_text(reader->part, program, length);
}

static void classic_read(void *user, const struct log_line *line)
{
	struct classic_reader *reader = user;
	const char *at = line->text;

	if (scan_words(&at, "PROF NODALL"))
		open_file(reader, at);
	else if (reader->in_file && !read_record(reader, at))
		log_damage(reader->part, line->number, "this line is torn, and is left out");
}

static void classic_finish(void *user)
{
	struct classic_reader *reader = user;

	check_closed(reader);
	if (reader->files < reader->processes_stated && reader->part->rank == LOG_NO_RANK)
		log_note(reader->part, reader->first_line,
		         "the run had %u ranks; to see them all, join their files with cat",
		         reader->processes_stated);
}

const struct layout classic_layout = {
	.marks = { "PROF NODALL" },
	.reader_size = sizeof(struct classic_reader),
	.read = classic_read,
	.finish = classic_finish,
};
