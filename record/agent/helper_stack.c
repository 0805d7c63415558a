#include "record/agent/helper_stack.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "record/agent/dynamic_symbols.h"
#include "record/agent/memory.h"
#include "record/agent/unwind/machine.h"
#include "record/common/system_call.h"

/* No library that the agent's threads call has this much. */
enum { LARGE_STORAGE = 256 * 1024 };

/* Found once: after a fork the loader's lock may be held for ever. */
static struct {
	size_t total, largest;
	ptrdiff_t largest_offset; /* from a thread's handle */
} storage;

static atomic_size_t handle_depth;

static int add_storage(struct dl_phdr_info *object, size_t size, void *unused)
{
	for (const Elf64_Phdr *part = object->dlpi_phdr;
	     part < object->dlpi_phdr + object->dlpi_phnum; part++) {
		if (part->p_type != PT_TLS)
			continue;
		storage.total += part->p_memsz + part->p_align;
		if (part->p_memsz > storage.largest && object->dlpi_tls_data) {
			storage.largest = part->p_memsz;
			storage.largest_offset = (uintptr_t)object->dlpi_tls_data - pthread_self();
		}
	}
	return 0;
}

static void measure_storage(void)
{
	dl_iterate_phdr(add_storage, NULL);
	/* Another malloc may keep its state there, and a sanitizer's reads every thread's data. */
	if (storage.largest < LARGE_STORAGE ||
	    dlsym(RTLD_DEFAULT, "malloc") != system_function("malloc"))
		storage.largest = 0;
}

bool helper_stack_allocate(struct helper_stack *stack, size_t usable)
{
	size_t page = memory_page_size();

	if (!storage.total)
		measure_storage();
	*stack = (struct helper_stack){ .size = page + roundup(usable + storage.total, page) };
	stack->memory = agent_allocate(stack->size);
	if (stack->memory) /* a guard page */
		system_call(SYS_mprotect, stack->memory, page, PROT_NONE);
	return stack->memory;
}

void helper_stack_trim(struct helper_stack *stack, pthread_t thread)
{
	size_t start = thread + storage.largest_offset - (uintptr_t)stack->memory;

	handle_depth = (uintptr_t)stack->memory + stack->size - thread;
	if (!storage.largest || start >= stack->size || storage.largest >= stack->size - start)
		return;
	stack->hole = roundup(start, memory_page_size());
	stack->hole_size = memory_page_of(start + storage.largest) - stack->hole;
	memory_split(stack->memory, stack->size, stack->hole, stack->hole_size);
}

size_t helper_stack_above_handle(void)
{
	return roundup(handle_depth ?: 1, MACHINE_PAGE_MIN);
}

void helper_stack_free(struct helper_stack *stack)
{
	size_t rest = stack->hole + stack->hole_size;

	if (stack->hole)
		agent_release(stack->memory, stack->hole);
	if (stack->memory)
		agent_release(stack->memory + rest, stack->size - rest);
	*stack = (struct helper_stack){ 0 };
}
