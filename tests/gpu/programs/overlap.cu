// Kernels beside host work and beside copies, in 20 steps. The argument chooses what is longest.
// Each piece of work prints "ROUTINE SECONDS", by CUDA's events or the host's clock.
#include <chrono>
#include <cstdio>
#include <string>

constexpr int STEPS = 20, MILLISECOND = 1000000;
constexpr size_t BYTES = 1 << 28;

static cudaStream_t streams[2];
static cudaEvent_t begun, ended;

__global__ void spin(long nanoseconds)
{
	long start, now;

	asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
	do
		asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
	while (now - start < nanoseconds);
}

static double now()
{
	return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
	        .count();
}

static __attribute__((noinline)) double host_work(int milliseconds)
{
	double begin = now();

	while (now() < begin + milliseconds / 1e3)
		for (volatile int i = 0; i < 100000; i = i + 1)
			;
	return now() - begin;
}

static __attribute__((noinline)) void launch(int milliseconds)
{
	cudaEventRecord(begun, streams[0]);
	spin<<<1, 1, 0, streams[0]>>>(milliseconds * MILLISECOND);
	cudaEventRecord(ended, streams[0]);
}

static __attribute__((noinline)) void follow(int milliseconds)
{
	cudaStreamWaitEvent(streams[1], ended);
	spin<<<1, 1, 0, streams[1]>>>(milliseconds * MILLISECOND);
	printf("follow %f\n", milliseconds / 1e3);
}

int main(int argc, char **argv)
{
	std::string longest = argv[1];
	char *host, *device;
	float milliseconds;

	cudaMalloc(&device, BYTES);
	cudaMallocHost(&host, BYTES);
	for (cudaStream_t &stream : streams)
		cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
	cudaEventCreate(&begun);
	cudaEventCreate(&ended);
	spin<<<1, 1>>>(0);
	cudaDeviceSynchronize();
	for (int step = 0; step < STEPS; step++) {
		launch(longest == "host" ? 10 : 40);
		if (longest == "chain")
			follow(20);
		if (longest == "kernel")
			cudaMemcpyAsync(device, host, BYTES, cudaMemcpyHostToDevice, streams[1]);
		double on_host = host_work(longest == "host" ? 40 : 10);

		cudaDeviceSynchronize();
		cudaEventElapsedTime(&milliseconds, begun, ended);
		printf("launch %f\nhost_work %f\n", milliseconds / 1e3, on_host);
	}
	return cudaGetLastError();
}
