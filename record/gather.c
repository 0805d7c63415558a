/* accrecord --gather: moves what hosts recorded on their own disks into one trace. */
#include <dirent.h>
#include <string.h>
#include <unistd.h>

#include "formats/base/folders.h"
#include "formats/base/text.h"
#include "formats/otf2/writer.h"
#include "record/common/process_state.h"
#include "record/directory.h"
#include "record/finalise/folder.h"
#include "record/finalise/parts.h"
#include "record/finalise/process_table.h"
#include "record/finalise/replaced.h"

static bool is_wanted;

static const struct option_spec options[] = {
	{ "gather", 0, NULL, "move the traces named, from hosts' own disks, into one", option_flag,
	  0 },
	{ 0 },
};

/* All hosts arrive at the same run there, as they have its id. A finished trace has none. */
static int claim_target(struct recording *target, const char *source, const char *id,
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
	if (target->run && strcmp(id, target->id) != 0)
		return error_set(error, "%s is from another run; gather the folders of one job",
		                 source);
	if (target->run)
		return 0;
	if (*id)
		memcpy(target->id, id, sizeof(target->id));
	else
		job_identify(target);
	return directory_claim(target, error);
}

static int cannot_move(const struct recording *target, const char *source, int cause,
                       struct error *error)
{
	return error_set(error, "cannot move %s into %s: %s; mend that and gather again", source,
	                 target->directory, strerror(cause));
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

/* No report finalises the target meanwhile. What -f was to replace on this host goes too. */
static int move_run(struct recording *target, struct spool_folder *folder, const char *id,
                    struct error *error)
{
	bool is_guest = folder_has(folder->path, SPOOL_GUEST_FILE);
	struct spool_folder there;
	int cause;

	if (convert_here(folder, error) || claim_target(target, folder->trace, id, error))
		return -1;
	there = folder_of(target->directory, target->run);
	if (folder_lock(&there, CLAIM_SHARE, error) < 0)
		return -1;
	cause = folder_collect(folder->path, target->run, true)
	                ?: replaced_set_aside(folder->trace, folder->path);
	folder_unlock(&there);
	if (cause)
		return cannot_move(target, folder->trace, cause, error);
	if (folder_retire(folder, false, error))
		return -1;
	if (!is_guest && !folder_has(folder->trace, SPOOL_FOLDER)) {
		replaced_delete(folder->trace);
		archive_entries_remove(folder->trace);
	}
	return 0;
}

/* A job that had only this host has made its archive here. */
static int move_archive(struct recording *target, const char *source, struct error *error)
{
	struct spool_folder there;
	int cause;

	if (claim_target(target, source, "", error))
		return -1;
	cause = replaced_set_aside(target->directory, target->run);
	for (const char *const *name = archive_entries; !cause && *name; name++) {
		char *from = mem_format("%s/%s", source, *name);
		char *to = mem_format("%s/%s", target->directory, *name);

		if (folder_has(source, *name))
			cause = folder_remove(to) ?: folder_copy(from, to);
		free(from);
		free(to);
	}
	if (cause) {
		replaced_restore(target->directory, target->run);
		return cannot_move(target, source, cause, error);
	}
	replaced_delete(target->directory);
	archive_entries_remove(source);
	there = folder_of(target->directory, target->run);
	return folder_retire(&there, false, error);
}

/* Returns 1 if it moved the source, 0 if there is nothing to move, or -1. */
static int gather_one(struct recording *target, const char *source, struct error *error)
{
	struct spool_folder folder;
	run_list runs;
	int status = 0;

	if (folder_check_links(source, error))
		return -1;
	runs = runs_list(source);
	if (runs.count) {
		folder = folder_of(source, vec_last(&runs)->path);
		status = folder_lock(&folder, CLAIM_WHOLE, error);
		if (status > 0 && move_run(target, &folder, vec_last(&runs)->id, error))
			status = -1;
		folder_unlock(&folder);
	} else if (folder_has(source, ARCHIVE_ANCHOR)) {
		status = move_archive(target, source, error) ? -1 : 1;
	}
	if (status > 0)
		rmdir(source);
	runs_free(&runs);
	return status;
}

static bool holds_run(const char *trace, const char *id)
{
	run_list runs = runs_list(trace);
	bool found = runs.count && !strcmp(vec_last(&runs)->id, id);

	runs_free(&runs);
	return found;
}

/* The folder that an operand means: a run's link stands for the trace beside it. Free it. */
static char *find_source(const char *operand)
{
	const char *name = file_name(operand);
	char *home = mem_format("%.*s.", (int)(name - operand), operand), *source = NULL;
	DIR *listing = starts_with(name, RUN_NAME_LINK) ? opendir(home) : NULL;
	size_t length = strlen(operand);

	for (const struct dirent *entry; listing && !source && (entry = readdir(listing));) {
		source = mem_format("%.*s%s", (int)(name - operand), operand, entry->d_name);
		if (!holds_run(source, name + strlen(RUN_NAME_LINK))) {
			free(source);
			source = NULL;
		}
	}
	if (listing)
		closedir(listing);
	free(home);
	while (length > 1 && operand[length - 1] == '/')
		length--;
	return source ?: mem_strndup(operand, length);
}

static int gather_operand(struct recording *target, const char *operand, struct error *error)
{
	char *source = find_source(operand);
	int moved;

	if (!target->output)
		target->output = mem_strdup(file_name(source));
	moved = gather_one(target, source, error);
	if (!moved)
		say("%s has no recording in %s", host_name(), source);
	free(source);
	return moved;
}

/* Returns the exit status. A launcher may start it on a host that had no rank, or several times. */
static int instead(struct recording *target, struct error *error)
{
	struct launcher_place place = { 0 };
	bool is_launched;
	char *word;

	if (!is_wanted)
		return -1;
	is_launched = launcher_place(&place) && place.ranks != 1;
	if (is_launched && (launcher_number("OMPI_COMM_WORLD_LOCAL_RANK") ||
	                    launcher_number("MPI_LOCALRANKID") || launcher_number("SLURM_LOCALID")))
		return 0;
	for (char **operand = target->command; *operand; operand++)
		if (gather_operand(target, *operand, error) < 0)
			return STATUS_OWN_FAILURE;
	if (!target->run && (!is_launched || !target->output)) {
		error_format(error,
		             "nothing to gather; name the folder that the job recorded into");
		return STATUS_OWN_FAILURE;
	}
	word = text_shell_path(target->output);
	if (!target->quiet && !place.rank)
		say("next, once all hosts have gathered: accreport flat %s", word);
	free(word);
	return 0;
}

const struct extension gather_extension = { .options = { options, &is_wanted },
	                                    .instead = instead };
