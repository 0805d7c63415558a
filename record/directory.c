#include "record/directory.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/base/memory.h"
#include "formats/spool/spool.h"
#include "record/common/file_lock.h"
#include "record/common/program.h"
#include "record/finalise/replaced.h"

#define SUFFIX ".accprof"

/* The default names are STEM.accprof, STEM.2.accprof and so on. */
struct default_name {
	char stem[NAME_MAX + 1];
	unsigned number;
};

/* Open and locked from joining a run until its program has ended. */
static int job_file = -1;

static char *name_text(const struct default_name *name)
{
	return name->number == 1 ? mem_format("%s" SUFFIX, name->stem)
	                         : mem_format("%s.%u" SUFFIX, name->stem, name->number);
}

static bool may_hold_trace(const char *directory)
{
	struct stat status;

	return lstat(directory, &status) || S_ISDIR(status.st_mode);
}

/* Tries the names from this one on. */
static enum claim claim_from(struct recording *recording, struct default_name name, bool repeats,
                             struct error *error)
{
	enum claim claim = CLAIM_TAKEN;

	for (; claim == CLAIM_TAKEN || (claim == CLAIM_REPEATED && repeats); name.number++) {
		char *directory = name_text(&name);

		claim = may_hold_trace(directory) ? claim_directory(recording, directory, error)
		                                  : CLAIM_TAKEN;
		free(directory);
	}
	return claim;
}

static bool join_any(struct recording *recording)
{
	bool joined = false;
	glob_t found;

	if (glob("*" SUFFIX, 0, NULL, &found))
		return false;
	for (size_t i = 0; !joined && i < found.gl_pathc; i++)
		joined = claim_join(recording, found.gl_pathv[i]) == CLAIM_JOINED;
	globfree(&found);
	return joined;
}

static bool read_link(const char *link, struct default_name *name)
{
	char text[sizeof(name->stem) + 16] = "", *stem;
	unsigned long number;

	if (readlink(link, text, sizeof(text) - 1) < 0)
		return false;
	number = strtoul(text, &stem, 10);
	if (!number || *stem++ != ' ' || strchr(stem, '/') || strlen(stem) >= sizeof(name->stem))
		return false;
	memcpy(name->stem, stem, strlen(stem) + 1);
	name->number = number;
	return true;
}

/* Offers the first name that is free. Only one rank's link is made. */
static void propose(const struct recording *recording, const char *link, struct default_name name)
{
	char *text;

	for (bool is_free = false; !is_free; name.number += !is_free) {
		text = name_text(&name);
		is_free = may_hold_trace(text) && !claim_is_taken(recording, text);
		free(text);
	}
	text = mem_format("%u %s", name.number, name.stem);
	/* Where there are no links, each rank goes by its own program's name. */
	(void)!symlink(text, link);
	free(text);
}

/*
 * Ranks may run different programs, and hosts may disagree on which names are free. So the first
 * rank writes its choice into a link, and all go by that.
 */
static enum claim claim_as_ranks_agree(struct recording *recording, struct default_name own,
                                       struct error *error)
{
	char *link = mem_format(RUN_NAME_LINK "%s", recording->id);
	struct default_name agreed = own;
	bool is_agreed = read_link(link, &agreed), joined = !is_agreed && join_any(recording);
	enum claim claim;

	if (!is_agreed && !joined) {
		propose(recording, link, own);
		read_link(link, &agreed);
	}
	free(link);
	claim = joined ? CLAIM_JOINED : claim_from(recording, agreed, false, error);
	if (claim != CLAIM_REPEATED)
		return claim;
	/* The link is that of the job's previous accrecord. */
	return join_any(recording) ? CLAIM_JOINED : claim_from(recording, own, true, error);
}

static enum claim claim_default(struct recording *recording, struct error *error)
{
	struct default_name name = { .number = 1 };

	snprintf(name.stem, sizeof(name.stem), "%s", program_name(recording->command));
	return recording->is_rank ? claim_as_ranks_agree(recording, name, error)
	                          : claim_from(recording, name, true, error);
}

static enum claim claim_named(struct recording *recording, struct error *error)
{
	const char *directory = recording->output;
	enum claim claim = claim_directory(recording, directory, error);

	if (claim <= CLAIM_JOINED)
		return claim;
	if (recording->force)
		return error_set(error,
		                 "%s is still being written by another run; let that end, or name "
		                 "another trace with -o",
		                 directory);
	return error_set(error,
	                 "%s holds a trace already; replace it with -f, or name another with -o",
	                 directory);
}

int directory_claim(struct recording *recording, struct error *error)
{
	char *path;

	if ((recording->output ? claim_named(recording, error) : claim_default(recording, error)) !=
	    CLAIM_JOINED)
		return -1;
	path = mem_format("%s/" SPOOL_JOB_FILE, recording->run);
	job_file = open(path, O_RDONLY | O_CLOEXEC);
	if (job_file >= 0)
		file_lock_at_once(job_file);
	free(path);
	return 0;
}

void directory_release(void)
{
	if (job_file >= 0)
		close(job_file);
	job_file = -1;
}

void directory_abandon(const struct recording *recording)
{
	replaced_restore(recording->directory, recording->run);
	if (is_trace(recording->directory))
		say("%s is still the earlier trace", recording->directory);
	rmdir(recording->directory);
}
