#include "convert/timeline/pass.h"

#include "convert/timeline/painter.h"

enum { PEN_HEADER = 1, PEN_ARROWS, PEN_FIRST_LOCATION };

struct work {
	struct pass *pass;
	void *shared;
	struct matcher *matcher;
	struct sorter *launches;
	size_t totals_size;
	struct totals *totals[LANE_COUNT];
	uint64_t last_times[LANE_COUNT];
	bool *has_finished; /* by process: it has sent all its blocks */
	int arrows_result;
	struct error *error;
};

static struct canvas canvas_open(struct work *work, struct lane *lane, uint32_t pen_number,
                                 const struct track *track)
{
	const struct timeline_writer *writer = work->pass->writer;
	struct canvas canvas = {
		.pen = { work->pass->timeline, &lane->block, pen_number, track, work->shared,
		         mem_zeroed(1, writer->pen_size) },
		.writer = writer,
		.lane = lane,
		.totals = work->totals[lane->number],
	};

	if (writer->start_pen)
		writer->start_pen(&canvas.pen);
	return canvas;
}

static void canvas_close(struct canvas *canvas)
{
	if (canvas->writer->finish_pen)
		canvas->writer->finish_pen(&canvas->pen);
	free(canvas->pen.own);
}

static void draw_header(void *user, struct lane *lane, size_t item)
{
	struct canvas canvas = canvas_open(user, lane, PEN_HEADER, NULL);

	/* In JSON, each has one event for its name and one for its place. */
	canvas_count(&canvas, 2 * timeline_describe(canvas.writer, &canvas.pen), UINT64_MAX);
	canvas_close(&canvas);
}

static void draw_location(void *user, struct lane *lane, size_t item)
{
	struct work *work = user;
	const struct timeline *timeline = work->pass->timeline;
	uint32_t location = work->pass->input->selected.items[item];
	struct canvas canvas = canvas_open(work, lane, PEN_FIRST_LOCATION + location,
	                                   &timeline->tracks[location].main);

	canvas.location = location;
	if (timeline_draws(timeline, KIND_LAUNCHES))
		canvas.launches = sorter_borrow(work->launches);
	paint_location(&canvas, work->pass->input,
	               timeline_draws(timeline, KIND_MESSAGES) ? work->matcher : NULL);
	if (canvas.launches)
		sorter_give_back(canvas.launches);
	work->last_times[lane->number] = MAX(work->last_times[lane->number], canvas.last_time);
	canvas_close(&canvas);
}

static void draw_arrows(void *user, struct lane *lane, size_t item)
{
	struct work *work = user;
	struct canvas canvas = canvas_open(work, lane, PEN_ARROWS, NULL);

	work->arrows_result = arrows_write(&canvas, work->matcher, work->launches, work->error);
	canvas_close(&canvas);
}

static bool write_bytes(const struct work *work, const void *data, size_t size)
{
	return !work->pass->output || output_write(work->pass->output, data, size);
}

static bool write_block(void *work, const struct block *block)
{
	return write_bytes(work, block->items, block->count);
}

/* Writes one block from each process that has any left. An empty one is a process's last. */
static bool collect_round(struct work *work)
{
	bool any = false;

	for (unsigned peer = 1; peer < mpi_job_size(work->pass->mpi); peer++) {
		size_t size;
		void *data;

		if (work->has_finished[peer])
			continue;
		data = mpi_job_receive(work->pass->mpi, peer, &size);
		write_bytes(work, data, size);
		free(data);
		work->has_finished[peer] = !size;
		any = true;
	}
	return any;
}

static bool share_block(void *user, const struct block *block)
{
	struct work *work = user;

	if (!mpi_job_is_root(work->pass->mpi)) {
		mpi_job_send(work->pass->mpi, block->items, block->count);
		return true;
	}
	collect_round(work);
	return write_block(work, block);
}

static int draw_on_root(struct work *work, void (*draw)(void *, struct lane *, size_t))
{
	struct lanes_job job = { mpi_job_is_root(work->pass->mpi), 1, draw, write_block, work };

	return lanes_run(&job, work->error);
}

static int draw_locations(struct work *work)
{
	struct mpi_job *mpi = work->pass->mpi;
	const struct input *input = work->pass->input;
	struct lanes_job job = { input->selected.count, input->jobs, draw_location, share_block,
		                 work };
	int result = lanes_run(&job, work->error);

	if (!mpi_job_is_root(mpi))
		mpi_job_send(mpi, NULL, 0);
	while (mpi_job_is_root(mpi) && collect_round(work))
		continue;
	matcher_gather(work->matcher, mpi);
	sorter_gather(work->launches, mpi);
	return result;
}

/* Frees the part. */
static void add_totals(struct work *work, struct totals *part)
{
	uint64_t *sums = (uint64_t *)work->totals[0];

	for (size_t i = 0; i < work->totals_size / sizeof(*sums); i++)
		sums[i] += ((const uint64_t *)part)[i];
	free(part);
}

static void gather_totals(struct work *work)
{
	struct pass *pass = work->pass;
	size_t size;

	for (unsigned lane = 0; lane < LANE_COUNT; lane++) {
		if (lane)
			add_totals(work, work->totals[lane]);
		pass->last_time = MAX(pass->last_time, work->last_times[lane]);
	}
	pass->totals = work->totals[0];
	if (!mpi_job_is_root(pass->mpi)) {
		mpi_job_send(pass->mpi, pass->totals, work->totals_size);
		mpi_job_send(pass->mpi, &pass->last_time, sizeof(pass->last_time));
		return;
	}
	for (unsigned peer = 1; peer < mpi_job_size(pass->mpi); peer++) {
		uint64_t *last_time;

		add_totals(work, mpi_job_receive(pass->mpi, peer, &size));
		last_time = mpi_job_receive(pass->mpi, peer, &size);
		pass->last_time = MAX(pass->last_time, *last_time);
		free(last_time);
	}
}

static int draw(struct work *work)
{
	const char *ending = work->pass->writer->ending;
	struct mpi_job *mpi = work->pass->mpi;
	int result;

	if (mpi_job_agree(mpi, draw_on_root(work, draw_header), work->error) ||
	    mpi_job_agree(mpi, draw_locations(work), work->error))
		return -1;
	result = draw_on_root(work, draw_arrows) ? -1 : work->arrows_result;
	if (ending)
		write_bytes(work, ending, strlen(ending));
	return mpi_job_agree(mpi, result, work->error);
}

int pass_run(struct pass *pass, struct error *error)
{
	const struct trace *trace = pass->timeline->trace;
	struct work work = {
		.pass = pass,
		.shared = pass->writer->prepare ? pass->writer->prepare(pass->timeline) : NULL,
		.matcher = matcher_new(trace),
		.launches = sorter_new(),
		.totals_size = sizeof(struct totals) + trace->regions.count * sizeof(uint64_t),
		.has_finished = mem_zeroed(mpi_job_size(pass->mpi), sizeof(bool)),
		.error = error,
	};
	int result;

	for (unsigned lane = 0; lane < LANE_COUNT; lane++)
		work.totals[lane] = mem_zeroed(1, work.totals_size);
	result = draw(&work);
	gather_totals(&work);
	if (pass->writer->release)
		pass->writer->release(work.shared);
	matcher_free(work.matcher);
	sorter_free(work.launches);
	free(work.has_finished);
	return result;
}
