/* A library with its own versions of libc's functions, as codes for old systems have. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef LIBRARY
int unshare(int flags)
{
	dprintf(STDOUT_FILENO, "the library's unshare\n");
	return syscall(SYS_unshare, flags);
}

int execve(const char *path, char *const arguments[], char *const environment[])
{
	return syscall(SYS_execve, path, arguments, environment);
}
#else
int main(void)
{
	unshare(0);
	return execve("/bin/echo", (char *[]){ "echo", "replaced", NULL }, environ);
}
#endif
