#include "convert/timeline/timeline.h"
#include "formats/timeline/writer.h"

static const char *const kind_names[] = {
#define X(id, name) name,
	TIMELINE_KINDS(X)
#undef X
};

const char *timeline_kind_name(enum timeline_kind kind)
{
	return kind_names[kind];
}

static int add_kind(uint32_t *kinds, const char *word, size_t length, struct error *error)
{
#define X(id, name) ", " name
	static const char list[] = TIMELINE_KINDS(X);
#undef X

	for (int kind = 0; kind < KIND_COUNT; kind++) {
		if (strlen(kind_names[kind]) == length &&
		    !strncmp(kind_names[kind], word, length)) {
			*kinds |= 1U << kind;
			return 0;
		}
	}
	return error_set(error, "'%.*s' is no kind of event; choose from %s", (int)length, word,
	                 list + 2);
}

static int option_kinds(void *field, const char *value, struct error *error)
{
	for (const char *end;; value = end + 1) {
		end = strchrnul(value, ',');
		if (add_kind(field, value, end - value, error))
			return -1;
		if (!*end)
			return 0;
	}
}

#define FIELD(name) offsetof(struct timeline_options, name)

const struct option_spec timeline_option_specs[] = {
	{ "libraries", 0, NULL, "also draw frames of libc, the runtimes and MPI", option_flag,
	  FIELD(libraries) },
	{ "only", 0, "KINDS", "draw only these, such as kernels,copies,messages", option_kinds,
	  FIELD(only) },
	{ "without", 0, "KINDS", "leave these out, such as driver,launches", option_kinds,
	  FIELD(without) },
	{ "min-duration", 0, "T", "leave out shorter slices, such as 50us", option_duration,
	  FIELD(min_duration) },
	{ "max-events", 0, "N", "fold the shortest slices until N events are left", option_count,
	  FIELD(max_events) },
	{ 0 },
};
