/*
 * Call paths by their content. A spool may define one path under many ids, and each spool has ids
 * of its own. Here equal paths have one number, from 1, and can be given to a spool that lacks
 * them.
 */
#ifndef ACCPROF_FINALISE_COMMON_PATHS_H
#define ACCPROF_FINALISE_COMMON_PATHS_H

#include "formats/spool/reader.h"

/* A zeroed one is empty. */
struct common_paths {
	VEC(struct spool_module *) modules;
	VEC(struct spool_path) frames; /* with numbers in place of ids */
	struct pool module_keys, programs;
	struct map by_content;
};

/* Between the numbers and the ids of one spool. Zero all but the first two. */
struct path_translation {
	struct common_paths *common;
	struct spool *spool;
	struct map numbers, ids;
	struct map module_numbers, module_ids;
	uint32_t last_id; /* of those that were added to the spool */
};

/* 0 for no path. */
uint32_t path_number(struct path_translation *translation, uint32_t id);
/* A number that stands for the spool's program, and is no path's. */
uint32_t path_of_program(struct path_translation *translation);
/* Adds the path to the spool in memory, if it was not met there. */
uint32_t path_id(struct path_translation *translation, uint32_t number);

void path_translation_free(struct path_translation *translation);
void common_paths_free(struct common_paths *common);

#endif
