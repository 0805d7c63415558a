#include "record/agent/memory.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "record/agent/thread.h"
#include "record/common/system_call.h"

enum { SHARED_ALLOWANCE = 14 << 20, THREAD_ALLOWANCE = 1 << 20 };

/* Under a limit: the part of it that may be taken, beyond what each thread needs in any case. */
enum { LIMIT_PARTS = 256, THREAD_NEED = 256 << 10 };

enum { LISTED_MAX = 2048 };

/* For mlockall, which locks a mapping that found no room here along with the program's. */
static struct mapping {
	_Atomic uintptr_t start;
	size_t size;
} listed[LISTED_MAX];

static atomic_size_t total;
static atomic_bool kernel_locks_new;

/* Asked to protect nothing, the kernel still checks that the address is a page's. */
size_t memory_page_size(void)
{
	static size_t known;
	size_t size = __atomic_load_n(&known, __ATOMIC_RELAXED);

	if (size)
		return size;
	size = MACHINE_PAGE_MIN;
	while (size < MACHINE_PAGE_MAX && system_call(SYS_mprotect, size, 0, PROT_NONE))
		size *= 2;
	__atomic_store_n(&known, size, __ATOMIC_RELAXED);
	return size;
}

/* Finds a mapping that starts at `from`, and makes it one that starts at `to`. 0 is a free place.
 */
static struct mapping *relist(uintptr_t from, uintptr_t to)
{
	for (struct mapping *mapping = listed; mapping < listed + LISTED_MAX; mapping++) {
		uintptr_t expected = from;

		if (mapping->start == from &&
		    atomic_compare_exchange_strong(&mapping->start, &expected, to))
			return mapping;
	}
	return NULL;
}

static void enlist(uintptr_t start, size_t size)
{
	struct mapping *mapping = relist(0, start);

	size = roundup(size, memory_page_size());
	total += size;
	if (mapping)
		mapping->size = size;
}

static void delist(uintptr_t start, size_t size)
{
	relist(start, 0);
	total -= roundup(size, memory_page_size());
}

/* A page is mapped, unlocked and then extended, so that the rest never counts as locked. */
static long map_unlocked(size_t size, int flags, int descriptor, uint64_t offset)
{
	size_t first = kernel_locks_new ? memory_page_size() : size;
	long page = system_call(SYS_mmap, NULL, first, PROT_READ | PROT_WRITE, flags, descriptor,
	                        offset);
	long whole;

	if (page < 0 || !kernel_locks_new)
		return page;
	system_call(SYS_munlock, page, first);
	whole = system_call(SYS_mremap, page, first, size, MREMAP_MAYMOVE);
	if (whole < 0)
		system_call(SYS_munmap, page, first);
	return whole;
}

static void *map(size_t size, int flags, int descriptor, uint64_t offset)
{
	long start = map_unlocked(size, flags, descriptor, offset);

	if (start < 0)
		return NULL;
	enlist(start, size);
	return (void *)start;
}

void *memory_map_file(int descriptor, uint64_t offset, size_t size)
{
	size_t lead = offset % memory_page_size();
	char *memory = map(lead + size, MAP_SHARED, descriptor, offset - lead);

	return memory ? memory + lead : NULL;
}

void *agent_allocate(size_t size)
{
	void *memory = map(size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	/* A huge page would turn a sparsely used table into 2 MiB of resident memory. */
	if (memory)
		system_call(SYS_madvise, memory, size, MADV_NOHUGEPAGE);
	return memory;
}

void agent_release(void *memory, size_t size)
{
	size_t lead = (uintptr_t)memory % memory_page_size();

	if (!memory)
		return;
	memory = (char *)memory - lead;
	size += lead;
	delist((uintptr_t)memory, size);
	system_call(SYS_munmap, memory, size);
}

void memory_split(char *memory, size_t size, size_t hole, size_t hole_size)
{
	delist((uintptr_t)memory, size);
	enlist((uintptr_t)memory, hole);
	enlist((uintptr_t)memory + hole + hole_size, size - hole - hole_size);
	system_call(SYS_munmap, memory + hole, hole_size);
}

bool memory_can_spare(size_t size)
{
	uint64_t limit = MIN(system_limit(RLIMIT_AS), system_limit(RLIMIT_DATA));
	uint64_t count = threads_alive;

	return total + size <= MIN(SHARED_ALLOWANCE + count * THREAD_ALLOWANCE,
	                           limit / LIMIT_PARTS + count * THREAD_NEED);
}

bool memory_is_own(uintptr_t address)
{
	for (const struct mapping *mapping = listed; mapping < listed + LISTED_MAX; mapping++)
		if (mapping->start && address - mapping->start < mapping->size)
			return true;
	return false;
}

void memory_unlock(bool future_is_locked)
{
	kernel_locks_new = future_is_locked;
	for (const struct mapping *mapping = listed; mapping < listed + LISTED_MAX; mapping++)
		if (mapping->start)
			system_call(SYS_munlock, mapping->start, mapping->size);
}
