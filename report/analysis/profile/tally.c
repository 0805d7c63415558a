#include <string.h>
#include <sys/param.h>

#include "formats/base/block.h"
#include "report/analysis/profile/tally.h"

/* X(field) for each array that is packed. */
#define TALLY_ARRAYS(X)                                                                            \
	X(times.nodes) X(sites) X(members) X(shares) X(threads) X(loads) X(load_figures)

void tally_free(struct tally *tally)
{
#define X(field) vec_free(&tally->field);
	TALLY_ARRAYS(X)
#undef X
	map_free(&tally->times.index);
	map_free(&tally->share_index);
}

struct path_site *tally_site(struct tally *tally, struct path_times *times, uint32_t node)
{
	uint32_t *site = &times->nodes.items[node].site;

	if (*site == TRACE_NONE) {
		*site = tally->sites.count;
		vec_push(&tally->sites,
		         (struct path_site){ .node = node, .totals.min = UINT64_MAX });
	}
	return &tally->sites.items[*site];
}

struct cohort_share *tally_share(struct tally *tally, uint32_t routine, uint32_t cohort)
{
	uint32_t index = map_index(&tally->share_index, map_key(cohort, routine), &tally->shares,
	                           (struct cohort_share){ .routine = routine, .cohort = cohort });

	return &tally->shares.items[index];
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

static void add_times(struct path_time *sum, const struct path_time *term)
{
	sum->entries += term->entries;
	sum->clocked += term->clocked;
	sum->device += term->device;
	sum->counted += term->counted;
	sum->sample_runs += term->sample_runs;
	weights_add(&sum->sampled, &term->sampled);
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
	vec_each (share, &term->shares) {
		struct cohort_share *all = tally_share(sum, share->routine, share->cohort);

		all->elapsed = MAX(all->elapsed, share->elapsed);
		interval_include(&all->life, share->life);
		spread_add(&all->ranks, &share->ranks);
		spread_add(&all->threads, &share->threads);
	}
	vec_each (load, &term->loads) {
		vec_push(&sum->loads, *load);
		if (load->figures == TRACE_NONE)
			continue;
		vec_last(&sum->loads)->figures = sum->load_figures.count;
		vec_push(&sum->load_figures, term->load_figures.items[load->figures]);
	}
}

void tally_add(struct tally *sum, const struct tally *term)
{
	vec_each (node, &term->times.nodes) {
		uint32_t target = path_times_node(&sum->times, node->path);

		add_times(&sum->times.nodes.items[target], node);
		if (node->site != TRACE_NONE)
			add_site(tally_site(sum, &sum->times, target),
			         &term->sites.items[node->site]);
	}
	vec_each (thread, &term->threads) {
		vec_push(&sum->threads, *thread);
		vec_last(&sum->threads)->last_node = path_times_node(
			&sum->times, term->times.nodes.items[thread->last_node].path);
	}
	add_routines(sum, term);
	vec_each (member, &term->members)
		vec_push(&sum->members, *member);
}

/* Another process numbers its paths differently, so they travel with the tally. */
struct packed_path {
	uint32_t parent, region, detail, context;
};

struct packed_head {
	struct tally tally; /* for its counts */
	size_t paths;
};

/* The block is the head, the paths, the nodes' paths and then each array. */
void *tally_pack(const struct path_tree *tree, const struct tally *tally, size_t *size)
{
	struct packed_head head = { *tally, tree->paths.count - 1 };
	struct block block = { 0 };

	block_append(&block, &head, sizeof(head));
	for (size_t i = 1; i < tree->paths.count; i++) {
		const struct path *path = tree->paths.items[i];
		struct packed_path packed = { path->parent->index, path->region, path->detail,
			                      path->context };

		block_append(&block, &packed, sizeof(packed));
	}
	vec_each (node, &tally->times.nodes)
		block_append(&block, &(uint64_t){ node->path->index }, sizeof(uint64_t));
#define X(field)                                                                                   \
	if (tally->field.count)                                                                    \
		block_append(&block, tally->field.items,                                           \
		             tally->field.count * sizeof(*tally->field.items));
	TALLY_ARRAYS(X)
#undef X
	*size = block.count;
	return block.items;
}

void tally_add_packed(struct path_tree *tree, struct tally *sum, const void *packed, size_t size)
{
	struct packed_head *head =
		memcpy(mem_zeroed(size, 1), packed, size); /* for its alignment */
	const struct packed_path *theirs = (const struct packed_path *)(head + 1);
	const uint64_t *node_paths = (const uint64_t *)(theirs + head->paths);
	struct tally *term = &head->tally;
	char *next = (char *)(node_paths + term->times.nodes.count);
	VEC(const struct path *) ours = { 0 };

	vec_push(&ours, tree->root);
	for (size_t i = 0; i < head->paths; i++)
		vec_push(&ours, path_child(tree, ours.items[theirs[i].parent], theirs[i].region,
		                           theirs[i].detail, theirs[i].context));
#define X(field)                                                                                   \
	term->field.items = (void *)next;                                                          \
	next += term->field.count * sizeof(*term->field.items);
	TALLY_ARRAYS(X)
#undef X
	vec_each (node, &term->times.nodes)
		node->path = ours.items[*node_paths++];
	tally_add(sum, term);
	vec_free(&ours);
	free(head);
}
