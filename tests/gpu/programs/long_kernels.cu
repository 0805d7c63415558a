// Prints the microseconds that each of a series of kernels takes, by CUDA's events: between half
// a millisecond and one on an H100 or H200. The series is as long as the argument says.
#include <cstdio>
#include <cstdlib>

constexpr int LENGTH = 3 << 25, BLOCK = 256;

__global__ void triad(double *a, const double *b, const double *c)
{
	size_t i = blockIdx.x * size_t{ BLOCK } + threadIdx.x;

	a[i] = b[i] + 3 * c[i];
}

int main(int argc, char **argv)
{
	int count = argc > 1 ? atoi(argv[1]) : 1000;
	cudaEvent_t start, end;
	float milliseconds;
	double *arrays;

	cudaMalloc(&arrays, 3 * sizeof(*arrays) * LENGTH);
	cudaEventCreate(&start);
	cudaEventCreate(&end);
	for (int i = 0; i <= count; i++) {
		triad<<<LENGTH / BLOCK, BLOCK>>>(arrays, arrays + LENGTH, arrays + 2 * LENGTH);
		if (i == 0)
			cudaEventRecord(start);
	}
	cudaEventRecord(end);
	if (cudaEventSynchronize(end) || cudaEventElapsedTime(&milliseconds, start, end))
		return 1;
	printf("microseconds %.3f\n", 1000 * milliseconds / count);
}
