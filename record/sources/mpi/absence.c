/* Processes in which no MPI call is seen: says why. */
#include <link.h>

#include "formats/base/text.h"
#include "record/sources/mpi/library.h"

/* The name of a predefined type, which is in both families' libraries even when stripped. */
#define LIBRARY_MARK "MPI_LONG_DOUBLE_INT"
#define MARK_SEARCH_MAX (16 << 20)

/* The first object is the program. Its constants are beside its code only with an old linker. */
static int find_mark_in_program(struct dl_phdr_info *object, size_t size, void *found)
{
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		size_t length = segment->p_filesz;

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_R) ||
		    segment->p_flags & PF_W || (segment->p_flags & PF_X && segment->p_offset))
			continue;
		if (memmem((void *)(object->dlpi_addr + segment->p_vaddr),
		           length < MARK_SEARCH_MAX ? length : MARK_SEARCH_MAX, LIBRARY_MARK,
		           sizeof(LIBRARY_MARK)))
			*(bool *)found = true;
	}
	return 1;
}

static int find_library(struct dl_phdr_info *object, size_t size, void *unused)
{
	const char *name = basename(object->dlpi_name);

	return starts_with(name, "libmpi.so") || starts_with(name, "libmpi_") ||
	       starts_with(name, "libmpich");
}

/* MPI_Init takes the note back. */
static bool note_if_loaded(void)
{
	bool loaded = dl_iterate_phdr(find_library, NULL);

	if (loaded)
		agent_enter_and_note(
			SPOOL_NOTE_NOT_MEASURED, MEASURE_MPI,
			"an MPI library was loaded, but no call of it was seen: the program "
			"never called MPI_Init, or reaches MPI by dlsym");
	return loaded;
}

void absence_start(void)
{
	bool is_linked_in = false;

	if (mpi.state != LIBRARY_UNSEEN || note_if_loaded())
		return;
	dl_iterate_phdr(find_mark_in_program, &is_linked_in);
	if (is_linked_in)
		agent_enter_and_note(
			SPOOL_NOTE_NOT_MEASURED, MEASURE_MPI,
			"MPI is linked statically, so its calls cannot be seen; link it as a "
			"shared library");
}

void absence_stop(void)
{
	if (mpi.state == LIBRARY_UNSEEN || mpi.state == LIBRARY_KNOWN)
		note_if_loaded();
}
