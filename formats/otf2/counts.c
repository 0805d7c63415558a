/*
 * The library trusts the counts in an anchor and in the global definitions. For a damaged one it
 * asks for gigabytes, walks them for minutes, or runs past a block. So they are looked at first.
 */
#include <stdio.h>
#include <sys/stat.h>

#include "formats/otf2/library.h"
#include "formats/otf2/record_file.h"

/* An anchor is a fixed part, three texts that end in a zero, the count, and pairs of texts. */
enum { BYTE_ORDER_AT = 1, FORMAT_AT = 7, FIXED_SIZE = 46, TEXTS = 3, FORMAT_WITH_PROPERTIES = 2 };

enum { RECORD_GROUP = 18 };

/* Tools write a handful, and the library compares each with all before it. */
enum { PROPERTIES_MAX = 4096 };

static void skip_text(FILE *file)
{
	while (getc(file) > 0)
		continue;
}

static bool properties_fit(FILE *file)
{
	uint8_t fixed[FIXED_SIZE];
	struct stat status;
	uint32_t count;

	if (fstat(fileno(file), &status) || fread(fixed, sizeof(fixed), 1, file) != 1)
		return false;
	if (fixed[FORMAT_AT] < FORMAT_WITH_PROPERTIES)
		return true;
	for (int i = 0; i < TEXTS; i++)
		skip_text(file);
	if (fread(&count, sizeof(count), 1, file) != 1)
		return false;
	count = fixed[BYTE_ORDER_AT] == MARK_BIG_ENDIAN ? be32toh(count) : le32toh(count);
	return count <= status.st_size / 2 && count <= PROPERTIES_MAX;
}

bool anchor_counts_fit(const char *path)
{
	FILE *file = fopen(path, "re");
	bool fit;

	if (!file)
		return false;
	fit = properties_fit(file);
	fclose(file);
	return fit;
}

static bool members_fit(struct cursor *group)
{
	uint64_t members;

	take_number(group); /* its id */
	take_number(group); /* its name */
	take_byte(group);   /* its type */
	members = take_number(group);
	return cursor_ok(group) && members <= (size_t)(group->end - group->at);
}

/* Returns true at the end of the file. */
static bool check_chunk(struct record_file *file, struct cursor *cursor)
{
	for (;;) {
		uint8_t type = take_byte(cursor);
		struct cursor fields;

		if (type == RECORD_END_OF_CHUNK || type == RECORD_END_OF_FILE)
			return type == RECORD_END_OF_FILE;
		fields = take_fields(cursor);
		if (!cursor_ok(&fields) || (type == RECORD_GROUP && !members_fit(&fields))) {
			record_file_reject(file, false);
			return false;
		}
	}
}

bool definition_counts_fit(const char *path, size_t chunk_size)
{
	struct record_file file;
	struct cursor cursor;

	record_file_open(&file, path, chunk_size);
	while (record_file_next(&file, &cursor) && !check_chunk(&file, &cursor))
		continue;
	record_file_close(&file);
	return !file.fault;
}
