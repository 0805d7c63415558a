/*
 * The replay of one location: the only call stack of the analysis. It gives each event its path,
 * adds the time up by path, and tells its subscribers.
 *
 *     replay_new, replay_subscribe for each subscriber, replay_run
 */
#ifndef ACCPROF_REPLAY_REPLAY_H
#define ACCPROF_REPLAY_REPLAY_H

#include "formats/input/input.h"
#include "report/analysis/replay/kernel_time.h"
#include "report/analysis/replay/zones.h"

/* An open region. frame[-1] is the one around it; the frame of depth 0 stands for the outside. */
struct frame {
	const struct path *path;
	uint32_t node; /* in the replay's `times` */
	uint32_t depth;
	uint8_t role; /* enum region_role */
	uint64_t begin;
	uint64_t repeat; /* how many entries it stands for; 0 if it continues an earlier one */
	struct frame_state {
		bool clocked;      /* its time comes from its entry and leave, not from samples */
		bool in_runtime;   /* it is, or is in, a call of a runtime */
		bool startup;      /* in [GPU start-up] */
		bool plain;        /* clocked, and neither in start-up nor in a directive */
		bool stands_aside; /* a data construct in its body: the time is the outer frame's */
		uint32_t directive; /* the depth of the frame whose region time this is, or 0 */
		uint32_t timed;     /* the context of the innermost timed call, or TRACE_NONE */
		uint32_t zone;      /* likewise, of such a call or a construct on the host */
	} state;
	uint64_t excluded_before, region_time;
};

/*
 * A stretch of time and the path that it belongs to. Clocked spans come as they end. The stretches
 * between them come with the next sample, which shares its weights out among them. So each of the
 * two kinds is in order, and together they cover all of the time that is recorded.
 */
struct span {
	uint64_t begin, end;
	const struct path *path;
	uint32_t node;    /* in the replay's `times` */
	uint32_t context; /* of its sample; TRACE_NONE if it is clocked or idle */
	bool sampled, idle;
	uint64_t sampled_at; /* if it is sampled: its end, unless clocked time came before the
	                        sample */
	struct weights time; /* as path_classify gives it; nothing if it is idle */
};

/* Any callback may be NULL. A frame is valid during the call. */
struct subscriber {
	unsigned roles; /* enter and leave only for roles with one of these flags; 0 for all */
	void (*enter)(void *state, const struct frame *frame, const struct entry *entry);
	void (*leave)(void *state, const struct frame *frame, uint64_t time,
	              const struct attributes *attributes);
	/* In batches, and so later than the events; but see replay_deliver_spans. */
	void (*spans)(void *state, const struct span *first, const struct span *end);
	/* `frame` is the innermost one, as for a message. */
	void (*sample)(void *state, const struct frame *frame, const struct sample *sample,
	               const struct path *path);
	void (*message)(void *state, const struct frame *frame, uint64_t time,
	                const struct message *message);
	void (*metric)(void *state, uint64_t time, uint32_t metric, double value);
	void (*recording)(void *state, uint64_t time, bool on);
	/* The replay's `times` are final. One subscriber may take them, leaving an empty set. */
	void (*finish)(void *state);
};

enum { SUBSCRIBERS_MAX = 8, SPAN_BATCH = 128, RECENT_CONTEXTS = 256 };

struct subscription {
	struct subscriber calls;
	void *state;
	uint64_t roles; /* a bit for each */
	const struct span *undelivered;
};

/* The path and the context of a sample that stands for some time. */
struct claim {
	uint32_t node, context;
};

/* Time that waits for a sample. */
struct gap {
	uint64_t begin, end;
	uint32_t timed, zone; /* as in a frame */
};

struct replay {
	const struct trace *trace;
	struct path_tree *tree;
	const struct location *location;
	uint32_t location_index;
	struct path_times times;
	uint64_t now;
	uint64_t idle;                /* a pool thread's time between parallel regions */
	const struct path *last_seen; /* where it was last */

	struct part *part; /* with --within, once the location is being read */

	/* The replay's own. */
	struct frame *top;
	VEC(struct frame) stack; /* only its capacity is kept up */
	uint64_t excluded;       /* time so far in start-up or with recording off */
	uint64_t roles;          /* that anybody subscribes to */
	bool started, paused, on_stream, makes_spans;
	bool spans_by_clock; /* time waits for samples that do not cover it, so spans weigh what
	                        they last */
	struct zone_times zones;
	struct claim recent[RECENT_CONTEXTS]; /* the nodes of contexts, by their low bits */
	VEC(struct gap) gaps;
	/* A sample that weighs far less than its gaps, which the next one may share. */
	struct {
		uint64_t length, weight; /* the length is that of the gaps, or 0 if there is none */
		struct weights weights;
	} held;
	struct kernel_times kernels;
	struct claim outside; /* the latest outside all zones */
	struct map inside;    /* by a zone's context: that of the latest sample in it */
	struct subscription subscriptions[SUBSCRIBERS_MAX], *subscriptions_end;
	struct span *spans_end, spans[SPAN_BATCH];
};

/*
 * The tree may be NULL for subscribers that only draw the nesting, and so need no memory for each
 * path. Frames then have just their role, depth and begin, and there are no spans or times.
 */
struct replay *replay_new(const struct trace *trace, struct path_tree *tree, uint32_t location);
struct subscription *replay_subscribe(struct replay *replay, const struct subscriber *subscriber,
                                      void *state);

/* For a subscriber that needs the spans so far before it handles an event. */
static inline void replay_deliver_spans(struct replay *replay, struct subscription *subscription)
{
	const struct span *first = subscription->undelivered;

	subscription->undelivered = replay->spans_end;
	if (first < replay->spans_end && subscription->calls.spans)
		subscription->calls.spans(subscription->state, first, replay->spans_end);
}

/* Reads the location, unless nobody subscribes, and then calls replay_finish. */
void replay_run(struct replay *replay, struct input *input);

/* For events from elsewhere than an input. Its `user` is the replay, which replay_finish frees. */
extern const struct event_sink replay_sink;
void replay_finish(struct replay *replay);

/* For a frame that is being left: its time less start-up and pauses; a directive's region time. */
static inline uint64_t replay_duration(const struct replay *replay, const struct frame *frame)
{
	if (frame->state.directive == frame->depth)
		return frame->region_time;
	return replay->now - frame->begin -
	       (frame->state.startup ? 0 : replay->excluded - frame->excluded_before);
}

/* An analysis that takes part in a pass. `attach` subscribes to the locations that it wants. */
struct participant {
	void (*attach)(void *user, struct replay *replay);
	void *user;
};

struct participants {
	struct participant items[SUBSCRIBERS_MAX];
	size_t count;
};

/* Replays the selected locations in parallel. A process's streams start before its threads. */
void replay_pass(struct input *input, struct path_tree *tree,
                 const struct participants *participants);

#endif
