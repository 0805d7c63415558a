#include "record/relay.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/base/clock.h"
#include "formats/base/vec.h"

enum {
	SPREAD_MS =
		20, /* how long a signal for the whole job may take to reach all its processes */
	ANSWER_MS = 2000,
};

struct arrival {
	struct signalfd_siginfo info; /* the number is 0 once it is dealt with */
	int64_t time;
};

/* Oldest first. */
struct arrivals {
	VEC(struct arrival) list;
	size_t first;
};

struct relay {
	pid_t program;
	bool ended;
	int signals;
	struct witness *witness;
	struct arrivals held;      /* ours, until it is known whether the witness got them too */
	struct arrivals witnessed; /* the witness's, until ours have come */
	int stop_signal;           /* that stopped the program, if accrecord has yet to follow */
};

static struct arrival *oldest(struct arrivals *arrivals)
{
	for (; arrivals->first < arrivals->list.count; arrivals->first++)
		if (arrivals->list.items[arrivals->first].info.ssi_signo)
			return &arrivals->list.items[arrivals->first];
	arrivals->first = arrivals->list.count = 0;
	return NULL;
}

static bool is_same_signal(const struct signalfd_siginfo *a, const struct signalfd_siginfo *b)
{
	return a->ssi_signo == b->ssi_signo && a->ssi_code == b->ssi_code &&
	       a->ssi_pid == b->ssi_pid && a->ssi_ptr == b->ssi_ptr;
}

static bool undoes(uint32_t stop, uint32_t resume)
{
	return resume == SIGCONT && (stop == SIGTSTP || stop == SIGTTIN || stop == SIGTTOU);
}

/*
 * The kernel drops a pending SIGCONT when a stop signal comes, and the reverse. So must we, when
 * the later one has reached the program already: the witness may have lost the earlier one's twin.
 */
static void drop_overtaken(struct arrivals *held, size_t end, uint32_t later)
{
	for (size_t i = held->first; i < end; i++) {
		uint32_t *earlier = &held->list.items[i].info.ssi_signo;

		if (undoes(*earlier, later) || undoes(later, *earlier))
			*earlier = 0;
	}
}

/* A signal and its twin on the other side cancel out. */
static void add_or_cancel(struct relay *relay, struct arrivals *own,
                          const struct signalfd_siginfo *info)
{
	struct arrivals *held = &relay->held, *other = own == held ? &relay->witnessed : held;

	for (size_t i = other->first; i < other->list.count; i++) {
		if (is_same_signal(&other->list.items[i].info, info)) {
			other->list.items[i].info.ssi_signo = 0;
			drop_overtaken(held, own == held ? held->list.count : i, info->ssi_signo);
			return;
		}
	}
	vec_push(&own->list, (struct arrival){ *info, (int64_t)clock_ms() });
}

/* Leaves out the news of accrecord's own children, and the witness's wake-up calls. */
static void take_signals(struct relay *relay)
{
	struct signalfd_siginfo info;

	while (read(relay->signals, &info, sizeof(info)) > 0)
		if (!(info.ssi_signo == SIGCHLD && info.ssi_code > 0) &&
		    !(info.ssi_signo == SIGCONT && (pid_t)info.ssi_pid == relay->witness->pid))
			add_or_cancel(relay, &relay->held, &info);
}

static bool is_from_program(const struct relay *relay, const struct signalfd_siginfo *info)
{
	return info->ssi_code <= 0 && (pid_t)info->ssi_pid == relay->program;
}

/* With `flush`, waits for all that the witness has had so far, however busy the machine is. */
static void take_reports(struct relay *relay, bool flush)
{
	struct signalfd_siginfo info;

	if (flush)
		witness_ask(relay->witness, WITNESS_FLUSH);
	while (witness_read(relay->witness, flush ? ANSWER_MS : 0, &info)) {
		/* A program that has left the group does not get what the witness gets. */
		if (info.ssi_signo &&
		    (is_from_program(relay, &info) || getpgid(relay->program) == getpgrp()))
			add_or_cancel(relay, &relay->witnessed, &info);
		flush &= info.ssi_signo != 0;
	}
}

/*
 * What the program sent to accrecord alone was meant for its parent. Without a witness, it may have
 * been for the group. Returns 0 for nobody.
 */
static pid_t addressee(const struct relay *relay, const struct signalfd_siginfo *info)
{
	if (is_from_program(relay, info))
		return relay->witness->pid > 0 ? getppid() : 0;
	return relay->ended ? 0 : relay->program;
}

/* False if the target's queue is full. A queued signal keeps its value and its sender. */
static bool pass_on(pid_t target, const struct signalfd_siginfo *info)
{
	siginfo_t queued = { .si_signo = (int)info->ssi_signo, .si_code = SI_QUEUE };

	if (!target)
		return true;
	if (info->ssi_code != SI_QUEUE) {
		kill(target, queued.si_signo);
		return true;
	}
	queued.si_pid = (pid_t)info->ssi_pid;
	queued.si_uid = info->ssi_uid;
	queued.si_ptr = (void *)info->ssi_ptr;
	return !syscall(SYS_rt_sigqueueinfo, target, queued.si_signo, &queued) || errno != EAGAIN;
}

/* Deals with whatever has waited long enough for its twin. */
static void settle(struct relay *relay)
{
	int64_t due = relay->ended ? INT64_MAX : (int64_t)clock_ms() - SPREAD_MS;
	struct arrival *arrival = oldest(&relay->held);

	take_reports(relay, arrival && arrival->time <= due);
	take_signals(relay);
	while ((arrival = oldest(&relay->held)) && arrival->time <= due &&
	       pass_on(addressee(relay, &arrival->info), &arrival->info))
		arrival->info.ssi_signo = 0;
	while ((arrival = oldest(&relay->witnessed)) && arrival->time <= due)
		arrival->info.ssi_signo = 0;
}

/* Returns when accrecord is continued, or the program is. */
static void stop_like_program(struct relay *relay)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, relay->stop_signal);
	signal(relay->stop_signal, SIG_DFL);
	witness_ask(relay->witness, WITNESS_WAKE);
	raise(relay->stop_signal);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	sigprocmask(SIG_BLOCK, &set, NULL);
	relay->stop_signal = 0;
	take_reports(relay, true);
}

static bool has_ended(struct relay *relay, int *status)
{
	pid_t changed;

	while ((changed = waitpid(relay->program, status, WNOHANG | WUNTRACED | WCONTINUED)) > 0) {
		if (WIFEXITED(*status) || WIFSIGNALED(*status))
			return true;
		relay->stop_signal = WIFSTOPPED(*status) ? WSTOPSIG(*status) : 0;
	}
	return changed < 0;
}

/* Stopping comes last, since a SIGCONT for the program may still be on its way through here. */
static void await_news(struct relay *relay)
{
	struct pollfd inputs[] = { { relay->signals, POLLIN, 0 },
		                   { relay->witness->socket, POLLIN, 0 } };
	bool waiting = oldest(&relay->held) || oldest(&relay->witnessed);

	if (!poll(inputs, 2, waiting ? 2 : relay->stop_signal ? 0 : -1) && !waiting)
		stop_like_program(relay);
}

int relay_until_exit(pid_t program, struct witness *witness, int signals)
{
	struct relay relay = { .program = program, .signals = signals, .witness = witness };
	int status = 0;

	while (!has_ended(&relay, &status)) {
		await_news(&relay);
		settle(&relay);
	}
	relay.ended = true;
	take_signals(&relay);
	settle(&relay);
	vec_free(&relay.held.list);
	vec_free(&relay.witnessed.list);
	return status;
}
