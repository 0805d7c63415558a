/*
 * Source positions while the program runs. The agent cannot read DWARF, so it asks a helper
 * process, `accrecord --resolve`, once for each address. Thread-safe; uses malloc.
 */
#ifndef ACCPROF_OFFLOAD_PLACES_H
#define ACCPROF_OFFLOAD_PLACES_H

#include "record/sources/offload/construct.h"

/* Fills in the file, function and line of the call of `callee` that returns to `caller`. */
void places_call(const void *caller, const char *callee, struct site *site);

/* The static variable at an address, or NULL. */
const char *places_variable(uintptr_t address);

void places_after_fork(void);

#endif
