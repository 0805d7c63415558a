/* PGI_ACC_TIME, ACC_NOTIFY, PGI_ACC_SYNCHRONOUS and PGI_ACC_DEBUG, in all their spellings. */
#include <stddef.h>

#include "formats/base/memory.h"
#include "record/common/environment.h"
#include "record/pgprof/log.h"

static struct switches {
	bool time, synchronous, debug;
	uint64_t notify;
} switches;

#define FIELD(name) offsetof(struct switches, name)

static const struct option_spec options[] = {
	{ "acc-time", 0, NULL, "print Accelerator Kernel Timing data at exit (PGI_ACC_TIME=1)",
	  option_flag, FIELD(time) },
	{ "acc-notify", 0, "MASK", "print events as they happen; 31 is all (ACC_NOTIFY)",
	  option_count, FIELD(notify) },
	{ "acc-synchronous", 0, NULL, "ignore async clauses (PGI_ACC_SYNCHRONOUS=1)", option_flag,
	  FIELD(synchronous) },
	{ "acc-debug", 0, NULL, "log each runtime call and its data (PGI_ACC_DEBUG=1)", option_flag,
	  FIELD(debug) },
	{ 0 },
};

/* The first that is set decides. */
static const char *const prefixes[] = { "NVCOMPILER_ACC_", "NV_ACC_", "PGI_ACC_", "ACC_" };

static uint64_t value_of(const char *name, const char *text)
{
	char *end;
	uint64_t value = strtoull(text, &end, 0);

	if (!*end && *text != '-')
		return value;
	say("%s=%s is not a number, and is ignored", name, text);
	return 0;
}

/* Takes every spelling out of the environment, lest a vendor's runtime print too or take CUPTI. */
static uint64_t take_variable(const char *word)
{
	uint64_t value = 0;
	bool found = false;

	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		char *name = mem_format("%s%s", prefixes[i], word);
		const char *text = getenv(name);

		if (text && *text && !found) {
			value = value_of(name, text);
			found = true;
		}
		unsetenv(name);
		free(name);
	}
	return value;
}

static int prepare(struct recording *recording, struct error *error)
{
	uint64_t notify = take_variable("NOTIFY");
	char mask[8];

	switches.time |= take_variable("TIME") != 0;
	switches.debug |= take_variable("DEBUG") != 0;
	switches.synchronous |= take_variable("SYNCHRONOUS") != 0;
	snprintf(mask, sizeof(mask), "%u",
	         (unsigned)(switches.notify ? switches.notify : notify) & 31);
	if (*mask != '0')
		setenv(ENV_NOTIFY, mask, 1);
	if (switches.debug)
		setenv(ENV_DEBUG, "1", 1);
	/* The agent can change the queues of GCC's runtime only, so a vendor's is told as well. */
	if (switches.synchronous) {
		setenv(ENV_SYNCHRONOUS, "1", 1);
		setenv("PGI_ACC_SYNCHRONOUS", "1", 1);
		setenv("NVCOMPILER_ACC_SYNCHRONOUS", "1", 1);
	}
	return 0;
}

static int conclude(const struct recording *recording, struct error *error)
{
	const char *const words[] = { "--to", "pgi-time", "--", recording->directory, NULL };

	return switches.time ? log_conversion(words, false, error) : 0;
}

const struct extension pgi_variables_extension = { .options = { options, &switches },
	                                           .prepare = prepare,
	                                           .conclude = conclude };
