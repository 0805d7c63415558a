/* Each function's name says what its kernel does. */
enum { N = 64 };

static float a[N][N];

static void along(void)
{
#pragma acc parallel loop collapse(2)
	for (int j = 0; j < N; j++)
		for (int i = 0; i < N; i++)
			a[j][i] += 1; /* not a[i][j] */
}

static void across(float *flat)
{
#pragma acc parallel loop collapse(2) copy(flat [0:N * N])
	for (int i = 0; i < N; i++) {
		for (int j = 0; j < N; j++) {
			flat[j * N + i] += 2;
		}
	}
}

static void lonely(void)
{
#pragma acc parallel loop gang
	for (int j = 0; j < N; j++)
		for (int i = 0; i < N; i++)
			a[j][i] += 3;
}

static void nested(void)
{
#pragma acc parallel loop gang
	for (int j = 0; j < N; j++) {
#pragma acc loop vector
		for (int i = 0; i < N; i++)
			a[j][i] += 4;
	}
}

int main(void)
{
	along();
	across(*a);
	lonely();
	nested();
	return 0;
}
