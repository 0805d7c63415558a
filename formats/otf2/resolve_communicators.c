/* MPI's communicators, and the windows in which other tools record GPU copies. */
#include "formats/otf2/catalog.h"

enum { MEMBERS_MAX = 1 << 28 };

static const struct raw_group *find_group(const struct catalog *catalog, uint32_t id)
{
	return catalog_find(&catalog->groups, &catalog->group_ids, id);
}

/* A place in the paradigm's list of locations; for MPI that is the world rank. */
static uint64_t member_of(const struct catalog *catalog, const struct raw_group *group, uint32_t i)
{
	return catalog->members.items[group->members.first + i];
}

static bool holds_ranks(const struct catalog *catalog, const struct raw_group *group)
{
	for (uint32_t i = 0; i < group->members.count; i++)
		if (member_of(catalog, group, i) >= ARCHIVE_MAX_LOCATIONS)
			return false;
	return group->paradigm == OTF2_PARADIGM_MPI;
}

static void resolve_communicator(struct catalog *catalog, const struct raw_communicator *raw)
{
	struct archive *archive = catalog->archive;
	const struct raw_group *group = find_group(catalog, raw->group);
	const struct raw_group *remote = find_group(catalog, raw->remote_group);
	struct communicator communicator = { .name = catalog_text(catalog, raw->name),
		                             .key = archive->native ? 0 : raw->id + UINT64_C(1) };

	if (!group || !holds_ranks(catalog, group) || (remote && !holds_ranks(catalog, remote)))
		return;
	communicator.self = group->type == OTF2_GROUP_TYPE_COMM_SELF;
	for (uint32_t i = 0; i < group->members.count; i++)
		vec_push(&communicator.members, member_of(catalog, group, i));
	for (uint32_t i = 0; remote && i < remote->members.count; i++)
		vec_push(&communicator.remote_members, member_of(catalog, remote, i));
	id_put(&archive->communicators, raw->id, archive->trace->communicators.count);
	vec_push(&archive->trace->communicators, communicator);
	vec_push(&archive->uses_world_ranks, group->global_members);
}

static bool is_stream(const struct catalog *catalog, const struct raw_group *all, uint64_t place)
{
	const struct archive *archive = catalog->archive;
	uint32_t location = place < all->members.count
	                            ? id_get(&archive->locations, member_of(catalog, all, place))
	                            : MAP_ABSENT;

	return location != MAP_ABSENT &&
	       archive->trace->locations.items[location].kind == LOCATION_STREAM;
}

/* The list of locations that the window's group refers to; NULL unless it can hold GPU copies. */
static const struct raw_group *window_locations(const struct catalog *catalog,
                                                const struct raw_reference *window,
                                                const struct raw_group **group)
{
	const struct raw_communicator *communicator =
		catalog_find(&catalog->communicators, &catalog->communicator_ids, window->target);

	*group = communicator ? find_group(catalog, communicator->group) : NULL;
	if (!*group || (*group)->paradigm == OTF2_PARADIGM_MPI)
		return NULL;
	return catalog_find(&catalog->groups, &catalog->location_lists, (*group)->paradigm);
}

static void resolve_window(struct catalog *catalog, const struct raw_reference *window)
{
	struct archive *archive = catalog->archive;
	const struct raw_group *group, *all = window_locations(catalog, window, &group);
	struct span span = { .first = archive->window_member_is_stream.count };

	if (!all)
		return;
	span.count = group->global_members ? all->members.count : group->members.count;
	for (uint32_t i = 0; i < span.count; i++)
		vec_push(&archive->window_member_is_stream,
		         is_stream(catalog, all,
		                   group->global_members ? i : member_of(catalog, group, i)));
	id_put(&archive->windows, window->id, archive->window_spans.count);
	vec_push(&archive->window_spans, span);
}

static uint64_t count_members(const struct raw_group *group)
{
	return group ? group->members.count : 0;
}

/* Each gets its own list, so a few bytes that name one large group again can claim any memory. */
static uint64_t count_all_members(const struct catalog *catalog)
{
	uint64_t count = 0;

	vec_each (raw, &catalog->communicators)
		count += count_members(find_group(catalog, raw->group)) +
		         count_members(find_group(catalog, raw->remote_group));
	vec_each (window, &catalog->windows) {
		const struct raw_group *group, *all = window_locations(catalog, window, &group);

		if (all && !catalog->archive->native)
			count += count_members(group->global_members ? all : group);
	}
	return count;
}

void resolve_communicators(struct catalog *catalog)
{
	if (count_all_members(catalog) > MEMBERS_MAX) {
		catalog->excess = "communicators with more than 268,435,456 members in all";
		return;
	}
	vec_each (raw, &catalog->communicators)
		resolve_communicator(catalog, raw);
	if (!catalog->archive->native)
		vec_each (window, &catalog->windows)
			resolve_window(catalog, window);
}
