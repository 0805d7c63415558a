/* The options that choose a part of a trace. */
#include <ctype.h>
#include <errno.h>

#include "formats/base/order.h"
#include "formats/input/input.h"

enum { MOST_JOBS = 1024 };

static bool take_rank(const char **text, unsigned long *rank)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	errno = 0;
	*rank = strtoul(*text, &end, 10);
	*text = end;
	return !errno;
}

/* Returns whether the list is well formed, and sets *found if it has the rank. */
static bool search_list(const char *list, uint32_t rank, bool *found)
{
	for (;; list++) {
		unsigned long first, last;

		if (!take_rank(&list, &first))
			return false;
		last = first;
		if (*list == '-') {
			list++;
			if (!take_rank(&list, &last) || last < first)
				return false;
		}
		*found |= rank >= first && rank <= last;
		if (*list != ',')
			return !*list;
	}
}

bool input_has_rank(const struct input *input, uint32_t rank)
{
	bool found = false;

	return !input->ranks || (search_list(input->ranks, rank, &found) && found);
}

static int compare_ranks(const void *a, const void *b)
{
	return ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

struct rank_list input_list_ranks(const struct input *input)
{
	const struct trace *trace = input->trace;
	struct rank_list ranks = { .of_process =
		                           mem_zeroed(trace->processes.count, sizeof(uint32_t)) };
	struct map places = { 0 };

	vec_each (process, &trace->processes)
		if (input_has_rank(input, process->rank) &&
		    map_get(&places, process->rank) == MAP_ABSENT) {
			map_put(&places, process->rank, 0);
			vec_push(&ranks.numbers, process->rank);
		}
	vec_sort(&ranks.numbers, compare_ranks);
	vec_each (rank, &ranks.numbers)
		map_put(&places, *rank, rank - ranks.numbers.items);
	for (size_t i = 0; i < trace->processes.count; i++)
		ranks.of_process[i] = map_get(&places, trace->processes.items[i].rank);
	map_free(&places);
	return ranks;
}

void rank_list_free(struct rank_list *ranks)
{
	vec_free(&ranks->numbers);
	free(ranks->of_process);
}

static int set_ranks(void *field, const char *value, struct error *error)
{
	bool found = false;

	if (!search_list(value, 0, &found))
		return error_set(error, "'%s' is not a list of ranks, such as 0,4-7", value);
	return option_text(field, value, error);
}

static int set_jobs(void *field, const char *value, struct error *error)
{
	if (option_count(field, value, error))
		return -1;
	if (*(uint64_t *)field > MOST_JOBS)
		return error_set(error, "at most %d threads can be used", MOST_JOBS);
	return 0;
}

static int set_until(void *field, const char *value, struct error *error)
{
	if (option_duration(field, value, error))
		return -1;
	return *(uint64_t *)field ? 0 : error_set(error, "the time must be later than 0");
}

static int set_within(void *field, const char *value, struct error *error)
{
	return *value ? option_text(field, value, error)
	              : error_set(error, "name a routine or an NVTX range");
}

const struct option_spec input_option_specs[] = {
	{ "within", 0, "NAME", "only inside this routine, with its callees, or NVTX range",
	  set_within, offsetof(struct input_options, within) },
	{ "jobs", 'j', "N", "threads to read with (default: the cores, at most 8)", set_jobs,
	  offsetof(struct input_options, jobs) },
	{ "ranks", 0, "LIST", "only these ranks, such as 0,4-7", set_ranks,
	  offsetof(struct input_options, ranks) },
	{ "from", 0, "S", "only from this second of the trace on", option_duration,
	  offsetof(struct input_options, from) },
	{ "until", 0, "S", "only up to this second", set_until,
	  offsetof(struct input_options, until) },
	{ 0 },
};
