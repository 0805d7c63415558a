#include "record/agent/unwind/expression.h"

#include <dwarf.h>

#include "record/agent/unwind/machine.h"

enum { DEPTH_MAX = 4 };

static struct sum constant(int64_t value)
{
	return (struct sum){ BASE_NONE, value, false };
}

static struct sum register_plus(uint64_t number, int64_t offset)
{
	int64_t value;

	if (machine_constant_register(number, &value))
		return constant(value + offset);
	return (struct sum){ (int64_t)number, offset, false };
}

/* False if the operation is not one that pushes a value. */
static bool read_value(uint8_t code, struct cursor *cursor, struct sum *value)
{
	if (code >= DW_OP_lit0 && code <= DW_OP_lit31) {
		*value = constant(code - DW_OP_lit0);
	} else if (code >= DW_OP_const1u && code <= DW_OP_const4s) {
		size_t size = 1U << (code - DW_OP_const1u) / 2;
		int64_t sign = (code - DW_OP_const1u) % 2 ? INT64_C(1) << (8 * size - 1) : 0;

		*value = constant(((int64_t)read_fixed(cursor, size) ^ sign) - sign);
	} else if (code == DW_OP_constu || code == DW_OP_consts) {
		*value = constant(read_varying(cursor, code == DW_OP_consts));
	} else if ((code >= DW_OP_breg0 && code <= DW_OP_breg31) || code == DW_OP_bregx) {
		uint64_t number =
			code == DW_OP_bregx ? read_unsigned(cursor) : (uint64_t)code - DW_OP_breg0;

		*value = register_plus(number, read_signed(cursor));
	} else {
		return false;
	}
	return true;
}

static bool combine(uint8_t code, struct sum *left, struct sum right)
{
	if (code == DW_OP_plus && left->base == BASE_NONE)
		left->base = right.base;
	else if (right.base != BASE_NONE)
		return false;
	if (code == DW_OP_plus)
		left->offset += right.offset;
	else if (code == DW_OP_minus)
		left->offset -= right.offset;
	else if (code == DW_OP_mul && left->base == BASE_NONE)
		left->offset *= right.offset;
	else
		return false;
	return true;
}

bool expression_reduce(struct cursor expression, struct sum *result)
{
	struct sum stack[DEPTH_MAX] = { { BASE_CFA, 0, false } }, *top = stack, value;

	while (expression.at < expression.end && !top->is_stored) {
		uint8_t code = *expression.at++;

		if (read_value(code, &expression, &value)) {
			if (top == &stack[DEPTH_MAX - 1])
				return false;
			*++top = value;
		} else if (code == DW_OP_plus_uconst) {
			top->offset += (int64_t)read_unsigned(&expression);
		} else if (code == DW_OP_deref) {
			top->is_stored = true;
		} else if (top > stack && combine(code, top - 1, *top)) {
			top--;
		} else {
			return false;
		}
	}
	*result = *top;
	return expression.at == expression.end;
}
