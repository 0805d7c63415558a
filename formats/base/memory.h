/* Allocation for the commands, which end with a message when memory runs out. Not for the agent. */
#ifndef ACCPROF_BASE_MEMORY_H
#define ACCPROF_BASE_MEMORY_H

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

__attribute__((returns_nonnull)) void *mem_checked(void *memory); /* from a library */
__attribute__((returns_nonnull)) void *mem_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) void *mem_resize(void *old, size_t count, size_t size);
__attribute__((returns_nonnull)) char *mem_strdup(const char *text);
__attribute__((returns_nonnull)) char *mem_strndup(const char *text, size_t length);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *mem_format(const char *format, ...);

#endif
