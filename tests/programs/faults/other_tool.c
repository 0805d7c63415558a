/* Another tool, or just a library, with names that the agent knows too. */
#include <stdio.h>

int acc_wait_all = 41;
static int entered, left;

void acc_register_library(void *subscribe, void *unsubscribe, void *lookup)
{
	puts("the other tool was started");
}

void __cyg_profile_func_enter(void *function, void *caller)
{
	entered++;
}

void __cyg_profile_func_exit(void *function, void *caller)
{
	left++;
}

static __attribute__((destructor)) void report(void)
{
	printf("variable: %d, entered: %d, left: %d\n", ++acc_wait_all, entered, left);
}
