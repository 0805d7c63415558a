#include "record/sources/openacc/libgomp.h"

#include <dlfcn.h>
#include <string.h>

#include "record/agent/real.h"
#include "record/sources/offload/live.h"
#include "record/sources/offload/startup.h"

#define DEVICE_HOST 2
#define DEVICE_NVIDIA 5

bool is_in_libgomp(const void *function)
{
	Dl_info info;

	return dladdr(function, &info) && info.dli_fname && strstr(info.dli_fname, "libgomp");
}

static bool is_present(void *address, size_t size, const void *caller)
{
	int (*query)(void *, size_t) = REAL_FOR("acc_is_present", caller);

	return query && query(address, size);
}

/*
 * The runtime starts the device inside whichever directive comes first. A query that changes
 * nothing sets that off just before, so that start-up is in no directive's time.
 */
static void start_device(int type, const void *caller)
{
	static bool started;
	struct thread *thread;
	bool entered;

	if (__atomic_load_n(&started, __ATOMIC_RELAXED) || !(thread = agent_enter()))
		return;
	if (type != DEVICE_NVIDIA)
		agent_note(thread, SPOOL_NOTE_NOT_MEASURED, MEASURE_GPU,
		           "the OpenACC device is not an NVIDIA GPU");
	entered = startup_enter(thread, "acc_device_init");
	agent_leave(thread);

	is_present(&started, sizeof(started), caller);
	__atomic_store_n(&started, true, __ATOMIC_RELAXED);
	startup_leave(entered);
}

static bool find_device(const struct construct *construct, int *number)
{
	const void *caller = construct->caller;
	int (*get_type)(void), (*get_number)(int), (*count_devices)(int), type;

	/*
	 * A call without clauses may be the one that chooses the device, so it must not start one.
	 * Counting them starts the driver alone, before the call's time begins.
	 */
	if (construct->role == REGION_OFFLOAD_API && construct->clauses.use == USE_NONE) {
		if ((count_devices = REAL_FOR("acc_get_num_devices", caller)))
			count_devices(DEVICE_HOST);
		return false;
	}
	get_type = REAL_FOR("acc_get_device_type", caller);
	type = get_type ? get_type() : DEVICE_HOST;
	if (type == DEVICE_HOST)
		return false;
	start_device(type, caller);
	if (live_settings()->notify && (get_number = REAL_FOR("acc_get_device_num", caller)))
		*number = get_number(type);
	return true;
}

static const char *clause_name(const struct clauses *clauses, size_t index)
{
	static const char *const names[CLAUSE_FORCE] = {
		[CLAUSE_CREATE] = "create",
		[CLAUSE_TO] = "copyin",
		[CLAUSE_FROM] = "copyout",
		[CLAUSE_TO_FROM] = "copy",
		[CLAUSE_POINTER] = "pointer",
		[CLAUSE_DESCRIPTOR] = "descriptor",
		[CLAUSE_PRESENT] = "present",
		[CLAUSE_DELETE] = "delete",
		[CLAUSE_DEVICE_POINTER] = "deviceptr",
		[CLAUSE_NO_CREATE] = "no_create",
		[CLAUSE_FIRSTPRIVATE] = "firstprivate",
		[CLAUSE_USE_DEVICE] = "use_device",
		[CLAUSE_RELEASE] = "delete",
		[CLAUSE_STRUCT] = "struct",
		[CLAUSE_ATTACH] = "attach",
		[CLAUSE_DETACH] = "detach",
	};
	unsigned kind = clause_kind(clauses, index), plain = kind & ~CLAUSE_FORCE;

	if (clause_is_kernel_argument(clauses, index))
		return "argument";
	if (clauses->use == USE_UPDATE && kind_is_plain_map(kind))
		return plain == CLAUSE_TO ? "device" : "self";
	return names[plain] ? names[plain] : "other";
}

const struct offload_runtime libgomp_openacc = { find_device, is_present, clause_name };
