/* Between logs.c and the files that each add one layout's figures to the profile. */
#ifndef ACCPROF_LOGS_BUILDER_H
#define ACCPROF_LOGS_BUILDER_H

#include "formats/names/printed.h"
#include "report/analysis/logs/logs.h"

/* One routine's figures in one process. */
struct share {
	uint32_t routine, process;
	struct figures figures;
};

struct builder {
	const struct pgi_log *log;
	struct profile *profile;
	struct pool *strings; /* the trace's */
	struct pool keys;     /* of routines and sites */
	struct map routine_of_key, site_of_key, line_of_place, share_of_place;
	VEC(struct share) shares;
	struct map routine_of_symbol; /* by the id of a host symbol in `strings` */
	bool measured[FIGURE_COUNT]; /* the figures that are 0, not n/a, where a routine has none */
	bool untimed_kernels;
	bool unplaced_copies; /* the log does not say which directive made a copy */
};

/* Each finds its item, or adds it. */
uint32_t builder_routine(struct builder *builder, struct source_name name, const char *file);
uint32_t builder_pseudo_routine(struct builder *builder, const char *name);
uint32_t builder_site(struct builder *builder, struct site site);

/* Where a figure is charged: to a routine, and unless it is TRACE_NONE to a site and its line. */
struct charge {
	uint32_t process, routine, site;
};

void builder_charge(struct builder *builder, struct charge charge, enum figure figure,
                    uint64_t value);
void builder_charge_line(struct builder *builder, uint32_t routine, const char *file, uint32_t line,
                         enum figure figure, uint64_t value);

/* Adds entries to a site. The times may be NOT_MEASURED. */
void builder_count(struct builder *builder, uint32_t site, uint64_t count, uint64_t total,
                   uint64_t min, uint64_t max);

void add_timing(struct builder *builder, const struct timing_block *block);
/* Adds its rows of those kinds, which are a set of enum row_kind. */
void add_summary(struct builder *builder, const struct summary *summary, unsigned kinds);
void add_cpu_trees(struct builder *builder);

#endif
