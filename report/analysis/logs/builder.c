#include "report/analysis/logs/builder.h"
#include "formats/names/traits.h"

#include <sys/param.h>

/* The index stored for a key, which is freed. A new key gets `next`. */
static uint32_t index_of(struct builder *builder, struct map *map, char *key, size_t next)
{
	uint32_t id = pool_id(&builder->keys, key), index = map_get(map, id);

	free(key);
	if (index == MAP_ABSENT)
		map_put(map, id, index = next);
	return index;
}

uint32_t builder_routine(struct builder *builder, struct source_name name, const char *file)
{
	struct profile *profile = builder->profile;
	uint32_t index = index_of(builder, &builder->routine_of_key,
	                          mem_format("%s\n%s\n%s", name.name, name.scope, file),
	                          profile->routines.count);

	if (index == profile->routines.count)
		vec_push(&profile->routines,
		         (struct routine){ .name = pool_intern(builder->strings, name.name),
		                           .scope = pool_intern(builder->strings, name.scope),
		                           .file = pool_intern(builder->strings, file),
		                           .module = "",
		                           .region = TRACE_NONE,
		                           .role = *name.name == '[' ? REGION_PSEUDO : REGION_USER,
		                           .language = name.language,
		                           .figures = figures_unknown() });
	return index;
}

uint32_t builder_pseudo_routine(struct builder *builder, const char *name)
{
	return builder_routine(builder, (struct source_name){ .name = name, .scope = "" }, "");
}

uint32_t builder_site(struct builder *builder, struct site site)
{
	struct profile *profile = builder->profile;
	char *key = mem_format("%u %u %u %u %u\n%s\n%s\n%s", site.routine, site.line, site.role,
	                       site.direction, site.directive, site.file, site.name,
	                       site.variable ? site.variable : "");
	uint32_t index = index_of(builder, &builder->site_of_key, key, profile->sites.count);

	if (index < profile->sites.count)
		return index;
	site.file = trace_text(profile->trace, site.file);
	site.name = trace_text(profile->trace, site.name);
	site.variable = trace_text(profile->trace, site.variable);
	site.region = TRACE_NONE;
	site.traits = traits_of(site.role, site.name);
	site.totals.total = site.totals.min = site.totals.max = NOT_MEASURED;
	site.totals.bytes = NOT_MEASURED;
	site.figures = figures_unknown();
	vec_push(&profile->sites, site);
	return index;
}

void builder_count(struct builder *builder, uint32_t site, uint64_t count, uint64_t total,
                   uint64_t min, uint64_t max)
{
	struct site_totals *totals = &builder->profile->sites.items[site].totals;

	totals->count += count;
	if (total != NOT_MEASURED)
		totals->total = measured_or_0(totals->total) + total;
	totals->min = MIN(totals->min, min);
	if (max != NOT_MEASURED)
		totals->max = MAX(measured_or_0(totals->max), max);
}

static void add_figure(struct figures *figures, enum figure figure, uint64_t value)
{
	figures->of[figure] = measured_or_0(figures->of[figure]) + value;
}

void builder_charge_line(struct builder *builder, uint32_t routine, const char *file, uint32_t line,
                         enum figure figure, uint64_t value)
{
	struct profile *profile = builder->profile;
	uint32_t index = map_get(&builder->line_of_place, map_key(routine, line));

	if (index == MAP_ABSENT) {
		map_put(&builder->line_of_place, map_key(routine, line),
		        index = profile->lines.count);
		vec_push(&profile->lines, (struct line){ .routine = routine,
		                                         .line = line,
		                                         .file = trace_text(profile->trace, file),
		                                         .figures = figures_unknown() });
	}
	add_figure(&profile->lines.items[index].figures, figure, value);
}

void builder_charge(struct builder *builder, struct charge charge, enum figure figure,
                    uint64_t value)
{
	uint64_t place = map_key(charge.routine, charge.process);
	uint32_t index = map_get(&builder->share_of_place, place);
	struct site *sites = builder->profile->sites.items;

	if (index == MAP_ABSENT) {
		map_put(&builder->share_of_place, place, index = builder->shares.count);
		vec_push(&builder->shares,
		         (struct share){ charge.routine, charge.process, figures_unknown() });
	}
	add_figure(&builder->shares.items[index].figures, figure, value);
	builder->measured[figure] = true;
	if (charge.site == TRACE_NONE)
		return;
	builder_charge_line(builder, charge.routine, sites[charge.site].file,
	                    sites[charge.site].line, figure, value);
	for (uint32_t site = charge.site; site != TRACE_NONE; site = sites[site].directive)
		add_figure(&sites[site].figures, figure, value);
}
