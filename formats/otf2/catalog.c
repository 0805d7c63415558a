#include "formats/otf2/catalog.h"

#include <math.h>
#include <string.h>

#define GO_ON OTF2_CALLBACK_SUCCESS

static OTF2_CallbackCode refuse(struct catalog *catalog, const char *excess)
{
	catalog->excess = excess;
	return OTF2_CALLBACK_INTERRUPT;
}

static OTF2_CallbackCode on_clock(void *user, uint64_t resolution, uint64_t offset, uint64_t length,
                                  uint64_t date)
{
	struct catalog *catalog = user;

	catalog->ticks_per_second = resolution;
	catalog->length = length;
	catalog->archive->origin = offset;
	catalog->archive->trace->epoch = date == OTF2_UNDEFINED_TIMESTAMP ? 0 : date;
	return GO_ON;
}

static OTF2_CallbackCode on_string(void *user, OTF2_StringRef id, const char *text)
{
	struct archive *archive = ((struct catalog *)user)->archive;

	if (strlen(text) > ARCHIVE_MAX_NAME)
		return refuse(user, "a name of more than 1 MiB");
	id_put(&archive->strings, id, pool_id(&archive->trace->strings, text));
	return GO_ON;
}

static OTF2_CallbackCode on_attribute(void *user, OTF2_AttributeRef id, OTF2_StringRef name,
                                      OTF2_StringRef description, OTF2_Type type)
{
	struct catalog *catalog = user;

	vec_push(&catalog->attributes, (struct raw_attribute){ id, name, type });
	return GO_ON;
}

static OTF2_CallbackCode on_node(void *user, OTF2_SystemTreeNodeRef id, OTF2_StringRef name,
                                 OTF2_StringRef class, OTF2_SystemTreeNodeRef parent)
{
	struct catalog *catalog = user;

	id_put(&catalog->node_ids, id, catalog->nodes.count);
	vec_push(&catalog->nodes, (struct raw_node){ name, class, parent, 0 });
	return GO_ON;
}

static OTF2_CallbackCode on_node_domain(void *user, OTF2_SystemTreeNodeRef id,
                                        OTF2_SystemTreeDomain domain)
{
	struct catalog *catalog = user;
	struct raw_node *node = catalog_find(&catalog->nodes, &catalog->node_ids, id);

	if (node && domain < 32)
		node->domains |= 1U << domain;
	return GO_ON;
}

static OTF2_CallbackCode on_location_group(void *user, OTF2_LocationGroupRef id,
                                           OTF2_StringRef name, OTF2_LocationGroupType type,
                                           OTF2_SystemTreeNodeRef node,
                                           OTF2_LocationGroupRef creator)
{
	struct catalog *catalog = user;

	id_put(&catalog->location_group_ids, id, catalog->location_groups.count);
	vec_push(&catalog->location_groups,
	         (struct raw_location_group){ id, name, node, creator, type });
	return GO_ON;
}

static OTF2_CallbackCode on_location(void *user, OTF2_LocationRef id, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef group)
{
	struct catalog *catalog = user;

	if (catalog->locations.count == ARCHIVE_MAX_LOCATIONS)
		return refuse(catalog, "more than 1,048,576 locations");
	vec_push(&catalog->locations, (struct raw_location){ id, events, name, group, type });
	return GO_ON;
}

static OTF2_CallbackCode add_property(struct catalog *catalog, enum property_owner kind,
                                      uint64_t owner, OTF2_StringRef name, OTF2_Type type,
                                      OTF2_AttributeValue value)
{
	if (type == OTF2_TYPE_STRING || type == OTF2_TYPE_UINT32)
		vec_push(&catalog->properties[kind],
		         (struct raw_property){ owner, name, value.uint32 });
	return GO_ON;
}

static OTF2_CallbackCode on_node_property(void *user, OTF2_SystemTreeNodeRef node,
                                          OTF2_StringRef name, OTF2_Type type,
                                          OTF2_AttributeValue value)
{
	return add_property(user, OWNER_NODE, node, name, type, value);
}

static OTF2_CallbackCode on_group_property(void *user, OTF2_LocationGroupRef group,
                                           OTF2_StringRef name, OTF2_Type type,
                                           OTF2_AttributeValue value)
{
	return add_property(user, OWNER_LOCATION_GROUP, group, name, type, value);
}

static OTF2_CallbackCode on_location_property(void *user, OTF2_LocationRef location,
                                              OTF2_StringRef name, OTF2_Type type,
                                              OTF2_AttributeValue value)
{
	return add_property(user, OWNER_LOCATION, location, name, type, value);
}

static OTF2_CallbackCode on_region(void *user, OTF2_RegionRef id, OTF2_StringRef name,
                                   OTF2_StringRef symbol, OTF2_StringRef description,
                                   OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   OTF2_RegionFlag flags, OTF2_StringRef file, uint32_t line,
                                   uint32_t end_line)
{
	struct catalog *catalog = user;

	vec_push(&catalog->regions, (struct raw_region){ id, name, symbol, description, file, line,
	                                                 end_line, role, paradigm });
	return GO_ON;
}

static OTF2_CallbackCode on_source_line(void *user, OTF2_SourceCodeLocationRef id,
                                        OTF2_StringRef file, uint32_t line)
{
	struct catalog *catalog = user;

	id_put(&catalog->source_line_ids, id, catalog->source_lines.count);
	vec_push(&catalog->source_lines, (struct raw_source_line){ file, line });
	return GO_ON;
}

static OTF2_CallbackCode on_context(void *user, OTF2_CallingContextRef id, OTF2_RegionRef region,
                                    OTF2_SourceCodeLocationRef source_line,
                                    OTF2_CallingContextRef parent)
{
	struct catalog *catalog = user;

	vec_push(&catalog->contexts, (struct raw_context){ id, region, source_line, parent });
	return GO_ON;
}

static double scale_of(OTF2_Base base, int64_t exponent)
{
	return pow(base == OTF2_BASE_BINARY ? 2 : 10, (double)exponent);
}

static OTF2_CallbackCode on_timer(void *user, OTF2_InterruptGeneratorRef id, OTF2_StringRef name,
                                  OTF2_InterruptGeneratorMode mode, OTF2_Base base,
                                  int64_t exponent, uint64_t period)
{
	struct archive *archive = ((struct catalog *)user)->archive;
	double nanoseconds = round((double)period * scale_of(base, exponent) * 1e9);
	bool timed = mode == OTF2_INTERRUPT_GENERATOR_MODE_TIME && nanoseconds < 0x1p62;

	id_put(&archive->timers, id, archive->timer_periods.count);
	vec_push(&archive->timer_periods, timed ? (uint64_t)nanoseconds : 0);
	if (!archive->trace->sample_period)
		archive->trace->sample_period = *vec_last(&archive->timer_periods);
	return GO_ON;
}

/* EZTrace gives its list of locations the id of another group, so the lists are kept apart. */
static OTF2_CallbackCode on_group(void *user, OTF2_GroupRef id, OTF2_StringRef name,
                                  OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
                                  uint32_t count, const uint64_t *members)
{
	struct catalog *catalog = user;

	if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS)
		id_put(&catalog->location_lists, paradigm, catalog->groups.count);
	else if (type == OTF2_GROUP_TYPE_COMM_GROUP || type == OTF2_GROUP_TYPE_COMM_SELF)
		id_put(&catalog->group_ids, id, catalog->groups.count);
	else
		return GO_ON;
	vec_push(&catalog->groups, (struct raw_group){ type,
	                                               paradigm,
	                                               flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS,
	                                               { catalog->members.count, count } });
	for (uint32_t i = 0; i < count; i++)
		vec_push(&catalog->members, members[i]);
	return GO_ON;
}

static OTF2_CallbackCode on_inter_communicator(void *user, OTF2_CommRef id, OTF2_StringRef name,
                                               OTF2_GroupRef group, OTF2_GroupRef remote_group,
                                               OTF2_CommRef parent, OTF2_CommFlag flags)
{
	struct catalog *catalog = user;

	id_put(&catalog->communicator_ids, id, catalog->communicators.count);
	vec_push(&catalog->communicators,
	         (struct raw_communicator){ id, name, group, remote_group });
	return GO_ON;
}

static OTF2_CallbackCode on_communicator(void *user, OTF2_CommRef id, OTF2_StringRef name,
                                         OTF2_GroupRef group, OTF2_CommRef parent,
                                         OTF2_CommFlag flags)
{
	return on_inter_communicator(user, id, name, group, OTF2_UNDEFINED_GROUP, parent, flags);
}

static OTF2_CallbackCode on_window(void *user, OTF2_RmaWinRef id, OTF2_StringRef name,
                                   OTF2_CommRef communicator, OTF2_RmaWinFlag flags)
{
	struct catalog *catalog = user;

	vec_push(&catalog->windows, (struct raw_reference){ id, communicator });
	return GO_ON;
}

static OTF2_CallbackCode on_metric_member(void *user, OTF2_MetricMemberRef id, OTF2_StringRef name,
                                          OTF2_StringRef description, OTF2_MetricType type,
                                          OTF2_MetricMode mode, OTF2_Type value_type,
                                          OTF2_Base base, int64_t exponent, OTF2_StringRef unit)
{
	struct catalog *catalog = user;
	bool accumulated = (mode & OTF2_METRIC_VALUE_MASK) == OTF2_METRIC_VALUE_ACCUMULATED;

	vec_push(&catalog->metric_members, (struct raw_metric_member){ id, name, unit, accumulated,
	                                                               scale_of(base, exponent) });
	return GO_ON;
}

static OTF2_CallbackCode on_metric_class(void *user, OTF2_MetricRef id, uint8_t count,
                                         const OTF2_MetricMemberRef *members,
                                         OTF2_MetricOccurrence occurrence, OTF2_RecorderKind kind)
{
	struct catalog *catalog = user;

	vec_push(&catalog->metric_classes,
	         (struct raw_metric_class){ id, { catalog->members.count, count } });
	for (uint32_t i = 0; i < count; i++)
		vec_push(&catalog->members, members[i]);
	return GO_ON;
}

static OTF2_CallbackCode on_metric_instance(void *user, OTF2_MetricRef id, OTF2_MetricRef class,
                                            OTF2_LocationRef recorder, OTF2_MetricScope scope_kind,
                                            uint64_t scope)
{
	struct catalog *catalog = user;

	vec_push(&catalog->metric_instances, (struct raw_reference){ id, class });
	return GO_ON;
}

OTF2_GlobalDefReaderCallbacks *catalog_callbacks(void)
{
	OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();

#define SET(record, callback)                                                                      \
	OTF2_GlobalDefReaderCallbacks_Set##record##Callback(callbacks, callback)
	SET(ClockProperties, on_clock);
	SET(String, on_string);
	SET(Attribute, on_attribute);
	SET(SystemTreeNode, on_node);
	SET(SystemTreeNodeDomain, on_node_domain);
	SET(LocationGroup, on_location_group);
	SET(Location, on_location);
	SET(SystemTreeNodeProperty, on_node_property);
	SET(LocationGroupProperty, on_group_property);
	SET(LocationProperty, on_location_property);
	SET(Region, on_region);
	SET(SourceCodeLocation, on_source_line);
	SET(CallingContext, on_context);
	SET(InterruptGenerator, on_timer);
	SET(Group, on_group);
	SET(Comm, on_communicator);
	SET(InterComm, on_inter_communicator);
	SET(RmaWin, on_window);
	SET(MetricMember, on_metric_member);
	SET(MetricClass, on_metric_class);
	SET(MetricInstance, on_metric_instance);
#undef SET
	return callbacks;
}

void catalog_free(struct catalog *catalog)
{
	vec_free(&catalog->regions);
	vec_free(&catalog->contexts);
	vec_free(&catalog->source_lines);
	vec_free(&catalog->nodes);
	vec_free(&catalog->location_groups);
	vec_free(&catalog->locations);
	for (int i = 0; i < OWNER_COUNT; i++)
		vec_free(&catalog->properties[i]);
	vec_free(&catalog->groups);
	vec_free(&catalog->communicators);
	vec_free(&catalog->metric_members);
	vec_free(&catalog->metric_classes);
	vec_free(&catalog->attributes);
	vec_free(&catalog->metric_instances);
	vec_free(&catalog->windows);
	vec_free(&catalog->members);
	id_table_free(&catalog->source_line_ids);
	id_table_free(&catalog->node_ids);
	id_table_free(&catalog->location_group_ids);
	id_table_free(&catalog->group_ids);
	id_table_free(&catalog->communicator_ids);
	id_table_free(&catalog->location_lists);
}
