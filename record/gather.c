/* accrecord --gather: moves what hosts recorded on their own disks into one trace. */
#include <string.h>
#include <unistd.h>

#include "formats/base/files.h"
#include "formats/base/folders.h"
#include "formats/base/text.h"
#include "record/common/process_state.h"
#include "record/directory.h"
#include "record/finalise/folder.h"
#include "record/finalise/parts.h"
#include "record/finalise/process_table.h"
#include "record/finalise/replaced.h"

static bool is_wanted;
static const char *gathered_id;

static const struct option_spec options[] = {
	{ "gather", 0, NULL, "move the traces named, from hosts' own disks, into one", option_flag,
	  0 },
	{ 0 },
};

static bool is_any_run(const char *kept)
{
	return true;
}

static bool is_gathered_run(const char *kept)
{
	struct run run;

	return run_read(kept, &run) && !strcmp(run.id, gathered_id);
}

/* All hosts arrive at the same run there, as they have its id. */
static int claim_target(struct recording *target, const char *source, const struct run *run,
                        struct error *error)
{
	char *from = realpath(source, NULL), *to = realpath(target->output, NULL);
	bool is_same = from && to && !strcmp(from, to);

	free(from);
	free(to);
	if (is_same)
		return error_set(error,
		                 "%s cannot be gathered into itself; name a shared folder with -o",
		                 source);
	if (!*run->id || (target->run && strcmp(run->id, target->id) != 0))
		return error_set(error, "%s is from another run; gather the folders of one job",
		                 source);
	if (target->run)
		return 0;
	memcpy(target->id, run->id, sizeof(target->id));
	/* A report may have finalised what other hosts had brought so far. */
	gathered_id = target->id;
	folder_revive(target->output, is_gathered_run);
	return directory_claim(target, error);
}

/* The parts are made here, where the binaries are. Whoever finalises tries again if that fails. */
static int convert_here(const struct spool_folder *folder, struct error *error)
{
	struct process_table table = { 0 };
	struct error ignored;
	int status = process_table_read(folder->path, (struct table_request){ .ended = true },
	                                &table, error);

	if (!status && (folder_has_recorder(folder) || process_table_has_live(&table)))
		status = error_set(error,
		                   "%s is still being written; gather it when the job has ended",
		                   folder->trace);
	if (!status)
		parts_make(&table, &ignored);
	process_table_free(&table);
	return status;
}

static int move_run(struct recording *target, struct spool_folder *folder, const struct run *run,
                    struct error *error)
{
	int cause;

	if (convert_here(folder, error) || claim_target(target, folder->trace, run, error))
		return -1;
	if ((cause = folder_collect(folder->path, target->run, true)))
		return error_set(error, "cannot move %s into %s: %s; mend that and gather again",
		                 folder->trace, target->directory, strerror(cause));
	if (folder_retire(folder, false, error))
		return -1;
	if (!folder_has(folder->trace, SPOOL_FOLDER))
		archive_entries_remove(folder->trace);
	rmdir(folder->trace);
	return 0;
}

/* Returns 1 if it moved the source, 0 if there is nothing to move, or -1. */
static int gather_one(struct recording *target, const char *source, struct error *error)
{
	struct spool_folder folder;
	run_list runs;
	int status = 0;

	folder_revive(source, is_any_run);
	if (folder_check_links(source, error))
		return -1;
	runs = runs_list(source);
	if (runs.count) {
		folder = folder_of(source, vec_last(&runs)->path);
		status = folder_lock(&folder, CLAIM_WHOLE, error);
		if (status > 0 && move_run(target, &folder, vec_last(&runs), error))
			status = -1;
		folder_unlock(&folder);
	}
	runs_free(&runs);
	return status;
}

static void drop_slashes(char *path)
{
	for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
		path[--length] = '\0';
}

/* A launcher may start it several times on one host, or on a host that had no rank. */
static int gather(struct recording *target, struct error *error)
{
	struct launcher_place place = { 0 };
	bool is_launched = launcher_place(&place) && place.ranks != 1;
	char *word;

	if (!target->command[0])
		return error_set(error, "--gather needs the folder that the job recorded into");
	for (char **source = target->command; *source; source++) {
		int moved;

		drop_slashes(*source);
		target->output = target->output ?: file_name(*source);
		if ((moved = gather_one(target, *source, error)) < 0)
			return -1;
		if (!moved) {
			error_format(error, "%s has no unfinished recording in %s", host_name(),
			             *source);
			if (!is_launched)
				return -1;
			say("%s", error->text);
		}
	}
	word = text_shell_path(target->output);
	if (!target->quiet && !place.rank && target->run)
		say("next, once all hosts have gathered: accreport flat %s", word);
	free(word);
	return 0;
}

static int instead(struct recording *recording, struct error *error)
{
	if (!is_wanted)
		return -1;
	return gather(recording, error) ? STATUS_OWN_FAILURE : 0;
}

const struct extension gather_extension = { .options = { options, &is_wanted },
	                                    .instead = instead };
