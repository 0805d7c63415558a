/* Whose code a frame is: the user's, a library's, or a runtime's that is charged to its caller. */
#ifndef ACCPROF_NAMES_CLASSES_H
#define ACCPROF_NAMES_CLASSES_H

#include "formats/model/vocabulary.h"

static inline bool class_gets_rows(enum region_role role)
{
	return role == REGION_USER || role == REGION_LIBRARY;
}

/* Whether the text matches one of the shell patterns, which single spaces separate. */
bool name_matches(const char *patterns, const char *text);

/* Is the file where a package manager or an administrator would have put it? */
bool class_is_installed(const char *path);

/* For a shared library. `program` is the executable's path, or "". */
enum region_role class_of_library(const char *path, const char *program);

/*
 * Refines the class of the module that holds a function. `name` is its symbol, or "scope::name"
 * for C++. `has_source` says that it has debug information, which makes it the user's even if it
 * is called cudaSetUp or acc_update_halo.
 */
enum region_role class_of_function(enum region_role module, const char *name, bool has_source);

/* Refines the class of the module for a routine that is declared in the given source file. */
enum region_role class_of_source(enum region_role module, const char *path);

/* The runtime whose static library must have supplied the symbol, or else REGION_USER. */
enum region_role class_of_archive(const char *symbol);

#endif
