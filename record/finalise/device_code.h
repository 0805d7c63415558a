/* Translates the addresses of GPU samples into contexts, by the cubins that the spool holds. */
#ifndef ACCPROF_FINALISE_DEVICE_CODE_H
#define ACCPROF_FINALISE_DEVICE_CODE_H

#include "record/finalise/conversion.h"

struct device_code;

/* A kernel, as far as its code tells. */
struct kernel_code {
	const char *symbol, *label; /* the second is for people */
	const char *near; /* the file of a line that launched it; NULL unless that is the user's */
	bool has_lines;
	bool calls_out;      /* or may: time can pass in it that the samples do not place */
	bool calls_its_body; /* as GCC's OpenMP kernels do */
	/* "a, b or c": the functions that it calls; "" if none has a name. */
	const char *candidates;
	uint32_t root, nowhere; /* its own context, and that of [device code] below it */
	uint32_t callees;       /* the context for its time in those functions */
};

struct device_code *device_code_new(struct conversion *conversion);
void device_code_free(struct device_code *code);

/* `cause` is the context of one of its launches, or TRACE_NONE. */
struct kernel_code device_code_kernel(struct device_code *code, uint32_t region, uint32_t cause);

/* The context of the sample's line, or else kernel->nowhere. */
uint32_t device_code_place(struct device_code *code, const struct kernel_code *kernel,
                           const struct spool_pc *pc);

#endif
