#include "formats/nvprof/nvprof.h"

#include "formats/base/order.h"
#include "formats/base/text.h"
#include "formats/nvprof/call_names.h"

enum { OBJECT_PROCESS = 1, MARKER_START = 2 };

bool nvprof_recognise(struct database *database)
{
	return (database_has(database, "StringTable") && database_has(database, "Version")) ||
	       database_has(database, "profStringTable");
}

static struct process *the_process(struct cupti_file *file)
{
	return import_process_at(file->importer, cupti_process(file, 0));
}

/* The id of an object starts with its process and its thread, each in 4 bytes, lowest first. */
static uint32_t object_part(sqlite3_stmt *row, int column, int part)
{
	const uint8_t *bytes = sqlite3_column_blob(row, column);
	uint32_t number = 0;

	for (int i = 4 * part + 3; i >= 4 * part && i < sqlite3_column_bytes(row, column); i--)
		number = number << 8 | bytes[i];
	return number;
}

/* A process is named by its command, unless --process-name gave it a name such as "Rank 3". */
static void read_name(struct cupti_file *file)
{
	struct trace *trace = importer_trace(file->importer);

	database_each (row, file->database, CUPTI_TABLE("NAME"), "objectKind objectId name", "") {
		const char *name = string_at(&file->strings, row, 2);
		struct process *process = the_process(file);

		if (row_number(row, 0) != OBJECT_PROCESS)
			continue;
		process->pid = object_part(row, 1, 0);
		process->rank = strcasestr(name, "-rank") ? TRACE_NONE : rank_in_name(name);
		process->name = name;
		if (process->rank != TRACE_NONE)
			continue;
		trace->command = name;
		trace->program = process->name = trace_text(
			trace, file_name(intern_part(&trace->strings, name, strcspn(name, " "))));
	}
}

static void read_devices(struct cupti_file *file)
{
	database_each (row, file->database, CUPTI_TABLE("DEVICE"), "id name numMultiprocessors",
	               "") {
		import_name_device(file->importer, row_number(row, 0),
		                   string_at(&file->strings, row, 1));
		if (row_number(row, 2) > 0)
			map_put(&file->multiprocessors, (uint32_t)row_number(row, 0),
			        (uint16_t)row_number(row, 2));
		importer_trace(file->importer)->measures[MEASURE_GPU].measured = true;
	}
}

/* Returns the start of the earliest, or INT64_MAX. */
static int64_t read_calls(struct cupti_file *file, bool is_driver)
{
	enum { START, END, THREAD, CORRELATION, NUMBER };
	int64_t earliest = INT64_MAX;
	struct map regions = { 0 };

	database_each (row, file->database,
	               is_driver ? CUPTI_TABLE("DRIVER") : CUPTI_TABLE("RUNTIME"),
	               "start end threadId correlationId cbid", "WHERE c0 > 0") {
		int64_t number = row_number(row, NUMBER);

		if (map_get(&regions, number) == MAP_ABSENT)
			map_put(&regions, number,
			        import_call_region(
					file->importer,
					intern_owned(file->strings.pool,
			                             cuda_call_name(is_driver, number))));
		earliest = MIN(earliest, row_number(row, START));
		import_span(
			file->importer,
			&(struct host_span){ .thread = cupti_thread(file, row_number(row, THREAD)),
		                             .region = map_get(&regions, number),
		                             .caller = TRACE_NONE,
		                             .order = ORDER_CALL + is_driver,
		                             .begin = row_number(row, START),
		                             .end = row_number(row, END),
		                             .correlation = row_number(row, CORRELATION) });
	}
	map_free(&regions);
	return earliest;
}

/* Sorted by id and time, a range's start is followed by its end, if it has one. */
static void read_ranges(struct cupti_file *file)
{
	enum { ID, TIME, FLAGS, OBJECT, NAME, DOMAIN };
	const char *name = NULL, *domain = "";
	struct host_span range = { 0 };
	int64_t id = 0;

	database_each (row, file->database, CUPTI_TABLE("MARKER"),
	               "id timestamp flags objectId name domain",
	               "WHERE c2 & (2 | 4) ORDER BY c0, c1, c2") {
		bool starts = row_number(row, FLAGS) & MARKER_START;

		if (!starts && row_number(row, ID) == id)
			range.end = row_number(row, TIME);
		if (name)
			cupti_add_range(file, range, domain, name);
		id = row_number(row, ID);
		name = starts ? string_at(&file->strings, row, NAME) : NULL;
		domain = string_at(&file->strings, row, DOMAIN);
		if (starts)
			range = (struct host_span){ .thread = cupti_thread(
							    file, object_part(row, OBJECT, 1)),
				                    .begin = row_number(row, TIME),
				                    .end = IMPORT_OPEN_END };
	}
	if (name)
		cupti_add_range(file, range, domain, name);
}

void nvprof_import(struct importer *importer, struct database *database)
{
	struct trace *trace = importer_trace(importer);
	struct cupti_file file = {
		.importer = importer,
		.database = database,
		.strings = { database, &trace->strings,
		             database_select(database, "StringTable", "_id_ value",
		                             "WHERE c0 = ?") },
		.pageable_kind = 1,
	};
	int64_t first_call = read_calls(&file, false), first_driver_call = read_calls(&file, true);

	trace->creator = trace_text(trace, "nvprof or pgprof");
	trace->capabilities |= TELLS_QUEUES_AND_MEMORY;
	first_call = MIN(first_call, first_driver_call);
	read_name(&file);
	read_devices(&file);
	read_ranges(&file);
	cupti_read_openacc(&file);
	cupti_read_gpu_work(&file);
	nvprof_read_cpu_profile(&file, first_call == INT64_MAX ? 0 : first_call);
	cupti_file_free(&file);
}
