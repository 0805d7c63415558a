/* What the exported MPI functions share. */
#ifndef ACCPROF_MPI_INTERCEPTION_H
#define ACCPROF_MPI_INTERCEPTION_H

#include <unwind.h>

#include "record/agent/stand_in.h"
#include "record/sources/mpi/call.h"
#include "record/sources/mpi/table.h"

enum spelling { SPELLING_PMPI, SPELLING_MPI, SPELLING_COUNT }; /* letters to skip of "PMPI_" */

enum call_id {
#define CALL(name, ...) CALL_ID_##name,
	MPI_CALLS
#undef CALL
		CALL_ID_COUNT
};

/* Filled in at first use. Threads that race to do so write the same values. */
struct binding {
	void *_Atomic real[SPELLING_COUNT];
	_Atomic uint32_t region;
	uint8_t positions[CALL_LETTERS];
};

struct mpi_thread {
	uintptr_t outermost; /* the `stack` of the call in progress, or 0 */
	bool polling;
	const struct stand_in *outside_poll; /* to go back to, should the poll never return */
	struct quick_clock clock;
	struct spare_ids spare_ids;
};

extern AGENT_HIDDEN struct binding mpi_bindings[CALL_ID_COUNT];
extern AGENT_HIDDEN const struct source *const mpi_wrappers;

static inline struct mpi_thread *mpi_thread_of(struct thread *thread)
{
	return thread_state(thread, mpi_wrappers);
}

/* Where the program called from. */
struct caller {
	const void *code;
	uintptr_t stack;
};

#define CALLER ((struct caller){ __builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa() })

/* Makes any call, and records it if it should be. `arguments` has CALL_ARGUMENTS_MAX words. */
int mpi_intercept(enum call_id id, enum spelling spelling, mpi_word *arguments,
                  struct caller caller);

/* A personality routine. A cleanup attribute would need libgcc's. */
_Unwind_Reason_Code mpi_on_unwind(int version, _Unwind_Action actions);

/* In a function that makes a recorded call: has an exception that passes through end the call. */
#define END_CALL_ON_UNWIND() __asm__(".cfi_personality 0x1b, mpi_on_unwind") /* a 4-byte offset */

/*
 * Exports wrap_SYMBOL as SYMBOL. The linker binds calls to it, but dlsym passes over a version that
 * is not the default one: a program that asks it where MPI is gets the library's own function.
 */
#define EXPORT_WRAPPER(symbol) __asm__(".symver wrap_" #symbol ", " #symbol "@ACCPROF_MPI");

#endif
