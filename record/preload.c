#include "record/preload.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "formats/base/files.h"
#include "formats/base/vec.h"
#include "record/common/environment.h"
#include "record/common/program.h"
#include "record/finalise/runs.h"

#include "record/trial_load.h"

/* Variables that name one of our libraries. One with a separator is a list, to which we add. */
static const struct {
	const char *name, *separator, *library;
} loaders[] = {
	{ "LD_PRELOAD", ":", FILTER_NAME },           { "ACC_PROFLIB", ";", TOOL_NAME },
	{ "OMP_TOOL_LIBRARIES", ":", TOOL_NAME },     { "CUDA_INJECTION64_PATH", NULL, TOOL_NAME },
	{ "NVTX_INJECTION64_PATH", NULL, TOOL_NAME },
};

static char *link_folder, *link_path, *obstacle;

static void set_number(const char *name, uint64_t value)
{
	char text[24];

	snprintf(text, sizeof(text), "%" PRIu64, value);
	if (value)
		setenv(name, text, 1);
}

/* Frees the path. */
static void set_path(const char *name, char *path)
{
	setenv(name, path, 1);
	free(path);
}

/* What the user has set comes first; a single tool of theirs is left in place. */
static void add_to(const char *name, const char *separator, const char *value)
{
	const char *old = getenv(name);
	char *joined;

	if (!old || !*old) {
		setenv(name, value, 1);
	} else if (separator && !strstr(old, value)) {
		joined = mem_format("%s%s%s", old, separator, value);
		setenv(name, joined, 1);
		free(joined);
	}
}

/*
 * LD_PRELOAD cannot quote, so an installation under such a path is reached through a link. Returns
 * what stood in the way, or NULL.
 */
static char *link_libraries(const char *folder)
{
	link_folder = mem_format("%s/accprof-XXXXXX", scratch_folder());
	if (mkdtemp(link_folder)) {
		link_path = mem_format("%s/lib", link_folder);
		if (!symlink(folder, link_path))
			return NULL;
	}
	return mem_format("cannot link to the recorder in %s: %s; set TMPDIR, or install accprof "
	                  "under a path without blanks or colons",
	                  scratch_folder(), strerror(errno));
}

/* Why the libraries do not load on this host, or NULL. The agent is first, as the others load it.
 */
static char *try_libraries(const char *folder)
{
	char *paths[] = { mem_format("%s/" AGENT_NAME, folder), mem_format("%s/" TOOL_NAME, folder),
		          mem_format("%s/" FILTER_NAME, folder), NULL };
	char *cause = trial_load(paths), *sentence = NULL;
	struct statvfs mount;

	if (cause && !statvfs(folder, &mount) && mount.f_flag & ST_NOEXEC)
		sentence = mem_format(
			"%s is on a file system that is mounted noexec; install accprof on another",
			folder);
	else if (cause)
		sentence = mem_format("the recorder does not load (%s); install accprof again, or "
		                      "copy all of a bundle that was made for this kind of machine",
		                      cause);
	for (char **path = paths; *path; path++)
		free(*path);
	free(cause);
	return sentence;
}

static void name_libraries(void)
{
	char *folder = installation_path("lib/accprof");

	obstacle = try_libraries(folder);
	if (!obstacle && strpbrk(folder, " :;"))
		obstacle = link_libraries(folder);
	for (size_t i = 0; !obstacle && i < COUNT_OF(loaders); i++) {
		char *path = mem_format("%s/%s", link_path ?: folder, loaders[i].library);

		add_to(loaders[i].name, loaders[i].separator, path);
		free(path);
	}
	free(folder);
}

const char *preload_obstacle(void)
{
	return obstacle;
}

void preload_forget_outer(void)
{
	if (!getenv(ENV_SPOOL))
		return;
	for (char **entry = environ; *entry;) {
		char *name = mem_strndup(*entry, strcspn(*entry, "="));

		if (strncmp(name, ENV_PREFIX, strlen(ENV_PREFIX)) != 0 || !getenv(name) ||
		    unsetenv(name))
			entry++;
		free(name);
	}
}

static int name_folders(const struct recording *recording, struct error *error)
{
	char *directory = realpath(recording->directory, NULL), *path;

	if (!directory)
		return error_set(error, "cannot find %s: %s", recording->directory,
		                 strerror(errno));
	path = recording->is_rank ? run_rank_folder(recording->run, recording->place.rank)
	                          : mem_strdup(recording->run);
	set_path(ENV_SPOOL, mem_format("%s%s", directory, path + strlen(recording->directory)));
	if (!recording->is_rank)
		set_path(ENV_LOCAL_SPOOL, run_own_folder(directory, recording->id));
	free(path);
	free(directory);
	return 0;
}

int preload_prepare(const struct recording *recording, struct error *error)
{
	if (name_folders(recording, error))
		return -1;
	set_number(ENV_RATE, recording->rate);
	set_number(ENV_DELAY, recording->delay);
	set_number(ENV_DURATION, recording->duration);
	set_number(ENV_PAUSED, recording->paused);
	set_number(ENV_MAX_SIZE, recording->max_size);
	set_number(ENV_SUMMARY, recording->summary);
	/* AddressSanitizer would refuse to run after any preloaded library. */
	add_to("ASAN_OPTIONS", ":", "verify_asan_link_order=0");
	name_libraries();
	return 0;
}

void preload_clean_up(void)
{
	if (link_path)
		unlink(link_path);
	if (link_folder)
		rmdir(link_folder);
}

static bool is_for_agent(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(loaders); i++)
		if (!strcmp(name, loaders[i].name))
			return true;
	return !strncmp(name, ENV_PREFIX, strlen(ENV_PREFIX)) || !strcmp(name, "ASAN_OPTIONS");
}

char **preload_command(const struct recording *recording)
{
	/* Open MPI refuses -x beside a list of the user's. */
	bool exports = program_is_open_mpi_launcher(recording->program) &&
	               !getenv("OMPI_MCA_mca_base_env_list");
	VEC(char *) words = { 0 };

	for (char **word = recording->command; *word; word++)
		exports &= strcmp(*word, "mca_base_env_list") != 0;
	for (char **word = recording->command; *word; word++) {
		vec_push(&words, *word);
		if (!exports || (word != recording->command && strcmp(*word, ":") != 0))
			continue;
		for (char **entry = environ; *entry; entry++) {
			char *name = mem_strndup(*entry, strcspn(*entry, "="));

			if (is_for_agent(name)) {
				vec_push(&words, "-x");
				vec_push(&words, *entry);
			}
			free(name);
		}
	}
	vec_push(&words, NULL);
	return words.items;
}
