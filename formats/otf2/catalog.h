/*
 * An archive's anchor and global definitions as the library hands them over. References are
 * resolved only once all are here, because some tools use an id before they define it.
 */
#ifndef ACCPROF_OTF2_CATALOG_H
#define ACCPROF_OTF2_CATALOG_H

#include "formats/otf2/archive.h"

struct raw_region {
	uint32_t id, name, symbol, description, file, line, end_line;
	uint8_t role, paradigm;
};

struct raw_context {
	uint32_t id, region, source_line, parent;
};

struct raw_source_line {
	uint32_t file, line;
};

struct raw_node {
	uint32_t name, class, parent;
	uint32_t domains; /* a bit for each OTF2_SystemTreeDomain */
};

struct raw_location_group {
	uint32_t id, name, node, creator;
	uint8_t type;
};

struct raw_location {
	uint64_t id, events;
	uint32_t name, group;
	uint8_t type;
};

enum property_owner { OWNER_NODE, OWNER_LOCATION_GROUP, OWNER_LOCATION, OWNER_COUNT };

struct raw_property {
	uint64_t owner;
	uint32_t name, value; /* a string or a number */
};

struct raw_group {
	uint8_t type, paradigm;
	bool global_members;
	struct span members;
};

struct raw_communicator {
	uint32_t id, name, group, remote_group;
};

struct raw_metric_member {
	uint32_t id, name, unit;
	bool accumulated;
	double scale;
};

struct raw_metric_class {
	uint32_t id;
	struct span members;
};

struct raw_attribute {
	uint32_t id, name;
	uint8_t type;
};

struct raw_reference {
	uint32_t id, target;
};

struct catalog {
	struct archive *archive; /* takes the strings and the timers at once */
	uint64_t ticks_per_second, length;
	const char *excess; /* which limit it is beyond */

	VEC(struct raw_region) regions;
	VEC(struct raw_context) contexts;
	VEC(struct raw_source_line) source_lines;
	VEC(struct raw_node) nodes;
	VEC(struct raw_location_group) location_groups;
	VEC(struct raw_location) locations;
	VEC(struct raw_property) properties[OWNER_COUNT];
	VEC(struct raw_group) groups;
	VEC(struct raw_communicator) communicators;
	VEC(struct raw_metric_member) metric_members;
	VEC(struct raw_metric_class) metric_classes;
	VEC(struct raw_attribute) attributes;
	VEC(struct raw_reference) metric_instances, windows;
	VEC(uint64_t) members; /* of groups and metric classes */

	/* From ids to places in the vectors above. Lists of all locations go by their paradigm. */
	struct id_table source_line_ids, node_ids, location_group_ids, group_ids, communicator_ids;
	struct id_table location_lists;
};

int catalog_read(struct catalog *catalog, const char *anchor, struct error *error);
void catalog_free(struct catalog *catalog);

/* They fill the catalog that is their `user`. The caller deletes them. */
OTF2_GlobalDefReaderCallbacks *catalog_callbacks(void);

/* "" if it is undefined. */
static inline const char *catalog_text(const struct catalog *catalog, uint32_t string)
{
	struct archive *archive = catalog->archive;
	uint32_t id = id_get(&archive->strings, string);

	return id == MAP_ABSENT ? trace_text(archive->trace, "")
	                        : pool_text(&archive->trace->strings, id);
}

/* The item of a vector that has this id, or NULL. */
#define catalog_find(vector, table, id)                                                            \
	(id_get(table, id) < (vector)->count ? &(vector)->items[id_get(table, id)] : NULL)

/* The steps that make the model of it, in this order. They may set `excess`. */
void resolve_system(struct catalog *catalog);
void resolve_code(struct catalog *catalog);
void resolve_communicators(struct catalog *catalog);
void resolve_run(struct catalog *catalog);

/* Sets the role, and mends the file and line, of a region of another tool. */
void classify_foreign_region(struct trace *trace, const struct raw_region *raw,
                             struct region *region);

/* Score-P names a directive's file without its folder. This takes that from the routines. */
void complete_directive_files(struct trace *trace);

#endif
