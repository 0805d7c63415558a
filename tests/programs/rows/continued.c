/* GCC gives a directive the line of its last keyword. */
int main(void)
{
	static float a[100];

	/* clang-format off */
#pragma acc data \
	copy(a)
	{
#pragma acc parallel loop \
	present(a)
		for (int i = 0; i < 100; i++)
			a[i] += i;
#pragma acc update \
	host(a)
	}
#pragma acc enter \
	data copyin(a)
	/* clang-format on */
	return a[0] > 0;
}
