/* Tells the user's data from the runtime's own among the copies that a directive makes. */
#include "record/sources/offload/driver.h"

#include "record/sources/offload/live.h"
#include "record/sources/offload/places.h"

#define NO_CLAUSE SIZE_MAX
#define LARGEST_PACKED_UPLOAD (32 * 1024) /* in libgomp */

/* The part of a copy that is user data. */
struct share {
	uint64_t bytes;
	uintptr_t address;
};

/* The construct that the thread is in, unless its runtime reports the details itself. */
static const struct construct *wrapped_construct(struct thread *thread)
{
	const struct construct *construct = offload_thread(thread)->construct;

	return construct && construct->runtime ? construct : NULL;
}

/* That call, if there is live output to say what it does. */
static const struct construct *announced_construct(struct thread *thread)
{
	return live_is_on() ? wrapped_construct(thread) : NULL;
}

/* Lists the small user data that is not yet present, and that the runtime may therefore pack. */
void offload_expect_uploads(struct offload_thread *state, const struct construct *construct)
{
	const struct clauses *clauses = &construct->clauses;

	state->staged_count = 0;
	if (!construct->on_device || construct->queue != QUEUE_NONE || clauses->count < 2 ||
	    clauses->use == USE_CLOSE || clauses->use == USE_UPDATE)
		return;
	for (size_t i = 0; i < clauses->count && state->staged_count < STAGED_MAX; i++) {
		bool repeated = false;

		if (clauses->sizes[i] > LARGEST_PACKED_UPLOAD ||
		    !kind_uploads(clause_kind(clauses, i)) || !clause_is_user_data(clauses, i) ||
		    construct->runtime->is_present(clauses->addresses[i], clauses->sizes[i],
		                                   construct->caller))
			continue;
		for (uint32_t j = 0; j < state->staged_count; j++)
			repeated |= clauses->addresses[state->staged[j].clause] ==
			            clauses->addresses[i];
		if (!repeated)
			state->staged[state->staged_count++] = (struct staged_upload){ i, false };
	}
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
static bool count_once(struct offload_thread *state, size_t clause)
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
static struct share unpack(struct offload_thread *state, const struct clauses *clauses,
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

static struct share user_share(struct offload_thread *state, enum direction direction,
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

/* Adds what the reported upload or download in progress, if any, says of a copy. */
static void describe_reported_copy(const struct offload_thread *state,
                                   struct attributes *attributes)
{
	const struct reported_frame *frame;

	if (!state->reported_depth)
		return;
	frame = &state->reported[state->reported_depth - 1];
	if (frame->variable)
		attribute_set(attributes, ATTR_VARIABLE, frame->variable);
	/* The driver may see only the runtime's staging buffer. */
	if (frame->host_address)
		attribute_set(attributes, ATTR_HOST_ADDRESS, frame->host_address);
	if (frame->is_runtime_data)
		attribute_set(attributes, ATTR_COPY_ORIGIN, COPY_RUNTIME_ARGUMENTS);
}

void offload_describe_copy(struct thread *thread, enum direction direction, uintptr_t host,
                           uint64_t bytes, struct attributes *attributes)
{
	const struct construct *construct = wrapped_construct(thread);
	struct share share;

	if (!construct) {
		describe_reported_copy(offload_thread(thread), attributes);
		return;
	}
	share = user_share(offload_thread(thread), direction, host, bytes);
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

void offload_saw_launch(struct thread *thread, const unsigned grid[3], const unsigned block[3])
{
	const struct construct *construct = announced_construct(thread);

	/* GCC lays gangs along the grid, and vector lanes and workers along the block. */
	if (construct)
		live_launch(&construct->site, grid[0], block[1], block[0]);
}

void offload_saw_memory(struct thread *thread, bool allocated, uintptr_t address, uint64_t bytes)
{
	const struct construct *construct = announced_construct(thread);

	if (construct)
		live_memory(&construct->site, allocated, address, bytes);
}
