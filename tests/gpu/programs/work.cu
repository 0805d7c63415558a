// CUDA runtime code whose work is known. Usage: work [busy | window | spinning | fault]
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_profiler_api.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define ROUTINE __attribute__((noinline, noclone)) void

constexpr size_t BYTES = 8 << 20;
constexpr long MILLISECOND = 1000000;

__global__ void spin(long nanoseconds, int *touched)
{
	long start, now;

	asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
	do
		asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
	while (now - start < nanoseconds);
	if (touched)
		++*touched;
}

static void expect(const char *routine, const char *key, double value, int percent = 0)
{
	printf("expect %s %s %.9g %d\n", routine, key, value, percent);
}

ROUTINE warm_up()
{
	spin<<<1, 1>>>(0, nullptr);
	cudaDeviceSynchronize();
}

ROUTINE timed_by_events()
{
	cudaEvent_t before, after;
	float milliseconds;

	cudaEventCreate(&before);
	cudaEventCreate(&after);
	cudaEventRecord(before);
	for (int i = 0; i < 20; i++)
		spin<<<dim3(3, 2), 64>>>(MILLISECOND, nullptr);
	cudaEventRecord(after);
	cudaEventSynchronize(after);
	cudaEventElapsedTime(&milliseconds, before, after);
	expect(__func__, "kernels", 20);
	expect(__func__, "kernel_s", milliseconds / 1e3, 2);
}

ROUTINE copies()
{
	std::vector<char> pageable(BYTES);
	char *pinned, *device, *other;

	cudaMallocHost(&pinned, BYTES);
	cudaMalloc(&device, BYTES);
	cudaMalloc(&other, BYTES);
	cudaMemset(device, 0, BYTES);
	cudaMemcpy(device, pageable.data(), BYTES, cudaMemcpyHostToDevice);
	cudaMemcpyAsync(device, pinned, BYTES / 2, cudaMemcpyDefault);
	cudaMemcpy(other, device, BYTES, cudaMemcpyDeviceToDevice);
	cudaMemcpy2D(pinned, 200, other, 400, 200, 10, cudaMemcpyDeviceToHost);
	cudaMemcpy(pageable.data(), other, 12, cudaMemcpyDeviceToHost);
	expect(__func__, "bytes_to_device", BYTES + BYTES / 2);
	expect(__func__, "bytes_to_host", 2012);
}

ROUTINE only_launches(cudaStream_t stream)
{
	spin<<<1, 1, 0, stream>>>(20 * MILLISECOND, nullptr);
}

ROUTINE only_waits()
{
	cudaStream_t streams[3];

	for (auto &stream : streams) {
		cudaStreamCreate(&stream);
		only_launches(stream);
	}
	cudaDeviceSynchronize();
	expect("only_launches", "kernels", 3);
	expect("only_launches", "kernel_s", 0.06, 2);
	expect(__func__, "kernels", 0);
}

ROUTINE in_thread()
{
	for (int i = 0; i < 500; i++)
		spin<<<1, 1, 0, cudaStreamPerThread>>>(0, nullptr);
	cudaStreamSynchronize(cudaStreamPerThread);
}

ROUTINE in_threads()
{
	std::vector<std::thread> threads;

	for (int i = 0; i < 4; i++)
		threads.emplace_back(in_thread);
	for (auto &thread : threads)
		thread.join();
	expect("in_thread", "kernels", 2000);
}

ROUTINE graph()
{
	cudaStream_t stream;
	cudaGraph_t captured;
	cudaGraphExec_t executable;

	cudaStreamCreate(&stream);
	cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
	for (int i = 0; i < 3; i++)
		spin<<<1, 1, 0, stream>>>(0, nullptr);
	cudaStreamEndCapture(stream, &captured);
	cudaGraphInstantiate(&executable, captured, 0);
	for (int i = 0; i < 4; i++)
		cudaGraphLaunch(executable, stream);
	cudaStreamSynchronize(stream);
	expect(__func__, "kernels", 12);
}

ROUTINE managed()
{
	int *shared;

	cudaMallocManaged(&shared, 1 << 20);
	memset(shared, 0, 1 << 20);
	spin<<<1, 1>>>(0, shared);
	cudaDeviceSynchronize();
	expect(__func__, "kernels", *shared);
}

ROUTINE before_reset()
{
	for (int i = 0; i < 3; i++)
		spin<<<1, 1>>>(5 * MILLISECOND, nullptr);
	cudaDeviceReset();
	expect(__func__, "kernels", 3);
	expect(__func__, "kernel_s", 0.015, 2);
}

ROUTINE never_awaited()
{
	for (int i = 0; i < 3; i++)
		spin<<<1, 1>>>(50 * MILLISECOND, nullptr);
	expect(__func__, "kernels", 3);
	expect(__func__, "kernel_s", 0.15, 2);
}

// The GPU always has work, and the program is killed after 300 kernels of 10 ms.
ROUTINE busy()
{
	cudaEvent_t event;

	cudaEventCreate(&event);
	for (int i = 0; i < 300; i++) {
		cudaEventRecord(event);
		spin<<<1, 1>>>(10 * MILLISECOND, nullptr);
		cudaEventSynchronize(event);
	}
	raise(SIGKILL);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	int devices = 0;

	if (cudaGetDeviceCount(&devices) != cudaSuccess) {
		usleep(500000);
		return 0;
	}
	warm_up();
	if (!strcmp(mode, "busy")) {
		busy();
	} else if (!strcmp(mode, "spinning")) {
		spin<<<1, 1>>>(20000 * MILLISECOND, nullptr);
	} else if (!strcmp(mode, "fault")) {
		spin<<<1, 1>>>(0, reinterpret_cast<int *>(8));
		puts(cudaGetErrorName(cudaDeviceSynchronize()));
		return 3;
	} else if (!strcmp(mode, "window")) {
		cudaProfilerStart();
		timed_by_events();
		cudaProfilerStop();
		warm_up();
	} else {
		timed_by_events();
		copies();
		only_waits();
		in_threads();
		graph();
		managed();
		before_reset();
		never_awaited();
	}
	return 0;
}
