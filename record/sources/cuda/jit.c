#include "record/sources/cuda/jit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A file of the cache is FOLDER/x/y/HASH. */
enum { CACHE_DEPTH = 3, FACT_SIZE = 400 };

static void add_time(struct thread *thread, const char *key, uint64_t time)
{
	char fact[FACT_SIZE];

	snprintf(fact, sizeof(fact), "%s+=%" PRIu64, key, time);
	agent_note(thread, SPOOL_NOTE_FACT, MEASURE_GPU, fact);
}

static void note_folder(struct thread *thread, const char *file)
{
	char fact[FACT_SIZE], *slash;

	snprintf(fact, sizeof(fact), "jit_cache=%s", file);
	for (int i = 0; i < CACHE_DEPTH && (slash = strrchr(fact, '/')); i++)
		*slash = '\0';
	agent_note(thread, SPOOL_NOTE_FACT, MEASURE_GPU, fact);
}

/* The variable that would explain a result that is not kept. */
static void note_setting(struct thread *thread)
{
	const char *disable = getenv("CUDA_CACHE_DISABLE");

	if (disable && *disable == '1')
		agent_note(thread, SPOOL_NOTE_FACT, MEASURE_GPU, "jit_setting=CUDA_CACHE_DISABLE");
	else if (getenv("CUDA_CACHE_MAXSIZE"))
		agent_note(thread, SPOOL_NOTE_FACT, MEASURE_GPU, "jit_setting=CUDA_CACHE_MAXSIZE");
}

/* CUPTI also reports the storing of a result for which the cache has no room. */
static bool is_kept(const struct jit_record *record)
{
	return record->cache_file && access(record->cache_file, F_OK) == 0;
}

/* The record of storing a result follows that of compiling it. */
void jit_take(struct thread *thread, const struct jit_record *record)
{
	static uint64_t latest;

	if (record->operation == JIT_COMPILE && record->start && record->end > record->start) {
		__atomic_store_n(&latest, record->end - record->start, __ATOMIC_RELAXED);
		add_time(thread, "jit_s", record->end - record->start);
		add_time(thread, "jit_cached_s", 0);
		note_setting(thread);
	} else if (record->operation == JIT_CACHE_STORE && is_kept(record)) {
		add_time(thread, "jit_cached_s", __atomic_exchange_n(&latest, 0, __ATOMIC_RELAXED));
		note_folder(thread, record->cache_file);
	}
}
