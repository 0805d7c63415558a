/* Turning recording on and off. */
#include "record/agent/account.h"
#include "record/agent/state.h"

void switch_write(struct thread *writer, uint64_t time, bool on)
{
	struct spool_switch *record = agent_record(writer, SPOOL_SWITCH, on, sizeof(*record));

	if (record) {
		record->time = time;
		agent_commit(writer);
	}
}

static void switch_threads(struct thread *writer, bool on)
{
	uint64_t now = agent_now(), end = now;

	agent_gate.recording = on;
	if (on)
		agent.switched_on = now;
	for (struct thread *thread = threads; thread; thread = thread->next) {
		uint64_t closed;

		if (thread->internal || thread->ended)
			continue;
		if (on) {
			account_open(thread, now);
			thread->watch.asleep = false;
		} else if ((closed = account_close(writer, thread, now)) > end) {
			end = closed;
		}
	}
	switch_write(writer, end, on);
}

void agent_switch(bool on)
{
	struct thread *thread = agent_enter();

	if (!thread)
		return;
	if (threads_lock()) {
		if (on != agent_recording())
			switch_threads(thread, on);
		threads_unlock();
	}
	agent_leave(thread);
}

/* What include/accprof.h and include/accprof.f90 look up. */
AGENT_EXPORT void accprof_switch(int on)
{
	agent_switch(on);
}
