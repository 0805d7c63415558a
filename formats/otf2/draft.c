#include "formats/otf2/draft.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "formats/base/folders.h"
#include "formats/otf2/library.h"
#include "formats/otf2/writer.h"

enum { RECORD_OVERHEAD = 4096 };

/* Archives that failed cannot be closed. They stay referenced, for leak checkers. */
static VEC(OTF2_Archive *) broken_archives;

static OTF2_FlushType always_flush(void *user, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool final)
{
	return OTF2_FLUSH;
}

/* Each buffer gets one chunk. Refusing a second makes the library flush and return the first. */
static void *lend_chunk(void *user, OTF2_FileType type, OTF2_LocationRef location, void **held,
                        uint64_t size)
{
	struct draft *draft = user;

	if (*held)
		return NULL;
	vec_each (chunk, &draft->chunks) {
		if (!chunk->lent && chunk->size == size) {
			chunk->lent = true;
			return *held = chunk->memory;
		}
	}
	*held = mem_resize(NULL, size, 1);
	vec_push(&draft->chunks, (struct chunk){ *held, size, true });
	return *held;
}

static void take_chunk_back(void *user, OTF2_FileType type, OTF2_LocationRef location, void **held,
                            bool final)
{
	struct draft *draft = user;

	vec_each (chunk, &draft->chunks)
		if (chunk->memory == *held)
			chunk->lent = false;
	*held = NULL;
}

static void open_archive(void *user)
{
	static const OTF2_FlushCallbacks flushing = { always_flush, NULL };
	static const OTF2_MemoryCallbacks memory = { lend_chunk, take_chunk_back };
	struct draft *draft = user;

	draft->archive = OTF2_Archive_Open(draft->folder, ARCHIVE_NAME, OTF2_FILEMODE_WRITE,
	                                   OTF2_CHUNK_SIZE_MIN, OTF2_UNDEFINED_UINT64,
	                                   OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
	OTF2_Archive_SetFlushCallbacks(draft->archive, &flushing, NULL);
	OTF2_Archive_SetMemoryCallbacks(draft->archive, &memory, draft);
	OTF2_Archive_SetSerialCollectiveCallbacks(draft->archive);
	OTF2_Archive_OpenEvtFiles(draft->archive);
}

static void note_errno(struct draft *draft, int failure)
{
	if (failure && !draft->failure)
		draft->failure = strerror(failure);
}

void draft_open(struct draft *draft, const char *directory)
{
	*draft = (struct draft){ .directory = mem_strdup(directory),
		                 .folder = mem_format("%s/" ARCHIVE_DRAFT, directory) };
	/* A file-size limit is then a failed write like any other. */
	signal(SIGXFSZ, SIG_IGN);
	note_errno(draft, folder_remove(draft->folder));
	note_errno(draft, folder_make(draft->folder));
	draft_run(draft, open_archive, draft);
}

void draft_run(struct draft *draft, void (*work)(void *user), void *user)
{
	if (!draft->failure && !library_run(work, user, ESCAPE_ON_FAILURE))
		draft->failure = library_failure();
}

void draft_size_definitions(struct draft *draft, size_t largest)
{
	OTF2_Archive_SetDefChunkSize(
		draft->archive,
		MIN(roundup(largest + RECORD_OVERHEAD, OTF2_CHUNK_SIZE_MIN), OTF2_CHUNK_SIZE_MAX));
	OTF2_Archive_OpenDefFiles(draft->archive);
}

int draft_check(const struct draft *draft, struct error *error)
{
	if (draft->failure)
		return error_set(error, "cannot write the trace in %s: %s", draft->directory,
		                 draft->failure);
	return 0;
}

static void close_archive(void *user)
{
	struct draft *draft = user;

	OTF2_Archive_Close(draft->archive);
	draft->archive = NULL;
}

static void remove_old(struct draft *draft, const char *name)
{
	if (!draft->failure)
		note_errno(draft, folder_remove_entry(draft->directory, name));
}

static void move_into_place(struct draft *draft, const char *name)
{
	char *from = mem_format("%s/%s", draft->folder, name);
	char *to = mem_format("%s/%s", draft->directory, name);

	if (!draft->failure && rename(from, to))
		note_errno(draft, errno);
	free(from);
	free(to);
}

int draft_commit(struct draft *draft, struct error *error)
{
	int status;

	draft_run(draft, close_archive, draft);
	remove_old(draft, ARCHIVE_ANCHOR);
	remove_old(draft, ARCHIVE_NAME);
	move_into_place(draft, ARCHIVE_NAME);
	move_into_place(draft, ARCHIVE_NAME ".def");
	move_into_place(draft, ARCHIVE_ANCHOR);
	status = draft_check(draft, error);
	draft_discard(draft);
	return status;
}

static void close_unfinished(void *user)
{
	draft_size_definitions(user, 0);
	close_archive(user);
}

void draft_discard(struct draft *draft)
{
	if (draft->archive)
		draft_run(draft, close_unfinished, draft);
	if (draft->archive)
		vec_push(&broken_archives, draft->archive);
	folder_remove(draft->folder);
	vec_each (chunk, &draft->chunks)
		free(chunk->memory);
	vec_free(&draft->chunks);
	free(draft->folder);
	free(draft->directory);
}
