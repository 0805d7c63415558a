#include "formats/folded/folded.h"
#include "convert/format.h"

static struct folded_options settings;

static const struct option_spec options[] = {
	{ "libraries", 0, NULL, "also show frames of libc, the runtimes and MPI", option_flag,
	  offsetof(struct folded_options, libraries) },
	{ "gpu", 0, NULL, "the GPU's time under its callers, not the threads'", option_flag,
	  offsetof(struct folded_options, gpu) },
	{ 0 },
};

static int write_folded(struct conversion *conversion, struct error *error)
{
	return folded_write(conversion->input, conversion->mpi, &settings, conversion->output,
	                    error);
}

const struct format folded_format = {
	.name = "folded",
	.summary = "call paths with their time, for flame graphs",
	.options = options,
	.settings = &settings,
	.shares_work = true,
	.convert = write_folded,
};
