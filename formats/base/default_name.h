/*
 * Names that the user did not choose: app.json, or app-2.json and so on if that is taken. Such a
 * name may be used again only while it holds the very file that accprof gave it to. A stamp on the
 * file tells that. It covers the name, size and time of last change, so any edit voids it.
 */
#ifndef ACCPROF_BASE_DEFAULT_NAME_H
#define ACCPROF_BASE_DEFAULT_NAME_H

#include <stdbool.h>

/* The choices, counted from 1. The caller frees the name. */
char *default_name(const char *stem, const char *suffix, unsigned choice);

/* Says why the first choice was passed over, if it was. */
void default_name_explain(const char *stem, const char *suffix, const char *taken);

/* Stamps a finished file that is to have this name. If that fails it just counts as the user's. */
void stamp_put(const char *path, const char *name);

/* Whether the path is a plain, writable file of this user's with a valid stamp for that name. */
bool stamp_holds(const char *path, const char *name);

#endif
