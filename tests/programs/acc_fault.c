/*
 * Three sound OpenACC regions, then one that stores through a null pointer. With an argument that
 * one is asynchronous, and GCC's runtime then calls exit() on two threads. With "leave", main
 * returns without waiting for it.
 */
#include <stddef.h>
#include <string.h>

void *acc_malloc(size_t size);

__attribute__((noipa)) static void store(int *target)
{
#pragma acc parallel deviceptr(target)
	*target = 1; /* NOLINT(clang-analyzer-core.NullDereference) */
}

__attribute__((noipa)) static void store_later(int *target)
{
#pragma acc parallel deviceptr(target) async
	*target = 1; /* NOLINT(clang-analyzer-core.NullDereference) */
}

int main(int argc, char **argv)
{
	int *sound = acc_malloc(sizeof(*sound));

	for (int i = 0; i < 3; i++)
		store(sound);
	(argc > 1 ? store_later : store)(NULL);
	if (argc > 1 && strcmp(argv[1], "leave") != 0) {
#pragma acc wait
	}
	return 0;
}
