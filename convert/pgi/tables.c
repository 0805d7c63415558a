/* --to pgprof and --to pgprof-table: the tables of classic pgprof, with one row per routine. */
#include "convert/format.h"
#include "report/analysis/subject.h"
#include "report/pgprof/listing.h"

static int write_table(struct conversion *conversion, bool exported, struct error *error)
{
	struct profile_request request = listing_request();
	FILE *out = output_stream(conversion->output);
	struct profile *profile;
	struct listing listing;

	if (profile_read(conversion->input, &request, &profile, error))
		return -1;
	listing = listing_of(profile, conversion->input->path);
	if (exported)
		listing_export(out, profile);
	else
		listing_print(out, &listing);
	profile_free(profile);
	return 0;
}

static int convert_printed(struct conversion *conversion, struct error *error)
{
	return write_table(conversion, false, error);
}

static int convert_exported(struct conversion *conversion, struct error *error)
{
	return write_table(conversion, true, error);
}

const struct format pgprof_format = {
	.name = "pgprof",
	.summary = "classic pgprof's table: Calls, Time(%), Routine Name, Source File, Line No.",
	.reads_logs = true,
	.convert = convert_printed,
};

const struct format pgprof_table_format = {
	.name = "pgprof-table",
	.summary = "pgprof's export: Function, Seconds, Region Time, Kernel Device Time",
	.reads_logs = true,
	.convert = convert_exported,
};
