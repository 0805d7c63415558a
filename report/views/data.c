/* What moved between host and device, or would on a GPU: by directive, direction and variable. */
#include <math.h>
#include <string.h>

#include "formats/base/order.h"
#include "report/views/columns.h"
#include "report/views/device_memory.h"
#include "report/views/view.h"

struct copied {
	uint64_t count, bytes, time;
};

static const struct origin {
	const char *key, *heading;
} origins[] = {
	[COPY_USER_DATA] = { "transfers", NULL },
	[COPY_RUNTIME_ARGUMENTS] = { "runtime_copies",
	                             "The runtime's own copies of arguments and pointers" },
	[COPY_MIGRATION] = { "migrations", "Migration of managed memory" },
};

static struct copied volume_of(const struct site *site)
{
	return (struct copied){ site->totals.count, site->totals.bytes, site->totals.total };
}

/* A sum with an unknown term is unknown. */
static uint64_t sum_of(uint64_t a, uint64_t b)
{
	return a == NOT_MEASURED || b == NOT_MEASURED ? NOT_MEASURED : a + b;
}

static void volume_add(struct copied *sum, const struct site *site)
{
	sum->count = sum_of(sum->count, site->totals.count);
	sum->bytes = sum_of(sum->bytes, site->totals.bytes);
	sum->time = sum_of(sum->time,
	                   site->role == REGION_DATA_ITEM ? NOT_MEASURED : site->totals.total);
}

static void add_volume_columns(struct table *table, unsigned time_flags)
{
	add_columns(table, { "count", "Count", UNIT_COUNT, 0, 0 },
	            { "bytes", "Bytes", UNIT_BYTES, 0, 0 },
	            { "copy_s", "Time", UNIT_SHORT_TIME, time_flags, 0 },
	            { "bytes_per_s", "Rate", UNIT_RATE, time_flags, 0 });
	table->sort = "copy_s";
}

static void add_volume_cells(struct table *table, struct copied volume)
{
	bool has_rate = volume.bytes != NOT_MEASURED && measured_or_0(volume.time);

	table_integer(table, volume.count);
	table_integer(table, volume.bytes);
	table_integer(table, volume.time);
	table_real(table, has_rate ? 1e9 * volume.bytes / volume.time : NAN);
}

static bool is_transfer(const struct site *site, enum copy_origin origin)
{
	return (site->role == REGION_COPY || site->role == REGION_MEMSET) && site->origin == origin;
}

static struct table transfers_table(const struct profile *profile, const char **labels,
                                    enum copy_origin origin)
{
	struct table table = { .key = origins[origin].key,
		               .heading = origins[origin].heading,
		               .top = origin == COPY_USER_DATA ? SITES_OF_TEXT
		                                               : SITES_OF_TEXT / 4 };

	add_site_columns(&table);
	make_routine_column_plain(&table);
	table_column(&table, "routine")->flags |= COLUMN_SPARE;
	add_columns(&table,
	            { "directive", "Directive", UNIT_TEXT, COLUMN_IF_ANY | COLUMN_SEARCHED, 0 },
	            { "direction", "Direction", UNIT_TEXT, COLUMN_LABEL, 0 },
	            { "variable", "Variable", UNIT_TEXT,
	              COLUMN_IF_ANY | COLUMN_SEARCHED | COLUMN_ELASTIC, 0 });
	add_volume_columns(&table, 0);
	add_columns(&table, { "pageable", "Pageable", UNIT_FLAG, COLUMN_EXTRA, 0 });
	if (origin == COPY_MIGRATION)
		add_columns(&table, { "estimated", "Estimated", UNIT_FLAG, COLUMN_IF_ANY, 0 });
	vec_each (site, &profile->sites) {
		if (!is_transfer(site, origin))
			continue;
		add_site_cells(&table, profile, labels, site);
		table_text(&table, enclosing_label(profile, site));
		table_text(&table, direction_text(site));
		table_text(&table, site->variable);
		add_volume_cells(&table, volume_of(site));
		table_integer(&table, trace_tells(profile->trace, TELLS_QUEUES_AND_MEMORY)
		                              ? site->pageable
		                              : NOT_MEASURED);
		if (origin == COPY_MIGRATION)
			table_integer(&table, !!(site->traits & TRAIT_ESTIMATED));
	}
	return table;
}

/* The user's copies, be they made, predicted, or packed with others. */
static bool moves_variable(const struct site *site)
{
	return is_transfer(site, COPY_USER_DATA) ||
	       (site->role == REGION_DATA_ITEM && !(site->traits & TRAIT_HELD));
}

static int compare_variables(const void *a, const void *b)
{
	const struct site *x = *(const struct site *const *)a, *y = *(const struct site *const *)b;

	return strcmp(x->variable, y->variable)
	               ?: ORDER(x->direction, y->direction)
	               ?: ORDER(x->traits & TRAIT_PREDICTED, y->traits & TRAIT_PREDICTED);
}

static struct table variables_table(const struct profile *profile)
{
	struct table table = { .key = "variables", .heading = "By variable", .top = SITES_OF_TEXT };
	VEC(const struct site *) named = { 0 };
	struct copied volume = { 0 };
	bool is_timed = false;

	vec_each (site, &profile->sites)
		if (moves_variable(site) && *site->variable) {
			vec_push(&named, site);
			is_timed |= site->role != REGION_DATA_ITEM;
		}
	add_columns(&table, { "variable", "Variable", UNIT_TEXT, COLUMN_LABEL | COLUMN_ELASTIC, 0 },
	            { "direction", "Direction", UNIT_TEXT, COLUMN_LABEL, 0 });
	add_volume_columns(&table, is_timed ? 0 : COLUMN_DATA_ONLY);
	add_columns(&table, { "predicted", "Predicted", UNIT_FLAG, COLUMN_IF_ANY, 0 });
	table.sort = "bytes";
	vec_sort(&named, compare_variables);
	vec_each (site, &named) {
		volume_add(&volume, *site);
		if (site != vec_last(&named) && !compare_variables(site, site + 1))
			continue;
		table_text(&table, (*site)->variable);
		table_text(&table, direction_text(*site));
		add_volume_cells(&table, volume);
		table_integer(&table, !!((*site)->traits & TRAIT_PREDICTED));
		volume = (struct copied){ 0 };
	}
	vec_free(&named);
	return table;
}

/* A packed copy has no name, but its items have. */
static void note_unnamed(struct report *report, const struct profile *profile)
{
	uint64_t all = 0, named = 0;

	vec_each (site, &profile->sites) {
		if (!moves_variable(site) || site->role == REGION_MEMSET)
			continue;
		if (site->role == REGION_COPY || site->traits & TRAIT_PREDICTED)
			all += measured_or_0(site->totals.bytes);
		named += *site->variable ? measured_or_0(site->totals.bytes) : 0;
	}
	if (all > named + all / 100 && measured_or_0(profile->total.of[FIGURE_REGIONS]) &&
	    trace_tells(profile->trace, TELLS_QUEUES_AND_MEMORY))
		document_note(&report->document, "%s of the %s has no certain name. %s",
		              integer_text(UNIT_BYTES, all - named).text,
		              integer_text(UNIT_BYTES, all).text,
		              profile->trace->format_version
		                      ? "Names need -g, the source in its place when the recording "
		                        "ends, and clauses that can be matched with its text."
		                      : "The tool that recorded it did not store the names.");
}

struct table predictions_table(const struct profile *profile, const char **labels)
{
	struct table table = {
		.key = "predicted",
		.heading = "Predicted, not measured: the bytes that these directives, which ran on "
			   "the host, would move on a GPU",
		.sort = "predicted_bytes",
		.top = SITES_OF_TEXT
	};

	add_site_columns(&table);
	add_columns(&table, { "directive", "Directive", UNIT_TEXT, COLUMN_LABEL, 0 },
	            { "count", "Count", UNIT_COUNT, 0, 0 },
	            { "predicted_bytes_to_device", "To Device", UNIT_BYTES, 0, 0 },
	            { "predicted_bytes_to_host", "To Host", UNIT_BYTES, 0, 0 },
	            { "predicted_bytes", "Both", UNIT_BYTES, COLUMN_DATA_ONLY, 0 });
	vec_each (site, &profile->sites) {
		const struct site_totals *totals = &site->totals;

		if (!totals->predicted_to_device && !totals->predicted_to_host)
			continue;
		add_site_cells(&table, profile, labels, site);
		table_text(&table, directive_label(site));
		table_integer(&table, totals->count);
		table_integer(&table, totals->predicted_to_device);
		table_integer(&table, totals->predicted_to_host);
		table_integer(&table, totals->predicted_to_device + totals->predicted_to_host);
	}
	return table;
}

static void note_measured(struct report *report, const struct profile *profile,
                          enum direction direction)
{
	struct copied volume = { 0 };
	uint64_t pageable = 0;
	char share[48] = "";

	vec_each (site, &profile->sites) {
		if (site->role != REGION_COPY || site->origin != COPY_USER_DATA ||
		    site->direction != direction)
			continue;
		volume_add(&volume, site);
		pageable += site->pageable ? site->totals.bytes : 0;
	}
	if (pageable && volume.bytes != NOT_MEASURED)
		snprintf(share, sizeof(share), ", %.0f%% of it pageable",
		         100.0 * pageable / volume.bytes);
	if (volume.count)
		document_note(&report->document, "To the %s: %s in %s cop%s, taking %s%s.",
		              direction == DIRECTION_TO_DEVICE ? "device" : "host",
		              integer_text(UNIT_BYTES, volume.bytes).text,
		              integer_text(UNIT_COUNT, volume.count).text,
		              volume.count == 1 ? "y" : "ies",
		              integer_text(UNIT_SHORT_TIME, volume.time).text, share);
}

/* Returns whether anything was predicted, be it no bytes at all. */
static bool state_totals(struct report *report, const struct profile *profile)
{
	uint64_t to_device = 0, to_host = 0;
	bool predicted = false;

	vec_each (site, &profile->sites) {
		predicted |= site->totals.predicted;
		to_device += site->totals.predicted_to_device;
		to_host += site->totals.predicted_to_host;
	}
	document_member(&report->document, "totals",
	                json_pack("{so so so so so}", "bytes_to_device",
	                          json_of_integer(UNIT_BYTES, profile->total.of[FIGURE_TO_DEVICE]),
	                          "bytes_to_host",
	                          json_of_integer(UNIT_BYTES, profile->total.of[FIGURE_TO_HOST]),
	                          "predicted_bytes_to_device",
	                          json_of_integer(UNIT_BYTES, predicted ? to_device : NOT_MEASURED),
	                          "predicted_bytes_to_host",
	                          json_of_integer(UNIT_BYTES, predicted ? to_host : NOT_MEASURED),
	                          "peak_device_bytes",
	                          json_of_integer(UNIT_BYTES, device_memory_peak(report))));
	note_measured(report, profile, DIRECTION_TO_DEVICE);
	note_measured(report, profile, DIRECTION_TO_HOST);
	if (predicted)
		document_note(&report->document,
		              "Predicted for a GPU: %s to the device and %s to the host.",
		              integer_text(UNIT_BYTES, to_device).text,
		              integer_text(UNIT_BYTES, to_host).text);
	note_unnamed(report, profile);
	return predicted;
}

static int print(struct report *report, const struct profile *profile, const char **labels,
                 struct error *error)
{
	enum { MEMORY_TABLES = 2 };
	bool any = state_totals(report, profile);
	struct table tables[] = {
		transfers_table(profile, labels, COPY_USER_DATA),
		variables_table(profile),
		transfers_table(profile, labels, COPY_RUNTIME_ARGUMENTS),
		transfers_table(profile, labels, COPY_MIGRATION),
		predictions_table(profile, labels),
		device_peaks_table(report),
		allocations_table(profile, labels),
	};

	for (size_t i = 0; i < COUNT_OF(tables) - MEMORY_TABLES; i++)
		any |= table_rows(&tables[i]) > 0;
	if (table_rows(&tables[COUNT_OF(tables) - MEMORY_TABLES]) &&
	    !table_rows(&tables[COUNT_OF(tables) - 1]))
		document_note(&report->document,
		              "What was allocated at the peak is known only at the end of the run, "
		              "which this part of the trace lacks.");
	if (!any)
		report_absence(report, profile, profile->total.of[FIGURE_COPY] != NOT_MEASURED,
		               "copies");
	return document_tables(&report->document, tables, COUNT_OF(tables), error);
}

const struct view data_view = {
	.name = "data",
	.operands = "[TRACE]",
	.summary = "copies by directive and variable, also as predicted; device memory",
	.max_operands = 1,
	.print = print,
};
