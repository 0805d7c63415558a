/*
 * gen_recording FOLDER EVENTS RANKS
 *
 * Writes a trace of about EVENTS records as accrecord would: one part for each rank, with samples,
 * attributes and a stream, merged with clock offsets. Prints the number of steps of each rank. In
 * each step of 100 us a rank does, under main:
 *
 *     solve    4 samples of 10 us; a compute region of 20 us that launches a kernel of 12 us
 *     halo     an update of 10 us that copies 4096 bytes in 4 us; MPI_Send and MPI_Recv of 15 us
 */
#include <inttypes.h>
#include <stdio.h>

#include "formats/base/folders.h"
#include "formats/base/options.h"
#include "formats/otf2/merge.h"
#include "formats/otf2/writer.h"

#define US UINT64_C(1000)

enum { MAIN, SOLVE, HALO, COMPUTE, LAUNCH, UPDATE, MEMCPY, SEND, RECEIVE, KERNEL, COPY, REGIONS };
enum { HOST, STREAM, RECORDS_PER_STEP = 24, BYTES = 4096, SAMPLES = 4 };

static const struct {
	const char *name;
	enum region_role role;
	uint32_t parent, line;
} code[REGIONS] = {
	[MAIN] = { "main", REGION_USER, TRACE_NONE, 1 },
	[SOLVE] = { "solve", REGION_USER, MAIN, 11 },
	[HALO] = { "halo", REGION_USER, MAIN, 21 },
	[COMPUTE] = { "acc_compute@synthetic.c:12", REGION_COMPUTE, SOLVE, 12 },
	[LAUNCH] = { "cuLaunchKernel", REGION_GPU_API, COMPUTE, 0 },
	[UPDATE] = { "acc_update@synthetic.c:22", REGION_UPDATE, HALO, 22 },
	[MEMCPY] = { "cuMemcpyDtoH", REGION_GPU_API, UPDATE, 0 },
	[SEND] = { "MPI_Send", REGION_MPI_CALL, HALO, 0 },
	[RECEIVE] = { "MPI_Recv", REGION_MPI_CALL, HALO, 0 },
	[KERNEL] = { "solve_kernel", REGION_KERNEL, TRACE_NONE, 0 },
	[COPY] = { "copy to host", REGION_COPY, TRACE_NONE, 0 },
};

static uint64_t ranks, steps;

/* Each rank's clock starts elsewhere. */
static uint64_t clock_start(uint32_t rank)
{
	return (rank + 1) * UINT64_C(1000000007);
}

/* Each region has the context of the same number. */
static struct trace *define_part(uint32_t rank)
{
	struct trace *trace = trace_new();
	const char *none = trace_text(trace, ""), *file = trace_text(trace, "synthetic.c");
	struct communicator world = { .name = trace_text(trace, "MPI_COMM_WORLD"), .key = 1 };
	char name[32];

	trace->program = trace->command = trace_text(trace, "synthetic");
	trace->sample_period = 10 * US;
	for (int i = 0; i < MEASURE_COUNT; i++)
		trace->measures[i].measured = i != MEASURE_CALLS;
	for (uint32_t i = 0; i < REGIONS; i++) {
		const char *source = code[i].line ? file : none;

		vec_push(&trace->regions,
		         (struct region){ trace_text(trace, code[i].name), none, none, source, none,
		                          code[i].line, .role = code[i].role });
		vec_push(&trace->contexts, (struct context){ code[i].parent, i, source,
		                                             code[i].line + (code[i].line > 0) });
	}
	snprintf(name, sizeof(name), "MPI Rank %u", rank);
	vec_push(&trace->processes, (struct process){ .rank = rank,
	                                              .pid = 1000 + rank,
	                                              .name = trace_text(trace, name),
	                                              .host = trace_text(trace, "node") });
	vec_push(&trace->devices, (struct device){ 0, 0, trace_text(trace, "GPU"), .uuid = none });
	vec_push(&trace->locations, (struct location){ LOCATION_THREAD, 0, 0, TRACE_NONE,
	                                               trace_text(trace, "Master thread"), 0, 0 });
	vec_push(&trace->locations, (struct location){ LOCATION_STREAM, 0, 7, 0,
	                                               trace_text(trace, "CUDA[0:7]"), 0, 0 });
	for (uint32_t member = 0; member < ranks; member++)
		vec_push(&world.members, member);
	vec_push(&trace->communicators, world);
	return trace;
}

static void enter(void *writer, uint64_t time, uint32_t region, const struct attributes *attributes)
{
	archive_sink.enter(writer, &(struct entry){ time, region, region, attributes, false });
}

static void queue_work(void *writer, uint64_t begin, uint64_t end, uint32_t call, uint64_t id)
{
	struct attributes attributes = { 0 };

	attribute_set(&attributes, ATTR_CORRELATION, id);
	enter(writer, begin, code[call].parent, NULL);
	enter(writer, begin + US, call, &attributes);
	archive_sink.leave(writer, begin + 3 * US, NULL);
	archive_sink.leave(writer, end, NULL);
}

static void communicate(void *writer, uint64_t begin, uint32_t call, uint32_t peer)
{
	uint64_t end = begin + 15 * US;

	enter(writer, begin, call, NULL);
	archive_sink.message(
		writer, call == SEND ? begin : end,
		&(struct message){ .kind = call == SEND ? MESSAGE_SEND : MESSAGE_RECEIVE,
	                           .peer = peer,
	                           .bytes = BYTES });
	archive_sink.leave(writer, end, NULL);
}

static void host_step(void *writer, uint32_t rank, uint64_t step, uint64_t start)
{
	for (int i = 1; i <= SAMPLES; i++)
		archive_sink.sample(writer, &(struct sample){ .time = start + 10 * US * i,
		                                              .context = SOLVE,
		                                              .weights = { 9 * US, US, 0 } });
	queue_work(writer, start + 40 * US, start + 60 * US, LAUNCH, 2 * step + 1);
	queue_work(writer, start + 60 * US, start + 70 * US, MEMCPY, 2 * step + 2);
	communicate(writer, start + 70 * US, SEND, (rank + 1) % ranks);
	communicate(writer, start + 85 * US, RECEIVE, (rank + ranks - 1) % ranks);
}

static void stream_step(void *writer, uint32_t rank, uint64_t step, uint64_t start)
{
	struct attributes kernel = { 0 }, copy = { 0 };

	attribute_set(&kernel, ATTR_CAUSE, LAUNCH);
	attribute_set(&kernel, ATTR_CORRELATION, 2 * step + 1);
	attribute_set(&kernel, ATTR_GRID, 1024 | UINT64_C(1) << 32 | UINT64_C(1) << 48);
	attribute_set(&kernel, ATTR_BLOCK, 128 | UINT64_C(1) << 32 | UINT64_C(1) << 48);
	attribute_set(&kernel, ATTR_REGISTERS, 32);
	enter(writer, start + 45 * US, KERNEL, &kernel);
	archive_sink.leave(writer, start + 57 * US, NULL);
	attribute_set(&copy, ATTR_CAUSE, MEMCPY);
	attribute_set(&copy, ATTR_CORRELATION, 2 * step + 2);
	attribute_set(&copy, ATTR_BYTES, BYTES);
	attribute_set(&copy, ATTR_DIRECTION, DIRECTION_TO_HOST);
	enter(writer, start + 64 * US, COPY, &copy);
	archive_sink.leave(writer, start + 68 * US, NULL);
}

static int write_part(const char *folder, uint32_t rank, struct error *error)
{
	struct trace *trace = define_part(rank);
	struct archive_writer *writer;
	int status = archive_writer_open(folder, trace, &(struct archive_options){ .part = true },
	                                 &writer, error);

	for (uint32_t location = HOST; !status && location <= STREAM; location++) {
		archive_writer_begin(writer, location);
		if (location == HOST)
			archive_sink.recording(writer, clock_start(rank), true);
		for (uint64_t step = 0; step < steps; step++)
			(location == HOST ? host_step : stream_step)(
				writer, rank, step, clock_start(rank) + step * 100 * US);
		archive_writer_end(writer, error); /* closing reports a failure too */
	}
	if (!status)
		status = archive_writer_close(writer, error);
	trace_free(trace);
	return status;
}

static int write_trace(const char *folder, struct error *error)
{
	struct archive_part *parts = mem_zeroed(ranks, sizeof(*parts));
	struct trace *run = trace_new();
	char *parts_folder = mem_format("%s/parts", folder);
	int status = 0;

	for (uint32_t rank = 0; rank < ranks && !status; rank++) {
		char *part = mem_format("%s/%u", parts_folder, rank);

		parts[rank] = (struct archive_part){ .directory = trace_text(run, part),
			                             .offset = -(int64_t)clock_start(rank) };
		status = write_part(part, rank, error);
		free(part);
	}
	if (!status)
		status = archive_merge(folder, run, parts, ranks, ranks, error);
	folder_remove(parts_folder);
	free(parts_folder);
	trace_free(run);
	free(parts);
	return status;
}

int main(int argc, char **argv)
{
	struct error error;
	uint64_t events;

	if (argc != 4 || option_count(&events, argv[2], &error) ||
	    option_count(&ranks, argv[3], &error)) {
		say("usage: gen_recording FOLDER EVENTS RANKS");
		return STATUS_BAD_USAGE;
	}
	steps = events / ranks / RECORDS_PER_STEP;
	steps += !steps;
	if (write_trace(argv[1], &error)) {
		say("%s", error.text);
		return STATUS_BAD_INPUT;
	}
	printf("%" PRIu64 "\n", steps);
	return STATUS_OK;
}
