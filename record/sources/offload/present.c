#include "record/sources/offload/present.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "record/agent/real.h"
#include "record/sources/offload/live.h"

struct block {
	uintptr_t start, end;
	size_t structured, dynamic; /* the specification's two reference counters */
};

/* One clause on its way through the table. */
struct item {
	uintptr_t start;
	size_t size;
	unsigned kind;
	struct block *block; /* NULL if it is not present */
	struct prediction *prediction;
};

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static void *table;

/* Blocks are disjoint, so any overlap is a match. */
static int compare_blocks(const void *left, const void *right)
{
	const struct block *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

static struct block *find_block(uintptr_t start, size_t size)
{
	struct block key = { .start = start, .end = start + size };
	struct block **found = tfind(&key, &table, compare_blocks);

	return found ? *found : NULL;
}

static void announce(const struct item *item, bool created)
{
	if (item->prediction->site)
		live_block(item->prediction->site, created, item->block->end - item->block->start);
}

static void move(const struct item *item, uint64_t *total)
{
	struct prediction *prediction = item->prediction;

	*total += item->size;
	if (item->size > prediction->largest_size) {
		prediction->largest = item->start;
		prediction->largest_size = item->size;
	}
}

/* Returns whether the item is present afterwards. */
static bool make_present(struct item *item)
{
	if (item->block || item->kind == CLAUSE_PRESENT || item->kind == CLAUSE_NO_CREATE)
		return item->block;
	item->block = malloc(sizeof(*item->block));
	if (!item->block)
		return false;
	*item->block = (struct block){ .start = item->start, .end = item->start + item->size };
	if (!tsearch(item->block, &table, compare_blocks)) {
		free(item->block);
		return false;
	}
	announce(item, true);
	if (kind_uploads(item->kind))
		move(item, &item->prediction->to_device);
	return true;
}

static void drop_if_unused(const struct item *item)
{
	if (item->block->structured || item->block->dynamic)
		return;
	if (kind_downloads(item->kind))
		move(item, &item->prediction->to_host);
	announce(item, false);
	tdelete(item->block, &table, compare_blocks);
	free(item->block);
}

static void open_item(struct item *item)
{
	if (make_present(item))
		item->block->structured++;
}

static void close_item(struct item *item)
{
	if (!item->block || !item->block->structured)
		return;
	item->block->structured--;
	drop_if_unused(item);
}

static void enter_or_exit_item(struct item *item)
{
	bool finalize = item->kind == CLAUSE_DELETE || item->kind == (CLAUSE_FORCE | CLAUSE_FROM);

	if (!finalize && item->kind != CLAUSE_RELEASE && item->kind != CLAUSE_FROM) {
		if (make_present(item))
			item->block->dynamic++;
	} else if (item->block && item->block->dynamic) {
		item->block->dynamic = finalize ? 0 : item->block->dynamic - 1;
		drop_if_unused(item);
	}
}

/* Only `if_present` leaves the kind unforced. */
static void update_item(struct item *item)
{
	if (!item->block && !(item->kind & CLAUSE_FORCE))
		return;
	move(item,
	     kind_uploads(item->kind) ? &item->prediction->to_device : &item->prediction->to_host);
}

/* A device pointer moves nothing, but keeps the constructs inside from copying the pointer. */
static bool takes_part(const struct clauses *clauses, size_t index)
{
	return clause_is_user_data(clauses, index) ||
	       (clause_kind(clauses, index) == CLAUSE_DEVICE_POINTER && clauses->sizes[index]);
}

static void apply_each(const struct clauses *clauses, struct prediction *prediction,
                       void (*apply)(struct item *))
{
	for (size_t i = 0; i < clauses->count; i++) {
		struct item item = { .prediction = prediction };

		if (!takes_part(clauses, i))
			continue;
		item.start = (uintptr_t)clauses->addresses[i];
		item.size = clauses->sizes[i];
		item.kind = clause_kind(clauses, i);
		item.block = find_block(item.start, item.size);
		apply(&item);
	}
}

void present_apply(const struct clauses *clauses, struct prediction *prediction)
{
	enum clause_use use = clauses->use;

	pthread_mutex_lock(&table_lock);
	if (use == USE_COMPUTE || use == USE_OPEN || use == USE_ADOPT)
		apply_each(clauses, prediction, open_item);
	if (use == USE_COMPUTE || use == USE_CLOSE || use == USE_DISOWN)
		apply_each(clauses, prediction, close_item);
	if (use == USE_DYNAMIC)
		apply_each(clauses, prediction, enter_or_exit_item);
	if (use == USE_UPDATE)
		apply_each(clauses, prediction, update_item);
	pthread_mutex_unlock(&table_lock);
}

struct declared_variable {
	void *address;
	intptr_t size; /* negative for `declare link`, which is not present until it is mapped */
};

struct offload_table {
	const void *functions, *functions_end;
	const struct declared_variable *variables, *variables_end;
};

/* The constructor of a module with device code lists here what stays on the device for good. */
AGENT_EXPORT void GOMP_offload_register_ver(unsigned version, const struct offload_table *module,
                                            int target, const void *code)
{
	void (*real)(unsigned, const void *, int, const void *) =
		WRAPPED(__builtin_return_address(0));

	for (const struct declared_variable *v = module->variables; v < module->variables_end;
	     v++) {
		void *address = v->address;
		size_t size = v->size;
		unsigned short kind = CLAUSE_CREATE;

		if (v->size > 0)
			present_apply(&(struct clauses){ USE_ADOPT, 1, &address, &size, &kind },
			              &(struct prediction){ 0 });
	}
	real(version, module, target, code);
}

void present_after_fork(void)
{
	/* Another thread was changing the table, and is gone. */
	if (pthread_mutex_trylock(&table_lock) != 0)
		table = NULL;
	pthread_mutex_init(&table_lock, NULL);
}
