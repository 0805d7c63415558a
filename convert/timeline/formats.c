/* The two timeline formats. */
#include "convert/format.h"
#include "convert/timeline/timeline.h"
#include "formats/chrome/chrome.h"
#include "formats/perfetto/perfetto.h"

static struct timeline_options options;

static int write_chrome(struct conversion *conversion, struct error *error)
{
	return timeline_write(conversion->input, conversion->mpi, &options, &chrome_writer,
	                      conversion->output, error);
}

static int write_perfetto(struct conversion *conversion, struct error *error)
{
	return timeline_write(conversion->input, conversion->mpi, &options, &perfetto_writer,
	                      conversion->output, error);
}

const struct format chrome_format = {
	.name = "chrome",
	.summary = "a timeline in JSON, for ui.perfetto.dev",
	.suffix = ".json",
	.options = timeline_option_specs,
	.settings = &options,
	.shares_work = true,
	.convert = write_chrome,
};

const struct format perfetto_format = {
	.name = "perfetto",
	.summary = "the same in Perfetto's own format: smaller, and with samples",
	.suffix = ".pftrace",
	.options = timeline_option_specs,
	.settings = &options,
	.shares_work = true,
	.convert = write_perfetto,
};
