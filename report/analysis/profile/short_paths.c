#include "report/analysis/profile/short_paths.h"

#include "formats/base/order.h"
#include "formats/base/text.h"

struct entry_to_sort {
	const char *path;
	uint32_t id, length;
};

static size_t common_last_bytes(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t count = 0;

	while (count < MIN(a_length, b_length) &&
	       a[a_length - 1 - count] == b[b_length - 1 - count])
		count++;
	return count;
}

static size_t shared_bytes(const struct entry_to_sort *a, const struct entry_to_sort *b)
{
	return common_last_bytes(a->path, a->length, b->path, b->length);
}

static int compare_backwards(const void *left, const void *right)
{
	const struct entry_to_sort *a = left, *b = right;
	size_t shared = shared_bytes(a, b);

	if (shared == MIN(a->length, b->length))
		return ORDER(a->length, b->length);
	return ORDER(a->path[a->length - 1 - shared], b->path[b->length - 1 - shared]);
}

void short_paths_add(struct short_paths *set, const char *path)
{
	pool_id(&set->paths, path);
}

/* Sorted from their ends, a path shares most with one of its two neighbours. */
void short_paths_settle(struct short_paths *set)
{
	VEC(struct entry_to_sort) sorted = { 0 };

	vec_each (path, &set->paths.texts)
		vec_push(&sorted, (struct entry_to_sort){ *path, sorted.count, strlen(*path) });
	vec_sort(&sorted, compare_backwards);
	vec_extend(&set->lengths, sorted.count);
	vec_each (entry, &sorted) {
		size_t shared = MAX(entry > sorted.items ? shared_bytes(entry, entry - 1) : 0,
		                    entry < vec_last(&sorted) ? shared_bytes(entry, entry + 1) : 0);
		const char *slash = memrchr(entry->path, '/', entry->length - shared);

		set->lengths.items[entry->id] = strlen(slash ? slash + 1 : entry->path);
	}
	vec_free(&sorted);
}

void short_paths_free(struct short_paths *set)
{
	pool_free(&set->paths);
	vec_free(&set->lengths);
}

const char *short_path(struct short_paths *set, const char *path)
{
	uint32_t id = pool_id(&set->paths, path);

	return id < set->lengths.count ? path + strlen(path) - set->lengths.items[id]
	                               : file_name(path);
}

struct short_paths short_paths_of_trace(const struct trace *trace)
{
	struct short_paths set = { 0 };

	vec_each (region, &trace->regions)
		short_paths_add(&set, region->file);
	vec_each (context, &trace->contexts)
		short_paths_add(&set, context->file);
	short_paths_settle(&set);
	return set;
}

const char *path_ending(const char *path, unsigned names)
{
	const char *start = path + strlen(path);

	for (; start > path; start--)
		if (start[-1] == '/' && !--names)
			break;
	return start;
}

unsigned paths_common_ending(const char *a, const char *b)
{
	size_t a_length = strlen(a), b_length = strlen(b);
	size_t shared = common_last_bytes(a, a_length, b, b_length);
	const char *a_rest = a + a_length - shared, *b_rest = b + b_length - shared;
	unsigned names = shared && *a_rest != '/' && (a_rest == a || a_rest[-1] == '/') &&
	                 (b_rest == b || b_rest[-1] == '/');

	for (; *a_rest; a_rest++)
		names += *a_rest == '/';
	return names;
}
