/* System calls that the program makes by number, with syscall(), and that the agent must follow. */
#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/agent/children.h"
#include "record/agent/dynamic_symbols.h"
#include "record/agent/exports.h"
#include "record/agent/sample_signal.h"
#include "record/agent/thread.h"
#include "record/common/system_call.h"

/* The stub for syscall() sends these to numbered_call_follow(), and knows the table's size. */
const bool numbered_calls_followed[512] = {
	[SYS_execve] = true,      [SYS_exit] = true,         [SYS_exit_group] = true,
	[SYS_mlockall] = true,    [SYS_rt_sigaction] = true, [SYS_setns] = true,
	[SYS_sigaltstack] = true, [SYS_unshare] = true,      [SYS_clone] = true,
#ifdef SYS_fork
	[SYS_fork] = true,
#endif
};

static long as_syscall_returns(long result)
{
	if (result >= 0)
		return result;
	errno = (int)-result;
	return -1;
}

/* Another library's function of that name may be the very one that makes the call by number. */
static bool leads_to_libc(const char *wrapper)
{
	return exports_next(wrapper) == system_function(wrapper);
}

/* The functions called here are the agent's wrappers. */
long numbered_call_follow(long number, long a, long b, long c, long d, long e)
{
	switch (number) {
	case SYS_execve:
		if (leads_to_libc("execve"))
			return execve((const char *)a, (char *const *)b, (char *const *)c);
		break;
	case SYS_exit_group:
		_exit((int)a);
	case SYS_clone: /* this is how to fork where the kernel has no such call */
		if (a == SIGCHLD && !b)
			return as_syscall_returns(children_fork_by_number(number));
		break;
#ifdef SYS_fork
	case SYS_fork:
		return as_syscall_returns(children_fork_by_number(number));
#endif
	case SYS_mlockall:
		if (leads_to_libc("mlockall"))
			return mlockall((int)a);
		break;
	case SYS_setns:
		if (leads_to_libc("setns"))
			return setns((int)a, (int)b);
		break;
	case SYS_sigaltstack:
		if (leads_to_libc("sigaltstack"))
			return sigaltstack((const stack_t *)a, (stack_t *)b);
		break;
	case SYS_unshare:
		if (leads_to_libc("unshare"))
			return unshare((int)a);
		break;
	case SYS_exit: /* the agent's threads must not keep the process alive */
		if (agent_thread && agent_thread->tid == system_call(SYS_gettid))
			thread_end();
		break;
	default: /* without our handler, the next sample would end the process */
		if ((int)a != SAMPLE_SIGNAL || !agent_is_own_process())
			break;
		sample_signal_exchange((const struct kernel_action *)b, (struct kernel_action *)c);
		return 0;
	}
	return as_syscall_returns(system_call(number, a, b, c, d, e));
}
