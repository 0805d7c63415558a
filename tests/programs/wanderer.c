/*
 * With -DWORK=name, a library whose routine of that name sleeps. Otherwise a program that follows
 * its arguments: open LIBRARY, close, cd FOLDER, call ROUTINE, fork, and leave (the main thread).
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef WORK
int WORK(void)
{
	return usleep(150000) + 1;
}

__attribute__((constructor)) static void wander_at_once(void)
{
	const char *folder = getenv("WANDER_TO");

	if (folder && chdir(folder))
		abort();
}
#else
static void *follow(void *words)
{
	static void *library = RTLD_DEFAULT;
	pthread_t thread;

	for (char **word = words; *word; word++) {
		if (!strcmp(*word, "open")) {
			library = dlopen(*++word, RTLD_NOW);
		} else if (!strcmp(*word, "close") && library) {
			dlclose(library);
		} else if (!strcmp(*word, "call")) {
			((int (*)(void))dlsym(library, *++word))();
		} else if (!strcmp(*word, "cd") && chdir(*++word)) {
			abort();
		} else if (!strcmp(*word, "fork") && fork()) {
			wait(NULL);
			break;
		} else if (!strcmp(*word, "leave")) {
			pthread_create(&thread, NULL, follow, word + 1);
			pthread_exit(NULL);
		}
	}
	exit(0);
}

int main(int argc, char **argv)
{
	return follow(argv + 1) != NULL;
}
#endif
