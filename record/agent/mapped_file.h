/* The kernel's name for a mapped file, which no chdir changes. */
#ifndef ACCPROF_AGENT_MAPPED_FILE_H
#define ACCPROF_AGENT_MAPPED_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Writes the absolute path of the file whose mapping is exactly [start, end). False if there is no
 * such mapping, or no room. It takes no descriptor from the program. Signal-safe.
 */
bool mapped_file_path(uintptr_t start, uintptr_t end, char *path, size_t size);

#endif
