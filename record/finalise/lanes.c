/*
 * Gives the threads their locations. Where a process made many, those that are alike and did not
 * overlap share one, a lane, so that the files follow the number alive at once.
 */
#include <string.h>

#include "record/finalise/conversion.h"

/* Up to so many threads, each keeps a location of its own. */
enum { SEPARATE_MAX = 64 };

struct lane {
	enum thread_use use;
	uint64_t origin; /* the address of its threads' start routine, or 0 */
	VEC(const struct spool_thread *) threads;
};

typedef VEC(struct lane) lane_list;

static uint64_t origin_of(const struct spool *spool, const struct spool_thread *thread)
{
	vec_each (sighting, &thread->sightings) {
		const struct spool_path *path = spool_find_path(spool, sighting->path);

		if (!sighting->claim && path)
			return path->address;
	}
	return 0;
}

/* Lanes take turns, so the second thread of one team follows the second of the team before. */
static struct lane *find_free(const lane_list *lanes, const struct lane *like,
                              const struct spool_thread *thread)
{
	struct lane *chosen = NULL;

	vec_each (lane, lanes) {
		const struct spool_thread *latest = *vec_last(&lane->threads);

		if (lane->use == like->use && lane->origin == like->origin &&
		    latest->role == thread->role && latest->end <= thread->begin &&
		    (!chosen || latest->begin < (*vec_last(&chosen->threads))->begin))
			chosen = lane;
	}
	return chosen;
}

static lane_list assign(struct conversion *conversion)
{
	const struct spool *spool = conversion->spool;
	lane_list lanes = { 0 };

	vec_each (thread, &spool->threads) {
		struct lane own = { .use = thread_classify(conversion, thread),
			            .origin = origin_of(spool, thread) };
		struct lane *lane = spool->threads.count > SEPARATE_MAX
		                            ? find_free(&lanes, &own, thread)
		                            : NULL;

		if (!lane) {
			vec_push(&lanes, own);
			lane = vec_last(&lanes);
		}
		vec_push(&lane->threads, thread);
	}
	return lanes;
}

/* A thread inherits the name of the program, which tells nothing about it. */
static const char *lane_name(struct trace *trace, const struct lane *lane, uint32_t number)
{
	const struct spool_thread *first = lane->threads.items[0];
	bool named = strncmp(first->name, trace->program, strlen(first->name)) != 0;

	if (first->role == SPOOL_THREAD_MAIN)
		return trace_text(trace, "Master thread");
	vec_each (thread, &lane->threads)
		named &= !strcmp((*thread)->name, first->name);
	return named ? pool_format(&trace->strings, "Thread %u (%s)", number, first->name)
	             : pool_format(&trace->strings, "Thread %u", number);
}

static int write_lane(struct conversion *conversion, const struct lane *lane, struct error *error)
{
	struct trace *trace = conversion->trace;
	uint32_t number = trace->locations.count;

	vec_push(&trace->locations,
	         (struct location){
			 .kind = lane->use >= THREAD_HELPER ? LOCATION_HELPER_THREAD
	                                                    : LOCATION_THREAD,
			 .number = number,
			 .device = TRACE_NONE,
			 .name = lane_name(trace, lane, number),
			 .later_threads = lane->threads.count - 1,
		 });
	if (lane->use == THREAD_DORMANT)
		archive_writer_begin_digest(conversion->writer, number);
	else
		archive_writer_begin(conversion->writer, number);
	vec_each (thread, &lane->threads) {
		if (thread > lane->threads.items)
			archive_sink.recording(conversion->writer, 0, false);
		timeline_write(conversion, *thread, lane->use);
		calls_write(conversion, *thread);
	}
	return archive_writer_end(conversion->writer, error);
}

int lanes_write(struct conversion *conversion, struct error *error)
{
	const struct spool *spool = conversion->spool;
	const struct spool_thread lost_main = { .role = SPOOL_THREAD_MAIN,
		                                .begin = spool->header.begin,
		                                .end = spool->end };
	lane_list lanes = assign(conversion);
	int status = 0;

	if (!lanes.count) {
		vec_push(&lanes, (struct lane){ .use = THREAD_PROGRAM });
		vec_push(&lanes.items->threads, &lost_main);
	}
	/* Helpers come last, so that the program's threads are numbered without gaps. */
	for (int helpers = 0; helpers < 2; helpers++)
		vec_each (lane, &lanes)
			if (!status && (lane->use >= THREAD_HELPER) == helpers)
				status = write_lane(conversion, lane, error);
	vec_each (lane, &lanes)
		vec_free(&lane->threads);
	vec_free(&lanes);
	return status;
}
