#include "record/sources/mpi/absence.h"

#include <link.h>
#include <stdio.h>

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

static int find_library(struct dl_phdr_info *object, size_t size, void *found)
{
	const char *name = basename(object->dlpi_name);

	if (!starts_with(name, "libmpi.so") && !starts_with(name, "libmpi_") &&
	    !starts_with(name, "libmpich"))
		return 0;
	*(bool *)found = true;
	return 1;
}

static bool ask_objects(int (*question)(struct dl_phdr_info *, size_t, void *))
{
	bool answer = false;

	dl_iterate_phdr(question, &answer);
	return answer;
}

/* MPI_Init takes the note back. */
static bool note_if_loaded(void)
{
	bool loaded = ask_objects(find_library);

	if (loaded)
		library_note(SPOOL_NOTE_NOT_MEASURED,
		             "an MPI library was loaded, but no call of it was seen: the program "
		             "never called MPI_Init, or reaches MPI by dlsym");
	return loaded;
}

void absence_start(void)
{
	if (mpi.state != LIBRARY_UNSEEN || note_if_loaded())
		return;
	if (ask_objects(find_mark_in_program))
		library_note(SPOOL_NOTE_NOT_MEASURED,
		             "MPI is linked statically, so its calls cannot be seen; link it as a "
		             "shared library");
}

void absence_stop(void)
{
	if (mpi.state == LIBRARY_UNSEEN || mpi.state == LIBRARY_KNOWN)
		note_if_loaded();
}
