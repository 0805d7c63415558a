/* Processes in order of rank, their devices, and their locations, threads first. */
#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#include "formats/base/order.h"
#include "formats/base/text.h"
#include "formats/otf2/catalog.h"

/* Far more than any machine has: it ends the climb where a damaged tree has a cycle. */
enum { LEVELS_IN_HOST = 256 };

/* What is known of a location group, or of a location that has no group. */
struct group {
	const struct raw_location_group *raw;
	uint32_t rank, pid, number;
	const char *device_name, *device_uuid, *executable;
	uint64_t begin, end, peak_bytes;
	bool placeholder, has_peak;
	struct group *owner; /* the process: itself, or the creator of a device's group */
	uint32_t process, device;
};

struct site {
	const struct raw_location *raw; /* NULL for a digest */
	struct group *group;
	struct location location;
	struct digest digest;
	bool numbered, placeholder;
};

struct system {
	struct catalog *catalog;
	struct trace *trace;
	VEC(struct group) groups; /* as in the catalog, and a last one for strays */
	VEC(struct site) sites;   /* as in the catalog, until they are sorted */
	struct id_table site_ids;
	struct map devices; /* by process and ordinal */
};

static struct group *find_group(struct system *system, uint64_t id)
{
	return catalog_find(&system->groups, &system->catalog->location_group_ids, id);
}

static const char *node_name(const struct catalog *catalog, uint32_t id)
{
	const struct raw_node *node = catalog_find(&catalog->nodes, &catalog->node_ids, id);

	return catalog_text(catalog, node ? node->name : OTF2_UNDEFINED_STRING);
}

/* By its domain or, where the tool gave it none, its class. */
static bool is_part_of_host(const struct catalog *catalog, const struct raw_node *node)
{
	static const char *const classes[] = { "numa", "package", "socket",  "cache", "core",
		                               "cpu",  "pu",      "process", "thread" };
	const uint32_t whole =
		1U << OTF2_SYSTEM_TREE_DOMAIN_MACHINE | 1U << OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY;

	if (node->domains)
		return !(node->domains & whole);
	for (size_t i = 0; i < COUNT_OF(classes); i++)
		if (!strcasecmp(catalog_text(catalog, node->class), classes[i]))
			return true;
	return false;
}

/* lo2s hangs its location groups under nodes for CPUs and processes, which are below the host's. */
static const char *host_name(const struct catalog *catalog, uint32_t id)
{
	for (int level = 0; level < LEVELS_IN_HOST; level++) {
		const struct raw_node *node = catalog_find(&catalog->nodes, &catalog->node_ids, id);

		if (!node || !is_part_of_host(catalog, node) ||
		    id_get(&catalog->node_ids, node->parent) == MAP_ABSENT)
			break;
		id = node->parent;
	}
	return node_name(catalog, id);
}

static void list_groups(struct system *system)
{
	static const struct raw_location_group strays = { .name = OTF2_UNDEFINED_STRING,
		                                          .node = OTF2_UNDEFINED_SYSTEM_TREE_NODE };
	const struct catalog *catalog = system->catalog;
	const char *none = trace_text(system->trace, "");

	for (size_t i = 0; i <= catalog->location_groups.count; i++)
		vec_push(&system->groups,
		         (struct group){ .raw = i < catalog->location_groups.count
		                                        ? &catalog->location_groups.items[i]
		                                        : &strays,
		                         .rank = TRACE_NONE,
		                         .number = TRACE_NONE,
		                         .device_name = none,
		                         .device_uuid = none,
		                         .process = TRACE_NONE,
		                         .device = TRACE_NONE });
	vec_each (group, &system->groups) {
		struct group *creator = find_group(system, group->raw->creator);
		bool is_device = group->raw->type == OTF2_LOCATION_GROUP_TYPE_ACCELERATOR &&
		                 creator &&
		                 creator->raw->type != OTF2_LOCATION_GROUP_TYPE_ACCELERATOR;

		group->owner = is_device ? creator : group;
	}
}

static void list_sites(struct system *system)
{
	vec_each (raw, &system->catalog->locations) {
		struct group *group = find_group(system, raw->group);
		struct site site = { .raw = raw,
			             .group = group ? group : vec_last(&system->groups) };

		if (id_get(&system->site_ids, raw->id) != MAP_ABSENT)
			continue;
		site.location = (struct location){ .device = TRACE_NONE,
			                           .name = catalog_text(system->catalog, raw->name),
			                           .events = raw->events };
		if (raw->type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM)
			site.location.kind = LOCATION_STREAM;
		else if (raw->type == OTF2_LOCATION_TYPE_METRIC)
			site.location.kind = LOCATION_METRIC;
		id_put(&system->site_ids, raw->id, system->sites.count);
		vec_push(&system->sites, site);
	}
}

static void set_lifetime(struct group *group, const char *value)
{
	char *rest;

	group->begin = strtoull(value, &rest, 10);
	group->end = strtoull(rest, NULL, 10);
	if (group->end < group->begin)
		group->begin = group->end = 0;
}

static void set_group_property(const struct catalog *catalog, struct group *group,
                               const struct raw_property *property)
{
	const char *name = catalog_text(catalog, property->name);

	if (!strcmp(name, PROPERTY_RANK))
		group->rank =
			property->value < ARCHIVE_MAX_LOCATIONS ? property->value : TRACE_NONE;
	else if (!strcmp(name, PROPERTY_PID))
		group->pid = property->value;
	else if (!strcmp(name, PROPERTY_EXECUTABLE))
		group->executable = catalog_text(catalog, property->value);
	else if (!strcmp(name, PROPERTY_LIFETIME))
		set_lifetime(group, catalog_text(catalog, property->value));
	else if (!strcmp(name, PROPERTY_NUMBER))
		group->number = property->value;
	else if (!strcmp(name, PROPERTY_PLACEHOLDER))
		group->placeholder = true;
	else if (!strcmp(name, PROPERTY_DEVICE_NAME))
		group->device_name = catalog_text(catalog, property->value);
	else if (!strcmp(name, PROPERTY_DEVICE_UUID))
		group->device_uuid = catalog_text(catalog, property->value);
	if (!strcmp(name, PROPERTY_DEVICE_PEAK)) {
		group->has_peak = true;
		group->peak_bytes = MIN(property->value, INT64_MAX);
	}
}

static void set_site_property(const struct catalog *catalog, struct site *site,
                              const struct raw_property *property)
{
	const char *name = catalog_text(catalog, property->name);

	if (!strcmp(name, PROPERTY_NUMBER)) {
		site->location.number = property->value;
		site->numbered = true;
	} else if (!strcmp(name, PROPERTY_THREADS) && property->value) {
		site->location.later_threads = MIN(property->value, INT32_MAX) - 1;
	} else if (!strcmp(name, PROPERTY_HELPER)) {
		site->location.kind = LOCATION_HELPER_THREAD;
	} else if (!strcmp(name, PROPERTY_PLACEHOLDER)) {
		site->placeholder = true;
	}
}

/* Score-P describes a device on the tree node that its group hangs under. */
static void describe_from_node(const struct catalog *catalog, struct group *group)
{
	const char *name = node_name(catalog, group->raw->node);

	if (isdigit((unsigned char)*name))
		group->number = strtoul(name, NULL, 10);
	vec_each (property, &catalog->properties[OWNER_NODE])
		if (property->owner == group->raw->node)
			set_group_property(catalog, group, property);
}

static void add_digest(struct system *system, struct group *group, const char *text)
{
	struct site site = { .group = group,
		             .location = { .kind = LOCATION_HELPER_THREAD, .device = TRACE_NONE },
		             .numbered = true };

	if (digest_parse(system->trace, text, &site.digest, &site.location))
		vec_push(&system->sites, site);
}

static void apply_properties(struct system *system)
{
	const struct catalog *catalog = system->catalog;

	vec_each (property, &catalog->properties[OWNER_LOCATION_GROUP]) {
		struct group *group = find_group(system, property->owner);

		if (group && catalog->archive->native &&
		    starts_with(catalog_text(catalog, property->name), PROPERTY_DIGEST))
			add_digest(system, group, catalog_text(catalog, property->value));
		else if (group)
			set_group_property(catalog, group, property);
	}
	vec_each (property, &catalog->properties[OWNER_LOCATION]) {
		struct site *site =
			catalog_find(&system->sites, &system->site_ids, property->owner);

		if (site)
			set_site_property(catalog, site, property);
	}
}

/* A rank is a place in MPI's list of locations. Groups that are not in it follow the ranks. */
static void rank_foreign_groups(struct system *system)
{
	const struct catalog *catalog = system->catalog;
	const struct raw_group *world =
		catalog_find(&catalog->groups, &catalog->location_lists, OTF2_PARADIGM_MPI);
	uint32_t next = world ? world->members.count : 0;

	for (uint32_t rank = next; rank-- > 0;) {
		struct site *site =
			catalog_find(&system->sites, &system->site_ids,
		                     catalog->members.items[world->members.first + rank]);

		if (site)
			site->group->owner->rank = rank;
	}
	vec_each (site, &system->sites)
		if (site->group->owner->rank == TRACE_NONE)
			site->group->owner->rank = next++;
	vec_each (group, &system->groups) {
		group->placeholder = group->owner == group && group->rank == TRACE_NONE;
		if (group->owner != group)
			describe_from_node(catalog, group);
	}
}

static int by_rank(const void *left, const void *right)
{
	const struct group *a = *(const struct group *const *)left;
	const struct group *b = *(const struct group *const *)right;

	return ORDER(a->rank, b->rank) ?: ORDER(a, b);
}

static void add_processes(struct system *system)
{
	VEC(struct group *) owners = { 0 };

	vec_each (group, &system->groups)
		if (group->owner == group && !group->placeholder)
			vec_push(&owners, group);
	vec_sort(&owners, by_rank);
	vec_each (owner, &owners) {
		struct group *group = *owner;

		group->process = system->trace->processes.count;
		vec_push(&system->trace->processes,
		         (struct process){ .rank = group->rank,
		                           .pid = group->pid,
		                           .executable = group->executable,
		                           .begin = group->begin,
		                           .end = group->end,
		                           .name = catalog_text(system->catalog, group->raw->name),
		                           .host = host_name(system->catalog, group->raw->node) });
	}
	vec_free(&owners);
}

static uint32_t add_device(struct system *system, const struct group *group, uint32_t ordinal)
{
	struct trace *trace = system->trace;
	uint64_t key = map_key(group->owner->process, ordinal);

	if (system->catalog->archive->native || map_get(&system->devices, key) == MAP_ABSENT) {
		map_put(&system->devices, key, trace->devices.count);
		vec_push(&trace->devices,
		         (struct device){ group->owner->process, ordinal, group->device_name,
		                          group->device_uuid, group->has_peak, group->peak_bytes });
	}
	return map_get(&system->devices, key);
}

/* Score-P names a stream "CUDA[device:stream]". */
static void place_foreign_stream(struct system *system, struct site *site)
{
	const char *bracket = strchr(site->location.name, '[');
	char *rest = NULL;
	uint32_t ordinal = bracket ? strtoul(bracket + 1, &rest, 10) : 0;

	if (rest && *rest == ':' && isdigit((unsigned char)rest[1])) {
		site->location.number = strtoul(rest + 1, NULL, 10);
		site->numbered = true;
	}
	if (site->location.device == TRACE_NONE)
		site->location.device = add_device(system, site->group, ordinal);
}

static void place_sites(struct system *system)
{
	vec_each (group, &system->groups)
		if (group->owner != group && group->owner->process != TRACE_NONE)
			group->device = add_device(system, group,
			                           group->number == TRACE_NONE ? 0 : group->number);
	vec_each (site, &system->sites) {
		site->location.process = site->group->owner->process;
		site->placeholder |= site->location.process == TRACE_NONE;
		if (site->location.kind != LOCATION_STREAM || site->placeholder)
			continue;
		site->location.device = site->group->device;
		if (!system->catalog->archive->native)
			place_foreign_stream(system, site);
	}
}

static int kind_order(const struct location *location)
{
	return MAX(location->kind, LOCATION_HELPER_THREAD);
}

static int by_process(const void *left, const void *right)
{
	const struct site *a = left, *b = right;

	if (a->location.process != b->location.process)
		return a->location.process < b->location.process ? -1 : 1;
	if (kind_order(&a->location) != kind_order(&b->location))
		return kind_order(&a->location) - kind_order(&b->location);
	if (a->location.kind < LOCATION_STREAM && a->location.number != b->location.number)
		return a->location.number < b->location.number ? -1 : 1;
	return a->raw < b->raw ? -1 : a->raw > b->raw;
}

static void add_location(struct archive *archive, const struct site *site)
{
	struct trace *trace = archive->trace;
	const struct location *last = trace->locations.count ? vec_last(&trace->locations) : NULL;
	struct location location = site->location;
	uint32_t index = trace->locations.count;
	struct stat status;
	char *path;

	if (!site->numbered && last && last->process == location.process &&
	    last->kind == location.kind)
		location.number = last->number + 1;
	vec_push(&trace->locations, location);
	vec_push(&archive->files, (struct location_file){ .digest = site->digest });
	if (!site->raw)
		return;
	id_put(&archive->locations, site->raw->id, index);
	archive->files.items[index].id = site->raw->id;
	path = archive_file_path(archive, index, "evt");
	if (!stat(path, &status))
		archive->files.items[index].bytes = status.st_size;
	free(path);
	path = archive_file_path(archive, index, "def");
	archive->has_local_files = archive->has_local_files || !stat(path, &status);
	free(path);
}

void resolve_system(struct catalog *catalog)
{
	struct system system = { .catalog = catalog, .trace = catalog->archive->trace };

	/* Without theirs, these tools' archives read well, but with wrong names and times. */
	catalog->archive->has_local_files =
		catalog->archive->native || strstr(system.trace->creator, "Score-P");
	list_groups(&system);
	list_sites(&system);
	apply_properties(&system);
	if (catalog->archive->native)
		vec_last(&system.groups)->placeholder = true;
	else
		rank_foreign_groups(&system);
	add_processes(&system);
	place_sites(&system);
	vec_sort(&system.sites, by_process);
	vec_each (site, &system.sites)
		if (!site->placeholder)
			add_location(catalog->archive, site);
		else
			vec_free(&site->digest.totals);
	vec_free(&system.groups);
	vec_free(&system.sites);
	id_table_free(&system.site_ids);
	map_free(&system.devices);
}
