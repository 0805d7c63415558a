#include "formats/sqlite/cupti_tables.h"

#include <ctype.h>

#include "formats/base/text.h"
#include "formats/names/classes.h"

enum { ID_BITS = 24, ID_MASK = (1 << ID_BITS) - 1 };

const char *string_at(struct string_table *strings, sqlite3_stmt *row, int column)
{
	int64_t id = row_number_or(row, column, -1);
	uint32_t known = id_get(&strings->known, id);

	if (known == MAP_ABSENT) {
		const char *text = "";

		if (strings->lookup && !sqlite3_bind_int64(strings->lookup, 1, id) &&
		    database_step(strings->database, strings->lookup))
			text = row_text(strings->lookup, 1);
		known = pool_id(strings->pool,
		                name_matches("<Unknown> [[]Unknown] --?null?-- [?][?][?]", text)
		                        ? ""
		                        : text);
		sqlite3_reset(strings->lookup);
		id_put(&strings->known, id, known);
	}
	return pool_text(strings->pool, known);
}

void string_table_free(struct string_table *strings)
{
	sqlite3_finalize(strings->lookup);
	id_table_free(&strings->known);
}

uint32_t cupti_process(struct cupti_file *file, int64_t id)
{
	return import_process(file->importer,
	                      file->has_global_ids ? (uint64_t)id >> ID_BITS & ID_MASK : 0);
}

/* nvprof's id is the low half of a pthread_t, which it may store with a sign. */
uint32_t cupti_thread(struct cupti_file *file, int64_t id)
{
	return import_thread(file->importer, cupti_process(file, id),
	                     id & (file->has_global_ids ? ID_MASK : UINT32_MAX));
}

void cupti_add_range(struct cupti_file *file, struct host_span span, const char *domain,
                     const char *name)
{
	struct pool *texts = file->strings.pool;

	span.caller = TRACE_NONE;
	if (!strcmp(domain, "MPI") && starts_with(name, "MPI_")) {
		span.region = import_call_region(file->importer, name);
		span.order = ORDER_STEP;
	} else {
		name = *domain ? pool_format(texts, "%s:%s", domain, name) : name;
		span.region = import_region(file->importer,
		                            (struct region){ name, .role = REGION_RANGE });
	}
	import_span(file->importer, &span);
}

uint32_t rank_in_name(const char *name)
{
	const char *word = strcasestr(name, "rank ");

	if (!word || !isdigit((unsigned char)word[strlen("rank ")]))
		return TRACE_NONE;
	return import_rank(strtoll(word + strlen("rank "), NULL, 10));
}

void cupti_file_free(struct cupti_file *file)
{
	string_table_free(&file->strings);
	map_free(&file->multiprocessors);
}
