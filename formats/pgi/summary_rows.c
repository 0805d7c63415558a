#include "formats/pgi/summary_rows.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "formats/base/text.h"

/* Fewer are the program's own output, or the legend under a trace. */
enum { NUMBERS_IN_TRACE_ROW = 2 };

enum row_kind summary_row_kind(const struct summary_row *row)
{
	static const enum row_kind kinds[SUMMARY_UNREAD + 1] = {
		[SUMMARY_GPU] = ROWS_KERNELS,     [SUMMARY_API] = ROWS_API,
		[SUMMARY_OPENACC] = ROWS_OPENACC, [SUMMARY_OPENACC_INCLUSIVE] = ROWS_OPENACC,
		[SUMMARY_RANGES] = ROWS_RANGES,   [SUMMARY_MPI] = ROWS_MPI,
	};

	if (row->section != SUMMARY_GPU || *row->name != '[')
		return kinds[row->section];
	return strcasestr(row->name, "Unified") ? ROWS_MIGRATION : ROWS_COPIES;
}

bool summary_row_is_from_host(const struct summary_row *row)
{
	return strcasestr(row->name, "Hto") || strcasestr(row->name, "Host-to");
}

bool summary_row_is_to_host(const struct summary_row *row)
{
	return strcasestr(row->name, "toH") || strcasestr(row->name, "to-Host");
}

/* A sum with an unknown term is unknown. */
static void add_known(uint64_t *sum, uint64_t term)
{
	*sum = *sum == NOT_MEASURED || term == NOT_MEASURED ? NOT_MEASURED : *sum + term;
}

void row_sums_add(struct log_part *part, struct row_sums *sums, struct summary_row row)
{
	uint32_t index = map_get(&sums->by_name, (uintptr_t)row.name);
	struct summary_row *sum;

	sums->summary.tells |= summary_row_kind(&row);
	if (index == MAP_ABSENT) {
		map_put(&sums->by_name, (uintptr_t)row.name, sums->summary.rows.count);
		log_keep(part, &sums->summary.rows, row);
		return;
	}
	sum = &sums->summary.rows.items[index];
	sum->calls += row.calls;
	add_known(&sum->total, row.total);
	add_known(&sum->bytes, row.bytes);
	sum->min = MIN(sum->min, row.min);
	sum->max = MAX(sum->max, row.max);
}

void row_sums_free(struct row_sums *sums)
{
	vec_free(&sums->summary.rows);
	map_free(&sums->by_name);
	*sums = (struct row_sums){ 0 };
}

void rounding_add(struct rounding *rounding, struct amount amount)
{
	rounding->step = rounding->rows++ ? MIN(rounding->step, amount.step) : amount.step;
}

/* nvprof's trace also lists page faults, throttles and remote maps, which move nothing. */
static bool is_gpu_work(const char *name)
{
	return !starts_with(name, "[Unified Memory") || strcasestr(name, "memcpy");
}

void trace_add(struct log_part *part, struct row_sums *sums, const char *name, uint64_t duration,
               uint64_t bytes)
{
	sums->summary.tells |= ROWS_KERNELS | ROWS_COPIES;
	if (is_gpu_work(name))
		row_sums_add(part, sums,
		             (struct summary_row){ SUMMARY_GPU, name, 1, duration, duration,
		                                   duration, bytes });
}

/* False if the row is torn. */
static bool add_cells(struct log_part *part, struct row_sums *sums, const struct columns *columns,
                      const struct cells *cells)
{
	const char *name = cell_of(columns, cells, FIELD_NAME);
	struct amount duration, size;
	bool has_size = cell_amount(columns, cells, FIELD_BYTES, &size) ||
	                cell_amount(columns, cells, FIELD_MIGRATED, &size);

	if (!is_gpu_work(name))
		return true;
	if (!*name || cells->is_cut || (*name == '[' && !strchr(name, ']')) ||
	    !cell_amount(columns, cells, FIELD_DURATION, &duration))
		return false;
	rounding_add(&sums->of_time, duration);
	if (has_size)
		rounding_add(&sums->of_size, size);
	trace_add(part, sums, log_text(part, name, strlen(name)), llround(duration.value),
	          has_size ? (uint64_t)llround(size.value) : NOT_MEASURED);
	return true;
}

void trace_read_cells(struct log_part *part, struct row_sums *sums, struct columns *columns,
                      const struct log_line *line)
{
	struct cells cells = columns_split(columns, line->text);
	bool is_row = cells.numbers >= (line->unterminated ? 1 : NUMBERS_IN_TRACE_ROW);

	if (!is_row)
		columns_read_units(columns, &cells);
	else if (!(columns->unit[FIELD_DURATION] > 0) && !sums->summary.rows.count)
		log_damage(
			part, line->number,
			"the trace names no unit of time above this row, which is left out; keep "
			"its header and its row of units as the tool wrote them");
	else if (!add_cells(part, sums, columns, &cells))
		log_torn_row(part, line->number);
	free(cells.text);
}

static void supply_bytes(struct summary *summary, const struct summary_row *repeat)
{
	vec_each (row, &summary->rows)
		if (row->name == repeat->name && row->calls == repeat->calls)
			row->bytes = repeat->bytes;
}

void summary_complete(struct log_part *part, struct summary *summary, const struct summary *table)
{
	vec_each (row, &table->rows) {
		if (summary_row_kind(row) & ~summary->tells)
			log_keep(part, &summary->rows, *row);
		else if (row->bytes != NOT_MEASURED)
			supply_bytes(summary, row);
	}
	summary->tells |= table->tells;
}
