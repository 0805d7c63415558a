#include "formats/model/trace.h"

static void ignore_enter(void *user, const struct entry *entry)
{
}

static void ignore_leave(void *user, uint64_t time, const struct attributes *attributes)
{
}

static void ignore_sample(void *user, const struct sample *sample)
{
}

static void ignore_message(void *user, uint64_t time, const struct message *message)
{
}

static void ignore_metric(void *user, uint64_t time, uint32_t metric, double value)
{
}

static void ignore_calls(void *user, uint64_t time, uint32_t region, uint64_t count)
{
}

static void ignore_kernel_part(void *user, uint64_t time, const struct kernel_part *part)
{
}

static void ignore_recording(void *user, uint64_t time, bool on)
{
}

void event_sink_complete(struct event_sink *sink)
{
	sink->enter = sink->enter ? sink->enter : ignore_enter;
	sink->leave = sink->leave ? sink->leave : ignore_leave;
	sink->sample = sink->sample ? sink->sample : ignore_sample;
	sink->message = sink->message ? sink->message : ignore_message;
	sink->metric = sink->metric ? sink->metric : ignore_metric;
	sink->calls = sink->calls ? sink->calls : ignore_calls;
	sink->kernel_part = sink->kernel_part ? sink->kernel_part : ignore_kernel_part;
	sink->recording = sink->recording ? sink->recording : ignore_recording;
}
