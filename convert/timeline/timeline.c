#include "convert/timeline/timeline.h"

#include <inttypes.h>

#include "convert/timeline/budget.h"
#include "convert/timeline/stack.h"

/* Perfetto takes about 250 bytes for each, and a browser tab can count on 2 GB. */
#define BROWSER_EVENTS_MAX 8000000

static void warn(struct trace *trace, const struct totals *totals)
{
	if (totals->unmatched_sends || totals->unmatched_receives)
		trace_warn(trace,
		           "%" PRIu64 " sends and %" PRIu64
		           " receives have no partner in the trace, "
		           "and so no arrow.",
		           totals->unmatched_sends, totals->unmatched_receives);
	if (totals->early_receives)
		trace_warn(trace,
		           "%" PRIu64
		           " messages arrive before they were sent, so the ranks' clocks "
		           "disagree; their arrows end at the time of sending.",
		           totals->early_receives);
	if (totals->early_work)
		trace_warn(trace,
		           "%" PRIu64 " kernels or copies start before their launch, so the GPU's "
		           "clock disagrees with the host's; they have no arrow.",
		           totals->early_work);
	if (totals->too_deep)
		trace_warn(trace,
		           "%" PRIu64
		           " slices are nested deeper than %d, which viewers cannot draw; "
		           "they are left out.",
		           totals->too_deep, SLICE_DEPTH_MAX);
	if (totals->events > BROWSER_EVENTS_MAX)
		trace_warn(
			trace,
			"The timeline has %.1f million events, probably too many for a browser; "
			"try --max-events 2000000, or choose a part with --ranks, --from, --until "
			"or --only.",
			totals->events / 1e6);
}

/*
 * What lies outside the window has to be read too. Messages are paired by counting, and it is the
 * next event that tells how long a counter's value lasts and which routine was running.
 */
static void widen_window(struct input *input)
{
	input->from = 0;
	input->until = UINT64_MAX;
}

static int run(struct timeline *timeline, struct pass *pass, struct error *error)
{
	if (timeline->options->max_events) {
		pass->input->passes = 2;
		if (budget_fit(timeline, pass, error))
			return -1;
	}
	if (pass_run(pass, error))
		return -1;
	pass->input->from = timeline->from;
	pass->input->until = timeline->until;
	return input_conclude_shared(pass->input, pass->mpi, error);
}

int timeline_write(struct input *input, struct mpi_job *mpi, const struct timeline_options *options,
                   const struct timeline_writer *writer, struct output *output, struct error *error)
{
	struct timeline timeline;
	struct pass pass = { &timeline, input, mpi, writer, .output = output };
	int result;

	if (input_require_order(input, error))
		return -1;
	timeline_plan(&timeline, input, options);
	if (!writer->sample)
		timeline.kinds &= ~(1U << KIND_SAMPLES);
	input_take_share(input, mpi);
	widen_window(input);
	result = run(&timeline, &pass, error);
	if (!result && mpi_job_is_root(mpi)) {
		budget_tell(&timeline, pass.totals);
		warn(input->trace, pass.totals);
	}
	free(pass.totals);
	timeline_free(&timeline);
	return result;
}
