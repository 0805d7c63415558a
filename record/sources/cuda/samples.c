/* Samples of the kernels' program counters, summed by instruction and stall. */
#include <string.h>
#include <sys/param.h>

#include "formats/base/memory.h"
#include "record/agent/id_cache.h"
#include "record/sources/cuda/claim.h"
#include "record/sources/cuda/instrument.h"

enum {
	PERIOD_LOG2 = 16, /* cycles */
	/* CUPTI's own 512 MiB and 100 ms would add half a second to the run. */
	HARDWARE_BUFFER = 16 << 20,
	WORKER_SLEEP_MS = 10,
	REASONS_MAX = 64,
	BATCH = 2048,
	SLOTS = 1 << 16,
	PCS_IN_RECORD = 160,
	/* A round lasts this fraction of the run so far, so a long run has few of them. */
	ROUND_DIVISOR = 16,
};

struct batch {
	struct pc_data data;
	struct pc_entry entries[BATCH];
	struct pc_stall stalls[]; /* for each entry, one for each reason */
};

struct slot {
	uint64_t checksum;
	const char *function; /* CUPTI keeps it */
	uint32_t offset, stall;
	uint64_t count;
};

struct samples {
	void *context;
	uint32_t device;
	uint64_t started, round_begin, unplaced;
	size_t reason_count;
	uint32_t reasons[REASONS_MAX];
	uint8_t stalls[REASONS_MAX];
	struct batch *fetched, *left_over; /* CUPTI fills the second as it stops */
	size_t used;
	uint32_t order[SLOTS / 2]; /* the slots in use */
	struct slot slots[SLOTS];
};

static bool list_holds(const char *list, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = list; (at = strstr(at, word)); at++)
		if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	return false;
}

/* STALL_UNKNOWN for CUPTI's totals, and for the twins that count some samples again. */
static enum stall stall_named(const char *name)
{
	static const char *const reasons[] = {
#define X(id, words, reasons) reasons,
		STALLS(X)
#undef X
	};
	const char *reason = strstr(name, "stalled_");

	if (!reason || strstr(reason, "_not_issued"))
		return STALL_UNKNOWN;
	for (int stall = 0; stall < STALL_COUNT; stall++)
		if (list_holds(reasons[stall], reason + strlen("stalled_")))
			return stall;
	return STALL_OTHER;
}

static int choose_reasons(struct samples *samples)
{
	char texts[2 * REASONS_MAX][PC_REASON_NAME_SIZE], *names[COUNT_OF(texts)];
	uint32_t indices[COUNT_OF(texts)];
	struct pc_reasons_call call = { HEAD_OF(pc_reasons_call), samples->context, 0, indices,
		                        names };
	int result = cupti.pc_count_reasons(&WORD_CALL(samples->context, &call.count));

	call.count = MIN(call.count, COUNT_OF(texts));
	for (size_t i = 0; i < call.count; i++)
		*(names[i] = texts[i]) = '\0';
	result = result ?: cupti.pc_reasons(&call);
	for (size_t i = 0; !result && i < call.count && samples->reason_count < REASONS_MAX; i++) {
		samples->reasons[samples->reason_count] = indices[i];
		samples->stalls[samples->reason_count] = stall_named(names[i]);
		samples->reason_count += stall_named(names[i]) != STALL_UNKNOWN;
	}
	return result;
}

static size_t batch_size(const struct samples *samples)
{
	return sizeof(struct batch) + BATCH * samples->reason_count * sizeof(struct pc_stall);
}

static struct batch *batch_new(const struct samples *samples)
{
	struct batch *batch = agent_allocate(batch_size(samples));

	if (!batch)
		return NULL;
	batch->data = (struct pc_data){ sizeof(batch->data), BATCH, .entries = batch->entries };
	for (size_t i = 0; i < BATCH; i++)
		batch->entries[i] =
			(struct pc_entry){ sizeof(*batch->entries),
			                   .stalls = batch->stalls + i * samples->reason_count };
	return batch;
}

static int configure(struct samples *samples)
{
	struct pc_setting settings[] = {
		{ PC_PERIOD, .values = { PERIOD_LOG2 } },
		{ PC_REASONS, .values = { samples->reason_count, (uintptr_t)samples->reasons } },
		{ PC_MODE, .values = { PC_MODE_CONTINUOUS } },
		{ PC_EXPLICIT_START, .values = { true } },
		{ PC_DATA_BUFFER, .values = { (uintptr_t)samples->left_over } },
		{ PC_HARDWARE_BUFFER, .values = { HARDWARE_BUFFER } },
		{ PC_WORKER_SLEEP, .values = { WORKER_SLEEP_MS } },
	};

	if (!samples->fetched || !samples->left_over)
		return RESULT_OUT_OF_MEMORY;
	return cupti.pc_configure(&BUFFER_CALL(samples->context, COUNT_OF(settings), settings));
}

/* After a failure CUPTI may still use its buffer. */
static void disable(struct samples *samples, void (*take)(struct samples *, struct pc_data *))
{
	if (cupti.pc_disable(&SUBJECT_CALL(samples->context)) != RESULT_SUCCESS)
		return;
	if (take)
		take(samples, &samples->left_over->data);
	agent_release(samples->fetched, batch_size(samples));
	agent_release(samples->left_over, batch_size(samples));
}

static int start(void *state, void *context, int device)
{
	struct samples *samples = state;
	int result = cupti.pc_enable(&SUBJECT_CALL(context));

	if (result != RESULT_SUCCESS)
		return result;
	samples->context = context;
	samples->device = device;
	samples->started = samples->round_begin = agent_now();
	result = choose_reasons(samples);
	samples->fetched = batch_new(samples);
	samples->left_over = batch_new(samples);
	result = result ?: configure(samples);
	/* Asked again at the last moment, since nothing after this can be undone. */
	result = result ?: claim_ask_whether_free(context);
	if (result != RESULT_SUCCESS) {
		disable(samples, NULL);
		return result;
	}
	/* After a failure here, stopping or disabling hangs or crashes. */
	return cupti.pc_start(&SUBJECT_CALL(context)) == RESULT_SUCCESS ? RESULT_SUCCESS
	                                                                : RESULT_TRACING_ENDED;
}

static void write_pcs(struct samples *samples, struct thread *thread, uint64_t time, size_t first)
{
	size_t count = MIN(samples->used - first, PCS_IN_RECORD);
	struct spool_pc pcs[PCS_IN_RECORD];
	struct spool_gpu_samples *record;

	for (size_t i = 0; i < count; i++) {
		struct slot *slot = &samples->slots[samples->order[first + i]];

		pcs[i] = (struct spool_pc){ slot->checksum, agent_name(thread, slot->function),
			                    slot->offset, slot->stall, slot->count };
	}
	record = agent_record(thread, SPOOL_GPU_SAMPLES, samples->device,
	                      sizeof(*record) + count * sizeof(*pcs));
	if (!record)
		return;
	record->time = time;
	memcpy(record->pcs, pcs, count * sizeof(*pcs));
	agent_commit(thread);
}

static void end_round(struct samples *samples)
{
	struct thread *thread = agent_enter();
	struct spool_gpu_round *round;
	uint64_t time = agent_now();

	if (thread) {
		for (size_t first = 0; first < samples->used; first += PCS_IN_RECORD)
			write_pcs(samples, thread, time, first);
		round = agent_record(thread, SPOOL_GPU_ROUND, samples->device, sizeof(*round));
		if (round) {
			*round = (struct spool_gpu_round){ round->head, time, samples->round_begin,
				                           samples->unplaced, 1 << PERIOD_LOG2 };
			agent_commit(thread);
		}
		agent_leave(thread);
	}
	while (samples->used)
		samples->slots[samples->order[--samples->used]].count = 0;
	samples->round_begin = time;
	samples->unplaced = 0;
}

static void add(struct samples *samples, struct slot term)
{
	size_t index =
		hash_words((uintptr_t)term.function, (uint64_t)term.offset << 8 | term.stall);
	struct slot *slot;

	if (samples->used == COUNT_OF(samples->order))
		end_round(samples);
	for (; (slot = &samples->slots[index % SLOTS])->count; index++)
		if (!memcmp(slot, &term, offsetof(struct slot, count))) {
			slot->count += term.count;
			return;
		}
	*slot = term;
	samples->order[samples->used++] = index % SLOTS;
}

static enum stall stall_of(const struct samples *samples, uint32_t reason)
{
	for (size_t i = 0; i < samples->reason_count; i++)
		if (samples->reasons[i] == reason)
			return samples->stalls[i];
	return STALL_UNKNOWN;
}

static void take(struct samples *samples, struct pc_data *data)
{
	samples->unplaced += data->unplaced + data->dropped;
	for (const struct pc_entry *entry = data->entries; entry < data->entries + data->count;
	     entry++)
		for (size_t i = 0; i < entry->stall_count; i++) {
			struct slot term = { entry->checksum, entry->function, entry->offset,
				             stall_of(samples, entry->stalls[i].reason),
				             entry->stalls[i].count };

			if (term.count && term.function && term.stall != STALL_UNKNOWN)
				add(samples, term);
		}
}

static int fetch(void *state, bool is_due)
{
	struct samples *samples = state;
	struct pc_data *data = &samples->fetched->data;
	uint64_t now = agent_now();
	int result;

	do {
		result = cupti.pc_fetch(&WORD_CALL(samples->context, data));
		if (result == RESULT_SUCCESS)
			take(samples, data);
	} while (result == RESULT_SUCCESS && data->count && data->remaining);
	if (is_due || now - samples->round_begin >= (now - samples->started) / ROUND_DIVISOR)
		end_round(samples);
	return result;
}

static void stop(void *state)
{
	const struct samples *samples = state;

	cupti.pc_stop(&SUBJECT_CALL(samples->context));
	fetch(state, false);
	disable(state, take);
	end_round(state);
}

const struct instrument gpu_samples = { MEASURE_GPU_SAMPLES, sizeof(struct samples), start, fetch,
	                                stop };
