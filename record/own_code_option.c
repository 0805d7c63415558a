/* accrecord --own-code, for installed libraries that nothing else shows to be the user's. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "formats/base/memory.h"
#include "record/common/environment.h"
#include "record/recording.h"

static char *places; /* one on each line */

/* A path is made absolute, as the trace may be finalised from another folder. */
static int add_place(char **list, const char *word, struct error *error)
{
	bool is_path = strchr(word, '/') || !access(word, F_OK);
	char *place = is_path ? realpath(word, NULL) : mem_strdup(word), *earlier = *list;

	if (!place)
		return error_set(error, "cannot find '%s': %s", word, strerror(errno));
	*list = mem_format("%s%s\n", earlier ?: "", place);
	free(earlier);
	free(place);
	return 0;
}

static int add_places(void *field, const char *value, struct error *error)
{
	char *words = mem_strdup(value), *rest = words;
	int status = 0;

	for (const char *word; !status && (word = strsep(&rest, ","));)
		status = *word ? add_place(field, word, error)
		               : error_set(error, "'%s' lacks a library or a folder", value);
	free(words);
	return status;
}

static const struct option_spec options[] = {
	{ "own-code", 0, "LIST", "count these installed libraries or folders as your own code",
	  add_places, 0 },
	{ 0 },
};

/* The agent notes them in its spool, for whichever command finalises it. */
static int prepare(struct recording *recording, struct error *error)
{
	if (places)
		setenv(ENV_OWN_CODE, places, 1);
	return 0;
}

const struct extension own_code_extension = { .options = { options, &places }, .prepare = prepare };
