/* Turns the spool of a --summary run into an ordinary one, so that later steps need not care. */
#include <string.h>
#include <unistd.h>

#include "formats/base/files.h"
#include "formats/base/order.h"
#include "formats/spool/reader.h"

enum { CHUNK_SIZE = 4 * SPOOL_RECORD_MAX, DEPTH_MAX = 256 };

/* Made anew, or meaningless once time is rearranged. */
#define NOT_COPIED                                                                                 \
	(SPOOL_TYPE_BIT(SPOOL_TOTAL) | SPOOL_TYPE_BIT(SPOOL_SWITCH) |                              \
	 SPOOL_TYPE_BIT(SPOOL_THREAD_END))

struct node {
	struct spool_total *total;
	uint32_t first_child, next_sibling; /* an index plus 1, or 0 */
};

struct unfolding {
	const struct spool *spool;
	int fd, cause;
	union {
		struct spool_chunk head;
		uint64_t words[CHUNK_SIZE / sizeof(uint64_t)];
	} chunk;
	VEC(struct node) nodes;
	struct map by_key, first_of_thread; /* the second as first_child */
};

static void switch_stream(struct unfolding *unfolding, uint32_t stream)
{
	struct spool_chunk *head = &unfolding->chunk.head;

	if (head->used > sizeof(*head) && !unfolding->cause) {
		head->size = (head->used + SPOOL_PAGE - 1) / SPOOL_PAGE * SPOOL_PAGE;
		unfolding->cause = file_write_all(unfolding->fd, head, head->size);
	}
	*head = (struct spool_chunk){ SPOOL_CHUNK_MAGIC, stream, 0, sizeof(*head) };
}

static void put(struct unfolding *unfolding, enum spool_type type, const void *record, size_t size,
                const struct attributes *attributes)
{
	struct spool_chunk *head = &unfolding->chunk.head;
	struct spool_record *copy;
	uint64_t *word;

	if (head->used + size + sizeof(*attributes) > CHUNK_SIZE)
		switch_stream(unfolding, head->stream);
	copy = memcpy((char *)&unfolding->chunk + head->used, record, size);
	word = (uint64_t *)((char *)copy + size);
	if (attributes)
		word += attributes_pack(word, attributes, UINT64_MAX);
	copy->type = type;
	copy->size = (char *)word - (char *)copy;
	head->used += copy->size;
}

/* A total starts afresh in each chunk. Its first part has the attributes. */
static void add_total(struct unfolding *unfolding, const struct spool_total *part)
{
	uint32_t index = map_get(&unfolding->by_key, part->key);
	struct spool_total *sum;

	if (index == MAP_ABSENT) {
		map_put(&unfolding->by_key, part->key, unfolding->nodes.count);
		vec_push(&unfolding->nodes,
		         (struct node){ .total = memcpy(mem_zeroed(1, part->head.size), part,
		                                        part->head.size) });
		return;
	}
	sum = unfolding->nodes.items[index].total;
	sum->count += part->count;
	sum->time += part->time;
	sum->has_amounts |= part->has_amounts;
	for (int i = 0; i < SPOOL_TOTAL_AMOUNTS; i++)
		sum->amounts[i] += part->amounts[i];
}

static void read_records(struct unfolding *unfolding)
{
	const struct spool *spool = unfolding->spool;

	vec_each (extent, &spool->extents) {
		const struct spool_record *head;

		if (extent != spool->extents.items && extent[-1].stream == extent->stream)
			continue;
		switch_stream(unfolding, extent->stream);
		spool_each (head, spool, extent->stream, UINT32_MAX) {
			if (head->type == SPOOL_TOTAL)
				add_total(unfolding, (const struct spool_total *)head);
			else if (!(NOT_COPIED & SPOOL_TYPE_BIT(head->type)) &&
			         head->size <= SPOOL_RECORD_MAX)
				put(unfolding, head->type, head, head->size, NULL);
		}
	}
}

/* Backwards, so that each list is in the order of first appearance. */
static void link_nodes(struct unfolding *unfolding)
{
	for (uint32_t index = unfolding->nodes.count; index > 0; index--) {
		struct node *node = &unfolding->nodes.items[index - 1];
		uint32_t parent = map_get(&unfolding->by_key, node->total->parent);

		if (node->total->type == SPOOL_GPU_WORK)
			continue;
		if (parent != MAP_ABSENT) {
			node->next_sibling = unfolding->nodes.items[parent].first_child;
			unfolding->nodes.items[parent].first_child = index;
		} else {
			node->next_sibling =
				map_get(&unfolding->first_of_thread, node->total->head.id) + 1;
			map_put(&unfolding->first_of_thread, node->total->head.id, index - 1);
		}
	}
}

static void attributes_of(const struct spool_total *total, struct attributes *attributes)
{
	spool_attributes(&total->head, total->attributes, attributes);
	attribute_set(attributes, ATTR_REPEAT, total->count);
	for (int i = 0; i < SPOOL_TOTAL_AMOUNTS; i++)
		if (total->has_amounts >> i & 1)
			attribute_set(attributes, spool_summed_attribute(i), total->amounts[i]);
}

static void put_messages(struct unfolding *unfolding, const struct spool_total *total,
                         uint64_t time)
{
	struct spool_message record = { .time = time, .message.kind = MESSAGE_COLLECTIVE_BEGIN };

	if ((uint16_t)total->detail == MESSAGE_COLLECTIVE_END)
		put(unfolding, SPOOL_MESSAGE, &record, sizeof(record), NULL);
	record.message = (struct message){ .kind = (uint16_t)total->detail,
		                           .operation = total->detail >> 16,
		                           .communicator = total->what,
		                           .peer = total->where,
		                           .bytes = total->amounts[0],
		                           .bytes_received = total->amounts[1],
		                           .repeat = total->count };
	put(unfolding, SPOOL_MESSAGE, &record, sizeof(record), NULL);
}

/* Writes the regions of a list and what is inside them. Adds the clocked time to `covered`. */
static uint64_t put_regions(struct unfolding *unfolding, uint32_t index, uint64_t time, int depth,
                            uint64_t *covered)
{
	for (; index && depth < DEPTH_MAX; index = unfolding->nodes.items[index - 1].next_sibling) {
		const struct node *node = &unfolding->nodes.items[index - 1];
		const struct spool_total *total = node->total;
		struct spool_enter enter = { .head.id = total->what,
			                     .time = time,
			                     .path = total->where };
		struct spool_leave leave = { .head.id = total->what };
		struct attributes attributes;

		if (total->type == SPOOL_MESSAGE)
			put_messages(unfolding, total, time);
		if (total->type != SPOOL_ENTER)
			continue;
		attributes_of(total, &attributes);
		if (total->flags & SPOOL_TOTAL_CAUSE)
			attribute_set(&attributes, ATTR_CORRELATION, total->key);
		put(unfolding, SPOOL_ENTER, &enter, sizeof(enter), &attributes);
		leave.time = put_regions(unfolding, node->first_child, time, depth + 1, covered);
		leave.time = MAX(leave.time, time + total->time);
		put(unfolding, SPOOL_LEAVE, &leave, sizeof(leave), NULL);
		*covered += total->flags & SPOOL_TOTAL_CLOCKED ? leave.time - time : 0;
		time = leave.time;
	}
	return time;
}

static void put_sample(struct unfolding *unfolding, const struct spool_total *total, uint64_t time,
                       uint32_t sequence)
{
	struct spool_sample sample = { .head.id = total->head.id,
		                       .time = time,
		                       .path = total->where,
		                       .sequence = sequence,
		                       .side = total->detail,
		                       .idle = !!(total->flags & SPOOL_TOTAL_IDLE),
		                       .weights = { total->amounts[0], total->amounts[1],
		                                    total->amounts[2] } };

	put(unfolding, SPOOL_SAMPLE, &sample, sizeof(sample), NULL);
}

/*
 * The thread ends when its samples and clocked regions are used up, which leaves out any pauses.
 * One sample is kept for that instant, since a trace ends with its last event.
 */
static void put_thread(struct unfolding *unfolding, const struct spool_thread *thread)
{
	uint32_t first = map_get(&unfolding->first_of_thread, thread->id) + 1, sequence = 0;
	struct spool_thread_end end = { .head.id = thread->id };
	const struct spool_total *kept = NULL;
	uint64_t covered = 0;

	switch_stream(unfolding, thread->id);
	for (uint32_t index = first; index;
	     index = unfolding->nodes.items[index - 1].next_sibling) {
		const struct spool_total *total = unfolding->nodes.items[index - 1].total;

		if (total->type != SPOOL_SAMPLE)
			continue;
		covered += total->amounts[0] + total->amounts[1] + total->amounts[2];
		if (kept)
			put_sample(unfolding, total, thread->begin, sequence++);
		else
			kept = total;
	}
	end.time = put_regions(unfolding, first, thread->begin, 0, &covered);
	end.time = MAX(end.time, thread->begin + covered);
	if (kept)
		put_sample(unfolding, kept, end.time, sequence);
	memcpy(end.name, thread->name, sizeof(end.name));
	put(unfolding, SPOOL_THREAD_END, &end, sizeof(end), NULL);
}

static void put_gpu_work(struct unfolding *unfolding)
{
	struct map stream_ids = { 0 };
	VEC(uint64_t) ends = { 0 };

	switch_stream(unfolding, 0);
	vec_each (node, &unfolding->nodes) {
		const struct spool_total *total = node->total;
		struct spool_gpu_work work = { .head.id = total->what,
			                       .device = total->where,
			                       .stream = total->detail };
		struct attributes attributes;
		uint32_t stream;

		if (total->type != SPOOL_GPU_WORK)
			continue;
		stream = map_index(&stream_ids, map_key(work.device, work.stream), &ends,
		                   unfolding->spool->header.begin + 1);
		if (!(total->flags & SPOOL_TOTAL_UNTIMED)) {
			work.begin = ends.items[stream];
			work.end = ends.items[stream] += total->time;
		}
		attributes_of(total, &attributes);
		if (total->parent)
			attribute_set(&attributes, ATTR_CORRELATION, total->parent);
		put(unfolding, SPOOL_GPU_WORK, &work, sizeof(work), &attributes);
	}
	map_free(&stream_ids);
	vec_free(&ends);
}

int totals_unfold(const struct spool *spool, int *fd, uint64_t counts[SPOOL_TYPE_LIMIT])
{
	static const char blank_header[SPOOL_PAGE];
	struct unfolding unfolding = { .spool = spool };

	if ((unfolding.cause = scratch_open(&unfolding.fd)))
		return unfolding.cause;
	unfolding.cause = file_write_all(unfolding.fd, blank_header, sizeof(blank_header));
	read_records(&unfolding);
	link_nodes(&unfolding);
	vec_each (thread, &spool->threads)
		put_thread(&unfolding, thread);
	put_gpu_work(&unfolding);
	switch_stream(&unfolding, 0);
	vec_each (node, &unfolding.nodes) {
		counts[node->total->type] += node->total->count;
		free(node->total);
	}
	counts[SPOOL_LEAVE] = counts[SPOOL_ENTER];
	vec_free(&unfolding.nodes);
	map_free(&unfolding.by_key);
	map_free(&unfolding.first_of_thread);
	if (unfolding.cause)
		close(unfolding.fd);
	*fd = unfolding.fd;
	return unfolding.cause;
}
