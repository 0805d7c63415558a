#include "report/analysis/profile/shared.h"

#include <limits.h>

#include "report/analysis/profile/tally.h"

struct order {
	char path[PATH_MAX]; /* empty dismisses */
	struct profile_request request;
};

static void add_tallies(struct mpi_job *mpi, struct tally *sum)
{
	for (unsigned peer = 1; peer < mpi_job_size(mpi); peer++) {
		size_t size;
		void *packed = mpi_job_receive(mpi, peer, &size);

		tally_add_packed(sum, packed, size);
		free(packed);
	}
}

static void send_tally(struct mpi_job *mpi, const struct tally *tally)
{
	size_t size;
	void *packed = tally_pack(tally, &size);

	mpi_job_send(mpi, packed, size);
	free(packed);
}

/* Every process calls it. The caller frees the tally, also after a failure. */
static int tally_together(struct mpi_job *mpi, struct input *input,
                          const struct profile_request *request, struct tally **tally,
                          struct error *error)
{
	input_take_share(input, mpi);
	if (mpi_job_agree(mpi, tally_read(input, request, tally, error), error))
		return -1;
	if (mpi_job_is_root(mpi))
		add_tallies(mpi, *tally);
	else
		send_tally(mpi, *tally);
	return input_conclude_shared(input, mpi, error);
}

int profile_read_shared(struct mpi_job *mpi, struct input *input,
                        const struct profile_request *request, struct profile **out,
                        struct error *error)
{
	struct order order = { .request = *request };
	struct input whole = { 0 };
	struct tally *tally = NULL;
	int result;

	if (!mpi || !input->trace)
		return profile_read(input, request, out, error);
	snprintf(order.path, sizeof(order.path), "%s", input->path);
	mpi_job_broadcast(mpi, &order, sizeof(order));
	if (mpi_job_agree(mpi, 0, error))
		return -1;
	vec_each (location, &input->selected)
		vec_push(&whole.selected, *location);
	result = tally_together(mpi, input, request, &tally, error);
	vec_free(&input->selected);
	input->selected = whole.selected;
	if (!result)
		*out = profile_from_tally(input, request, tally);
	tally_free(tally);
	return result;
}

static void serve(struct mpi_job *mpi, const struct order *order,
                  const struct input_options *options)
{
	struct input *input = NULL;
	struct tally *tally = NULL;
	struct error error;

	if (!mpi_job_agree(mpi, input_open(order->path, options, &input, &error), &error))
		tally_together(mpi, input, &order->request, &tally, &error);
	tally_free(tally);
	input_close(input);
}

void profile_serve(struct mpi_job *mpi, const struct input_options *options)
{
	for (struct order order;; serve(mpi, &order, options)) {
		mpi_job_broadcast(mpi, &order, sizeof(order));
		if (!*order.path)
			return;
	}
}

void profile_dismiss(struct mpi_job *mpi)
{
	mpi_job_broadcast(mpi, &(struct order){ 0 }, sizeof(struct order));
}
