/*
 * Wraps the routines of the OpenACC API that move data, wait, or start a device, whichever runtime
 * has them. All take integers and pointers only, so one signature of words serves them all.
 */
#include <dlfcn.h>
#include <errno.h>

#include "record/agent/unwind/machine.h"
#include "record/sources/offload/live.h"
#include "record/sources/openacc/libgomp.h"

#define ARGUMENTS_MAX 4
#define NONE (-1)

enum spelling {
	SPELLING_C,
	SPELLING_REFERENCE, /* gfortran's: integers by reference, a length of 32 bits */
	SPELLING_LONG,      /* the same with a length of 64 bits */
	SPELLING_ARRAY,     /* an array descriptor in place of address and length */
};

/* Positions are those in the C routine's arguments, or NONE. */
struct shape {
	enum clause_use use;
	unsigned short kind;
	int address, size, queue, awaited;
	bool waits;
};

typedef uintptr_t api_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t);

struct routine {
	struct stub_target target;
	api_function *wrapper;
	const char *name, *symbol;
	enum spelling spelling;
	struct shape shape;
	api_function *real;
	bool foreign; /* of another runtime than GCC's */
};

/* gfortran's, since version 8. */
struct array_descriptor {
	void *data;
	size_t offset, element_size;
	int version;
	signed char rank, type;
	short attribute;
	ptrdiff_t span;
	struct {
		ptrdiff_t stride, lower, upper;
	} dimensions[];
};

static size_t array_size(const struct array_descriptor *array)
{
	size_t size = array->element_size;

	for (int i = 0; i < array->rank; i++) {
		ptrdiff_t extent = array->dimensions[i].upper - array->dimensions[i].lower + 1;

		size *= extent > 0 ? extent : 0;
	}
	return size;
}

static void read_data(const struct routine *routine, const uintptr_t *words, void **address,
                      size_t *size)
{
	uintptr_t length = routine->shape.size == NONE ? 1 : words[routine->shape.size];

	*address = (void *)words[routine->shape.address];
	if (routine->spelling == SPELLING_ARRAY) {
		const struct array_descriptor *array = *address;

		*address = array->data;
		*size = array_size(array);
	} else if (routine->spelling == SPELLING_LONG) {
		*size = *(const int64_t *)length;
	} else if (routine->spelling == SPELLING_REFERENCE) {
		*size = *(const int32_t *)length;
	} else {
		*size = length;
	}
}

static int read_integer(const struct routine *routine, uintptr_t word)
{
	return routine->spelling == SPELLING_C ? (int)word : *(const int *)word;
}

/* Reads the queue, and points the argument at the one that is to be used. */
static void settle_queue(const struct routine *routine, uintptr_t *words, int *queue)
{
	uintptr_t *word = &words[routine->shape.queue - (routine->spelling == SPELLING_ARRAY)];

	*queue = read_integer(routine, *word);
	if (routine->foreign)
		return;
	*queue = live_queue(*queue);
	*word = routine->spelling == SPELLING_C ? (uintptr_t)*queue : (uintptr_t)queue;
}

/* Names such as acc_init also occur in libraries that have nothing to do with OpenACC. */
static bool is_in_runtime(const void *function)
{
	Dl_info own, other;
	void *library, *query;

	if (!dladdr(function, &own) || !(library = dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD)))
		return false;
	query = dlsym(library, "acc_get_num_devices");
	dlerror(); /* any failure was ours, not the program's */
	return query && dladdr(query, &other) && other.dli_fbase == own.dli_fbase;
}

static void *resolve(struct stub_target *target, const void *caller)
{
	struct routine *routine = (struct routine *)target;
	int saved_errno = errno;
	void *real = agent_require(agent_real(routine->symbol, caller), routine->symbol);

	routine->real = real;
	routine->foreign = !is_in_libgomp(real);
	target->function = !routine->foreign || is_in_runtime(real) ? routine->wrapper : real;
	errno = saved_errno;
	return target->function;
}

static uintptr_t call(struct routine *routine, const void *caller, uintptr_t a, uintptr_t b,
                      uintptr_t c, uintptr_t d)
{
	uintptr_t words[ARGUMENTS_MAX] = { a, b, c, d };
	const struct shape *shape = &routine->shape;
	unsigned short kind = shape->kind;
	void *address = NULL;
	size_t size = 0;
	uintptr_t result;
	struct construct construct = {
		.role = shape->waits ? REGION_WAIT : REGION_OFFLOAD_API,
		.paradigm = PARADIGM_OPENACC,
		.runtime = routine->foreign ? NULL : &libgomp_openacc,
		.name = routine->name,
		.symbol = routine->symbol,
		.caller = caller,
		.clauses = { shape->use, shape->use != USE_NONE, &address, &size, &kind },
		.queue = QUEUE_NONE,
		.awaited = QUEUE_DEFAULT,
	};

	if (shape->address != NONE)
		read_data(routine, words, &address, &size);
	if (shape->queue != NONE)
		settle_queue(routine, words, &construct.queue);
	if (shape->awaited != NONE)
		construct.awaited = read_integer(routine, words[shape->awaited]);

	construct_begin(&construct);
	result = routine->real(words[0], words[1], words[2], words[3]);
	construct_end(&construct);
	return result;
}

#define WRAP(symbol, name, spelling, ...)                                                          \
	static api_function wrap_##symbol;                                                         \
	__attribute__((used)) struct routine stub_target_##symbol = {                              \
		{ NULL, resolve }, wrap_##symbol,   #name, #symbol,                                \
		spelling,          { __VA_ARGS__ }, NULL,  false                                   \
	};                                                                                         \
	MACHINE_STUB(symbol, plain);                                                               \
	static uintptr_t wrap_##symbol(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d)         \
	{                                                                                          \
		return call(&stub_target_##symbol, __builtin_return_address(0), a, b, c, d);       \
	}

#define IN_C(name, ...) WRAP(name, name, SPELLING_C, __VA_ARGS__)
#define IN_BOTH(name, ...)                                                                         \
	IN_C(name, __VA_ARGS__)                                                                    \
	WRAP(name##_h_, name, SPELLING_REFERENCE, __VA_ARGS__)
#define ON_DATA(name, ...)                                                                         \
	IN_C(name, __VA_ARGS__)                                                                    \
	WRAP(name##_32_h_, name, SPELLING_REFERENCE, __VA_ARGS__)                                  \
	WRAP(name##_64_h_, name, SPELLING_LONG, __VA_ARGS__)                                       \
	WRAP(name##_array_h_, name, SPELLING_ARRAY, __VA_ARGS__)

#define PLAIN USE_NONE, 0, NONE, NONE, NONE, NONE, false
#define PLAIN_ASYNC(queue) USE_NONE, 0, NONE, NONE, queue, NONE, false
#define WAIT(awaited, queue) USE_NONE, 0, NONE, NONE, queue, awaited, true
#define DYNAMIC(kind, queue) USE_DYNAMIC, kind, 0, 1, queue, NONE, false
#define UPDATE(kind, queue) USE_UPDATE, CLAUSE_FORCE | (kind), 0, 1, queue, NONE, false
#define MEMCPY(kind, host, queue) USE_UPDATE, CLAUSE_FORCE | (kind), host, 2, queue, NONE, false

IN_BOTH(acc_init, PLAIN)
IN_BOTH(acc_shutdown, PLAIN)
IN_BOTH(acc_set_device_type, PLAIN)
IN_BOTH(acc_set_device_num, PLAIN)
IN_C(acc_malloc, PLAIN)
IN_C(acc_free, PLAIN)

IN_BOTH(acc_wait, WAIT(0, NONE))
IN_BOTH(acc_wait_async, WAIT(0, 1))
IN_BOTH(acc_wait_all, WAIT(NONE, NONE))
IN_BOTH(acc_wait_all_async, WAIT(NONE, 0))
IN_C(acc_async_wait, WAIT(0, NONE))
IN_C(acc_async_wait_all, WAIT(NONE, NONE))

ON_DATA(acc_copyin, DYNAMIC(CLAUSE_TO, NONE))
ON_DATA(acc_copyin_async, DYNAMIC(CLAUSE_TO, 2))
ON_DATA(acc_present_or_copyin, DYNAMIC(CLAUSE_TO, NONE))
IN_C(acc_pcopyin, DYNAMIC(CLAUSE_TO, NONE))
ON_DATA(acc_create, DYNAMIC(CLAUSE_CREATE, NONE))
ON_DATA(acc_create_async, DYNAMIC(CLAUSE_CREATE, 2))
ON_DATA(acc_present_or_create, DYNAMIC(CLAUSE_CREATE, NONE))
IN_C(acc_pcreate, DYNAMIC(CLAUSE_CREATE, NONE))
ON_DATA(acc_copyout, DYNAMIC(CLAUSE_FROM, NONE))
ON_DATA(acc_copyout_async, DYNAMIC(CLAUSE_FROM, 2))
ON_DATA(acc_copyout_finalize, DYNAMIC(CLAUSE_FORCE | CLAUSE_FROM, NONE))
ON_DATA(acc_copyout_finalize_async, DYNAMIC(CLAUSE_FORCE | CLAUSE_FROM, 2))
ON_DATA(acc_delete, DYNAMIC(CLAUSE_RELEASE, NONE))
ON_DATA(acc_delete_async, DYNAMIC(CLAUSE_RELEASE, 2))
ON_DATA(acc_delete_finalize, DYNAMIC(CLAUSE_DELETE, NONE))
ON_DATA(acc_delete_finalize_async, DYNAMIC(CLAUSE_DELETE, 2))

ON_DATA(acc_update_device, UPDATE(CLAUSE_TO, NONE))
ON_DATA(acc_update_device_async, UPDATE(CLAUSE_TO, 2))
ON_DATA(acc_update_self, UPDATE(CLAUSE_FROM, NONE))
ON_DATA(acc_update_self_async, UPDATE(CLAUSE_FROM, 2))
IN_C(acc_memcpy_to_device, MEMCPY(CLAUSE_TO, 1, NONE))
IN_C(acc_memcpy_to_device_async, MEMCPY(CLAUSE_TO, 1, 3))
IN_C(acc_memcpy_from_device, MEMCPY(CLAUSE_FROM, 0, NONE))
IN_C(acc_memcpy_from_device_async, MEMCPY(CLAUSE_FROM, 0, 3))
IN_C(acc_memcpy_device, PLAIN)
IN_C(acc_memcpy_device_async, PLAIN_ASYNC(3))

IN_C(acc_map_data, USE_ADOPT, CLAUSE_CREATE, 0, 2, NONE, NONE, false)
IN_C(acc_unmap_data, USE_DISOWN, CLAUSE_CREATE, 0, NONE, NONE, NONE, false)
IN_C(acc_attach, PLAIN)
IN_C(acc_attach_async, PLAIN_ASYNC(1))
IN_C(acc_detach, PLAIN)
IN_C(acc_detach_async, PLAIN_ASYNC(1))
IN_C(acc_detach_finalize, PLAIN)
IN_C(acc_detach_finalize_async, PLAIN_ASYNC(1))
