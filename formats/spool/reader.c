/* Opens a spool: checks the header, finds the chunks, and collects the definitions. */
#include "formats/spool/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "formats/base/files.h"
#include "formats/base/order.h"

#define CHUNK_MAX (64u << 20)
#define RANKS_MAX (1u << 24)
#define TIME_MAX (UINT64_C(1) << 62)

#define TERMINATE(text) ((text)[sizeof(text) - 1] = '\0')

static void forget_absurd_rank(uint32_t *rank, uint32_t *ranks)
{
	if (*ranks > RANKS_MAX)
		*ranks = 0;
	if (*rank >= (*ranks ? *ranks : RANKS_MAX)) {
		*rank = SPOOL_NO_RANK;
		*ranks = 0;
	}
}

int spool_read_header(int fd, const char *path, struct spool_header *header, struct error *error)
{
	ssize_t size = pread(fd, header, sizeof(*header), 0);

	if (size < 0)
		return error_set(error, "cannot read %s: %s", path, strerror(errno));
	if (size != sizeof(*header) ||
	    memcmp(header->magic, SPOOL_MAGIC, sizeof(header->magic)) != 0)
		return error_set(error, "%s has no spool header", path);
	if (!header->version || header->version > SPOOL_VERSION)
		return error_set(error,
		                 "%s is a spool of version %u, not 1 to %d; finalise it with the "
		                 "accrecord that wrote it",
		                 path, header->version, SPOOL_VERSION);
	if (header->state > SPOOL_REPLACED || header->begin > TIME_MAX || header->alive > TIME_MAX)
		return error_set(error, "the header of %s is damaged", path);
	header->alive = MAX(header->alive, header->begin);
	forget_absurd_rank(&header->rank, &header->ranks);
	forget_absurd_rank(&header->mpi_rank, &header->mpi_ranks);
	TERMINATE(header->host);
	TERMINATE(header->boot_id);
	TERMINATE(header->program);
	TERMINATE(header->command);
	return 0;
}

static bool is_chunk(const struct spool_chunk *chunk)
{
	return chunk->magic == SPOOL_CHUNK_MAGIC && chunk->size % SPOOL_PAGE == 0 &&
	       chunk->size <= CHUNK_MAX && chunk->used >= sizeof(*chunk) &&
	       chunk->used <= chunk->size;
}

static int compare_extents(const void *left, const void *right)
{
	const struct spool_extent *a = left, *b = right;

	return a->stream != b->stream ? ORDER(a->stream, b->stream) : ORDER(a->offset, b->offset);
}

static void find_extents(struct spool *spool)
{
	struct spool_chunk chunk;
	uint64_t offset = SPOOL_PAGE;

	while (pread(spool->fd, &chunk, sizeof(chunk), (off_t)offset) == sizeof(chunk)) {
		if (!is_chunk(&chunk)) {
			spool->damaged += chunk.magic != 0;
			offset += SPOOL_PAGE;
			continue;
		}
		vec_push(&spool->extents,
		         (struct spool_extent){ offset + sizeof(chunk), chunk.used - sizeof(chunk),
		                                chunk.stream, UINT32_MAX });
		offset += chunk.size;
	}
	vec_sort(&spool->extents, compare_extents);
}

static void collect_thread_record(struct spool *spool, struct map *thread_ids, const void *record)
{
	const struct spool_record *head = record;
	const struct spool_thread_begin *begin = record;
	const struct spool_thread_end *end = record;
	uint32_t index = map_index(thread_ids, head->id, &spool->threads,
	                           (struct spool_thread){ .id = head->id });
	struct spool_thread *thread = &spool->threads.items[index];

	if (head->type == SPOOL_THREAD_BEGIN) {
		thread->began = true;
		thread->begin = MAX(begin->time, spool->header.begin);
		thread->role = begin->role;
	} else if (head->type == SPOOL_THREAD_END) {
		thread->ended = true;
		thread->end = end->time;
		memcpy(thread->name, end->name, sizeof(thread->name) - 1);
	} else if (head->type == SPOOL_SIGHTING) {
		vec_push(&thread->sightings, *(const struct spool_sighting *)record);
	} else {
		vec_push(&thread->watched, *(const struct spool_sample *)record);
	}
}

static void collect_definition(struct spool *spool, const void *record)
{
	const struct spool_record *head = record;

	switch (head->type) {
	case SPOOL_NAME:
		map_put(&spool->name_ids, head->id,
		        pool_id(&spool->texts, ((const struct spool_name *)record)->text));
		break;
	case SPOOL_MODULE:
		map_put(&spool->module_ids, head->id, spool->modules.count);
		vec_push(&spool->modules, memcpy(mem_zeroed(1, head->size), record, head->size));
		break;
	case SPOOL_PATH:
		map_put(&spool->path_ids, head->id, spool->paths.count);
		vec_push(&spool->paths, *(const struct spool_path *)record);
		break;
	case SPOOL_REGION:
		map_put(&spool->region_ids, head->id, spool->regions.count);
		vec_push(&spool->regions, *(const struct spool_region *)record);
		break;
	default:
		break;
	}
}

static void collect(struct spool *spool, struct map *thread_ids, uint32_t stream,
                    const struct spool_record *head)
{
	const uint32_t events = SPOOL_TYPE_BIT(SPOOL_SAMPLE) | SPOOL_TYPE_BIT(SPOOL_ENTER) |
	                        SPOOL_TYPE_BIT(SPOOL_LEAVE) | SPOOL_TYPE_BIT(SPOOL_THREAD_BEGIN) |
	                        SPOOL_TYPE_BIT(SPOOL_THREAD_END);

	spool->counts[head->type]++;
	if (head->type == SPOOL_SIGHTING)
		collect_thread_record(spool, thread_ids, head);
	if (!(events & SPOOL_TYPE_BIT(head->type))) {
		collect_definition(spool, head);
		return;
	}
	spool->end = MAX(spool->end, *(const uint64_t *)(head + 1));
	if (head->type == SPOOL_THREAD_BEGIN || head->type == SPOOL_THREAD_END ||
	    (head->type == SPOOL_SAMPLE && head->id != stream))
		collect_thread_record(spool, thread_ids, head);
}

static void survey(struct spool *spool)
{
	struct spool_cursor cursor = spool_cursor_open(spool, SPOOL_ANY_STREAM, UINT32_MAX);
	struct map thread_ids = { 0 };

	for (size_t i = 0; i < spool->extents.count; i++) {
		struct spool_extent *extent = &spool->extents.items[i];
		const struct spool_record *head;
		uint32_t types = 0;

		cursor.extent_end = i + 1;
		while ((head = spool_next(&cursor))) {
			types |= SPOOL_TYPE_BIT(head->type);
			collect(spool, &thread_ids, extent->stream, head);
		}
		extent->types = types;
	}
	spool->damaged += cursor.damaged;
	spool_cursor_close(&cursor);
	map_free(&thread_ids);
}

int spool_compare_samples(const void *left, const void *right)
{
	const struct spool_sample *a = left, *b = right;

	return ORDER((uint32_t)a->sequence, (uint32_t)b->sequence);
}

static int compare_threads(const void *left, const void *right)
{
	const struct spool_thread *a = left, *b = right;
	int main_first = ORDER(a->role != SPOOL_THREAD_MAIN, b->role != SPOOL_THREAD_MAIN);

	return main_first ?: ORDER(a->begin, b->begin) ?: ORDER(a->id, b->id);
}

static void free_thread(struct spool_thread *thread)
{
	vec_free(&thread->watched);
	vec_free(&thread->sightings);
}

static void settle_threads(struct spool *spool)
{
	size_t kept = 0;

	vec_each (thread, &spool->threads) {
		if (!thread->began) {
			free_thread(thread);
			continue;
		}
		thread->end = thread->ended ? MAX(thread->end, thread->begin) : spool->end;
		vec_sort(&thread->watched, spool_compare_samples);
		spool->threads.items[kept++] = *thread;
	}
	spool->threads.count = kept;
	vec_sort(&spool->threads, compare_threads);
}

static struct spool *load(int fd, const struct spool_header *header)
{
	struct spool *spool = mem_zeroed(1, sizeof(*spool));

	spool->fd = fd;
	spool->header = *header;
	spool->end = header->alive;
	find_extents(spool);
	survey(spool);
	settle_threads(spool);
	return spool;
}

static int unfold(struct spool **spool, const char *path, struct error *error)
{
	uint64_t counts[SPOOL_TYPE_LIMIT] = { 0 };
	struct spool *summary = *spool;
	int fd, cause = totals_unfold(summary, &fd, counts);

	if (!cause) {
		*spool = load(fd, &summary->header);
		(*spool)->damaged += summary->damaged;
		for (int type = 0; type < SPOOL_TYPE_LIMIT; type++)
			(*spool)->counts[type] = MAX((*spool)->counts[type], counts[type]);
	}
	spool_close(summary);
	if (cause)
		return error_set(error, "cannot unfold the totals of %s in %s: %s; set TMPDIR",
		                 path, scratch_folder(), strerror(cause));
	return 0;
}

int spool_open(const char *path, struct spool **out, struct error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct spool_header header;

	if (fd < 0)
		return error_set(error, "cannot read %s: %s", path, strerror(errno));
	if (spool_read_header(fd, path, &header, error)) {
		close(fd);
		return -1;
	}
	*out = load(fd, &header);
	return header.summary ? unfold(out, path, error) : 0;
}

void spool_close(struct spool *spool)
{
	if (!spool)
		return;
	vec_each (thread, &spool->threads)
		free_thread(thread);
	vec_each (module, &spool->modules)
		free(*module);
	vec_free(&spool->extents);
	vec_free(&spool->threads);
	vec_free(&spool->modules);
	vec_free(&spool->paths);
	vec_free(&spool->regions);
	pool_free(&spool->texts);
	map_free(&spool->name_ids);
	map_free(&spool->module_ids);
	map_free(&spool->path_ids);
	map_free(&spool->region_ids);
	close(spool->fd);
	free(spool);
}
