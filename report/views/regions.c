/* One row for each OpenACC or OpenMP target directive, and for each call of their libraries. */
#include "report/views/columns.h"
#include "report/views/view.h"

static const struct figure_choice figures[] = {
	{ FIGURE_KERNEL, COLUMN_IF_ANY, false },
	{ FIGURE_COPY, COLUMN_IF_ANY, false },
	{ FIGURE_MEMSET, COLUMN_IF_ANY | COLUMN_SPARE, false },
	{ FIGURE_KERNELS, COLUMN_EXTRA, false },
	{ FIGURE_TO_DEVICE, COLUMN_EXTRA, false },
	{ FIGURE_TO_HOST, COLUMN_EXTRA, false },
};

static struct table sites_table(const struct profile *profile, const char **labels, bool of_calls)
{
	struct table table = { .key = of_calls ? "calls" : "regions",
		               .heading = of_calls ? "Calls of the runtime library" : NULL,
		               .sort = of_calls ? "time_s" : "region_s",
		               .top = SITES_OF_TEXT };

	add_site_columns(&table);
	add_columns(&table,
	            { of_calls ? "call" : "directive", of_calls ? "Call" : "Directive", UNIT_TEXT,
	              COLUMN_LABEL, 0 },
	            { "count", "Count", UNIT_COUNT, 0, 0 },
	            { "async", "Async", UNIT_COUNT, COLUMN_EXTRA, 0 },
	            { table.sort, of_calls ? "Seconds" : "Region Time", UNIT_TIME, 0,
	              percent_base(profile) });
	add_duration_columns(&table, COLUMN_EXTRA);
	add_figure_columns(&table, profile, figures, COUNT_OF(figures));
	use_short_titles(&table);
	vec_each (site, &profile->sites) {
		if (site->directive != TRACE_NONE ||
		    (of_calls ? site->role != REGION_OFFLOAD_API
		              : !role_is(site->role, IS_DIRECTIVE)))
			continue;
		add_site_cells(&table, profile, labels, site);
		table_text(&table, directive_label(site));
		table_integer(&table, site->totals.count);
		table_integer(&table, trace_tells(profile->trace, TELLS_QUEUES_AND_MEMORY)
		                              ? site->totals.async
		                              : NOT_MEASURED);
		table_integer(&table, site->totals.total);
		add_duration_cells(&table, &site->totals);
		add_figure_cells(&table, &site->figures, figures, COUNT_OF(figures));
	}
	return table;
}

static int print(struct report *report, const struct profile *profile, const char **labels,
                 struct error *error)
{
	struct table tables[] = { sites_table(profile, labels, false),
		                  sites_table(profile, labels, true) };

	if (!table_rows(&tables[0]))
		report_absence(report, profile,
		               profile->trace->measures[MEASURE_DIRECTIVES].measured,
		               "OpenACC or OpenMP target directives");
	return document_tables(&report->document, tables, COUNT_OF(tables), error);
}

const struct view regions_view = {
	.name = "regions",
	.operands = "[TRACE]",
	.summary = "each OpenACC or OpenMP target directive with its kernel and copy time",
	.max_operands = 1,
	.print = print,
};
