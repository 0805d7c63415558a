/* The data clauses of a directive, in the encoding that libgomp has for every model. */
#ifndef ACCPROF_OFFLOAD_CLAUSES_H
#define ACCPROF_OFFLOAD_CLAUSES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The low byte of a kind. These numbers are part of libgomp's ABI. */
enum clause_kind {
	CLAUSE_CREATE = 0,
	CLAUSE_TO = 1,
	CLAUSE_FROM = 2,
	CLAUSE_TO_FROM = 3,
	CLAUSE_POINTER = 4,
	CLAUSE_DESCRIPTOR = 5,
	CLAUSE_PRESENT = 6,
	CLAUSE_DELETE = 7,
	CLAUSE_DEVICE_POINTER = 8,
	CLAUSE_NO_CREATE = 11,
	CLAUSE_FIRSTPRIVATE = 12,
	CLAUSE_USE_DEVICE = 14,
	CLAUSE_RELEASE = 23,
	CLAUSE_STRUCT = 28,
	CLAUSE_ATTACH = 80,
	CLAUSE_DETACH = 81,
	CLAUSE_FORCE = 128, /* added to one of the first four */
};

/* What a call does with its clauses. */
enum clause_use {
	USE_NONE,
	USE_COMPUTE, /* maps them, runs, and unmaps them */
	USE_OPEN,    /* the start of a data region */
	USE_CLOSE,
	USE_DYNAMIC, /* enter data and exit data: the kind says which */
	USE_UPDATE,
	USE_ADOPT,  /* makes data present in device memory that the program supplies */
	USE_DISOWN, /* ends that */
};

struct clauses {
	enum clause_use use;
	size_t count;
	void **addresses;
	size_t *sizes;
	unsigned short *kinds;
};

unsigned clause_kind(const struct clauses *clauses, size_t index);
bool clause_is_kernel_argument(const struct clauses *clauses, size_t index);

/* False for what the compiler adds: descriptors, pointers, and scalars passed to a kernel. */
bool clause_is_user_data(const struct clauses *clauses, size_t index);

/* Create, to, from, or both, with or without CLAUSE_FORCE. */
static inline bool kind_is_plain_map(unsigned kind)
{
	return !(kind & ~(CLAUSE_FORCE | CLAUSE_TO | CLAUSE_FROM));
}

static inline bool kind_uploads(unsigned kind)
{
	return (kind & ~CLAUSE_FORCE) == CLAUSE_TO || (kind & ~CLAUSE_FORCE) == CLAUSE_TO_FROM;
}

static inline bool kind_downloads(unsigned kind)
{
	return (kind & ~CLAUSE_FORCE) == CLAUSE_FROM || (kind & ~CLAUSE_FORCE) == CLAUSE_TO_FROM;
}

/* A copy that outlives the call, or an empty one without memory. Free its `addresses`. */
struct clauses clauses_copy(const struct clauses *clauses);

#endif
