/* Tells the user's data from the runtime's own among the copies that a directive makes. */
#include "record/sources/openacc/driver.h"

#include "record/sources/openacc/live.h"
#include "record/sources/openacc/places.h"
#include "record/sources/openacc/vendor.h"

#define NO_CLAUSE SIZE_MAX

/* The part of a copy that is user data. */
struct share {
	uint64_t bytes;
	uintptr_t address;
};

/* The call of GCC's runtime that the thread is in, if any. */
static const struct construct *gcc_construct(struct thread *thread)
{
	const struct construct *construct = openacc_thread(thread)->construct;

	return construct && !construct->foreign ? construct : NULL;
}

/* That call, if there is live output to say what it does. */
static const struct construct *announced_construct(struct thread *thread)
{
	return live_is_on() ? gcc_construct(thread) : NULL;
}

/* Data that is named twice, or starts where its descriptor does, counts as the user's. */
static size_t find_clause(const struct clauses *clauses, uintptr_t host, uint64_t bytes)
{
	size_t found = NO_CLAUSE;

	for (size_t i = 0; i < clauses->count; i++) {
		if ((uintptr_t)clauses->addresses[i] != host)
			continue;
		if (clauses->sizes[i] == bytes && clause_is_user_data(clauses, i))
			return i;
		found = i;
	}
	return found;
}

/* False if a packed copy was already credited with this clause. */
static bool count_once(struct openacc_thread *state, size_t clause)
{
	for (uint32_t i = 0; i < state->staged_count; i++) {
		struct staged_upload *staged = &state->staged[i];

		if (staged->clause != clause)
			continue;
		if (staged->counted)
			return false;
		staged->counted = true;
	}
	return true;
}

/* The runtime packs small uploads in the order of their clauses, into a buffer of its own. */
static struct share unpack(struct openacc_thread *state, const struct clauses *clauses,
                           uint64_t bytes)
{
	struct share share = { 0 };
	size_t largest = 0;

	for (uint32_t i = 0; i < state->staged_count; i++) {
		struct staged_upload *staged = &state->staged[i];
		size_t size = clauses->sizes[staged->clause];

		if (staged->counted)
			continue;
		if (share.bytes + size > bytes)
			break;
		staged->counted = true;
		share.bytes += size;
		if (size > largest) {
			largest = size;
			share.address = (uintptr_t)clauses->addresses[staged->clause];
		}
	}
	return share;
}

static struct share user_share(struct openacc_thread *state, enum direction direction,
                               uintptr_t host, uint64_t bytes)
{
	const struct clauses *clauses = &state->construct->clauses;
	size_t clause = find_clause(clauses, host, bytes);
	bool upload = direction == DIRECTION_TO_DEVICE;

	if (clause == NO_CLAUSE)
		return upload ? unpack(state, clauses, bytes) : (struct share){ bytes, host };
	if (clauses->sizes[clause] != bytes || !clause_is_user_data(clauses, clause) ||
	    (upload && !count_once(state, clause)))
		return (struct share){ 0 };
	return (struct share){ bytes, host };
}

void openacc_describe_copy(struct thread *thread, enum direction direction, uintptr_t host,
                           uint64_t bytes, struct attributes *attributes)
{
	const struct construct *construct = gcc_construct(thread);
	struct share share;

	if (!construct) {
		vendor_describe_copy(openacc_thread(thread), attributes);
		return;
	}
	share = user_share(openacc_thread(thread), direction, host, bytes);
	if (!share.bytes) {
		attributes->present &= ATTR_BIT(CORRELATION);
		attribute_set(attributes, ATTR_COPY_ORIGIN, COPY_RUNTIME_ARGUMENTS);
		return;
	}
	attribute_set(attributes, ATTR_HOST_ADDRESS, share.address);
	if (share.bytes != bytes)
		attribute_set(attributes, ATTR_BYTES, share.bytes);
	if (live_settings()->notify & NOTIFY_TRANSFER)
		live_transfer(&construct->site, direction, places_variable(share.address),
		              share.bytes);
}

void openacc_saw_launch(struct thread *thread, const unsigned grid[3], const unsigned block[3])
{
	const struct construct *construct = announced_construct(thread);

	/* GCC lays gangs along the grid, and vector lanes and workers along the block. */
	if (construct)
		live_launch(&construct->site, grid[0], block[1], block[0]);
}

void openacc_saw_allocation(struct thread *thread, uintptr_t address, uint64_t bytes)
{
	const struct construct *construct = announced_construct(thread);

	if (construct)
		live_allocation(&construct->site, address, bytes);
}

void openacc_saw_free(struct thread *thread, uintptr_t address)
{
	const struct construct *construct = announced_construct(thread);

	if (construct)
		live_free(&construct->site, address);
}
