/* accrecord: runs a program with the agent in it, and turns the spool into an archive. */
#include <signal.h>
#include <stddef.h>
#include <sys/wait.h>

#include "formats/base/memory.h"
#include "formats/base/text.h"
#include "record/common/environment.h"
#include "record/common/program.h"
#include "record/directory.h"
#include "record/finalise/finalise.h"
#include "record/launch.h"
#include "record/preload.h"
#include "record/recording.h"
#include "record/sharing.h"

static const struct extension *const extensions[] = {
#define X(name) &name##_extension,
	EXTENSIONS(X)
#undef X
};

static int set_rate(void *field, const char *value, struct error *error)
{
	if (option_count(field, value, error) || *(uint64_t *)field > MAX_RATE)
		return error_set(error, "'%s' is not a rate from 1 to %d samples a second", value,
		                 MAX_RATE);
	return 0;
}

#define FIELD(name) offsetof(struct recording, name)

static const struct option_spec recording_options[] = {
	{ "output", 'o', "DIR", "name the trace (default PROGRAM.accprof, numbered if taken)",
	  option_text, FIELD(output) },
	{ "force", 'f', NULL, "replace an existing trace", option_flag, FIELD(force) },
	{ "quiet", 'q', NULL, "leave out the closing lines", option_flag, FIELD(quiet) },
	{ "rate", 'r', "HZ", "samples a second per thread (default 250; fewer in large teams)",
	  set_rate, FIELD(rate) },
	{ "delay", 0, "S", "start recording after S seconds", option_duration, FIELD(delay) },
	{ "duration", 0, "S", "stop recording after S seconds; the program goes on",
	  option_duration, FIELD(duration) },
	{ "paused", 0, NULL, "wait for accprof_start() or cudaProfilerStart()", option_flag,
	  FIELD(paused) },
	{ "summary", 0, NULL, "keep totals and no timeline, so that a long job stays small",
	  option_flag, FIELD(summary) },
	{ "max-size", 0, "SIZE", "stop a process's recording at SIZE bytes, such as 2G",
	  option_size, FIELD(max_size) },
	{ 0 },
};

struct questions {
	bool help, version;
};

static const struct option_spec question_options[] = {
	{ "help", 'h', NULL, "print this", option_flag, offsetof(struct questions, help) },
	{ "version", 'V', NULL, "print the version", option_flag,
	  offsetof(struct questions, version) },
	{ 0 },
};

static void print_help(const struct option_table *tables)
{
	puts("Usage: accrecord [options] [--] PROGRAM [ARG...]\n"
	     "Records samples, offloaded regions, GPU work and MPI messages, with no rebuild.\n");
	for (; tables->options; tables++)
		options_print(stdout, tables->options);
	puts("Under MPI: mpirun -np 4 accrecord ./app. Then: accreport flat. More: man "
	     "accrecord");
}

/* Returns -1 to go on, or the exit status. */
static int read_command_line(int argc, char **argv, struct recording *recording)
{
	struct option_table tables[COUNT_OF(extensions) + 3] = { { recording_options, recording } };
	struct questions questions = { 0 };
	struct error error;
	size_t count = 1;

	for (size_t i = 0; i < COUNT_OF(extensions); i++)
		if (extensions[i]->options.options)
			tables[count++] = extensions[i]->options;
	tables[count] = (struct option_table){ question_options, &questions };
	if (options_parse(argc, argv, tables, true, &error) < 0) {
		say("%s", error.text);
		return STATUS_OWN_FAILURE;
	}
	recording->command = argv;
	if (questions.help)
		print_help(tables);
	else if (questions.version)
		puts("accrecord (accprof) " ACCPROF_VERSION);
	else
		return -1;
	return stdout_arrived() ? 0 : STATUS_OWN_FAILURE;
}

/* Returns 0 if the program ran, or the exit status. */
static int run_program(struct recording *recording, struct error *error)
{
	int status;

	if (!recording->command[0]) {
		error_format(error, "no program to run; type: accrecord ./app");
		return STATUS_OWN_FAILURE;
	}
	if ((status = program_find(recording->command[0], &recording->program, error)))
		return status;
	for (size_t i = 0; i < COUNT_OF(extensions); i++)
		if (extensions[i]->prepare && extensions[i]->prepare(recording, error))
			return STATUS_OWN_FAILURE;
	job_identify(recording);
	if (directory_claim(recording, error))
		return STATUS_OWN_FAILURE;
	if (preload_prepare(recording, error)) {
		status = STATUS_OWN_FAILURE;
	} else {
		sharing_watch(recording);
		status = launch_and_wait(recording, error);
		sharing_conclude();
	}
	preload_clean_up();
	directory_release();
	return status;
}

/* For a program that could not be started. The last rank to say so puts an earlier trace back. */
static void give_up(const struct recording *recording, int status)
{
	struct error ignored;

	if (recording->is_rank)
		finalise_rank(recording->directory, recording->run, recording->place.rank,
		              recording->place.ranks, W_EXITCODE(status, 0), &ignored);
	else
		directory_abandon(recording);
}

/* Returns 1 if this process made the archive, 0 if that is left to another, or -1. */
static int finalise(const struct recording *recording, struct error *error)
{
	const struct launcher_place *place = &recording->place;
	int made;

	if (!recording->is_rank)
		return finalise_run(recording->directory, recording->run, &recording->wait_status,
		                    error)
		               ? -1
		               : 1;
	made = finalise_rank(recording->directory, recording->run, place->rank, place->ranks,
	                     recording->wait_status, error);
	/* Without the job's size, it may be that no rank knows itself to be the last. */
	if (!made && !place->ranks && !place->rank && !recording->quiet) {
		char *word = text_shell_path(recording->directory);

		say("next, once all ranks have ended: accreport flat %s", word);
		free(word);
	}
	return made;
}

/* A reader may have finalised the run since its program ended. */
static bool has_recording(const struct recording *recording)
{
	return run_has_spool(recording->run) || access(recording->run, F_OK);
}

/* The program's status stands whatever happens to the trace, unless an option asks otherwise. */
static int conclude(const struct recording *recording)
{
	const char *obstacle = preload_obstacle() ?: program_obstacle(recording->program);
	struct error error;
	int made;

	if (obstacle)
		say("%s ran, but could not be recorded: %s", recording->command[0], obstacle);
	if (!recording->is_rank && !has_recording(recording)) {
		if (!obstacle)
			say("nothing was recorded: %s ended before the recorder started, or the "
			    "disk is full",
			    recording->command[0]);
		directory_abandon(recording);
		return 0;
	}
	made = finalise(recording, &error);
	if (made < 0)
		say("%s", error.text);
	for (size_t i = 0; made > 0 && i < COUNT_OF(extensions); i++) {
		if (extensions[i]->conclude && extensions[i]->conclude(recording, &error)) {
			say("%s", error.text);
			return STATUS_OWN_FAILURE;
		}
	}
	if (made > 0 && !recording->quiet)
		exit_summary_print(recording);
	return 0;
}

int main(int argc, char **argv)
{
	static struct recording recording;
	int status = read_command_line(argc, argv, &recording);
	struct error error;

	for (size_t i = 0; status < 0 && i < COUNT_OF(extensions); i++)
		if (extensions[i]->instead &&
		    (status = extensions[i]->instead(&recording, &error)) > 0)
			say("%s", error.text);
	if (status >= 0)
		return status;
	preload_forget_outer();
	recording.is_rank = launcher_place(&recording.place);
	if (!recording.is_rank && getenv("SLURM_PTY_PORT"))
		setenv(ENV_SHELL, launcher_slurm_step().name, 1);
	if ((status = run_program(&recording, &error))) {
		say("%s", error.text);
		if (recording.directory)
			give_up(&recording, status);
		return status;
	}
	/* Only now, so that the program inherited the dispositions that accrecord did. */
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	unsetenv(ENV_SPOOL);
	if ((status = conclude(&recording)))
		return status;
	launch_end_like(recording.wait_status);
}
