/* Three sound OpenACC regions, then one that stores through a null pointer. */
#include <stddef.h>

void *acc_malloc(size_t size);

__attribute__((noipa)) static void store(int *target)
{
#pragma acc parallel deviceptr(target)
	*target = 1; /* NOLINT(clang-analyzer-core.NullDereference) */
}

int main(void)
{
	int *sound = acc_malloc(sizeof(*sound));

	for (int i = 0; i < 3; i++)
		store(sound);
	store(NULL);
	return 0;
}
