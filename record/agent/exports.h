/* Hides the wrappers of functions that the process does not have. */
#ifndef ACCPROF_AGENT_EXPORTS_H
#define ACCPROF_AGENT_EXPORTS_H

/* After a library was unloaded. Those that are loaded are noticed without it. */
void exports_update(void);

/* The function behind a wrapper, among the libraries that came with the program. Calls nothing. */
void *exports_next(const char *name);

#endif
