/*
 * The CPU profile in nvprof's database. It is a tree of calls, each at an instruction of a
 * function, and a list of the hits on them.
 */
#include "formats/base/order.h"
#include "formats/base/text.h"
#include "formats/names/classes.h"
#include "formats/nvprof/nvprof.h"

enum { DEFAULT_PERIOD = 10000000, PERIOD_MAX = 1000000000, FRAMES_MAX = 4096 };

/* A row of any table but the hits. Its references have become indices. */
struct item {
	const char *text; /* a library's path, or a position's file */
	uint32_t line;
	uint32_t region;          /* of a function, and of what is in it */
	uint32_t caller, context; /* of a call */
	bool is_gpu_runtime;      /* its path is, once it has a context */
};

struct cpu_reader {
	struct cupti_file *file;
	struct string_table strings;
	VEC(struct item) items; /* the first stands for whatever is missing */
	struct map libraries, positions, functions, instructions, calls;
};

static struct item *find(struct cpu_reader *reader, const struct map *ids, sqlite3_stmt *row,
                         int column)
{
	uint32_t index = map_get(ids, row_number(row, column));

	return &reader->items.items[index == MAP_ABSENT ? 0 : index];
}

/* A row's first column is its id. */
static void add(struct cpu_reader *reader, struct map *ids, sqlite3_stmt *row, struct item item)
{
	map_put(ids, row_number(row, 0), reader->items.count);
	vec_push(&reader->items, item);
}

static void note_program(struct cpu_reader *reader, const char *library)
{
	struct importer *importer = reader->file->importer;
	struct trace *trace = importer_trace(importer);

	if (*trace->program || !*library || name_matches("*.so *.so.* [[]*", library))
		return;
	trace->command = library;
	trace->program = trace_text(trace, file_name(library));
	import_process_at(importer, cupti_process(reader->file, 0))->name = trace->program;
}

static void read_code(struct cpu_reader *reader)
{
	struct database *database = reader->file->database;

	database_each (row, database, "collLibrary", "id name", "")
		add(reader, &reader->libraries, row,
		    (struct item){ .text = string_at(&reader->strings, row, 1) });
	database_each (row, database, "collSourcePos", "id fileName lineNo", "")
		add(reader, &reader->positions, row,
		    (struct item){ .text = string_at(&reader->strings, row, 1),
		                   .line = row_number(row, 2) & INT32_MAX });
	database_each (row, database, "collFunction", "id name library sourcePos", "") {
		const char *name = string_at(&reader->strings, row, 1);
		const char *library = find(reader, &reader->libraries, row, 2)->text;
		struct item function = *find(reader, &reader->positions, row, 3);

		note_program(reader, library);
		function.region = import_frame(reader->file->importer, name, library, function.text,
		                               function.line);
		add(reader, &reader->functions, row, function);
	}
	database_each (row, database, "collInstruction", "id function sourcePos", "") {
		struct item instruction = *find(reader, &reader->positions, row, 2);

		instruction.region = find(reader, &reader->functions, row, 1)->region;
		add(reader, &reader->instructions, row, instruction);
	}
	database_each (row, database, "profCall", "id instruction", "")
		add(reader, &reader->calls, row, *find(reader, &reader->instructions, row, 1));
	database_each (row, database, "collFunctionCall", "caller callee", "")
		find(reader, &reader->calls, row, 1)->caller =
			find(reader, &reader->calls, row, 0) - reader->items.items;
}

/* Gives the call and its callers their contexts. In a damaged file they may form a circle. */
static const struct item *with_context(struct cpu_reader *reader, struct item *call)
{
	struct importer *importer = reader->file->importer;
	struct item *path[FRAMES_MAX], *items = reader->items.items, *above = call;
	size_t depth = 0;

	for (; above != items && !above->context && depth < FRAMES_MAX;
	     above = &items[above->caller])
		path[depth++] = above;
	if (!above->context)
		above = NULL;
	while (depth--) {
		struct item *frame = path[depth];

		frame->is_gpu_runtime =
			(above && above->is_gpu_runtime) ||
			importer_trace(importer)->regions.items[frame->region].role ==
				REGION_GPU_FRAME;
		frame->context = import_context(importer, above ? above->context : TRACE_NONE,
		                                frame->region, frame->text, frame->line);
		above = frame;
	}
	return call;
}

static int64_t hit_time(sqlite3_stmt *row)
{
	return 1000 * MIN(MAX(row_number(row, 1), 0), INT64_C(1) << 50);
}

/*
 * Hits count from the program's start, and the GPU's records from 1970. The first hit in the GPU's
 * runtime is taken to be at the first call, which is right to about a period.
 */
static int64_t find_start(struct cpu_reader *reader, int64_t first_call)
{
	int64_t first_hit = INT64_MAX;

	if (!first_call)
		return 0;
	database_each (row, reader->file->database, "collHit", "call time", "")
		if (with_context(reader, find(reader, &reader->calls, row, 0))->is_gpu_runtime)
			first_hit = MIN(first_hit, hit_time(row));
	return first_call - (first_hit == INT64_MAX ? 0 : first_hit);
}

void nvprof_read_cpu_profile(struct cupti_file *file, int64_t first_call)
{
	struct trace *trace = importer_trace(file->importer);
	struct cpu_reader reader = {
		.file = file,
		.strings = { file->database, &trace->strings,
		             database_select(file->database, "profStringTable", "id value",
		                             "WHERE c0 = ?") },
	};
	uint64_t period = DEFAULT_PERIOD;

	vec_push(&reader.items, (struct item){ .text = "",
	                                       .region = import_frame(file->importer, NULL,
	                                                              "[unknown]", NULL, 0) });
	read_code(&reader);
	database_each (row, file->database, "profGraph", "samplingPeriod",
	               "WHERE c0 BETWEEN 1 AND 1e6")
		trace->sample_period = period =
			MIN(1000 * sqlite3_column_double(row, 0) + 0.5, PERIOD_MAX);
	import_set_clock(file->importer, find_start(&reader, first_call));
	database_each (row, file->database, "collHit", "call time tid", "")
		import_sample(file->importer, cupti_thread(file, row_number(row, 2)), hit_time(row),
		              with_context(&reader, find(&reader, &reader.calls, row, 0))->context,
		              period);
	string_table_free(&reader.strings);
	vec_free(&reader.items);
	map_free(&reader.libraries);
	map_free(&reader.positions);
	map_free(&reader.functions);
	map_free(&reader.instructions);
	map_free(&reader.calls);
}
