/* What events refer to: regions, calling contexts, attributes and metrics. */
#include <string.h>

#include "formats/model/unify.h"
#include "formats/names/traits.h"
#include "formats/otf2/catalog.h"

static void resolve_region(struct catalog *catalog, struct unifier *unifier,
                           const struct raw_region *raw)
{
	struct archive *archive = catalog->archive;
	struct trace *trace = archive->trace;
	struct region region = { .name = catalog_text(catalog, raw->name),
		                 .scope = trace_text(trace, ""),
		                 .symbol = catalog_text(catalog, raw->symbol),
		                 .file = catalog_text(catalog, raw->file),
		                 .module = trace_text(trace, ""),
		                 .line = raw->line,
		                 .end_line = raw->end_line };

	if (archive->native)
		region_parse_description(trace, catalog_text(catalog, raw->description), &region);
	else
		classify_foreign_region(trace, raw, &region);
	if (region.role == REGION_MPI_CALL && !region.action)
		region.action = mpi_action_from_otf2(raw->role);
	region.paradigm = paradigm_from_otf2(raw->paradigm);
	region.traits = traits_of_region(&region);
	if (raw->role == OTF2_REGION_ROLE_FILE_IO || raw->role == OTF2_REGION_ROLE_FILE_IO_METADATA)
		region.traits |= TRAIT_INPUT_OUTPUT;
	if (archive->native) {
		id_put(&archive->regions, raw->id, trace->regions.count);
		vec_push(&trace->regions, region);
	} else {
		/* EZTrace defines each routine once for each rank. */
		id_put(&archive->regions, raw->id, unify_region(unifier, &region));
	}
}

/* Other tools' copies are records without a region. */
static void add_copy_regions(struct archive *archive, struct unifier *unifier)
{
	static const char *const names[] = { [DIRECTION_TO_DEVICE] = "copy to device",
		                             [DIRECTION_TO_HOST] = "copy to host",
		                             [DIRECTION_ON_DEVICE] = "copy on device" };
	const char *none = trace_text(archive->trace, "");

	for (size_t i = DIRECTION_TO_DEVICE; i < COUNT_OF(names); i++)
		archive->copy_regions[i] = unify_region(
			unifier, &(struct region){ trace_text(archive->trace, names[i]), none, none,
		                                   none, none, .role = REGION_COPY });
}

/* One whose region is undefined stays undefined; one whose parent is becomes a root. */
static void resolve_contexts(struct catalog *catalog)
{
	struct archive *archive = catalog->archive;
	struct trace *trace = archive->trace;
	uint32_t *depths = mem_zeroed(catalog->contexts.count + 1, sizeof(*depths));

	vec_reserve(&trace->contexts, catalog->contexts.count);
	vec_each (raw, &catalog->contexts) {
		const struct raw_source_line *place = catalog_find(
			&catalog->source_lines, &catalog->source_line_ids, raw->source_line);
		struct context context = {
			.parent = id_get(&archive->contexts, raw->parent),
			.region = id_get(&archive->regions, raw->region),
			.file = catalog_text(catalog, place ? place->file : OTF2_UNDEFINED_STRING),
			.line = place ? place->line : 0,
		};
		uint32_t index = trace->contexts.count;

		if (context.region == TRACE_NONE)
			continue;
		depths[index] = context.parent == TRACE_NONE ? 1 : depths[context.parent] + 1;
		if (depths[index] > ARCHIVE_MAX_DEPTH)
			catalog->excess = "a call path more than 65,536 deep";
		id_put(&archive->contexts, raw->id, index);
		vec_push(&trace->contexts, context);
	}
	vec_free(&catalog->contexts);
	free(depths);
}

static bool is_integer(OTF2_Type type)
{
	return type >= OTF2_TYPE_UINT8 && type <= OTF2_TYPE_INT64;
}

static uint32_t native_field(const char *name, OTF2_Type type)
{
	for (uint32_t i = 0; i < FIELD_COUNT; i++)
		if (archive_fields[i].type == type && !strcmp(archive_fields[i].name, name))
			return i;
	return MAP_ABSENT;
}

static uint32_t foreign_field(const char *name, OTF2_Type type)
{
	static const struct {
		const char *name;
		uint32_t field;
	} integers[] = {
		{ "acc_implicit", ATTR_IMPLICIT },
		{ "acc_transfer_bytes", ATTR_BYTES },
		{ "ALLOCATION_SIZE", ATTR_BYTES },
	};

	for (size_t i = 0; is_integer(type) && i < COUNT_OF(integers); i++)
		if (!strcmp(name, integers[i].name))
			return integers[i].field;
	if (type == OTF2_TYPE_STRING && !strcmp(name, "acc_variable_name"))
		return ATTR_VARIABLE;
	if (type == OTF2_TYPE_LOCATION && strstr(name, "_REF"))
		return FIELD_STREAM;
	return MAP_ABSENT;
}

static void resolve_attributes(struct catalog *catalog)
{
	struct archive *archive = catalog->archive;

	vec_each (raw, &catalog->attributes) {
		const char *name = catalog_text(catalog, raw->name);

		id_put(&archive->fields, raw->id,
		       archive->native ? native_field(name, raw->type)
		                       : foreign_field(name, raw->type));
	}
}

static struct metric_member resolve_metric(struct catalog *catalog, struct unifier *unifier,
                                           const struct raw_metric_member *raw)
{
	struct metric metric;

	if (!raw)
		return (struct metric_member){ .metric = TRACE_NONE };
	metric = (struct metric){ catalog_text(catalog, raw->name),
		                  catalog_text(catalog, raw->unit), raw->accumulated };
	return (struct metric_member){ unify_metric(unifier, &metric), raw->scale };
}

/* An event names a class, which lists members, or an instance, which names a class. */
static void resolve_metrics(struct catalog *catalog, struct unifier *unifier)
{
	struct archive *archive = catalog->archive;
	struct id_table members = { 0 };

	vec_each (raw, &catalog->metric_members)
		id_put(&members, raw->id, raw - catalog->metric_members.items);
	vec_each (class, &catalog->metric_classes) {
		id_put(&archive->metrics, class->id, archive->metric_spans.count);
		vec_push(&archive->metric_spans,
		         (struct span){ archive->metric_members.count, class->members.count });
		for (uint32_t i = 0; i < class->members.count; i++) {
			uint64_t id = catalog->members.items[class->members.first + i];

			vec_push(&archive->metric_members,
			         resolve_metric(
					 catalog, unifier,
					 catalog_find(&catalog->metric_members, &members, id)));
		}
	}
	vec_each (instance, &catalog->metric_instances)
		id_put(&archive->metrics, instance->id,
		       id_get(&archive->metrics, instance->target));
	id_table_free(&members);
}

void resolve_code(struct catalog *catalog)
{
	struct unifier unifier = { .trace = catalog->archive->trace };

	vec_each (raw, &catalog->regions)
		resolve_region(catalog, &unifier, raw);
	if (!catalog->archive->trace->format_version)
		complete_directive_files(catalog->archive->trace);
	if (!catalog->archive->native && catalog->windows.count)
		add_copy_regions(catalog->archive, &unifier);
	resolve_contexts(catalog);
	resolve_attributes(catalog);
	resolve_metrics(catalog, &unifier);
	unifier_free(&unifier);
}
