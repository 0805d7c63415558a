#include "formats/input/interval_file.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "formats/base/files.h"
#include "formats/base/search.h"

void interval_collect(struct interval_collection *collection, uint64_t begin, uint64_t end)
{
	if (!collection->sorter) {
		collection->sorter = sorter_new();
		collection->batch = sorter_borrow(collection->sorter);
	}
	sorter_add(collection->batch, &(struct sort_record){ .key = { begin, end } });
}

static void append(struct interval_file *file, const struct stored_interval *block, size_t count)
{
	int failure = file->fd < 0 ? scratch_open(&file->fd) : 0;

	failure = failure ?: file_write_all(file->fd, block, count * sizeof(*block));
	if (failure)
		file->failure = failure;
	file->count += count;
}

static void append_merged(struct interval_file *file, struct sorter *sorter)
{
	struct stored_interval block[INTERVAL_BLOCK];
	size_t count = 0;

	for (const struct sort_record *next; (next = sorter_next(sorter));) {
		if (count && next->key[0] <= block[count - 1].end) {
			block[count - 1].end = MAX(block[count - 1].end, next->key[1]);
			continue;
		}
		if (count == INTERVAL_BLOCK) {
			append(file, block, count);
			count = 0;
		}
		block[count++] = (struct stored_interval){ next->key[0], next->key[1] };
	}
	append(file, block, count);
}

struct interval_set interval_file_add(struct interval_file *file,
                                      struct interval_collection *collection)
{
	struct interval_set set = { 0 };
	struct error error;

	if (!collection->sorter)
		return set;
	sorter_give_back(collection->batch);
	pthread_mutex_lock(&file->lock);
	set.first = file->count;
	append_merged(file, collection->sorter);
	set.count = file->count - set.first;
	pthread_mutex_unlock(&file->lock);
	if (sorter_check(collection->sorter, &error) && !file->failure)
		file->failure = EIO;
	sorter_free(collection->sorter);
	*collection = (struct interval_collection){ 0 };
	return set;
}

int interval_file_check(const struct interval_file *file, struct error *error)
{
	if (!file->failure)
		return 0;
	return error_set(error,
	                 "cannot use a scratch file in %s: %s; set TMPDIR to a folder with room",
	                 scratch_folder(), strerror(file->failure));
}

void interval_file_close(struct interval_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
}

static void load(struct interval_reader *reader, uint64_t block, size_t count)
{
	int failure =
		file_read_at(reader->file->fd, reader->block, count * sizeof(*reader->block),
	                     (reader->set.first + block * INTERVAL_BLOCK) * sizeof(*reader->block));

	if (failure && !reader->file->failure)
		reader->file->failure = failure;
	reader->count = failure ? 0 : count;
}

/* Loads the last block that begins at or below the number, or else the first. */
static void seek(struct interval_reader *reader, uint64_t number)
{
	uint64_t low = 0, high = (reader->set.count + INTERVAL_BLOCK - 1) / INTERVAL_BLOCK;

	reader->from = 0;
	reader->until = UINT64_MAX;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		load(reader, middle, 1);
		if (reader->block->begin <= number) {
			low = middle;
			reader->from = reader->block->begin;
		} else {
			high = middle;
			reader->until = reader->block->begin;
		}
	}
	load(reader, low, MIN(reader->set.count - low * INTERVAL_BLOCK, INTERVAL_BLOCK));
}

bool interval_reader_has(struct interval_reader *reader, uint64_t number)
{
	const struct stored_interval *found;

	if (!reader->set.count)
		return false;
	if (number < reader->from || number >= reader->until)
		seek(reader, number);
	found = search_at_or_below(reader->block, reader->count, sizeof(*found), number);
	return found && number < found->end;
}
