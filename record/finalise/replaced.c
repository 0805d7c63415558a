#include "record/finalise/replaced.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/base/folders.h"
#include "formats/otf2/writer.h"
#include "formats/spool/spool.h"

/* Those that mark a directory as a trace come last. */
const char *const trace_entries[] = {
	ARCHIVE_NAME, (ARCHIVE_NAME ".def"), (SPOOL_FOLDER SPOOL_KEPT_SUFFIX),
	SPOOL_FOLDER, (ARCHIVE_ANCHOR),      NULL
};

bool trace_has_recording(const char *directory)
{
	return folder_has(directory, ARCHIVE_ANCHOR) ||
	       subfolder_has_suffix(directory, SPOOL_FOLDER, SPOOL_SUFFIX);
}

static int remove_trace(const char *directory)
{
	int cause = 0;

	for (const char *const *name = trace_entries; !cause && *name; name++)
		cause = folder_remove_entry(directory, *name);
	return cause;
}

static int move_trace(const char *directory, bool aside)
{
	int top = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC), below, cause;

	if (top < 0)
		return errno;
	if (aside)
		mkdirat(top, REPLACED_FOLDER, 0777);
	below = openat(top, REPLACED_FOLDER, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	cause = below < 0 ? errno : 0;
	for (const char *const *name = trace_entries; !cause && *name; name++)
		if (renameat(aside ? top : below, *name, aside ? below : top, *name) &&
		    errno != ENOENT)
			cause = errno;
	if (!aside)
		unlinkat(top, REPLACED_FOLDER, AT_REMOVEDIR);
	if (below >= 0)
		close(below);
	close(top);
	return cause;
}

int replaced_set_aside(const char *directory)
{
	bool has_spool = folder_has(directory, SPOOL_FOLDER);

	/* After a run that did not start, the trace to save is aside already. */
	if (!trace_has_recording(directory) ||
	    (!has_spool && folder_has(directory, REPLACED_FOLDER)))
		return remove_trace(directory);
	return replaced_delete(directory) ?: move_trace(directory, true);
}

int replaced_delete(const char *directory)
{
	return folder_remove_entry(directory, REPLACED_FOLDER);
}

int replaced_restore(const char *directory)
{
	int cause = remove_trace(directory);

	return cause || !folder_has(directory, REPLACED_FOLDER) ? cause
	                                                        : move_trace(directory, false);
}
