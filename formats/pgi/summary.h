/*
 * The summary and the traces that nvprof prints, as does pgprof since 2016. The tables of
 * `nsys stats` are read into the same rows.
 */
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
	SUMMARY_SECTIONS,
	/* These stand in tables of their own, which are read but not written. */
	SUMMARY_RANGES = SUMMARY_SECTIONS,
	SUMMARY_MPI,
	SUMMARY_UNREAD,
};

/* "GPU activities", "API calls", "OpenACC (excl)" */
const char *summary_section_name(enum summary_section section);

struct summary_row {
	enum summary_section section;
	const char *name;
	uint64_t calls, total, min, max; /* nanoseconds; the times may be NOT_MEASURED */
	uint64_t bytes;                  /* of copies and memsets, or NOT_MEASURED */
};

/* What a row is about. A table that tells of a kind lists all the rows of that kind. */
enum row_kind {
	ROWS_KERNELS = 1 << 0,
	ROWS_COPIES = 1 << 1, /* and memsets */
	ROWS_MIGRATION = 1 << 2,
	ROWS_API = 1 << 3,
	ROWS_OPENACC = 1 << 4,
	ROWS_RANGES = 1 << 5,
	ROWS_MPI = 1 << 6,
};

struct summary {
	uint32_t process;
	unsigned tells; /* of enum row_kind: such rows are here, or the run had none */
	bool from_nsys;
	VEC(struct summary_row) rows;
};

/* 0 for SUMMARY_UNREAD. */
enum row_kind summary_row_kind(const struct summary_row *row);

/* Of a copy or of migration, by its name: "[CUDA memcpy HtoD]", "[CUDA memcpy Host-to-Device]". */
bool summary_row_is_from_host(const struct summary_row *row);
bool summary_row_is_to_host(const struct summary_row *row);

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
