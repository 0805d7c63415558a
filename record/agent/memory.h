/*
 * The agent's address space. All of it comes straight from the kernel, never from malloc, which
 * would reserve 64 MiB for each thread that it meets. Signal-safe.
 */
#ifndef ACCPROF_AGENT_MEMORY_H
#define ACCPROF_AGENT_MEMORY_H

#include "record/agent/agent.h"

/* The kernel's. It calls nothing, and so works before the agent is relocated. */
size_t memory_page_size(void);

static inline uintptr_t memory_page_of(uintptr_t address)
{
	return address & -memory_page_size();
}

/* A writable shared mapping of a file from any offset, or NULL. agent_release() ends it. */
void *memory_map_file(int descriptor, uint64_t offset, size_t size);

/* Gives back the middle of a mapping. What is left on either side is then a mapping of its own. */
void memory_split(char *memory, size_t size, size_t hole, size_t hole_size);

/*
 * Whether to take that much for speed's sake. With the agent's code, the total stays within 16 MiB
 * and 1 MiB a thread. Under a limit on memory it stays close to what recording cannot do without.
 */
bool memory_can_spare(size_t size);

/* Whether one of the agent's mappings holds the address. */
bool memory_is_own(uintptr_t address);
/* Unlocks the agent's mappings, and says whether the kernel is going to lock new ones. */
void memory_unlock(bool future_is_locked);

#endif
