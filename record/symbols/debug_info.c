#include "record/symbols/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <string.h>
#include <zstd.h>

enum {
	COMPRESSED_BY_ZLIB = 1,
	COMPRESSED_BY_ZSTD = 2,
	SUPPLEMENT_NAME_AT = 3, /* in .debug_sup, after the version and a flag */
};

static int inflate_section(struct debug_info *info, Elf *elf, Elf_Scn *section, GElf_Shdr *header,
                           const GElf_Chdr *packing)
{
	size_t skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
	Elf_Data *data = elf_getdata(section, NULL);
	/* Not mem_resize: a damaged header may ask for any size. */
	void *bytes = malloc(packing->ch_size ?: 1);

	vec_push(&info->inflated, bytes);
	if (!bytes || !data || data->d_size < skipped ||
	    ZSTD_decompress(bytes, packing->ch_size, (char *)data->d_buf + skipped,
	                    data->d_size - skipped) != packing->ch_size)
		return -1;
	data->d_buf = bytes;
	data->d_size = header->sh_size = packing->ch_size;
	data->d_type = ELF_T_BYTE;
	header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	return gelf_update_shdr(section, header) ? 0 : -1;
}

/* libelf inflates zstd only from 0.189 on, and only if built to. libdw skips what it cannot. */
static int inflate_sections(struct debug_info *info, Elf *elf, struct error *error)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		GElf_Chdr packing;

		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED) ||
		    !gelf_getchdr(section, &packing) || packing.ch_type == COMPRESSED_BY_ZLIB)
			continue;
		if (packing.ch_type != COMPRESSED_BY_ZSTD)
			return error_set(error, "is compressed by an unknown method (%u)",
			                 packing.ch_type);
		if (inflate_section(info, elf, section, &header, &packing))
			return error_set(error, "has a damaged section, compressed with zstd");
	}
	return 0;
}

static int begin(struct debug_info *info, Elf *elf, Dwarf **dwarf, struct error *error)
{
	Dwarf_CU *first;

	if (inflate_sections(info, elf, error))
		return -1;
	*dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (!*dwarf || dwarf_get_units(*dwarf, NULL, &first, NULL, NULL, NULL, NULL) < 0)
		return error_set(error, "cannot be read (%s)", dwarf_errmsg(-1));
	return 0;
}

/* The file that DWARF 5's .debug_sup names, or NULL. */
static const char *supplement_name(Elf *elf)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_find_section(elf, ".debug_sup", &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	const char *name;

	if (!data || !data->d_buf || data->d_size <= SUPPLEMENT_NAME_AT)
		return NULL;
	name = (const char *)data->d_buf + SUPPLEMENT_NAME_AT;
	return *name && memchr(name, '\0', data->d_size - SUPPLEMENT_NAME_AT) ? name : NULL;
}

/* Older libdw follows DWARF 5's references to a supplement within the file that has them. */
static bool follows_supplement(const struct debug_info *info)
{
	Dwarf_Die unit, child, target;
	Dwarf_Attribute import;

	for (Dwarf_CU *handle = NULL;
	     !dwarf_get_units(info->dwarf, handle, &handle, NULL, NULL, &unit, NULL);)
		if (unit.addr && !dwarf_child(&unit, &child) &&
		    dwarf_attr(&child, DW_AT_import, &import) && import.form == DW_FORM_ref_sup4)
			return dwarf_formref_die(&import, &target) &&
			       dwarf_cu_getdwarf(target.cu) == info->shared;
	return true;
}

/* Entries that refer into the wrong file would give wrong names. */
static void give_up(struct debug_info *info)
{
	dwarf_end(info->dwarf);
	info->dwarf = NULL;
}

/* libdw would look for it too, but takes any file of that name, and none with zstd sections. */
static int open_shared(struct debug_info *info, const struct elf_file *file, struct error *error)
{
	const char *name = NULL;
	const void *id = NULL;
	ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(info->dwarf, &name, &id);
	struct error ignored;

	if (id_size <= 0) {
		id_size = 0;
		name = supplement_name(file->elf);
	}
	if (!name)
		return 0;
	if (!elf_file_open_linked(&info->shared_file, file, name, id, id_size) ||
	    begin(info, info->shared_file.elf, &info->shared, &ignored)) {
		error_format(error,
		             "is partly in the dwz file %s, which is missing or does not fit",
		             name);
		if (!id_size || dwarf_getalt(info->dwarf))
			give_up(info);
		return -1;
	}
	dwarf_setalt(info->dwarf, info->shared);
	if (follows_supplement(info))
		return 0;
	give_up(info);
	return error_set(error, "was split by dwz --dwarf-5, which libdw %s cannot read",
	                 dwfl_version(NULL));
}

int debug_info_open(struct debug_info *info, const struct image *image, struct error *error)
{
	const struct elf_file *file = image->debug_file.elf ? &image->debug_file : &image->file;
	const char *link;
	GElf_Word checksum;

	if (elf_has_dwarf(file->elf))
		return begin(info, file->elf, &info->dwarf, error)
		               ?: open_shared(info, file, error);
	link = image->debug_file.elf || !file->elf ? NULL
	                                           : dwelf_elf_gnu_debuglink(file->elf, &checksum);
	return link ? error_set(error, "is in the file %s, which is missing or from another build",
	                        link)
	            : 0;
}

void debug_info_close(struct debug_info *info)
{
	dwarf_end(info->dwarf);
	dwarf_end(info->shared);
	elf_file_close(&info->shared_file);
	vec_each (bytes, &info->inflated)
		free(*bytes);
	vec_free(&info->inflated);
}
