#include "formats/parallel/sorter.h"

#include <endian.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "formats/base/files.h"
#include "formats/base/order.h"
#include "formats/base/vec.h"

enum {
	BATCH_RECORDS = 8192,
	MERGE_BYTES = 4 << 20, /* read ahead, over all runs */
	WINDOW_MIN = 1 << 10,
	WINDOW_MAX = 32 << 10,
};

/*
 * A packed record has 4 bits for each word, which give the length in bytes of its difference from
 * the record before, and then those differences. Sorted records shrink to about a fifth.
 */
enum { WORDS = sizeof(struct sort_record) / sizeof(uint64_t) };
enum { PACKED_MAX = sizeof(uint32_t) + sizeof(struct sort_record) };

struct sort_batch {
	struct sorter *sorter;
	size_t count;
	struct sort_record records[BATCH_RECORDS];
};

/* Sorted records: `first`, the packed ones in `window`, and `unread` bytes in the scratch file. */
struct run {
	struct sort_record first;
	uint8_t *window, *next, *end;
	uint64_t offset, unread;
};

struct sorter {
	pthread_mutex_t lock;
	VEC(struct sort_batch *) idle;
	VEC(struct run) runs;
	VEC(struct run *) heap;
	const char *folder; /* of the scratch file; NULL for the usual one */
	int fd, failure;
	uint64_t file_size;
	size_t window_size;
	bool merging;
};

struct sorter *sorter_new(void)
{
	struct sorter *sorter = mem_zeroed(1, sizeof(*sorter));

	pthread_mutex_init(&sorter->lock, NULL);
	sorter->fd = -1;
	return sorter;
}

void sorter_free(struct sorter *sorter)
{
	vec_each (batch, &sorter->idle)
		free(*batch);
	vec_each (run, &sorter->runs)
		free(run->window);
	if (sorter->fd >= 0)
		close(sorter->fd);
	vec_free(&sorter->idle);
	vec_free(&sorter->runs);
	vec_free(&sorter->heap);
	pthread_mutex_destroy(&sorter->lock);
	free(sorter);
}

struct sort_batch *sorter_borrow(struct sorter *sorter)
{
	struct sort_batch *batch = NULL;

	pthread_mutex_lock(&sorter->lock);
	if (sorter->idle.count)
		batch = sorter->idle.items[--sorter->idle.count];
	pthread_mutex_unlock(&sorter->lock);
	if (!batch) {
		batch = mem_resize(NULL, 1, sizeof(*batch));
		batch->sorter = sorter;
		batch->count = 0;
	}
	return batch;
}

void sorter_give_back(struct sort_batch *batch)
{
	struct sorter *sorter = batch->sorter;

	pthread_mutex_lock(&sorter->lock);
	vec_push(&sorter->idle, batch);
	pthread_mutex_unlock(&sorter->lock);
}

static inline bool precedes(const struct sort_record *a, const struct sort_record *b)
{
	for (size_t i = 0; i < COUNT_OF(a->key); i++)
		if (a->key[i] != b->key[i])
			return a->key[i] < b->key[i];
	return false;
}

static void merge(const struct sort_record *records, const uint16_t *from, size_t middle,
                  size_t count, uint16_t *to)
{
	size_t left = 0, right = middle;

	if (right < count && precedes(&records[from[right]], &records[from[right - 1]]))
		while (left < middle && right < count)
			*to++ = precedes(&records[from[right]], &records[from[left]])
			                ? from[right++]
			                : from[left++];
	while (left < middle)
		*to++ = from[left++];
	while (right < count)
		*to++ = from[right++];
}

static inline uint64_t *word_of(struct sort_record *record, size_t index)
{
	return index < WORDS / 2 ? &record->key[index] : &record->value[index - WORDS / 2];
}

/* May touch PACKED_MAX bytes, as may unpack(). Returns the end. */
static uint8_t *pack(uint8_t *packed, struct sort_record *record, struct sort_record *previous)
{
	uint8_t *at = packed + sizeof(uint32_t);
	uint32_t lengths = 0;

#pragma GCC unroll 8
	for (size_t i = 0; i < WORDS; i++) {
		uint64_t change = *word_of(record, i) - *word_of(previous, i);
		uint64_t folded = change << 1 ^ -(change >> 63), bytes = htole64(folded);
		uint32_t length = (63 - __builtin_clzll(folded | 1)) / 8 + 1;

		if (!change)
			continue;
		memcpy(at, &bytes, sizeof(bytes));
		at += length;
		lengths |= length << 4 * i;
	}
	memcpy(packed, &lengths, sizeof(lengths));
	return at;
}

/* Turns `record` into the one after it. Returns the end. */
static uint8_t *unpack(uint8_t *packed, struct sort_record *record)
{
	uint32_t lengths;

	memcpy(&lengths, packed, sizeof(lengths));
	packed += sizeof(lengths);
#pragma GCC unroll 8
	for (size_t i = 0; i < WORDS; i++) {
		unsigned length = lengths >> 4 * i & 15;
		uint64_t folded;

		if (!length)
			continue;
		memcpy(&folded, packed, sizeof(folded));
		folded = le64toh(folded) & UINT64_MAX >> (64 - 8 * length);
		*word_of(record, i) += folded >> 1 ^ -(folded & 1);
		packed += length;
	}
	return packed;
}

/* Empties the batch into a run that is all in memory. Unlike qsort, it compares without a call. */
static struct run take_sorted(struct sort_batch *batch)
{
	size_t count = batch->count;
	struct run run = { .window = mem_resize(NULL, count + 1, PACKED_MAX) };
	struct sort_record *previous = &run.first;
	uint16_t order[2][BATCH_RECORDS], starts[BATCH_RECORDS + 2];
	size_t stretches = 0;
	int side = 0;

	/* Records mostly come in order, so the merging starts from the stretches that are. */
	for (size_t i = 0; i < count; i++) {
		order[0][i] = i;
		if (!i || precedes(&batch->records[i], &batch->records[i - 1]))
			starts[stretches++] = i;
	}
	for (; stretches > 1; stretches = (stretches + 1) / 2, side = !side) {
		starts[stretches] = starts[stretches + 1] = count;
		for (size_t i = 0; i < stretches; i += 2) {
			merge(batch->records, order[side] + starts[i], starts[i + 1] - starts[i],
			      starts[i + 2] - starts[i], order[!side] + starts[i]);
			starts[i / 2] = starts[i];
		}
	}
	run.next = run.end = run.window;
	for (size_t i = 0; i < count; i++) {
		run.end = pack(run.end, &batch->records[order[side][i]], previous);
		previous = &batch->records[order[side][i]];
	}
	batch->count = 0;
	return run;
}

static void spill(struct sort_batch *batch)
{
	struct sorter *sorter = batch->sorter;
	struct run sorted = take_sorted(batch);
	size_t size = sorted.end - sorted.window;

	pthread_mutex_lock(&sorter->lock);
	if (!sorter->failure && sorter->fd < 0)
		sorter->failure = scratch_open_in(sorter->folder ?: scratch_folder(), &sorter->fd);
	if (!sorter->failure)
		sorter->failure = file_write_all(sorter->fd, sorted.window, size);
	if (!sorter->failure)
		vec_push(&sorter->runs,
		         (struct run){ .offset = sorter->file_size, .unread = size });
	sorter->file_size += size;
	pthread_mutex_unlock(&sorter->lock);
	free(sorted.window);
}

void sorter_add(struct sort_batch *batch, const struct sort_record *record)
{
	batch->records[batch->count++] = *record;
	if (batch->count == BATCH_RECORDS)
		spill(batch);
}

static bool refill(struct sorter *sorter, struct run *run)
{
	size_t left = run->end - run->next, size = MIN(run->unread, sorter->window_size - left);

	if (run->window)
		memmove(run->window, run->next, left);
	else
		run->window = mem_resize(NULL, size + PACKED_MAX, 1);
	if (!sorter->failure)
		sorter->failure = file_read_at(sorter->fd, run->window + left, size, run->offset);
	run->next = run->window;
	run->end = run->window + left + size;
	run->offset += size;
	run->unread -= size;
	return !sorter->failure;
}

/* Moves on to the run's next record. False if there is none. */
static bool advance(struct sorter *sorter, struct run *run)
{
	if (run->end - run->next < PACKED_MAX && run->unread && !refill(sorter, run))
		return false;
	if (run->next == run->end)
		return false;
	run->next = unpack(run->next, &run->first);
	return true;
}

static void sift_down(struct sorter *sorter, size_t parent)
{
	struct run **heap = sorter->heap.items, *moved = heap[parent];

	for (size_t child; (child = 2 * parent + 1) < sorter->heap.count; parent = child) {
		if (child + 1 < sorter->heap.count &&
		    precedes(&heap[child + 1]->first, &heap[child]->first))
			child++;
		if (!precedes(&heap[child]->first, &moved->first))
			break;
		heap[parent] = heap[child];
	}
	heap[parent] = moved;
}

static void start_merging(struct sorter *sorter)
{
	sorter->merging = true;
	sorter->window_size =
		MIN(MAX(MERGE_BYTES / (sorter->runs.count + 1), WINDOW_MIN), WINDOW_MAX);
	vec_each (batch, &sorter->idle) {
		vec_push(&sorter->runs, take_sorted(*batch));
		free(*batch);
	}
	sorter->idle.count = 0;
	vec_each (run, &sorter->runs)
		if (advance(sorter, run))
			vec_push(&sorter->heap, run);
	for (size_t i = sorter->heap.count / 2; i-- > 0;)
		sift_down(sorter, i);
}

const struct sort_record *sorter_next(struct sorter *sorter)
{
	if (!sorter->merging) {
		start_merging(sorter);
	} else if (sorter->heap.count) {
		if (!advance(sorter, sorter->heap.items[0]))
			sorter->heap.items[0] = sorter->heap.items[--sorter->heap.count];
		sift_down(sorter, 0);
	}
	return sorter->heap.count ? &sorter->heap.items[0]->first : NULL;
}

void sort_queue_add(struct sort_queue *queue, const struct sort_record *record)
{
	if (!queue->sorter) {
		queue->sorter = sorter_new();
		queue->sorter->folder = queue->folder;
		queue->batch = sorter_borrow(queue->sorter);
	}
	sorter_add(queue->batch, record);
}

static void end_adding(struct sort_queue *queue)
{
	if (queue->batch)
		sorter_give_back(queue->batch);
	queue->batch = NULL;
}

const struct sort_record *sort_queue_next(struct sort_queue *queue)
{
	end_adding(queue);
	return queue->sorter ? sorter_next(queue->sorter) : NULL;
}

int sort_queue_close(struct sort_queue *queue, struct error *error)
{
	int status;

	if (!queue->sorter)
		return 0;
	end_adding(queue);
	status = error ? sorter_check(queue->sorter, error) : 0;
	sorter_free(queue->sorter);
	queue->sorter = NULL;
	return status;
}

/* A batch that is not full is the last. */
static void send_all(struct sorter *sorter, struct mpi_job *mpi)
{
	struct sort_record *records = mem_resize(NULL, BATCH_RECORDS, sizeof(*records));
	const struct sort_record *record;
	size_t count;

	do {
		for (count = 0; count < BATCH_RECORDS && (record = sorter_next(sorter)); count++)
			records[count] = *record;
		mpi_job_send(mpi, records, count * sizeof(*records));
	} while (count == BATCH_RECORDS);
	mpi_job_send(mpi, &sorter->failure, sizeof(sorter->failure));
	free(records);
}

static void receive_all(struct sorter *sorter, struct mpi_job *mpi, unsigned peer)
{
	struct sort_batch *batch = sorter_borrow(sorter);
	size_t size;
	int *failure;

	do {
		struct sort_record *records = mpi_job_receive(mpi, peer, &size);

		for (size_t i = 0; i < size / sizeof(*records); i++)
			sorter_add(batch, &records[i]);
		free(records);
	} while (size == sizeof(batch->records));
	sorter_give_back(batch);
	failure = mpi_job_receive(mpi, peer, &size);
	if (!sorter->failure)
		sorter->failure = *failure;
	free(failure);
}

void sorter_gather(struct sorter *sorter, struct mpi_job *mpi)
{
	if (!mpi_job_is_root(mpi))
		send_all(sorter, mpi);
	for (unsigned peer = 1; mpi_job_is_root(mpi) && peer < mpi_job_size(mpi); peer++)
		receive_all(sorter, mpi, peer);
}

int sorter_check(const struct sorter *sorter, struct error *error)
{
	if (sorter->failure && sorter->folder)
		return error_set(error, "cannot use a scratch file in %s: %s", sorter->folder,
		                 strerror(sorter->failure));
	return sorter->failure ? scratch_error(sorter->failure, error) : 0;
}
