#include "report/analysis/profile/requests.h"

/* Bounds the memory for a trace that records completions but no postings. */
enum { STRAYS_MAX = 1 << 16 };

static struct traffic *traffic_of(struct requests *requests, uint32_t node)
{
	return &tally_site(requests->tally, requests->times, node)->traffic;
}

static void count_at(struct requests *requests, uint32_t node, const struct message *message,
                     uint64_t count)
{
	struct traffic *traffic = traffic_of(requests, node);

	switch (message->kind) {
	case MESSAGE_SEND:
	case MESSAGE_ISEND:
		traffic->sent += count;
		traffic->bytes_sent += message->bytes;
		break;
	case MESSAGE_RECEIVE:
	case MESSAGE_IRECEIVE:
		traffic->received += count;
		traffic->bytes_received += message->bytes;
		break;
	case MESSAGE_COLLECTIVE_END:
	case MESSAGE_ICOLLECTIVE_COMPLETE:
		traffic->collectives += count;
		traffic->collective_bytes += message->bytes;
		break;
	default:
		break;
	}
}

static void post(struct requests *requests, uint32_t node, const struct message *message)
{
	uint32_t slot = map_get(&requests->by_id, message->request);

	if (slot == MAP_ABSENT) {
		slot = requests->vacant.count ? requests->vacant.items[--requests->vacant.count]
		                              : requests->posted.count;
		vec_extend(&requests->posted, slot + 1);
		map_put(&requests->by_id, message->request, slot);
	}
	requests->posted.items[slot] =
		(struct posted_request){ node, message->kind == MESSAGE_ISEND, message->bytes };
}

/* False if this thread has no such request. */
static bool complete(struct requests *requests, const struct message *message, uint64_t count)
{
	uint32_t slot = map_get(&requests->by_id, message->request);
	const struct posted_request *posted;

	if (slot == MAP_ABSENT)
		return false;
	posted = &requests->posted.items[slot];
	if (message->kind == MESSAGE_CANCELLED && posted->is_send) {
		traffic_of(requests, posted->node)->sent--;
		traffic_of(requests, posted->node)->bytes_sent -= posted->bytes;
	}
	count_at(requests, posted->node, message, count);
	map_remove(&requests->by_id, message->request);
	vec_push(&requests->vacant, slot);
	return true;
}

void requests_count(struct requests *requests, uint32_t node, const struct message *message,
                    uint64_t count)
{
	switch (message->kind) {
	case MESSAGE_ISEND:
	case MESSAGE_IRECEIVE_POSTED:
	case MESSAGE_ICOLLECTIVE_POSTED:
		post(requests, node, message);
		break;
	case MESSAGE_ISEND_COMPLETE:
		complete(requests, message, count);
		return;
	case MESSAGE_IRECEIVE:
	case MESSAGE_CANCELLED:
	case MESSAGE_ICOLLECTIVE_COMPLETE:
		if (complete(requests, message, count))
			return;
		if (count > 1 || requests->strays.count == STRAYS_MAX)
			break;
		vec_push(&requests->strays, (struct stray_completion){ node, *message });
		return;
	default:
		break;
	}
	count_at(requests, node, message, count);
}

void requests_settle(struct requests **threads, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		vec_each (stray, &threads[i]->strays) {
			bool found = false;

			for (size_t poster = 0; poster < count && !found; poster++)
				found = poster != i &&
				        complete(threads[poster], &stray->message, 1);
			if (!found)
				count_at(threads[i], stray->node, &stray->message, 1);
		}
	}
}

void requests_free(struct requests *requests)
{
	map_free(&requests->by_id);
	vec_free(&requests->posted);
	vec_free(&requests->vacant);
	vec_free(&requests->strays);
}
