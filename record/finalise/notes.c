/* What a part says besides its events. */
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/finalise/conversion.h"
#include "record/finalise/finalise.h"
#include "record/finalise/process_table.h"
#include "record/finalise/source_files.h"

/* "KEY+=NANOSECONDS" adds to a fact that is in seconds. */
static void add_to_fact(struct trace *trace, const char *key, const char *nanoseconds)
{
	double seconds = strtoull(nanoseconds, NULL, 10) / 1e9;

	vec_each (fact, &trace->facts)
		if (strcmp(fact->key, key) == 0)
			seconds += strtod(fact->value, NULL);
	trace_set_fact(trace, key, "%.6f", seconds);
}

static void take_fact(struct trace *trace, const char *text)
{
	const char *equals = strchr(text, '=');
	char *key;

	if (!equals)
		return;
	key = mem_strndup(text, (size_t)(equals - text));
	if (strcmp(key, "incomplete") == 0) {
		trace->complete = false;
		trace_warn(trace, "The run was cut short: %s.", equals + 1);
	} else if (equals > text && equals[-1] == '+') {
		key[equals - 1 - text] = '\0';
		add_to_fact(trace, key, equals + 1);
	} else {
		trace_set_fact(trace, key, "%s", equals + 1);
	}
	free(key);
}

static void take_notes(const struct spool *spool, struct trace *trace)
{
	uint64_t decided[MEASURE_COUNT] = { 0 };
	const struct spool_note *note;

	spool_each (note, spool, SPOOL_ANY_STREAM, SPOOL_TYPE_BIT(SPOOL_NOTE)) {
		bool measured = note->head.id == SPOOL_NOTE_MEASURED;

		if (note->head.id == SPOOL_NOTE_WARNING) {
			trace_warn(trace, "%s", note->text);
		} else if (note->head.id == SPOOL_NOTE_FACT) {
			take_fact(trace, note->text);
		} else if (note->head.id != SPOOL_NOTE_OWN_CODE &&
		           note->time >= decided[note->measure]) {
			decided[note->measure] = note->time;
			trace->measures[note->measure] = (struct measure_state){
				measured, trace_text(trace, measured ? "" : note->text)
			};
		}
	}
}

void notes_claim_own_code(const struct conversion *conversion)
{
	const struct spool_note *note;

	spool_each (note, conversion->spool, SPOOL_ANY_STREAM, SPOOL_TYPE_BIT(SPOOL_NOTE))
		if (note->head.id == SPOOL_NOTE_OWN_CODE)
			symbols_claim(conversion->symbols, note->text);
}

static bool spools_are_doubted;

void finalise_doubt_spools(void)
{
	spools_are_doubted = true;
}

static bool is_own_recording(const struct spool *spool)
{
	struct stat status;

	return is_this_boot(&spool->header) && !fstat(spool->fd, &status) &&
	       status.st_uid == geteuid();
}

void notes_add(struct conversion *conversion)
{
	const struct spool *spool = conversion->spool;
	struct trace *trace = conversion->trace;

	take_notes(spool, trace);
	overhead_estimate(conversion);
	if (!spools_are_doubted || is_own_recording(spool))
		source_files_add(trace, conversion->symbols);
	for (int loss = 0; loss < SPOOL_LOSS_COUNT; loss++)
		trace->lost_events += spool->header.losses[loss];
	if (spool->header.losses[SPOOL_LOSS_NO_SPACE] || spool->header.losses[SPOOL_LOSS_SIZE_CAP])
		trace->complete = false;
	if (spool->damaged) {
		trace->complete = false;
		trace_warn(trace,
		           "The spool of process %u on %s was damaged in %" PRIu64
		           " places; what was sound is kept.",
		           spool->header.pid, spool->header.host, spool->damaged);
	}
}
