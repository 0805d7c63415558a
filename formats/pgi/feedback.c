#include "formats/pgi/feedback.h"

#include <ctype.h>
#include <string.h>

#include "formats/pgi/scan.h"

/* Where -Minfo puts a further message for a line, and one for a loop nested under it. */
enum { OUTER_INDENT = 9, NESTED_INDENT = 13 };

struct feedback_reader {
	struct feedback *feedback;
	const char *path;
	struct pool seen;
	const char *unit;         /* the file being compiled, or "" */
	const char *heading;      /* the latest "name:" */
	const char *heading_unit; /* what `unit` was then */
	const char *other;        /* the included or inlined file that nested messages are about */
	uint32_t outer_line, nested_line;
	bool indented;   /* the indentation has survived */
	bool in_excerpt; /* what is indented now is source code under a warning */
};

static const char *keep(struct feedback_reader *reader, const char *text, size_t length)
{
	return intern_part(&reader->feedback->strings, text, length);
}

static void add(struct feedback_reader *reader, struct feedback_message message)
{
	char *key = mem_format("%s\n%s\n%u\n%s", message.file, message.routine, message.line,
	                       message.text);
	size_t known = reader->seen.texts.count;

	message.text = keep(reader, message.text, strlen(message.text));
	if (pool_id(&reader->seen, key) == known)
		vec_push(&reader->feedback->messages, message);
	free(key);
}

static void add_minfo(struct feedback_reader *reader, bool nested, const char *text)
{
	bool elsewhere = nested && reader->other;

	add(reader,
	    (struct feedback_message){ .file = elsewhere ? reader->other : reader->heading_unit,
	                               .file_guessed = !elsewhere,
	                               .routine = reader->heading,
	                               .line = nested ? reader->nested_line : reader->outer_line,
	                               .text = text });
}

static bool starts_with_any(const char *text, const char *const *starts)
{
	for (; *starts; starts++)
		if (scan_words(&text, *starts))
			return true;
	return false;
}

/* "a.f90:11:25: optimized: assigned OpenACC seq loop parallelism" */
static bool read_gcc(struct feedback_reader *reader, const char *text)
{
	static const char *const kinds[] = { "optimized:", "missed:", "note:", NULL };
	struct feedback_message message = { .routine = "" };
	const char *colon = strchr(text, ':'), *at;
	uint32_t column;

	if (!colon || !has_source_suffix(text, colon - text))
		return false;
	at = colon + 1;
	if (!scan_u32(&at, &message.line) || !scan_words(&at, ":"))
		return false;
	if (scan_u32(&at, &column))
		scan_words(&at, ":");
	if (!starts_with_any(at, kinds))
		return false;
	scan_words(&at, "optimized:");
	scan_blanks(&at);
	message.file = keep(reader, text, colon - text);
	message.text = at;
	add(reader, message);
	return true;
}

/* 'include "a.h"' and "f inlined, size=5, file a.c (10)" introduce messages about that file. */
static const char *introduced_file(struct feedback_reader *reader, const char *text)
{
	const char *file = strstr(text, ", file ");

	if (scan_words(&text, "include \""))
		return keep(reader, text, strcspn(text, "\""));
	if (!file || !strstr(text, " inlined, ") || !reader->indented)
		return NULL;
	file += strlen(", file ");
	return keep(reader, file, strcspn(file, " "));
}

/* "36, Generating copyout(a(:))" */
static bool read_numbered(struct feedback_reader *reader, const struct log_line *line)
{
	static const char *const schedules[] = { "!$acc loop", "#pragma acc loop", "! ", "/* ",
		                                 NULL };
	const char *at = line->text;
	uint32_t number;
	bool nested;

	if (!reader->heading || !scan_u32(&at, &number) || !scan_words(&at, ", ") ||
	    isdigit((unsigned char)*at))
		return false;
	reader->in_excerpt = false;
	if (!reader->outer_line)
		reader->indented = line->indent > 1;
	if (reader->indented)
		nested = line->indent + strcspn(line->text, ",") > OUTER_INDENT;
	else
		nested = reader->other || starts_with_any(at, schedules);
	if (nested && reader->outer_line) {
		reader->nested_line = number;
	} else {
		reader->outer_line = number;
		reader->nested_line = 0;
		reader->other = introduced_file(reader, at);
	}
	add_minfo(reader, reader->nested_line, at);
	return true;
}

/* '"a.c", line 4: warning: ...' or "a.c:4:9: error: ..." */
static bool is_diagnostic(const char *text)
{
	return (*text == '"' && strstr(text, "\", line ")) || strstr(text, ": warning: ") ||
	       strstr(text, ": error: ");
}

/* A further message for the line before. Without indentation, only its wording tells. */
static bool read_continued(struct feedback_reader *reader, const struct log_line *line)
{
	static const char *const of_a_loop[] = { "Generating implicit reduction",
		                                 "Generating reduction", "Interchanging", NULL };
	static const char *const openings[] = { "Generat",           "Loop ",
		                                "Accelerator ",      "Complex loop",
		                                "Scalar last value", "Paralleliz",
		                                "Parallel ",         "Inner ",
		                                "Memory ",           "FMA ",
		                                "CUDA shared",       "Cached ",
		                                "Local memory",      "Residual loop",
		                                "Unrolled",          "Reference argument",
		                                "Possible copy",     "Sum reduction",
		                                "Vector barrier",    "Zero trip",
		                                "Invariant ",        "!$",
		                                "#pragma",           NULL };
	const char *text = line->text;
	bool nested;

	reader->in_excerpt |= is_diagnostic(text);
	if (!reader->outer_line || reader->in_excerpt)
		return false;
	if (reader->indented
	            ? line->indent < OUTER_INDENT
	            : !starts_with_any(text, openings) && !starts_with_any(text, of_a_loop) &&
	                      !strstr(text, " loops fused") && !strstr(text, " inlined"))
		return false;
	nested = reader->indented ? line->indent >= NESTED_INDENT
	                          : reader->other || starts_with_any(text, of_a_loop);
	add_minfo(reader, nested && reader->nested_line, text);
	return true;
}

/* A command that compiles one file tells which file the messages after it are about. */
static void read_command(struct feedback_reader *reader, const char *text)
{
	const char *word, *source = NULL;
	size_t length, source_length = 0, sources = 0;
	bool has_option = false;

	while (scan_token(&text, &word, &length)) {
		has_option |= *word == '-';
		if (has_source_suffix(word, length)) {
			source = word;
			source_length = length;
			sources++;
		}
	}
	if (has_option && sources)
		reader->unit = sources == 1 ? keep(reader, source, source_length) : "";
}

/* "name:" heads a routine's messages, and "a.f90:" a file's. */
static bool read_heading(struct feedback_reader *reader, const char *text)
{
	size_t length = strlen(text) - 1;

	if (!length || text[length] != ':' || (strchr(text, ' ') && !strchr(text, '(')))
		return false;
	if (has_source_suffix(text, length))
		reader->unit = keep(reader, text, length);
	else
		reader->heading = keep(reader, text, length);
	reader->heading_unit = reader->unit;
	reader->outer_line = reader->nested_line = 0;
	reader->other = NULL;
	return true;
}

static int read_line(void *user, const struct log_line *line, struct error *error)
{
	struct feedback_reader *reader = user;

	if (!read_gcc(reader, line->text) && !read_numbered(reader, line) &&
	    !read_heading(reader, line->text) && !read_continued(reader, line))
		read_command(reader, line->text);
	if (reader->seen.bytes + reader->feedback->strings.bytes > LOG_KEPT_BYTES_MAX)
		return error_set(
			error, "%s holds more than 1 GiB of messages, which is the limit; split it",
			reader->path);
	return 0;
}

int feedback_read(struct feedback *feedback, const char *path, struct error *error)
{
	struct feedback_reader reader = { .feedback = feedback, .path = path, .unit = "" };
	size_t known = feedback->messages.count;
	bool is_cut;
	int status = log_lines_read(path, read_line, &reader, &is_cut, error);

	pool_free(&reader.seen);
	if (status)
		return -1;
	if (is_cut)
		say("warning: %s is compressed, and cut short", path);
	if (feedback->messages.count == known)
		return error_set(error,
		                 "%s has no compiler feedback; build with -Minfo=accel or "
		                 "-fopt-info-optimized-omp, and save stderr too (2>&1)",
		                 path);
	return 0;
}

void feedback_free(struct feedback *feedback)
{
	vec_free(&feedback->messages);
	pool_free(&feedback->strings);
}

/* Whether a path as the compiler was given it can be the full path. */
static bool same_file(const char *given, const char *full)
{
	size_t given_length, full_length = strlen(full);

	while (!strncmp(given, "./", 2) || !strncmp(given, "../", 3))
		given = strchr(given, '/') + 1;
	given_length = strlen(given);
	if (*given == '/' || given_length > full_length) /* the tree may have moved since */
		return !strcmp(basename(given), basename(full));
	full += full_length - given_length;
	return !strcmp(given, full) && (given_length == full_length || full[-1] == '/');
}

/* C++ headings have a scope, a return type and parameters around the name. */
static bool heading_names(const char *heading, const char *routine)
{
	size_t length = strcspn(routine, "(<");

	if (!strpbrk(heading, "(<"))
		return !strcasecmp(heading, routine);
	for (const char *at = heading; *at && *at != '('; at++)
		if ((at == heading || strchr(": *&", at[-1])) && !strncmp(at, routine, length) &&
		    at[length] && strchr("(<", at[length]))
			return true;
	return false;
}

void feedback_drop_namesakes(struct feedback *feedback, const char *file, const char *routine)
{
	bool found_in_file = false;
	size_t kept = 0;

	vec_each (message, &feedback->messages)
		found_in_file |= message->file_guessed &&
		                 heading_names(message->routine, routine) &&
		                 same_file(message->file, file);
	if (!found_in_file)
		return;
	vec_each (message, &feedback->messages)
		if (!message->file_guessed || same_file(message->file, file))
			feedback->messages.items[kept++] = *message;
	feedback->messages.count = kept;
}

bool feedback_concerns(const struct feedback_message *message, const char *file,
                       const char *routine)
{
	if (!message->file_guessed)
		return same_file(message->file, file);
	return heading_names(message->routine, routine);
}
