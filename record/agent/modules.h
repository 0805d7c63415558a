/* Which executable or library holds an address. */
#ifndef ACCPROF_AGENT_MODULES_H
#define ACCPROF_AGENT_MODULES_H

#include "record/agent/state.h"
#include "record/agent/unwind/cfi.h"

struct module {
	uintptr_t start, end, bias;
	const void *frame_index; /* .eh_frame_hdr, or NULL */
	const char *name;        /* the loader's: empty for the program */
};

/* Changes whenever what is known about addresses may have become wrong. */
extern AGENT_HIDDEN _Atomic uint32_t modules_generation;

void modules_start(void);

/* Signal-safe. */
bool module_find(uintptr_t address, struct module *module);
bool module_is_agent(const struct module *module);
/* The segment of code that holds the address. False if there is none. Signal-safe. */
bool module_code_at(const struct module *module, uintptr_t address, struct code_range *code);
/* The module's id, defined in the thread's stream if it is new. Signal-safe. */
uint32_t module_id(struct thread *thread, const struct module *module);

/* Where glibc lacks _dl_find_object: looks for new modules if an address was not found. */
void modules_catch_up(void);

/* Forks, but not during such a look: the child would find the loader locked for ever. */
pid_t modules_fork(pid_t (*real_fork)(void));

/* While this is true, only a thread's own stack may be walked: other modules can vanish. */
bool modules_unloading(void);

/* Keeps dlclose waiting, so that any module may be read. False if one is under way. Signal-safe. */
bool modules_hold(void);
void modules_release(void);

#endif
