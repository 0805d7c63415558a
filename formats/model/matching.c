#include "formats/model/matching.h"

#include "formats/parallel/sorter.h"

/* Some tools never record the end of a send. Beyond this many, a send can't be cancelled. */
enum { OPEN_SENDS_MAX = 1 << 14 };

/* Sorting puts the ends of one channel together, in order. Matching is then one walk down both. */
struct matcher {
	const struct trace *trace;
	struct sorter *sends, *receives;
};

/* A send that may yet be cancelled, or a receive whose envelope is not known yet. */
struct request {
	struct message_end end;
	bool is_send;
};

struct match_feed {
	const struct trace *trace;
	struct sort_batch *sends, *receives;
	uint32_t location, rank, serial;
	struct map open; /* request id -> index in `requests` */
	VEC(struct request) requests;
	VEC(uint32_t) free_requests;
};

struct matcher *matcher_new(const struct trace *trace)
{
	struct matcher *matcher = mem_zeroed(1, sizeof(*matcher));

	*matcher = (struct matcher){ trace, sorter_new(), sorter_new() };
	return matcher;
}

void matcher_free(struct matcher *matcher)
{
	sorter_free(matcher->sends);
	sorter_free(matcher->receives);
	free(matcher);
}

static void store(struct sort_batch *batch, const struct message_end *end)
{
	struct sort_record record = {
		{ map_key(end->sender, end->receiver), map_key(end->communicator, end->tag),
		  end->posted, map_key(end->location, end->serial) },
		{ end->completed, end->bytes, end->notes[0], end->notes[1] },
	};

	sorter_add(batch, &record);
}

static const struct message_end *load(const struct sort_record *record, bool is_send,
                                      struct message_end *end)
{
	*end = (struct message_end){
		.sender = record->key[0] >> 32,
		.receiver = record->key[0],
		.communicator = record->key[1] >> 32,
		.tag = record->key[1],
		.posted = record->key[2],
		.location = record->key[3] >> 32,
		.serial = record->key[3],
		.time = is_send ? record->key[2] : record->value[0],
		.completed = record->value[0],
		.bytes = record->value[1],
		.notes = { record->value[2], record->value[3] },
	};
	return end;
}

struct match_feed *match_feed_open(struct matcher *matcher, uint32_t location)
{
	const struct trace *trace = matcher->trace;
	struct match_feed *feed = mem_zeroed(1, sizeof(*feed));

	feed->trace = trace;
	feed->sends = sorter_borrow(matcher->sends);
	feed->receives = sorter_borrow(matcher->receives);
	feed->location = location;
	feed->rank = trace->processes.items[trace->locations.items[location].process].rank;
	return feed;
}

/* Returns the request, valid until the next is opened, or NULL if there is none. */
static struct request *take_request(struct match_feed *feed, uint64_t id)
{
	uint32_t index = map_get(&feed->open, id);

	if (index == MAP_ABSENT)
		return NULL;
	map_remove(&feed->open, id);
	vec_push(&feed->free_requests, index);
	return &feed->requests.items[index];
}

static void complete_request(struct match_feed *feed, uint64_t id, uint64_t time)
{
	struct request *request = take_request(feed, id);

	if (!request || !request->is_send)
		return;
	request->end.completed = time;
	store(feed->sends, &request->end);
}

static void open_request(struct match_feed *feed, uint64_t id, const struct request *request)
{
	uint32_t index = feed->requests.count;

	/* If the id is in use, its first user must have finished. */
	complete_request(feed, id, request->end.time);
	if (feed->free_requests.count)
		index = feed->free_requests.items[--feed->free_requests.count];
	vec_extend(&feed->requests, index + 1);
	feed->requests.items[index] = *request;
	map_put(&feed->open, id, index);
}

static void add_send(struct match_feed *feed, const struct message *message,
                     struct message_end *end)
{
	end->receiver = trace_peer_rank(feed->trace, message, feed->rank);
	if (message->kind == MESSAGE_ISEND && feed->open.count < OPEN_SENDS_MAX)
		open_request(feed, message->request, &(struct request){ *end, true });
	else
		store(feed->sends, end);
}

static void add_receive(struct match_feed *feed, const struct message *message,
                        struct message_end *end)
{
	const struct request *request =
		message->kind == MESSAGE_IRECEIVE ? take_request(feed, message->request) : NULL;

	if (request && request->is_send) {
		store(feed->sends, &request->end);
	} else if (request) {
		end->posted = request->end.posted;
		end->serial = request->end.serial;
	}
	end->sender = trace_peer_rank(feed->trace, message, feed->rank);
	store(feed->receives, end);
}

void match_feed_add(struct match_feed *feed, uint64_t time, const struct message *message,
                    const uint64_t notes[2])
{
	struct message_end end = {
		.sender = feed->rank,
		.receiver = feed->rank,
		.communicator = message->communicator,
		.tag = message->tag,
		.posted = time,
		.location = feed->location,
		.serial = feed->serial++,
		.time = time,
		.completed = time,
		.bytes = message->bytes,
		.notes = { notes ? notes[0] : 0, notes ? notes[1] : 0 },
	};

	switch (message->kind) {
	case MESSAGE_SEND:
	case MESSAGE_ISEND:
		add_send(feed, message, &end);
		break;
	case MESSAGE_RECEIVE:
	case MESSAGE_IRECEIVE:
		add_receive(feed, message, &end);
		break;
	case MESSAGE_IRECEIVE_POSTED:
		open_request(feed, message->request, &(struct request){ end, false });
		break;
	case MESSAGE_ISEND_COMPLETE:
		complete_request(feed, message->request, time);
		break;
	case MESSAGE_CANCELLED:
		take_request(feed, message->request);
		break;
	default:
		break;
	}
}

void match_feed_close(struct match_feed *feed)
{
	vec_each (index, &feed->free_requests)
		feed->requests.items[*index].is_send = false;
	vec_each (request, &feed->requests)
		if (request->is_send)
			store(feed->sends, &request->end);
	sorter_give_back(feed->sends);
	sorter_give_back(feed->receives);
	map_free(&feed->open);
	vec_free(&feed->requests);
	vec_free(&feed->free_requests);
	free(feed);
}

void matcher_gather(struct matcher *matcher, struct mpi_job *mpi)
{
	sorter_gather(matcher->sends, mpi);
	sorter_gather(matcher->receives, mpi);
}

/* An end that is missing comes last. */
static int compare_channels(const struct sort_record *send, const struct sort_record *receive)
{
	if (!send || !receive)
		return send ? -1 : 1;
	for (int i = 0; i < 2; i++)
		if (send->key[i] != receive->key[i])
			return send->key[i] < receive->key[i] ? -1 : 1;
	return 0;
}

int matcher_run(struct matcher *matcher, match_fn *matched, void *user, struct error *error)
{
	const struct sort_record *send = sorter_next(matcher->sends);
	const struct sort_record *receive = sorter_next(matcher->receives);
	struct message_end ends[2];

	while (send || receive) {
		int order = compare_channels(send, receive);

		matched(user, order <= 0 ? load(send, true, &ends[0]) : NULL,
		        order >= 0 ? load(receive, false, &ends[1]) : NULL);
		if (order <= 0)
			send = sorter_next(matcher->sends);
		if (order >= 0)
			receive = sorter_next(matcher->receives);
	}
	return sorter_check(matcher->sends, error) || sorter_check(matcher->receives, error) ? -1
	                                                                                     : 0;
}
