/* The text of the source files that a trace names. */
#ifndef ACCPROF_SOURCE_SOURCE_TEXT_H
#define ACCPROF_SOURCE_SOURCE_TEXT_H

#include "report/analysis/profile/profile.h"

/*
 * A trace or log may come from anyone, and name any file as source. So a file is taken only if it
 * has the recorded checksum, or lies in a folder that the user named, or else as follows.
 */
enum source_use {
	SOURCE_TO_PASS_ON, /* no other file */
	SOURCE_TO_VIEW,    /* also one whose real name ends as those of C and Fortran files do */
};

struct source_text {
	char *path;   /* where it was found; NULL if it was not */
	bool changed; /* since the trace was made */
	bool refused; /* none was taken, though there is a file of that name */
	char *bytes;
	VEC(const char *) lines;
};

/*
 * Looks in `folders` (NULL, or a list separated by colons) under ever shorter ends of the path,
 * then at the path itself, then for its base name here. Takes the first that is unchanged, if any
 * is.
 */
struct source_text source_text_read(const struct trace *trace, const char *path,
                                    const char *folders, enum source_use use);
void source_text_free(struct source_text *text);

/* Counted from 1; NULL outside the file. */
const char *source_text_line(const struct source_text *text, uint32_t line);

/* The line that closes a routine, given the last one known to be in it; else that one. */
uint32_t source_text_routine_end(const struct source_text *text, const struct routine *routine,
                                 uint32_t known);

#endif
