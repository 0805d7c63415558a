/*
 * What a name says as another tool printed or stored it: a symbol, a demangled signature, a kernel
 * or a call. Such files have no debug information, so the name is all there is to go by.
 */
#ifndef ACCPROF_NAMES_PRINTED_H
#define ACCPROF_NAMES_PRINTED_H

#include "formats/names/names.h"

/* A symbol or a signature as the source names it. */
struct source_name printed_name(struct pool *pool, const char *text);

/* The routine whose code a kernel runs: sub for sub_36_gpu, and for a lambda the one it is in. */
struct source_name printed_kernel_owner(struct pool *pool, const char *text);

/* The line in a kernel's or an outlined body's name, as in sub_36_gpu and sub__1F1L30_; or 0. */
uint32_t printed_line(const char *text);

/* Whose code a function is, where its library is not known. */
enum region_role printed_class(struct pool *pool, const char *text);

#endif
