/* The injection library of NVTX 2 and 3. It needs neither CUPTI nor a GPU. */
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unicode/utf8.h>
#include <wchar.h>

#include "formats/base/memory.h"
#include "record/agent/entry_points.h"
#include "record/sources/nvtx/ranges.h"

#define NAME_SIZE 512
#define NOT_TRACKED (-2)
#define EXPORTS_CALLBACKS 1

enum { MODULE_CORE = 1, MODULE_DOMAINS = 5 };
enum { MESSAGE_TEXT = 1, MESSAGE_WIDE_TEXT, MESSAGE_REGISTERED };

struct event_attributes {
	uint16_t version, size;
	uint32_t category, color[2], payload_type[2];
	uint64_t payload;
	int32_t message_type;
	const void *message;
};

typedef void slot_function(void);

struct callback_exports {
	size_t size;
	int (*function_table)(int module, slot_function ****table, unsigned *size);
};

/* A handle of a domain or of a registered string is the text itself, kept for good. */
static pthread_mutex_t texts_lock = PTHREAD_MUTEX_INITIALIZER;
static void *texts;

static int compare_texts(const void *left, const void *right)
{
	return strcmp(left, right);
}

static const char *keep_text(const char *text)
{
	char *copy = strdup(text ? text : ""), **kept;
	const char *handle;

	if (!copy)
		return NULL;
	pthread_mutex_lock(&texts_lock);
	kept = tsearch(copy, &texts, compare_texts);
	handle = kept ? *kept : NULL;
	pthread_mutex_unlock(&texts_lock);
	if (handle != copy)
		free(copy);
	return handle;
}

/* To UTF-8, whatever the program's locale is. ICU's macro needs nothing of its library. */
static const char *narrow(const wchar_t *wide, char text[NAME_SIZE])
{
	size_t length = 0;

	for (; wide && *wide && length < NAME_SIZE - 5; wide++)
		U8_APPEND_UNSAFE(text, length, (uint32_t)*wide <= 0x10ffff ? *wide : '?');
	text[length] = '\0';
	return text;
}

static const char *name_of(const char *domain, const struct event_attributes *event,
                           char name[NAME_SIZE])
{
	int type = event && event->size >= sizeof(*event) ? event->message_type : 0;
	const char *text = NULL;
	char narrowed[NAME_SIZE];

	if (type == MESSAGE_WIDE_TEXT)
		text = narrow(event->message, narrowed);
	else if (type == MESSAGE_TEXT || type == MESSAGE_REGISTERED)
		text = event->message;
	snprintf(name, NAME_SIZE, "%.100s%s%.400s", domain ? domain : "", domain ? ":" : "",
	         text ? text : "");
	return name;
}

static int push_in(const char *domain, const struct event_attributes *event)
{
	struct thread *thread = agent_enter();
	char name[NAME_SIZE];
	int level;

	if (!thread)
		return NOT_TRACKED;
	level = ranges_push(thread, domain, name_of(domain, event, name));
	agent_leave(thread);
	return level;
}

static int pop_in(const char *domain)
{
	struct thread *thread = agent_enter();
	int level;

	if (!thread)
		return NOT_TRACKED;
	level = ranges_pop(thread, domain);
	agent_leave(thread);
	return level;
}

static uint64_t start_in(const char *domain, const struct event_attributes *event)
{
	struct thread *thread = agent_enter();
	char name[NAME_SIZE];
	uint64_t id;

	if (!thread)
		return 0;
	id = ranges_start(thread, name_of(domain, event, name));
	agent_leave(thread);
	return id;
}

static void end_in(const char *domain, uint64_t id)
{
	struct thread *thread = agent_enter();

	if (!thread)
		return;
	ranges_end(thread, id);
	agent_leave(thread);
}

static int mark_in(const char *domain, const struct event_attributes *event)
{
	push_in(domain, event);
	return pop_in(domain);
}

#define EVENT_OF(type, text)                                                                       \
	(&(struct event_attributes){ .size = sizeof(struct event_attributes),                      \
	                             .message_type = (type),                                       \
	                             .message = (text) })

/* The three forms of a call in the default domain. */
#define DEFAULT_DOMAIN(result, verb)                                                               \
	static result verb##_event(const struct event_attributes *event)                           \
	{                                                                                          \
		return verb##_in(NULL, event);                                                     \
	}                                                                                          \
	static result verb##_text(const char *text)                                                \
	{                                                                                          \
		return verb##_in(NULL, EVENT_OF(MESSAGE_TEXT, text));                              \
	}                                                                                          \
	static result verb##_wide(const wchar_t *text)                                             \
	{                                                                                          \
		return verb##_in(NULL, EVENT_OF(MESSAGE_WIDE_TEXT, text));                         \
	}

DEFAULT_DOMAIN(int, mark)
DEFAULT_DOMAIN(uint64_t, start)
DEFAULT_DOMAIN(int, push)

static void end(uint64_t id)
{
	end_in(NULL, id);
}

static int pop(void)
{
	return pop_in(NULL);
}

static const char *keep_wide(const wchar_t *wide)
{
	char text[NAME_SIZE];

	return keep_text(narrow(wide, text));
}

static const char *register_text(const char *domain, const char *text)
{
	return keep_text(text);
}

static const char *register_wide(const char *domain, const wchar_t *wide)
{
	return keep_wide(wide);
}

static void fill_module(const struct callback_exports *exports, int module, void *const *functions,
                        size_t count)
{
	slot_function ***slots;
	unsigned size;

	if (!exports->function_table(module, &slots, &size))
		return;
	for (size_t id = 0; id < count && id < size; id++)
		if (functions[id] && slots[id])
			*slots[id] = functions[id];
}

/* Called by each module that uses NVTX. */
AGENT_EXPORT int accprof_nvtx_start(const void *(*export_table)(uint32_t))
{
	/* By NVTX's callback ids. */
	static void *const core[] = { NULL,        mark_event, mark_text,  mark_wide,
		                      start_event, start_text, start_wide, end,
		                      push_event,  push_text,  push_wide,  pop };
	static void *const domains[] = {
		[1] = mark_in,        [2] = start_in,   [3] = end_in,
		[4] = push_in,        [5] = pop_in,     [10] = register_text,
		[11] = register_wide, [12] = keep_text, [13] = keep_wide,
	};
	const struct callback_exports *exports = export_table(EXPORTS_CALLBACKS);

	if (!exports)
		return false;
	fill_module(exports, MODULE_CORE, core, COUNT_OF(core));
	fill_module(exports, MODULE_DOMAINS, domains, COUNT_OF(domains));
	return true;
}
