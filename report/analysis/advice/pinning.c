/* pageable-transfer: host memory that is copied often enough to be worth pinning. */
#include "formats/base/directive_text.h"
#include "report/analysis/advice/advisor.h"

enum {
	ASSUMED_PINNED_RATE = 25, /* bytes a nanosecond, over PCIe 4 */
	/* Pinning a piece and unpinning it, as measured with pages of 4 kB: ns, and bytes a ns. */
	PINNING_LATENCY = 150000,
	PINNING_RATE = 12,
	LEAST_BULK_BYTES = 1 << 18,
	LEAST_BULK_COPIES = 4,
	/* Without an address or a name, only so many copies suggest that they are of one array. */
	LEAST_NAMELESS_COPIES = 10,
};

/* For one copy, pinning costs about what it saves. What is left of another finding may be a part.
 */
#define LEAST_PASSES 1.5

/* The pageable copies of one operation in one direction, or those of a part of them. */
struct flow {
	double gain,
		time; /* the former as far as it is unclaimed, and before the cost of pinning */
	uint64_t bytes, copies;
	const struct site *site;
	bool has_addresses;
};

/* Host memory that one call would pin, with its copies; or all that is worth it. */
struct pinning {
	double gain, time, cost;
	double unclaimed_bytes;
	uint64_t pieces, size, copies, bytes[DIRECTION_TO_HOST + 1];
	struct flow costliest;
	bool is_assumed;
	const char *variable;      /* of a piece, or "" */
	struct mentions variables; /* of the sum */
};

static bool is_bulk_copy(const struct site *site)
{
	return site->role == REGION_COPY && site->origin == COPY_USER_DATA &&
	       crosses_to_or_from_device(site->direction) && measured_or_0(site->totals.total) &&
	       measured_or_0(site->totals.bytes) / MAX(site->totals.count, 1) >= LEAST_BULK_BYTES;
}

/* Bytes a nanosecond in the run's own pinned copies, or 0. */
static double measured_pinned_rate(const struct profile *profile)
{
	uint64_t bytes = 0, time = 0;

	vec_each (site, &profile->sites)
		if (is_bulk_copy(site) && !site->pageable) {
			bytes += site->totals.bytes;
			time += site->totals.total;
		}
	return time ? (double)bytes / time : 0;
}

/* A staged copy is fast on the device, but the host has also copied it, inside the directive. */
static uint64_t pageable_time(const struct advisor *advisor, const struct site *site)
{
	const struct operation *operation = operation_of_site(&advisor->operations, site);

	if (!site->is_staged || !operation)
		return site->totals.total;
	return MAX(site->totals.total,
	           (double)(operation->transfer_time -
	                    MIN(operation->allocation_time, operation->transfer_time)) *
	                   site->totals.bytes / MAX(operation_volume(operation), 1));
}

static uint64_t pinning_gain(const struct advisor *advisor, const struct site *site, double rate)
{
	const struct operation *operation = operation_of_site(&advisor->operations, site);

	if (!is_bulk_copy(site) || !site->pageable ||
	    site->totals.bytes / rate >= pageable_time(advisor, site))
		return 0;
	return (pageable_time(advisor, site) - site->totals.bytes / rate) *
	       (operation ? operation->unclaimed.transfers : 1);
}

static struct flow flow_of_site(const struct advisor *advisor, const struct site *site, double rate)
{
	return (struct flow){ .gain = pinning_gain(advisor, site, rate),
		              .time = pageable_time(advisor, site),
		              .bytes = site->totals.bytes,
		              .copies = site->totals.count,
		              .site = site };
}

static struct flow *flow_at(struct flow *flows, size_t operation, uint8_t direction)
{
	return &flows[2 * operation + (direction == DIRECTION_TO_HOST)];
}

/* NULL for a copy that belongs to no operation. */
static struct flow *flow_with(const struct advisor *advisor, struct flow *flows,
                              const struct site *site)
{
	const struct operation *operation = operation_of_site(&advisor->operations, site);

	return operation
	               ? flow_at(flows, operation - advisor->operations.all.items, site->direction)
	               : NULL;
}

static struct flow *list_flows(const struct advisor *advisor, double rate)
{
	struct flow *flows = mem_zeroed(2 * advisor->operations.all.count, sizeof(*flows));

	vec_each (site, &advisor->profile->sites) {
		struct flow *sum = flow_with(advisor, flows, site), own;

		if (!sum || !pinning_gain(advisor, site, rate))
			continue;
		own = flow_of_site(advisor, site, rate);
		if (own.gain > sum->gain)
			sum->site = site;
		sum->gain += own.gain;
		sum->time += own.time;
		sum->bytes += own.bytes;
	}
	return flows;
}

static void add_flow(struct advisor *advisor, struct pinning *piece, struct flow flow)
{
	const struct operation *operation = operation_of_site(&advisor->operations, flow.site);

	advisor_concern(advisor, operation);
	piece->gain += flow.gain;
	piece->time += flow.time;
	piece->copies += flow.copies;
	piece->bytes[flow.site->direction] += flow.bytes;
	piece->unclaimed_bytes += flow.bytes * (operation ? operation->unclaimed.transfers : 1);
	if (flow.gain > piece->costliest.gain)
		piece->costliest = flow;
}

static void add_if_worth_it(struct advisor *advisor, struct pinning *sum,
                            const struct pinning *piece)
{
	double cost = (double)piece->pieces * PINNING_LATENCY + (double)piece->size / PINNING_RATE;

	if (piece->unclaimed_bytes < LEAST_PASSES * piece->size || piece->gain <= cost)
		return;
	sum->gain += piece->gain - cost;
	sum->cost += cost;
	sum->time += piece->time;
	sum->pieces += piece->pieces;
	sum->size += piece->size;
	sum->copies += piece->copies;
	sum->bytes[DIRECTION_TO_DEVICE] += piece->bytes[DIRECTION_TO_DEVICE];
	sum->bytes[DIRECTION_TO_HOST] += piece->bytes[DIRECTION_TO_HOST];
	sum->is_assumed |= piece->is_assumed;
	if (*piece->variable)
		vec_push(&sum->variables.all,
		         (struct mention){ item_name(&advisor->advice->texts, piece->variable),
		                           piece->gain });
	if (piece->costliest.gain > sum->costliest.gain)
		sum->costliest = piece->costliest;
}

/* Copies of overlapping memory are of one piece. Movements come in the order of their addresses. */
static void pieces_from_addresses(struct advisor *advisor, struct flow *flows, struct pinning *sum)
{
	const struct movement *first = NULL;
	struct pinning piece = { .variable = "" };

	vec_each (movement, &advisor->survey->movements) {
		struct flow *flow = flow_at(flows, movement->operation, movement->direction);
		uint64_t length = movement->bytes / movement->count;
		double share = (double)movement->bytes / MAX(flow->bytes, movement->bytes);

		if (!flow->site || length < LEAST_BULK_BYTES)
			continue;
		flow->has_addresses = true;
		if (!first || movement->process != first->process ||
		    movement->address >= first->address + piece.size) {
			add_if_worth_it(advisor, sum, &piece);
			piece = (struct pinning){ .pieces = 1, .variable = movement->variable };
			first = movement;
		}
		piece.size = MAX(piece.size, movement->address - first->address + length);
		add_flow(advisor, &piece,
		         (struct flow){ flow->gain * share, flow->time * share, movement->bytes,
		                        movement->count, .site = flow->site });
	}
	add_if_worth_it(advisor, sum, &piece);
}

/* Where a site's copies have no addresses, each rank is taken to copy one piece there. */
static void pieces_from_totals(struct advisor *advisor, struct flow *flows, double rate,
                               struct pinning *sum)
{
	vec_each (site, &advisor->profile->sites) {
		const struct flow *flow = flow_with(advisor, flows, site);
		struct pinning piece = { .pieces = advisor->profile->ranks,
			                 .is_assumed = true,
			                 .variable = site->variable };

		if (!pinning_gain(advisor, site, rate) || (flow && flow->has_addresses) ||
		    (!*site->variable &&
		     per_rank(advisor, site->totals.count) < LEAST_NAMELESS_COPIES))
			continue;
		piece.size = site->totals.bytes / MAX(site->totals.count, 1) * piece.pieces;
		add_flow(advisor, &piece, flow_of_site(advisor, site, rate));
		add_if_worth_it(advisor, sum, &piece);
	}
}

static void propose_pinning(struct advisor *advisor, const struct pinning *pinning,
                            struct finding *finding)
{
	static const char *const ways[] = {
		[OFFLOADER_CUDA] = ", or allocate them with cudaMallocHost",
		[OFFLOADER_GCC] = ". Call it after the first directive, and link with -lcudart",
		[OFFLOADER_OPENMP] = ". Call it after the first directive, and link with -lcudart",
		[OFFLOADER_OPENACC] = ", or with NVHPC's -gpu=pinned",
	};
	const struct operation *operation = operation_of_site(&advisor->operations, finding->site);

	finding->change = phrase(
		advisor,
		"%s once, outside the loop, with cudaHostRegister%s. The %s that pinning and "
		"unpinning %s take are allowed for. Leave alone what is copied only once.",
		pinning->is_assumed ? "If these are the same arrays each time, pin them"
				    : "Pin these arrays",
		ways[operation ? operation_offloader(&advisor->operations, operation)
	                       : OFFLOADER_CUDA],
		phrase_time(advisor, per_rank(advisor, pinning->cost)),
		phrase_bytes(advisor, per_rank(advisor, pinning->size)));
	finding->code =
		in_language(advisor, finding->routine,
	                    "status = cudaHostRegister(c_loc(a), c_sizeof(a(1)) * size(a), 0)",
	                    "cudaHostRegister(a, bytes, cudaHostRegisterDefault);");
}

void find_pageable_transfers(struct advisor *advisor)
{
	double measured = measured_pinned_rate(advisor->profile);
	double rate = measured > 0 ? measured : ASSUMED_PINNED_RATE;
	struct flow *flows = list_flows(advisor, rate);
	struct pinning sum = { 0 };
	struct finding finding;
	const char *list;
	uint64_t moved;

	if (advisor->survey)
		pieces_from_addresses(advisor, flows, &sum);
	pieces_from_totals(advisor, flows, rate, &sum);
	free(flows);
	list = phrase_list(advisor, &sum.variables);
	if (per_rank(advisor, sum.copies) < LEAST_BULK_COPIES ||
	    per_rank(advisor, sum.gain) < advisor->floor)
		return;
	finding = finding_at_site(FINDING_PAGEABLE_TRANSFER, sum.costliest.site);
	finding.cost = per_rank(advisor, sum.gain);
	finding.to_device = sum.bytes[DIRECTION_TO_DEVICE];
	finding.to_host = sum.bytes[DIRECTION_TO_HOST];
	moved = finding.to_device + finding.to_host;
	finding.evidence = phrase(advisor,
	                          "%s%s went through pageable host memory that is copied more than "
	                          "once%s, at %s, most "
	                          "of all here. %s %s.",
	                          phrase_bytes(advisor, moved), phrase_all_ranks(advisor),
	                          *list ? phrase(advisor, " (%s)", list) : "",
	                          real_text(UNIT_RATE, 1e9 * moved / sum.time).text,
	                          measured > 0 ? "This run's pinned copies reached"
	                                       : "Pinned copies are assumed to reach",
	                          real_text(UNIT_RATE, 1e9 * rate).text);
	propose_pinning(advisor, &sum, &finding);
	advisor_add(advisor, &finding);
}
