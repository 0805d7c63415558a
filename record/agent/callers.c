#include "record/agent/callers.h"

#include "record/agent/modules.h"
#include "record/agent/unwind/machine.h"

/* A linkage table, and a stub of the agent's. */
enum { JUMPS_FOLLOWED = 2 };

enum { LINKAGE_ENTRY_MAX = 24 }; /* bytes */

/* A function with unwind information, which is thus known to be readable code. */
static bool find_code(uintptr_t pc, struct module *module, struct code_range *function)
{
	return module_find(pc, module) && cfi_function(module->frame_index, pc, function);
}

/* `target` is where the call goes, or 0 if through a pointer. */
static bool find_call(uintptr_t return_address, uintptr_t *target)
{
	struct code_range caller;
	struct module module;

	return find_code(return_address - 1, &module, &caller) &&
	       machine_call_before(return_address, caller.start, target);
}

/* Where a linkage table entry leads, or 0 if `entry` is none. Not every linker describes them. */
static uintptr_t follow_linkage(uintptr_t entry)
{
	struct code_range code;
	struct module module;
	uintptr_t slot;

	if (!module_find(entry, &module) || !module_code_at(&module, entry, &code))
		return 0;
	slot = machine_linkage_slot(entry, code.end);
	return slot >= module.start && slot < module.end ? *(const uintptr_t *)slot : 0;
}

static uintptr_t past_linkage(uintptr_t target)
{
	uintptr_t next;

	for (int jumps = 0; jumps < JUMPS_FOLLOWED && (next = follow_linkage(target)); jumps++)
		target = next;
	return target;
}

enum call_match caller_match(uintptr_t return_address, uintptr_t callee_pc)
{
	struct code_range callee, called;
	struct module module;
	uintptr_t target, next;

	if (!find_call(return_address, &target))
		return CALL_IMPOSSIBLE;
	if (!target)
		return CALL_POSSIBLE;
	if (!find_code(callee_pc, &module, &callee))
		callee = (struct code_range){ 0 };
	for (int jumps = 0; jumps <= JUMPS_FOLLOWED; jumps++, target = next) {
		bool is_described = find_code(target, &module, &called);

		if (is_described && called.start == callee.start)
			return CALL_CERTAIN;
		if (is_described && module_is_agent(&module))
			return CALL_POSSIBLE;
		if (!is_described && callee_pc - target < LINKAGE_ENTRY_MAX)
			return CALL_POSSIBLE;
		if ((next = follow_linkage(target)))
			continue;
		/* A callee without unwind information matches any target that has none either. */
		if (!is_described)
			return callee.start ? CALL_IMPOSSIBLE : CALL_POSSIBLE;
		return machine_jumps_to(called.start, called.end, callee.start) ? CALL_CERTAIN
		                                                                : CALL_IMPOSSIBLE;
	}
	return CALL_IMPOSSIBLE;
}

bool caller_exists(uintptr_t return_address)
{
	uintptr_t target;

	return find_call(return_address, &target);
}

bool caller_callee(uintptr_t return_address, struct code_range *callee)
{
	struct module module;
	uintptr_t target;

	return find_call(return_address, &target) && target &&
	       find_code(past_linkage(target), &module, callee);
}
