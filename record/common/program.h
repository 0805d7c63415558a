/* What can be told about a command before it runs. */
#ifndef ACCPROF_COMMON_PROGRAM_H
#define ACCPROF_COMMON_PROGRAM_H

#include <stdbool.h>

#include "formats/base/error.h"

/* Searches as the shell does. Returns 0 and a path to free, or the status 126 or 127. */
int program_find(const char *name, char **path, struct error *error);

/* Why the loader will not put the agent in this file, or NULL. */
const char *program_obstacle(const char *path);

/* The name of the program that matters: "app" for `mpirun -np 4 ./bind.sh ./app`. */
const char *program_name(char *const *command);

bool program_is_open_mpi_launcher(const char *path);

/* By its name: mpirun, srun and the like. */
bool program_is_parallel_launcher(const char *path);

#endif
