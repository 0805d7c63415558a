/*
 * A summary of nvprof's or of Nsight's names no routines. A kernel's name gives its routine, a
 * launch gives that kernel's file and line, and the directives at or between such lines then belong
 * to it too.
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
	const struct summary *summary;
	uint32_t process;
	VEC(struct acc_row) acc_rows;
	uint64_t acc_time; /* of all those */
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
			if (node->name == found || printed_line(node->name) != line)
				continue;
			if (found)
				return NULL;
			found = node->name;
		}
	}
	return found;
}

static bool is_launch(const struct acc_row *row)
{
	return !strcmp(row->event, "acc_enqueue_launch");
}

/* A body's name has a line but no file. */
static bool has_twin_in_other_file(const struct summary_reader *reader, const struct acc_row *row)
{
	vec_each (other, &reader->acc_rows)
		if (other->event == row->event && other->line == row->line &&
		    other->file != row->file)
			return true;
	return false;
}

/* Nsight does not name a launch's kernel, but a kernel's name has its line. NULL if in doubt. */
static const char *kernel_at_line(struct summary_reader *reader, uint32_t line)
{
	const char *found = NULL;

	vec_each (row, &reader->summary->rows) {
		if (summary_row_kind(row) != ROWS_KERNELS || printed_line(row->name) != line)
			continue;
		if (found &&
		    strcmp(printed_kernel_owner(reader->builder->strings, found).name,
		           printed_kernel_owner(reader->builder->strings, row->name).name) != 0)
			return NULL;
		found = row->name;
	}
	return found;
}

static void find_owner(struct summary_reader *reader, struct acc_row *row)
{
	struct builder *builder = reader->builder;
	const char *body = NULL;

	if (is_launch(row) && *row->detail)
		body = row->detail;
	else if (is_launch(row) && row->line && !has_twin_in_other_file(reader, row))
		body = kernel_at_line(reader, row->line);
	else if (row->role == REGION_COMPUTE && row->line && !has_twin_in_other_file(reader, row))
		body = body_at_line(builder->log, row->line);
	if (body)
		row->owner = builder_routine(builder, printed_kernel_owner(builder->strings, body),
		                             row->file);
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

/* Told only where it could change the run's region time by 1%. */
static void doubt_wait(struct summary_reader *reader, const struct summary_row *wait)
{
	if (wait->total > reader->acc_time / 100)
		trace_warn(
			reader->builder->profile->trace,
			"NVHPC may report a wait directive twice, one event inside the other. The "
			"log adds both up, so a wait's count and time can be double.");
}

static void add_acc_row(struct summary_reader *reader, const struct acc_row *row)
{
	struct builder *builder = reader->builder;
	uint32_t directive =
		row->role == REGION_OFFLOAD_STEP ? directive_at(reader, row) : TRACE_NONE;
	struct charge charge = count_row(reader, site_of(reader, row, directive), row->row);

	if (row->role == REGION_COMPUTE)
		builder_charge(builder, charge, FIGURE_REGIONS, row->row->calls);
	/* An inclusive time holds its steps, but a wait with no construct on its line is none. */
	if (row->row->section == SUMMARY_OPENACC_INCLUSIVE && row->role == REGION_OFFLOAD_STEP) {
		if (builder->profile->sites.items[charge.site].role != REGION_WAIT)
			return;
		doubt_wait(reader, row->row);
	}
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

/* A launch names a C++ kernel by its symbol, and the kernel's own row by its signature. */
static bool launches(struct pool *pool, const struct acc_row *row, const struct summary_row *kernel)
{
	if (*row->detail) {
		struct source_name launched = printed_name(pool, row->detail),
				   own = printed_name(pool, kernel->name);

		return !strcmp(row->detail, kernel->name) ||
		       (launched.language == LANGUAGE_CXX && !strcmp(launched.name, own.name) &&
		        !strcmp(launched.scope, own.scope));
	}
	return is_launch(row) && row->line == printed_line(kernel->name);
}

static void add_kernel(struct summary_reader *reader, const struct summary_row *row)
{
	struct builder *builder = reader->builder;
	struct site site = { .routine = TRACE_NONE,
		             .line = printed_line(row->name),
		             .file = "",
		             .name = row->name,
		             .role = REGION_KERNEL,
		             .directive = TRACE_NONE };
	struct charge charge;

	vec_each (launch, &reader->acc_rows) {
		if (launch->owner != TRACE_NONE && launches(builder->strings, launch, row)) {
			site.routine = launch->owner;
			site.file = launch->file;
			site.line = launch->line;
			site.directive = directive_at(reader, launch);
		}
	}
	if (site.routine == TRACE_NONE)
		site.routine = builder_routine(
			builder, printed_kernel_owner(builder->strings, row->name), "");
	charge = count_row(reader, builder_site(builder, site), row);
	builder_charge(builder, charge, FIGURE_KERNELS, row->calls);
	builder_charge(builder, charge, FIGURE_KERNEL, row->total);
}

static enum direction direction_of(const struct summary_row *row)
{
	if (summary_row_is_from_host(row))
		return summary_row_is_to_host(row) ? DIRECTION_ON_HOST : DIRECTION_TO_DEVICE;
	return summary_row_is_to_host(row) ? DIRECTION_TO_HOST : DIRECTION_ON_DEVICE;
}

/* Copies, calls and ranges are summed over the whole run, so no routine owns them. */
static struct charge add_unowned(struct summary_reader *reader, const struct summary_row *row,
                                 enum region_role role)
{
	struct site site = { .routine = builder_pseudo_routine(reader->builder, UNATTRIBUTED_NAME),
		             .file = "",
		             .name = row->name,
		             .role = role,
		             .directive = TRACE_NONE };

	if (role == REGION_COPY)
		site.direction = direction_of(row);
	if (summary_row_kind(row) == ROWS_MIGRATION)
		site.origin = COPY_MIGRATION;
	return count_row(reader, builder_site(reader->builder, site), row);
}

static void add_copy(struct summary_reader *reader, const struct summary_row *row)
{
	struct builder *builder = reader->builder;
	bool is_memset = strcasestr(row->name, "memset");
	struct charge charge = add_unowned(reader, row, is_memset ? REGION_MEMSET : REGION_COPY);
	struct site *site = &builder->profile->sites.items[charge.site];

	if (row->total != NOT_MEASURED)
		builder_charge(builder, charge, is_memset ? FIGURE_MEMSET : FIGURE_COPY,
		               row->total);
	if (row->bytes == NOT_MEASURED)
		return;
	site->totals.bytes = measured_or_0(site->totals.bytes) + row->bytes;
	if (site->origin == COPY_USER_DATA && site->direction == DIRECTION_TO_DEVICE)
		builder_charge(builder, charge, FIGURE_TO_DEVICE, row->bytes);
	if (site->origin == COPY_USER_DATA && site->direction == DIRECTION_TO_HOST)
		builder_charge(builder, charge, FIGURE_TO_HOST, row->bytes);
}

static void add_row(struct summary_reader *reader, const struct summary_row *row)
{
	switch (summary_row_kind(row)) {
	case ROWS_KERNELS:
		add_kernel(reader, row);
		break;
	case ROWS_COPIES:
	case ROWS_MIGRATION:
		add_copy(reader, row);
		break;
	case ROWS_API:
		add_unowned(reader, row, REGION_GPU_API);
		break;
	case ROWS_RANGES:
		add_unowned(reader, row, REGION_RANGE);
		break;
	case ROWS_MPI:
		add_unowned(reader, row, REGION_MPI_CALL);
		break;
	case ROWS_OPENACC:
		break;
	}
}

/* Of the kinds that the summary tells of, what it does not list did not happen. */
static void note_measured(struct builder *builder, const struct summary *summary, unsigned tells)
{
	bool *measured = builder->measured;
	bool timed = true, sized[DIRECTION_ON_HOST + 1] = { false }, any_sized = false;

	if (tells & ROWS_KERNELS)
		measured[FIGURE_KERNELS] = measured[FIGURE_KERNEL] = true;
	if (!(tells & ROWS_COPIES))
		return;
	builder->unplaced_copies = true;
	sized[DIRECTION_TO_DEVICE] = sized[DIRECTION_TO_HOST] = true;
	vec_each (row, &summary->rows) {
		if (summary_row_kind(row) != ROWS_COPIES)
			continue;
		timed &= row->total != NOT_MEASURED;
		sized[direction_of(row)] &= row->bytes != NOT_MEASURED;
		any_sized |= row->bytes != NOT_MEASURED;
	}
	measured[FIGURE_COPY] |= timed;
	measured[FIGURE_MEMSET] |= timed;
	measured[FIGURE_TO_DEVICE] |= any_sized && sized[DIRECTION_TO_DEVICE];
	measured[FIGURE_TO_HOST] |= any_sized && sized[DIRECTION_TO_HOST];
}

void add_summary(struct builder *builder, const struct summary *summary, unsigned kinds)
{
	struct summary_reader reader = { .builder = builder,
		                         .summary = summary,
		                         .process = summary->process };

	vec_each (row, &summary->rows)
		if (summary_row_kind(row) & kinds & ROWS_OPENACC)
			vec_push(&reader.acc_rows, parse_acc_row(builder->strings, row));
	vec_each (row, &reader.acc_rows) {
		find_owner(&reader, row);
		reader.acc_time += row->row->total;
	}
	vec_each (row, &reader.acc_rows)
		add_acc_row(&reader, row);
	forget_extremes(builder->profile);
	vec_each (row, &summary->rows)
		if (summary_row_kind(row) & kinds)
			add_row(&reader, row);
	if (summary->rows.count)
		note_measured(builder, summary, summary->tells & kinds);
	vec_free(&reader.acc_rows);
}
