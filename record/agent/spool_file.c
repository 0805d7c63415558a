#include "record/agent/spool_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "record/agent/memory.h"
#include "record/common/environment.h"
#include "record/common/file_lock.h"
#include "record/common/local_disk.h"
#include "record/common/system_call.h"

_Static_assert(sizeof(struct spool_header) <= SPOOL_PAGE, "the header is one page");

enum { HIGH_DESCRIPTOR = 900 };

static struct {
	char path[1280];
	int descriptor;
	dev_t device;
	ino_t inode;
	bool mapped;
	_Atomic uint64_t end;
	atomic_bool full, capped;
} file = { .descriptor = -1 };

static void close_descriptor(int descriptor)
{
	system_call(SYS_close, descriptor);
}

static bool write_at(int descriptor, const void *data, size_t size, uint64_t offset)
{
	return system_call(SYS_pwrite64, descriptor, data, size, offset) == (long)size;
}

static int open_spool(int flags)
{
	return system_call(SYS_openat, AT_FDCWD, file.path, O_RDWR | O_CLOEXEC | flags, 0666);
}

/* Out of the way of programs that count on getting the lowest numbers. */
static int move_high(int descriptor)
{
	uint64_t lowest = MIN(HIGH_DESCRIPTOR, system_limit(RLIMIT_NOFILE) / 8 * 7);
	int high = system_call(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, lowest);

	if (high < 0)
		return descriptor;
	close_descriptor(descriptor);
	return high;
}

static bool is_spool(int descriptor)
{
	struct stat status = { 0 };

	return descriptor >= 0 && !system_call(SYS_fstat, descriptor, &status) &&
	       status.st_dev == file.device && status.st_ino == file.inode;
}

static int checked_descriptor(int *descriptor)
{
	int reopened;

	if (!descriptor)
		descriptor = &file.descriptor;
	if (is_spool(*descriptor))
		return *descriptor;
	reopened = open_spool(0);
	return *descriptor = reopened < 0 ? -1 : move_high(reopened);
}

static bool is_local(int descriptor)
{
	struct statfs system;

	return !getenv(ENV_BUFFERED) && !fstatfs(descriptor, &system) && is_local_disk(&system);
}

/* Growing a file past its limit would raise SIGXFSZ. */
static bool within_size_limit(uint64_t end)
{
	return end <= system_limit(RLIMIT_FSIZE);
}

/*
 * A busy stream's pages are made in two calls. Faulting them in one by one costs four times as
 * much, and that would be most of the cost of an event.
 */
static void prefault(int descriptor, void *memory, uint64_t offset, size_t size)
{
	enum { PIECE = 32 * 1024, PIECES_MAX = 16, POPULATE_WRITE = 23 /* Linux 5.14 */ };
	static char zeros[PIECE];
	struct iovec pieces[PIECES_MAX];
	size_t count = MIN(size / PIECE, PIECES_MAX), lead = offset % memory_page_size();

	for (size_t i = 0; i < count; i++)
		pieces[i] = (struct iovec){ zeros, PIECE };
	if (count > 1 && system_call(SYS_pwritev, descriptor, pieces, count, offset) > 0)
		system_call(SYS_madvise, (char *)memory - lead, lead + size, POPULATE_WRITE);
}

/*
 * A store into a page that has a hole would raise SIGBUS on a full disk. Where pages are larger
 * than the spool's, neighbouring chunks share them, so the range's pages are allocated whole.
 */
static bool allocate_range(int descriptor, uint64_t offset, size_t size)
{
	uint64_t start = memory_page_of(offset), end = roundup(offset + size, memory_page_size());

	if (end - start > size && within_size_limit(end) &&
	    system_call(SYS_fallocate, descriptor, FALLOC_FL_KEEP_SIZE, start, end - start))
		return false;
	return !system_call(SYS_fallocate, descriptor, 0, offset, size);
}

static void *map_range(int descriptor, uint64_t offset, size_t size)
{
	void *memory;

	if (!allocate_range(descriptor, offset, size))
		return NULL;
	memory = memory_map_file(descriptor, offset, size);
	if (memory)
		prefault(descriptor, memory, offset, size);
	return memory;
}

/* A mapping holds the lock, so the program can neither close it nor hand it to a child. */
static void lock_while_alive(void)
{
	int descriptor = open_spool(0);
	void *holder;

	if (descriptor < 0)
		return;
	file_lock_at_once(descriptor);
	holder = mmap(NULL, SPOOL_PAGE, PROT_NONE, MAP_SHARED, descriptor, 0);
	if (holder != MAP_FAILED)
		madvise(holder, SPOOL_PAGE, MADV_DONTFORK);
	close_descriptor(descriptor);
}

static struct spool_clock_pair read_clocks(void)
{
	uint64_t before = agent_now();
	uint64_t real = agent_read_clock(CLOCK_REALTIME);

	return (struct spool_clock_pair){ before + (agent_now() - before) / 2, real };
}

static bool create_file(const struct spool_header *header)
{
	struct stat status;
	int descriptor;

	if (is_spool(file.descriptor))
		close_descriptor(file.descriptor); /* the parent's */
	snprintf(file.path, sizeof(file.path), "%s/%s.%u.%" PRIu64 SPOOL_SUFFIX,
	         agent.settings.folder, header->host, header->pid, header->first_clocks.monotonic);
	if (!within_size_limit(SPOOL_PAGE) || (descriptor = open_spool(O_CREAT | O_EXCL)) < 0)
		return false;
	file.descriptor = move_high(descriptor);
	fstat(file.descriptor, &status);
	file.device = status.st_dev;
	file.inode = status.st_ino;
	file.end = SPOOL_PAGE;
	file.full = file.capped = false;
	lock_while_alive();
	if (write_at(file.descriptor, header, SPOOL_PAGE, 0))
		return true;
	unlink(file.path);
	return false;
}

bool spool_file_open(bool forked)
{
	struct spool_header *header = agent_allocate(SPOOL_PAGE), *mapped = NULL;

	if (!header)
		return false;
	memcpy(header->magic, SPOOL_MAGIC, sizeof(header->magic));
	header->version = SPOOL_VERSION;
	header->forked = forked;
	header->summary = agent.settings.summary;
	header->sample_period = agent.settings.period;
	header->first_clocks = header->last_clocks = read_clocks();
	header->begin = header->alive = header->first_clocks.monotonic;
	settings_describe_process(header);
	if (!create_file(header)) {
		agent_release(header, SPOOL_PAGE);
		return false;
	}
	if (is_local(file.descriptor))
		mapped = map_range(file.descriptor, 0, SPOOL_PAGE);
	if (mapped)
		agent_release(header, SPOOL_PAGE);
	file.mapped = mapped;
	agent.header = mapped ? mapped : header;
	agent.header->mapped = file.mapped;
	return true;
}

bool spool_file_is_mapped(void)
{
	return file.mapped;
}

static void *chunk_memory(int descriptor, uint64_t offset, uint32_t size)
{
	if (descriptor < 0 || !within_size_limit(offset + size))
		return NULL;
	if (file.mapped)
		return map_range(descriptor, offset, size);
	return write_at(descriptor, "", 1, offset + size - 1) ? agent_allocate(size) : NULL;
}

bool chunk_acquire(struct chunk *chunk, uint32_t stream, uint32_t size, int *descriptor)
{
	struct spool_chunk *memory = NULL;
	uint64_t offset;

	/* Final, so that the spool is a true record up to some instant, not one with gaps. */
	if (file.full)
		return false;
	offset = atomic_fetch_add(&file.end, size);
	if (offset + size > agent.settings.max_size)
		file.capped = true;
	else
		memory = chunk_memory(checked_descriptor(descriptor), offset, size);
	if (!memory) {
		file.full = true;
		return false;
	}
	*memory = (struct spool_chunk){ 0, stream, size, sizeof(*memory) };
	__atomic_store_n(&memory->magic, SPOOL_CHUNK_MAGIC, __ATOMIC_RELEASE);
	*chunk = (struct chunk){ memory, offset, sizeof(*memory) };
	return true;
}

void chunk_write_out(struct chunk *chunk, int *descriptor)
{
	struct spool_chunk head;
	int open_file;

	if (file.mapped || !chunk->memory)
		return;
	head = *chunk->memory;
	atomic_thread_fence(memory_order_acquire);
	if (agent.settings.summary)
		chunk->written = sizeof(head); /* totals change in place */
	if (head.used == chunk->written)
		return;
	open_file = checked_descriptor(descriptor);
	if (within_size_limit(chunk->offset + head.size) &&
	    write_at(open_file, (char *)chunk->memory + chunk->written, head.used - chunk->written,
	             chunk->offset + chunk->written) &&
	    write_at(open_file, &head, sizeof(head), chunk->offset)) {
		chunk->written = head.used;
	} else if (!atomic_exchange(&file.full, true)) {
		agent_lose(SPOOL_LOSS_NO_SPACE, 1);
	}
}

void chunk_release(struct chunk *chunk, int *descriptor)
{
	if (!chunk->memory)
		return;
	chunk_write_out(chunk, descriptor);
	agent_release(chunk->memory, chunk->memory->size);
	chunk->memory = NULL;
}

enum spool_loss spool_file_loss(void)
{
	return file.capped ? SPOOL_LOSS_SIZE_CAP : SPOOL_LOSS_NO_SPACE;
}

void spool_file_stamp(uint64_t now)
{
	agent.header->alive = now;
	agent.header->last_clocks = read_clocks();
	if (!file.mapped && within_size_limit(SPOOL_PAGE))
		write_at(checked_descriptor(NULL), agent.header, SPOOL_PAGE, 0);
}

void agent_lose(enum spool_loss loss, uint64_t count)
{
	if (agent_is_attached())
		__atomic_fetch_add(&agent.header->losses[loss], count, __ATOMIC_RELAXED);
}

void agent_set_mpi_rank(uint32_t rank, uint32_t ranks)
{
	if (!agent_is_attached())
		return;
	agent.header->mpi_rank = rank;
	agent.header->mpi_ranks = ranks;
	agent.header->mpi_begin = agent_now();
}

bool agent_is_only_process(void)
{
	return agent_is_attached() && agent.pid == agent.settings.launched_pid &&
	       agent.header->ranks <= 1 && agent.header->mpi_ranks <= 1;
}
