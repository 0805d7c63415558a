/* Reads AArch64 code, on any machine. */
#include "record/symbols/instruction_set.h"

#include <string.h>

#include "record/common/aarch64_code.h"

enum { SIZE = sizeof(uint32_t), REGISTERS = 32, RESUME_STEPS_MAX = 8 };

/* What `adrp` and the instruction that completes it have put into the registers. */
struct addresses {
	bool is_held[REGISTERS];
	uint64_t held[REGISTERS];
	uint64_t loaded_from[REGISTERS]; /* 0 if it was not loaded */
};

static uint32_t instruction_in(const uint8_t *bytes)
{
	uint32_t code;

	memcpy(&code, bytes, SIZE);
	return code;
}

/* Follows only the instructions that build addresses, so a result is a likely one. */
static void follow(struct addresses *addresses, uint32_t code, uint64_t address)
{
	unsigned base = aarch64_base(code), result = aarch64_result(code);
	uint64_t sum = addresses->held[base] + aarch64_low_bits(code);
	bool has_base = addresses->is_held[base];

	if (aarch64_takes_address(code))
		sum = aarch64_address_taken(code, address);
	else if (!aarch64_is_add(code) && !aarch64_is_load(code))
		return;
	addresses->held[result] = sum;
	addresses->is_held[result] =
		aarch64_takes_address(code) || (aarch64_is_add(code) && has_base);
	addresses->loaded_from[result] = aarch64_is_load(code) && has_base ? sum : 0;
}

static const char *import_of_stub(struct image *image, uint64_t stub)
{
	uint32_t code[AARCH64_LINKAGE_LENGTH];
	const uint8_t *bytes = image_code(image, stub, sizeof(code));

	if (!bytes)
		return NULL;
	memcpy(code, bytes, sizeof(code));
	return image_import_at(image, aarch64_linkage_slot(code, stub));
}

static struct branch direct_branch(struct image *image, uint64_t target)
{
	const struct elf_symbol *function = image_function_at(image, target);

	if (function && function->address == target)
		return (struct branch){ .symbol = function->name, .function = function };
	return (struct branch){ .symbol = import_of_stub(image, target) };
}

/* With -fno-plt, a call loads the function's address from its slot. */
static void find_branches(struct image *image, uint64_t low, uint64_t high, struct branches *found)
{
	const uint8_t *bytes = image_code(image, low, high - low);
	struct addresses addresses = { 0 };

	for (uint64_t at = low; bytes && at + SIZE <= high; at += SIZE) {
		uint32_t code = instruction_in(bytes + (at - low));
		struct branch branch = { 0 };

		follow(&addresses, code, at);
		if (aarch64_is_call(code) || aarch64_is_jump(code))
			branch = direct_branch(image, aarch64_target(code, at));
		else if (aarch64_is_indirect_call(code) || aarch64_is_indirect_jump(code))
			branch.symbol =
				image_import_at(image, addresses.loaded_from[aarch64_base(code)]);
		branch.next = at + SIZE;
		branch.returns = aarch64_is_call(code) || aarch64_is_indirect_call(code);
		if (branch.symbol)
			vec_push(&found->all, branch);
	}
}

/* Arguments have their room in the frame, so none is taken off the stack. */
static uint64_t resume_at(const struct image *image, uint64_t address)
{
	for (int step = 0; step < RESUME_STEPS_MAX; step++) {
		const uint8_t *bytes = image_code(image, address, SIZE);

		if (!bytes || !aarch64_is_jump(instruction_in(bytes)))
			break;
		address = aarch64_target(instruction_in(bytes), address);
	}
	return address;
}

/* By `adrp` and `add`, by `adr`, a call or a jump. */
static const struct elf_symbol *find_user(struct image *image, uint64_t target)
{
	struct addresses addresses = { 0 };
	const uint8_t *bytes;
	GElf_Shdr text;

	if (!image_section(image, ".text", &text, &bytes))
		return NULL;
	for (uint64_t i = 0; i + SIZE <= text.sh_size; i += SIZE) {
		uint32_t code = instruction_in(bytes + i);
		uint64_t at = text.sh_addr + i, named = 0;

		follow(&addresses, code, at);
		if (aarch64_is_call(code) || aarch64_is_jump(code))
			named = aarch64_target(code, at);
		else if ((aarch64_is_add(code) || aarch64_takes_whole_address(code)) &&
		         addresses.is_held[aarch64_result(code)])
			named = addresses.held[aarch64_result(code)];
		if (named == target)
			return image_function_at(image, at);
	}
	return NULL;
}

const struct instruction_set aarch64_instructions = { EM_AARCH64, find_branches, resume_at,
	                                              find_user };
