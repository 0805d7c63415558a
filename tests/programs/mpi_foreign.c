/* With -DLIBRARY an MPI of a family of its own, and otherwise a program that uses it. */
#include <stdio.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Send(const void *buffer, int count, long type, int to, int tag, long communicator);

#ifdef LIBRARY
int PMPI_Initialized(int *flag)
{
	*flag = 1;
	return 0;
}

int PMPI_Get_library_version(char *text, int *length)
{
	*length = sprintf(text, "Foreign MPI \t  1.0");
	return 0;
}

#ifdef STANDARD_ABI
int PMPI_Abi_get_version(int *major, int *minor)
{
	*major = 1;
	*minor = 0;
	return 0;
}
#endif

int MPI_Init(int *argc, char ***argv)
{
	return 0;
}

int MPI_Send(const void *buffer, int count, long type, int to, int tag, long communicator)
{
	return count + type + to + tag + communicator;
}
#else
int main(void)
{
	MPI_Init(NULL, NULL);
	printf("%d\n", MPI_Send("", 1, 20, 300, 4000, 50000));
	return 0;
}
#endif
