/* The text of the source files that a trace names. */
#ifndef ACCPROF_SOURCE_SOURCE_TEXT_H
#define ACCPROF_SOURCE_SOURCE_TEXT_H

#include "report/analysis/profile/profile.h"

#define SOURCE_DIR_HELP "where the source is now; colons separate several"

/*
 * A trace or log may come from anyone, and name any file as source. So a file is taken only if it
 * has the recorded checksum, or lies in a folder that the user named, or else as follows.
 */
enum source_use {
	SOURCE_TO_PASS_ON, /* no other file */
	SOURCE_TO_VIEW,    /* also one whose real name ends as those of C and Fortran files do */
};

/* From the worst find to the best. */
enum source_state {
	SOURCE_MISSING,
	SOURCE_REFUSED, /* there is a file of that name, which may not be taken */
	SOURCE_EDITED,  /* it is not what was compiled, so its text is withheld */
	SOURCE_CHANGED, /* since the trace was made */
	SOURCE_UNSURE,  /* it was newer than the binary, but the lines that ran still fit */
	SOURCE_SOUND,   /* nothing speaks against it */
};

struct source_text {
	char *path; /* where its text was found; NULL if there is none to show */
	enum source_state state;
	bool changed; /* it has a text, which is not to be relied on */
	char *bytes;
	VEC(const char *) lines;
};

/*
 * `folders` is NULL, or a list of DIR and OLD=NEW, separated by colons. The candidates are the path
 * with OLD replaced, the path itself, and each of its endings under each DIR and here. The best
 * state wins, and then the longest ending in common with the path. With SOURCE_TO_VIEW, a doubt
 * about the build joins the trace's warnings.
 */
struct source_text source_text_read(struct trace *trace, const char *path, const char *folders,
                                    enum source_use use);
void source_text_free(struct source_text *text);

/* Counted from 1; NULL outside the file. */
const char *source_text_line(const struct source_text *text, uint32_t line);

/* The line that closes a routine, given the last one known to be in it; else that one. */
uint32_t source_text_routine_end(const struct source_text *text, const struct routine *routine,
                                 uint32_t known);

#endif
