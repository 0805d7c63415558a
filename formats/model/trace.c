#include "formats/model/trace.h"

#include <stdarg.h>
#include <stdio.h>

struct trace *trace_new(void)
{
	struct trace *trace = mem_zeroed(1, sizeof(*trace));

	trace->program = trace->command = trace->creator = trace_text(trace, "");
	trace->complete = true;
	for (int i = 0; i < MEASURE_COUNT; i++)
		trace->measures[i].reason = trace_text(trace, "");
	return trace;
}

void trace_free(struct trace *trace)
{
	if (!trace)
		return;
	vec_each (communicator, &trace->communicators) {
		vec_free(&communicator->members);
		vec_free(&communicator->remote_members);
	}
	vec_free(&trace->warnings);
	vec_free(&trace->facts);
	vec_free(&trace->regions);
	vec_free(&trace->contexts);
	vec_free(&trace->processes);
	vec_free(&trace->locations);
	vec_free(&trace->devices);
	vec_free(&trace->communicators);
	vec_free(&trace->metrics);
	vec_free(&trace->sources);
	pool_free(&trace->strings);
	free(trace);
}

bool trace_has_role(const struct trace *trace, enum region_role role)
{
	vec_each (region, &trace->regions)
		if (region->role == role)
			return true;
	return false;
}

const char *trace_text(struct trace *trace, const char *text)
{
	return pool_intern(&trace->strings, text ? text : "");
}

static bool is_remote(const struct communicator *communicator, uint32_t rank)
{
	vec_each (member, &communicator->remote_members)
		if (*member == rank)
			return true;
	return false;
}

uint32_t trace_peer_rank(const struct trace *trace, const struct message *message, uint32_t own)
{
	const struct communicator *communicator;
	uint32_t peer = message->peer;

	if (message->communicator >= trace->communicators.count || peer == MESSAGE_NO_PEER)
		return TRACE_NONE;
	communicator = &trace->communicators.items[message->communicator];
	if (communicator->self)
		return own;
	if (communicator->remote_members.count && !is_remote(communicator, own))
		return peer < communicator->remote_members.count
		               ? communicator->remote_members.items[peer]
		               : TRACE_NONE;
	return peer < communicator->members.count ? communicator->members.items[peer] : TRACE_NONE;
}

void trace_set_fact(struct trace *trace, const char *key, const char *format, ...)
{
	char value[1024];
	struct fact fact;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(value, sizeof(value), format, arguments);
	va_end(arguments);
	fact = (struct fact){ trace_text(trace, key), trace_text(trace, value) };
	vec_each (known, &trace->facts) {
		if (known->key == fact.key) {
			*known = fact;
			return;
		}
	}
	vec_push(&trace->facts, fact);
}

void trace_warn(struct trace *trace, const char *format, ...)
{
	char buffer[1024];
	const char *sentence;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(buffer, sizeof(buffer), format, arguments);
	va_end(arguments);
	sentence = trace_text(trace, buffer);
	vec_each (known, &trace->warnings)
		if (*known == sentence)
			return;
	vec_push(&trace->warnings, sentence);
}
