/*
 * The agent's private copies of the functions of <string.h> that a signal handler needs, or that
 * the compiler calls unasked. Sanitizers and other tools replace the C library's.
 */
#include <stdint.h>
#include <string.h>

__asm__(".hidden memcpy, memset, memcmp, strlen, strnlen, strcmp, strchr");

typedef uint64_t unaligned_word __attribute__((may_alias, aligned(1)));

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
	const char *source = from;
	char *target = to;
	size_t done = 0;

	for (; size - done >= sizeof(unaligned_word); done += sizeof(unaligned_word))
		*(unaligned_word *)(target + done) = *(const unaligned_word *)(source + done);
	for (; done < size; done++)
		target[done] = source[done];
	return to;
}

void *memset(void *to, int byte, size_t size)
{
	char *target = to;
	size_t done = 0;

	for (; size - done >= sizeof(unaligned_word); done += sizeof(unaligned_word))
		*(unaligned_word *)(target + done) = (uint8_t)byte * UINT64_C(0x0101010101010101);
	for (; done < size; done++)
		target[done] = byte;
	return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
	for (const uint8_t *a = left, *b = right; size--; a++, b++)
		if (*a != *b)
			return *a - *b;
	return 0;
}

size_t strnlen(const char *text, size_t most)
{
	size_t length = 0;

	while (length < most && text[length])
		length++;
	return length;
}

size_t strlen(const char *text)
{
	return strnlen(text, PTRDIFF_MAX);
}

int strcmp(const char *left, const char *right)
{
	for (; *left && *left == *right; left++)
		right++;
	return (uint8_t)*left - (uint8_t)*right;
}

char *strchr(const char *text, int wanted)
{
	for (; *text != (char)wanted; text++)
		if (!*text)
			return NULL;
	return (char *)text;
}
