/*
 * What MPI proves about the order of instants on different clocks.
 *
 * The n-th receive that completes on a channel cannot end before the n-th send on it began, in
 * whatever order the receives were posted. So counting is enough, and no request is followed.
 * Each process's side is saved with its part, so that the merge need not read any spool's events.
 */
#include <otf2/OTF2_Events.h>
#include <stdio.h>

#include "formats/base/files.h"
#include "formats/base/order.h"
#include "record/finalise/clocks.h"
#include "record/finalise/conversion.h"

/* Of each channel, this many messages are kept, and half as many again each time it doubles. */
#define DENSE_BITS 12
/* All ranks together keep so many contacts, but each at least the second number. */
enum { JOB_CONTACTS = 1 << 21, RANK_CONTACTS = 128 };

#define CONTACTS_FILE "contacts"

/* One side of a message or of a collective. */
struct contact {
	uint64_t channel;
	uint32_t serial;
	uint32_t is_effect;
	struct instant instant;
};

typedef VEC(struct contact) contact_list;

/* Of one process. */
struct search {
	contact_list contacts;
	size_t most;
	struct trace *trace;
	struct map communicators;
	VEC(uint64_t) identities; /* of its communicators: equal on all their members */
	struct map serials[2];    /* channel -> causes so far, and effects so far */
	uint32_t rank;
	uint64_t collective_begin;
};

static uint64_t mix(uint64_t hash, uint64_t value)
{
	return map_hash(map_hash(hash) + value);
}

/* A sum, because the two sides of an inter-communicator list its members in different orders. */
static uint64_t identity_of(const struct communicator *communicator)
{
	uint64_t identity = map_hash(communicator->key);

	vec_each (member, &communicator->members)
		identity += mix(1, *member);
	vec_each (member, &communicator->remote_members)
		identity += mix(1, *member);
	return identity;
}

static bool is_kept(uint32_t serial)
{
	int excess = 32 - __builtin_clz(serial | 1) - DENSE_BITS;

	return excess <= 0 || serial % (1u << excess) == 0;
}

static int by_chance(const void *left, const void *right)
{
	const struct contact *a = left, *b = right;

	return ORDER(mix(a->channel, a->serial), mix(b->channel, b->serial));
}

/* By a hash of the event, so that its other side mostly stays too. */
static void thin_out(struct search *search)
{
	if (search->contacts.count <= search->most)
		return;
	vec_sort(&search->contacts, by_chance);
	search->contacts.count = search->most;
}

static void add_contact(struct search *search, uint64_t channel, bool is_effect, uint64_t time)
{
	uint32_t serial = map_get(&search->serials[is_effect], channel) + 1;

	map_put(&search->serials[is_effect], channel, serial);
	if (is_kept(serial))
		vec_push(&search->contacts,
		         (struct contact){ channel, serial, is_effect, { 0, time } });
	if (search->contacts.count > 2 * search->most)
		thin_out(search);
}

static bool synchronises(const struct communicator *communicator, const struct message *message)
{
	return !communicator->remote_members.count &&
	       (message->operation == OTF2_COLLECTIVE_OP_BARRIER ||
	        (message->operation == OTF2_COLLECTIVE_OP_ALLREDUCE && message->bytes));
}

static void take_message(struct search *search, uint64_t time, struct message message)
{
	uint64_t identity;
	uint32_t peer;

	if (message.kind == MESSAGE_COLLECTIVE_BEGIN)
		search->collective_begin = time;
	message.communicator = map_get(&search->communicators, message.communicator);
	if (message.communicator >= search->identities.count)
		return;
	identity = search->identities.items[message.communicator];
	peer = trace_peer_rank(search->trace, &message, search->rank);
	if (message.kind == MESSAGE_SEND || message.kind == MESSAGE_ISEND) {
		add_contact(search, mix(mix(identity, message.tag), map_key(search->rank, peer)),
		            false, time);
	} else if (message.kind == MESSAGE_RECEIVE || message.kind == MESSAGE_IRECEIVE) {
		add_contact(search, mix(mix(identity, message.tag), map_key(peer, search->rank)),
		            true, time);
	} else if (message.kind == MESSAGE_COLLECTIVE_END &&
	           synchronises(&search->trace->communicators.items[message.communicator],
	                        &message)) {
		add_contact(search, identity, false, search->collective_begin);
		add_contact(search, identity, true, time);
	}
}

/*
 * Counting fails for a process that left messages out. The spool gives one thread after another,
 * so it fails too if several threads communicated.
 */
static void read_messages(struct search *search, const struct spool *spool)
{
	const struct spool_header *header = &spool->header;
	const struct spool_message *record;
	uint32_t stream = SPOOL_ANY_STREAM;

	if (spool->counts[SPOOL_SWITCH] || spool->header.summary || spool->damaged ||
	    header->losses[SPOOL_LOSS_MPI_UNTRACKED])
		return;
	vec_each (extent, &spool->extents) {
		if (!(extent->types & SPOOL_TYPE_BIT(SPOOL_MESSAGE)))
			continue;
		if (stream != SPOOL_ANY_STREAM && stream != extent->stream)
			return;
		stream = extent->stream;
	}
	spool_each (record, spool, stream, SPOOL_TYPE_BIT(SPOOL_MESSAGE))
		take_message(search, record->time, record->message);
}

static bool has_contacts(const struct spooled *process)
{
	return spooled_uses_mpi(process) && !process->first_rank;
}

static contact_list find_contacts(const struct spooled *process)
{
	struct search search = {
		.most = MAX(JOB_CONTACTS / MAX(process->header.mpi_ranks, 1), RANK_CONTACTS),
		.rank = process->header.mpi_rank,
	};
	struct error ignored;
	struct spool *spool;

	if (spool_open(process->path, &spool, &ignored))
		return search.contacts;
	search.trace = trace_new();
	communicators_define(spool, search.trace, &search.communicators);
	communicators_place(search.trace, 0, process->step);
	vec_each (communicator, &search.trace->communicators)
		vec_push(&search.identities, identity_of(communicator));
	read_messages(&search, spool);
	thin_out(&search);
	map_free(&search.serials[false]);
	map_free(&search.serials[true]);
	map_free(&search.communicators);
	vec_free(&search.identities);
	trace_free(search.trace);
	spool_close(spool);
	return search.contacts;
}

void causality_save(const struct spooled *process)
{
	contact_list contacts;
	char *path;

	if (!has_contacts(process) || process->header.hosts == 1 || spooled_is_provisional(process))
		return;
	contacts = find_contacts(process);
	path = mem_format("%s/" CONTACTS_FILE, process->part);
	/* The file ends with a zeroed one, which shows that it is whole. */
	vec_push(&contacts, (struct contact){ 0 });
	file_create(path, contacts.items, contacts.count * sizeof(*contacts.items));
	vec_free(&contacts);
	free(path);
}

static contact_list load_contacts(const struct spooled *process)
{
	char *path = mem_format("%s/" CONTACTS_FILE, process->part);
	FILE *file = fopen(path, "re");
	contact_list contacts = { 0 };
	struct contact contact;
	bool is_whole = false;

	while (file && !is_whole && fread(&contact, sizeof(contact), 1, file) == 1) {
		is_whole = !contact.instant.time;
		contact.is_effect = contact.is_effect != 0;
		if (!is_whole)
			vec_push(&contacts, contact);
	}
	if (file)
		fclose(file);
	free(path);
	if (is_whole)
		return contacts;
	vec_free(&contacts);
	return find_contacts(process);
}

/* Within one event, by clock; on each clock the latest cause and the earliest effect come first. */
static int compare_contacts(const void *left, const void *right)
{
	const struct contact *a = left, *b = right;

	if (a->channel != b->channel)
		return ORDER(a->channel, b->channel);
	if (a->serial != b->serial)
		return ORDER(a->serial, b->serial);
	if (a->instant.clock != b->instant.clock)
		return ORDER(a->instant.clock, b->instant.clock);
	if (a->is_effect != b->is_effect)
		return ORDER(a->is_effect, b->is_effect);
	return a->is_effect ? ORDER(a->instant.time, b->instant.time)
	                    : ORDER(b->instant.time, a->instant.time);
}

/* Ties each clock of one event to the first, so that a collective gives pairs in linear number. */
static void pair_up(const struct contact *first, const struct contact *end, precedence_list *out)
{
	const struct contact *hub[2] = { NULL, NULL };

	for (const struct contact *contact = first; contact < end; contact++) {
		const struct contact *other = hub[!contact->is_effect];

		if (contact > first && contact->instant.clock == contact[-1].instant.clock &&
		    contact->is_effect == contact[-1].is_effect)
			continue;
		if (contact->instant.clock == first->instant.clock)
			hub[contact->is_effect] = contact;
		else if (other && contact->is_effect)
			vec_push(out, (struct precedence){ other->instant, contact->instant });
		else if (other)
			vec_push(out, (struct precedence){ contact->instant, other->instant });
	}
}

void causality_find(const struct process_table *table, const uint32_t *clocks, precedence_list *out)
{
	contact_list contacts = { 0 };

	for (size_t i = 0; i < table->kept; i++) {
		contact_list own = has_contacts(&table->processes.items[i])
		                           ? load_contacts(&table->processes.items[i])
		                           : (contact_list){ 0 };

		vec_each (contact, &own) {
			contact->instant.clock = clocks[i];
			vec_push(&contacts, *contact);
		}
		vec_free(&own);
	}
	vec_sort(&contacts, compare_contacts);
	for (size_t first = 0, end = 0; first < contacts.count; first = end) {
		const struct contact *all = contacts.items;

		while (end < contacts.count && all[end].channel == all[first].channel &&
		       all[end].serial == all[first].serial)
			end++;
		pair_up(all + first, all + end, out);
	}
	vec_free(&contacts);
}
