#include "record/sources/mpi/handles.h"

#include <stdbool.h>
#include <stdlib.h>

#include "formats/base/map.h"
#include "record/sources/mpi/library.h"

/*
 * A lock waits for all earlier stores, among them MPI's to a cache line that another core holds. So
 * none is taken while only one thread calls MPI. Returns whether one was.
 */
static inline bool lock(struct handles *handles)
{
	struct thread *only = atomic_load_explicit(&mpi.only_thread, memory_order_relaxed);

	if (only && only == agent_thread)
		return false;
	if (only)
		mpi.only_thread = NULL;
	pthread_mutex_lock(&handles->lock);
	return true;
}

static inline void unlock(struct handles *handles, bool locked)
{
	if (locked)
		pthread_mutex_unlock(&handles->lock);
}

static struct handle_entry **bucket_of(const struct handles *handles, mpi_word handle)
{
	return &handles->buckets[map_hash(handle) & (handles->bucket_count - 1)];
}

/* Splits each chain in two, keeping its order. Without memory the chains just get longer. */
static __attribute__((noinline)) void grow(struct handles *handles)
{
	size_t old_count = handles->bucket_count;
	struct handle_entry **buckets = calloc(2 * old_count, sizeof(*buckets));

	if (!buckets)
		return;
	for (size_t i = 0; i < old_count; i++) {
		struct handle_entry **tails[] = { &buckets[i], &buckets[i + old_count] };

		for (struct handle_entry *entry = handles->buckets[i]; entry; entry = entry->next) {
			bool upper = map_hash(entry->handle) & old_count;

			*tails[upper] = entry;
			tails[upper] = &entry->next;
		}
		*tails[0] = *tails[1] = NULL;
	}
	if (handles->buckets != handles->first_buckets)
		free(handles->buckets);
	handles->buckets = buckets;
	handles->bucket_count = 2 * old_count;
}

void handles_add(struct handles *handles, mpi_word handle, struct handle_entry *entry)
{
	struct handle_entry **bucket;
	bool locked = lock(handles);

	if (++handles->count > handles->bucket_count)
		grow(handles);
	bucket = bucket_of(handles, handle);
	*entry = (struct handle_entry){ *bucket, handle, handles_horizon(handles) + 1 };
	*bucket = entry;
	atomic_store_explicit(&handles->serial, entry->serial, memory_order_relaxed);
	unlock(handles, locked);
}

static struct handle_entry **link_to(const struct handles *handles, mpi_word handle,
                                     uint64_t horizon)
{
	struct handle_entry **link = bucket_of(handles, handle);

	while (*link && ((*link)->handle != handle || (*link)->serial > horizon))
		link = &(*link)->next;
	return link;
}

void *handles_find(struct handles *handles, mpi_word handle)
{
	struct handle_entry *entry;
	bool locked = lock(handles);

	entry = *link_to(handles, handle, HANDLES_NOW);
	unlock(handles, locked);
	return entry;
}

void *handles_take(struct handles *handles, mpi_word handle, uint64_t horizon)
{
	struct handle_entry **link, *entry;
	bool locked = lock(handles);

	link = link_to(handles, handle, horizon);
	entry = *link;
	if (entry) {
		*link = entry->next;
		handles->count--;
	}
	unlock(handles, locked);
	return entry;
}
