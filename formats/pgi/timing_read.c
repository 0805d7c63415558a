/*
 * The layout checks itself, and that is how damage is found: each avg is its total over the count,
 * and a routine's time(us) is the sum of its device times. Indentation is never relied on.
 */
#include <string.h>

#include "formats/pgi/quantity.h"
#include "formats/pgi/timing_scan.h"

/* After damage, lines are passed over until one that can be placed without those before it. */
enum resume_at { ANY_LINE, NEXT_ENTRY, NEXT_REGION, NEXT_ROUTINE };

struct timing_reader {
	struct log_part *part;
	const struct log_line *line; /* being read; NULL once the log has ended */
	uint32_t last_own;           /* the latest line that belonged to the layout, or 0 */
	uint32_t foreign_lines;      /* since that one */
	char *path;                  /* the latest of them that is one, or NULL */
	bool seems_cut;              /* if the log should end here */
	uint32_t blocks;
	bool several;   /* more than one process wrote here, perhaps at once */
	uint32_t stray; /* the first line that was out of place */
	size_t routines_before_damage;
	uint32_t damages_before_routine;
	enum resume_at resume;

	struct timing_routine routine; /* being read, if it has a name */
	uint32_t routine_line, routine_indent;
	uint64_t stated_total;
	bool has_total, tangled;

	struct timing_entry entry;
	uint32_t entry_line; /* 0 if no entry is being read */
};

static void close_entry(struct timing_reader *reader)
{
	const struct timing_entry *entry = &reader->entry;
	bool timed = entry->device.known || entry->elapsed.known;

	if (!reader->entry_line)
		return;
	if (timed || timing_is_region(entry->kind) || reader->routine.untimed) {
		log_keep(reader->part, &reader->routine.entries, *entry);
		if (timing_is_kernel(entry->kind) && timed && !entry->elapsed.known)
			log_damage(reader->part, reader->entry_line,
			           "this kernel's elapsed time is missing");
	} else if (reader->resume == ANY_LINE) {
		log_damage(reader->part, reader->entry_line,
		           "this entry's times are missing, so it is left out");
	}
	reader->entry_line = 0;
}

/* Without CUPTI no kernel has a device time. With it, all have. */
static bool kernels_agree(const struct timing_routine *routine)
{
	bool seen[2] = { false, false };

	vec_each (entry, &routine->entries)
		seen[entry->device.known] |= timing_is_kernel(entry->kind);
	return !seen[false] || !seen[true];
}

/*
 * Says what is wrong with the routine just read, and whether the rest of it can be trusted. Where
 * several processes wrote, any flaw may hide another's lines, unless the file simply ends there.
 */
static bool routine_is_sound(struct timing_reader *reader)
{
	const struct timing_routine *routine = &reader->routine;
	uint64_t total = timing_routine_total(routine);
	bool adds_up = routine->untimed || total == reader->stated_total;
	bool flawed = !adds_up || !kernels_agree(routine) ||
	              reader->part->found.damages > reader->damages_before_routine;
	bool only_cut = !reader->line && reader->blocks > 1 && !reader->damages_before_routine;
	bool mixed = reader->tangled || (!adds_up && total > reader->stated_total) ||
	             (flawed && reader->several && !only_cut);

	if (!routine->entries.count)
		log_damage(reader->part, reader->routine_line, "the figures of %s are missing",
		           routine->name);
	else if (mixed)
		log_damage(reader->part, reader->routine_line,
		           "%s is left out, since its lines may be mixed with another rank's; "
		           "label the ranks, or give each its own file",
		           routine->name);
	else if (!adds_up)
		log_damage(reader->part, reader->routine_line,
		           "part of %s is missing: what is there adds up to %s of its %s us",
		           routine->name, grouped(total).text, grouped(reader->stated_total).text);
	return routine->entries.count && !mixed;
}

static void close_routine(struct timing_reader *reader)
{
	close_entry(reader);
	if (reader->routine.name && routine_is_sound(reader))
		log_keep(reader->part, &vec_last(&reader->part->found.timings)->routines,
		         reader->routine);
	else
		vec_free(&reader->routine.entries);
	reader->routines_before_damage += reader->routine.name && !reader->part->found.damages;
	reader->routine = (struct timing_routine){ 0 };
	reader->has_total = reader->tangled = false;
	reader->stated_total = 0;
}

static void open_block(struct timing_reader *reader)
{
	uint32_t process = log_process(reader->part, reader->blocks);

	close_routine(reader);
	reader->blocks++;
	log_keep(reader->part, &reader->part->found.timings,
	         (struct timing_block){ .process = process });
	reader->resume = ANY_LINE;
}

static void lose_track(struct timing_reader *reader, enum resume_at resume, const char *why)
{
	if (reader->resume < resume) {
		log_damage(reader->part, reader->line->number, "%s", why);
		reader->resume = resume;
	}
	if (reader->resume == NEXT_ROUTINE)
		close_routine(reader);
	else
		close_entry(reader);
}

static void out_of_place(struct timing_reader *reader, enum resume_at resume)
{
	if (reader->resume == ANY_LINE && !reader->stray)
		reader->stray = reader->line->number;
	reader->tangled |= reader->resume == ANY_LINE && resume != NEXT_ROUTINE;
	lose_track(reader, resume, "this line is out of place, and is left out");
}

static bool read_title(struct timing_reader *reader, const char *text)
{
	if (has_words(text, TIMING_TITLE))
		open_block(reader);
	else if (reader->blocks && has_words(text, "Timing may be affected by asynchronous"))
		vec_last(&reader->part->found.timings)->async = true;
	else
		return scan_words(&text, "set PGI_ACC_SYNCHRONOUS to 1");
	return true;
}

static bool is_path(const char *text)
{
	return has_source_suffix(text, strlen(text)) || !strcmp(text, "(OpenACC API)") ||
	       (*text == '/' && !strchr(text, ' '));
}

/* Markup such as "</pre>" or "[/code]", and a shell's prompt, begin no line of timing data. */
static bool may_be_cut_line(const struct log_line *line)
{
	return line->unterminated && !strchr("<[{#$%*-=", *line->text);
}

/* The program's own output may come between a path and its routine's name. */
static void note_foreign(struct timing_reader *reader, const struct log_line *line)
{
	bool names_file = is_path(line->text);

	reader->foreign_lines++;
	if (reader->foreign_lines == 1)
		reader->seems_cut = may_be_cut_line(line) || names_file;
	else
		reader->seems_cut &= reader->foreign_lines == 2 && line->unterminated;
	if (names_file) {
		free(reader->path);
		reader->path = mem_strdup(line->text);
	}
}

static void note_own(struct timing_reader *reader, const struct log_line *line)
{
	reader->last_own = line->number;
	reader->foreign_lines = 0;
	reader->seems_cut = false;
	free(reader->path);
	reader->path = NULL;
}

/* A name that is torn still reads as a name. Only its indentation, if any is left, shows that. */
static bool shows_torn_header(const struct timing_reader *reader, const struct log_line *line)
{
	bool follows_header = reader->routine.name && reader->last_own == reader->routine_line &&
	                      !reader->foreign_lines;

	return follows_header && line->indent >= 2 && line->indent != reader->routine_indent + 2;
}

static bool read_routine(struct timing_reader *reader, const char *text)
{
	struct timing_routine routine;

	if (!timing_scan_routine(reader->part, text, &routine))
		return false;
	routine.file =
		reader->path ? log_text(reader->part, reader->path, strlen(reader->path)) : "";
	if (!reader->blocks)
		open_block(reader);
	close_routine(reader);
	reader->routine = routine;
	reader->routine_line = reader->line->number;
	reader->routine_indent = reader->line->indent;
	reader->damages_before_routine = reader->part->found.damages;
	reader->resume = ANY_LINE;
	return true;
}

static bool read_total(struct timing_reader *reader, const char *text)
{
	uint64_t total = 0;
	bool untimed;

	if (!scan_words(&text, "time(us):"))
		return false;
	untimed = scan_words(&text, "n/a");
	if ((!untimed && !scan_grouped(&text, &total)) || *text)
		return false;
	if (!reader->routine.name || reader->has_total) {
		out_of_place(reader, NEXT_ROUTINE);
	} else {
		reader->routine.untimed = untimed;
		reader->stated_total = total;
		reader->has_total = true;
	}
	return true;
}

/* Regions come once each, in the order of their lines. */
static bool breaks_order(const struct timing_routine *routine, const struct timing_entry *region)
{
	for (size_t i = routine->entries.count; i--;) {
		const struct timing_entry *earlier = &routine->entries.items[i];

		if (timing_is_region(earlier->kind))
			return earlier->line > region->line ||
			       (earlier->line == region->line && earlier->kind == region->kind);
	}
	return false;
}

static bool read_entry(struct timing_reader *reader, const char *text)
{
	struct timing_entry entry = { 0 };
	bool region;

	if (!timing_scan_entry(text, &entry))
		return false;
	region = timing_is_region(entry.kind);
	close_entry(reader);
	if (!reader->has_total) {
		out_of_place(reader, NEXT_ROUTINE);
	} else if (region && reader->several && breaks_order(&reader->routine, &entry)) {
		out_of_place(reader, NEXT_REGION);
	} else if (region || reader->resume < NEXT_REGION) {
		reader->entry = entry;
		reader->entry_line = reader->line->number;
		reader->resume = ANY_LINE;
	}
	return true;
}

static bool read_shape(struct timing_reader *reader, const char *text)
{
	struct timing_entry *entry = &reader->entry;
	const char *grid, *block;

	if (!timing_scan_shapes(reader->part, text, &grid, &block))
		return false;
	if (!reader->entry_line || !timing_is_kernel(entry->kind) || entry->grid) {
		out_of_place(reader, NEXT_ENTRY);
	} else {
		entry->grid = grid;
		entry->block = block;
	}
	return true;
}

static bool read_times(struct timing_reader *reader, const char *text)
{
	struct timing_entry *entry = &reader->entry;
	struct timing_times times, *slot;
	uint64_t average;

	if (scan_words(&text, "device time(us):"))
		slot = &entry->device;
	else if (scan_words(&text, "elapsed time(us):"))
		slot = &entry->elapsed;
	else
		return false;
	if (!timing_scan_times(text, &times, &average))
		return false;
	if (!reader->entry_line || slot->known)
		out_of_place(reader, NEXT_ENTRY);
	else if (!entry->count || average != times.total / entry->count)
		lose_track(reader, NEXT_ENTRY,
		           "these times do not fit the count above them, and are left out");
	else
		*slot = times;
	return true;
}

/* A line that is none of the above: a piece of one, or the program's own output. */
static bool read_torn(struct timing_reader *reader, const char *text)
{
	static const struct {
		const char *words;
		enum resume_at resume;
	} pieces[] = {
		{ "devicenum=", NEXT_ROUTINE },       { "region reached", NEXT_REGION },
		{ "directive reached", NEXT_REGION }, { ": compute reg", NEXT_REGION },
		{ ": data reg", NEXT_REGION },        { "kernel launched", NEXT_ENTRY },
		{ ": data copy", NEXT_ENTRY },        { "time(us)", NEXT_ENTRY },
		{ "block: [", NEXT_ENTRY },
	};

	if (has_words(text, "region entered")) {
		lose_track(reader, NEXT_ROUTINE,
		           "this is the layout of PGI 12 or older, which is not read");
		return true;
	}
	for (size_t i = 0; reader->blocks && i < COUNT_OF(pieces); i++) {
		if (has_words(text, pieces[i].words)) {
			lose_track(reader, pieces[i].resume, "this line is torn, and is left out");
			return true;
		}
	}
	return false;
}

/* The block has no footer, so a cut shows only in what its last lines promise. */
static void check_ending(struct timing_reader *reader)
{
	bool promises_kernel = reader->routine.device_type && reader->entry_line &&
	                       reader->entry.kind == TIMING_COMPUTE &&
	                       !strcmp(reader->routine.device_type, "NVIDIA");

	if (!reader->last_own || reader->resume != ANY_LINE)
		return;
	if (promises_kernel || !reader->routine.name)
		log_damage(reader->part, reader->last_own, "the timing data is cut short here");
	else if (reader->seems_cut)
		log_damage(reader->part, reader->part->last_line,
		           "the timing data seems to be cut short here");
}

/* Ranks that write at once can put one routine's figures, all adding up, under another's name. */
static void drop_after_first_damage(struct timing_reader *reader)
{
	size_t left = reader->routines_before_damage;

	vec_each (block, &reader->part->found.timings) {
		for (; block->routines.count > left; block->routines.count--)
			vec_free(&vec_last(&block->routines)->entries);
		left -= block->routines.count;
	}
	log_damage(
		reader->part, reader->stray,
		"ranks wrote over each other, so only what comes before the first damage is used");
}

static void read_line(struct timing_reader *reader, const struct log_line *line)
{
	const char *text = line->text;

	reader->line = line;
	reader->tangled |= reader->several && shows_torn_header(reader, line);
	if (read_entry(reader, text) || read_times(reader, text) || read_shape(reader, text) ||
	    read_total(reader, text) || read_title(reader, text) || read_routine(reader, text) ||
	    read_torn(reader, text))
		note_own(reader, line);
	else
		note_foreign(reader, line);
}

static void end_reading(struct timing_reader *reader)
{
	reader->line = NULL;
	check_ending(reader);
	close_routine(reader);
	if (reader->several && reader->stray && reader->blocks)
		drop_after_first_damage(reader);
	free(reader->path);
}

/*
 * Lines are judged more strictly if several processes wrote them, which a second title may show
 * only much later. Until then they are read in both ways.
 */
struct timing_readings {
	struct timing_reader of_several, of_one; /* the first starts with the part from log.c */
	struct log_part part_of_one;
	size_t titles;
};

static void start_readings(struct timing_readings *readings)
{
	readings->part_of_one = *readings->of_several.part;
	readings->of_several.several = true;
	readings->of_one.part = &readings->part_of_one;
}

static void timing_read(void *user, const struct log_line *line)
{
	struct timing_readings *readings = user;

	if (!readings->of_one.part)
		start_readings(readings);
	/* Wherever a title is torn, one of its halves is left. */
	readings->titles +=
		has_words(line->text, "Accelerator K") || has_words(line->text, "Timing data");
	read_line(&readings->of_several, line);
	if (readings->titles > 1)
		return;
	readings->part_of_one.last_line = line->number;
	read_line(&readings->of_one, line);
}

static void timing_finish(void *user)
{
	struct timing_readings *readings = user;
	struct log_part *part = readings->of_several.part;

	end_reading(&readings->of_several);
	end_reading(&readings->of_one);
	if (readings->titles > 1) {
		pgi_log_free(&readings->part_of_one.found);
	} else {
		pgi_log_free(&part->found);
		*part = readings->part_of_one;
	}
}

const struct layout timing_layout = {
	.marks = { TIMING_TITLE, "devicenum=" },
	.reader_size = sizeof(struct timing_readings),
	.read = timing_read,
	.finish = timing_finish,
};
