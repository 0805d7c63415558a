/*
 * A program may use CUPTI itself, as PyTorch's profiler does. With the agent there first it would
 * be refused, or get the agent's records, so the calls by which a client begins are wrapped.
 */
#include "record/agent/modules.h"
#include "record/agent/real.h"
#include "record/sources/cuda/cuda.h"

/* None of them has more arguments. */
typedef int client_function(void *first, void *second, void *third, void *fourth);

/* CUPTI's calls of its own functions come here too. */
static bool is_same_library(const void *caller, const void *function)
{
	struct module module;

	return module_find((uintptr_t)caller, &module) && (uintptr_t)function >= module.start &&
	       (uintptr_t)function < module.end;
}

#define BEGINS_CLIENT(name)                                                                        \
	AGENT_EXPORT int name(void *first, void *second, void *third, void *fourth)                \
	{                                                                                          \
		const void *caller = __builtin_return_address(0);                                  \
		client_function *real = WRAPPED(caller);                                           \
		if (!is_same_library(caller, real))                                                \
			cuda_hand_over();                                                          \
		return real(first, second, third, fourth);                                         \
	}

BEGINS_CLIENT(cuptiSubscribe)
BEGINS_CLIENT(cuptiSubscribe_v2)
BEGINS_CLIENT(cuptiActivityEnable)
BEGINS_CLIENT(cuptiActivityRegisterCallbacks)
BEGINS_CLIENT(cuptiActivityRegisterTimestampCallback)
