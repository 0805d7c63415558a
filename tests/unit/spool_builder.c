#include "tests/unit/spool_builder.h"

#include <dlfcn.h>
#include <ftw.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/base/files.h"
#include "tests/unit/unit.h"

#define DATE (UINT64_C(1700000000000) * MS)

struct spool_builder builder_new(uint64_t life)
{
	struct spool_builder builder = {
		.header = { .version = SPOOL_VERSION,
		            .state = SPOOL_EXITED,
		            .pid = 100,
		            .rank = SPOOL_NO_RANK,
		            .mpi_rank = SPOOL_NO_RANK,
		            .begin = BUILT_BEGIN,
		            .alive = BUILT_BEGIN + life,
		            .sample_period = 4 * MS,
		            .first_clocks = { BUILT_BEGIN, DATE },
		            .last_clocks = { BUILT_BEGIN + life, DATE + life },
		            .host = "node",
		            .boot_id = "first boot",
		            .program = "/home/app",
		            .command = "./app 1" },
	};

	memcpy(builder.header.magic, SPOOL_MAGIC, sizeof(builder.header.magic));
	builder_thread(&builder, MAIN_THREAD, 0);
	return builder;
}

void builder_save(struct spool_builder *builder, const char *trace, const char *name)
{
	char *folder = mem_format("%s/" SPOOL_FOLDER, trace);
	char *path = mem_format("%s/%s" SPOOL_SUFFIX, folder, name);
	char page[SPOOL_PAGE] = { 0 };
	FILE *file;

	mkdir(trace, 0777);
	mkdir(folder, 0777);
	file = fopen(path, "w");
	assert_non_null(file);
	memcpy(page, &builder->header, sizeof(builder->header));
	fwrite(page, 1, sizeof(page), file);
	fwrite(builder->chunks.items, 1, builder->chunks.count, file);
	assert_int_equal(fclose(file), 0);
	vec_free(&builder->chunks);
	free(path);
	free(folder);
}

static struct spool_chunk *chunk_with_room(struct spool_builder *builder, size_t size)
{
	struct spool_chunk *chunk =
		builder->chunks.count ? (void *)(builder->chunks.items + builder->chunk) : NULL;

	if (chunk && chunk->stream == builder->stream && chunk->used + size <= chunk->size)
		return chunk;
	builder->chunk = builder->chunks.count;
	vec_extend(&builder->chunks, builder->chunk + SPOOL_PAGE);
	chunk = (void *)(builder->chunks.items + builder->chunk);
	*chunk = (struct spool_chunk){ SPOOL_CHUNK_MAGIC, builder->stream, SPOOL_PAGE,
		                       sizeof(*chunk) };
	return chunk;
}

void *builder_record(struct spool_builder *builder, enum spool_type type, uint32_t id, size_t size)
{
	struct spool_chunk *chunk = chunk_with_room(builder, roundup(size, 8));
	struct spool_record *head = (void *)((char *)chunk + chunk->used);

	*head = (struct spool_record){ type, roundup(size, 8), id };
	chunk->used += head->size;
	return head;
}

static void *with_text(struct spool_builder *builder, enum spool_type type, uint32_t id,
                       size_t offset, const char *text)
{
	char *record = builder_record(builder, type, id, offset + strlen(text) + 1);

	memcpy(record + offset, text, strlen(text) + 1);
	return record;
}

static void *with_attributes(struct spool_builder *builder, enum spool_type type, uint32_t id,
                             size_t size, const struct attributes *attributes)
{
	size_t count = attributes ? 1 + __builtin_popcountll(attributes->present) : 0;
	char *record = builder_record(builder, type, id, size + count * sizeof(uint64_t));
	uint64_t *word = (uint64_t *)(record + size);

	if (attributes)
		*word++ = attributes->present;
	for (int key = 0; key < ATTR_COUNT; key++)
		if (attribute_has(attributes, key))
			*word++ = attributes->values[key];
	return record;
}

uint32_t builder_name(struct spool_builder *builder, const char *text)
{
	with_text(builder, SPOOL_NAME, ++builder->last_id, offsetof(struct spool_name, text), text);
	return builder->last_id;
}

static uint32_t define_region(struct spool_builder *builder, struct spool_region definition)
{
	struct spool_region *record =
		builder_record(builder, SPOOL_REGION, ++builder->last_id, sizeof(*record));

	definition.head = record->head;
	*record = definition;
	return builder->last_id;
}

uint32_t builder_region(struct spool_builder *builder, enum region_role role, const char *name)
{
	return define_region(builder, (struct spool_region){
					      .role = role,
					      .name = name ? builder_name(builder, name) : 0,
				      });
}

uint32_t builder_directive(struct spool_builder *builder, enum paradigm paradigm)
{
	return define_region(builder,
	                     (struct spool_region){ .role = REGION_COMPUTE, .paradigm = paradigm });
}

uint32_t builder_claimed_directive(struct spool_builder *builder, const char *file, uint32_t line)
{
	return define_region(builder, (struct spool_region){ .role = REGION_COMPUTE,
	                                                     .file = builder_name(builder, file),
	                                                     .line = line });
}

static uint32_t define_path(struct spool_builder *builder, uint32_t parent, uint32_t module,
                            uint64_t address)
{
	struct spool_path *record =
		builder_record(builder, SPOOL_PATH, ++builder->last_id, sizeof(*record));

	*record = (struct spool_path){ record->head, parent, module, address };
	return builder->last_id;
}

uint32_t builder_frame(struct spool_builder *builder, uint32_t parent, const void *function)
{
	struct spool_module *module;
	struct link_map *object;
	Dl_info ignored;
	char *path;

	assert_true(dladdr1(function, &ignored, (void **)&object, RTLD_DL_LINKMAP));
	path = realpath(*object->l_name ? object->l_name : "/proc/self/exe", NULL);
	module = with_text(builder, SPOOL_MODULE, ++builder->last_id,
	                   offsetof(struct spool_module, path), path);
	free(path);
	module->is_program = !*object->l_name;
	module->bias = module->start = object->l_addr;
	module->end = module->is_program ? (uintptr_t)sbrk(0) : module->start;
	return define_path(builder, parent, module->head.id, (uintptr_t)function - object->l_addr);
}

uint32_t builder_mark(struct spool_builder *builder, uint32_t parent, uint32_t mark)
{
	return define_path(builder, parent, mark, 0);
}

uint32_t builder_world(struct spool_builder *builder, uint32_t rank, uint32_t ranks)
{
	uint32_t name = builder_name(builder, "MPI_COMM_WORLD");
	struct spool_communicator *record =
		builder_record(builder, SPOOL_COMMUNICATOR, ++builder->last_id,
	                       sizeof(*record) + sizeof(record->runs[0]));

	record->key = 1;
	record->name = name;
	record->run_count = 1;
	record->runs[0] = (struct spool_rank_run){ 0, 1, (int32_t)ranks };
	builder->header.pid += rank;
	builder->header.rank = builder->header.mpi_rank = rank;
	builder->header.ranks = builder->header.mpi_ranks = ranks;
	return builder->last_id;
}

void builder_thread(struct spool_builder *builder, uint32_t id, uint64_t time)
{
	struct spool_thread_begin *record;

	builder->stream = id;
	record = builder_record(builder, SPOOL_THREAD_BEGIN, id, sizeof(*record));
	record->time = BUILT_BEGIN + time;
	record->role = id == MAIN_THREAD ? SPOOL_THREAD_MAIN : SPOOL_THREAD_CREATED;
}

void builder_thread_end(struct spool_builder *builder, uint32_t id, uint64_t time)
{
	struct spool_thread_end *record =
		builder_record(builder, SPOOL_THREAD_END, id, sizeof(*record));

	record->time = BUILT_BEGIN + time;
}

struct spool_sample *builder_sample(struct spool_builder *builder, uint64_t time, uint32_t path,
                                    struct weights weights)
{
	struct spool_sample *record =
		builder_record(builder, SPOOL_SAMPLE, builder->stream, sizeof(*record));

	*record = (struct spool_sample){ .head = record->head,
		                         .time = BUILT_BEGIN + time,
		                         .path = path,
		                         .sequence = time / MS,
		                         .weights = weights };
	return record;
}

void builder_enter(struct spool_builder *builder, uint64_t time, uint32_t region, uint32_t path,
                   const struct attributes *attributes)
{
	struct spool_enter *record =
		with_attributes(builder, SPOOL_ENTER, region, sizeof(*record), attributes);

	record->time = BUILT_BEGIN + time;
	record->path = path;
}

void builder_leave(struct spool_builder *builder, uint64_t time, uint32_t region)
{
	struct spool_leave *record = builder_record(builder, SPOOL_LEAVE, region, sizeof(*record));

	record->time = BUILT_BEGIN + time;
}

void builder_switch(struct spool_builder *builder, uint64_t time, bool on)
{
	struct spool_switch *record = builder_record(builder, SPOOL_SWITCH, on, sizeof(*record));

	record->time = BUILT_BEGIN + time;
}

void builder_note(struct spool_builder *builder, uint64_t time, enum spool_note_kind kind,
                  enum measure measure, const char *text)
{
	struct spool_note *record =
		with_text(builder, SPOOL_NOTE, kind, offsetof(struct spool_note, text), text);

	record->time = BUILT_BEGIN + time;
	record->measure = measure;
}

void builder_message(struct spool_builder *builder, uint64_t time, struct message message)
{
	struct spool_message *record = builder_record(builder, SPOOL_MESSAGE, 0, sizeof(*record));

	record->time = BUILT_BEGIN + time;
	record->message = message;
}

struct spool_gpu_work *builder_work(struct spool_builder *builder, uint32_t region, uint64_t begin,
                                    uint64_t end, const struct attributes *attributes)
{
	struct spool_gpu_work *record =
		with_attributes(builder, SPOOL_GPU_WORK, region, sizeof(*record), attributes);

	record->begin = BUILT_BEGIN + begin;
	record->end = BUILT_BEGIN + end;
	record->stream = 7;
	return record;
}

struct attributes *just(enum attribute key, uint64_t value)
{
	static struct attributes attributes;

	attributes.present = 0;
	attribute_set(&attributes, key, value);
	return &attributes;
}

int enter_scratch(void **state)
{
	*state = mem_format("%s/accprof-test-XXXXXX", scratch_folder());
	return mkdtemp(*state) ? chdir(*state) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	return remove(path);
}

int leave_scratch(void **state)
{
	int status = chdir("/") || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);

	free(*state);
	return status;
}
