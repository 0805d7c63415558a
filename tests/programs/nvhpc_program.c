/* What NVHPC would make of some directives. The argument names the routine that is repeated. */
#include <string.h>
#include <time.h>

#include "tests/programs/nvhpc.h"

#define ROUTINE __attribute__((noinline)) static void
#define HERE ((struct place){ __FILE__, __func__, __LINE__ })

enum { STEPS = 10 };

static char state[16974336];
static const struct array whole = { "state(:,:,:)", state, sizeof(state) }, present = { 0 };

static void spin(double seconds)
{
	struct timespec start, now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	while (now.tv_sec - start.tv_sec + (now.tv_nsec - start.tv_nsec) / 1e9 < seconds);
}

ROUTINE copying(void)
{
	nvhpc_loop(HERE, "copying_28_gpu", whole, SYNC);
	nvhpc_update(HERE, (struct array){ "state(:8)", state, 8 }, SYNC);
	nvhpc_update(HERE, (struct array){ "state(:9)", state, 9 }, 0);
}

ROUTINE waiting(void)
{
	nvhpc_loop(HERE, "waiting_35_gpu", present, BARE_ASYNC);
	nvhpc_wait(HERE);
	spin(0.005);
}

ROUTINE target(void)
{
	nvhpc_loop(HERE, "nvkernel_target_F1L42_2", whole, SYNC);
	spin(0);
}

static void __nv_threaded_F1L50_1(int *thread, int *bound, void *seconds);

ROUTINE threaded(void)
{
	__kmpc_fork_call(NULL, 1, __nv_threaded_F1L50_1, &(double){ 0.01 });
}

ROUTINE __nv_threaded_F1L50_1(int *thread, int *bound, void *seconds)
{
	spin(*(double *)seconds);
}

int main(int count, char **arguments)
{
	for (int step = 0; step < STEPS; step++) {
		if (!strcmp(arguments[1], "copying"))
			copying();
		if (!strcmp(arguments[1], "waiting"))
			waiting();
		if (!strcmp(arguments[1], "target"))
			target();
		if (!strcmp(arguments[1], "threaded")) {
			threaded();
			spin(0.04);
		}
	}
	return 0;
}
