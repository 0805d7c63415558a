/* libdw passes over the sums, so this reads the head of each line table: DWARF 5, section 6.2.4. */
#include "record/symbols/source_sums.h"

#include <dwarf.h>
#include <string.h>

#include "formats/base/md5.h"
#include "record/symbols/module.h"
#include "record/symbols/positions.h"

enum { FIELDS_MAX = 8, DWARF_64_MARK = UINT32_MAX, BYTES_BEFORE_OPCODE_BASE = 5 };

/* After anything unexpected, `at` is NULL and every number is 0. */
struct cursor {
	const uint8_t *at, *end;
	size_t offset_size;
};

/* How the entries of a table of directories or files are laid out. */
struct entry_format {
	size_t count;
	uint64_t contents[FIELDS_MAX], forms[FIELDS_MAX];
};

static const uint8_t *take(struct cursor *cursor, uint64_t size)
{
	const uint8_t *bytes = cursor->at;

	cursor->at = bytes && size <= (uint64_t)(cursor->end - bytes) ? bytes + size : NULL;
	return cursor->at ? bytes : NULL;
}

static uint64_t take_number(struct cursor *cursor, size_t size)
{
	const uint8_t *bytes = take(cursor, size);
	uint64_t value = 0;

	for (size_t i = 0; bytes && i < size; i++)
		value |= (uint64_t)bytes[i] << 8 * i;
	return value;
}

static uint64_t take_leb128(struct cursor *cursor)
{
	uint64_t value = 0, byte = 0x80;

	for (int shift = 0; byte & 0x80 && shift < 64; shift += 7) {
		byte = take_number(cursor, 1);
		value |= (byte & 0x7f) << shift;
	}
	return value;
}

static const uint8_t *take_field(struct cursor *cursor, uint64_t form)
{
	switch (form) {
	case DW_FORM_string:
		while (take_number(cursor, 1))
			;
		return NULL;
	case DW_FORM_udata:
		take_leb128(cursor);
		return NULL;
	case DW_FORM_line_strp:
	case DW_FORM_strp:
		return take(cursor, cursor->offset_size);
	case DW_FORM_data1:
		return take(cursor, 1);
	case DW_FORM_data2:
		return take(cursor, 2);
	case DW_FORM_data16:
		return take(cursor, MD5_BYTES);
	default:
		return cursor->at = NULL;
	}
}

static struct entry_format take_format(struct cursor *cursor)
{
	struct entry_format format = { .count = take_number(cursor, 1) };

	if (!format.count || format.count > FIELDS_MAX) {
		cursor->at = NULL;
		format.count = 0;
	}
	for (size_t i = 0; i < format.count; i++) {
		format.contents[i] = take_leb128(cursor);
		format.forms[i] = take_leb128(cursor);
	}
	return format;
}

/* Returns its sum, or NULL. An assembler writes zeros where it was given none. */
static const uint8_t *take_entry(struct cursor *cursor, const struct entry_format *format)
{
	static const uint8_t none[MD5_BYTES];
	const uint8_t *sum = NULL;

	for (size_t i = 0; i < format->count; i++) {
		const uint8_t *field = take_field(cursor, format->forms[i]);

		if (format->contents[i] == DW_LNCT_MD5 && format->forms[i] == DW_FORM_data16)
			sum = field;
	}
	return sum && memcmp(sum, none, MD5_BYTES) != 0 ? sum : NULL;
}

static void skip_to_files(struct cursor *cursor)
{
	struct entry_format format;

	cursor->offset_size = take_number(cursor, 4) == DWARF_64_MARK ? 8 : 4;
	take(cursor, cursor->offset_size == 8 ? 8 : 0);
	if (take_number(cursor, 2) != 5)
		cursor->at = NULL;
	take(cursor, 2 + cursor->offset_size + BYTES_BEFORE_OPCODE_BASE);
	take(cursor, take_number(cursor, 1) - 1); /* the lengths of the standard opcodes */
	format = take_format(cursor);
	for (uint64_t directories = take_leb128(cursor); directories && cursor->at; directories--)
		take_entry(cursor, &format);
}

/* libdw has decompressed the section in place. */
static Elf_Data *line_tables(Dwarf *dwarf)
{
	Elf *elf = dwarf_getelf(dwarf);
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header)
		                           ? elf_strptr(elf, names, header.sh_name)
		                           : NULL;

		if (name && !strcmp(name, ".debug_line") && !(header.sh_flags & SHF_COMPRESSED))
			return elf_getdata(section, NULL);
	}
	return NULL;
}

static void visit_unit(struct symbol_module *module, struct unit *unit, const Elf_Data *tables,
                       source_sum_visitor *visit, void *user)
{
	const uint8_t *bytes = tables->d_buf;
	struct cursor cursor = { .at = bytes, .end = bytes + tables->d_size };
	struct entry_format format;
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word offset;
	size_t count;

	if (dwarf_formudata(dwarf_attr(&unit->skeleton, DW_AT_stmt_list, &attribute), &offset) ||
	    dwarf_getsrcfiles(&unit->skeleton, &files, &count))
		return;
	take(&cursor, offset);
	skip_to_files(&cursor);
	format = take_format(&cursor);
	for (uint64_t i = 0, listed = take_leb128(&cursor); i < listed && i < count; i++) {
		const uint8_t *sum = take_entry(&cursor, &format);

		if (sum)
			visit(user,
			      position_path(&module->units, unit,
			                    dwarf_filesrc(files, i, NULL, NULL)),
			      pool_intern(module->pool, md5_spell(sum).text));
	}
}

void symbols_each_source_sum(struct symbols *symbols, source_sum_visitor *visit, void *user)
{
	vec_each (known, &symbols->modules) {
		struct symbol_module *module = *known;
		Elf_Data *tables = module->units.dwarf ? line_tables(module->units.dwarf) : NULL;

		vec_each (unit, &module->units.all)
			if (tables && tables->d_buf && (*unit)->indexed)
				visit_unit(module, *unit, tables, visit, user);
	}
}
