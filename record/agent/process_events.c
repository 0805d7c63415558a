#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "record/agent/children.h"
#include "record/agent/real.h"
#include "record/agent/state.h"
#include "record/common/process_log.h"

static char log_path[sizeof(agent.settings.folder) + sizeof(agent.header->host) + 16];

static void start(bool forked)
{
	snprintf(log_path, sizeof(log_path), "%s/%s" SPOOL_LOG_SUFFIX, agent.settings.folder,
	         agent.header->host);
}

AGENT_SOURCE(process_events) = { .start = start };

void process_event(enum spool_process_event_kind kind, pid_t pid, uint64_t time, uint64_t value,
                   const char *name)
{
	struct spool_process_event event = { kind, pid, time, value, "" };

	if (!*log_path)
		return;
	if (name)
		process_log_name(&event, name);
	process_log_append(log_path, &event);
}

/* Only its parent learns whether a process that did not call exit() was killed. */
static pid_t log_status(pid_t child, const int *status)
{
	if (child > 0 && (WIFEXITED(*status) || WIFSIGNALED(*status)))
		process_event(SPOOL_PROCESS_ENDED, child, agent_now(), *status, NULL);
	return child;
}

#define WAIT(name, parameters, ...)                                                                \
	static pid_t logged_##name parameters                                                      \
	{                                                                                          \
		int own_status;                                                                    \
                                                                                                   \
		status = status ? status : &own_status;                                            \
		return log_status(REAL(name)(__VA_ARGS__), status);                                \
	}

WAIT(wait, (int *status), status)
WAIT(waitpid, (pid_t wanted, int *status, int options), wanted, status, options)
WAIT(wait4, (pid_t wanted, int *status, int options, struct rusage *usage), wanted, status, options,
     usage)

AGENT_EXPORT pid_t wait3(int *status, int options, struct rusage *usage)
{
	return wait4(-1, status, options, usage);
}

static int logged_waitid(idtype_t type, id_t wanted, siginfo_t *info, int options)
{
	int result = REAL(waitid)(type, wanted, info, options), status;

	if (result || !info || info->si_code < CLD_EXITED || info->si_code > CLD_DUMPED)
		return result;
	status = info->si_code == CLD_EXITED ? W_EXITCODE(info->si_status, 0) : info->si_status;
	log_status(info->si_pid, &status);
	return 0;
}

void *process_events_wrapper(const char *name)
{
	return !strcmp(name, "wait")      ? (void *)logged_wait
	       : !strcmp(name, "waitpid") ? (void *)logged_waitpid
	       : !strcmp(name, "wait4")   ? (void *)logged_wait4
	       : !strcmp(name, "waitid")  ? (void *)logged_waitid
	                                  : NULL;
}

/* A worker that the program itself ends has not failed. Logged first: the caller may end too. */
static void log_dismissal(pid_t target, int number)
{
	if (target != getpid() && signal_asks_to_end(number))
		process_event(SPOOL_PROCESS_DISMISSED, target > 0 ? target : 0, agent_now(), number,
		              NULL);
}

AGENT_EXPORT int kill(pid_t target, int number)
{
	log_dismissal(target, number);
	return REAL(kill)(target, number);
}

AGENT_EXPORT int killpg(pid_t group, int number)
{
	log_dismissal(0, number);
	return REAL(killpg)(group, number);
}
