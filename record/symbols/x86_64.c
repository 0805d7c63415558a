/* Reads x86-64 code, on any machine. */
#include "record/symbols/instruction_set.h"

#include <string.h>

enum {
	CALL = 0xe8,
	JUMP = 0xe9,
	SHORT_JUMP = 0xeb,
	INDIRECT = 0xff, /* followed by one of the next two */
	CALL_BY_SLOT = 0x15,
	JUMP_BY_SLOT = 0x25,
	BND_PREFIX = 0xf2,
	POP = 0x58,
	REX_B = 0x41,
	RESUME_STEPS_MAX = 8,
};

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define ADD_TO_RSP "\x48\x83\xc4"

static bool has_bytes(const struct image *image, uint64_t address, const char *bytes)
{
	const uint8_t *code = image_code(image, address, strlen(bytes));

	return code && !memcmp(code, bytes, strlen(bytes));
}

static int byte_at(const struct image *image, uint64_t address)
{
	const uint8_t *code = image_code(image, address, 1);

	return code ? *code : -1;
}

/* Where an instruction leads whose last operand, at `operand`, counts from its end. */
static uint64_t relative(const struct image *image, uint64_t operand, size_t size)
{
	const uint8_t *code = image_code(image, operand, size);
	int32_t distance;

	if (!code)
		return 0;
	if (size == 1)
		return operand + 1 + (int8_t)*code;
	memcpy(&distance, code, sizeof(distance));
	return operand + sizeof(distance) + distance;
}

static const char *import_of_stub(struct image *image, uint64_t stub)
{
	stub += has_bytes(image, stub, ENDBR64) ? strlen(ENDBR64) : 0;
	stub += byte_at(image, stub) == BND_PREFIX;
	if (byte_at(image, stub) != INDIRECT || byte_at(image, stub + 1) != JUMP_BY_SLOT)
		return NULL;
	return image_import_at(image, relative(image, stub + 2, sizeof(int32_t)));
}

static struct branch direct_branch(struct image *image, uint64_t address, int opcode)
{
	size_t size = opcode == SHORT_JUMP ? 1 : sizeof(int32_t);
	uint64_t target = relative(image, address + 1, size);
	const struct elf_symbol *function = image_function_at(image, target);
	struct branch branch = { .next = address + 1 + size, .returns = opcode == CALL };

	if (function && function->address == target) {
		branch.function = function;
		branch.symbol = function->name;
	} else {
		branch.symbol = import_of_stub(image, target);
	}
	return branch;
}

/* Bytes inside other instructions may look like a branch, but hardly like one to a function. */
static void find_branches(struct image *image, uint64_t low, uint64_t high, struct branches *found)
{
	const uint8_t *code = image_code(image, low, high - low);

	for (size_t i = 0; code && i + 1 < high - low; i++) {
		struct branch branch = { 0 };

		if (code[i] == CALL || code[i] == JUMP || code[i] == SHORT_JUMP) {
			branch = direct_branch(image, low + i, code[i]);
		} else if (code[i] == INDIRECT &&
		           (code[i + 1] == CALL_BY_SLOT || code[i + 1] == JUMP_BY_SLOT)) {
			branch.next = low + i + 2 + sizeof(int32_t);
			branch.symbol = image_import_at(
				image, relative(image, low + i + 2, sizeof(int32_t)));
			branch.returns = code[i + 1] == CALL_BY_SLOT;
		}
		if (branch.symbol && branch.next <= high)
			vec_push(&found->all, branch);
	}
}

static uint64_t resume_at(const struct image *image, uint64_t address)
{
	for (int step = 0; step < RESUME_STEPS_MAX; step++) {
		int opcode = byte_at(image, address);
		bool has_prefix = opcode == REX_B;

		if (opcode == JUMP || opcode == SHORT_JUMP)
			address =
				relative(image, address + 1, opcode == JUMP ? sizeof(int32_t) : 1);
		else if (has_bytes(image, address, ADD_TO_RSP))
			address += strlen(ADD_TO_RSP) + 1;
		else if ((byte_at(image, address + has_prefix) & ~7) == POP)
			address += has_prefix + 1;
		else
			break;
	}
	return address;
}

/* By `lea target(%rip), reg`, `mov $target, reg`, a call or a jump. */
static const struct elf_symbol *find_user(struct image *image, uint64_t target)
{
	const uint8_t *code;
	GElf_Shdr text;

	if (!image_section(image, ".text", &text, &code))
		return NULL;
	for (size_t i = 2; i + sizeof(int32_t) <= text.sh_size; i++) {
		uint64_t next = text.sh_addr + i + sizeof(int32_t);
		int32_t operand;

		memcpy(&operand, code + i, sizeof(operand));
		if ((next + operand == target && code[i - 2] == 0x8d &&
		     (code[i - 1] & 0xc7) == 5) ||
		    (next + operand == target && (code[i - 1] == 0xe8 || code[i - 1] == 0xe9)) ||
		    ((uint64_t)operand == target && (code[i - 1] & 0xf8) == 0xb8))
			return image_function_at(image, next - 1);
	}
	return NULL;
}

const struct instruction_set x86_64_instructions = { EM_X86_64, find_branches, resume_at,
	                                             find_user };
