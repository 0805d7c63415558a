/* accrecord --finalise DIR, which readers run when they find a spool. */
#include <signal.h>

#include "record/finalise/finalise.h"
#include "record/recording.h"

static const char *directory;

static int keep_spool(void *field, const char *value, struct error *error)
{
	finalise_keep_spools();
	return 0;
}

static const struct option_spec options[] = {
	{ "finalise", 0, "DIR", "make the archive of a run that was killed (reports do this too)",
	  option_text, 0 },
	{ "keep-spool", 0, NULL, NULL, keep_spool, 0 },
	{ 0 },
};

static int instead(struct recording *recording, struct error *error)
{
	if (!directory)
		return -1;
	signal(SIGXFSZ, SIG_IGN);
	finalise_doubt_spools();
	return finalise_trace(directory, error) ? STATUS_OWN_FAILURE : 0;
}

const struct extension finalise_extension = { .options = { options, &directory },
	                                      .instead = instead };
