/*
 * A file that takes its name only once it is whole. Where the file system allows, it has no name
 * until then, so that even SIGKILL leaves nothing; elsewhere signals and exit() remove it.
 */
#ifndef ACCPROF_OUTPUT_STAGED_H
#define ACCPROF_OUTPUT_STAGED_H

struct staged_file;

/* Returns the descriptor to write to, or -1 with errno set. A symbolic link is followed. */
int staged_create(const char *path, struct staged_file **out);

/*
 * The same for a file with a default name (base/default_name.h), which is chosen when it is
 * committed. That sets *name, which the caller frees.
 */
int staged_create_default(const char *stem, const char *suffix, char **name,
                          struct staged_file **out);

/* Both close the descriptor and free the file. The first returns 0 or an errno. */
int staged_commit(struct staged_file *file);
void staged_discard(struct staged_file *file);

#endif
