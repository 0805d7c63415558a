/* Teams of 4 and of 2 in turn, for which libgomp ends and re-creates threads. The work is even. */
#include <time.h>
#include <unistd.h>

static void spin(long ms)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	for (long end = used.tv_sec * 1000 + used.tv_nsec / 1000000 + ms;
	     used.tv_sec * 1000 + used.tv_nsec / 1000000 < end;)
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
}

__attribute__((noipa)) static void wide(void)
{
#pragma omp parallel num_threads(4)
	spin(40);
}

__attribute__((noipa)) static void narrow(void)
{
#pragma omp parallel num_threads(2)
	usleep(10000);
}

int main(void)
{
	for (int i = 0; i < 8; i++) {
		wide();
		narrow();
	}
	return 0;
}
