/* mlockall locks the program's memory alone, and `ulimit -l` need hold no more than that. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

#include "record/agent/memory.h"
#include "record/agent/modules.h"
#include "record/agent/real.h"
#include "record/common/system_call.h"

static bool is_agents(uintptr_t address, const struct module *own)
{
	return memory_is_own(address) || (address >= own->start && address < own->end);
}

/* Returns the size of the program's mappings, or UINT64_MAX. With MCL_CURRENT it locks them. */
static uint64_t visit_programs_memory(int flags, const struct module *own)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	uintptr_t start, end;
	uint64_t size = 0;

	if (!maps)
		return UINT64_MAX;
	while (fscanf(maps, "%" SCNxPTR "-%" SCNxPTR "%*[^\n]", &start, &end) == 2) {
		if (is_agents(start, own))
			continue;
		size += end - start;
		if (flags & MCL_CURRENT && flags & MCL_ONFAULT)
			system_call(SYS_mlock2, start, end - start, MLOCK_ONFAULT);
		else if (flags & MCL_CURRENT)
			system_call(SYS_mlock, start, end - start);
	}
	fclose(maps);
	return size;
}

AGENT_EXPORT int mlockall(int flags)
{
	int saved_errno = errno, result = REAL(mlockall)(flags);
	struct module own;

	if (!*agent_gate.attached || !module_find((uintptr_t)is_agents, &own))
		return result;
	if (result && errno == ENOMEM) {
		if (visit_programs_memory(0, &own) > system_limit(RLIMIT_MEMLOCK)) {
			errno = ENOMEM;
			return result;
		}
		visit_programs_memory(flags, &own);
		result = flags & MCL_FUTURE ? REAL(mlockall)(flags & ~MCL_CURRENT) : 0;
	}
	if (result)
		return result;
	memory_unlock(flags & MCL_FUTURE);
	system_call(SYS_munlock, own.start, own.end - own.start);
	errno = saved_errno;
	return 0;
}
