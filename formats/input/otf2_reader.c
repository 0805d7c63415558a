/* OTF2 archives: named by their folder or their anchor, or packed into one file. */
#include "formats/input/trace_reader.h"
#include "formats/otf2/reader.h"
#include "formats/pack/pack.h"

struct source {
	struct archive *archive;
	struct temporary *unpacked;
};

static struct archive *archive_of(const struct input *input)
{
	return ((const struct source *)input->source)->archive;
}

static bool probe(const char *path, enum content content)
{
	return content == CONTENT_FOLDER || content == CONTENT_ANCHOR || content == CONTENT_PACK;
}

static int open_archive(struct input *input, enum content content, struct error *error)
{
	struct source *source = input->source = mem_zeroed(1, sizeof(*source));

	if (content == CONTENT_FOLDER && (finalise_if_needed(input->path, error) ||
	                                  locate_anchor(input->path, &input->anchor, error)))
		return -1;
	if (content == CONTENT_PACK &&
	    pack_unpack(input->path, &source->unpacked, &input->anchor, error))
		return -1;
	if (content == CONTENT_ANCHOR)
		input->anchor = mem_strdup(input->path);
	if (archive_open(input->anchor, &source->archive, error))
		return -1;
	input->trace = archive_trace(source->archive);
	return 0;
}

static void close_archive(struct input *input)
{
	struct source *source = input->source;

	archive_close(source->archive);
	temporary_remove(source->unpacked);
	free(source);
}

static void read_location(const struct input *input, uint32_t location,
                          const struct event_sink *sink, void *user,
                          const struct read_monitor *monitor)
{
	archive_read_location(archive_of(input), location, sink, user, monitor,
	                      &input->outcomes[location]);
}

static uint64_t location_bytes(const struct input *input, uint32_t location)
{
	return archive_location_bytes(archive_of(input), location);
}

static int conclude(struct input *input, struct error *error)
{
	return archive_conclude(archive_of(input), input->outcomes, error);
}

const struct trace_reader otf2_reader = {
	probe, open_archive, close_archive, read_location, location_bytes, conclude,
};
