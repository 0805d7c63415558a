/* The agent's process-wide state, for the agent's own files. */
#ifndef ACCPROF_AGENT_STATE_H
#define ACCPROF_AGENT_STATE_H

#include <stdatomic.h>
#include <sys/types.h>

#include "record/agent/agent.h"

#define AGENT_MILLISECOND UINT64_C(1000000)
#define AGENT_SECOND UINT64_C(1000000000)

/* In nanoseconds; 0 if the clock cannot be read. */
static inline uint64_t agent_read_clock(clockid_t clock)
{
	struct timespec now;

	return agent_clock_gettime(clock, &now) ? 0 : now.tv_sec * AGENT_SECOND + now.tv_nsec;
}

static inline struct timespec agent_timespec(uint64_t nanoseconds)
{
	return (struct timespec){ nanoseconds / AGENT_SECOND, nanoseconds % AGENT_SECOND };
}

struct agent_settings {
	char given_folder[1024];
	char folder[1024];    /* the same, unless this host does not share it */
	uint64_t period;      /* between samples */
	uint16_t core_weight; /* of a busy core in slowing workers down; 0 if the rate was chosen */
	uint64_t launch;      /* when accrecord started the program */
	pid_t launched_pid;
	uint64_t delay, duration, max_size;
	bool paused, summary;
};

struct agent_state {
	uint64_t switched_on; /* when it last was, or 0 */
	uint64_t tick;        /* the kernel's, at which alone it looks at CPU timers */
	atomic_bool has_interval_timer;
	atomic_uint queued_signals; /* that the program has sent */
	const void *in_c_library;   /* any of its functions */
	pid_t pid;
	struct agent_settings settings;
	struct spool_header *header;
};

extern struct agent_state agent;

/* For a thread that the agent may not know: if true, it sees all that the agent's start wrote. */
static inline bool agent_is_attached(void)
{
	return __atomic_load_n(agent_gate.attached, __ATOMIC_ACQUIRE);
}

/* Until this is called, reading a clock takes a system call. */
void clock_start(void);

/* False without ENV_SPOOL. */
bool settings_read(struct agent_settings *settings);
/* local_spool.c: moves `folder` to this host's own disk, if it must. */
void local_spool_choose(struct agent_settings *settings, uint64_t launch_date);
/* A path that leads to the executable. The first call is made as the agent starts. */
const char *settings_program_file(void);
/* Fills in what says which process this is. */
void settings_describe_process(struct spool_header *header);
/* Signal-safe. */
struct spool_usage settings_read_usage(void);

/* Starts the agent unless that was tried already. True if it records this process. */
bool agent_start(void);
/* Starts afresh in the child of a fork. */
void agent_restart(void);
/* Ends every thread's time and marks the spool complete. Signal-safe. */
void agent_finish(void);

/* False in a vfork child, which shares our memory and must leave it alone. */
bool agent_is_own_process(void);

/* Writes the record of a switch alone; agent_switch() does the rest. */
void switch_write(struct thread *writer, uint64_t time, bool on);

#endif
