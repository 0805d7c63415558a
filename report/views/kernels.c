/* One row for each kernel at each line that launched it. */
#include "report/views/columns.h"
#include "report/views/view.h"

/* "128", "32x8", or "1-4096" where launches differed. */
static void add_shape_cell(struct table *table, const struct extents *extents)
{
	int dimensions = extents->max[2] > 1 ? 3 : extents->max[1] > 1 ? 2 : 1;
	char text[80], *end = text;

	for (int i = 0; i < dimensions; i++) {
		end += sprintf(end, "%s%u", i ? "x" : "", extents->min[i]);
		if (extents->max[i] != extents->min[i])
			end += sprintf(end, "-%u", extents->max[i]);
	}
	table_text(table, extents->max[0] ? pool_intern(&table->texts, text) : NULL);
}

static uint64_t volume(const struct extents *extents)
{
	uint64_t product = extents->max[0];

	for (int i = 1; i < 3; i++)
		product *= extents->max[i] ? extents->max[i] : 1;
	return product ? product : NOT_MEASURED;
}

static void add_head(struct table *table, const struct profile *profile)
{
	add_columns(table, { "name", "Kernel", UNIT_TEXT, COLUMN_LABEL | COLUMN_ELASTIC, 0 });
	add_site_columns(table);
	make_routine_column_plain(table);
	add_columns(table, { "launches", "Launches", UNIT_COUNT, 0, 0 },
	            { "kernel_s", "Device Time", UNIT_TIME, 0,
	              measured_or_0(profile->total.of[FIGURE_KERNEL]) });
	add_duration_columns(table, 0);
	table_column(table, "min_s")->flags |= COLUMN_BREAK;
	add_columns(table, { "grid", "Grid", UNIT_TEXT, COLUMN_IF_ANY, 0 },
	            { "block", "Block", UNIT_TEXT, COLUMN_IF_ANY, 0 },
	            { "blocks", "Blocks", UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
	            { "threads_per_block", "Threads", UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
	            { "registers", "Registers", UNIT_COUNT, COLUMN_IF_ANY, 0 },
	            { "shared_bytes", "Shared", UNIT_BYTES, COLUMN_IF_ANY, 0 },
	            { "untimed", "Untimed", UNIT_COUNT, COLUMN_IF_ANY, 0 });
}

static void add_row(struct table *table, const struct site *site)
{
	const struct site_totals *totals = &site->totals;

	table_integer(table, totals->count);
	table_integer(table, totals->count && totals->untimed == totals->count ? NOT_MEASURED
	                                                                       : totals->total);
	add_duration_cells(table, totals);
	add_shape_cell(table, &totals->grid);
	add_shape_cell(table, &totals->block);
	table_integer(table, volume(&totals->grid));
	table_integer(table, volume(&totals->block));
	table_integer(table, totals->registers ? totals->registers : NOT_MEASURED);
	table_integer(table, totals->registers || totals->shared_bytes ? totals->shared_bytes
	                                                               : NOT_MEASURED);
	table_integer(table, totals->untimed);
}

static int print(struct report *report, const struct profile *profile, const char **labels,
                 struct error *error)
{
	struct table table = { .key = "kernels", .sort = "kernel_s", .top = SITES_OF_TEXT };

	add_head(&table, profile);
	vec_each (site, &profile->sites) {
		if (site->role != REGION_KERNEL)
			continue;
		table_text(&table, site->name);
		add_site_cells(&table, profile, labels, site);
		add_row(&table, site);
	}
	if (!table_rows(&table))
		report_absence(report, profile, MEASURE_GPU, "kernels");
	return document_table(&report->document, &table, error);
}

const struct view kernels_view = {
	.name = "kernels",
	.operands = "[TRACE]",
	.summary = "each kernel's launches, times, grid, block and registers",
	.max_operands = 1,
	.print = print,
};
