/* Joins GPU work to the calls that queued it, and then writes it stream by stream. */
#include "formats/import/importer.h"

/* Work that overlaps so much more on one stream is lost. */
enum { LANES_MAX = 1024 };

/* What only the call knows of a copy. Of a kernel it knows the queue. */
#define KNOWN_TO_CALL                                                                              \
	(ATTR_BIT(QUEUE) | ATTR_BIT(VARIABLE) | ATTR_BIT(BYTES) | ATTR_BIT(DIRECTION) |            \
	 ATTR_BIT(HOST_ADDRESS) | ATTR_BIT(DEVICE_ADDRESS))

/* Its third key is 0, so it comes before the work, whose third key is a time. */
void streams_add_cause(struct importer *importer, uint32_t process, uint64_t key,
                       const struct cause *cause)
{
	sort_queue_add(&importer->work,
	               &(struct sort_record){ { process, key },
	                                      { map_key(cause->is_exact, cause->context),
	                                        cause->correlation, cause->details.set,
	                                        cause->details.size } });
}

static struct cause cause_of_record(const struct sort_record *record)
{
	return (struct cause){ (uint32_t)record->value[0],
		               record->value[0] >> 32,
		               record->value[1],
		               { record->value[2], record->value[3] } };
}

/* A call's bytes count for the first piece of its work only. */
static struct details inherit(struct importer *importer, struct details own, struct cause *cause,
                              enum region_role role)
{
	struct attributes work, call;

	details_expand(importer, own, &work);
	details_expand(importer, cause->details, &call);
	call.present &= (role == REGION_KERNEL ? ATTR_BIT(QUEUE) : KNOWN_TO_CALL) & ~work.present;
	attributes_merge(&work, &call);
	cause->details.size = 0;
	if (role == REGION_COPY && ~work.present & (ATTR_BIT(BYTES) | ATTR_BIT(DIRECTION)))
		importer->trace->lacks |= LACKS_COPY_SIZES;
	return call.present ? import_details(importer, &work) : own;
}

/*
 * Samples show the caller of only a few launches. Going by them would split one kernel between
 * rows at random, so unless the file says who launched it, its name decides.
 */
static uint32_t path_of_work(struct importer *importer, uint32_t region, struct details details,
                             const struct cause *cause)
{
	uint32_t owner;

	if (cause->is_exact || draft_region(importer, region)->role != REGION_KERNEL)
		return cause->context;
	if (importer->sets.items[details.set] & ATTR_BIT(CAUSE))
		return TRACE_NONE;
	owner = kernel_owner(importer, region);
	return cause->context == TRACE_NONE
	               ? owner
	               : context_below(importer, owner,
	                               draft_context(importer, cause->context)->region);
}

/* Where flows join calls to their work, a launch is listed under two keys, of which one has none.
 */
static bool is_launch(const struct importer *importer, const struct cause *cause)
{
	uint32_t call = draft_context(importer, cause->context)->region;

	return !importer->has_flows && draft_region(importer, call)->traits & TRAIT_LAUNCHES;
}

/* The result's keys are the stream and its lane, the start, the end and the correlation. */
static void join(struct importer *importer, struct sort_queue *joined)
{
	struct cause cause = { 0 };
	uint64_t process = UINT64_MAX, key = 0;
	bool awaits_kernel = false;

	for (const struct sort_record *record; (record = sort_queue_next(&importer->work));) {
		uint32_t region = record->value[1];
		struct details details = { record->value[2], record->value[3] };
		uint32_t path;

		if (record->key[0] != process || record->key[1] != key) {
			cause = (struct cause){ .context = TRACE_NONE };
			awaits_kernel = false;
		}
		process = record->key[0];
		key = record->key[1];
		if (!record->key[2]) {
			cause = cause_of_record(record);
			importer->fruitless_launches -= awaits_kernel;
			awaits_kernel |= is_launch(importer, &cause);
			importer->fruitless_launches += awaits_kernel;
			continue;
		}
		importer->fruitless_launches -= awaits_kernel;
		awaits_kernel = false;
		details = inherit(importer, details, &cause, draft_region(importer, region)->role);
		path = path_of_work(importer, region, details, &cause);
		sort_queue_add(joined,
		               &(struct sort_record){
				       { map_key(record->value[0], 0), record->key[2],
		                         record->key[3], cause.correlation },
				       { context_below(importer, TRACE_NONE, region), details.set,
		                         details.size, (uint32_t)(path + 1) } });
	}
}

static void write_work(struct importer *importer, const struct sort_record *work)
{
	store_add(&importer->store,
	          &(struct stored_event){ STORED_ENTER,
	                                  work->key[1],
	                                  { work->value[0], work->value[1], work->value[2],
	                                    work->key[3], work->value[3] } });
	store_add(&importer->store, &(struct stored_event){ STORED_LEAVE, work->key[2], { 0 } });
}

/* Writes what fits on each lane. What overlaps goes to `overflow`, for the first free lane. */
static void write_lanes(struct importer *importer, struct sort_queue *queue,
                        struct sort_queue *overflow)
{
	const struct sort_record *work = sort_queue_next(queue);
	uint64_t free_at[LANES_MAX];

	while (work) {
		uint64_t key = work->key[0];
		size_t lanes = 0;

		for (; work && work->key[0] == key; work = sort_queue_next(queue)) {
			size_t lane = 0;

			while (lane < lanes && free_at[lane] > work->key[1])
				lane++;
			if (lane == LANES_MAX) {
				import_lose(importer, 1);
				continue;
			}
			lanes += lane == lanes;
			free_at[lane] = work->key[2];
			if (lane) {
				struct sort_record moved = *work;

				moved.key[0] += lane;
				sort_queue_add(overflow, &moved);
			} else {
				write_work(importer, work);
			}
		}
		vec_push(&importer->streams.items[key >> 32].lanes,
		         store_end_location(&importer->store));
	}
}

int streams_write(struct importer *importer, struct error *error)
{
	struct sort_queue joined = { 0 }, overflow = { 0 };
	int status;

	join(importer, &joined);
	write_lanes(importer, &joined, &overflow);
	write_lanes(importer, &overflow, NULL);
	status = sort_queue_close(&joined, error);
	return sort_queue_close(&overflow, error) || status ? -1 : 0;
}
