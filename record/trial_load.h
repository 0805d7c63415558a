/* Finds out whether libraries load, before a program's life depends on it. */
#ifndef ACCPROF_RECORD_TRIAL_LOAD_H
#define ACCPROF_RECORD_TRIAL_LOAD_H

/* NULL if all load, or else why one does not; the caller frees it. `paths` ends with NULL. */
char *trial_load(char *const *paths);

#endif
