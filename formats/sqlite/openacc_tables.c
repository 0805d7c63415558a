/* CUPTI's three tables of OpenACC events. They get the names that they have in a recording. */
#include "formats/base/text.h"
#include "formats/sqlite/cupti_tables.h"

#define COLUMNS                                                                                    \
	"start end globalTid|cuThreadId eventKind funcName srcFile lineNo cuDeviceId cuStreamId "  \
	"implicit bytes varName hostPtr"
enum {
	START,
	END,
	THREAD,
	KIND,
	FUNCTION,
	SOURCE,
	LINE,
	DEVICE,
	STREAM,
	IMPLICIT,
	BYTES,
	VARIABLE,
	ADDRESS
};

enum { KIND_UPLOAD = 5, KIND_DOWNLOAD, KIND_CREATE = 13 };

/* By CUPTI's kind of event. A directive's name is followed by its place. */
static const struct event_kind {
	const char *name;
	enum region_role role;
} kinds[] = {
	[1] = { "acc_device_init", REGION_GPU_STARTUP },
	{ "acc_device_shutdown", REGION_OFFLOAD_API },
	{ "acc_runtime_shutdown", REGION_OFFLOAD_API },
	{ "acc_enqueue_launch", REGION_OFFLOAD_STEP },
	{ "acc_enqueue_upload", REGION_OFFLOAD_STEP },
	{ "acc_enqueue_download", REGION_OFFLOAD_STEP },
	{ "acc_wait", REGION_WAIT },
	{ "acc_wait", REGION_WAIT }, /* an implicit one */
	{ "acc_compute", REGION_COMPUTE },
	{ "acc_update", REGION_UPDATE },
	{ "acc_data_enter", REGION_DATA_ENTER },
	{ "acc_data_exit", REGION_DATA_EXIT },
	{ "acc_create", REGION_OFFLOAD_STEP },
	{ "acc_delete", REGION_OFFLOAD_STEP },
	{ "acc_alloc", REGION_OFFLOAD_STEP },
	{ "acc_free", REGION_OFFLOAD_STEP },
};

struct site {
	uint32_t region, caller;
};

struct openacc_reader {
	struct cupti_file *file;
	struct map synchronous; /* by thread and device: the stream of directives without async */
	struct map site_ids;
	VEC(struct site) sites;
};

/*
 * Nsight Systems does not store the async clause. The runtime makes its stream for synchronous work
 * before those of the queues, so a directive on a later stream is asynchronous. Only transfers and
 * waits are sure to name a stream of the runtime's own.
 */
static void find_synchronous_streams(struct openacc_reader *reader, const char *table)
{
	database_each (row, reader->file->database, table,
	               "globalTid|cuThreadId cuDeviceId cuStreamId eventKind",
	               "WHERE c3 BETWEEN 5 AND 8") {
		uint64_t key =
			map_key(cupti_thread(reader->file, row_number(row, 0)), row_number(row, 1));
		uint32_t stream = row_number(row, 2);

		if (stream < map_get(&reader->synchronous, key))
			map_put(&reader->synchronous, key, stream);
	}
}

static struct site describe_site(struct cupti_file *file, const struct event_kind *kind,
                                 sqlite3_stmt *row)
{
	const char *function = string_at(&file->strings, row, FUNCTION);
	const char *source = string_at(&file->strings, row, SOURCE);
	int64_t line = row_number(row, LINE);
	struct region region = { kind->name, .role = kind->role, .paradigm = PARADIGM_OPENACC };

	/* A call of the runtime's API has a text such as "(OpenACC API)" for a file. */
	if (line <= 0 || line > INT32_MAX || !strchr(file_name(source), '.')) {
		source = "";
		line = 0;
	}
	if (role_is(kind->role, IS_DIRECTIVE) && line) {
		region.name = pool_format(file->strings.pool, "%s@%s:%u", kind->name,
		                          file_name(source), (uint32_t)line);
		region.file = source;
		region.line = line;
	}
	return (struct site){ import_region(file->importer, region),
		              *function && *function != '('
		                      ? import_named_routine(file->importer, function, source, line)
		                      : TRACE_NONE };
}

static struct site site_of(struct openacc_reader *reader, const struct event_kind *kind,
                           sqlite3_stmt *row)
{
	uint64_t key = map_hash(map_key(row_number(row, FUNCTION), row_number(row, SOURCE))) +
	               map_key(row_number(row, LINE), kind - kinds);
	uint32_t index = map_index(&reader->site_ids, key, &reader->sites,
	                           describe_site(reader->file, kind, row));

	return reader->sites.items[index];
}

static struct details details_of(struct openacc_reader *reader, uint32_t thread, int64_t kind,
                                 sqlite3_stmt *row)
{
	struct cupti_file *file = reader->file;
	uint32_t synchronous =
		map_get(&reader->synchronous, map_key(thread, row_number(row, DEVICE)));
	uint32_t stream = row_number(row, STREAM);
	struct attributes attributes;

	attributes.present = 0;
	if (stream > synchronous)
		attribute_set(&attributes, ATTR_QUEUE, stream - synchronous);
	if (row_number(row, IMPLICIT) == 1)
		attribute_set(&attributes, ATTR_IMPLICIT, 1);
	if (kind == KIND_UPLOAD || kind == KIND_DOWNLOAD || kind >= KIND_CREATE) {
		const char *variable = string_at(&file->strings, row, VARIABLE);

		if (row_number(row, BYTES))
			attribute_set(&attributes, ATTR_BYTES, import_size(row_number(row, BYTES)));
		if (*variable)
			attribute_set(&attributes, ATTR_VARIABLE,
			              pool_id(file->strings.pool, variable));
		if (row_number(row, ADDRESS) && kind < KIND_CREATE)
			attribute_set(&attributes, ATTR_HOST_ADDRESS, row_number(row, ADDRESS));
	}
	return import_details(file->importer, &attributes);
}

static void add_event(struct openacc_reader *reader, sqlite3_stmt *row)
{
	uint64_t number = row_number(row, KIND);
	uint32_t thread = cupti_thread(reader->file, row_number(row, THREAD));
	struct site site;

	if (!number || number >= COUNT_OF(kinds))
		return;
	site = site_of(reader, &kinds[number], row);
	import_span(reader->file->importer,
	            &(struct host_span){ .thread = thread,
	                                 .region = site.region,
	                                 .caller = site.caller,
	                                 .order = role_is(kinds[number].role, MAY_COPY)
	                                                  ? ORDER_DIRECTIVE
	                                                  : ORDER_STEP,
	                                 .begin = row_number(row, START),
	                                 .end = row_number(row, END) ?: row_number(row, START),
	                                 .details = details_of(reader, thread, number, row) });
}

void cupti_read_openacc(struct cupti_file *file)
{
	static const char *const tables[] = { CUPTI_TABLE("OPENACC_OTHER"),
		                              CUPTI_TABLE("OPENACC_DATA"),
		                              CUPTI_TABLE("OPENACC_LAUNCH") };
	struct openacc_reader reader = { .file = file };

	find_synchronous_streams(&reader, tables[0]);
	find_synchronous_streams(&reader, tables[1]);
	for (size_t i = 0; i < COUNT_OF(tables); i++)
		database_each (row, file->database, tables[i], COLUMNS, "")
			add_event(&reader, row);
	map_free(&reader.synchronous);
	map_free(&reader.site_ids);
	vec_free(&reader.sites);
}
