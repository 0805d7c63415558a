/*
 * Before glibc 2.34 a program ran its own constructors, by a function that it handed to
 * __libc_start_main. Newer start-up code hands over NULL. Link with --wrap=__libc_start_main.
 */
typedef void constructor(int count, char **arguments, char **environment);

extern constructor *__init_array_start[], *__init_array_end[];

int __real___libc_start_main(void *program, int count, char **arguments, constructor *begin,
                             void *end, void *loaders_end, void *stack_end);

static void run_constructors(int count, char **arguments, char **environment)
{
	for (constructor **each = __init_array_start; each < __init_array_end; each++)
		(*each)(count, arguments, environment);
}

int __wrap___libc_start_main(void *program, int count, char **arguments, constructor *begin,
                             void *end, void *loaders_end, void *stack_end)
{
	return __real___libc_start_main(program, count, arguments, begin ?: run_constructors, end,
	                                loaders_end, stack_end);
}
