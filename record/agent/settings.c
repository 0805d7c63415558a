/* What the agent learns from its environment when it starts. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "record/agent/definitions.h"
#include "record/agent/state.h"
#include "record/common/environment.h"
#include "record/common/launcher_variables.h"
#include "record/common/system_call.h"

static uint64_t number(const char *variable, uint64_t fallback)
{
	const char *text = getenv(variable);

	return text && *text ? strtoull(text, NULL, 10) : fallback;
}

/* On another host the process id means nothing, and only the date tells when that was. */
static void read_launch(struct agent_settings *settings, char *text)
{
	char host[HOST_NAME_MAX + 1] = "";
	uint64_t fields[3];

	for (size_t i = 0; i < 3; i++) {
		fields[i] = strtoull(text, &text, 10);
		if (*text++ != ':')
			return;
	}
	gethostname(host, sizeof(host) - 1);
	if (!strcmp(text, host)) {
		settings->launched_pid = (pid_t)fields[0];
		settings->launch = fields[1];
	} else {
		settings->launch = agent_now() - (agent_read_clock(CLOCK_REALTIME) - fields[2]);
		local_spool_choose(settings, fields[2]);
	}
}

bool settings_read(struct agent_settings *settings)
{
	char *folder = getenv(ENV_SPOOL), *launch = getenv(ENV_LAUNCH);
	uint64_t rate = number(ENV_RATE, 0);

	if (!folder || !*folder || strlen(folder) >= sizeof(settings->folder))
		return false;
	memcpy(settings->given_folder, folder, strlen(folder) + 1);
	memcpy(settings->folder, folder, strlen(folder) + 1);
	settings->period = AGENT_SECOND / (rate && rate <= MAX_RATE ? rate : DEFAULT_RATE);
	settings->core_weight = rate ? 0 : number(ENV_CORE_WEIGHT, 1);
	if (launch)
		read_launch(settings, launch);
	settings->delay = number(ENV_DELAY, 0);
	settings->duration = number(ENV_DURATION, 0);
	settings->max_size = number(ENV_MAX_SIZE, UINT64_MAX);
	settings->paused = number(ENV_PAUSED, 0);
	settings->summary = number(ENV_SUMMARY, 0);
	return true;
}

/* Reads a short file as one line. */
static void read_words(const char *path, char *text, size_t size)
{
	ssize_t length = system_read_text(path, text, size);

	for (ssize_t i = 0; i < length; i++)
		if (!text[i] || text[i] == '\n')
			text[i] = i + 1 < length ? ' ' : '\0';
}

static uint64_t cpu_time_of(int who)
{
	struct rusage usage = { 0 };

	system_call(SYS_getrusage, who, &usage);
	return usage.ru_utime.tv_sec * AGENT_SECOND + usage.ru_utime.tv_usec * 1000;
}

struct spool_usage settings_read_usage(void)
{
	return (struct spool_usage){ cpu_time_of(RUSAGE_SELF), cpu_time_of(RUSAGE_CHILDREN) };
}

/* 0 if the launcher does not name it. Slurm's own ids may differ between the ranks of one world. */
static uint64_t step_of_launcher(void)
{
	const char *name = getenv("PMIX_NAMESPACE") ?: getenv("PMI_KVSNAME") ?: getenv("PMI_JOBID");

	return name ? hash_text(name) : 0;
}

/* The parent names the world if it can. If not, the launcher's variables show that it is one. */
static uint64_t spawned_world(void)
{
	bool spawned = getenv("OMPI_PARENT_PORT") || number("PMI_SPAWNED", 0);

	return number(ENV_WORLD, spawned ? step_of_launcher() | 1 : 0);
}

/* Under `ld.so ./app` the kernel's executable is the loader, and so it mapped no loader. */
const char *settings_program_file(void)
{
	static char named[PATH_MAX];

	if (*named || (!getauxval(AT_BASE) && realpath((const char *)getauxval(AT_EXECFN), named)))
		return named;
	return "/proc/self/exe";
}

void settings_describe_process(struct spool_header *header)
{
	const char *program = settings_program_file();
	struct launcher_place place;
	char offsets[128];

	header->pid = getpid();
	/* After a fork the header is still the parent's, who may have exited already. */
	header->parent_pid = header->forked ? agent.header->pid : (uint32_t)getppid();
	header->world = spawned_world();
	header->rank = header->mpi_rank = SPOOL_NO_RANK;
	if (launcher_place(&place)) {
		header->rank = place.rank;
		header->ranks = place.ranks;
		header->hosts = place.hosts;
		/* MPICH's launcher names none, and what it inherits may differ from host to host.
		 */
		header->step = getenv("MPI_LOCALNRANKS") ? 0 : step_of_launcher();
	}
	if (system_read_text("/proc/self/timens_offsets", offsets, sizeof(offsets)) > 0)
		header->time_namespace = hash_text(offsets);
	gethostname(header->host, sizeof(header->host) - 1);
	read_words("/proc/sys/kernel/random/boot_id", header->boot_id, sizeof(header->boot_id));
	read_words("/proc/self/cmdline", header->command, sizeof(header->command));
	if (readlink(program, header->program, sizeof(header->program) - 1) >= 0)
		return;
	if (errno == EINVAL) /* no link, but the file itself */
		memcpy(header->program, program, strnlen(program, sizeof(header->program) - 1));
	else
		memcpy(header->program, header->command,
		       strcspn(header->command, " ") % sizeof(header->program));
}

/* Called in a forked child too, whose spool stands alone. */
static void note_own_code(bool forked)
{
	char place[PATH_MAX];

	for (const char *line = getenv(ENV_OWN_CODE), *end; line && (end = strchr(line, '\n'));
	     line = end + 1) {
		snprintf(place, sizeof(place), "%.*s", (int)(end - line), line);
		agent_enter_and_note(SPOOL_NOTE_OWN_CODE, 0, place);
	}
}

AGENT_SOURCE(own_code) = { .start = note_own_code };
