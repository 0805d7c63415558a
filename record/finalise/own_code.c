#include "record/finalise/own_code.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <zlib.h>

#include "formats/base/files.h"
#include "formats/base/text.h"
#include "formats/spool/spool.h"

int own_code_save(const char *trace_directory, const char *places, struct error *error)
{
	char *path = mem_format("%s/" SPOOL_FOLDER "/" OWN_CODE_FILE "%08lx", trace_directory,
	                        crc32_z(0, (const Bytef *)places, strlen(places)));
	int cause = file_create(path, places, strlen(places));
	int status = cause && cause != EEXIST
	                     ? error_set(error, "cannot write %s: %s", path, strerror(cause))
	                     : 0;

	free(path);
	return status;
}

static void load_file(struct symbols *symbols, const char *folder, const char *name)
{
	char *path = mem_format("%s/%s", folder, name), *line = NULL;
	FILE *stream = fopen(path, "re");
	size_t capacity = 0;

	while (stream && getline(&line, &capacity, stream) > 0) {
		line[strcspn(line, "\n")] = '\0';
		symbols_claim(symbols, line);
	}
	if (stream)
		fclose(stream);
	free(line);
	free(path);
}

void own_code_load(struct symbols *symbols, const char *spool)
{
	char *folder = mem_format("%.*s.", (int)(file_name(spool) - spool), spool);
	DIR *listing = opendir(folder);
	const struct dirent *entry;

	while (listing && (entry = readdir(listing)))
		if (starts_with(entry->d_name, OWN_CODE_FILE))
			load_file(symbols, folder, entry->d_name);
	if (listing)
		closedir(listing);
	free(folder);
}
