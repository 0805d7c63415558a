/*
 * nvprof's summary names no routines. A kernel's name gives its routine, a launch gives that
 * kernel's file and line, and the directives at or between such lines then belong to it too.
 */
#include <string.h>
#include <sys/param.h>

#include "formats/base/pool.h"
#include "formats/pgi/scan.h"
#include "report/analysis/logs/builder.h"

/* "acc_enqueue_launch@a.f90:36 (sub_36_gpu)" */
struct acc_row {
	const struct summary_row *row;
	const char *event, *file, *detail;
	uint32_t line;
	uint32_t owner; /* TRACE_NONE unless the row itself tells */
	enum region_role role;
};

struct summary_reader {
	struct builder *builder;
	uint32_t process;
	VEC(struct acc_row) acc_rows;
};

static enum region_role kind_of_event(const char *event)
{
	static const struct {
		const char *event;
		enum region_role role;
	} constructs[] = { { "acc_compute_construct", REGION_COMPUTE },
		           { "acc_enter_data", REGION_DATA_ENTER },
		           { "acc_exit_data", REGION_DATA_EXIT },
		           { "acc_update", REGION_UPDATE },
		           { "acc_device_init", REGION_GPU_STARTUP } };

	for (size_t i = 0; i < COUNT_OF(constructs); i++)
		if (!strcmp(event, constructs[i].event))
			return constructs[i].role;
	return REGION_OFFLOAD_STEP;
}

static struct acc_row parse_acc_row(struct pool *pool, const struct summary_row *row)
{
	const char *at = strchrnul(row->name, '@'), *colon = strchr(at, ':');
	struct acc_row parsed = { .row = row, .file = "", .detail = "", .owner = TRACE_NONE };

	parsed.event = intern_part(pool, row->name, at - row->name);
	parsed.role = kind_of_event(parsed.event);
	if (!colon)
		return parsed;
	parsed.file = intern_part(pool, at + 1, colon - at - 1);
	at = colon + 1;
	if (scan_u32(&at, &parsed.line) && scan_words(&at, "(") && *at)
		parsed.detail = intern_part(pool, at, strlen(at) - 1);
	return parsed;
}

/* On the multicore target there are no kernels, but the CPU profile names the region's body. */
static const char *body_at_line(const struct pgi_log *log, uint32_t line)
{
	const char *found = NULL;

	vec_each (tree, &log->cpu_trees) {
		vec_each (node, &tree->nodes) {
			if (node->name == found || log_name_line(node->name) != line)
				continue;
			if (found)
				return NULL;
			found = node->name;
		}
	}
	return found;
}

/* A body's name has a line but no file. */
static bool has_twin_in_other_file(const struct summary_reader *reader, const struct acc_row *row)
{
	vec_each (other, &reader->acc_rows)
		if (other->role == row->role && other->line == row->line &&
		    other->file != row->file)
			return true;
	return false;
}

static void find_owner(struct summary_reader *reader, struct acc_row *row)
{
	struct builder *builder = reader->builder;
	const char *body = NULL;

	if (!strcmp(row->event, "acc_enqueue_launch") && *row->detail)
		body = row->detail;
	else if (row->role == REGION_COMPUTE && row->line && !has_twin_in_other_file(reader, row))
		body = body_at_line(builder->log, row->line);
	if (body)
		row->owner = builder_routine(builder, log_kernel_name(builder, body), row->file);
}

static uint32_t owner_of(struct summary_reader *reader, const struct acc_row *row)
{
	const struct acc_row *before = NULL, *after = NULL;
	char *name;

	if (row->role == REGION_GPU_STARTUP)
		return builder_pseudo_routine(reader->builder, GPU_STARTUP_NAME);
	vec_each (other, &reader->acc_rows) {
		if (other->owner == TRACE_NONE || other->file != row->file)
			continue;
		if (other->line <= row->line && (!before || other->line > before->line))
			before = other;
		if (other->line >= row->line && (!after || other->line < after->line))
			after = other;
	}
	if (before && after && before->owner == after->owner)
		return before->owner;
	name = *row->file ? mem_format("[directives in %s]", row->file)
	                  : mem_strdup(UNATTRIBUTED_NAME);
	return builder_pseudo_routine(reader->builder,
	                              intern_owned(reader->builder->strings, name));
}

static uint32_t site_of(struct summary_reader *reader, const struct acc_row *row,
                        uint32_t directive)
{
	bool lone_wait = directive == TRACE_NONE && !strcmp(row->event, "acc_wait");

	return builder_site(reader->builder,
	                    (struct site){ .routine = owner_of(reader, row),
	                                   .line = row->line,
	                                   .file = row->file,
	                                   .name = row->row->name,
	                                   .role = lone_wait ? REGION_WAIT : row->role,
	                                   .directive = directive });
}

/* The site of the construct on a row's line; of several, the one that comes first in the enum. */
static uint32_t directive_at(struct summary_reader *reader, const struct acc_row *row)
{
	const struct acc_row *best = NULL;

	vec_each (other, &reader->acc_rows)
		if (other->file == row->file && other->line == row->line &&
		    role_is(other->role, IS_DIRECTIVE) && (!best || other->role < best->role))
			best = other;
	return best ? site_of(reader, best, TRACE_NONE) : TRACE_NONE;
}

static struct charge count_row(struct summary_reader *reader, uint32_t site,
                               const struct summary_row *row)
{
	builder_count(reader->builder, site, row->calls, row->total, row->min, row->max);
	return (struct charge){ reader->process,
		                reader->builder->profile->sites.items[site].routine, site };
}

static void add_acc_row(struct summary_reader *reader, const struct acc_row *row)
{
	struct builder *builder = reader->builder;
	uint32_t directive =
		row->role == REGION_OFFLOAD_STEP ? directive_at(reader, row) : TRACE_NONE;
	struct charge charge = count_row(reader, site_of(reader, row, directive), row->row);

	if (row->role == REGION_COMPUTE)
		builder_charge(builder, charge, FIGURE_REGIONS, row->row->calls);
	if (row->row->section == SUMMARY_OPENACC_INCLUSIVE && row->role == REGION_OFFLOAD_STEP)
		return;
	builder_charge(builder, charge, FIGURE_REGION, row->row->total);
	builder->measured[FIGURE_REGIONS] = true;
	if (directive != TRACE_NONE)
		builder_count(builder, directive, 0, row->row->total, NOT_MEASURED, NOT_MEASURED);
}

/* The least and the greatest exclusive time say nothing of a directive with all that ran in it. */
static void forget_extremes(struct profile *profile)
{
	vec_each (site, &profile->sites) {
		if (site->role == REGION_OFFLOAD_STEP && site->directive != TRACE_NONE) {
			struct site_totals *totals = &profile->sites.items[site->directive].totals;

			totals->min = totals->max = NOT_MEASURED;
		}
	}
}

static void add_kernel(struct summary_reader *reader, const struct summary_row *row)
{
	struct builder *builder = reader->builder;
	struct site site = { .routine = TRACE_NONE,
		             .line = log_name_line(row->name),
		             .file = "",
		             .name = row->name,
		             .role = REGION_KERNEL,
		             .directive = TRACE_NONE };
	struct charge charge;

	vec_each (launch, &reader->acc_rows) {
		if (launch->owner != TRACE_NONE && !strcmp(launch->detail, row->name)) {
			site.routine = launch->owner;
			site.file = launch->file;
			site.line = launch->line;
			site.directive = directive_at(reader, launch);
		}
	}
	if (site.routine == TRACE_NONE)
		site.routine = builder_routine(builder, log_kernel_name(builder, row->name), "");
	charge = count_row(reader, builder_site(builder, site), row);
	builder_charge(builder, charge, FIGURE_KERNELS, row->calls);
	builder_charge(builder, charge, FIGURE_KERNEL, row->total);
}

/* Copies, memsets and driver calls are summed over the whole run, so no routine owns them. */
static void add_unowned(struct summary_reader *reader, const struct summary_row *row)
{
	struct site site = { .routine = builder_pseudo_routine(reader->builder, UNATTRIBUTED_NAME),
		             .file = "",
		             .name = row->name,
		             .role = REGION_COPY,
		             .directive = TRACE_NONE };
	struct charge charge;

	if (row->section == SUMMARY_API)
		site.role = REGION_GPU_API;
	else if (strstr(row->name, "memset"))
		site.role = REGION_MEMSET;
	else if (strstr(row->name, "HtoH"))
		site.direction = DIRECTION_ON_HOST;
	else if (strstr(row->name, "Hto"))
		site.direction = DIRECTION_TO_DEVICE;
	else
		site.direction = strstr(row->name, "toH") ? DIRECTION_TO_HOST : DIRECTION_ON_DEVICE;
	charge = count_row(reader, builder_site(reader->builder, site), row);
	if (site.role == REGION_COPY)
		builder_charge(reader->builder, charge, FIGURE_COPY, row->total);
}

static bool is_openacc_row(const struct summary_row *row)
{
	return row->section == SUMMARY_OPENACC || row->section == SUMMARY_OPENACC_INCLUSIVE;
}

void add_summary(struct builder *builder, const struct summary *summary)
{
	struct summary_reader reader = { .builder = builder, .process = summary->process };

	vec_each (row, &summary->rows)
		if (is_openacc_row(row))
			vec_push(&reader.acc_rows, parse_acc_row(builder->strings, row));
	vec_each (row, &reader.acc_rows)
		find_owner(&reader, row);
	vec_each (row, &reader.acc_rows)
		add_acc_row(&reader, row);
	forget_extremes(builder->profile);
	vec_each (row, &summary->rows) {
		if (row->section == SUMMARY_GPU && *row->name != '[')
			add_kernel(&reader, row);
		else if (!is_openacc_row(row))
			add_unowned(&reader, row);
		if (row->section == SUMMARY_GPU)
			builder->measured[FIGURE_KERNELS] = builder->measured[FIGURE_KERNEL] =
				builder->measured[FIGURE_COPY] = true;
	}
	vec_free(&reader.acc_rows);
}
