/* Ways to use CUDA that sampling must survive. Each prints how many kernels it launched. */
#include <cuda.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCKS = 2048, THREADS = 256, TURNS = 100, WORKERS = 4, LAUNCHES = 50 };

static const char empty_module[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
				   ".visible .entry nothing() { ret; }\n";
static double *values;

__device__ double settle(double x, int turns)
{
	for (int k = 0; k < turns; k++)
		x = 1 / (x + 1.5);
	return x;
}

__device__ __noinline__ double polish(double x, int turns)
{
	for (int k = 0; k < turns; k++)
		x = 1 / (x + 2.5);
	return x;
}

template <class T> __global__ void relax(T *a, int turns)
{
	int i = blockIdx.x * blockDim.x + threadIdx.x;

	a[i] = polish(settle(a[i], 3 * turns), turns);
}

static void check(int result)
{
	if (result) {
		printf("error %d\n", result);
		exit(1);
	}
}

static void *launch_many(void *stream)
{
	for (int i = 0; i < LAUNCHES; i++)
		relax<<<BLOCKS, THREADS, 0, (cudaStream_t)stream>>>(values, TURNS);
	check(cudaGetLastError());
	return NULL;
}

static void *launch_and_wait(void *)
{
	launch_many(cudaStreamPerThread);
	check(cudaStreamSynchronize(cudaStreamPerThread));
	return NULL;
}

static void *allocate_for_ever(void *)
{
	for (void *memory; !cudaMalloc(&memory, 1 << 20) && !cudaFree(memory);)
		usleep(100);
	return NULL;
}

static void *leave(void *)
{
	exit(0);
}

static int plain()
{
	launch_and_wait(NULL);
	return LAUNCHES;
}

/* The first launches come together, while another thread is busy in the driver. */
static int threads()
{
	pthread_t workers[WORKERS], allocator;

	pthread_create(&allocator, NULL, allocate_for_ever, NULL);
	for (pthread_t &worker : workers)
		pthread_create(&worker, NULL, launch_and_wait, NULL);
	for (pthread_t worker : workers)
		pthread_join(worker, NULL);
	return WORKERS * LAUNCHES;
}

static int graph()
{
	cudaGraphExec_t ready;
	cudaStream_t stream;
	cudaGraph_t captured;

	check(cudaStreamCreate(&stream));
	check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
	launch_many(stream);
	check(cudaStreamEndCapture(stream, &captured));
	check(cudaGraphInstantiate(&ready, captured));
	check(cudaGraphLaunch(ready, stream));
	check(cudaStreamSynchronize(stream));
	return LAUNCHES;
}

static int unload()
{
	for (int i = 0; i < LAUNCHES; i++) {
		CUfunction function;
		CUmodule module;

		check(cuModuleLoadData(&module, empty_module));
		check(cuModuleGetFunction(&function, module, "nothing"));
		check(cuLaunchKernel(function, BLOCKS, 1, 1, THREADS, 1, 1, 0, NULL, NULL, NULL));
		check(cuCtxSynchronize());
		check(cuModuleUnload(module));
	}
	return LAUNCHES + plain();
}

static int reset()
{
	plain();
	check(cudaDeviceReset());
	check(cudaMalloc(&values, BLOCKS * THREADS * sizeof(*values)));
	return LAUNCHES + plain();
}

static int forks()
{
	plain();
	if (fork() == 0)
		_exit(0);
	wait(NULL);
	return LAUNCHES + plain();
}

int main(int count, char **arguments)
{
	const char *habit = count > 1 ? arguments[1] : "plain";
	pthread_t other;

	check(cudaMalloc(&values, BLOCKS * THREADS * sizeof(*values)));
	printf("launched %d\n", !strcmp(habit, "threads")  ? threads()
	                        : !strcmp(habit, "graph")  ? graph()
	                        : !strcmp(habit, "unload") ? unload()
	                        : !strcmp(habit, "reset")  ? reset()
	                        : !strcmp(habit, "fork")   ? forks()
	                                                   : plain());
	fflush(stdout);
	if (!strcmp(habit, "kill")) {
		sleep(2);
		raise(SIGKILL);
	} else if (!strcmp(habit, "exit-elsewhere")) {
		pthread_create(&other, NULL, leave, NULL);
		pthread_join(other, NULL);
	}
}
