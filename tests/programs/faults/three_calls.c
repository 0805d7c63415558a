/* Calls a routine three times, which has an OpenACC region. */
static volatile int values[100];

__attribute__((noinline)) void step(void)
{
#pragma acc parallel loop
	for (int i = 0; i < 100; i++)
		values[i] = i;
}

int main(void)
{
	step();
	step();
	step();
	return 0;
}
