/* What compilers said about source lines: -Minfo of PGI and NVHPC, and GCC's -fopt-info. */
#ifndef ACCPROF_PGI_FEEDBACK_H
#define ACCPROF_PGI_FEEDBACK_H

#include "formats/base/pool.h"
#include "formats/pgi/lines.h"

struct feedback_message {
	const char *file;    /* or "" */
	bool file_guessed;   /* from a compile command before it, which `make -j` can get wrong */
	const char *routine; /* as -Minfo heads its messages, or "" */
	uint32_t line;
	const char *text;
};

struct feedback {
	struct pool strings;
	VEC(struct feedback_message) messages; /* in the log's order, each once */
};

/* Adds a build log's messages to a feedback that started zeroed. Fails if it has none. */
int feedback_read(struct feedback *feedback, const char *path, struct error *error);
void feedback_free(struct feedback *feedback);

/* If the log shows the routine being compiled in its own file, drops -Minfo about other files. */
void feedback_drop_namesakes(struct feedback *feedback, const char *file, const char *routine);

/* Whether the message is about that file or, where it names none for sure, that routine. */
bool feedback_concerns(const struct feedback_message *message, const char *file,
                       const char *routine);

#endif
