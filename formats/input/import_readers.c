/* The readers that go through the importer: those of Nsight Systems, nvprof and Chrome's JSON. */
#include <errno.h>

#include "formats/base/files.h"
#include "formats/chrome/read.h"
#include "formats/input/import_files.h"
#include "formats/input/trace_reader.h"
#include "formats/nsight/nsight.h"
#include "formats/nvprof/nvprof.h"

/* What all the files of a run share. */
struct run {
	struct importer *importer;
	unsigned jobs;
	struct nsight_mpi mpi;
	const char *first_database;
	bool is_nsight;
};

typedef int file_importer(struct run *run, const char *path, struct error *error);

/* The two tools' databases start alike, and are told apart by their tables once they are open. */
static int import_tables(struct run *run, struct database *database, const char *path,
                         struct error *error)
{
	bool is_nsight = nsight_recognise(database);

	if (!is_nsight && !nvprof_recognise(database))
		return error_set(error,
		                 "%s is an SQLite database, but not one of Nsight Systems, "
		                 "nvprof or pgprof",
		                 path);
	if (run->first_database && is_nsight != run->is_nsight)
		return error_set(error,
		                 "%s is from another tool than %s, so they are not one run; "
		                 "name one, or compare them with accreport diff",
		                 path, run->first_database);
	run->first_database = run->first_database ?: path;
	run->is_nsight = is_nsight;
	if (is_nsight)
		nsight_import(run->importer, database, &run->mpi);
	else
		nvprof_import(run->importer, database);
	return 0;
}

static int import_database(struct run *run, const char *path, struct error *error)
{
	struct temporary *folder = NULL;
	char *copy;
	int status = import_prepare_database(path, &folder, &copy, error);

	if (!status) {
		struct database *database = database_open(copy, path);

		status = import_tables(run, database, path, error);
		status |= database_close(database, error);
	}
	temporary_remove(folder);
	free(copy);
	return status;
}

static int import_json(struct run *run, const char *path, struct error *error)
{
	return chrome_import(run->importer, path, run->jobs, error);
}

static int open_run(struct input *input, enum content content, file_importer *import,
                    struct error *error)
{
	struct run run = { .importer = importer_new(content_is_database(content)),
		           .jobs = input->jobs };
	path_list files = { 0 };
	int status = import_list_files(input, content, &files, error);
	struct error later;

	input->source = run.importer;
	input->trace = importer_trace(run.importer);
	for (size_t i = 0; i < files.count && !status; i++) {
		import_begin_file(run.importer, files.items[i]);
		status = import(&run, files.items[i], error);
	}
	input->files = files;
	status |= nsight_mpi_end(&run.mpi, run.importer, status ? &later : error);
	return status ?: importer_finish(run.importer, error);
}

static bool probe_database(const char *path, enum content content)
{
	return content_is_database(content);
}

static int open_databases(struct input *input, enum content content, struct error *error)
{
	return open_run(input, content, import_database, error);
}

static bool probe_json(const char *path, enum content content)
{
	return content == CONTENT_CHROME || content == CONTENT_OWN_CHROME;
}

static int open_json(struct input *input, enum content content, struct error *error)
{
	return open_run(input, content, import_json, error);
}

static void close_run(struct input *input)
{
	path_list_free(&input->files);
	importer_free(input->source);
}

static void read_location(const struct input *input, uint32_t location,
                          const struct event_sink *sink, void *user,
                          const struct read_monitor *monitor)
{
	importer_read_location(input->source, location, sink, user, monitor,
	                       &input->outcomes[location]);
}

static uint64_t location_bytes(const struct input *input, uint32_t location)
{
	return importer_location_bytes(input->source, location);
}

static int conclude(struct input *input, struct error *error)
{
	for (size_t i = 0; i < input->trace->locations.count; i++)
		if (input->outcomes[i].fault)
			return scratch_error(EIO, error);
	return 0;
}

const struct trace_reader database_reader = { probe_database, open_databases, close_run,
	                                      read_location,  location_bytes, conclude };

const struct trace_reader chrome_reader = { probe_json,    open_json,      close_run,
	                                    read_location, location_bytes, conclude };
