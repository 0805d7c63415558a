/* Follows the program through fork, exec and _exit. What a vfork child calls allocates nothing. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <spawn.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/agent/account.h"
#include "record/agent/children.h"
#include "record/agent/modules.h"
#include "record/agent/real.h"
#include "record/agent/sampler.h"
#include "record/agent/watcher.h"

typedef int exec_function(const char *path, char *const arguments[], char *const environment[]);

static bool follows_forks;

static void start(bool forked)
{
	if (forked)
		return;
	child_environment_start();
	/* ThreadSanitizer forbids new threads after a fork. */
	follows_forks = !dlsym(RTLD_DEFAULT, "__tsan_init");
}

AGENT_SOURCE(children) = { .start = start };

/* On both sides of a fork. Not an atfork handler: ours would run before that of malloc. */
static pid_t follow(pid_t child, uint64_t time)
{
	int saved_errno = errno;

	if (!time || child < 0)
		return child;
	if (child)
		process_event(SPOOL_PROCESS_STARTED, child, time, 0, NULL);
	else if (!agent_is_own_process()) /* libutil's forkpty has come through our fork already */
		agent_restart();
	errno = saved_errno;
	return child;
}

/* 0 if the child is not to be followed. */
static uint64_t time_of_fork(void)
{
	return *agent_gate.attached && follows_forks && agent_thread && !agent_thread->guard.held
	               ? agent_now()
	               : 0;
}

static pid_t fork_and_follow(void)
{
	uint64_t time = time_of_fork();

	return follow(modules_fork(REAL(fork)), time);
}

AGENT_EXPORT pid_t fork(void)
{
	return fork_and_follow();
}

/*
 * A fork that bypasses libc's leaves libc's locks as they were, and starting the agent takes some.
 * So the child is followed only if no other thread of the program can have held one.
 */
static uint64_t time_of_raw_fork(void)
{
	uint64_t time = time_of_fork();

	if (!time || !threads_lock())
		return 0;
	for (struct thread *thread = threads; thread; thread = thread->next)
		if (thread != agent_thread && !thread->internal && !thread->ended)
			time = 0;
	threads_unlock();
	return time;
}

long children_fork_by_number(long number)
{
	uint64_t time = time_of_raw_fork();
	long child = system_call(number, SIGCHLD); /* for clone */

	if (!child)
		agent_thread = NULL; /* as the atfork handler would have */
	return follow((pid_t)child, time);
}

AGENT_EXPORT int forkpty(int *master, char *name, const struct termios *modes,
                         const struct winsize *size)
{
	/* Before glibc 2.34 it is in libutil, which only the caller may have loaded. */
	__typeof__(forkpty) *real =
		REAL(forkpty) ?: agent_real("forkpty", __builtin_return_address(0));
	uint64_t time = time_of_fork();

	if (real)
		return follow(real(master, name, modes, size), time);
	errno = ENOSYS;
	return -1;
}

static int redirect_to_null(void)
{
	int null = open("/dev/null", O_RDWR);

	if (null < 0)
		return -1;
	for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
		dup2(null, standard);
	if (null > STDERR_FILENO)
		close(null);
	return 0;
}

/* libc's own forks and exits by internal calls, so neither process would be followed. */
AGENT_EXPORT int daemon(int keep_folder, int keep_descriptors)
{
	pid_t child = fork_and_follow();

	if (child > 0)
		_exit(0);
	if (child < 0 || setsid() < 0)
		return -1;
	if (!keep_folder)
		system_call(SYS_chdir, "/");
	return keep_descriptors ? 0 : redirect_to_null();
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
		agent.header->last_usage = settings_read_usage();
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
	process_event(SPOOL_PROCESS_STARTED, getpid(), agent_now(), 0, path);
	real(path, arguments, child_environment(environment, room));
	process_event(SPOOL_PROCESS_NOT_STARTED, getpid(), agent_now(), 0, NULL);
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
		uint64_t time = agent_now();                                                       \
		pid_t own_child;                                                                   \
		int failure;                                                                       \
                                                                                                   \
		child = child ? child : &own_child;                                                \
		failure = REAL(name)(child, path, actions, attributes, arguments,                  \
		                     child_environment(environment, room));                        \
		if (!failure)                                                                      \
			process_event(SPOOL_PROCESS_STARTED, *child, time, 0, path);               \
		return failure;                                                                    \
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
