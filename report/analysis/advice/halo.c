/* halo-staging: update host, send, receive, update device. */
#include "report/analysis/advice/advisor.h"

enum { LEAST_EXCHANGES = 3, OVERSIZED_FACTOR = 4 };

/* The staged copies of the exchanges that begin in one routine. */
struct staging {
	const struct site *site;
	uint64_t exchanges, to_host, to_device, message_bytes, cost, host_time;
	bool predicted;
};

/* The routine whose download began the exchange that the operation is part of, or TRACE_NONE. */
static uint32_t exchange_routine(const struct advisor *advisor, size_t index)
{
	const struct operation *operations = advisor->operations.all.items;
	const struct sequence *sequence = &advisor->survey->sequences[index];

	if (!sequence->staged)
		return TRACE_NONE;
	return operations[operations[index].to_host ? index : sequence->download].site->routine;
}

static double staged_share(const struct advisor *advisor, size_t index)
{
	return MIN(1.0, (double)advisor->survey->sequences[index].staged /
	                        MAX(advisor->operations.all.items[index].count, 1));
}

static struct staging sum_staging(const struct advisor *advisor, uint32_t routine)
{
	struct staging staging = { 0 };

	for (size_t i = 0; i < advisor->operations.all.count; i++) {
		const struct operation *operation = &advisor->operations.all.items[i];
		const struct sequence *sequence = &advisor->survey->sequences[i];
		double share = staged_share(advisor, i);

		if (exchange_routine(advisor, i) != routine)
			continue;
		staging.to_host += operation->to_host * share;
		staging.to_device += operation->to_device * share;
		staging.message_bytes += sequence->message_bytes;
		staging.cost += transfers_cost(operation, share);
		staging.host_time += operation->host_time * share;
		staging.predicted |= operation->is_predicted;
		if (operation->to_host && sequence->staged > staging.exchanges) {
			staging.exchanges = sequence->staged;
			staging.site = operation->site;
		}
	}
	return staging;
}

static void claim_staging(struct advisor *advisor, uint32_t routine)
{
	for (size_t i = 0; i < advisor->operations.all.count; i++)
		if (exchange_routine(advisor, i) == routine) {
			transfers_claim(&advisor->operations.all.items[i],
			                staged_share(advisor, i));
			advisor_concern(advisor, &advisor->operations.all.items[i]);
		}
}

static void describe_staging(struct advisor *advisor, const struct staging *staging,
                             struct finding *finding)
{
	bool is_oversized = staging->to_host > OVERSIZED_FACTOR * staging->message_bytes;

	finding->evidence = phrase(
		advisor,
		"%s%s%s pass through the host: %s %s downloaded before the sends, which carry %s, "
		"and %s uploaded after the receives.",
		staging->predicted ? "Predicted for a GPU: " : "",
		phrase_count(advisor, staging->exchanges, "exchange"), phrase_all_ranks(advisor),
		phrase_bytes(advisor, staging->to_host), staging->predicted ? "would be" : "is",
		phrase_bytes(advisor, staging->message_bytes),
		phrase_bytes(advisor, staging->to_device));
	finding->change =
		phrase(advisor,
	               "%sWith a GPU-aware MPI, hand it the device buffers and drop the "
	               "updates.",
	               is_oversized ? "Far more is copied than sent, so first update only "
	                              "the halo, packed by a kernel. "
	                            : "");
	finding->code = phrase_code(
		advisor, finding->routine,
		"@ host_data use_device(sendbuf, recvbuf)\n"
		"<call |>MPI_Sendrecv(sendbuf, ..., recvbuf, ...)<\n@ end host_data|;>",
		"@ target data <use_device_addr|use_device_ptr>(sendbuf, recvbuf)\n"
		"<call |>MPI_Sendrecv(sendbuf, ..., recvbuf, ...)<\n@ end target data|;>");
}

/* The updates also stall the queue, so their whole time decides whether they are worth a word. */
static void judge_routine(struct advisor *advisor, uint32_t routine)
{
	struct staging staging = sum_staging(advisor, routine);
	struct finding finding;

	if (!staging.site || staging.exchanges < LEAST_EXCHANGES || !staging.to_device ||
	    (!staging.predicted &&
	     per_rank(advisor, MAX(staging.cost, staging.host_time)) < advisor->floor))
		return;
	claim_staging(advisor, routine);
	finding = finding_at_site(FINDING_HALO_STAGING, staging.site);
	finding.cost = per_rank(advisor, staging.cost);
	finding.predicted = staging.predicted;
	finding.to_device = staging.to_device;
	finding.to_host = staging.to_host;
	describe_staging(advisor, &staging, &finding);
	advisor_add(advisor, &finding);
}

void find_halo_staging(struct advisor *advisor)
{
	uint32_t judged = TRACE_NONE;

	for (size_t i = 0; advisor->survey && i < advisor->operations.all.count; i++) {
		const struct operation *operation = &advisor->operations.all.items[i];

		if (operation->to_host && advisor->survey->sequences[i].staged &&
		    operation->site->routine != judged) {
			judged = operation->site->routine;
			judge_routine(advisor, judged);
		}
	}
}
