/* OTF2 again: a cut of a trace, its Enter/Leave form, or all of it packed into one file. */
#include <libgen.h>
#include <string.h>

#include "convert/format.h"
#include "convert/otf2/export.h"
#include "convert/otf2/folder.h"
#include "formats/base/text.h"
#include "formats/input/locate.h"
#include "formats/pack/pack.h"

struct settings {
	enum { FORM_DEFAULT, FORM_KEEP, FORM_ENTER_LEAVE } form;
	bool force;
};

static struct settings settings;

static int set_form(void *field, const char *value, struct error *error)
{
	if (strcmp(value, "keep") != 0 && strcmp(value, "enter-leave") != 0)
		return error_set(error, "'%s' is neither keep nor enter-leave", value);
	((struct settings *)field)->form = value[0] == 'k' ? FORM_KEEP : FORM_ENTER_LEAVE;
	return 0;
}

static const struct option_spec options[] = {
	{ "form", 0, "FORM", "keep (default for a cut or a pack), or enter-leave for ViTE",
	  set_form, 0 },
	{ "force", 'f', NULL, "replace a trace that is in the output folder", option_flag,
	  offsetof(struct settings, force) },
	{ 0 },
};

static bool keeps_form(const struct input *input, bool packed)
{
	return settings.form == FORM_DEFAULT ? packed || input_is_cut(input)
	                                     : settings.form == FORM_KEEP;
}

static enum archive_form form_for(const struct input *input, bool packed)
{
	return keeps_form(input, packed) && input->trace->has_contexts ? ARCHIVE_CALLING_CONTEXTS
	                                                               : ARCHIVE_ENTER_LEAVE;
}

static int pack_anchor(const char *anchor, const struct conversion *conversion, struct error *error)
{
	char *name = locate_name(conversion->path);
	struct output *output = NULL;
	int status = output_open(conversion->path, conversion->input->jobs, &output, error);

	if (!status)
		status = pack_write(anchor, name, output, error);
	free(name);
	if (!status)
		return output_commit(output, error);
	output_discard(output);
	return -1;
}

/* A whole trace is packed as it is, so that records which we do not read are kept too. */
static int write_pack(const struct conversion *conversion, struct error *error)
{
	struct input *input = conversion->input;
	enum archive_form form = form_for(input, true);
	struct temporary *folder;
	char *anchor;
	int status;

	if (input->anchor && !input_is_cut(input) &&
	    (form == ARCHIVE_CALLING_CONTEXTS) == input->trace->has_contexts)
		return pack_anchor(input->anchor, conversion, error);
	if (temporary_make(&folder, error))
		return -1;
	anchor = mem_format("%s/" ARCHIVE_ANCHOR, folder->path);
	status = input_export(input, folder->path, form, error)
	                 ? -1
	                 : pack_anchor(anchor, conversion, error);
	free(anchor);
	temporary_remove(folder);
	return status;
}

static int write_folder(struct conversion *conversion, struct error *error)
{
	struct folder_export export = { conversion->input, form_for(conversion->input, false),
		                        settings.force };
	char *path;
	int status;

	if (conversion->suffix)
		return export_to_default_folder(&export, conversion->suffix,
		                                &conversion->default_name, error);
	path = mem_strdup(conversion->path);
	status = export_to_folder(
		&export, text_ends_with(path, "/" ARCHIVE_ANCHOR) ? dirname(path) : path, error);
	free(path);
	return status;
}

static int write_otf2(struct conversion *conversion, struct error *error)
{
	const char *path = conversion->path;
	bool packs = path && text_ends_with(path, ".zst");

	if (!keeps_form(conversion->input, packs) &&
	    !trace_tells(conversion->input->trace, TELLS_ORDER))
		return error_set(
			error,
			"%s holds totals and no timeline, so it has no Enter/Leave form; copy it "
			"with --form keep, or record without --summary",
			conversion->input->path);
	if (path ? text_ends_with(path, ".gz") : !conversion->suffix)
		return error_set(error, "an OTF2 archive is a folder; name one with -o, or a file "
		                        "NAME" PACK_SUFFIX " to pack it");
	return packs ? write_pack(conversion, error) : write_folder(conversion, error);
}

const struct format otf2_format = {
	.name = "otf2",
	.summary = "Enter/Leave records for ViTE, a cut, or with -o NAME.tar.zst one file",
	.suffix = "-otf2",
	.options = options,
	.settings = &settings,
	.own_output = true,
	.convert = write_otf2,
};
