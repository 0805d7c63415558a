/* Checks a supposed return address against the code before it. Signal-safe. */
#include "record/agent/modules.h"
#include "record/agent/unwind/cfi.h"
#include "record/agent/unwind/machine.h"
#include "record/agent/walk.h"

enum { JUMPS_FOLLOWED = 2 };

/* Only bytes that have unwind information are known to be readable code. */
static bool find_code(uintptr_t pc, struct module *module, struct code_range *function)
{
	return module_find(pc, module) && cfi_function(module->frame_index, pc, function);
}

enum call_match caller_match(uintptr_t return_address, uintptr_t callee_pc)
{
	struct code_range caller, callee, called;
	struct module module;
	uintptr_t target;

	if (!find_code(return_address - 1, &module, &caller) ||
	    !machine_call_before(return_address, caller.start, &target))
		return CALL_IMPOSSIBLE;
	if (!target)
		return CALL_POSSIBLE;
	/* A callee without unwind information matches any target that has none either. */
	if (!find_code(callee_pc, &module, &callee))
		callee.start = 0;
	for (int jumps = 0; jumps < JUMPS_FOLLOWED; jumps++) {
		uintptr_t slot;

		if (!find_code(target, &module, &called))
			return callee.start ? CALL_IMPOSSIBLE : CALL_POSSIBLE;
		slot = machine_linkage_slot(target, called.end);

		if (called.start == callee.start)
			return CALL_CERTAIN;
		if (module_is_agent(&module))
			return CALL_POSSIBLE;
		if (slot < module.start || slot >= module.end)
			return machine_jumps_to(called.start, called.end, callee.start)
			               ? CALL_CERTAIN
			               : CALL_IMPOSSIBLE;
		target = *(const uintptr_t *)slot;
	}
	return CALL_IMPOSSIBLE;
}
