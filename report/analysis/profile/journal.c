#include "report/analysis/profile/journal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "formats/base/files.h"

enum { PAGE_STRETCHES = 4096, PAGE_BYTES = PAGE_STRETCHES * sizeof(struct stretch) };

static bool overflow_write(struct overflow *overflow, const struct stretch *page, uint64_t *offset)
{
	bool written;

	pthread_mutex_lock(&overflow->lock);
	if (overflow->descriptor < 0 && !overflow->unusable)
		overflow->unusable = scratch_open(&overflow->descriptor);
	*offset = overflow->size;
	written = !overflow->unusable && !file_write_all(overflow->descriptor, page, PAGE_BYTES);
	overflow->size += PAGE_BYTES;
	overflow->unusable = !written;
	pthread_mutex_unlock(&overflow->lock);
	return written;
}

void overflow_close(struct overflow *overflow)
{
	if (overflow->descriptor >= 0)
		close(overflow->descriptor);
	overflow->descriptor = -1;
}

void journal_make_room(struct journal *journal)
{
	uint64_t offset;

	if (journal->recent.count == PAGE_STRETCHES &&
	    overflow_write(journal->overflow, journal->recent.items, &offset)) {
		vec_push(&journal->pages, offset);
		journal->recent.count = 0;
	}
	vec_reserve(&journal->recent, journal->recent.count + 1);
}

static void load_page(struct journal *journal, size_t page)
{
	if (!journal->page)
		journal->page = mem_zeroed(1, PAGE_BYTES);
	/* Empty stretches add nothing, should our own file fail us. */
	if (file_read_at(journal->overflow->descriptor, journal->page, PAGE_BYTES,
	                 journal->pages.items[page]))
		memset(journal->page, 0, PAGE_BYTES);
}

const struct stretch *journal_next(struct journal *journal)
{
	size_t position = journal->position++, paged = journal->pages.count * PAGE_STRETCHES;

	if (position >= paged)
		return position - paged < journal->recent.count
		               ? &journal->recent.items[position - paged]
		               : NULL;
	if (position % PAGE_STRETCHES == 0)
		load_page(journal, position / PAGE_STRETCHES);
	return &journal->page[position % PAGE_STRETCHES];
}

void journal_free(struct journal *journal)
{
	vec_free(&journal->pages);
	vec_free(&journal->recent);
	free(journal->page);
	journal->page = NULL;
}
