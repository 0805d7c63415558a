// The shape of Kokkos's OpenMP back end: a template whose parallel loop calls the user's lambda.
#include <cmath>

namespace Kokkos
{
template <class Functor> void parallel_for(int count, const Functor &functor)
{
#pragma omp parallel for
	for (int i = 0; i < count; i++)
		functor(i);
}

inline void deep_copy(volatile double *to, int count)
{
	parallel_for(count, [=](int i) {
		for (int k = 0; k < 1000000; k++)
			to[i] = to[i] * .5 + 1;
	});
}
} // namespace Kokkos

double values[64];

__attribute__((noinline)) void relax()
{
	Kokkos::parallel_for(64, [](int i) {
		for (int k = 0; k < 400000; k++)
			values[i] = std::sqrt(values[i] + 1);
	});
}

__attribute__((noinline)) void copy()
{
	Kokkos::deep_copy(values, 64);
}

int main()
{
	relax();
	copy();
	return values[0] < 0;
}
