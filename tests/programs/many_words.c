/*
 * Passes more words to a parallel region's body than there are registers for arguments. With
 * -DLIBRARY it is the runtime, which gives its body all the words that it may have got.
 */
#include <stdarg.h>
#include <stdio.h>

void __kmpc_fork_call(void *location, int count, void (*body)(int *, int *, ...), ...);

#ifdef LIBRARY
void __kmpc_fork_call(void *location, int count, void (*body)(int *, int *, ...), ...)
{
	long w[9] = { 0 };
	va_list words;

	va_start(words, body);
	for (int i = 0; i < count; i++)
		w[i] = va_arg(words, long);
	va_end(words);
	body(&count, &count, w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8]);
}
#else
static int count;

static void print(int *thread, int *bound, ...)
{
	va_list words;

	va_start(words, bound);
	for (int i = 0; i < count; i++)
		printf("%ld", va_arg(words, long));
	va_end(words);
	putchar('\n');
}

int main(void)
{
	for (count = 5; count <= 9; count++)
		__kmpc_fork_call(NULL, count, print, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L);
	return 0;
}
#endif
