/* The pool and its three users. Also run under TSan. */
#include "tests/unit/unit.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "formats/base/files.h"
#include "formats/input/input.h"
#include "formats/output/compressor.h"
#include "formats/parallel/lanes.h"
#include "formats/parallel/thread_pool.h"

enum { ITEMS = 20, CHUNKS = 5 };

static void note_thread(void *thread)
{
	*(pthread_t *)thread = pthread_self();
}

static void assert_same_and_free(struct block a, struct block b)
{
	assert_int_equal(a.count, b.count);
	assert_memory_equal(a.items, b.items, a.count);
	vec_free(&a);
	vec_free(&b);
}

static struct block compressed(const char *name, unsigned threads)
{
	int fd = memfd_create(name, 0);
	struct compressor *compressor = compressor_for_name(name, fd, threads);
	struct block file = { 0 };

	for (uint64_t i = 0; i < (CHUNKS << 20) / sizeof(i); i++)
		assert_int_equal(compressor_write(compressor, &i, sizeof(i)), 0);
	assert_int_equal(compressor_close(compressor), 0);
	vec_extend(&file, lseek(fd, 0, SEEK_END));
	assert_int_equal(file_read_at(fd, file.items, file.count, 0), 0);
	close(fd);
	return file;
}

static void visit(void *counts, uint32_t location)
{
	((unsigned *)counts)[location]++;
}

static void each_location_is_visited_once(void **state)
{
	struct input input = { .jobs = 4 };
	unsigned counts[ITEMS] = { 0 };

	for (uint32_t location = 0; location < ITEMS; location++)
		vec_push(&input.selected, location);
	input_each_location(&input, visit, counts);
	for (size_t i = 0; i < ITEMS; i++)
		assert_int_equal(counts[i], 1);
	vec_free(&input.selected);
}

struct stream {
	struct block bytes;
	atomic_uint running;
	unsigned threads;
	atomic_bool too_many;
};

/* Items differ in their numbers of blocks, and in how long each takes. */
static void write_item(void *user, struct lane *lane, size_t item)
{
	struct stream *stream = user;

	for (size_t i = 0; i <= item % 3; i++) {
		if (++stream->running > stream->threads)
			stream->too_many = true;
		usleep(item * 7 % 5 * 200);
		stream->running--;
		block_append(&lane->block, &(char){ 'a' + item }, 1);
		lane_hand_over(lane);
	}
}

static bool collect(void *user, const struct block *block)
{
	block_append(&((struct stream *)user)->bytes, block->items, block->count);
	return true;
}

static int run_lanes(struct stream *stream, size_t items, struct error *error)
{
	struct lanes_job job = { items, stream->threads, write_item, collect, stream };

	return lanes_run(&job, error);
}

static void lanes_give_one_order_on_any_number_of_threads(void **state)
{
	static const char expected[] = "abcdefghbcefhicjfkilmknilopqnlorqstortr";
	struct error error;

	for (unsigned threads = 1; threads <= LANE_COUNT + 1; threads++) {
		struct stream stream = { .threads = threads };

		assert_int_equal(run_lanes(&stream, ITEMS, &error), 0);
		block_append(&stream.bytes, "", 1);
		assert_string_equal(stream.bytes.items, expected);
		assert_false(stream.too_many);
		vec_free(&stream.bytes);
	}
}

static void a_thread_serves_one_task_after_another(void **state)
{
	pthread_t threads[2];

	for (size_t i = 0; i < COUNT_OF(threads); i++) {
		struct task task = { note_thread, &threads[i], NULL };

		assert_int_equal(task_start(&task), 0);
		task_finish(&task);
	}
	assert_true(pthread_equal(threads[0], threads[1]));
	assert_false(pthread_equal(threads[0], pthread_self()));
}

static void set_stack_size(size_t size)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, size);
	assert_int_equal(pthread_setattr_default_np(&attributes), 0);
	pthread_attr_destroy(&attributes);
}

/* Must come first, while the pool has no idle thread. */
static void work_goes_on_when_no_thread_can_be_started(void **state)
{
	struct stream stream = { .threads = 4 };
	struct block zstd, gzip;
	struct error error;

	set_stack_size((size_t)1 << 60);
	each_location_is_visited_once(state);
	zstd = compressed("a.zst", 3);
	gzip = compressed("a.gz", 3);
	assert_int_equal(run_lanes(&stream, 1, &error), 0);
	assert_int_equal(run_lanes(&stream, 2, &error), -1);
	assert_non_null(strstr(error.text, "cannot start a thread"));
	assert_int_equal(stream.bytes.count, 1);
	vec_free(&stream.bytes);
	set_stack_size(8 << 20);
	assert_same_and_free(zstd, compressed("a.zst", 1));
	assert_same_and_free(gzip, compressed("a.gz", 8));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(work_goes_on_when_no_thread_can_be_started),
		cmocka_unit_test(a_thread_serves_one_task_after_another),
		cmocka_unit_test(each_location_is_visited_once),
		cmocka_unit_test(lanes_give_one_order_on_any_number_of_threads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
