/* What another tool's name for a region says, whichever format the name came in. */
#ifndef ACCPROF_NAMES_FOREIGN_H
#define ACCPROF_NAMES_FOREIGN_H

#include "formats/model/trace.h"

/* For acc_KIND@file:line, as Score-P and accprof name directives, and for the runtime's calls. */
enum region_role role_of_directive(const char *name);

/* For a call of CUDA, HIP or OpenCL. */
enum region_role role_of_gpu_call(const char *name);

enum action action_of_mpi_call(const char *name);
enum language language_of_file(const char *file);

/* Sets the file and the line, if the name ends in @file:line. */
void region_take_place_from_name(struct trace *trace, struct region *region);

/* If the name is a C++ symbol, makes it the symbol, and gives the region its name in the source. */
void region_demangle(struct trace *trace, struct region *region);

#endif
