#include "record/agent/teams.h"

/*
 * A ticket is a serial number and the forking path. It is valid while it stands in its slot, so
 * ending a team touches no member, which may be asleep or gone.
 */
enum { TEAM_SLOTS = 1024 };

#define RESTING (UINT64_C(1) << 32) /* it has no path, and so is never valid */

static _Atomic uint64_t slots[TEAM_SLOTS];
/* A thread can hold several tickets at once: LLVM's runtime also serves GCC's entry points. */
static const struct thread *leaders[TEAM_SLOTS];
static _Atomic uint32_t last_serial;

static _Atomic uint64_t *slot_of(uint64_t ticket)
{
	return &slots[(ticket >> 32) % TEAM_SLOTS];
}

uint64_t team_fork(void)
{
	struct thread *thread = agent_enter();
	uint32_t path;

	if (!thread)
		return 0;
	path = agent_path(thread);
	agent_leave(thread);
	for (int tries = 0; path && tries < TEAM_SLOTS; tries++) {
		uint64_t ticket = (uint64_t)++last_serial << 32 | path, vacant = 0;

		if (atomic_compare_exchange_strong(slot_of(ticket), &vacant, ticket)) {
			leaders[slot_of(ticket) - slots] = thread;
			thread->forking = ticket;
			return ticket;
		}
	}
	return 0;
}

void team_serve(uint64_t ticket)
{
	struct thread *thread = agent_thread;

	if (!thread || !ticket)
		return;
	/* For the leader, which has the path on its stack, this means that the pool is complete. */
	if (leaders[slot_of(ticket) - slots] == thread)
		thread->forking = 0;
	else
		atomic_store_explicit(&thread->team, ticket, memory_order_release);
}

void team_end(uint64_t ticket)
{
	if (ticket)
		atomic_store_explicit(slot_of(ticket), 0, memory_order_relaxed);
}

void team_rest(void)
{
	if (!agent_thread)
		return;
	agent_thread->creator_path = 0;
	atomic_store_explicit(&agent_thread->team, RESTING, memory_order_relaxed);
}

bool team_stop_resting(void)
{
	uint64_t resting = RESTING;

	return agent_thread && agent_thread->team == RESTING &&
	       atomic_compare_exchange_strong(&agent_thread->team, &resting, 0);
}

bool team_is_idle(const struct thread *thread)
{
	uint64_t ticket = thread->team;

	return ticket && *slot_of(ticket) != ticket;
}
