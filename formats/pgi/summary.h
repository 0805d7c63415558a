/* The summary and the traces that nvprof prints, as does pgprof since 2016. */
#ifndef ACCPROF_PGI_SUMMARY_H
#define ACCPROF_PGI_SUMMARY_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "formats/base/vec.h"
#include "formats/pgi/quantity.h"

enum summary_section {
	SUMMARY_GPU,
	SUMMARY_API,
	SUMMARY_OPENACC,
	SUMMARY_OPENACC_INCLUSIVE,
	SUMMARY_SECTIONS
};

/* "GPU activities", "API calls", "OpenACC (excl)" */
const char *summary_section_name(enum summary_section section);

struct summary_row {
	enum summary_section section;
	const char *name;
	uint64_t calls, total, min, max; /* nanoseconds */
};

struct summary {
	uint32_t process;
	VEC(struct summary_row) rows;
};

/* pgprof's --csv and -u. */
struct nvprof_style {
	bool csv;
	const char *unit; /* "s", "ms", "us", "ns", "col" (one for each column) or "auto" */
};

/* Sorts the rows by section and falling time, and writes them under one header. */
void summary_write(FILE *out, struct summary *summary, const struct nvprof_style *style);

/* A row of a trace. The host's traces use only the times, the name and the correlation. */
struct nvprof_event {
	uint64_t start, duration, correlation;
	const char *name, *device;
	bool is_kernel;
	uint64_t grid, block, registers, static_shared, dynamic_shared; /* of a kernel */
	uint64_t bytes;
	const char *source, *destination; /* kinds of memory, or NULL */
	uint32_t ordinal, stream;
};

/* A column of times. Without a unit of its own, each value carries one. */
struct time_column {
	struct unit_of_measure unit;
	int width;
};

struct trace_writer {
	FILE *out;
	bool csv, is_gpu;
	struct time_column start, duration; /* every trace begins with these */
};

/* The latest start and the longest duration among the rows decide the units. */
struct trace_writer trace_write_header(FILE *out, bool is_gpu, uint64_t latest, uint64_t longest,
                                       const struct nvprof_style *style);
void trace_write_row(const struct trace_writer *writer, const struct nvprof_event *event);
void trace_write_footer(const struct trace_writer *writer);

#endif
