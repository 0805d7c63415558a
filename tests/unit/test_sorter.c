/* The sorter, against qsort. */
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#include "formats/base/map.h"
#include "formats/base/memory.h"
#include "formats/base/order.h"
#include "formats/parallel/sorter.h"

/* Of any length and either sign, so that every size of difference occurs. */
static uint64_t any_word(uint64_t seed)
{
	uint64_t hash = map_hash(seed + 1), word = map_hash(hash) >> hash % 64;

	return hash & 64 ? word : hash & 128 ? -word : 0;
}

static int compare_records(const void *left, const void *right)
{
	const struct sort_record *a = left, *b = right;
	size_t i = 0;

	while (i < 3 && a->key[i] == b->key[i])
		i++;
	return ORDER(a->key[i], b->key[i]);
}

static void sorts(size_t count)
{
	struct sort_record *records = mem_zeroed(count + 1, sizeof(*records));
	struct sorter *sorter = sorter_new();
	struct sort_batch *batches[] = { sorter_borrow(sorter), sorter_borrow(sorter) };
	struct error error;

	for (size_t i = 0; i < count; i++) {
		for (size_t word = 0; word < 4; word++) {
			records[i].key[word] = word == 3 ? i : any_word(8 * i + word);
			records[i].value[word] = any_word(8 * i + 4 + word);
		}
		sorter_add(batches[i % 3 == 0], &records[i]);
	}
	sorter_give_back(batches[0]);
	sorter_give_back(batches[1]);
	qsort(records, count, sizeof(*records), compare_records);
	for (size_t i = 0; i < count; i++)
		assert_memory_equal(sorter_next(sorter), &records[i], sizeof(*records));
	assert_null(sorter_next(sorter));
	assert_int_equal(sorter_check(sorter, &error), 0);
	sorter_free(sorter);
	free(records);
}

static void records_in_memory_come_back_whole_and_in_order(void **state)
{
	sorts(0);
	sorts(1);
	sorts(1000);
}

static void records_in_the_scratch_file_come_back_whole_and_in_order(void **state)
{
	sorts(24576); /* leaves both batches empty */
	sorts(100000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_in_memory_come_back_whole_and_in_order),
		cmocka_unit_test(records_in_the_scratch_file_come_back_whole_and_in_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
