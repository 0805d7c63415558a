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

/* Is it a runtime, or a library such as BLAS or HDF5, by its name? */
bool class_is_well_known(const char *path);

struct interpreter {
	const char *row;
	const char *programs, *libraries; /* patterns for the whole path */
	const char *symbols; /* its program has one of these, unlike a user's of the same name */
};

/* The interpreter that the file may be a part of, or NULL. */
const struct interpreter *class_interpreter(const char *path, bool is_program);

/* Does the function run after the main program, as the process ends? */
bool class_ends_process(const char *symbol);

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

/* The class of the static library that must have supplied the symbol, or else REGION_USER. */
enum region_role class_of_archive(const char *symbol);
/* Likewise by the file that the symbol table gives for a local symbol. */
enum region_role class_of_object(const char *file);

/* The key of this fact ends in the path of a module of the user's, and its value is a cause. */
#define FACT_WITHOUT_LINES "without_lines:"
#define CAUSE_NO_DEBUG_INFO "no debug information"
#define CAUSE_STRIPPED "stripped"

#endif
