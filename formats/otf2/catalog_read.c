/* Has the library read the anchor and the global definitions, and doubts what it says. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "formats/base/text.h"
#include "formats/otf2/catalog.h"
#include "formats/otf2/library.h"
#include "formats/otf2/record_file.h"
#include "formats/otf2/writer.h"

#define ANCHOR_SUFFIX ".otf2"

enum { ANCHOR_BYTES_MAX = 1 << 20 };

struct session {
	struct catalog *catalog;
	const char *anchor;
	OTF2_Reader *reader;
	OTF2_GlobalDefReaderCallbacks *callbacks;
	uint64_t declared; /* definitions */
	unsigned long version;
	bool plain_files, whole;
};

static void read_properties(struct session *session)
{
	struct archive *archive = session->catalog->archive;
	char **names = NULL, *text = NULL;
	uint32_t count = 0;
	bool foreign = false;

	OTF2_Reader_GetPropertyNames(session->reader, &count, &names);
	for (uint32_t i = 0; i < count; i++) {
		foreign |= !strcmp(names[i], PROPERTY_FOREIGN);
		if (!strcmp(names[i], PROPERTY_VERSION) && !text)
			OTF2_Reader_GetProperty(session->reader, PROPERTY_VERSION, &text);
	}
	session->version = text ? strtoul(text, NULL, 10) : 0;
	archive->native = session->version > 0;
	archive->trace->format_version = foreign ? 0 : session->version;
	free(text);
	free(names);
}

static void read_anchor(void *user)
{
	struct session *session = user;
	struct archive *archive = session->catalog->archive;
	uint64_t event_chunk = 0, definition_chunk = 0;
	OTF2_FileSubstrate substrate = OTF2_SUBSTRATE_UNDEFINED;
	char *creator = NULL;

	session->reader = OTF2_Reader_Open(session->anchor);
	if (!session->reader)
		return;
	OTF2_Reader_SetSerialCollectiveCallbacks(session->reader);
	OTF2_Reader_GetChunkSize(session->reader, &event_chunk, &definition_chunk);
	OTF2_Reader_GetFileSubstrate(session->reader, &substrate);
	OTF2_Reader_GetNumberOfGlobalDefinitions(session->reader, &session->declared);
	OTF2_Reader_GetCreator(session->reader, &creator);
	archive->event_chunk_size = event_chunk;
	archive->definition_chunk_size = definition_chunk;
	archive->trace->creator = trace_text(archive->trace, creator);
	session->plain_files = substrate == OTF2_SUBSTRATE_POSIX;
	free(creator);
	read_properties(session);
}

static void read_definitions(void *user)
{
	struct session *session = user;
	OTF2_GlobalDefReader *reader = OTF2_Reader_GetGlobalDefReader(session->reader);
	uint64_t count = 0;

	if (!reader)
		return;
	OTF2_Reader_RegisterGlobalDefCallbacks(session->reader, reader, session->callbacks,
	                                       session->catalog);
	OTF2_Reader_ReadAllGlobalDefinitions(session->reader, reader, &count);
	session->whole = count >= session->declared;
}

static void close_reader(void *user)
{
	OTF2_Reader_Close(((struct session *)user)->reader);
}

static bool is_chunk_size(size_t size)
{
	return size >= OTF2_CHUNK_SIZE_MIN && size <= OTF2_CHUNK_SIZE_MAX;
}

static int check_anchor(struct session *session, struct error *error)
{
	const struct archive *archive = session->catalog->archive;

	if (!anchor_counts_fit(session->anchor) ||
	    !library_run(read_anchor, session, ESCAPE_ON_ABORT) || !session->reader ||
	    !is_chunk_size(archive->event_chunk_size) ||
	    !is_chunk_size(archive->definition_chunk_size))
		return error_set(error,
		                 "%s is damaged, or in an OTF2 format newer than " OTF2_VERSION
		                 " reads; copy or record the trace again",
		                 session->anchor);
	if (session->version > ARCHIVE_FORMAT_VERSION)
		return error_set(
			error,
			"%s is in trace format %lu, and this accprof reads up to %d; use a "
			"newer accprof",
			session->anchor, session->version, ARCHIVE_FORMAT_VERSION);
	if (!session->plain_files)
		return error_set(error,
		                 "%s keeps its events in SION containers; record with plain files",
		                 session->anchor);
	return 0;
}

static int check_ending(const char *path, struct error *error)
{
	enum location_fault fault = record_file_check_end(path);

	if (fault == FAULT_MISSING)
		return error_set(error, "cannot read %s, the trace's definitions: %s", path,
		                 strerror(errno));
	if (fault)
		return error_set(error, "%s is cut short; copy or record the trace again", path);
	return 0;
}

static int check_definitions(struct session *session, const char *path, struct error *error)
{
	bool read = definition_counts_fit(path, session->catalog->archive->definition_chunk_size) &&
	            library_run(read_definitions, session, ESCAPE_ON_ABORT);

	if (!session->catalog->excess &&
	    (!read || !session->whole || !session->catalog->ticks_per_second))
		return error_set(error, "%s is damaged; copy or record the trace again", path);
	return 0;
}

static int check_files(const struct archive *archive, const char *anchor, const char *definitions,
                       struct error *error)
{
	struct stat status;

	if (archive_check_link(archive, anchor, error) ||
	    archive_check_link(archive, definitions, error) ||
	    archive_check_link(archive, archive->folder, error))
		return -1;
	if (!stat(anchor, &status) &&
	    (!S_ISREG(status.st_mode) || status.st_size > ANCHOR_BYTES_MAX))
		return error_set(error,
		                 "%s is not an OTF2 anchor, which is a plain file of at most 1 MiB",
		                 anchor);
	return 0;
}

int catalog_read(struct catalog *catalog, const char *anchor, struct error *error)
{
	struct session session = { .catalog = catalog, .anchor = anchor };
	char *definitions;
	int status;

	if (!text_ends_with(anchor, ANCHOR_SUFFIX))
		return error_set(error,
		                 "%s is an OTF2 anchor, whose name must end in " ANCHOR_SUFFIX,
		                 anchor);
	catalog->archive->folder = mem_strndup(anchor, strlen(anchor) - strlen(ANCHOR_SUFFIX));
	definitions = mem_format("%s.def", catalog->archive->folder);
	session.callbacks = catalog_callbacks();
	status = check_files(catalog->archive, anchor, definitions, error) ||
	         check_anchor(&session, error) || check_ending(definitions, error) ||
	         check_definitions(&session, definitions, error);
	if (session.reader)
		library_run(close_reader, &session, ESCAPE_ON_ABORT);
	OTF2_GlobalDefReaderCallbacks_Delete(session.callbacks);
	free(definitions);
	return -status;
}
