/* Kernels that take a second or two to compile, and no time to run. */
template <int SHIFT> __global__ void unrolled(double *a)
{
	double x = a[threadIdx.x];

#pragma unroll
	for (int i = 0; i < 150; i++)
		x = sin(x + SHIFT) / (x + i);
	a[threadIdx.x] = x;
}

int main()
{
	double *a;

	cudaMalloc(&a, 32 * sizeof(*a));
	unrolled<1><<<1, 32>>>(a);
	unrolled<2><<<1, 32>>>(a);
	return cudaDeviceSynchronize();
}
