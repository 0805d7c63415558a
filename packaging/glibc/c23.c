/*
 * From glibc 2.38 the headers send strtol, scanf and their kin to variants that also read binary
 * numbers, such as 0b101. accprof reads none, so the earlier functions serve.
 */
#include <stdarg.h>

/* The labels reach the earlier functions, and no header is included to say otherwise. */
long earlier_strtol(const char *text, char **end, int base) __asm__("strtol");
unsigned long earlier_strtoul(const char *text, char **end, int base) __asm__("strtoul");
int __isoc99_vsscanf(const char *text, const char *format, va_list list);
int __isoc99_vfscanf(void *file, const char *format, va_list list);

/* On 64-bit machines, long long and intmax_t are as wide as long. */
#define READS_NUMBER(type, name, earlier)                                                          \
	type __isoc23_##name(const char *text, char **end, int base)                               \
	{                                                                                          \
		return earlier(text, end, base);                                                   \
	}

READS_NUMBER(long, strtol, earlier_strtol)
READS_NUMBER(long, strtoll, earlier_strtol)
READS_NUMBER(long, strtoimax, earlier_strtol)
READS_NUMBER(unsigned long, strtoul, earlier_strtoul)
READS_NUMBER(unsigned long, strtoull, earlier_strtoul)
READS_NUMBER(unsigned long, strtoumax, earlier_strtoul)

#define SCANS(name)                                                                                \
	int __isoc23_##name(void *source, const char *format, ...)                                 \
	{                                                                                          \
		va_list list;                                                                      \
		int count;                                                                         \
                                                                                                   \
		va_start(list, format);                                                            \
		count = __isoc99_v##name(source, format, list);                                    \
		va_end(list);                                                                      \
		return count;                                                                      \
	}

SCANS(sscanf)
SCANS(fscanf)
