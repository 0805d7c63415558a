/* plugin deep|apart: opens ./plugin.so, built from this file, whose thread computes for 0.5 s. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <pthread.h>
#include <time.h>

static void *spin(void *unused)
{
	while (clock() < CLOCKS_PER_SEC / 2)
		continue;
	return NULL;
}

int run_thread(void)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, spin, NULL) || pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	void *plugin = *argv[1] == 'd' ? dlopen("./plugin.so", RTLD_NOW | RTLD_DEEPBIND)
	                               : dlmopen(LM_ID_NEWLM, "./plugin.so", RTLD_NOW);
	int (*run)(void) = plugin ? dlsym(plugin, "run_thread") : NULL;

	return run ? run() : 1;
}
