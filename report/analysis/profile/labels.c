#include "report/analysis/profile/labels.h"

struct labelling {
	const struct routine *routines;
	size_t count;
	struct pool *pool;
	const char **labels;
	uint8_t *details;         /* enum label_detail */
	VEC(uint32_t) unsettled;  /* those whose labels are not yet their own */
	struct short_paths paths; /* of the routines that need one */
};

static const char *label_of(struct labelling *labelling, const struct routine *routine,
                            enum label_detail detail)
{
	bool has_module = detail >= LABEL_MODULE && *routine->file;
	const char *module = has_module ? short_path(&labelling->paths, routine->module) : "";
	const char *origin =
		detail >= LABEL_FILE ? short_path(&labelling->paths, routine_origin(routine)) : "";
	const char *scope = detail >= LABEL_SCOPE ? routine->scope : "";
	char line[16] = "";

	if (detail >= LABEL_LINE && routine->line)
		snprintf(line, sizeof(line), "%u:", routine->line);
	return pool_format(labelling->pool, "%s%s%s%s%s%s%s%s", module, *module ? ":" : "", origin,
	                   *origin ? ":" : "", line, scope, *scope ? "::" : "", routine->name);
}

static void gather_paths(struct labelling *labelling)
{
	vec_each (index, &labelling->unsettled) {
		short_paths_add(&labelling->paths, labelling->routines[*index].file);
		short_paths_add(&labelling->paths, labelling->routines[*index].module);
	}
	short_paths_settle(&labelling->paths);
}

/* A name that other routines have too would not select the one without a scope. */
static bool says_too_little(const struct routine *routine, enum label_detail detail)
{
	return detail == LABEL_SCOPE && !*routine->scope && *routine_origin(routine);
}

static void try_detail(struct labelling *labelling, enum label_detail detail)
{
	struct map is_shared = { 0 };
	size_t kept = 0;

	vec_each (index, &labelling->unsettled) {
		labelling->labels[*index] =
			label_of(labelling, &labelling->routines[*index], detail);
		labelling->details[*index] = detail;
	}
	for (size_t i = 0; i < labelling->count; i++) {
		uintptr_t label = (uintptr_t)labelling->labels[i];

		map_put(&is_shared, label, map_get(&is_shared, label) != MAP_ABSENT);
	}
	vec_each (index, &labelling->unsettled)
		if (map_get(&is_shared, (uintptr_t)labelling->labels[*index]) ||
		    says_too_little(&labelling->routines[*index], detail))
			labelling->unsettled.items[kept++] = *index;
	labelling->unsettled.count = kept;
	map_free(&is_shared);
}

/* Routines that differ only in their symbols or roles. */
static void number_the_rest(struct labelling *labelling)
{
	struct map uses = { 0 };

	vec_each (index, &labelling->unsettled) {
		const char **label = &labelling->labels[*index];
		uint32_t before = map_get(&uses, (uintptr_t)*label);
		uint32_t number = before == MAP_ABSENT ? 1 : before + 1;

		map_put(&uses, (uintptr_t)*label, number);
		*label = pool_format(labelling->pool, "%s#%u", *label, number);
	}
	map_free(&uses);
}

const char **routine_labels(const struct routine *routines, size_t count, enum label_detail least,
                            struct pool *pool)
{
	struct labelling labelling = { .routines = routines,
		                       .count = count,
		                       .pool = pool,
		                       .labels = mem_zeroed(count, sizeof(*labelling.labels)),
		                       .details = mem_zeroed(count, sizeof(*labelling.details)) };

	for (size_t i = 0; i < count; i++)
		vec_push(&labelling.unsettled, i);
	for (int detail = LABEL_NAME; detail < LABEL_DETAILS && labelling.unsettled.count;
	     detail++) {
		if (detail == LABEL_FILE)
			gather_paths(&labelling);
		try_detail(&labelling, detail);
	}
	number_the_rest(&labelling);
	for (size_t i = 0; i < count; i++)
		if (labelling.details[i] < least)
			labelling.labels[i] = label_of(&labelling, &routines[i], least);
	short_paths_free(&labelling.paths);
	vec_free(&labelling.unsettled);
	free(labelling.details);
	return labelling.labels;
}

const char **profile_labels(const struct profile *profile)
{
	return routine_labels(profile->routines.items, profile->routines.count, LABEL_NAME,
	                      &profile->trace->strings);
}

const char *profile_short_path(const struct profile *profile, const char *path)
{
	struct short_paths *files = profile->files;

	if (!files->lengths.count) {
		vec_each (routine, &profile->routines)
			short_paths_add(files, routine->file);
		vec_each (line, &profile->lines)
			short_paths_add(files, line->file);
		vec_each (site, &profile->sites)
			short_paths_add(files, site->file);
		short_paths_settle(files);
	}
	return short_path(files, path);
}
