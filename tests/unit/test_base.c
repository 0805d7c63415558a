#include "tests/unit/unit.h"

#include <string.h>

#include "formats/base/md5.h"
#include "formats/base/pool.h"
#include "formats/base/text.h"

static void map_keeps_the_rest_after_removals(void **state)
{
	struct map map = { 0 };

	for (uint32_t i = 0; i < 5000; i++)
		map_put(&map, map_key(i, 7), i);
	for (uint32_t i = 0; i < 5000; i += 3)
		map_remove(&map, map_key(i, 7));
	for (uint32_t i = 0; i < 5000; i++)
		assert_int_equal(map_get(&map, map_key(i, 7)), i % 3 ? i : MAP_ABSENT);
	map_free(&map);
}

static void pool_gives_equal_texts_one_address(void **state)
{
	struct pool pool = { 0 };
	char copy[] = "sub";
	const char *first = pool_intern(&pool, "sub");

	assert_int_equal(pool_id(&pool, "other"), 1);
	assert_ptr_equal(pool_intern(&pool, copy), first);
	pool_free(&pool);
}

static void assert_valid_copy(const char *text, const char *expected)
{
	char *copy = text_valid(text);

	assert_string_equal(copy, expected);
	free(copy);
}

#define BAD "\xef\xbf\xbd"

static void text_replaces_each_byte_that_is_not_utf8(void **state)
{
	const char *valid = "a\xc3\xa9\xe6\xb0\xb4\xf0\x9f\x8c\x8a\xf4\x8f\xbf\xbf";

	assert_valid_copy(valid, valid);
	assert_valid_copy("\xc0\x80", BAD BAD);                              /* overlong */
	assert_valid_copy("\xed\xa0\x80", BAD BAD BAD);                      /* a surrogate */
	assert_valid_copy("\xf4\x90\x80\x80", BAD BAD BAD BAD);              /* beyond U+10FFFF */
	assert_valid_copy("\xe6\xb0z\xf0\x9f\x8c", BAD BAD "z" BAD BAD BAD); /* cut short */
}

static void text_width_counts_columns(void **state)
{
	assert_int_equal(text_width("e\xcc\x81"), 1);    /* a combining accent */
	assert_int_equal(text_width("\xe6\xb0\xb4"), 2); /* a Chinese character */
	assert_int_equal(text_width("\xff\n"), 2);
	assert_int_equal(text_fit("a\xe6\xb0\xb4", 2), 1);
}

/* The sums are md5sum's, of so many letters a: either side of where the padding needs a block. */
static void md5_agrees_with_md5sum(void **state)
{
	static const struct {
		size_t size;
		const char *sum;
	} cases[] = {
		{ 0, "d41d8cd98f00b204e9800998ecf8427e" },
		{ 55, "ef1772b6dff9a122358552954ad0df65" },
		{ 56, "3b0c8ac703f828b04c6c197006d17218" },
		{ 64, "014842d480b571495a4a0363793f7367" },
		{ 200, "887f30b43b2867f4a9accceee7d16e6c" },
	};
	char letters[200];

	memset(letters, 'a', sizeof(letters));
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(md5_of(letters, cases[i].size).text, cases[i].sum);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(map_keeps_the_rest_after_removals),
		cmocka_unit_test(pool_gives_equal_texts_one_address),
		cmocka_unit_test(text_replaces_each_byte_that_is_not_utf8),
		cmocka_unit_test(text_width_counts_columns),
		cmocka_unit_test(md5_agrees_with_md5sum),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
