/* Reads a host's process log: how processes ended, and which of them left no spool. */
#include <stdio.h>
#include <string.h>

#include "record/common/process_state.h"
#include "record/finalise/process_table.h"

struct log_reader {
	struct process_table *table;
	const char *host;
	struct map unrecorded; /* pid -> index in the table, until that process ends */
};

/* The image that had the event's pid at its time, or NULL. */
static struct spooled *subject_of(const struct log_reader *reader,
                                  const struct spool_process_event *event)
{
	size_t after = process_tree_find(reader->table, reader->host, event->pid, event->time);

	return process_tree_image(reader->table, after - 1, reader->host, event->pid);
}

static struct unrecorded *unrecorded_of(const struct log_reader *reader, uint32_t pid)
{
	uint32_t index = map_get(&reader->unrecorded, pid);

	return index == MAP_ABSENT ? NULL : &reader->table->unrecorded.items[index];
}

static void take_start(struct log_reader *reader, const struct spool_process_event *event)
{
	struct process_table *table = reader->table;
	size_t next = process_tree_find(table, reader->host, event->pid, event->time);
	struct unrecorded *known = unrecorded_of(reader, event->pid);
	const char *name = pool_intern(&table->texts, event->name);

	if (process_tree_image(table, next, reader->host, event->pid))
		return;
	if (!known) {
		map_put(&reader->unrecorded, event->pid, table->unrecorded.count);
		vec_push(&table->unrecorded, (struct unrecorded){ .name = name,
		                                                  .pid = event->pid,
		                                                  .begin = event->time });
	} else if (*name) { /* a parent may log the fork after its child has logged the exec */
		known->name = name;
	}
	unrecorded_of(reader, event->pid)->lacks_agent |= event->value == SPOOL_RUNS_WITHOUT_AGENT;
}

static void take_end(struct log_reader *reader, const struct spool_process_event *event)
{
	struct unrecorded *unrecorded = unrecorded_of(reader, event->pid);
	struct spooled *process = subject_of(reader, event);

	if (unrecorded) {
		unrecorded->end = event->time;
		map_remove(&reader->unrecorded, event->pid);
	}
	if (process && !process->has_status) {
		process->has_status = true;
		process->wait_status = (int)event->value;
		process->live = false;
	}
	if (process && process->named && process->header.rank == SPOOL_NO_RANK) {
		reader->table->has_status = true;
		reader->table->wait_status = process->wait_status;
	}
}

static void take_dismissal(struct log_reader *reader, const struct spool_process_event *event)
{
	struct spooled *target = subject_of(reader, event);

	if (target)
		target->dismissed = true;
	if (event->pid)
		return;
	for (size_t i = process_tree_find(reader->table, reader->host, 0, 0);
	     i < reader->table->processes.count; i++) {
		struct spooled *process = &reader->table->processes.items[i];

		if (strcmp(process->header.host, reader->host) != 0)
			break;
		process->dismissed |= process->header.begin < event->time && !process->has_status;
	}
}

static void take_spawn(struct process_table *table, const struct spool_process_event *event)
{
	vec_each (process, &table->processes)
		if (process->header.world == event->value)
			return;
	vec_push(&table->lost_spawns, pool_intern(&table->texts, event->name));
}

static void take_event(struct log_reader *reader, const struct spool_process_event *event)
{
	struct unrecorded *unrecorded = unrecorded_of(reader, event->pid);

	if (event->kind == SPOOL_PROCESS_STARTED)
		take_start(reader, event);
	else if (event->kind == SPOOL_PROCESS_NOT_STARTED && unrecorded)
		unrecorded->name = "";
	else if (event->kind == SPOOL_PROCESS_ENDED)
		take_end(reader, event);
	else if (event->kind == SPOOL_PROCESS_DISMISSED)
		take_dismissal(reader, event);
	else if (event->kind == SPOOL_PROCESS_SPAWNED)
		take_spawn(reader->table, event);
}

static bool is_of_this_boot(const struct process_table *table, const char *host)
{
	size_t first = process_tree_find(table, host, 0, 0);

	return first < table->processes.count &&
	       !strcmp(table->processes.items[first].header.host, host) &&
	       is_this_boot(&table->processes.items[first].header);
}

void process_log_read(struct process_table *table, const char *path, const char *host)
{
	struct log_reader reader = { .table = table, .host = host };
	size_t first = table->unrecorded.count;
	struct spool_process_event event;
	FILE *log = fopen(path, "re");

	if (!log)
		return;
	while (fread(&event, sizeof(event), 1, log) == 1) {
		event.name[sizeof(event.name) - 1] = '\0';
		take_event(&reader, &event);
	}
	fclose(log);
	map_free(&reader.unrecorded);
	for (size_t i = first; i < table->unrecorded.count; i++) {
		struct unrecorded *process = &table->unrecorded.items[i];

		process->live = !process->end && is_of_this_boot(table, host) &&
		                process_is_alive((pid_t)process->pid, process->begin);
	}
}
