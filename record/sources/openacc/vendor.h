/* OpenACC runtimes that report through the standard acc_prof interface. */
#ifndef ACCPROF_OPENACC_VENDOR_H
#define ACCPROF_OPENACC_VENDOR_H

#include "record/sources/openacc/construct.h"

/* Notes OpenACC as measured, unless a runtime is loaded that has not registered. */
void vendor_note_measure(bool forked);

/* Adds what the upload or download event in progress, if any, says of a copy. */
void vendor_describe_copy(const struct openacc_thread *state, struct attributes *attributes);

#endif
