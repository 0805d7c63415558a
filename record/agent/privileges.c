/* Calls that container runtimes make, and that work only in a process with a single thread. */
#include <grp.h>
#include <sched.h>
#include <unistd.h>

#include "record/agent/real.h"
#include "record/agent/watcher.h"

/* Ends the agent's threads, if the program has but one. NULL if it did not. */
static struct thread *be_alone(void)
{
	struct thread *self = agent_is_own_process() && threads_alive == 1 ? agent_enter() : NULL;

	if (self) {
		keeper_stop();
		agent_leave(self);
	}
	return self;
}

static void rejoin(void)
{
	struct thread *self = agent_enter();

	if (self) {
		keeper_start(); /* fails after CLONE_NEWPID, which forbids new threads */
		agent_leave(self);
	}
}

#define ALONE(name, parameters, ...)                                                               \
	AGENT_EXPORT int name parameters                                                           \
	{                                                                                          \
		bool alone = be_alone();                                                           \
		int result = REAL(name)(__VA_ARGS__);                                              \
                                                                                                   \
		if (alone)                                                                         \
			rejoin();                                                                  \
		return result;                                                                     \
	}

/* The kernel refuses a user or mount namespace to several threads. */
ALONE(unshare, (int flags), flags)
ALONE(setns, (int descriptor, int type), descriptor, type)

/* glibc repeats these on every thread, and aborts if one lacks a capability that the caller has. */
ALONE(setuid, (uid_t user), user)
ALONE(setgid, (gid_t group), group)
ALONE(seteuid, (uid_t user), user)
ALONE(setegid, (gid_t group), group)
ALONE(setreuid, (uid_t real, uid_t effective), real, effective)
ALONE(setregid, (gid_t real, gid_t effective), real, effective)
ALONE(initgroups, (const char *user, gid_t group), user, group)
ALONE(setresuid, (uid_t real, uid_t effective, uid_t saved), real, effective, saved)
ALONE(setresgid, (gid_t real, gid_t effective, gid_t saved), real, effective, saved)
ALONE(setgroups, (size_t count, const gid_t *groups), count, groups)
