/* Turns a slice's definitions and attributes into what a viewer shows beside it. */
#include "formats/base/text.h"
#include "formats/timeline/writer.h"

static const struct {
	const char *name;
	enum argument_type type;
} plain[ATTR_COUNT] = {
	[ATTR_BYTES] = { "bytes", ARGUMENT_UNSIGNED },
	[ATTR_PAGEABLE] = { "pageable", ARGUMENT_FLAG },
	[ATTR_HOST_ADDRESS] = { "host_address", ARGUMENT_ADDRESS },
	[ATTR_DEVICE_ADDRESS] = { "device_address", ARGUMENT_ADDRESS },
	[ATTR_GRID] = { "grid", ARGUMENT_SHAPE },
	[ATTR_BLOCK] = { "block", ARGUMENT_SHAPE },
	[ATTR_REGISTERS] = { "registers", ARGUMENT_UNSIGNED },
	[ATTR_STATIC_SHARED] = { "static_shared", ARGUMENT_UNSIGNED },
	[ATTR_DYNAMIC_SHARED] = { "dynamic_shared", ARGUMENT_UNSIGNED },
	[ATTR_QUEUE] = { "async", ARGUMENT_SIGNED },
	[ATTR_IMPLICIT] = { "implicit", ARGUMENT_FLAG },
	[ATTR_PREDICTED_TO_DEVICE] = { "predicted_to_device", ARGUMENT_UNSIGNED },
	[ATTR_PREDICTED_TO_HOST] = { "predicted_to_host", ARGUMENT_UNSIGNED },
	[ATTR_UNTIMED] = { "untimed", ARGUMENT_FLAG },
	[ATTR_REPEAT] = { "count", ARGUMENT_UNSIGNED },
};

static struct argument *add_text(struct argument *next, const char *name, const char *text)
{
	if (*text)
		*next++ = (struct argument){ name, ARGUMENT_TEXT, .text = text };
	return next;
}

static struct argument *add_number(struct argument *next, const char *name, uint64_t number)
{
	*next = (struct argument){ name, ARGUMENT_UNSIGNED, .number = number };
	return next + 1;
}

static struct argument *add_source(struct argument *next, const char *file, uint32_t line)
{
	if (!line)
		return next;
	return add_number(add_text(next, "file", file_name(file)), "line", line);
}

static struct argument *add_call_site(struct argument *next, const struct timeline *timeline,
                                      uint64_t context, bool name_routine)
{
	const struct trace *trace = timeline->trace;
	const struct context *site;

	if (context >= trace->contexts.count || timeline->frames.source[context] == TRACE_NONE)
		return next;
	site = &trace->contexts.items[timeline->frames.source[context]];
	if (name_routine)
		next = add_text(next, "routine", trace->regions.items[site->region].name);
	return add_source(next, site->file, site->line);
}

static struct argument *add_origin(struct argument *next, const struct timeline *timeline,
                                   const struct slice *slice)
{
	const struct region *region = &timeline->trace->regions.items[slice->region];
	enum timeline_kind kind = timeline->region_kinds[slice->region];

	if (attribute_has(&slice->attributes, ATTR_CAUSE))
		return add_call_site(next, timeline, slice->attributes.values[ATTR_CAUSE], true);
	if (kind == KIND_OPENACC && region->line)
		return add_source(next, region->file, region->line);
	/* Where every call is recorded, their sources would double the file. */
	if (slice->context == TRACE_NONE)
		return next;
	if (kind == KIND_ROUTINES)
		return add_source(add_text(next, "scope", region->scope), region->file,
		                  region->line);
	return add_call_site(next, timeline, slice->context, false);
}

static struct argument *add_attribute(struct argument *next, const struct trace *trace,
                                      enum attribute key, uint64_t value)
{
	static const char *const directions[] = {
		"",
		[DIRECTION_TO_DEVICE] = "to device",
		[DIRECTION_TO_HOST] = "to host",
		[DIRECTION_ON_DEVICE] = "on device",
		[DIRECTION_ON_HOST] = "on host",
	};
	static const char *const origins[] = {
		[COPY_USER_DATA] = "",
		[COPY_RUNTIME_ARGUMENTS] = "runtime arguments",
		[COPY_MIGRATION] = "migration",
	};

	if (key == ATTR_DIRECTION && value < COUNT_OF(directions))
		return add_text(next, "direction", directions[value]);
	if (key == ATTR_COPY_ORIGIN && value < COUNT_OF(origins))
		return add_text(next, "origin", origins[value]);
	if (key == ATTR_VARIABLE)
		return add_text(next, "variable", pool_text(&trace->strings, value));
	if (plain[key].name)
		*next++ = (struct argument){ plain[key].name, plain[key].type, .number = value };
	return next;
}

size_t slice_arguments(const struct timeline *timeline, const struct slice *slice,
                       struct argument arguments[ARGUMENTS_MAX])
{
	const struct attributes *attributes = &slice->attributes;
	struct argument *next = arguments;

	if (slice->region == CROWD_REGION(timeline)) {
		next = add_number(next, "count", slice->crowd.count);
		return add_number(next, "busy_ns", slice->crowd.busy) - arguments;
	}
	next = add_origin(next, timeline, slice);
	if (timeline->trace->regions.items[slice->region].role == REGION_HOST_COMPUTE)
		*next++ = (struct argument){ "on_host", ARGUMENT_FLAG, .number = true };
	for (uint64_t left = attributes->present; left; left &= left - 1) {
		enum attribute key = __builtin_ctzll(left);

		next = add_attribute(next, timeline->trace, key, attributes->values[key]);
	}
	return next - arguments;
}

const char *timeline_region_name(const struct timeline *timeline, uint32_t region)
{
	const char *name = region == CROWD_REGION(timeline)
	                           ? "[short GPU work]"
	                           : timeline->trace->regions.items[region].name;

	return *name ? name : "[unnamed]";
}
