#include "record/symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "formats/base/memory.h"
#include "formats/base/text.h"

#define DEBUG_ROOT "/usr/lib/debug"

void elf_file_close(struct elf_file *file)
{
	if (file->elf) {
		elf_end(file->elf);
		close(file->descriptor);
	}
	free(file->path);
	file->path = NULL;
	file->elf = NULL;
}

/* The mapping is private, so that the headers of compressed sections can be changed. */
int elf_file_open(struct elf_file *file, const char *path)
{
	file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (file->descriptor < 0)
		return errno;
	file->elf = elf_begin(file->descriptor, ELF_C_READ_MMAP_PRIVATE, NULL);
	if (!file->elf)
		close(file->descriptor);
	else if (elf_kind(file->elf) != ELF_K_ELF)
		elf_file_close(file);
	else
		file->path = mem_strdup(path);
	return file->elf ? 0 : ENOEXEC;
}

bool elf_has_build_id(Elf *elf, const uint8_t *id, size_t size)
{
	const void *own;

	return dwelf_elf_gnu_build_id(elf, &own) >= (ssize_t)size && !memcmp(own, id, size);
}

Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *own = gelf_getshdr(section, header)
		                          ? elf_strptr(elf, names, header->sh_name)
		                          : NULL;

		if (own && !strcmp(own, name))
			return section;
	}
	return NULL;
}

bool elf_has_dwarf(Elf *elf)
{
	GElf_Shdr header;

	return elf_find_section(elf, ".debug_info", &header) ||
	       elf_find_section(elf, ".zdebug_info", &header);
}

void elf_file_open_by_build_id(struct elf_file *file, const uint8_t *id, size_t size)
{
	char *digits = mem_zeroed(2 * size + 1, 1), *path;

	for (size_t i = 0; i < size; i++)
		sprintf(digits + 2 * i, "%02x", id[i]);
	path = mem_format(DEBUG_ROOT "/.build-id/%.2s/%s.debug", digits, digits + 2);
	if (!elf_file_open(file, path) && !elf_has_build_id(file->elf, id, size))
		elf_file_close(file);
	free(path);
	free(digits);
}

static bool has_checksum(Elf *elf, GElf_Word checksum)
{
	size_t size;
	const char *bytes = elf_rawfile(elf, &size);

	return bytes && crc32_z(0, (const Bytef *)bytes, size) == checksum;
}

/* Looks where gdb does. A build id, where there is one, saves reading the whole candidate. */
void elf_file_open_by_debug_link(struct elf_file *file, const struct elf_file *program,
                                 const uint8_t *id, size_t size)
{
	static const struct {
		const char *root, *folder;
	} places[] = { { "", "" }, { "", ".debug/" }, { DEBUG_ROOT, "" } };
	const char *path = program->path;
	GElf_Word checksum;
	const char *link = dwelf_elf_gnu_debuglink(program->elf, &checksum);

	for (size_t i = 0; link && !file->elf && i < COUNT_OF(places); i++) {
		char *candidate =
			mem_format("%s%.*s%s%s", places[i].root, (int)(file_name(path) - path),
		                   path, places[i].folder, link);

		if (!elf_file_open(file, candidate) &&
		    !(size ? elf_has_build_id(file->elf, id, size)
		           : has_checksum(file->elf, checksum)))
			elf_file_close(file);
		free(candidate);
	}
}

bool elf_file_open_linked(struct elf_file *file, const struct elf_file *from, const char *name,
                          const uint8_t *id, size_t size)
{
	/* A file under .build-id is a link, and the name counts from the place that it leads to. */
	char *origin = realpath(from->path, NULL);
	int folder = origin && *name != '/' ? file_name(origin) - origin : 0;
	char *path = mem_format("%.*s%s", folder, origin ?: "", name);

	if (!elf_file_open(file, path) && size && !elf_has_build_id(file->elf, id, size))
		elf_file_close(file);
	if (!file->elf && size)
		elf_file_open_by_build_id(file, id, size);
	free(path);
	free(origin);
	return file->elf;
}
