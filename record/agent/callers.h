/* Checks a supposed return address against the code before it. Signal-safe. */
#ifndef ACCPROF_AGENT_CALLERS_H
#define ACCPROF_AGENT_CALLERS_H

#include "record/agent/unwind/cfi.h"

enum call_match {
	CALL_IMPOSSIBLE, /* no call precedes it, or the call goes elsewhere */
	CALL_POSSIBLE,   /* through a pointer */
	CALL_CERTAIN,
};

/* Could the function that holds `callee_pc` return to `return_address`? */
enum call_match caller_match(uintptr_t return_address, uintptr_t callee_pc);

/* Whether a call precedes the address, wherever that goes. */
bool caller_exists(uintptr_t return_address);

/* The function that the call before the address names, past any linkage table. False if none. */
bool caller_callee(uintptr_t return_address, struct code_range *callee);

#endif
