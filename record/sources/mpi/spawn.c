/*
 * MPI_Comm_spawn. The launcher starts the workers, and may know nothing of the agent. No info key
 * sets their variables in every library, so `env` is put in front of their command.
 */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "formats/base/map.h"
#include "record/agent/children.h"
#include "record/common/environment.h"
#include "record/sources/mpi/call.h"

#define ENV_COMMAND "/usr/bin/env"

/* One command of the call. */
struct worker {
	const char *command; /* as the program gave it */
	int count;
	char path[PATH_MAX];
	char **arguments; /* env's, or NULL */
};

/* It lives from before the call until after it, at the root only. */
struct spawn {
	uint64_t world;
	char world_variable[48], preload[PATH_MAX];
	char **variables;
	const char **commands;
	char ***arguments;
	int count;
	struct worker workers[];
};

/* MPI_Comm_spawn_multiple takes an array wherever MPI_Comm_spawn takes one value. */
static bool is_multiple(const struct call *call)
{
	return call_has(call, 'k');
}

static bool info_value(mpi_word info, const char *key, char value[PATH_MAX])
{
	int (*get)(mpi_word, const char *, int, char *, int *) =
		agent_real("PMPI_Info_get", mpi.Initialized);
	int found = 0;

	return info != mpi.abi.handles[MPI_HANDLE_INFO_NULL] && get &&
	       !get(info, key, PATH_MAX - 1, value, &found) && found;
}

static bool is_executable(const char *folder, int length, const char *command)
{
	char path[2 * PATH_MAX];

	snprintf(path, sizeof(path), "%.*s/%s", *command == '/' ? 0 : length, folder, command);
	return !access(path, X_OK);
}

static bool is_on_path(const char *command)
{
	for (const char *folder = getenv("PATH"); folder && *folder;) {
		int length = (int)strcspn(folder, ":");

		if (*folder == '/' && is_executable(folder, length, command))
			return true;
		folder += length + (folder[length] == ':');
	}
	return false;
}

/*
 * Sets the path under which env will find what the launcher would have. False if that is in doubt:
 * the command is then left alone, so that it runs or fails as usual.
 */
static bool locate(struct worker *worker, mpi_word info)
{
	const char *command = worker->command;
	bool is_path = strchr(command, '/');
	char folder[PATH_MAX] = ".";

	if (*command == '-' || strchr(command, '=') ||
	    (*command != '/' && info_value(info, "path", folder)))
		return false;
	info_value(info, "wdir", folder);
	snprintf(worker->path, sizeof(worker->path), "%s", command);
	if (!is_path && is_on_path(command))
		return true;
	snprintf(worker->path, sizeof(worker->path), "%s%s", is_path ? "" : "./", command);
	return is_executable(folder, (int)strlen(folder), command);
}

static size_t count_words(char *const *words)
{
	size_t count = 0;

	while (words && words[count])
		count++;
	return count;
}

/* VARIABLE=VALUE... COMMAND ARGUMENT... */
static char **arguments_for_env(struct spawn *spawn, struct worker *worker, char *const *given)
{
	size_t variables = count_words(spawn->variables), count = count_words(given);
	char **words = calloc(variables + count + 3, sizeof(*words));

	if (!words)
		return NULL;
	memcpy(words, spawn->variables, variables * sizeof(*words));
	words[variables] = spawn->world_variable;
	words[variables + 1] = worker->path;
	for (size_t i = 0; i < count; i++)
		words[variables + 2 + i] = given[i];
	return words;
}

static void add_worker(struct spawn *spawn, const struct call *call, int index)
{
	struct worker *worker = &spawn->workers[index];
	mpi_word info = call_handle(call, 'i');
	void *arguments = call_pointer(call, 'a');

	worker->command = call_pointer(call, 'x');
	worker->count = call_int(call, 'n');
	if (is_multiple(call)) {
		info = mpi_abi_handle_at(&mpi.abi, call_pointer(call, 'i'), index);
		arguments = arguments ? ((char ***)arguments)[index] : NULL;
		worker->command = ((char **)call_pointer(call, 'x'))[index];
		worker->count = ((int *)call_pointer(call, 'n'))[index];
	}
	if (worker->command && locate(worker, info))
		worker->arguments = arguments_for_env(spawn, worker, arguments);
	spawn->commands[index] = worker->arguments ? ENV_COMMAND : worker->command;
	/* In an array, Open MPI takes no NULL for "no arguments". */
	spawn->arguments[index] = worker->arguments ?: arguments ?: (char **)&spawn->commands[spawn->count];
}

static void spawn_free(struct call *call)
{
	struct spawn *spawn = call->spawn;

	if (!spawn)
		return;
	for (int i = 0; i < spawn->count; i++)
		free(spawn->workers[i].arguments);
	free(spawn->variables);
	free(spawn->commands);
	free(spawn->arguments);
	free(spawn);
	call->spawn = NULL;
}

/* The agent's variables. What else is preloaded here was most likely the launcher's to give. */
static char **list_variables(struct spawn *spawn)
{
	const char *preload = getenv("LD_PRELOAD");
	char *given[] = { preload ? spawn->preload : NULL, NULL }, **room;

	snprintf(spawn->preload, sizeof(spawn->preload), "LD_PRELOAD=%s", preload ? preload : "");
	room = calloc(child_environment_room(given), sizeof(*room));
	if (room)
		child_environment(given, room);
	return room;
}

static struct spawn *spawn_new(int count)
{
	struct spawn *spawn = calloc(1, sizeof(*spawn) + count * sizeof(*spawn->workers));

	if (!spawn)
		return NULL;
	spawn->count = count;
	spawn->world = map_hash(agent_now() ^ map_key(getpid(), mpi.rank)) | 1;
	snprintf(spawn->world_variable, sizeof(spawn->world_variable), ENV_WORLD "=%" PRIu64,
	         spawn->world);
	spawn->variables = list_variables(spawn);
	spawn->commands = calloc(count + 1, sizeof(*spawn->commands));
	spawn->arguments = calloc(count, sizeof(*spawn->arguments));
	return spawn;
}

/* Only the root's commands mean anything. A call that MPI will refuse is left to it. */
static bool is_valid_root(const struct call *call)
{
	int rank;

	return call_handle(call, 'w') != mpi.abi.handles[MPI_HANDLE_COMM_NULL] &&
	       !mpi.Comm_rank(call_handle(call, 'w'), &rank) && rank == call_int(call, 'd') &&
	       (!is_multiple(call) || (call_int(call, 'k') > 0 && call_pointer(call, 'x') &&
	                               call_pointer(call, 'n') && call_pointer(call, 'i')));
}

static void before(struct call *call)
{
	bool multiple = is_multiple(call);
	struct spawn *spawn =
		is_valid_root(call) ? spawn_new(multiple ? call_int(call, 'k') : 1) : NULL;

	call->spawn = spawn;
	if (!spawn || !spawn->variables || !spawn->commands || !spawn->arguments) {
		spawn_free(call);
		return;
	}
	for (int i = 0; i < spawn->count; i++)
		add_worker(spawn, call, i);
	if (access(ENV_COMMAND, X_OK))
		return;
	*call_argument(call, 'x') =
		multiple ? (mpi_word)spawn->commands : (mpi_word)*spawn->commands;
	*call_argument(call, 'a') =
		multiple ? (mpi_word)spawn->arguments : (mpi_word)*spawn->arguments;
}

static void after(struct call *call)
{
	const struct spawn *spawn = call->spawn;

	for (int i = 0; spawn && i < spawn->count; i++)
		process_event(SPOOL_PROCESS_SPAWNED, spawn->workers[i].count, agent_now(),
		              spawn->world, spawn->workers[i].command);
	spawn_free(call);
	shape_construct.after(call);
}

const struct shape shape_spawn = { .before = before, .after = after, .failed = spawn_free };
