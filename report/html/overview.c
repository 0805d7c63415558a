/* The overview, in the words and with the columns of its view. */
#include "report/views/overview.h"
#include "report/html/page.h"

enum { CRITICAL_ROUTINES = 10 };

static json_t *classes_json(const struct class_times *times)
{
	json_t *array = json_array();

	json_append_figures(array, times->of, CLASS_COUNT);
	return array;
}

/* Those that text shows, by row. */
static json_t *cells_json(struct table table)
{
	json_t *rows = json_array();

	for (size_t row = 0; row <= table_rows(&table) && table_rows(&table); row++) {
		json_t *cells = json_array();

		for (size_t i = 0; i < table.columns.count; i++) {
			const struct column *column = &table.columns.items[i];
			union cell cell = row ? table_cell(&table, row - 1, i)
			                      : (union cell){ .text = column->title };

			if (column->flags & COLUMN_DATA_ONLY)
				continue;
			if (!row || column->unit == UNIT_TEXT)
				json_array_append_new(cells, json_of_text(cell.text));
			else if (unit_is_real(column->unit))
				json_array_append_new(
					cells,
					json_of_text(real_text(column->unit, cell.real).text));
			else
				json_array_append_new(
					cells, json_of_text(integer_text(column->unit == UNIT_TIME
				                                                 ? UNIT_SHORT_TIME
				                                                 : column->unit,
				                                         cell.integer)
				                                    .text));
		}
		json_array_append_new(rows, cells);
	}
	table_free(&table);
	return rows;
}

json_t *overview_section(const struct page *page, const struct overview *overview)
{
#define X(id, key, title) title,
	static const char *const titles[] = { PATH_CLASSES(X) };
#undef X
	const char **labels = profile_labels(page->profile);
	const char *sentence = main_loop_sentence(page->profile, labels, overview);
	json_t *phases = json_array(), *critical = json_array();

	free(labels);
	for (int phase = 0; phase < PHASE_COUNT && overview->loop.time.end; phase++)
		json_array_append_new(phases, json_pack("[so]", phase_title(overview, phase),
		                                        classes_json(&overview->phases[phase])));
	if (overview->has_path && !overview->loop.time.end)
		json_array_append_new(
			phases, json_pack("[so]", "Whole run", classes_json(&overview->whole)));
	vec_each (row, &overview->critical)
		if (json_array_size(critical) < CRITICAL_ROUTINES)
			json_array_append_new(
				critical,
				json_pack("[oo]",
			                  json_of_figure(row->routine == TRACE_NONE ? NOT_MEASURED
			                                                            : row->routine),
			                  classes_json(&row->classes)));
	return json_pack(
		"{so so so so so so}", "loop", json_of_text(sentence), "classes",
		json_of_texts(titles, CLASS_COUNT), "phases", phases, "critical", critical,
		"efficiency", cells_json(efficiency_table(page->profile, overview)), "gpus",
		overview->gpus.all.count > 1 ? cells_json(gpus_table(overview)) : json_array());
}
