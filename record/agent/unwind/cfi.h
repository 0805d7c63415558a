/* Reads .eh_frame: how to get from a function's frame to its caller's. Signal-safe. */
#ifndef ACCPROF_AGENT_CFI_H
#define ACCPROF_AGENT_CFI_H

#include <stdbool.h>
#include <stdint.h>

/* Where the canonical frame address (CFA), the caller's stack pointer, is. */
enum frame_kind {
	FRAME_UNKNOWN,
	FRAME_FROM_SP,      /* sp + cfa_offset */
	FRAME_FROM_FP,      /* fp + cfa_offset */
	FRAME_STORED_AT_FP, /* in the word at fp + cfa_offset: the stack was realigned */
	FRAME_FROM_ANCHOR,  /* MACHINE_ANCHOR + cfa_offset: likewise */
	FRAME_SIGNAL,
	FRAME_OUTERMOST,
};

enum saved_place { SAVED_UNCHANGED, SAVED_AT_CFA, SAVED_AT_FP, SAVED_NOWHERE };

/* Where the caller's value of a register is. */
struct saved_register {
	int32_t offset : 30;
	uint32_t place : 2; /* enum saved_place */
};

struct frame_rule {
	int32_t cfa_offset;
	uint8_t kind; /* enum frame_kind */
	struct saved_register fp, anchor;
	struct saved_register return_address; /* if unchanged, it is in the link register */
};

/* `index` is the module's .eh_frame_hdr, or NULL. */
struct frame_rule cfi_rule(const void *index, uintptr_t pc);

struct code_range {
	uintptr_t start, end;
};

bool cfi_function(const void *index, uintptr_t pc, struct code_range *function);

#endif
