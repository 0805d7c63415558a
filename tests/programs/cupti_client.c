/* cupti_client early|late: traces its own kernels with CUPTI, from before or after CUDA's start. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "record/sources/cuda/cupti_abi.h"

#define BUFFER_SIZE (1 << 20)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define X(name, symbol, parameters) int symbol parameters;
CUPTI_FUNCTIONS(X)
#undef X

static int kernels, on_time, others;

static void lend(uint8_t **buffer, size_t *size, size_t *records_max)
{
	*buffer = malloc(BUFFER_SIZE);
	*size = BUFFER_SIZE;
	*records_max = 0;
}

static void count(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
	for (void *record = NULL; used && !cuptiActivityGetNextRecord(buffer, used, &record);) {
		const struct kernel_record *kernel = record;

		if (kernel->kind != ACTIVITY_KERNEL) {
			others++;
			continue;
		}
		kernels++;
		on_time += llabs((long long)(kernel->start / 1000000000) - time(NULL)) < 10;
	}
	free(buffer);
}

static void ignore(void *user, int domain, uint32_t id, const void *data)
{
}

static void launch(int times)
{
	static int values[100];

	for (int time = 0; time < times; time++) {
#pragma acc parallel loop copy(values)
		for (int i = 0; i < 100; i++)
			values[i] = i;
	}
}

int main(int argc, char **argv)
{
	void *subscriber;

	if (!strcmp(argv[1], "late")) {
		launch(2);
		printf("subscribed: %d\n", cuptiSubscribe(&subscriber, ignore, NULL));
	}
	printf("registered: %d\n", cuptiActivityRegisterCallbacks(lend, count));
	printf("enabled: %d\n", cuptiActivityEnable(ACTIVITY_KERNEL));
	launch(3);
	cuptiActivityFlushAll(FLUSH_FORCED);
	printf("%d kernels, %d on time, %d other records\n", kernels, on_time, others);
	return 0;
}
