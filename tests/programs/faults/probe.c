/*
 * Says which of the functions in NAMES exist, as configure tests and bindings ask. NAMES is a file
 * of lines `X(name)`. It is built as a program and as a library, which also asks in its
 * constructor.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <stdio.h>

#ifndef NAMES
#define NAMES "/dev/null"
#endif

#define X(name) extern void weak_##name(void) __asm__(#name) __attribute__((weak));
#include NAMES
#undef X

static const struct {
	const char *name;
	void (*function)(void);
} probes[] = {
#define X(name) { #name, weak_##name },
#include NAMES
#undef X
	{ NULL, NULL }
};

static void probe(const char *where)
{
	for (int i = 0; probes[i].name; i++)
		printf("%s %s weak=%d dlsym=%d\n", where, probes[i].name,
		       probes[i].function != NULL, dlsym(RTLD_DEFAULT, probes[i].name) != NULL);
}

#ifdef LIBRARY
static __attribute__((constructor)) void probe_early(void)
{
	probe(LIBRARY);
}
#else
/* Opens each argument for all to see. One with '-' is closed at once; one with '!' must fail. */
int main(int argc, char **argv)
{
	probe("program");
	for (int i = 1; i < argc; i++) {
		int closes = argv[i][0] == '-', fails = argv[i][0] == '!';
		void *library = dlopen(argv[i] + closes + fails, RTLD_NOW | RTLD_GLOBAL);

		if (fails && !library)
			continue;
		if (!library)
			return 1;
		if (closes)
			dlclose(library);
		probe(closes ? "closed" : "opened");
	}
	return 0;
}
#endif
