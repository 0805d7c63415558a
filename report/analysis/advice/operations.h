/*
 * What the program asks of the GPU: a directive, an acc_ call, or a driver call outside both, each
 * with the work that it queued. Figures are sums over ranks.
 */
#ifndef ACCPROF_ADVICE_OPERATIONS_H
#define ACCPROF_ADVICE_OPERATIONS_H

#include "report/analysis/profile/profile.h"

/* Bytes a nanosecond that a dry run reckons with: pageable memory over PCIe 4 or 5. */
enum { ASSUMED_COPY_RATE = 10 };

/* Smaller copies are scalars, such as a reduction's, which no data region would keep. */
enum { LEAST_ARRAY_BYTES = 256 };

/* Fewer of them on a rank are no habit. */
enum { LEAST_LAUNCHES = 50 };

static inline bool crosses_to_or_from_device(uint64_t direction)
{
	return direction == DIRECTION_TO_DEVICE || direction == DIRECTION_TO_HOST;
}

struct operation {
	const struct site *site;
	uint64_t count, host_time;
	uint64_t kernels, kernel_time;
	uint64_t copies, copy_time, to_device, to_host; /* of user data; a log may lack the bytes */
	bool uploads, downloads;
	uint64_t runtime_copies;
	uint64_t allocations, allocated_bytes;
	uint64_t allocation_time, launch_time; /* on the host */
	uint64_t freeing_time;                 /* a part of `allocation_time` */
	bool is_async, is_predicted;
	/* What its copies cost the host, with staging, allocation and freeing. */
	uint64_t transfer_time;
	struct {
		uint64_t overhead; /* host time other than waiting for its own kernels */
		uint64_t kernel_time;
		double transfers; /* a share of transfer_time, from 0 to 1 */
	} unclaimed;
};

struct operations {
	const struct profile *profile;
	VEC(struct operation) all;
	uint32_t *of_site; /* the operation that a site is or belongs to, or TRACE_NONE */
	bool is_dry_run;   /* there are compute regions, and all ran on the host */
	bool has_gcc_kernels;
};

void operations_list(struct operations *operations, const struct profile *profile);
void operations_free(struct operations *operations);

static inline struct operation *operation_of_site(const struct operations *operations,
                                                  const struct site *site)
{
	uint32_t index = operations->of_site[site - operations->profile->sites.items];

	return index == TRACE_NONE ? NULL : &operations->all.items[index];
}

/* The operation that a site of the tree of paths is or belongs to, or TRACE_NONE. */
static inline uint32_t operation_at(const struct operations *operations, uint32_t path_site)
{
	uint32_t site = profile_site_of(operations->profile, path_site);

	return site == TRACE_NONE ? TRACE_NONE : operations->of_site[site];
}

/* Whose runtime carries an operation out. What makes one faster can make another slower. */
enum offloader {
	OFFLOADER_CUDA,    /* none: the program or a library calls CUDA */
	OFFLOADER_GCC,     /* libgomp, for both models */
	OFFLOADER_OPENMP,  /* LLVM's, or one like it */
	OFFLOADER_OPENACC, /* NVHPC's, or one like it */
};

enum offloader operation_offloader(const struct operations *operations,
                                   const struct operation *operation);
bool is_gcc_openacc(const struct operations *operations, const struct operation *operation);

/* Its unclaimed host time that goes neither into its kernels nor into copying arrays. */
uint64_t launch_overhead(const struct operation *operation);

/* What a queue adds to a launch under GCC's OpenACC runtime, in nanoseconds. */
enum { GCC_QUEUEING_TIME = 100000 };

/* Of its unclaimed kernel time, what the host would gain for other work if it were async. */
uint64_t time_hidden_by_async(const struct operations *operations,
                              const struct operation *operation);

/* The bytes it copies or, where a log has only times, as many as would take that long. */
uint64_t operation_volume(const struct operation *operation);

/* Whether its copies follow from data clauses, which an enclosing data region would silence. */
bool operation_maps_data(const struct operation *operation);

/* What that share of its transfers costs, as far as it is unclaimed; and the claiming of it. */
uint64_t transfers_cost(const struct operation *operation, double share);
void transfers_claim(struct operation *operation, double share);

#endif
