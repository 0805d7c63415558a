#include "record/sources/openacc/live.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/environment.h"
#include "record/sources/openacc/places.h"

#define LINE_SIZE 1024

struct line {
	size_t length;
	char text[LINE_SIZE];
};

/* The driver is not told the size of what it frees, but the line for it has one. */
struct allocation {
	uintptr_t address;
	uint64_t bytes;
};

const struct live_settings *_Atomic live_known_settings;
static struct live_settings settings;
static pthread_mutex_t allocations_lock = PTHREAD_MUTEX_INITIALIZER;
static void *allocations;

static void read_settings(void)
{
	const char *notify = getenv(ENV_NOTIFY);

	if (!getenv(ENV_SPOOL))
		return;
	settings.notify = notify ? strtoul(notify, NULL, 0) : 0;
	settings.debug = getenv(ENV_DEBUG);
	settings.synchronous = getenv(ENV_SYNCHRONOUS);
	settings.log = getenv(ENV_LOG);
}

const struct live_settings *live_read_settings(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_settings);
	live_known_settings = &settings;
	return &settings;
}

__attribute__((format(printf, 2, 3))) static void add(struct line *line, const char *format, ...)
{
	size_t room = LINE_SIZE - line->length;
	va_list arguments;
	int length;

	va_start(arguments, format);
	length = vsnprintf(line->text + line->length, room, format, arguments);
	va_end(arguments);
	if (length > 0)
		line->length += (size_t)length < room ? (size_t)length : room - 1;
}

static void add_place(struct line *line, const struct site *site)
{
	add(line, "file=%s function=%s line=%u device=%d threadid=%u", site->file, site->function,
	    site->line, site->device, site->thread);
}

static void add_place_and_queue(struct line *line, const struct site *site)
{
	add_place(line, site);
	if (site->queue == QUEUE_DEFAULT)
		add(line, " queue=acc_async_noval");
	else if (site->queue != QUEUE_NONE)
		add(line, " queue=%d", site->queue);
}

/* The log is opened for each line, since the program may close descriptors it does not know. */
static void print(struct line *line)
{
	int log = settings.log ? open(settings.log, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666)
	                       : -1;

	line->text[line->length++] = '\n';
	if (write(log < 0 ? STDERR_FILENO : log, line->text, line->length) < 0)
		line->length = 0;
	if (log >= 0)
		close(log);
}

/* Starts a line if its kind was asked for. */
static bool wanted(struct line *line, enum notify_bit bit)
{
	line->length = 0;
	return live_settings()->notify & bit;
}

void live_launch(const struct site *site, size_t gangs, size_t workers, size_t vector_length)
{
	struct line line;

	if (!wanted(&line, NOTIFY_LAUNCH))
		return;
	add(&line, "launch CUDA kernel  ");
	add_place_and_queue(&line, site);
	add(&line, " num_gangs=%zu num_workers=%zu vector_length=%zu grid=%zu block=%zu", gangs,
	    workers, vector_length, gangs, vector_length);
	if (workers > 1)
		add(&line, "x%zu", workers);
	print(&line);
}

void live_transfer(const struct site *site, enum direction direction, const char *variable,
                   uint64_t bytes)
{
	struct line line;

	if (!wanted(&line, NOTIFY_TRANSFER))
		return;
	add(&line, "%s CUDA data  ", direction == DIRECTION_TO_DEVICE ? "upload" : "download");
	add_place_and_queue(&line, site);
	if (variable)
		add(&line, " variable=%s", variable);
	add(&line, " bytes=%" PRIu64, bytes);
	print(&line);
}

void live_wait(const struct site *site, bool implicit)
{
	struct line line;

	if (!wanted(&line, NOTIFY_WAIT))
		return;
	add(&line, "%s  ", implicit ? "Implicit wait" : "Wait");
	add_place_and_queue(&line, site);
	if (site->queue == QUEUE_NONE && implicit)
		add(&line, " queue=acc_async_sync");
	print(&line);
}

static const char *directive_word(enum region_role role)
{
	static const char *const words[REGION_ROLE_COUNT] = {
		[REGION_COMPUTE] = "compute",       [REGION_HOST_COMPUTE] = "compute",
		[REGION_DATA_ENTER] = "enter data", [REGION_DATA_EXIT] = "exit data",
		[REGION_UPDATE] = "update",
	};

	return words[role];
}

void live_enter(const struct site *site, enum region_role role)
{
	bool compute = role == REGION_COMPUTE || role == REGION_HOST_COMPUTE;
	struct line line;

	if (!wanted(&line, NOTIFY_REGION) || !directive_word(role))
		return;
	add(&line, "Enter %s %s ", directive_word(role), compute ? "region" : "construct");
	add_place_and_queue(&line, site);
	print(&line);
}

void live_leave(const struct site *site, enum region_role role)
{
	struct line line;

	if (!wanted(&line, NOTIFY_REGION) || !directive_word(role))
		return;
	add(&line, "Leave %s %s %s:%u device=%d threadid=%u", directive_word(role), site->file,
	    site->function, site->line, site->device, site->thread);
	print(&line);
}

void live_block(const void *site, bool created, size_t bytes)
{
	struct line line;

	if (!wanted(&line, NOTIFY_MEMORY))
		return;
	add(&line, "%s CUDA data  bytes=%zu ", created ? "create" : "delete", bytes);
	add_place_and_queue(&line, site);
	print(&line);
}

static int compare_allocations(const void *left, const void *right)
{
	const struct allocation *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

/* Returns the size that was known for the address, and sets it to `bytes`. */
static uint64_t exchange_size(uintptr_t address, uint64_t bytes)
{
	struct allocation *fresh = malloc(sizeof(*fresh)), **found;
	uint64_t known = 0;

	if (!fresh)
		return 0;
	*fresh = (struct allocation){ address, 0 };
	pthread_mutex_lock(&allocations_lock);
	found = tsearch(fresh, &allocations, compare_allocations);
	if (found) {
		known = (*found)->bytes;
		(*found)->bytes = bytes;
	}
	if (!found || *found != fresh)
		free(fresh);
	pthread_mutex_unlock(&allocations_lock);
	return known;
}

static void print_memory(const struct site *site, const char *verb, uintptr_t address,
                         uint64_t bytes)
{
	struct line line;

	line.length = 0;
	add(&line, "%-6s CUDA data  devaddr=0x%" PRIxPTR " bytes=%" PRIu64 " ", verb, address,
	    bytes);
	add_place_and_queue(&line, site);
	print(&line);
}

void live_allocation(const struct site *site, uintptr_t address, uint64_t bytes)
{
	if (!(live_settings()->notify & NOTIFY_MEMORY))
		return;
	exchange_size(address, bytes);
	print_memory(site, "alloc", address, bytes);
}

void live_free(const struct site *site, uintptr_t address)
{
	if (live_settings()->notify & NOTIFY_MEMORY)
		print_memory(site, "free", address, exchange_size(address, 0));
}

void live_debug_call(const struct site *site, const char *call)
{
	struct line line;

	if (!live_settings()->debug)
		return;
	line.length = 0;
	add(&line, "%s( ", call);
	add_place_and_queue(&line, site);
	add(&line, " )");
	print(&line);
}

void live_debug_data(const char *clause, uintptr_t host, size_t bytes, const char *variable)
{
	struct line line;

	if (!live_settings()->debug)
		return;
	line.length = 0;
	add(&line, "    %-12s hostptr=0x%" PRIxPTR " bytes=%zu", clause, host, bytes);
	if (variable)
		add(&line, " variable=%s", variable);
	print(&line);
}

void live_complete_site(struct openacc_thread *state, struct site *site)
{
	static uint32_t threads;

	if (!state->number)
		state->number = __atomic_add_fetch(&threads, 1, __ATOMIC_RELAXED);
	site->thread = state->number;
	if (!site->file || !site->file[0])
		site->file = "unknown";
	if (!site->function || !site->function[0])
		site->function = "unknown";
}

static void debug_clauses(const struct clauses *clauses)
{
	for (size_t i = 0; i < clauses->count; i++) {
		uintptr_t address = (uintptr_t)clauses->addresses[i];

		live_debug_data(clause_name(clauses, i), address, clauses->sizes[i],
		                places_variable(address));
	}
}

void live_construct_begin(struct openacc_thread *state, struct construct *construct, int device)
{
	struct site *site = &construct->site;

	if (!live_is_on() || construct->foreign)
		return;
	if (!site->file)
		places_call(construct->caller, construct->symbol, site);
	site->device = device;
	site->queue = construct->queue;
	live_complete_site(state, site);

	live_enter(site, construct->role);
	if (construct->role == REGION_WAIT) {
		struct site awaited = *site;

		awaited.queue =
			construct->awaited == QUEUE_DEFAULT ? QUEUE_NONE : construct->awaited;
		live_wait(&awaited, false);
	}
	if (settings.debug) {
		live_debug_call(site, construct->name);
		debug_clauses(&construct->clauses);
	}
}

void live_construct_end(const struct construct *construct)
{
	if (!construct->site.file)
		return;
	if (construct->role == REGION_COMPUTE && construct->queue == QUEUE_NONE)
		live_wait(&construct->site, true);
	live_leave(&construct->site, construct->role);
}

void live_after_fork(void)
{
	allocations = NULL;
	pthread_mutex_init(&allocations_lock, NULL);
	places_after_fork();
}
