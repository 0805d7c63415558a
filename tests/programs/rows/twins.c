/* Pairs of routines with equal bodies. In each, the one that ends in "long" does ten times the
 * work. */
#include <stdio.h>

#define SHORT 5000000L
#define LONG (10 * SHORT)
#define APART __attribute__((noinline))

double a[1000];

APART static double flux_short(long n)
{
	double s = 0;

	for (long i = 0; i < n; i++)
		s = s * .5 + a[i % 1000];
	return s;
}

APART static double flux_long(long n)
{
	double s = 0;

	for (long i = 0; i < n; i++)
		s = s * .5 + a[i % 1000];
	return s;
}

APART double source_long(long n)
{
	double s = 1;

	for (long i = 0; i < n; i++)
		s = s * .25 + a[i % 999];
	return s;
}

APART double source_short(long n)
{
	double s = 1;

	for (long i = 0; i < n; i++)
		s = s * .25 + a[i % 999];
	return s;
}

/* These two leave by tail calls. */
APART double via_short(long n)
{
	return flux_short(n);
}

APART double via_long(long n)
{
	return flux_long(n + 1);
}

int main(int argc, char **argv)
{
	double (*volatile chosen)(long) = argc > 2 ? source_short : source_long;
	double sum = 0;

	if (argc > 1)
		return chosen(LONG) < 0;
	sum += via_short(SHORT * argc);
	sum += via_long(LONG * argc);
	sum += source_short(SHORT * argc);
	sum += source_long(LONG * argc);
	printf("%g\n", sum);
	return 0;
}
