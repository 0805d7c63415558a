/* signals WHAT: uses signals in a way that a sampler could upset, and works for 0.3 s. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "../sampling/clocks.h"

static volatile sig_atomic_t arrived;

ROUTINE static void *work(void *unused)
{
	TIMED("work", BURN(0.3));
	return NULL;
}

static void count(int number)
{
	arrived++;
}

static sigset_t block_all(void)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	return all;
}

/* Every signal comes to sigtimedwait and to a signalfd, and no other does. */
static void waited_for(void)
{
	const struct timespec at_once = { 0 };
	sigset_t all = block_all();
	int file = signalfd(-1, &all, SFD_NONBLOCK);
	struct signalfd_siginfo taken;

	for (int number = 1; number <= SIGRTMAX; number++) {
		if (number == SIGKILL || number == SIGSTOP || !sigismember(&all, number))
			continue;
		kill(getpid(), number);
		printf("%d: %d", number, sigtimedwait(&all, NULL, &at_once));
		kill(getpid(), number);
		printf(" %d\n", read(file, &taken, sizeof(taken)) > 0 ? (int)taken.ssi_signo : -1);
	}
	work(NULL);
	printf("others: %d\n", sigtimedwait(&all, NULL, &at_once));
}

static void *serve(void *unused)
{
	work(NULL);
	return &errno; /* no tail call */
}

/* As in a server: each signal has a handler, and the workers block them all. */
static void blocked_in_worker(void)
{
	pthread_t worker;

	for (int number = 1; number <= SIGRTMAX; number++)
		signal(number, count);
	block_all();
	pthread_create(&worker, NULL, serve, NULL);
	pthread_join(worker, NULL);
	printf("arrived: %d\n", arrived);
}

static void *send_urgent(void *sleeper)
{
	usleep(20000);
	pthread_kill(*(pthread_t *)sleeper, SIGURG);
	return NULL;
}

/* A signal whose default is to be ignored does not end a sleep. */
static void ignored_by_default(void)
{
	pthread_t self = pthread_self(), sender;

	pthread_create(&sender, NULL, send_urgent, &self);
	printf("slept: %d\n", usleep(200000));
	pthread_join(sender, NULL);
	work(NULL);
}

static void fill_stack(int number)
{
	volatile uint8_t array[2 << 20];

	for (size_t i = sizeof(array); i; i -= 512)
		array[i - 1] = 1;
	work(NULL);
	arrived = array[sizeof(array) - 1];
}

/* It asks for an alternate stack and has none, so the thread's own stack is what it counts on. */
static void large_handler(void)
{
	struct sigaction action = { .sa_handler = fill_stack, .sa_flags = SA_ONSTACK };

	sigaction(SIGUSR1, &action, NULL);
	raise(SIGUSR1);
	sigaction(SIGUSR1, NULL, &action);
	printf("arrived: %d, its own: %d\n", arrived, action.sa_handler == fill_stack);
}

static char coroutine_stack[65536];

static void note_place(int number)
{
	stack_t alternate;
	char here;

	/* Go makes this call by its own instructions, and takes over any stack that it finds. */
	((int (*)(const stack_t *, stack_t *))dlsym(dlopen("libc.so.6", RTLD_LAZY), "sigaltstack"))(
		NULL, &alternate);
	arrived = alternate.ss_flags == SS_DISABLE ||
	          (size_t)(&here - (char *)alternate.ss_sp) < alternate.ss_size;
}

static void raise_first(void)
{
	raise(SIGUSR1);
}

static void in_coroutine(void)
{
	static ucontext_t caller, callee;

	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = note_place, .sa_flags = SA_ONSTACK },
	          NULL);
	getcontext(&callee);
	callee.uc_stack = (stack_t){ .ss_sp = coroutine_stack, .ss_size = sizeof(coroutine_stack) };
	callee.uc_link = &caller;
	makecontext(&callee, raise_first, 0);
	swapcontext(&caller, &callee);
	printf("on the stack that the kernel names: %d\n", arrived);
	work(NULL);
}

/* As runtimes that start children do, past the C library. */
static void reset_by_number(void)
{
	const uint64_t default_action[4] = { 0 };

	for (int number = 1; number <= SIGRTMAX; number++)
		syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof(uint64_t));
	work(NULL);
}

/* glibc does this by the signal that brings samples. */
static void changes_ids(void)
{
	pthread_t worker;
	int failures = 0;

	pthread_create(&worker, NULL, work, NULL);
	for (int i = 0; i < 100; i++)
		failures += setgid(getgid()) || seteuid(geteuid());
	pthread_join(worker, NULL);
	printf("failures: %d\n", failures);
}

static void *outlive_main(void *unused)
{
	work(NULL);
	fflush(stdout);
	syscall(SYS_exit, 0);
	return NULL;
}

static void exits_by_number(void)
{
	pthread_t last;

	pthread_create(&last, NULL, outlive_main, NULL);
	syscall(SYS_exit, 0);
}

static void brief_sleeps(void)
{
	int interrupted = 0;

	for (int i = 0; i < 2000; i++) {
		BURN(0.0001);
		interrupted += usleep(10) || poll(NULL, 0, 0);
	}
	printf("interrupted: %d\n", interrupted);
	work(NULL);
}

static void *fail_soon(void *unused)
{
	usleep(20000);
	exit(3);
}

static void linger(void)
{
	usleep(500000);
}

/* The second exit finds no handler left to wait for, so it is the one that ends the process. */
static void two_exits(void)
{
	pthread_t other;

	work(NULL);
	atexit(linger);
	pthread_create(&other, NULL, fail_soon, NULL);
	exit(4);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "waited_for", waited_for },
		{ "blocked_in_worker", blocked_in_worker },
		{ "ignored_by_default", ignored_by_default },
		{ "large_handler", large_handler },
		{ "in_coroutine", in_coroutine },
		{ "reset_by_number", reset_by_number },
		{ "changes_ids", changes_ids },
		{ "exits_by_number", exits_by_number },
		{ "brief_sleeps", brief_sleeps },
		{ "two_exits", two_exits },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			cases[i].run();
			return 0;
		}
	}
	return 2;
}
