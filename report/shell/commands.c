#include "report/shell/commands.h"

#include <inttypes.h>
#include <string.h>

#include "formats/base/order.h"
#include "formats/base/text.h"
#include "formats/input/locate.h"
#include "formats/output/output.h"
#include "formats/pgi/scan.h"
#include "report/analysis/profile/within_name.h"

#define BLANKS " \t,"

/* The words after a command's name, ending with NULL, and where its result goes. */
struct invocation {
	struct session *session;
	const char **words;
	FILE *out;
};

typedef int command_function(struct invocation *call, struct error *error);

/* Those of the process that has the most. */
static uint32_t threads_per_process(const struct profile *profile)
{
	uint32_t most = 1, count = 0, process = TRACE_NONE;

	vec_each (thread, &profile->threads) {
		uint32_t owner = profile->trace->locations.items[thread->location].process;

		count = (owner == process ? count : 0) + !thread->helper;
		process = owner;
		most = MAX(most, count);
	}
	return most;
}

int session_load(struct session *session, const char *path, struct error *error)
{
	struct subject subject;

	if (report_load(session->report, path, listing_request(), &subject, error))
		return -1;
	session->report->input_options.further = NULL; /* they belong to the first */
	session->listing = listing_of(subject.profile, subject.input->path);
	if (subject.profile->within)
		puts(within_sentence(subject.profile));
	vec_each (warning, &subject.profile->trace->warnings)
		say("warning: %s", *warning);
	printf("Datafile  : %s\nProcesses : %" PRIu32 "\nThreads   : %" PRIu32 "\n",
	       subject.input->path, subject.profile->ranks, threads_per_process(subject.profile));
	return 0;
}

static int index_of(const char *word, const char *const *names, int count)
{
	for (int i = 0; word && i < count; i++)
		if (!strcmp(word, names[i]))
			return i;
	return -1;
}

static int refuse_word(const char *word, const char *const *names, int count, struct error *error)
{
	char list[256], *end = list;

	for (int i = 0; i < count; i++)
		end = stpcpy(stpcpy(end, i ? ", " : ""), names[i]);
	if (!word)
		return error_set(error, "name one of %s", list);
	return error_set(error, "'%s' is not one of %s", word, list);
}

/* Words such as "calls", "nocalls", "all" and "none". A wrong one changes nothing. */
static int switch_each(const char **words, const char *const *names, int count, bool *switches,
                       struct error *error)
{
	bool changed[FIELD_COUNT];

	memcpy(changed, switches, count);
	if (!*words)
		return refuse_word(NULL, names, count, error);
	for (; *words; words++) {
		bool off = starts_with(*words, "no");
		int index = index_of(*words + 2 * off, names, count);

		if (!strcmp(*words + 2 * off, "all") || !strcmp(*words, "none"))
			memset(changed, !off, count);
		else if (index < 0)
			return refuse_word(*words, names, count, error);
		else
			changed[index] = !off;
	}
	memcpy(switches, changed, count);
	return 0;
}

static int display(struct invocation *call, struct error *error)
{
	return switch_each(call->words, listing_field_names, FIELD_COUNT,
	                   call->session->listing.shown, error);
}

static int stat_columns(struct invocation *call, struct error *error)
{
	return switch_each(call->words, statistic_names, STAT_COUNT,
	                   call->session->listing.statistics, error);
}

static int print(struct invocation *call, struct error *error)
{
	listing_print(call->out, &call->session->listing);
	return 0;
}

static int lines(struct invocation *call, struct error *error)
{
	const struct listing *listing = &call->session->listing;
	uint32_t routine;

	if (!call->words[0])
		return error_set(error, "name a routine: lines NAME");
	if (profile_find_routine(listing->profile, call->words[0], &routine, error))
		return -1;
	listing_print_lines(call->out, listing, routine);
	return 0;
}

static int field_of(const char *word)
{
	if (word && !strcmp(word, "timecall"))
		return FIELD_TIME_PER_CALL;
	return index_of(word, listing_field_names, FIELD_COUNT);
}

static int sort(struct invocation *call, struct error *error)
{
	const char **words = call->words + (*call->words && !strcmp(*call->words, "by"));
	int statistic = index_of(*words, statistic_names, STAT_COUNT);
	int field = field_of(words[statistic >= 0]);

	if (field < 0)
		return refuse_word(words[statistic >= 0], listing_field_names, FIELD_COUNT, error);
	call->session->listing.sort_statistic = statistic < 0 ? STAT_MAX : statistic;
	call->session->listing.sort_field = field;
	return 0;
}

static int select_rows(struct invocation *call, struct error *error)
{
	struct listing *listing = &call->session->listing;
	const char **words = call->words;
	int field = field_of(*words);
	const char *at;
	double cutoff = 0;

	if (*words && !strcmp(*words, "all")) {
		listing->select_field = FIELD_COUNT;
		return 0;
	}
	if (field < 0 || field >= FIELD_NAME)
		return refuse_word(*words, listing_field_names, FIELD_NAME, error);
	at = words[1] && !strcmp(words[1], ">") ? words[2] : words[1];
	if (at && !(scan_decimal(&at, &cutoff) && (!*at || !strcmp(at, "%"))))
		return error_set(error, "the cutoff is a number, as in: select %s > 5", *words);
	listing->select_field = field;
	listing->cutoff = cutoff;
	return 0;
}

static int times(struct invocation *call, struct error *error)
{
	static const char *const forms[] = { "pct", "raw" };
	int form = index_of(*call->words, forms, COUNT_OF(forms));

	if (form < 0)
		return refuse_word(*call->words, forms, COUNT_OF(forms), error);
	call->session->listing.raw_times = form;
	return 0;
}

/* TRACE_NONE for "all". */
static int number_or_all(const char *word, uint32_t *number, struct error *error)
{
	*number = TRACE_NONE;
	if (word && (!strcmp(word, "all") || (scan_u32(&word, number) && !*word)))
		return 0;
	return error_set(error, "give a number from 0, or all");
}

static int process(struct invocation *call, struct error *error)
{
	struct listing *listing = &call->session->listing;
	const struct trace *trace = listing->profile->trace;
	uint32_t rank, index = 0;

	if (number_or_all(*call->words, &rank, error))
		return -1;
	while (index < trace->processes.count && trace->processes.items[index].rank != rank)
		index++;
	if (rank != TRACE_NONE && index == trace->processes.count)
		return error_set(error, "there is no process %" PRIu32 " among the %zu", rank,
		                 trace->processes.count);
	listing->process = rank == TRACE_NONE ? TRACE_NONE : index;
	listing->thread = TRACE_NONE;
	return 0;
}

static int thread(struct invocation *call, struct error *error)
{
	struct listing *listing = &call->session->listing;
	uint32_t chosen = listing->process == TRACE_NONE ? 0 : listing->process, number;
	bool found;

	if (number_or_all(*call->words, &number, error))
		return -1;
	found = number == TRACE_NONE;
	vec_each (location, &listing->profile->trace->locations)
		found |= location->kind == LOCATION_THREAD && location->process == chosen &&
		         location->number == number;
	if (!found)
		return error_set(error, "this process has no figures for a thread %" PRIu32,
		                 number);
	listing->process = number == TRACE_NONE ? listing->process : chosen;
	listing->thread = number;
	return 0;
}

static int load(struct invocation *call, struct error *error)
{
	return session_load(call->session, *call->words, error);
}

static int history(struct invocation *call, struct error *error)
{
	const struct session *session = call->session;

	for (size_t i = 0; i < session->history.count; i++)
		fprintf(call->out, "%5zu  %s\n", i + 1, session->history.items[i]);
	return 0;
}

static int quit(struct invocation *call, struct error *error)
{
	call->session->finished = true;
	return 0;
}

static command_function help;

/* `run` is NULL for a command of pgprof's that is not here; the help then says what is. */
static const struct command {
	const char *name;
	size_t shortest;
	command_function *run;
	int before_file; /* the words before an optional output file; -1 if it takes none */
	const char *usage, *help;
} commands[] = {
	{ "print", 1, print, 0, "[[>] FILE]", "the table of routines" },
	{ "lines", 1, lines, 1, "ROUTINE [[>] FILE]", "one routine, line by line" },
	{ "display", 1, display, -1, "[no]FIELD... | all | none", "choose the columns" },
	{ "sort", 2, sort, -1, "[by] [max|avg|min|proc|thread] FIELD", "choose the order" },
	{ "select", 3, select_rows, -1, "FIELD [[>] CUTOFF] | all",
	  "hide the rows up to a cutoff" },
	{ "stat", 4, stat_columns, -1, "[no]max|avg|min|proc|thread|all",
	  "add times over processes" },
	{ "process", 3, process, -1, "N | all", "show one rank" },
	{ "thread", 2, thread, -1, "N | all", "show one thread of it" },
	{ "times", 1, times, -1, "raw | pct", "seconds or percentages" },
	{ "load", 2, load, -1, "[TRACE]", "read another trace or log" },
	{ "history", 1, history, -1, "", "the commands so far; !! and !N repeat one" },
	{ "help", 2, help, -1, "[COMMAND]", "this list" },
	{ "quit", 1, quit, -1, "", "leave" },
	{ "exit", 4, quit, -1, "", "leave" },
	{ "asm", 1, NULL, -1, "", "lines ROUTINE gives the time by source line" },
	{ "srcdir", 3, NULL, -1, "", "use accreport source --source-dir DIR ROUTINE" },
	{ "ccff", 1, NULL, -1, "", "use accreport source --feedback BUILD_LOG ROUTINE" },
	{ "merge", 1, NULL, -1, "", "a trace has all its ranks; accreport diff compares two" },
	{ "shell", 2, NULL, -1, "", "suspend this prompt with Ctrl-Z" },
};

static const struct command *find_command(const char *word, struct error *error)
{
	struct suggestion nearest = { .typed = word };

	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		const struct command *command = &commands[i];

		if (strlen(word) < command->shortest || !starts_with(command->name, word)) {
			suggestion_offer(&nearest, command->name);
		} else if (command->run) {
			return command;
		} else {
			error_format(error, "%s is not offered; %s", command->name, command->help);
			return NULL;
		}
	}
	error_format(error, "unknown command '%s'; try %s", word,
	             nearest.best ? nearest.best : "help");
	return NULL;
}

static int help(struct invocation *call, struct error *error)
{
	const struct command *only = *call->words ? find_command(*call->words, error) : NULL;

	if (*call->words && !only)
		return -1;
	for (const struct command *command = commands; command->run; command++) {
		int shortest = command->shortest, width;

		if (only && only != command)
			continue;
		width = fprintf(call->out, command->name[shortest] ? "%.*s[%s]" : "%.*s%s",
		                shortest, command->name, command->name + shortest);
		fprintf(call->out, " %-*s%s\n", 46 - width, command->usage, command->help);
	}
	if (!only || strstr(only->usage, "FIELD")) {
		fputs("FIELD:", call->out);
		for (int field = 0; field < FIELD_COUNT; field++)
			fprintf(call->out, "%s %s", field == FIELD_BYTES ? "\n      " : "",
			        listing_field_names[field]);
		fputc('\n', call->out);
	}
	return 0;
}

static const char *output_file(const struct command *command, const char **words)
{
	for (int i = 0; i < command->before_file && *words; i++)
		words++;
	if (command->before_file < 0 || !*words)
		return NULL;
	return strcmp(*words, ">") != 0 ? *words : words[1];
}

static int run_words(struct session *session, const char **words, struct error *error)
{
	const struct command *command = find_command(*words, error);
	struct invocation call = { session, words + 1, stdout };
	const char *file = command ? output_file(command, call.words) : NULL;
	struct output *output;

	if (!file)
		return command ? command->run(&call, error) : -1;
	vec_each (subject, &session->report->subjects)
		if (locate_check_output(file, subject->input, error))
			return -1;
	if (output_open(file, 1, &output, error))
		return -1;
	call.out = output_stream(output);
	if (!command->run(&call, error))
		return output_commit(output, error);
	output_discard(output);
	return -1;
}

/* A ">" is a word of its own, with or without blanks around it. */
static int run_line(struct session *session, const char *line, struct error *error)
{
	VEC(const char *) words = { 0 };
	int result;

	for (size_t length; *(line += strspn(line, BLANKS)); line += length) {
		length = *line == '>' ? 1 : strcspn(line, BLANKS ">");
		vec_push(&words, intern_part(&session->texts, line, length));
	}
	vec_push(&words, NULL);
	result = *words.items ? run_words(session, words.items, error) : 0;
	vec_free(&words);
	return result;
}

int session_run(struct session *session, const char *line, struct error *error)
{
	scan_blanks(&line);
	if (!*line || *line == '#')
		return 0;
	if (*line == '!') {
		size_t number =
			line[1] == '!' ? session->history.count : strtoul(line + 1, NULL, 10);

		if (!number || number > session->history.count)
			return error_set(error, "%s is not in the history", line);
		line = session->history.items[number - 1];
	}
	vec_push(&session->history, pool_intern(&session->texts, line));
	return run_line(session, *vec_last(&session->history), error);
}
