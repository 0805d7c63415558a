/*
 * skew-spool RANK OFFSET_NS DRIFT SPOOL...: makes that rank's spools look as if they came from a
 * host whose clock is ahead and runs fast, and whose date does not give that away.
 */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "formats/base/order.h"
#include "formats/spool/reader.h"

static uint64_t offset;
static double drift;

static void skew(uint64_t *time, uint64_t begin)
{
	*time += offset + (int64_t)(drift * (double)(int64_t)(*time - begin));
}

static void skew_repeat(struct spool_repeat *repeat, uint64_t *event_time, uint64_t begin)
{
	uint64_t from = *event_time, to = *event_time += spool_repeat_passed(repeat);

	skew(&from, begin);
	skew(&to, begin);
	*repeat = spool_repeat(repeat->original, MIN(to - from, SPOOL_REPEAT_PASSED_MAX));
}

static void skew_record(void *record, uint64_t *event_time, uint64_t begin)
{
	struct spool_record *head = record;
	struct spool_gpu_work *work = record;

	if (spool_can_repeat(head->type))
		*event_time = *(uint64_t *)(head + 1);
	if (head->type == SPOOL_GPU_WORK) {
		skew(&work->begin, begin);
		skew(&work->end, begin);
	} else if ((head->type >= SPOOL_THREAD_BEGIN && head->type <= SPOOL_NOTE) ||
	           head->type == SPOOL_MESSAGE) {
		skew((uint64_t *)(head + 1), begin);
	}
}

static bool skew_extent(int fd, const struct spool_extent *extent, uint64_t begin)
{
	char *bytes = mem_zeroed(extent->size + 1, 1);
	uint64_t event_time = 0;
	bool done = pread(fd, bytes, extent->size, extent->offset) == extent->size;

	for (char *at = bytes; done && at < bytes + extent->size;) {
		struct spool_repeat *repeat = (void *)at;

		if (spool_is_repeat(repeat))
			skew_repeat(repeat, &event_time, begin);
		else if (repeat->mark)
			skew_record(at, &event_time, begin);
		at += spool_is_repeat(repeat) || !repeat->mark ? sizeof(*repeat) : repeat->mark;
	}
	done = done && pwrite(fd, bytes, extent->size, extent->offset) == extent->size;
	free(bytes);
	return done;
}

static bool skew_spool(const char *path, const struct spool *spool)
{
	struct spool_header header = spool->header;
	int fd = open(path, O_RDWR);
	bool done = true;

	vec_each (extent, &spool->extents)
		done &= skew_extent(fd, extent, header.begin);
	skew(&header.alive, header.begin);
	header.begin += offset;
	snprintf(header.boot_id, sizeof(header.boot_id), "boot of rank %u", header.rank);
	done &= pwrite(fd, &header, sizeof(header), 0) == sizeof(header);
	close(fd);
	return done;
}

int main(int argc, char **argv)
{
	int skewed = 0;

	if (argc < 5)
		return STATUS_BAD_USAGE;
	offset = strtoull(argv[2], NULL, 10);
	drift = strtod(argv[3], NULL);
	for (int i = 4; i < argc; i++) {
		struct spool *spool;
		struct error error;

		if (spool_open(argv[i], &spool, &error)) {
			say("%s", error.text);
			return STATUS_BAD_INPUT;
		}
		if (spool->header.rank == strtoul(argv[1], NULL, 10) && !spool->damaged)
			skewed += skew_spool(argv[i], spool);
		spool_close(spool);
	}
	return skewed ? STATUS_OK : STATUS_BAD_INPUT;
}
