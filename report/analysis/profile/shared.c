#include "report/analysis/profile/shared.h"

#include <limits.h>

#include "report/analysis/profile/within_name.h"

struct order {
	char path[PATH_MAX]; /* empty dismisses */
	struct profile_request request;
};

static void add_tallies(struct mpi_job *mpi, struct path_tree *tree, struct tally *sum)
{
	for (unsigned peer = 1; peer < mpi_job_size(mpi); peer++) {
		size_t size;
		void *packed = mpi_job_receive(mpi, peer, &size);

		tally_add_packed(tree, sum, packed, size);
		free(packed);
	}
}

static void send_tally(struct mpi_job *mpi, const struct path_tree *tree, const struct tally *tally)
{
	size_t size;
	void *packed = tally_pack(tree, tally, &size);

	mpi_job_send(mpi, packed, size);
	free(packed);
}

int tally_read_together(struct mpi_job *mpi, struct input *input, struct path_tree *tree,
                        const struct profile_request *request, struct tally *sum,
                        struct error *error)
{
	struct input share = input_copy(input);
	int result;

	input_take_share(&share, mpi);
	tally_read(&share, tree, request, NULL, sum);
	if (mpi_job_is_root(mpi))
		add_tallies(mpi, tree, sum);
	else
		send_tally(mpi, tree, sum);
	result = input_conclude_shared(&share, mpi, error);
	vec_free(&share.selected);
	return result;
}

int profile_summon(struct mpi_job *mpi, const struct input *input,
                   const struct profile_request *request, struct error *error)
{
	struct order order = { .request = *request };

	snprintf(order.path, sizeof(order.path), "%s", input->path);
	mpi_job_broadcast(mpi, &order, sizeof(order));
	return mpi_job_agree(mpi, 0, error);
}

static void serve(struct mpi_job *mpi, const struct order *order,
                  const struct input_options *options)
{
	struct input *input = NULL;
	struct path_tree *tree = NULL;
	struct tally tally = { 0 };
	struct error error;
	int failed =
		input_open(order->path, options, &input, &error) || within_resolve(input, &error);

	if (!mpi_job_agree(mpi, -failed, &error)) {
		tree = path_tree_new(input->trace,
		                     (struct path_rules){ .libraries = order->request.libraries });
		tally_read_together(mpi, input, tree, &order->request, &tally, &error);
	}
	tally_free(&tally);
	path_tree_free(tree);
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
