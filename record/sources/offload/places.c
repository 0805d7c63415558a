#include "record/sources/offload/places.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <search.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/agent/state.h"
#include "record/common/resolve_protocol.h"
#include "record/common/system_call.h"

#define CLONE_STACK_SIZE (64 * 1024)
#define FIRST_HIGH_DESCRIPTOR 200
#define PATIENCE_S 60

struct place {
	uintptr_t address;
	const char *callee;
	const char *file, *name; /* inside `answer` */
	uint32_t line;
	char *answer;
};

/* What the clones that start the helper share with their parent. */
struct launch {
	char *arguments[3], *environment[2];
	char *stacks;
	int socket;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *known_places;
static int helper = -1;
static ino_t helper_inode;
static bool helper_failed;

/* System calls only: this shares the program's memory, and the agent wraps the C library's exec. */
static int become_helper(void *argument)
{
	const struct launch *launch = argument;

	system_call(SYS_dup3, launch->socket, STDIN_FILENO, 0);
	system_call(SYS_dup3, launch->socket, STDOUT_FILENO, 0);
	system_call(SYS_execve, launch->arguments[0], launch->arguments, launch->environment);
	return 1;
}

/* This clone ends without a signal and leaves an orphan, so the program never sees a child. */
static int orphan_helper(void *argument)
{
	const struct launch *launch = argument;

	clone(become_helper, launch->stacks + CLONE_STACK_SIZE, CLONE_VM | CLONE_VFORK | SIGCHLD,
	      argument);
	return 0;
}

static void launch_helper(struct launch *launch)
{
	uint64_t all = ~UINT64_C(0), before;
	pid_t child;

	system_call(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof(all));
	child = clone(orphan_helper, launch->stacks + 2 * CLONE_STACK_SIZE, CLONE_VM | CLONE_VFORK,
	              launch);
	if (child > 0)
		system_call(SYS_wait4, child, NULL, __WCLONE, NULL);
	system_call(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof(before));
}

/* The agent is PREFIX/lib/accprof/NAME, or a link to it. The caller frees the result. */
static char *find_accrecord(void)
{
	char *library = NULL, *path = NULL;
	Dl_info info;

	if (dladdr(find_accrecord, &info))
		library = realpath(info.dli_fname, NULL);
	if (library && asprintf(&path, "%s/../../bin/accrecord", dirname(library)) < 0)
		path = NULL;
	free(library);
	return path;
}

/* The variable with its name, as an environment holds it, or NULL. */
static char *library_path_entry(void)
{
	char *value = getenv("LD_LIBRARY_PATH");

	return value ? value - strlen("LD_LIBRARY_PATH=") : NULL;
}

static void start_helper(void)
{
	struct launch launch = {
		.arguments = { find_accrecord(), "--" RESOLVE_OPTION },
		.environment = { library_path_entry() },
		.stacks = agent_allocate(2 * CLONE_STACK_SIZE),
	};
	struct timeval patience = { .tv_sec = PATIENCE_S };
	struct stat status;
	int ends[2];

	helper = -1;
	if (launch.arguments[0] && launch.stacks &&
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0) {
		launch.socket = ends[1];
		launch_helper(&launch);
		setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
		helper = fcntl(ends[0], F_DUPFD_CLOEXEC, FIRST_HIGH_DESCRIPTOR);
		close(ends[0]);
		close(ends[1]);
	}
	if (helper >= 0 && fstat(helper, &status) == 0)
		helper_inode = status.st_ino;
	agent_release(launch.stacks, 2 * CLONE_STACK_SIZE);
	free(launch.arguments[0]);
}

/* The program may have closed the descriptor, and used its number again. */
static bool helper_is_ours(void)
{
	struct stat status;

	return helper >= 0 && fstat(helper, &status) == 0 && S_ISSOCK(status.st_mode) &&
	       status.st_ino == helper_inode;
}

/* Replaces the question in `message` by the answer. */
static bool exchange(char message[RESOLVE_MESSAGE_MAX])
{
	ssize_t length = -1;

	if (!helper_is_ours())
		start_helper();
	if (send(helper, message, strlen(message), MSG_NOSIGNAL) > 0) {
		do
			length = recv(helper, message, RESOLVE_MESSAGE_MAX - 1, 0);
		while (length < 0 && errno == EINTR);
	}
	helper_failed = length <= 0;
	if (!helper_failed)
		message[length] = '\0';
	return !helper_failed;
}

static void ask(struct place *place, const struct link_map *module)
{
	char *message = malloc(RESOLVE_MESSAGE_MAX), *rest;
	char *program = module->l_name[0] ? NULL : realpath(settings_program_file(), NULL);

	if (message && !helper_failed) {
		snprintf(message, RESOLVE_MESSAGE_MAX, "%" PRIxPTR "\t%s\t%s",
		         place->address - module->l_addr, place->callee,
		         program ? program : module->l_name);
		if (exchange(message))
			place->answer = strdup(message);
	}
	if (place->answer) {
		rest = place->answer;
		place->line = strtoul(strsep(&rest, "\t"), NULL, 10);
		place->name = strsep(&rest, "\t");
		place->file = rest;
	}
	free(program);
	free(message);
}

/* One call site can reach several entry points, through tail calls. */
static int compare_places(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return strcmp(a->callee, b->callee);
}

static struct place *learn(const struct place *key, const struct link_map *module)
{
	struct place *place = malloc(sizeof(*place));

	if (!place)
		return NULL;
	*place = *key;
	ask(place, module);
	tsearch(place, &known_places, compare_places);
	return place;
}

/* The loader's lock is never taken under ours: a constructor may run directives. */
static struct place look_up(uintptr_t address, const char *callee)
{
	struct place key = { .address = address, .callee = callee }, **found, *place;
	struct link_map *module;
	Dl_info info;

	pthread_mutex_lock(&lock);
	found = tfind(&key, &known_places, compare_places);
	place = found ? *found : NULL;
	pthread_mutex_unlock(&lock);
	if (!place && dladdr1((void *)address, &info, (void **)&module, RTLD_DL_LINKMAP)) {
		pthread_mutex_lock(&lock);
		found = tfind(&key, &known_places, compare_places);
		place = found ? *found : learn(&key, module);
		pthread_mutex_unlock(&lock);
	}
	return place ? *place : key;
}

void places_call(const void *caller, const char *callee, struct site *site)
{
	struct place place = look_up((uintptr_t)caller - 1, callee);

	site->file = place.file;
	site->function = place.name;
	site->line = place.line;
}

const char *places_variable(uintptr_t address)
{
	struct place place = look_up(address, "");

	return place.name && place.name[0] ? place.name : NULL;
}

void places_after_fork(void)
{
	if (pthread_mutex_trylock(&lock) != 0)
		known_places = NULL;
	pthread_mutex_init(&lock, NULL);
	if (helper_is_ours())
		close(helper);
	helper = -1;
}
