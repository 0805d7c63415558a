/* signal_counter group|self: sends one SIGUSR1 there, and prints how many arrived. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t arrived;

static void count(int number)
{
	arrived++;
}

int main(int argc, char **argv)
{
	signal(SIGUSR1, count);
	usleep(200000);
	kill(*argv[1] == 'g' ? 0 : getpid(), SIGUSR1);
	for (int i = 0; i < 50; i++)
		usleep(10000);
	printf("%d\n", arrived);
	return 0;
}
