/*
 * A program may use CUPTI itself, as PyTorch's profiler does. With the agent there first it would
 * be refused, or get the agent's records, so the calls by which a client begins are wrapped.
 */
#include "record/agent/modules.h"
#include "record/agent/real.h"
#include "record/sources/cuda/cuda.h"
#include "record/sources/cuda/monitor.h"

/* None of them has more arguments. */
typedef int client_function(void *first, void *second, void *third, void *fourth);

/* CUPTI's calls of its own functions come here too. */
static bool is_same_library(const void *caller, const void *function)
{
	struct module module;

	return module_find((uintptr_t)caller, &module) && (uintptr_t)function >= module.start &&
	       (uintptr_t)function < module.end;
}

#define BEGINS_CLIENT(name, hand_over)                                                             \
	AGENT_EXPORT int name(void *first, void *second, void *third, void *fourth)                \
	{                                                                                          \
		const void *caller = __builtin_return_address(0);                                  \
		client_function *real = WRAPPED(caller);                                           \
		if (!is_same_library(caller, real))                                                \
			hand_over();                                                               \
		return real(first, second, third, fourth);                                         \
	}

BEGINS_CLIENT(cuptiSubscribe, cuda_hand_over)
BEGINS_CLIENT(cuptiSubscribe_v2, cuda_hand_over)
BEGINS_CLIENT(cuptiActivityEnable, cuda_hand_over)
BEGINS_CLIENT(cuptiActivityRegisterCallbacks, cuda_hand_over)
BEGINS_CLIENT(cuptiActivityRegisterTimestampCallback, cuda_hand_over)
BEGINS_CLIENT(cuptiProfilerInitialize, monitor_hand_over)
BEGINS_CLIENT(cuptiPCSamplingEnable, monitor_hand_over)
