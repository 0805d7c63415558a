#include <string.h>
#include <sys/param.h>

#include "report/analysis/profile/paths.h"

/* X(field) for each array that is packed. */
#define TALLY_ARRAYS(X) X(paths) X(sites) X(extremes) X(threads) X(loads) X(load_figures)

struct tally *tally_new(void)
{
	struct tally *tally = mem_zeroed(1, sizeof(*tally));

	vec_push(&tally->paths,
	         (struct path){ .parent = TRACE_NONE, .region = TRACE_NONE, .site = TRACE_NONE });
	return tally;
}

void tally_free(struct tally *tally)
{
	if (!tally)
		return;
#define X(field) vec_free(&tally->field);
	TALLY_ARRAYS(X)
#undef X
	map_free(&tally->path_index);
	map_free(&tally->extremes_index);
	free(tally);
}

uint32_t tally_find_or_add_path(struct tally *tally, uint32_t parent, uint32_t region,
                                uint32_t detail)
{
	/* Keys with a detail are hashes. The top bit keeps them clear of those without. */
	uint64_t key = map_key(parent, region), flag = detail ? UINT64_C(1) << 63 : 0;
	uint32_t found;

	if (detail)
		key = map_hash(key) + detail;
	for (; (found = map_get(&tally->path_index, key | flag)) != MAP_ABSENT; key++) {
		const struct path *path = &tally->paths.items[found];

		if (path->parent == parent && path->region == region && path->detail == detail)
			return found;
	}
	map_put(&tally->path_index, key | flag, tally->paths.count);
	vec_push(&tally->paths, (struct path){ .parent = parent,
	                                       .region = region,
	                                       .detail = detail,
	                                       .site = TRACE_NONE });
	return tally->paths.count - 1;
}

struct path_site *tally_site(struct tally *tally, uint32_t path)
{
	uint32_t *site = &tally->paths.items[path].site;

	if (*site == TRACE_NONE) {
		*site = tally->sites.count;
		vec_push(&tally->sites,
		         (struct path_site){ .path = path, .totals.min = UINT64_MAX });
	}
	return &tally->sites.items[*site];
}

struct routine_extremes *tally_extremes(struct tally *tally, uint32_t routine)
{
	uint32_t index = map_get(&tally->extremes_index, routine);

	if (index != MAP_ABSENT)
		return &tally->extremes.items[index];
	map_put(&tally->extremes_index, routine, tally->extremes.count);
	vec_push(&tally->extremes, (struct routine_extremes){ .routine = routine });
	return vec_last(&tally->extremes);
}

uint32_t tally_copy_path(struct tally *tally, const struct tally *from, uint32_t path)
{
	VEC(const struct path *) chain = { 0 };
	uint32_t copy = PATH_ROOT;

	for (; path != PATH_ROOT; path = from->paths.items[path].parent)
		vec_push(&chain, &from->paths.items[path]);
	for (size_t i = chain.count; i-- > 0;)
		copy = tally_path(tally, copy, chain.items[i]->region, chain.items[i]->detail);
	vec_free(&chain);
	return copy;
}

void spread_add(struct spread *sum, const struct spread *term)
{
	if (!term->count)
		return;
	if (!sum->count || term->max > sum->max ||
	    (term->max == sum->max && term->largest < sum->largest)) {
		sum->max = term->max;
		sum->largest = term->largest;
	}
	sum->min = sum->count ? MIN(sum->min, term->min) : term->min;
	sum->sum += term->sum;
	sum->count += term->count;
}

static void add_path(struct path *sum, const struct path *term)
{
	sum->entries += term->entries;
	sum->exact += term->exact;
	sum->counted += term->counted;
	sum->sample_runs += term->sample_runs;
	sum->sampled.cpu += term->sampled.cpu;
	sum->sampled.blocked += term->sampled.blocked;
	sum->sampled.preempted += term->sampled.preempted;
}

static void add_site(struct path_site *sum, const struct path_site *term)
{
	site_totals_add(&sum->totals, &term->totals);
	sum->traffic.sent += term->traffic.sent;
	sum->traffic.received += term->traffic.received;
	sum->traffic.bytes_sent += term->traffic.bytes_sent;
	sum->traffic.bytes_received += term->traffic.bytes_received;
	sum->traffic.collectives += term->traffic.collectives;
	sum->traffic.collective_bytes += term->traffic.collective_bytes;
}

static void add_routines(struct tally *sum, const struct tally *term)
{
	vec_each (extremes, &term->extremes) {
		struct routine_extremes *all = tally_extremes(sum, extremes->routine);

		all->elapsed = MAX(all->elapsed, extremes->elapsed);
		spread_add(&all->ranks, &extremes->ranks);
		spread_add(&all->threads, &extremes->threads);
	}
	vec_each (load, &term->loads) {
		vec_push(&sum->loads, *load);
		if (load->figures == TRACE_NONE)
			continue;
		vec_last(&sum->loads)->figures = sum->load_figures.count;
		vec_push(&sum->load_figures, term->load_figures.items[load->figures]);
	}
}

uint32_t *tally_new_targets(const struct tally *term)
{
	uint32_t *targets = mem_resize(NULL, term->paths.count, sizeof(*targets));

	for (size_t i = 0; i < term->paths.count; i++)
		targets[i] = i == PATH_ROOT ? PATH_ROOT : TRACE_NONE;
	return targets;
}

void tally_add(struct tally *sum, const struct tally *term, uint32_t *targets)
{
	uint32_t *own_targets = targets ? NULL : tally_new_targets(term);

	if (!targets)
		targets = own_targets;
	for (size_t i = 0; i < term->paths.count; i++) {
		const struct path *path = &term->paths.items[i];

		if (targets[i] == TRACE_NONE)
			targets[i] =
				tally_path(sum, targets[path->parent], path->region, path->detail);
		add_path(&sum->paths.items[targets[i]], path);
	}
	vec_each (site, &term->sites)
		add_site(tally_site(sum, targets[site->path]), site);
	vec_each (thread, &term->threads) {
		vec_push(&sum->threads, *thread);
		vec_last(&sum->threads)->last_path = targets[thread->last_path];
	}
	add_routines(sum, term);
	sum->ranks += term->ranks;
	free(own_targets);
}

/* The block is the struct itself, for its counts, and then each array. */
void *tally_pack(const struct tally *tally, size_t *size)
{
	char *block, *next;

	*size = sizeof(*tally);
#define X(field) *size += tally->field.count * sizeof(*tally->field.items);
	TALLY_ARRAYS(X)
#undef X
	block = mem_zeroed(*size, 1);
	next = mempcpy(block, tally, sizeof(*tally));
#define X(field)                                                                                   \
	if (tally->field.count)                                                                    \
		next = mempcpy(next, tally->field.items,                                           \
		               tally->field.count * sizeof(*tally->field.items));
	TALLY_ARRAYS(X)
#undef X
	*size = next - block;
	return block;
}

void tally_add_packed(struct tally *tally, const void *packed, size_t size)
{
	char *block = memcpy(mem_zeroed(size, 1), packed, size); /* for its alignment */
	struct tally *term = (struct tally *)block;
	size_t offset = sizeof(*term);

#define X(field)                                                                                   \
	term->field.items = (void *)(block + offset);                                              \
	offset += term->field.count * sizeof(*term->field.items);
	TALLY_ARRAYS(X)
#undef X
	if (offset == size)
		tally_add(tally, term, NULL);
	free(block);
}
