/* How the model is laid out in our own archives; docs/trace-format.md specifies it. */
#ifndef ACCPROF_OTF2_CONVENTIONS_H
#define ACCPROF_OTF2_CONVENTIONS_H

#include <otf2/otf2.h>

#include "formats/model/trace.h"

#define NANOSECONDS_PER_SECOND UINT64_C(1000000000)

/* In the anchor. */
#define PROPERTY_VERSION "ACCPROF::FORMAT_VERSION"
#define PROPERTY_FOREIGN "ACCPROF::FOREIGN"

/* On the root of the system tree. Those that end in a colon are followed by a name. */
#define PROPERTY_PROGRAM "accprof:program"
#define PROPERTY_COMMAND "accprof:command"
#define PROPERTY_INCOMPLETE "accprof:incomplete"
#define PROPERTY_ENTER_LEAVE "accprof:enter_leave"
#define PROPERTY_SUMMARY "accprof:summary"
#define PROPERTY_CAPABILITIES "accprof:capabilities"
#define PROPERTY_LACKS "accprof:lacks"
#define PROPERTY_LOST_EVENTS "accprof:lost_events"
#define PROPERTY_FIRST_EVENT "accprof:first_event"
#define PROPERTY_WARNING "accprof:warning:"
#define PROPERTY_FACT "accprof:fact:"
#define PROPERTY_MEASURED "accprof:measured:"
#define PROPERTY_UNMEASURED "accprof:unmeasured:"
#define PROPERTY_SOURCE "accprof:source:"
#define PROPERTY_COMMUNICATOR "accprof:communicator:"

/* What may follow the four numbers of a source, in this order. */
#define SOURCE_NEWER " newer"
#define SOURCE_MD5 " md5="

/* On location groups and locations. */
#define PROPERTY_RANK "accprof:rank"
#define PROPERTY_PID "accprof:pid"
#define PROPERTY_EXECUTABLE "accprof:executable"
#define PROPERTY_LIFETIME "accprof:lifetime"
#define PROPERTY_NUMBER "accprof:number"
#define PROPERTY_HELPER "accprof:helper"
#define PROPERTY_THREADS "accprof:threads"
#define PROPERTY_DIGEST "accprof:digest:" /* followed by the thread's number */
#define PROPERTY_PLACEHOLDER "accprof:placeholder"
#define PROPERTY_DEVICE_NAME "Device name"
#define PROPERTY_DEVICE_UUID "UUID"
#define PROPERTY_DEVICE_PEAK "accprof:peak_bytes"

/* What our records carry: the model's attributes, by their own numbers, and then these. */
enum {
	FIELD_CPU = ATTR_COUNT,
	FIELD_BLOCKED,
	FIELD_PREEMPTED,
	FIELD_IDLE,
	FIELD_COUNTED_REGION,
	FIELD_DEVICE_CONTEXT,
	FIELD_STALL,
	FIELD_FIRST_PART,
	FIELD_SIDE,
	FIELD_LOOK_BACK,
	FIELD_COUNT
};

struct field {
	const char *name, *description;
	OTF2_Type type;
};

extern const struct field archive_fields[FIELD_COUNT];
extern const char *const measure_names[MEASURE_COUNT];

/* The only definitions of their kinds. */
enum { SAMPLING_TIMER };
enum { CALLS_PARAMETER, KERNEL_SHARE_PARAMETER };

struct region_style {
	OTF2_Paradigm paradigm;
	OTF2_RegionRole role;
};

/* As Score-P would define it. */
struct region_style region_style(const struct region *region, bool sampled);
enum paradigm paradigm_from_otf2(OTF2_Paradigm paradigm);
enum action mpi_action_from_otf2(OTF2_RegionRole role);

/* The description holds what OTF2's regions have no field for. The caller frees it. */
char *region_describe(const struct region *region);
void region_parse_description(struct trace *trace, const char *description, struct region *region);

#endif
