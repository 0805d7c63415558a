/* CUPTI's tables of what ran on the GPU. */
#include <inttypes.h>

#include "formats/names/names.h"
#include "formats/sqlite/cupti_tables.h"

/* Every query starts with these. */
#define WORK_COLUMNS "start end globalPid deviceId streamId correlationId "
enum { START, END, PROCESS, DEVICE, STREAM, CORRELATION, OWN_COLUMNS };

/* By CUPTI's kind of copy. A CUDA array is on the device. */
static const struct copy_kind {
	const char *name;
	enum direction direction;
} copy_kinds[] = {
	{ "[CUDA memcpy]", 0 },
	{ "[CUDA memcpy HtoD]", DIRECTION_TO_DEVICE },
	{ "[CUDA memcpy DtoH]", DIRECTION_TO_HOST },
	{ "[CUDA memcpy HtoA]", DIRECTION_TO_DEVICE },
	{ "[CUDA memcpy AtoH]", DIRECTION_TO_HOST },
	{ "[CUDA memcpy AtoA]", DIRECTION_ON_DEVICE },
	{ "[CUDA memcpy AtoD]", DIRECTION_ON_DEVICE },
	{ "[CUDA memcpy DtoA]", DIRECTION_ON_DEVICE },
	{ "[CUDA memcpy DtoD]", DIRECTION_ON_DEVICE },
	{ "[CUDA memcpy HtoH]", DIRECTION_ON_HOST },
	{ "[CUDA memcpy PtoP]", DIRECTION_ON_DEVICE },
	{ "[Unified Memory Memcpy HtoD]", DIRECTION_TO_DEVICE },
	{ "[Unified Memory Memcpy DtoH]", DIRECTION_TO_HOST },
	{ "[Unified Memory Memcpy DtoD]", DIRECTION_ON_DEVICE },
};

enum { MIGRATION_TO_DEVICE = 11, MIGRATION_TO_HOST, MIGRATION_ON_DEVICE };

/* CUPTI gives work that it could not time, as after a crash, the time 0. */
static void add_work(struct cupti_file *file, sqlite3_stmt *row, uint32_t device, uint32_t region,
                     const struct attributes *attributes)
{
	struct importer *importer = file->importer;
	uint32_t process = cupti_process(file, row_number(row, PROCESS));
	struct gpu_span work = { import_stream(importer, process, device, row_number(row, STREAM),
		                               NULL),
		                 region,
		                 row_number(row, START),
		                 row_number(row, END),
		                 row_number(row, CORRELATION),
		                 import_details(importer, attributes) };

	if (work.end && (work.begin || file->has_global_ids))
		import_work(importer, &work);
	else
		import_lose(importer, 1);
}

static uint64_t shape_at(sqlite3_stmt *row, int column)
{
	return (uint32_t)row_number(row, column) |
	       (uint64_t)(uint16_t)row_number(row, column + 1) << 32 |
	       (uint64_t)(uint16_t)row_number(row, column + 2) << 48;
}

static uint32_t kernel_region(struct cupti_file *file, const char *symbol)
{
	return import_region(file->importer,
	                     (struct region){ *symbol ? name_of_kernel(file->strings.pool, symbol)
	                                              : "[unnamed kernel]",
	                                      .symbol = symbol, .role = REGION_KERNEL });
}

static void read_kernels(struct cupti_file *file, const char *table)
{
	enum { NAME = OWN_COLUMNS, GRID, BLOCK = GRID + 3, COUNTS = BLOCK + 3 };
	static const enum attribute counts[] = { ATTR_REGISTERS, ATTR_STATIC_SHARED,
		                                 ATTR_DYNAMIC_SHARED, ATTR_LOCAL_BYTES };
	struct map regions = { 0 };

	database_each (row, file->database, table,
	               WORK_COLUMNS
	               "demangledName|shortName|name gridX gridY gridZ blockX blockY blockZ "
	               "registersPerThread staticSharedMemory dynamicSharedMemory "
	               "localMemoryPerThread",
	               "") {
		uint32_t device = row_number(row, DEVICE);
		uint32_t multiprocessors = map_get(&file->multiprocessors, device);
		int64_t name = row_number(row, NAME);
		uint64_t grid = shape_at(row, GRID);
		struct attributes attributes;

		if (map_get(&regions, name) == MAP_ABSENT)
			map_put(&regions, name,
			        kernel_region(file, string_at(&file->strings, row, NAME)));
		attributes.present = 0;
		if (grid) {
			attribute_set(&attributes, ATTR_GRID, grid);
			attribute_set(&attributes, ATTR_BLOCK, shape_at(row, BLOCK));
			for (size_t i = 0; i < COUNT_OF(counts); i++)
				attribute_set(&attributes, counts[i],
				              (uint32_t)row_number(row, COUNTS + i));
		}
		if (multiprocessors != MAP_ABSENT)
			attribute_set(&attributes, ATTR_MULTIPROCESSORS, multiprocessors);
		add_work(file, row, device, map_get(&regions, name), &attributes);
	}
	map_free(&regions);
}

/* Unless asked for each node, Nsight Systems times a graph as a whole. */
static void read_graphs(struct cupti_file *file)
{
	database_each (row, file->database, CUPTI_TABLE("GRAPH_TRACE"), WORK_COLUMNS "graphId",
	               "") {
		const char *name = pool_format(file->strings.pool, "[CUDA graph %" PRId64 "]",
		                               row_number(row, OWN_COLUMNS));

		add_work(file, row, row_number(row, DEVICE), kernel_region(file, name),
		         &(struct attributes){ 0 });
	}
}

static void take_bytes(struct attributes *attributes, sqlite3_stmt *row, int column)
{
	if (row_has(row, column))
		attribute_set(attributes, ATTR_BYTES, import_size(row_number(row, column)));
}

static void add_copy(struct cupti_file *file, sqlite3_stmt *row, uint32_t device, uint64_t kind,
                     struct attributes *attributes)
{
	const struct copy_kind *copy = &copy_kinds[kind < COUNT_OF(copy_kinds) ? kind : 0];

	take_bytes(attributes, row, OWN_COLUMNS);
	if (copy->direction)
		attribute_set(attributes, ATTR_DIRECTION, copy->direction);
	if (copy >= &copy_kinds[MIGRATION_TO_DEVICE])
		attribute_set(attributes, ATTR_COPY_ORIGIN, COPY_MIGRATION);
	add_work(file, row, device,
	         import_region(file->importer, (struct region){ copy->name, .role = REGION_COPY }),
	         attributes);
}

static void read_copies(struct cupti_file *file, const char *table)
{
	enum { KIND = OWN_COLUMNS + 1, SOURCE, DESTINATION };

	database_each (row, file->database, table, WORK_COLUMNS "bytes copyKind srcKind dstKind",
	               "") {
		struct attributes attributes;

		attributes.present = 0;
		if (row_number(row, KIND) < MIGRATION_TO_DEVICE &&
		    (row_number_or(row, SOURCE, -1) == file->pageable_kind ||
		     row_number_or(row, DESTINATION, -1) == file->pageable_kind))
			attribute_set(&attributes, ATTR_PAGEABLE, HOST_PAGEABLE);
		add_copy(file, row, row_number(row, DEVICE), row_number(row, KIND), &attributes);
	}
}

/* nvprof's. Its other counters are page faults, whose values are no bytes. */
static void read_migrations(struct cupti_file *file)
{
	enum { KIND = OWN_COLUMNS + 1, SOURCE, DESTINATION };
	enum { TO_DEVICE = 1, TO_HOST };

	database_each (row, file->database, CUPTI_TABLE("UNIFIED_MEMORY_COUNTER"),
	               WORK_COLUMNS "value counterKind srcId dstId", "WHERE c7 IN (1, 2, 8)") {
		int64_t kind = row_number(row, KIND);

		add_copy(file, row, row_number(row, kind == TO_DEVICE ? DESTINATION : SOURCE),
		         kind == TO_DEVICE ? MIGRATION_TO_DEVICE
		         : kind == TO_HOST ? MIGRATION_TO_HOST
		                           : MIGRATION_ON_DEVICE,
		         &(struct attributes){ 0 });
	}
}

static void read_memsets(struct cupti_file *file)
{
	database_each (row, file->database, CUPTI_TABLE("MEMSET"), WORK_COLUMNS "bytes", "") {
		struct attributes attributes = { 0 };

		take_bytes(&attributes, row, OWN_COLUMNS);
		add_work(file, row, row_number(row, DEVICE),
		         import_region(file->importer,
		                       (struct region){ "[CUDA memset]", .role = REGION_MEMSET }),
		         &attributes);
	}
}

void cupti_read_gpu_work(struct cupti_file *file)
{
	read_kernels(file, CUPTI_TABLE("KERNEL"));
	read_kernels(file, CUPTI_TABLE("CONCURRENT_KERNEL"));
	read_kernels(file, CUPTI_TABLE("CDP_KERNEL"));
	read_graphs(file);
	read_copies(file, CUPTI_TABLE("MEMCPY"));
	read_copies(file, CUPTI_TABLE("MEMCPY2"));
	read_migrations(file);
	read_memsets(file);
}
