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

#define VECTOR_LOOP _Pragma("acc loop vector")
#define DEPTH 2

static void behind_macros(void)
{
#pragma acc parallel loop gang
	for (int j = 0; j < N; j++) {
		VECTOR_LOOP
		for (int i = 0; i < N; i++)
			a[j][i] += 5;
	}
#pragma acc parallel loop collapse(DEPTH)
	for (int j = 0; j < N; j++)
		for (int i = 0; i < N; i++)
			a[j][i] += 6;
#pragma acc parallel loop gang /* and the lanes */ vector
	for (int i = 0; i < N; i++)
		a[0][i] += 7;
}

static void summing(float *sums)
{
#pragma acc parallel loop gang vector copy(sums [0:N])
	for (int j = 0; j < N; j++)
		for (int i = 0; i < N; i++)
			sums[j] += a[j][i];
}

int main(int argc, char **argv)
{
	along();
	across(*a);
	lonely();
	nested();
	if (argc == 2) {
		behind_macros();
		summing((float[N]){ 0 });
	}
	return 0;
}
