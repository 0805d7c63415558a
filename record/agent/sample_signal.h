/*
 * Samples arrive by the signal that glibc keeps for making setuid reach all threads. It hides that
 * signal from programs: they can neither handle it, nor block it, nor wait for it. So every signal
 * that a program can name stays wholly its own, and no mask keeps a thread from being sampled.
 */
#ifndef ACCPROF_AGENT_SAMPLE_SIGNAL_H
#define ACCPROF_AGENT_SAMPLE_SIGNAL_H

#include <signal.h>
#include <stdint.h>

#define SAMPLE_SIGNAL (__SIGRTMIN + 1)

/* struct sigaction as the kernel has it. */
struct kernel_action {
	void (*handler)(int number, siginfo_t *info, void *context);
	unsigned long flags;
	void (*restorer)(void);
	uint64_t mask;
};

/* Puts our handler in front of glibc's, which comes with the process's second thread. */
void sample_signal_claim(void);
/* For a program that goes past glibc to set the action: it sees and changes the one behind ours. */
void sample_signal_exchange(const struct kernel_action *action, struct kernel_action *before);

/* The root of what record/agent/signal_handlers.ld checks. */
void sample_signal_handler(int number, siginfo_t *info, void *context);

#endif
