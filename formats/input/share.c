#include "formats/input/share.h"

#include <limits.h>

struct numbered_outcome {
	uint32_t location;
	struct location_outcome outcome;
};

int input_open_shared(struct mpi_job *mpi, const char *path, const struct input_options *options,
                      struct input **out, struct error *error)
{
	char found[PATH_MAX] = "";
	int result = 0;

	*out = NULL;
	if (mpi_job_is_root(mpi))
		result = input_open(path, options, out, error);
	if (mpi_job_agree(mpi, result, error))
		return -1;
	if (*out)
		snprintf(found, sizeof(found), "%s", (*out)->path);
	mpi_job_broadcast(mpi, found, sizeof(found));
	if (!mpi_job_is_root(mpi))
		result = input_open(found, options, out, error);
	if (!mpi_job_agree(mpi, result, error))
		return 0;
	input_close(*out);
	*out = NULL;
	return -1;
}

/* Dealt in turn rather than in ranges, since neighbouring ranks tend to be alike in size. */
void input_take_share(struct input *input, const struct mpi_job *mpi)
{
	const struct trace *trace = input->trace;
	struct map turns = { 0 };
	size_t kept = 0;

	vec_each (location, &input->selected) {
		uint32_t rank =
			trace->processes.items[trace->locations.items[*location].process].rank;

		if (map_get(&turns, rank) == MAP_ABSENT)
			map_put(&turns, rank, turns.count);
		if (map_get(&turns, rank) % mpi_job_size(mpi) == mpi_job_rank(mpi))
			input->selected.items[kept++] = *location;
	}
	input->selected.count = kept;
	map_free(&turns);
}

static void send_outcomes(const struct input *input, struct mpi_job *mpi)
{
	struct numbered_outcome *list = mem_zeroed(input->selected.count, sizeof(*list)),
				*end = list;

	vec_each (location, &input->selected)
		*end++ = (struct numbered_outcome){ *location, input->outcomes[*location] };
	mpi_job_send(mpi, list, input->selected.count * sizeof(*list));
	free(list);
}

static void receive_outcomes(struct input *input, struct mpi_job *mpi, unsigned peer)
{
	size_t size;
	struct numbered_outcome *list = mpi_job_receive(mpi, peer, &size);

	for (size_t i = 0; i < size / sizeof(*list); i++)
		input->outcomes[list[i].location] = list[i].outcome;
	free(list);
}

int input_conclude_shared(struct input *input, struct mpi_job *mpi, struct error *error)
{
	if (!mpi_job_is_root(mpi))
		send_outcomes(input, mpi);
	for (unsigned peer = 1; mpi_job_is_root(mpi) && peer < mpi_job_size(mpi); peer++)
		receive_outcomes(input, mpi, peer);
	return mpi_job_agree(mpi,
	                     mpi_job_is_root(mpi) ? input_conclude(input, error)
	                                          : input_check_scratch(input, error),
	                     error);
}
