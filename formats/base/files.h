/* Whole reads and writes. Each returns 0 or an errno. */
#ifndef ACCPROF_BASE_FILES_H
#define ACCPROF_BASE_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "formats/base/error.h"

int file_write_all(int fd, const void *data, size_t size);

/* EEXIST if the name is taken. */
int file_create(const char *path, const void *data, size_t size);

/* EIO if the file ends first. */
int file_read_at(int fd, void *data, size_t size, uint64_t offset);

/* Whether both names are one plain file. */
bool files_are_same(const char *a, const char *b);

/* Whether a path, with all links resolved, exists and lies in the folder or below it. */
bool path_lies_in(const char *path, const char *folder);

/* Whether the path is a symbolic link to anything but a place in the folder. */
bool link_leads_out(const char *path, const char *folder);

/* Closes `first` and all above it, as closefrom() does from glibc 2.34. */
void descriptors_close_from(int first);

/* $TMPDIR, or /tmp. */
const char *scratch_folder(void);

/* Opens a file without a name in that folder, or in another. */
int scratch_open(int *fd);
int scratch_open_in(const char *folder, int *fd);

/* Sets the message for an errno of such a file, and returns -1. */
int scratch_error(int failure, struct error *error);

/* PREFIX/relative, for a command in PREFIX/bin, wherever it was moved. The caller frees it. */
char *installation_path(const char *relative);

#endif
