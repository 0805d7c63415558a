#include "report/views/programs.h"

#include "report/views/columns.h"

enum { PROGRAMS_OF_TEXT = 8 };

static const struct figure_choice figures[] = {
	{ FIGURE_WALL, COLUMN_PART, true },           { FIGURE_CPU, PART_OF_SECONDS, false },
	{ FIGURE_MPI, PART_OF_SECONDS, false },       { FIGURE_GPU_WAIT, PART_OF_SECONDS, false },
	{ FIGURE_OMP_WAIT, PART_OF_SECONDS, false },  { FIGURE_BLOCKED, PART_OF_SECONDS, false },
	{ FIGURE_PREEMPTED, PART_OF_SECONDS, false }, { FIGURE_REGION, COLUMN_IF_ANY, false },
	{ FIGURE_KERNEL, COLUMN_IF_ANY, false },      { FIGURE_COPY, COLUMN_DATA_ONLY, false },
};

const char *program_rank_list(const struct profile *profile, const struct program *program)
{
	const uint32_t *numbers = program->rank_numbers.items;
	size_t count = program->rank_numbers.count;
	char *list = mem_zeroed(count + 1, sizeof(",4294967295")), *end = list;

	for (size_t i = 0; i < count; i++) {
		bool continues = i && numbers[i] == numbers[i - 1] + 1;

		if (!continues)
			end += sprintf(end, "%s%u", i ? "," : "", numbers[i]);
		else if (i + 1 == count || numbers[i + 1] != numbers[i] + 1)
			end += sprintf(end, "-%u", numbers[i]);
	}
	return intern_owned(&profile->trace->strings, list);
}

int print_programs(struct document *document, const struct profile *profile, struct error *error)
{
	struct table table = {
		.key = "programs", .sort = "wall_s", .top = PROGRAMS_OF_TEXT, .fixed = true
	};

	if (profile->cohorts < 2)
		return 0;
	add_columns(&table, { "program", "Program", UNIT_TEXT, COLUMN_LABEL | COLUMN_ELASTIC, 0 },
	            { "path", "Path", UNIT_TEXT, COLUMN_DATA_ONLY, 0 },
	            { "rank_list", "Ranks", UNIT_TEXT, COLUMN_ELASTIC, 0 },
	            { "ranks", "At Once", UNIT_COUNT, COLUMN_DATA_ONLY, 0 },
	            { "runs", "Runs", UNIT_COUNT,
	              profile->cohorts > profile->programs.count ? 0 : COLUMN_DATA_ONLY, 0 },
	            { "elapsed_s", "Elapsed", UNIT_TIME, 0, 0 });
	add_figure_columns(&table, profile, figures, COUNT_OF(figures));
	use_short_titles(&table);
	vec_each (program, &profile->programs) {
		table_text(&table, program->name);
		table_text(&table, program->path);
		table_text(&table, program_rank_list(profile, program));
		table_integer(&table, program->ranks);
		table_integer(&table, program->runs);
		table_integer(&table, program->elapsed);
		add_figure_cells(&table, &program->figures, figures, COUNT_OF(figures));
	}
	return document_table(document, &table, error);
}
