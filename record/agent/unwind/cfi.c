#include "record/agent/unwind/cfi.h"

#include <dwarf.h>
#include <string.h>

#include "record/agent/unwind/expression.h"
#include "record/agent/unwind/machine.h"

enum { REMEMBERED_MAX = 8 };

/* AArch64's instructions that say whether the return address is signed. A walk strips it anyhow. */
enum { CFA_NEGATE_SIGNED_WITH_PC = 0x2c, CFA_NEGATE_SIGNED = 0x2d };

/* A common information entry. */
struct common {
	uint64_t code_scale;
	int64_t data_scale;
	uint8_t pointer_encoding;
	bool has_augmentation, is_signal_frame;
	struct cursor instructions;
};

struct row {
	struct frame_rule rule;
	bool outermost;
};

struct interpreter {
	const struct common *common;
	uintptr_t location, pc;
	struct row row, initial, remembered[REMEMBERED_MAX];
	unsigned remembered_count;
};

/* The value as stored; nothing here needs it relocated. */
static uint64_t read_encoded(struct cursor *cursor, uint8_t encoding)
{
	switch (encoding & 0x07) {
	case DW_EH_PE_uleb128:
		return read_unsigned(cursor);
	case DW_EH_PE_udata2:
		return read_fixed(cursor, 2);
	case DW_EH_PE_udata4:
		return read_fixed(cursor, 4);
	default:
		return read_fixed(cursor, 8);
	}
}

static struct cursor read_block(struct cursor *cursor)
{
	uint64_t size = read_unsigned(cursor);

	cursor->at += size;
	return (struct cursor){ cursor->at - size, cursor->at };
}

static struct cursor open_entry(const uint8_t *entry)
{
	struct cursor cursor = { entry, entry };
	uint32_t length = read_fixed(&cursor, 4);

	cursor.end = cursor.at + length;
	return cursor;
}

static void read_augmentation(struct cursor data, const char *letters, struct common *common)
{
	for (; *letters; letters++) {
		if (*letters == 'R')
			common->pointer_encoding = *data.at++;
		else if (*letters == 'P')
			read_encoded(&data, read_fixed(&data, 1));
		else if (*letters == 'L')
			data.at++;
		else if (*letters == 'S')
			common->is_signal_frame = true;
	}
}

static bool read_common(const uint8_t *entry, struct common *common)
{
	struct cursor cursor = open_entry(entry);
	const char *letters = (const char *)cursor.at + 5; /* after the id and the version */

	cursor.at = (const uint8_t *)letters + strlen(letters) + 1;
	*common = (struct common){ .has_augmentation = *letters == 'z' };
	common->code_scale = read_unsigned(&cursor);
	common->data_scale = read_signed(&cursor);
	if (read_unsigned(&cursor) != MACHINE_RETURN_COLUMN ||
	    (*letters && !common->has_augmentation))
		return false;
	if (common->has_augmentation)
		read_augmentation(read_block(&cursor), letters + 1, common);
	common->instructions = cursor;
	return true;
}

/* The description entry of the last function that starts at or before pc. */
static const uint8_t *search_index(const uint8_t *index, uintptr_t pc, uintptr_t *function)
{
	struct cursor cursor = { index + 4, NULL };
	const int32_t(*table)[2];
	size_t low = 0, high;

	if (index[0] != 1 || index[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return NULL;
	read_encoded(&cursor, index[1]);
	high = read_encoded(&cursor, index[2]);
	table = (const void *)cursor.at;
	while (low < high) {
		size_t middle = (low + high) / 2;

		if ((uintptr_t)index + table[middle][0] <= pc)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return NULL;
	*function = (uintptr_t)index + table[low - 1][0];
	return index + table[low - 1][1];
}

static void set_cfa_register(struct frame_rule *rule, uint64_t number)
{
	rule->kind = number == MACHINE_SP       ? FRAME_FROM_SP
	             : number == MACHINE_FP     ? FRAME_FROM_FP
	             : number == MACHINE_ANCHOR ? FRAME_FROM_ANCHOR
	                                        : FRAME_UNKNOWN;
}

/* For a realigned stack, for a frame that holds scalable vectors, and for the linkage table. */
static void set_cfa_expression(struct frame_rule *rule, struct cursor expression, uintptr_t pc)
{
	struct sum sum;

	rule->kind = FRAME_UNKNOWN;
	if (expression_reduce(expression, &sum)) {
		rule->cfa_offset = sum.offset;
		if (!sum.is_stored)
			set_cfa_register(rule, sum.base);
		else if (sum.base == MACHINE_FP)
			rule->kind = FRAME_STORED_AT_FP;
	} else if (*expression.at++ == DW_OP_breg0 + MACHINE_SP) {
		read_signed(&expression);
		if (*expression.at == DW_OP_breg0 + MACHINE_RETURN_COLUMN) {
			rule->kind = FRAME_FROM_SP;
			rule->cfa_offset = machine_plt_frame_size(pc);
		}
	}
}

/* NULL for a register that no walk needs. */
static struct saved_register *saved_in(struct row *row, uint64_t number)
{
	return number == MACHINE_FP              ? &row->rule.fp
	       : number == MACHINE_ANCHOR        ? &row->rule.anchor
	       : number == MACHINE_RETURN_COLUMN ? &row->rule.return_address
	                                         : NULL;
}

static void set_saved(struct row *row, uint64_t number, enum saved_place place, int64_t offset)
{
	struct saved_register *saved = saved_in(row, number);

	if (!saved)
		return;
	*saved = (struct saved_register){ offset, place };
	if (saved->offset != offset)
		saved->place = SAVED_NOWHERE;
}

static void set_saved_by_expression(struct row *row, uint64_t number, struct cursor expression)
{
	enum saved_place place = SAVED_NOWHERE;
	struct sum sum = { 0 };

	if (saved_in(row, number) && expression_reduce(expression, &sum) && !sum.is_stored) {
		if (sum.base == MACHINE_SP && row->rule.kind == FRAME_FROM_SP)
			sum = (struct sum){ BASE_CFA, sum.offset - row->rule.cfa_offset, false };
		if (sum.base == BASE_CFA || sum.base == MACHINE_FP)
			place = sum.base == BASE_CFA ? SAVED_AT_CFA : SAVED_AT_FP;
	}
	set_saved(row, number, place, sum.offset);
}

/* The instructions whose first operand is the register that they describe. */
static bool describe_register(struct interpreter *state, uint8_t code, uint64_t number,
                              struct cursor *cursor)
{
	struct row *row = &state->row;
	int64_t scale = state->common->data_scale;

	switch (code) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		set_saved(row, number, SAVED_AT_CFA,
		          scale * (int64_t)read_varying(cursor, code == DW_CFA_offset_extended_sf));
		return true;
	case DW_CFA_restore_extended:
		if (saved_in(row, number))
			*saved_in(row, number) = *saved_in(&state->initial, number);
		return true;
	case DW_CFA_undefined:
		row->outermost |= number == MACHINE_RETURN_COLUMN;
		set_saved(row, number, SAVED_NOWHERE, 0);
		return true;
	case DW_CFA_same_value:
		set_saved(row, number, SAVED_UNCHANGED, 0);
		return true;
	case DW_CFA_expression:
		set_saved_by_expression(row, number, read_block(cursor));
		return true;
	case DW_CFA_val_expression:
		read_block(cursor);
		set_saved(row, number, SAVED_NOWHERE, 0);
		return true;
	case DW_CFA_register:
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		read_unsigned(cursor);
		set_saved(row, number, SAVED_NOWHERE, 0);
		return true;
	default:
		return false;
	}
}

static bool execute_extended(struct interpreter *state, uint8_t code, struct cursor *cursor)
{
	struct frame_rule *rule = &state->row.rule;

	switch (code) {
	case DW_CFA_nop:
	case CFA_NEGATE_SIGNED:
	case CFA_NEGATE_SIGNED_WITH_PC:
		return true;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		state->location += state->common->code_scale *
		                   read_fixed(cursor, 1U << (code - DW_CFA_advance_loc1));
		return true;
	case DW_CFA_def_cfa:
		set_cfa_register(rule, read_unsigned(cursor));
		/* fall through */
	case DW_CFA_def_cfa_offset:
		rule->cfa_offset = read_unsigned(cursor);
		return true;
	case DW_CFA_def_cfa_sf:
		set_cfa_register(rule, read_unsigned(cursor));
		/* fall through */
	case DW_CFA_def_cfa_offset_sf:
		rule->cfa_offset = read_signed(cursor) * state->common->data_scale;
		return true;
	case DW_CFA_def_cfa_register:
		set_cfa_register(rule, read_unsigned(cursor));
		return true;
	case DW_CFA_def_cfa_expression:
		set_cfa_expression(rule, read_block(cursor), state->pc);
		return true;
	case DW_CFA_remember_state:
		if (state->remembered_count == REMEMBERED_MAX)
			return false;
		state->remembered[state->remembered_count++] = state->row;
		return true;
	case DW_CFA_restore_state:
		if (!state->remembered_count)
			return false;
		state->row = state->remembered[--state->remembered_count];
		return true;
	case DW_CFA_GNU_args_size:
		read_unsigned(cursor);
		return true;
	default:
		return describe_register(state, code, read_unsigned(cursor), cursor);
	}
}

/* Runs the instructions as far as the pc. False on one that it does not know. */
static bool execute(struct interpreter *state, struct cursor cursor)
{
	bool understood = true;

	while (understood && cursor.at < cursor.end && state->location <= state->pc) {
		uint8_t code = *cursor.at++, operand = code & 0x3f;

		if (code - operand == DW_CFA_advance_loc)
			state->location += operand * state->common->code_scale;
		else if (code - operand == DW_CFA_offset)
			describe_register(state, DW_CFA_offset_extended, operand, &cursor);
		else if (code - operand == DW_CFA_restore)
			describe_register(state, DW_CFA_restore_extended, operand, &cursor);
		else
			understood = execute_extended(state, code, &cursor);
	}
	return understood;
}

/* Leaves the cursor at the function's augmentation data. */
static bool find_description(const void *index, uintptr_t pc, struct code_range *function,
                             struct common *common, struct cursor *cursor)
{
	const uint8_t *entry = index ? search_index(index, pc, &function->start) : NULL;

	if (!entry)
		return false;
	*cursor = open_entry(entry);
	if (!read_common(entry + 4 - read_fixed(cursor, 4), common))
		return false;
	read_encoded(cursor, common->pointer_encoding);
	function->end = function->start + read_encoded(cursor, common->pointer_encoding);
	return pc < function->end;
}

bool cfi_function(const void *index, uintptr_t pc, struct code_range *function)
{
	struct common common;
	struct cursor cursor;

	return find_description(index, pc, function, &common, &cursor);
}

/*
 * A return address lies within its frame. glibc's lazy binding on AArch64 leaves out of its frame
 * the words that the linkage table has pushed, and with them that address.
 */
static void enclose_return_address(struct frame_rule *rule)
{
	struct saved_register *saved[] = { &rule->fp, &rule->anchor, &rule->return_address };
	int32_t missing = (rule->return_address.offset | (MACHINE_STACK_ALIGNMENT - 1)) + 1;

	if (rule->kind != FRAME_FROM_SP || rule->return_address.place != SAVED_AT_CFA ||
	    missing <= 0)
		return;
	rule->cfa_offset += missing;
	for (size_t i = 0; i < sizeof(saved) / sizeof(*saved); i++)
		if (saved[i]->place == SAVED_AT_CFA)
			saved[i]->offset -= missing;
}

struct frame_rule cfi_rule(const void *index, uintptr_t pc)
{
	const struct frame_rule unknown = { .kind = FRAME_UNKNOWN };
	struct common common;
	struct interpreter state = { .common = &common, .pc = pc };
	struct code_range function;
	struct cursor cursor;

	if (!find_description(index, pc, &function, &common, &cursor))
		return unknown;
	if (common.is_signal_frame)
		return (struct frame_rule){ .kind = FRAME_SIGNAL };
	if (common.has_augmentation)
		read_block(&cursor);
	state.location = function.start;
	if (!execute(&state, common.instructions))
		return unknown;
	state.initial = state.row;
	if (!execute(&state, cursor))
		return unknown;
	if (state.row.outermost)
		state.row.rule.kind = FRAME_OUTERMOST;
	else if (state.row.rule.return_address.place == SAVED_NOWHERE)
		return unknown;
	enclose_return_address(&state.row.rule);
	return state.row.rule;
}
