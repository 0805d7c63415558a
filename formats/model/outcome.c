#include "formats/model/outcome.h"

#include <inttypes.h>

#include "formats/model/trace.h"

static const char *const repair_texts[REPAIR_COUNT] = {
	[REPAIR_LEFT_OPEN] = "regions never left, now closed at their location's last event",
	[REPAIR_LEFT_OUTER] = "regions still open when an outer one was left, now closed with it",
	[REPAIR_STRAY_LEAVE] = "leave records of regions that were not open, now ignored",
	[REPAIR_RENAMED] = "regions left under another name, now closed at that leave",
	[REPAIR_TIME_FELL] = "time stamps earlier than the one before, now raised to it",
	[REPAIR_UNDEFINED] = "references to things that are not defined, now ignored",
	[REPAIR_ABSURD_SIZE] = "sizes of a petabyte or more, now 0",
	[REPAIR_OVERLAP] = "regions that overlap another without nesting, now cut at its edge",
};

void trace_warn_of_repairs(struct trace *trace, const uint64_t counts[REPAIR_COUNT])
{
	for (int repair = 0; repair < REPAIR_COUNT; repair++)
		if (counts[repair])
			trace_warn(trace, "Repaired %s: %" PRIu64 ".", repair_texts[repair],
			           counts[repair]);
}
