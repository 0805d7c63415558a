#include "formats/model/unify.h"

#include <string.h>

/* Interned texts are equal if their addresses are. Items whose hashes collide take the next key. */
static uint64_t mix(uint64_t hash, uint64_t value)
{
	return map_hash(hash ^ value) + value;
}

/*
 * A routine with a source line is the same in every binary that it was compiled into. A relative
 * path, as -ffile-prefix-map leaves it, may mean another file in each.
 */
static bool same_region(const struct region *a, const struct region *b)
{
	return a->role == b->role && a->name == b->name && a->scope == b->scope &&
	       a->file == b->file && a->line == b->line &&
	       (a->module == b->module ? a->line || a->symbol == b->symbol
	                               : a->line && *a->file == '/');
}

uint32_t unify_region(struct unifier *unifier, const struct region *region)
{
	struct trace *trace = unifier->trace;
	uint64_t key = mix(mix(mix(region->line, (uintptr_t)region->name), (uintptr_t)region->file),
	                   (uintptr_t)region->scope);
	uint32_t index;

	for (; (index = map_get(&unifier->regions, key)) != MAP_ABSENT; key++) {
		struct region *known = &trace->regions.items[index];

		if (!same_region(known, region))
			continue;
		if (known->end_line < region->end_line)
			known->end_line = region->end_line;
		return index;
	}
	map_put(&unifier->regions, key, trace->regions.count);
	vec_push(&trace->regions, *region);
	return trace->regions.count - 1;
}

uint32_t unify_context(struct unifier *unifier, const struct context *context)
{
	struct trace *trace = unifier->trace;
	uint64_t key = mix(map_hash(map_key(context->parent, context->region)), context->line);
	uint32_t index;

	for (; (index = map_get(&unifier->contexts, key)) != MAP_ABSENT; key++) {
		const struct context *known = &trace->contexts.items[index];

		if (known->parent == context->parent && known->region == context->region &&
		    known->file == context->file && known->line == context->line)
			return index;
	}
	map_put(&unifier->contexts, key, trace->contexts.count);
	vec_push(&trace->contexts, *context);
	return trace->contexts.count - 1;
}

uint32_t unify_metric(struct unifier *unifier, const struct metric *metric)
{
	struct trace *trace = unifier->trace;
	uint64_t key = map_key(pool_id(&trace->strings, metric->name),
	                       pool_id(&trace->strings, metric->unit));

	return map_index(&unifier->metrics, key, &trace->metrics, *metric);
}

#define same_ranks(a, b)                                                                           \
	((a).count == (b).count &&                                                                 \
	 (!(a).count || !memcmp((a).items, (b).items, (a).count * sizeof(*(a).items))))

static bool same_communicator(const struct communicator *a, const struct communicator *b)
{
	if (a->self || b->self)
		return a->self == b->self && a->key == b->key;
	return a->key == b->key && ((same_ranks(a->members, b->members) &&
	                             same_ranks(a->remote_members, b->remote_members)) ||
	                            (same_ranks(a->members, b->remote_members) &&
	                             same_ranks(a->remote_members, b->members)));
}

uint32_t unify_communicator(struct unifier *unifier, const struct communicator *communicator)
{
	struct trace *trace = unifier->trace;
	struct communicator copy = { .name = communicator->name,
		                     .key = communicator->key,
		                     .self = communicator->self };
	uint64_t key = communicator->key;
	uint32_t index;

	/* A sum does not depend on the side. */
	if (!communicator->self && communicator->members.count)
		key += map_hash(communicator->members.items[0]);
	if (communicator->remote_members.count)
		key += map_hash(communicator->remote_members.items[0]);
	for (; (index = map_get(&unifier->communicators, key)) != MAP_ABSENT; key++)
		if (same_communicator(&trace->communicators.items[index], communicator))
			return index;
	vec_each (member, &communicator->members)
		vec_push(&copy.members, *member);
	vec_each (member, &communicator->remote_members)
		vec_push(&copy.remote_members, *member);
	map_put(&unifier->communicators, key, trace->communicators.count);
	vec_push(&trace->communicators, copy);
	return trace->communicators.count - 1;
}

void unifier_free(struct unifier *unifier)
{
	map_free(&unifier->regions);
	map_free(&unifier->contexts);
	map_free(&unifier->communicators);
	map_free(&unifier->metrics);
}
