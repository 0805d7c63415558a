/*
 * Decodes the few AArch64 instructions that calls are made of. The agent reads them from memory and
 * the finaliser from files, on any machine. Signal-safe.
 */
#ifndef ACCPROF_COMMON_AARCH64_CODE_H
#define ACCPROF_COMMON_AARCH64_CODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define AARCH64_SYSTEM_CALL UINT32_C(0xd4000001) /* svc #0 */
#define AARCH64_BTI_C UINT32_C(0xd503245f)

/* A linkage table entry has told its slot within so many instructions. */
enum { AARCH64_LINKAGE_LENGTH = 3 };

static inline int64_t aarch64_signed_field(uint32_t code, int low, int width)
{
	int64_t field = code >> low & ((1U << width) - 1), sign = INT64_C(1) << (width - 1);

	return (field ^ sign) - sign;
}

/* The register that an instruction sets, and the one that it takes an address from. */
static inline unsigned aarch64_result(uint32_t code)
{
	return code & 31;
}

static inline unsigned aarch64_base(uint32_t code)
{
	return code >> 5 & 31;
}

/* `bl` and `b`, and where either goes. */
static inline bool aarch64_is_call(uint32_t code)
{
	return code >> 26 == 0x25;
}

static inline bool aarch64_is_jump(uint32_t code)
{
	return code >> 26 == 0x05;
}

static inline uint64_t aarch64_target(uint32_t code, uint64_t address)
{
	return address + 4 * aarch64_signed_field(code, 0, 26);
}

/* `blr` and `br`, with or without authentication. They go to the address in their base register. */
static inline bool aarch64_is_indirect_call(uint32_t code)
{
	return (code & 0xfefff000) == 0xd63f0000;
}

static inline bool aarch64_is_indirect_jump(uint32_t code)
{
	return (code & 0xfefff000) == 0xd61f0000;
}

/* `adrp`, which gives an address without its low 12 bits, or `adr`, which gives all of it. */
static inline bool aarch64_takes_address(uint32_t code)
{
	return (code & 0x1f000000) == 0x10000000;
}

static inline bool aarch64_takes_whole_address(uint32_t code)
{
	return aarch64_takes_address(code) && !(code >> 31);
}

static inline uint64_t aarch64_address_taken(uint32_t code, uint64_t address)
{
	int64_t distance = 4 * aarch64_signed_field(code, 5, 19) + (code >> 29 & 3);

	return code >> 31 ? (address & ~UINT64_C(0xfff)) + 4096 * distance : address + distance;
}

/* `add` and `ldr` of 64 bits with a constant, which supplies those low bits. */
static inline bool aarch64_is_add(uint32_t code)
{
	return (code & 0xffc00000) == 0x91000000;
}

static inline bool aarch64_is_load(uint32_t code)
{
	return (code & 0xffc00000) == 0xf9400000;
}

static inline uint64_t aarch64_low_bits(uint32_t code)
{
	return (uint64_t)(code >> 10 & 0xfff) * (aarch64_is_load(code) ? 8 : 1);
}

/* Any load or store, SVE's too. */
static inline bool aarch64_accesses_memory(uint32_t code)
{
	return (code & 0x0a000000) == 0x08000000 || (code & 0x9e000000) == 0x84000000;
}

/*
 * The address of the pointer through which a linkage table entry jumps, or 0 if the code is none.
 * An entry starts with `adrp x16` and then loads from there. The agent's stubs add instead.
 */
static inline uint64_t aarch64_linkage_slot(const uint32_t code[AARCH64_LINKAGE_LENGTH],
                                            uint64_t address)
{
	size_t first = code[0] == AARCH64_BTI_C;
	uint32_t page = code[first], rest = code[first + 1];

	if (!aarch64_takes_address(page) || aarch64_result(page) != 16 ||
	    aarch64_base(rest) != 16 || !(aarch64_is_load(rest) || aarch64_is_add(rest)))
		return 0;
	return aarch64_address_taken(page, address + 4 * first) + aarch64_low_bits(rest);
}

#endif
