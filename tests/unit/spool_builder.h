/* Writes spools by hand. Times are nanoseconds since the process began. */
#ifndef ACCPROF_TESTS_SPOOL_BUILDER_H
#define ACCPROF_TESTS_SPOOL_BUILDER_H

#include "formats/base/vec.h"
#include "formats/spool/spool.h"

#define MS UINT64_C(1000000)
#define BUILT_BEGIN (5000 * MS) /* on the spool's own clock */
#define MAIN_THREAD 1
#define WATCHER 99

struct spool_builder {
	struct spool_header header;
	VEC(uint8_t) chunks;
	size_t chunk;    /* where the current one starts */
	uint32_t stream; /* to which records go */
	uint32_t last_id;
};

/* A process of the test's own executable that exits after `life`, and its main thread. */
struct spool_builder builder_new(uint64_t life);
/* Writes TRACE/spool/NAME.spool and frees the builder. */
void builder_save(struct spool_builder *builder, const char *trace, const char *name);

void *builder_record(struct spool_builder *builder, enum spool_type type, uint32_t id, size_t size);

/* Each of these returns the new id. */
uint32_t builder_name(struct spool_builder *builder, const char *text);
uint32_t builder_region(struct spool_builder *builder, enum region_role role, const char *name);
uint32_t builder_directive(struct spool_builder *builder, enum paradigm paradigm);
uint32_t builder_claimed_directive(struct spool_builder *builder, const char *file, uint32_t line);
/* A frame at the first instruction of a function of this process. */
uint32_t builder_frame(struct spool_builder *builder, uint32_t parent, const void *function);
/* SPOOL_FORKED and its like. */
uint32_t builder_mark(struct spool_builder *builder, uint32_t parent, uint32_t mark);
/* MPI_COMM_WORLD, in which this process has that rank. */
uint32_t builder_world(struct spool_builder *builder, uint32_t rank, uint32_t ranks);

/* Begins a thread, and sends further records to its stream. */
void builder_thread(struct spool_builder *builder, uint32_t id, uint64_t time);
void builder_thread_end(struct spool_builder *builder, uint32_t id, uint64_t time);
struct spool_sample *builder_sample(struct spool_builder *builder, uint64_t time, uint32_t path,
                                    struct weights weights);
void builder_enter(struct spool_builder *builder, uint64_t time, uint32_t region, uint32_t path,
                   const struct attributes *attributes);
void builder_leave(struct spool_builder *builder, uint64_t time, uint32_t region);
void builder_switch(struct spool_builder *builder, uint64_t time, bool on);
void builder_note(struct spool_builder *builder, uint64_t time, enum spool_note_kind kind,
                  enum measure measure, const char *text);
void builder_message(struct spool_builder *builder, uint64_t time, struct message message);
struct spool_gpu_work *builder_work(struct spool_builder *builder, uint32_t region, uint64_t begin,
                                    uint64_t end, const struct attributes *attributes);

/* A set with one attribute, which lasts until the next call. */
struct attributes *just(enum attribute key, uint64_t value);

/* cmocka fixtures: the test runs in a new, empty directory. */
int enter_scratch(void **state);
int leave_scratch(void **state);
#define in_scratch(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

#endif
