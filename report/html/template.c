/* Joins the files in page/, which the assembler embeds, and the data into one document. */
#include <string.h>

#include "formats/base/text.h"
#include "report/html/page.h"

/* Each after those whose constants it uses while loading. */
#define MODULES(X)                                                                                 \
	X(data)                                                                                    \
	X(format)                                                                                  \
	X(dom)                                                                                     \
	X(widgets)                                                                                 \
	X(table)                                                                                   \
	X(overview)                                                                                \
	X(findings)                                                                                \
	X(activity)                                                                                \
	X(summary)                                                                                 \
	X(routines)                                                                                \
	X(listing)                                                                                 \
	X(loads)                                                                                   \
	X(routine)                                                                                 \
	X(flame)                                                                                   \
	X(messages)                                                                                \
	X(comparison)                                                                              \
	X(keyboard)                                                                                \
	X(main)

#define EMBED(name, type)                                                                          \
	__asm__(".pushsection .rodata\n"                                                           \
	        "embedded_" #name "_" #type ": .incbin \"report/html/page/" #name "." #type "\"\n" \
	        ".byte 0\n"                                                                        \
	        ".popsection");                                                                    \
	extern const char embedded_##name##_##type[] __attribute__((visibility("hidden")));

EMBED(index, html)
EMBED(style, css)
#define X(name) EMBED(name, js)
MODULES(X)
#undef X

struct escaper {
	FILE *stream; /* NULL only counts */
	size_t size;
};

static void emit(struct escaper *escaper, const char *bytes, size_t size)
{
	escaper->size += size;
	if (escaper->stream)
		fwrite(bytes, 1, size, escaper->stream);
}

/* In JSON, '<' occurs only in strings. Without it, no text can end the element that holds it. */
static int escape(const char *bytes, size_t size, void *escaper)
{
	static const char less_than[] = "\\u003c";
	const char *end = bytes + size;

	for (const char *found; (found = memchr(bytes, '<', end - bytes)); bytes = found + 1) {
		emit(escaper, bytes, found - bytes);
		emit(escaper, less_than, strlen(less_than));
	}
	emit(escaper, bytes, end - bytes);
	return 0;
}

static size_t write_data(FILE *stream, const json_t *value)
{
	struct escaper escaper = { .stream = stream };

	json_dump_callback(value, escape, &escaper,
	                   JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
	return escaper.size;
}

size_t page_size_of(const json_t *value)
{
	return write_data(NULL, value);
}

/* Inline modules cannot import each other, so they are written as one, without those words. */
static void write_module(FILE *stream, const char *text)
{
	for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
		if (starts_with(text, "export "))
			text += strlen("export ");
		if (!starts_with(text, "import "))
			fwrite(text, 1, end + 1 - text, stream);
	}
}

/* Copies up to the mark, and returns what follows it. */
static const char *write_until(FILE *stream, const char *text, const char *mark)
{
	const char *found = strstr(text, mark);

	fwrite(text, 1, found - text, stream);
	return found + strlen(mark);
}

void page_write(FILE *stream, const json_t *data)
{
	const char *rest = write_until(stream, embedded_index_html, "/* style */");

	fputs(embedded_style_css, stream);
	rest = write_until(stream, rest, "/* data */");
	write_data(stream, data);
	rest = write_until(stream, rest, "/* script */");
#define X(name) write_module(stream, embedded_##name##_js);
	MODULES(X)
#undef X
	fputs(rest, stream);
}
