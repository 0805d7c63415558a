#include "convert/pgi/host_calls.h"

/* The first word of a record is for its order, and the call is in the others. */
void host_calls_add(struct host_calls *calls, uint64_t correlation, const struct host_call *call)
{
	sort_queue_add(&calls->calls,
	               &(struct sort_record){
			       { correlation, call->start, call->end - call->start, call->thread },
			       { call->async, call->queue, (uintptr_t)call->event } });
}

static struct host_call call_of(const struct sort_record *record)
{
	return (struct host_call){ .start = record->key[1],
		                   .end = record->key[1] + record->key[2],
		                   .thread = record->key[3],
		                   .async = record->value[0],
		                   .queue = (int64_t)record->value[1],
		                   .event = (const char *)(uintptr_t)record->value[2] };
}

void host_calls_add_work(struct host_calls *calls, uint64_t correlation)
{
	sort_queue_add(&calls->work,
	               &(struct sort_record){ .key = { correlation, calls->added++ } });
}

/* Of several calls with one correlation, the latest counts. */
int host_calls_join(struct host_calls *calls, struct error *error)
{
	const struct sort_record *work, *next = sort_queue_next(&calls->calls);
	struct sort_record call = { 0 };
	bool has_call = false;

	while ((work = sort_queue_next(&calls->work))) {
		struct sort_record joined;

		for (; next && next->key[0] <= work->key[0];
		     next = sort_queue_next(&calls->calls)) {
			call = *next;
			has_call = true;
		}
		if (!has_call || call.key[0] != work->key[0])
			continue;
		joined = call;
		joined.key[0] = work->key[1];
		sort_queue_add(&calls->joined, &joined);
	}
	calls->next = sort_queue_next(&calls->joined);
	return sort_queue_close(&calls->calls, error) ?: sort_queue_close(&calls->work, error);
}

bool host_calls_take(struct host_calls *calls, struct host_call *call)
{
	uint64_t number = calls->taken++;

	if (!calls->next || calls->next->key[0] != number)
		return false;
	*call = call_of(calls->next);
	calls->next = sort_queue_next(&calls->joined);
	return true;
}

int host_calls_close(struct host_calls *calls, struct error *error)
{
	sort_queue_close(&calls->calls, NULL);
	sort_queue_close(&calls->work, NULL);
	return sort_queue_close(&calls->joined, error);
}
