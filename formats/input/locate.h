/* From what the user named, or did not, to an anchor file. */
#ifndef ACCPROF_INPUT_LOCATE_H
#define ACCPROF_INPUT_LOCATE_H

#include "formats/input/input.h"

/* A folder that holds no archive, but files for the importer, has the content of those. */
enum content {
	CONTENT_FOLDER,
	CONTENT_ANCHOR,
	CONTENT_PACK,
	CONTENT_DATABASE,
	CONTENT_NSIGHT_REPORT,
	CONTENT_CHROME,
	CONTENT_OWN_CHROME, /* a whole run, which is never joined to other files */
	CONTENT_JSON,       /* it starts so, as a job's log may too */
	CONTENT_SESSION,    /* of the Visual Profiler */
	CONTENT_OTHER,
};

static inline bool content_is_database(enum content content)
{
	return content == CONTENT_DATABASE || content == CONTENT_NSIGHT_REPORT;
}

/* Whether two such files can be parts of one run. */
static inline bool contents_join(enum content first, enum content second)
{
	return first == CONTENT_CHROME ? second == CONTENT_CHROME
	                               : content_is_database(first) && content_is_database(second);
}

int locate_content(const char *path, enum content *content, struct error *error);

/* False too if either cannot be read. */
bool locate_are_one_run(const char *first, const char *second);

/* The caller frees the results of these three. */
int locate_newest(char **path, struct error *error);
int locate_anchor(const char *folder, char **anchor, struct error *error);
char *locate_name(const char *path);

/* Refuses an output, which may be NULL, that would replace any file of the input. */
int locate_check_output(const char *path, const struct input *input, struct error *error);

/* Has accrecord finalise the recording in a folder, if that is still to do. */
int finalise_if_needed(const char *folder, struct error *error);

#endif
