#include "formats/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "formats/base/error.h"

void *mem_checked(void *memory)
{
	if (!memory) {
		say("out of memory");
		exit(1);
	}
	return memory;
}

void *mem_zeroed(size_t count, size_t size)
{
	return mem_checked(calloc(count ? count : 1, size));
}

void *mem_resize(void *old, size_t count, size_t size)
{
	return mem_checked(reallocarray(old, count ? count : 1, size));
}

char *mem_strdup(const char *text)
{
	return mem_checked(strdup(text));
}

char *mem_strndup(const char *text, size_t length)
{
	return mem_checked(strndup(text, length));
}

char *mem_format(const char *format, ...)
{
	va_list arguments;
	char *text;
	int length;

	va_start(arguments, format);
	length = vasprintf(&text, format, arguments);
	va_end(arguments);
	return mem_checked(length < 0 ? NULL : text);
}
