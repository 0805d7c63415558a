/* What Nsight Systems knows of the host's threads between their calls. */
#include "formats/base/text.h"
#include "formats/nsight/nsight.h"

/* Its time is the row of that name. */
#define OVERHEAD_NAME "[Nsight Systems]"

/* One call path as it is read, from the leaf up. */
struct chain {
	int64_t id;
	VEC(uint32_t) frames;
	size_t rows;
	bool is_cut;
	bool ends_in_tool; /* its leaf is in one of the libraries of Nsight Systems */
};

static uint32_t overhead_context(struct importer *importer)
{
	return import_context(
		importer, TRACE_NONE,
		import_region(importer, (struct region){ OVERHEAD_NAME, .role = REGION_PSEUDO }),
		NULL, 0);
}

/* By default only one sample in four has more than its leaf. */
static void end_chain(struct importer *importer, struct chain *chain, struct id_table *paths)
{
	uint32_t context =
		chain->is_cut || chain->frames.count < 2 ? IMPORT_UNKNOWN_CALLERS : TRACE_NONE;

	if (chain->ends_in_tool && chain->frames.count == 1) {
		context = overhead_context(importer);
		chain->frames.count = 0;
	}
	for (; chain->frames.count; chain->frames.count--)
		context = import_context(importer, context, *vec_last(&chain->frames), NULL, 0);
	if (chain->rows)
		id_put(paths, chain->id, context);
	chain->rows = 0;
	chain->is_cut = false;
}

/* TRACE_NONE for what is no frame, such as "[Max depth]" and "[Broken backtraces]". */
static uint32_t frame_at(struct cupti_file *file, sqlite3_stmt *row)
{
	const char *symbol = string_at(&file->strings, row, 1),
		   *module = string_at(&file->strings, row, 2);

	if (!*module || *symbol == '[')
		return TRACE_NONE;
	return import_frame(file->importer, starts_with(symbol, "0x") ? NULL : symbol, module, NULL,
	                    0);
}

struct id_table nsight_read_call_paths(struct cupti_file *file, const char *table)
{
	struct id_table paths = { 0 };
	struct chain chain = { 0 };
	struct map frame_ids = { 0 };
	VEC(uint32_t) frames = { 0 };

	database_each (row, file->database, table, "id symbol module stackDepth",
	               "ORDER BY c0, c3") {
		uint32_t index =
			map_index(&frame_ids, map_key(row_number(row, 1), row_number(row, 2)),
		                  &frames, frame_at(file, row));
		uint32_t frame = frames.items[index];

		if (row_number(row, 0) != chain.id)
			end_chain(file->importer, &chain, &paths);
		chain.id = row_number(row, 0);
		if (!chain.rows++)
			chain.ends_in_tool =
				strstr(string_at(&file->strings, row, 2), "/target-linux-");
		chain.is_cut = frame == TRACE_NONE;
		/* A library's frames without symbols are one. */
		if (!chain.is_cut && !(chain.frames.count && *vec_last(&chain.frames) == frame))
			vec_push(&chain.frames, frame);
	}
	end_chain(file->importer, &chain, &paths);
	vec_free(&chain.frames);
	vec_free(&frames);
	map_free(&frame_ids);
	return paths;
}

static void read_samples(struct cupti_file *file)
{
	struct id_table paths = nsight_read_call_paths(file, "SAMPLING_CALLCHAINS");

	database_each (row, file->database, "COMPOSITE_EVENTS", "id start globalTid", "") {
		uint32_t context = id_get(&paths, row_number(row, 0));

		import_sample(file->importer, cupti_thread(file, row_number(row, 2)),
		              row_number(row, 1),
		              context == MAP_ABSENT ? IMPORT_UNKNOWN_CALLERS : context, 0);
	}
	id_table_free(&paths);
}

/* A long call of the C library has its path, which no sample can give while the thread sleeps. */
static void read_system_calls(struct cupti_file *file)
{
	struct id_table paths = nsight_read_call_paths(file, "OSRT_CALLCHAINS");

	database_each (row, file->database, "OSRT_API", "start end globalTid callchainId",
	               "WHERE c3 > 0") {
		uint32_t context = id_get(&paths, row_number(row, 3));

		if (context != MAP_ABSENT)
			import_stay(file->importer, cupti_thread(file, row_number(row, 2)),
			            row_number(row, 0), row_number(row, 1), context);
	}
	id_table_free(&paths);
}

void nsight_read_host(struct cupti_file *file)
{
	struct importer *importer = file->importer;
	uint32_t overhead = overhead_context(importer);

	read_samples(file);
	read_system_calls(file);
	database_each (row, file->database, "PROFILER_OVERHEAD", "start end globalTid",
	               "WHERE c1 > c0")
		import_stay(importer, cupti_thread(file, row_number(row, 2)), row_number(row, 0),
		            row_number(row, 1), overhead);
	database_each (row, file->database, "SCHED_EVENTS", "start globalTid isSchedIn", "")
		import_switch(importer, cupti_thread(file, row_number(row, 1)), row_number(row, 0),
		              row_number(row, 2));
}
