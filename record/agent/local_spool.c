/* Under `accrecord srun`, a host that does not share the trace's folder records on its own disk. */
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/base/text.h"
#include "record/agent/state.h"
#include "record/common/environment.h"
#include "record/common/launcher_variables.h"
#include "record/common/system_call.h"

#define BELOW_TRACE "/" SPOOL_FOLDER "/" SPOOL_RUNS "/"

/* By the id, since an earlier run may have left a folder of the same name on this host. */
static bool is_shared(const char *folder, const char *id)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/" SPOOL_ID_FILE "%s", folder, id);
	return !access(path, F_OK);
}

static void make_folders(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0777);
	}
	mkdir(path, 0777);
}

/* Returns whether this process made it. */
static bool create_file(const char *folder, int length, const char *name, const char *text)
{
	char path[PATH_MAX];
	int file;

	snprintf(path, sizeof(path), "%.*s/%s", length, folder, name);
	file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (file < 0)
		return false;
	system_call(SYS_write, file, text, strlen(text));
	close(file);
	return true;
}

/* The first hosts speak for all, where the launcher numbers them. */
static void tell(const char *trace, int length)
{
	char host[HOST_NAME_MAX + 1] = "";

	gethostname(host, sizeof(host) - 1);
	if (launcher_number("SLURM_NODEID") <= 1)
		dprintf(STDERR_FILENO,
		        "accrecord: %s does not share %.*s with the host of accrecord, and records "
		        "on its own disk; before the job ends, run accrecord --gather on each "
		        "host\n",
		        host, length, trace);
}

void local_spool_choose(struct agent_settings *settings, uint64_t launch_date)
{
	const char *local = getenv(ENV_LOCAL_SPOOL), *id = local ? file_name(local) : NULL;
	int trace_length = local ? (int)(id - local) - (int)strlen(BELOW_TRACE) : 0;
	char path[PATH_MAX], job[64];
	struct stat anchor;
	bool has_archive;

	if (trace_length <= 0 || strlen(local) >= sizeof(settings->folder) ||
	    is_shared(settings->folder, id))
		return;
	/* A process that starts after the run was finalised must not open it again. */
	snprintf(path, sizeof(path), "%.*s/traces.otf2", trace_length, local);
	has_archive = !stat(path, &anchor);
	if (has_archive &&
	    anchor.st_mtim.tv_sec * AGENT_SECOND + anchor.st_mtim.tv_nsec > launch_date &&
	    access(local, F_OK))
		return;
	memcpy(path, local, strlen(local) + 1);
	/* Making folders also refreshes what a network file system's client remembers of them. */
	make_folders(path);
	if (is_shared(settings->folder, id))
		return;
	memcpy(settings->folder, local, strlen(local) + 1);
	create_file(local, trace_length + (int)strlen("/" SPOOL_FOLDER), SPOOL_JOB_FILE, "");
	snprintf(job, sizeof(job), "%s %" PRIu64, id, launch_date);
	if (!create_file(local, (int)strlen(local), SPOOL_JOB_FILE, job))
		return;
	if (has_archive)
		create_file(local, (int)strlen(local), SPOOL_GUEST_FILE, "");
	tell(local, trace_length);
}
