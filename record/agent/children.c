/* Follows the program through fork, exec and _exit. What a vfork child calls allocates nothing. */
#include <dlfcn.h>
#include <errno.h>
#include <spawn.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/agent/account.h"
#include "record/agent/child_environment.h"
#include "record/agent/real.h"
#include "record/agent/sampler.h"
#include "record/agent/unwind/modules.h"
#include "record/agent/watcher.h"

typedef int exec_function(const char *path, char *const arguments[], char *const environment[]);

static bool follows_forks;

static bool is_shell(void)
{
	static const char *const shells[] = { "sh", "bash", "dash", "ksh", "zsh", "csh", "tcsh" };

	for (size_t i = 0; i < sizeof(shells) / sizeof(*shells); i++)
		if (!strcmp(program_invocation_short_name, shells[i]))
			return true;
	return false;
}

static void start(bool forked)
{
	if (forked)
		return;
	child_environment_start();
	/* A shell forks only to exec. ThreadSanitizer forbids new threads after a fork. */
	follows_forks = !is_shell() && !dlsym(RTLD_DEFAULT, "__tsan_init");
}

AGENT_SOURCE(children) = { .start = start };

/* Not an atfork handler: ours would run before that of the program's malloc. */
AGENT_EXPORT pid_t fork(void)
{
	bool follow =
		*agent_gate.attached && follows_forks && agent_thread && !agent_thread->fence.open;
	pid_t child = modules_fork(REAL(fork));
	int saved_errno = errno;

	if (!child && follow)
		agent_restart();
	errno = saved_errno;
	return child;
}

/* Brings the spool up to date, as there will be no later chance unless the exec fails. */
static void set_replaced(bool replaced)
{
	struct thread *self = agent_is_own_process() ? agent_enter() : NULL;
	uint64_t now = agent_now();

	if (!self)
		return;
	sampler_pause(self, replaced);
	if (threads_lock()) {
		for (struct thread *thread = threads; thread; thread = thread->next)
			if (replaced && !thread->internal && !thread->ended && agent_recording())
				account_open(thread, account_close(self, thread, now));
		agent.header->state = replaced ? SPOOL_REPLACED : SPOOL_RUNNING;
		keeper_write_out();
		threads_unlock();
	}
	agent_leave(self);
}

static int replace(exec_function *real, const char *path, char *const arguments[],
                   char *const environment[])
{
	char *room[child_environment_room(environment)];

	set_replaced(true);
	real(path, arguments, child_environment(environment, room));
	set_replaced(false);
	return -1;
}

AGENT_EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
	return replace(REAL(execve), path, arguments, environment);
}

AGENT_EXPORT int execvpe(const char *name, char *const arguments[], char *const environment[])
{
	return replace(REAL(execvpe), name, arguments, environment);
}

AGENT_EXPORT int execv(const char *path, char *const arguments[])
{
	return replace(REAL(execve), path, arguments, environ);
}

AGENT_EXPORT int execvp(const char *name, char *const arguments[])
{
	return replace(REAL(execvpe), name, arguments, environ);
}

static size_t count_listed(va_list list)
{
	size_t count = 2;
	va_list copy;

	va_copy(copy, list);
	while (va_arg(copy, char *))
		count++;
	va_end(copy);
	return count;
}

static int replace_listed(exec_function *real, const char *path, const char *first, va_list list,
                          bool lists_environment)
{
	size_t count = count_listed(list);
	char *arguments[count];

	arguments[0] = (char *)first;
	for (size_t i = 1; i < count; i++)
		arguments[i] = va_arg(list, char *);
	return replace(real, path, arguments, lists_environment ? va_arg(list, char **) : environ);
}

#define LISTED_EXEC(name, real, lists_environment)                                                 \
	AGENT_EXPORT int name(const char *path, const char *first, ...)                            \
	{                                                                                          \
		va_list list;                                                                      \
		va_start(list, first);                                                             \
		replace_listed(REAL(real), path, first, list, lists_environment);                  \
		va_end(list);                                                                      \
		return -1;                                                                         \
	}

LISTED_EXEC(execl, execve, false)
LISTED_EXEC(execle, execve, true)
LISTED_EXEC(execlp, execvpe, false)

#define SPAWN(name)                                                                                \
	AGENT_EXPORT int name(pid_t *child, const char *path,                                      \
	                      const posix_spawn_file_actions_t *actions,                           \
	                      const posix_spawnattr_t *attributes, char *const arguments[],        \
	                      char *const environment[])                                           \
	{                                                                                          \
		char *room[child_environment_room(environment)];                                   \
		return REAL(name)(child, path, actions, attributes, arguments,                     \
		                  child_environment(environment, room));                           \
	}

SPAWN(posix_spawn)
SPAWN(posix_spawnp)

AGENT_EXPORT void _exit(int status)
{
	agent_finish();
	for (;;)
		system_call(SYS_exit_group, status);
}

AGENT_EXPORT void _Exit(int status)
{
	_exit(status);
}
