/*
 * The export also holds the program's environment and output, and the machine's other processes.
 * Those may be secret, so every fact below is asked for by name, and no others are read.
 */
#include "formats/nsight/nsight.h"

#include "formats/base/text.h"
#include "formats/names/classes.h"

enum { NVTX_DOMAIN = 75 };

bool nsight_recognise(struct database *database)
{
	return database_has(database, "StringIds");
}

/* "" if there is none. */
static const char *fact(struct cupti_file *file, const char *table, const char *name)
{
	char *condition = mem_format("WHERE c0 = '%s' LIMIT 1", name);
	const char *value = "";

	database_each (row, file->database, table, "name value", condition)
		value = pool_intern(file->strings.pool, row_text(row, 1));
	free(condition);
	return value;
}

/* Each file's times count from its own start, which old versions do not give. */
static int64_t start_of(struct cupti_file *file)
{
	int64_t start = 0;

	database_each (row, file->database, "TARGET_INFO_SESSION_START_TIME", "utcEpochNs",
	               "LIMIT 1")
		start = row_number(row, 0);
	return start;
}

static void describe_run(struct cupti_file *file)
{
	struct trace *trace = importer_trace(file->importer);
	const char *version = fact(file, "META_DATA_EXPORT", "EXPORT_PRODUCT_VERSION");

	if (!*version)
		version = fact(file, "EXPORT_META_DATA", "EXPORT_PRODUCT_VERSION");
	trace->creator =
		pool_format(&trace->strings, "Nsight Systems%s%s", *version ? " " : "", version);
	trace->capabilities |= TELLS_QUEUES_AND_MEMORY;
}

/* A short-lived child is known only by its first thread, whose name is cut to 15 characters. */
static void name_by_thread(struct cupti_file *file, struct process *process)
{
	char *condition = mem_format("WHERE c0 & 0xffffffffffff = %u * 0x1000001", process->pid);

	database_each (row, file->database, "ThreadNames", "globalTid nameId", condition) {
		const char *name = string_at(&file->strings, row, 1);

		if (!starts_with(process->name, name) &&
		    !name_matches("MPI?Rank* nsys-launcher", name))
			process->name = name;
	}
	free(condition);
}

/* The table lists the machine's processes, of which those count that have events by now. */
static void describe_processes(struct cupti_file *file)
{
	struct trace *trace = importer_trace(file->importer);
	const char *host = fact(file, "META_DATA_CAPTURE", "DEVICE_DISPLAY_NAME");
	const char *command = fact(file, "META_DATA_CAPTURE", "PROCESS_0:COMMAND");
	struct process *process;

	if (!*host)
		host = fact(file, "TARGET_INFO_SYSTEM_ENV", "Hostname");
	for (uint32_t i = 0; (process = import_process_in_file(file->importer, i)); i++) {
		char *condition =
			mem_format("WHERE c0 = %u AND c1 NOT LIKE '%%nsys-launcher'", process->pid);

		process->host = trace_text(trace, host);
		process->name = trace_text(trace, file_name(command));
		name_by_thread(file, process);
		/* Some versions give the whole command line, or the name from before the exec. */
		database_each (row, file->database, "PROCESSES", "pid name", condition)
			process->name = trace_text(
				trace, file_name(intern_part(&trace->strings, row_text(row, 1),
			                                     strcspn(row_text(row, 1), " "))));
		process->executable = process->name;
		free(condition);
	}
}

/* CUDA's number for a GPU, where the file has it, need not be the machine's. */
static void read_devices(struct cupti_file *file)
{
	database_each (row, file->database, "TARGET_INFO_GPU", "id cuDevice name smCount",
	               "ORDER BY c1") {
		uint32_t device = row_number_or(row, 1, row_number(row, 0));

		import_name_device(file->importer, device, row_text(row, 2));
		if (row_number(row, 3) > 0)
			map_put(&file->multiprocessors, device, (uint16_t)row_number(row, 3));
	}
}

/* In 2022 the calls numbered their paths from 0, and the table of paths from 1. */
static bool are_paths_shifted(struct cupti_file *file, const char *table,
                              const struct id_table *paths)
{
	bool is_shifted = false;

	if (paths->count && id_get(paths, 0) == MAP_ABSENT)
		database_each (row, file->database, table, "callchainId", "WHERE c0 = 0 LIMIT 1")
			is_shifted = true;
	return is_shifted;
}

static void read_calls(struct cupti_file *file, const char *table, const struct id_table *paths)
{
	enum { START, END, THREAD, CORRELATION, NAME, PATH };
	uint64_t shift = are_paths_shifted(file, table, paths);
	struct map regions = { 0 };

	database_each (row, file->database, table,
	               "start end globalTid correlationId nameId callchainId", "") {
		int64_t name = row_number(row, NAME);
		uint32_t caller = paths->count && row_has(row, PATH)
		                          ? id_get(paths, row_number(row, PATH) + shift)
		                          : TRACE_NONE;

		if (map_get(&regions, name) == MAP_ABSENT)
			map_put(&regions, name,
			        import_call_region(file->importer,
			                           string_at(&file->strings, row, NAME)));
		import_span(
			file->importer,
			&(struct host_span){ .thread = cupti_thread(file, row_number(row, THREAD)),
		                             .region = map_get(&regions, name),
		                             .caller = caller,
		                             .order = ORDER_CALL,
		                             .begin = row_number(row, START),
		                             .end = row_number(row, END),
		                             .correlation = row_number(row, CORRELATION) });
	}
	if (regions.count)
		importer_trace(file->importer)->measures[MEASURE_GPU].measured = true;
	map_free(&regions);
}

#define NVTX_COLUMNS "start end globalTid eventType domainId text textId"
enum { NVTX_START, NVTX_END, NVTX_THREAD, NVTX_TYPE, NVTX_DOMAIN_ID, NVTX_TEXT, NVTX_TEXT_ID };

static const char *nvtx_text(struct cupti_file *file, sqlite3_stmt *row)
{
	return row_has(row, NVTX_TEXT) ? row_text(row, NVTX_TEXT)
	                               : string_at(&file->strings, row, NVTX_TEXT_ID);
}

static void read_nvtx(struct cupti_file *file)
{
	struct pool *texts = file->strings.pool;
	struct map domains = { 0 };

	/* The names of threads, and of domains. */
	database_each (row, file->database, "NVTX_EVENTS", NVTX_COLUMNS, "WHERE c3 IN (39, 75)") {
		uint32_t process = cupti_process(file, row_number(row, NVTX_THREAD));
		const char *name = nvtx_text(file, row);

		if (row_number(row, NVTX_TYPE) == NVTX_DOMAIN)
			map_put(&domains, map_key(process, row_number(row, NVTX_DOMAIN_ID)),
			        pool_id(texts, name));
		else if (starts_with(name, "MPI Rank "))
			import_process_at(file->importer, process)->rank = rank_in_name(name);
	}
	/* Ranges that were pushed, and those that were started. */
	database_each (row, file->database, "NVTX_EVENTS", NVTX_COLUMNS, "WHERE c3 IN (59, 60)") {
		int64_t id = row_number(row, NVTX_THREAD);
		uint32_t domain = map_get(&domains, map_key(cupti_process(file, id),
		                                            row_number(row, NVTX_DOMAIN_ID)));

		cupti_add_range(
			file,
			(struct host_span){ .thread = cupti_thread(file, id),
		                            .begin = row_number(row, NVTX_START),
		                            .end = row_number_or(row, NVTX_END, IMPORT_OPEN_END) },
			pool_text(texts, domain), nvtx_text(file, row));
	}
	map_free(&domains);
}

void nsight_import(struct importer *importer, struct database *database, struct nsight_mpi *mpi)
{
	struct cupti_file file = {
		.importer = importer,
		.database = database,
		.strings = { database, &importer_trace(importer)->strings,
		             database_select(database, "StringIds", "id value", "WHERE c0 = ?") },
		.has_global_ids = true,
	};
	struct id_table paths = nsight_read_call_paths(&file, "CUDA_CALLCHAINS");
	int64_t start = start_of(&file);

	import_set_clock(importer, start);
	import_start_at(importer, 0);
	describe_run(&file);
	read_devices(&file);
	read_calls(&file, CUPTI_TABLE("RUNTIME"), &paths);
	read_calls(&file, CUPTI_TABLE("DRIVER"), &paths);
	id_table_free(&paths);
	read_nvtx(&file);
	cupti_read_openacc(&file);
	cupti_read_gpu_work(&file);
	nsight_mpi_read(mpi, &file, start);
	nsight_read_host(&file);
	describe_processes(&file);
	cupti_file_free(&file);
}
