/*
 * Tells a rebuilt ELF file from the one that ran, where the linker gave it no build id. The sum
 * covers where the code and its functions lie, which is the same in memory and on disk, and which
 * stripping leaves alone. Signal-safe.
 */
#ifndef ACCPROF_SPOOL_CODE_LAYOUT_H
#define ACCPROF_SPOOL_CODE_LAYOUT_H

#include <elf.h>
#include <stdint.h>
#include <string.h>

/* A function that grows moves all later ones, so the end of their table speaks for the whole. */
#define CODE_LAYOUT_TAIL 16384

/* Never 0. */
static inline uint64_t code_layout_mix(uint64_t sum, uint64_t word)
{
	return ((sum << 29 | sum >> 35) ^ word) * UINT64_C(0x9e3779b97f4a7c15) | 1;
}

/* Start from 0 and add each segment in turn. `contents` are its p_filesz bytes. */
static inline uint64_t code_layout_add(uint64_t sum, const Elf64_Phdr *segment,
                                       const char *contents)
{
	uint64_t size = segment->p_filesz;
	uint32_t word;

	if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
		return code_layout_mix(code_layout_mix(sum, segment->p_vaddr), size);
	if (segment->p_type != PT_GNU_EH_FRAME)
		return sum;
	for (uint64_t at = size > CODE_LAYOUT_TAIL ? size - CODE_LAYOUT_TAIL : 0;
	     at + sizeof(word) <= size; at += sizeof(word)) {
		memcpy(&word, contents + at, sizeof(word));
		sum = code_layout_mix(sum, word);
	}
	return sum;
}

#endif
