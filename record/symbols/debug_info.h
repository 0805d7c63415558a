/* Opens a module's DWARF, and says exactly what of it cannot be read. */
#ifndef ACCPROF_SYMBOLS_DEBUG_INFO_H
#define ACCPROF_SYMBOLS_DEBUG_INFO_H

#include "record/symbols/image.h"

struct debug_info {
	Dwarf *dwarf;  /* NULL if there is none to read */
	Dwarf *shared; /* what dwz moved to another file */
	struct elf_file shared_file;
	VEC(void *) inflated;
};

/*
 * Fails if the image has debug information of which some or all cannot be read. The error then
 * completes a sentence that starts "The debug information of FILE".
 */
int debug_info_open(struct debug_info *info, const struct image *image, struct error *error);

/* Before the image is closed. */
void debug_info_close(struct debug_info *info);

#endif
