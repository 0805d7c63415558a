#include <dlfcn.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/sources/cuda/profiling_abi.h"
#include "tests/programs/fake_cuda/fake.h"

#define NO_DEVICE 100
#define NOT_FOUND 500
#define NOT_READY 600
#define WORDS(...) ((uintptr_t[]){ __VA_ARGS__ })

#define SUCCEEDS(name)                                                                             \
	int name(void)                                                                             \
	{                                                                                          \
		return 0;                                                                          \
	}
#define IS_TRACED(name)                                                                            \
	int name(void)                                                                             \
	{                                                                                          \
		fake_enter(#name, NULL);                                                           \
		return fake_leave();                                                               \
	}
#define ANSWERS(name, type, value)                                                                 \
	int name(__typeof__(type) *answer)                                                         \
	{                                                                                          \
		*answer = value;                                                                   \
		return 0;                                                                          \
	}
#define COPIES(name, transfer)                                                                     \
	int name(void *target, const void *source, size_t bytes)                                   \
	{                                                                                          \
		return copy(#name, transfer, target, source, bytes);                               \
	}

static __thread void *current_context;
static uintptr_t streams;
static const void *pinned;

static int copy(const char *function, enum transfer_kind transfer, void *target, const void *source,
                size_t bytes)
{
	uint32_t correlation =
		fake_enter(function, WORDS((uintptr_t)target, (uintptr_t)source, bytes));

	fake_transfer(
		(struct transfer_record){
			.kind = ACTIVITY_COPY,
			.transfer = transfer,
			.source_memory = source == pinned || target == pinned ? 0 : MEMORY_PAGEABLE,
			.bytes = bytes,
			.correlation = correlation },
		target, source);
	return fake_leave();
}

COPIES(cuMemcpyHtoD_v2, TRANSFER_HOST_TO_DEVICE)
COPIES(cuMemcpyHtoDAsync_v2, TRANSFER_HOST_TO_DEVICE)
COPIES(cuMemcpyDtoH_v2, TRANSFER_DEVICE_TO_HOST)
COPIES(cuMemcpyDtoHAsync_v2, TRANSFER_DEVICE_TO_HOST)

IS_TRACED(cuProfilerStart)
IS_TRACED(cuProfilerStop)

ANSWERS(cuDeviceGetCount, int, 1)
ANSWERS(cuDeviceGet, int, 0)
ANSWERS(cuDriverGetVersion, int, 13000)
ANSWERS(cuDeviceGetName, char, 0)
ANSWERS(cuDeviceTotalMem_v2, size_t, 1 << 30)
ANSWERS(cuCtxGetCurrent, void *, current_context)
ANSWERS(cuStreamCreate, uintptr_t, __atomic_add_fetch(&streams, 1, __ATOMIC_RELAXED))

SUCCEEDS(cuCtxPopCurrent_v2)
SUCCEEDS(cuCtxSynchronize)
SUCCEEDS(cuEventCreate)
SUCCEEDS(cuEventDestroy_v2)
SUCCEEDS(cuEventElapsedTime)
SUCCEEDS(cuEventQuery)
SUCCEEDS(cuEventRecord)
SUCCEEDS(cuEventSynchronize)
SUCCEEDS(cuLinkAddData)
SUCCEEDS(cuLinkAddData_v2)
SUCCEEDS(cuLinkCreate)
SUCCEEDS(cuLinkComplete)
SUCCEEDS(cuLinkCreate_v2)
SUCCEEDS(cuLinkDestroy)
SUCCEEDS(cuMemAllocHost_v2)
SUCCEEDS(cuMemcpy)
SUCCEEDS(cuMemcpyDtoDAsync_v2)
SUCCEEDS(cuMemFreeHost)
SUCCEEDS(cuMemGetInfo_v2)
SUCCEEDS(cuMemHostGetDevicePointer_v2)
SUCCEEDS(cuModuleLoad)
SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuStreamDestroy_v2)
SUCCEEDS(cuStreamWaitEvent)

int cuInit(unsigned flags)
{
	static bool started;
	const char *tool = getenv("CUDA_INJECTION64_PATH");
	void *library = tool && !started ? dlopen(tool, RTLD_NOW) : NULL;
	int (*initialise)(void) = library ? dlsym(library, "InitializeInjection") : NULL;

	started = true;
	if (initialise && initialise() && getenv("FAKE_SLOW"))
		usleep(300000);
	return getenv("FAKE_NO_DEVICE") ? NO_DEVICE : 0;
}

/* The warp size must be 32, two multiprocessors need little stack, and any other limit is generous.
 */
int cuDeviceGetAttribute(int *value, int attribute, int device)
{
	*value = attribute == 10 ? 32 : attribute == 20 ? 0 : 65536;
	if (attribute == 16)
		*value = MULTIPROCESSORS;
	if (attribute == DEVICE_USES_MPS)
		*value = getenv("FAKE_MPS") != NULL;
	return 0;
}

/* 32 registers, and 1024 of anything else. */
int cuFuncGetAttribute(int *value, int attribute)
{
	*value = attribute == 4 ? 32 : 1024;
	return 0;
}

int cuOccupancyMaxPotentialBlockSize(int *blocks, int *threads)
{
	*blocks = 8;
	*threads = 1024;
	return 0;
}

int cuGetErrorString(int error, const char **text)
{
	*text = "a fault";
	return 0;
}

int cuCtxGetDevice(int *device)
{
	*device = 0;
	return current_context ? 0 : 201;
}

int cuCtxPushCurrent_v2(void *context)
{
	current_context = context;
	return 0;
}

int cuCtxCreate_v2(void **context)
{
	fake_enter(__func__, NULL);
	*context = current_context = CONTEXT;
	fake_resource(RESOURCE_CONTEXT_CREATED);
	return fake_leave();
}

int cuCtxDestroy_v2(void *context)
{
	fake_enter(__func__, NULL);
	fake_resource(RESOURCE_CONTEXT_ENDING);
	current_context = NULL;
	return fake_leave();
}

int cuModuleGetFunction(char **function, void *module, const char *name)
{
	*function = strdup(name);
	return 0;
}

int cuModuleGetGlobal_v2(void **address, size_t *bytes, void *module, const char *name)
{
	return NOT_FOUND;
}

int cuMemAlloc_v2(void **address, size_t bytes)
{
	uintptr_t words[] = { (uintptr_t)address, bytes };
	const char *delay = getenv("FAKE_ALLOC_US");

	fake_enter(__func__, words);
	*address = memalign(256, bytes);
	if (delay)
		usleep(strtoul(delay, NULL, 10));
	return fake_leave();
}

int cuMemAllocManaged(void **address, size_t bytes)
{
	uintptr_t words[] = { (uintptr_t)address, bytes };

	fake_enter(__func__, words);
	*address = memalign(256, bytes);
	return fake_leave();
}

int cuMemFree_v2(void *address)
{
	uintptr_t words[] = { (uintptr_t)address };

	fake_enter(__func__, words);
	free(address);
	return fake_leave();
}

int cuModuleLoadData(void)
{
	fake_enter(__func__, NULL);
	fake_compile();
	return fake_leave();
}

int cuMemHostRegister_v2(void *start)
{
	pinned = start;
	return 0;
}

int cuStreamQuery(void)
{
	return fake_is_busy() ? NOT_READY : 0;
}

int cuStreamSynchronize(void)
{
	fake_enter(__func__, NULL);
	while (fake_is_busy())
		usleep(100);
	return fake_leave();
}

int cuMemGetAddressRange_v2(void **start, size_t *bytes, void *address)
{
	*start = address;
	*bytes = 1 << 30;
	return 0;
}

int cuLaunchKernel(char *function, unsigned x, unsigned y, unsigned z, unsigned width,
                   unsigned height, unsigned depth, unsigned shared, uintptr_t stream)
{
	struct launch_parameters launch = { function, { x, y, z }, { width, height, depth } };

	fake_kernel((struct kernel_record){ .kind = ACTIVITY_KERNEL,
	                                    .correlation = fake_enter(__func__, &launch),
	                                    .name = function,
	                                    .stream = stream,
	                                    .grid = { x, y, z },
	                                    .block = { width, height, depth } });
	return fake_leave();
}

/* The work before it is done by now, but the caller may hold a lock that the callback takes. */
int cuStreamAddCallback(void)
{
	return 0;
}
