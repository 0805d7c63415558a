#include "record/agent/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "formats/spool/code_layout.h"
#include "record/agent/definitions.h"
#include "record/agent/dynamic_symbols.h"
#include "record/agent/exports.h"
#include "record/agent/mapped_file.h"
#include "record/agent/memory.h"
#include "record/agent/real.h"
#include "record/agent/thread.h"
#include "record/common/environment.h"

enum { LISTED_MAX = 4096, RESOLVED_MAX = PATH_MAX / 2 };

/* glibc's struct dl_find_object, which headers before 2.35 lack. */
struct found_object {
	uint64_t flags;
	void *start, *end;
	struct link_map *map;
	void *frame_index;
	uint64_t reserved[7];
};

_Atomic uint32_t modules_generation = 1;

static int (*find_object)(void *address, struct found_object *found);
static uintptr_t agent_start_address;
static struct module program;
static atomic_int unloading, holders;

/* Our own list, for want of _dl_find_object. Readers take no lock: `round` publishes an entry. */
static struct {
	struct spinlock refreshing;
	atomic_bool stale;
	_Atomic uint32_t count, oldest_valid_round;
	uint32_t lasting; /* the first entries, which came with the program */
	struct {
		struct module module;
		_Atomic uint32_t round;
	} * entries;
} listed;

static struct module describe_loaded(const struct dl_phdr_info *info)
{
	struct module module = { .start = UINTPTR_MAX,
		                 .bias = info->dlpi_addr,
		                 .name = info->dlpi_name };

	for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
	     part++) {
		uintptr_t address = info->dlpi_addr + part->p_vaddr;

		if (part->p_type == PT_GNU_EH_FRAME)
			module.frame_index = (const void *)address;
		if (part->p_type == PT_LOAD) {
			module.start = MIN(module.start, address);
			module.end = MAX(module.end, address + part->p_memsz);
		}
	}
	return module;
}

static int list_module(struct dl_phdr_info *info, size_t size, void *unused)
{
	struct module module = describe_loaded(info);
	uint32_t slot = listed.count;

	for (uint32_t i = 0; i < listed.count; i++) {
		if (listed.entries[i].round < listed.oldest_valid_round) {
			slot = i;
		} else if (!memcmp(&listed.entries[i].module, &module, sizeof(module))) {
			slot = i;
			break;
		}
	}
	if (slot == LISTED_MAX)
		return 1;
	listed.entries[slot].module = module;
	listed.entries[slot].round = listed.oldest_valid_round + 1;
	listed.count = MAX(listed.count, slot + 1);
	return 0;
}

static void refresh_list(uint64_t patience)
{
	if (!listed.entries || !spinlock_wait(&listed.refreshing, patience))
		return;
	listed.stale = false;
	dl_iterate_phdr(list_module, NULL);
	listed.oldest_valid_round++;
	spinlock_release(&listed.refreshing);
}

/* A stale entry may be filled anew meanwhile, so it must be valid before the copy and after it. */
static bool copy_listed(uint32_t index, struct module *module)
{
	if (listed.entries[index].round < listed.oldest_valid_round)
		return false;
	*module = listed.entries[index].module;
	atomic_thread_fence(memory_order_acquire);
	return listed.entries[index].round >= listed.oldest_valid_round;
}

static bool holds(const struct module *module, uintptr_t address)
{
	return address >= module->start && address < module->end;
}

static bool find_listed(uintptr_t address, struct module *module)
{
	/* Until a dlclose has refreshed the list, another library may have an entry's addresses. */
	uint32_t count = unloading ? listed.lasting : listed.count;

	for (uint32_t i = 0; i < count; i++)
		if (holds(&listed.entries[i].module, address) && copy_listed(i, module) &&
		    holds(module, address))
			return true;
	listed.stale = true;
	return false;
}

void modules_catch_up(void)
{
	if (listed.stale)
		refresh_list(0);
}

pid_t modules_fork(pid_t (*real_fork)(void))
{
	bool held = !find_object && spinlock_wait(&listed.refreshing, AGENT_SECOND);
	pid_t child = real_fork();

	if (held)
		spinlock_release(&listed.refreshing);
	return child;
}

bool module_find(uintptr_t address, struct module *module)
{
	struct found_object found;

	if (!find_object)
		return find_listed(address, module);
	if (find_object((void *)address, &found) || !found.map)
		return false;
	*module = (struct module){ (uintptr_t)found.start, (uintptr_t)found.end, found.map->l_addr,
		                   found.frame_index, found.map->l_name };
	/* Of a program with gaps between its segments, as is usual on Arm, glibc tells only one. */
	if (holds(&program, address) && module->bias == program.bias) {
		module->start = program.start;
		module->end = program.end;
	}
	return true;
}

static int describe_program(struct dl_phdr_info *info, size_t size, void *unused)
{
	program = describe_loaded(info);
	return 1;
}

void modules_start(void)
{
	struct module own = { 0 };

	unloading = holders = 0;
	spinlock_release(&listed.refreshing);
	if (agent_start_address)
		return; /* after a fork, when the loader's lock may be held for ever */
	dl_iterate_phdr(describe_program, NULL);
	if (!getenv(ENV_OWN_MODULES))
		find_object = system_function("_dl_find_object");
	if (!find_object)
		listed.entries = agent_allocate(LISTED_MAX * sizeof(*listed.entries));
	listed.oldest_valid_round = 1;
	refresh_list(0);
	listed.lasting = listed.count;
	module_find((uintptr_t)modules_start, &own);
	agent_start_address = own.start;
}

bool module_is_agent(const struct module *module)
{
	return module->start == agent_start_address;
}

static void copy_build_id(const char *notes, size_t size, struct spool_module *record)
{
	for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
		const ElfW(Nhdr) *note = (const void *)(notes + at);

		at += sizeof(*note) + roundup(note->n_namesz, 4);
		if (note->n_type == NT_GNU_BUILD_ID && note->n_descsz <= sizeof(record->build_id) &&
		    at + note->n_descsz <= size) {
			memcpy(record->build_id, notes + at, note->n_descsz);
			record->build_id_size = note->n_descsz;
		}
		at += roundup(note->n_descsz, 4);
	}
}

/* Returns how many there are: none unless they lie in the module's first page, as is usual. */
static int find_program_headers(const struct module *module, const ElfW(Phdr) * *parts)
{
	const ElfW(Ehdr) *header = (const void *)module->start;

	if (module->start % MACHINE_PAGE_MIN || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_phoff + header->e_phnum * sizeof(**parts) > MACHINE_PAGE_MIN)
		return 0;
	*parts = (const void *)(module->start + header->e_phoff);
	return header->e_phnum;
}

bool module_code_at(const struct module *module, uintptr_t address, struct code_range *code)
{
	const ElfW(Phdr) *parts = NULL;
	int count = find_program_headers(module, &parts);

	for (int i = 0; i < count; i++) {
		uintptr_t start = module->bias + parts[i].p_vaddr;

		if (parts[i].p_type == PT_LOAD && parts[i].p_flags & PF_X &&
		    parts[i].p_flags & PF_R && address - start < parts[i].p_filesz) {
			*code = (struct code_range){ start, start + parts[i].p_filesz };
			return true;
		}
	}
	return false;
}

static void identify_file(const struct module *module, struct spool_module *record)
{
	const ElfW(Phdr) *parts = NULL;
	int count = find_program_headers(module, &parts);
	uint64_t layout = 0;

	for (int i = 0; i < count; i++)
		if (parts[i].p_type == PT_NOTE)
			copy_build_id((const char *)(module->bias + parts[i].p_vaddr),
			              parts[i].p_memsz, record);
	if (record->build_id_size)
		return;
	for (int i = 0; i < count; i++)
		layout = code_layout_add(layout, &parts[i],
		                         (const char *)(module->bias + parts[i].p_vaddr));
	memcpy(record->build_id, &layout, sizeof(layout));
}

static const char *name_of(const struct module *module)
{
	return *module->name ? module->name : agent.header->program;
}

static bool ask_kernel_for_path(const struct module *module, char *path)
{
	const ElfW(Phdr) *parts = NULL;
	int count = find_program_headers(module, &parts);

	for (int i = 0; i < count; i++) {
		uintptr_t start = module->bias + parts[i].p_vaddr;

		if (parts[i].p_type == PT_LOAD &&
		    mapped_file_path(memory_page_of(start),
		                     roundup(start + parts[i].p_filesz, memory_page_size()), path,
		                     RESOLVED_MAX))
			return true;
	}
	return false;
}

/*
 * A relative name held in the directory that the program was in when it loaded the module, and it
 * may have left that since. Only where the kernel does not tell is the current one assumed.
 */
static void write_path(const struct module *module, char *path, size_t length)
{
	const char *name = name_of(module);
	long folder = 0;

	if (*name != '/' && ask_kernel_for_path(module, path))
		return;
	if (*name != '/' && strchr(name, '/'))
		folder = MAX(system_call(SYS_getcwd, path, RESOLVED_MAX), 0);
	if (folder)
		path[folder - 1] = '/';
	memcpy(path + folder, name, length);
	path[folder + length] = '\0';
}

static uint32_t define_module(struct thread *thread, const struct module *module)
{
	size_t length = strnlen(name_of(module), PATH_MAX - 1);
	size_t room = length + 1 + (*name_of(module) != '/' ? RESOLVED_MAX : 0);
	uint32_t id = definition_id(SPOOL_MODULE);
	struct spool_module *record =
		agent_record(thread, SPOOL_MODULE, id, sizeof(*record) + room);

	if (!record)
		return id;
	record->bias = module->bias;
	record->start = module->start;
	record->end = module->end;
	record->is_program = !*module->name;
	identify_file(module, record);
	write_path(module, record->path, length);
	agent_commit(thread);
	return id;
}

uint32_t module_id(struct thread *thread, const struct module *module)
{
	uint64_t shape = hash_words(module->start, module->end) ^ (uintptr_t)module->frame_index;
	struct id_slot *slot;

	/* After a dlclose, the same relative name at the same address may be another folder's file.
	 */
	if (*name_of(module) != '/')
		shape = hash_words(shape, modules_generation);
	slot = id_cache_slot(&thread->known.modules, hash_text(module->name), shape);
	if (!slot->id)
		slot->id = define_module(thread, module);
	return slot->id;
}

uint32_t agent_module(struct thread *thread, uintptr_t address, uint64_t *file_address)
{
	struct module module;

	if (!module_find(address, &module)) {
		modules_catch_up();
		if (!module_find(address, &module))
			return 0;
	}
	*file_address = address - module.bias;
	return module_id(thread, &module);
}

bool modules_unloading(void)
{
	return unloading;
}

bool modules_hold(void)
{
	holders++;
	if (!unloading)
		return true;
	holders--;
	return false;
}

void modules_release(void)
{
	holders--;
}

/* dlopen is left alone: it searches by its caller's run path. */
AGENT_EXPORT int dlclose(void *handle)
{
	int result, saved_errno;

	if (!*agent_gate.attached)
		return REAL(dlclose)(handle);
	unloading++;
	if (threads_lock()) /* waits for a walk that the watcher has begun */
		threads_unlock();
	for (uint64_t start = agent_now(); holders && agent_now() - start < 10 * AGENT_SECOND;)
		system_call(SYS_sched_yield);
	result = REAL(dlclose)(handle);
	saved_errno = errno;
	if (!result)
		exports_update();
	refresh_list(AGENT_SECOND);
	modules_generation++;
	unloading--;
	errno = saved_errno;
	return result;
}
