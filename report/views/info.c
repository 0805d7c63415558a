/* What a trace holds: the run, its devices, and its threads with where each was last seen. */
#include <math.h>
#include <string.h>
#include <time.h>

#include "formats/base/text.h"
#include "report/views/columns.h"
#include "report/views/programs.h"
#include "report/views/view.h"

enum { THREADS_OF_TEXT = 64 };

/* Data has the key and value as they are. Text has "clock residual 12 us" for clock_residual_s. */
static void add_fact(struct table *table, const char *key, const char *value)
{
	double seconds = text_ends_with(key, "_s") ? strtod(value, NULL) : -1;
	bool is_time = seconds >= 0 && seconds < 1e9;
	char *words;

	if (!*value)
		return;
	words = mem_strndup(key, strlen(key) - (is_time ? strlen("_s") : 0));
	for (char *gap = words; (gap = strchr(gap, '_'));)
		*gap = ' ';
	table_textf(table, "%s", words);
	table_textf(table, "%s",
	            is_time ? integer_text(UNIT_SHORT_TIME, llround(seconds * 1e9)).text : value);
	table_text(table, key);
	table_textf(table, "%s", value);
	free(words);
}

static void add_time(struct table *table, const char *key, uint64_t time)
{
	if (time != NOT_MEASURED)
		add_fact(table, key, seconds_text(time, 9).text);
}

/* Text gives these as the sample period and in its last line. */
static bool is_told_elsewhere(const struct fact *fact)
{
	return !strcmp(fact->key, "rate_hz") || !strcmp(fact->key, "overhead_s");
}

static void add_start(struct table *table, uint64_t epoch)
{
	time_t seconds = epoch / 1000000000;
	char text[64] = "";
	struct tm date;

	if (epoch && gmtime_r(&seconds, &date))
		strftime(text, sizeof(text), "%Y-%m-%d %H:%M:%S UTC", &date);
	add_fact(table, "started", text);
}

static void add_hosts(struct table *table, const struct trace *trace)
{
	struct pool hosts = { 0 };

	vec_each (process, &trace->processes)
		if (*process->host)
			pool_id(&hosts, process->host);
	if (hosts.texts.count == 1)
		add_fact(table, "host", pool_text(&hosts, 0));
	else if (hosts.texts.count)
		add_fact(table, "hosts",
		         pool_format(&table->texts, "%s and %zu more", pool_text(&hosts, 0),
		                     hosts.texts.count - 1));
	pool_free(&hosts);
}

static void add_measures(struct table *table, const struct trace *trace)
{
	static const char *const names[MEASURE_COUNT] = {
		[MEASURE_STATES] = "thread states",
		[MEASURE_DIRECTIVES] = "Directives",
		[MEASURE_GPU] = "GPU work",
		[MEASURE_MPI] = "MPI",
		[MEASURE_CALLS] = "calls",
		[MEASURE_GPU_SAMPLES] = "lines inside kernels",
		[MEASURE_GPU_COUNTERS] = "GPU counters",
	};
	char lists[2][128] = { "", "" };

	for (int i = 0; i < MEASURE_COUNT; i++) {
		char *list = lists[trace->measures[i].measured];

		stpcpy(stpcpy(list + strlen(list), *list ? ", " : ""), names[i]);
	}
	add_fact(table, "measured", lists[true]);
	add_fact(table, "not_measured", lists[false]);
}

static void add_size(struct table *table, const struct input *input, const struct trace *trace)
{
	uint64_t events = 0;
	size_t streams = 0;

	vec_each (location, &input->selected) {
		events += trace->locations.items[*location].events;
		streams += trace->locations.items[*location].kind == LOCATION_STREAM;
	}
	if (streams)
		add_fact(table, "streams", integer_text(UNIT_COUNT, streams).text);
	if (!input->log) {
		add_fact(table, "events", integer_text(UNIT_COUNT, events).text);
		add_fact(table, "lost_events", integer_text(UNIT_COUNT, trace->lost_events).text);
	}
}

static struct table facts_table(const struct subject *subject, bool is_text)
{
	const struct profile *profile = subject->profile;
	const struct trace *trace = profile->trace;
	struct table table = { .key = "facts", .fixed = true };

	add_columns(&table, { "fact", "", UNIT_TEXT, COLUMN_TEXT_ONLY | COLUMN_LABEL, 0 },
	            { "text", "", UNIT_TEXT, COLUMN_TEXT_ONLY | COLUMN_OVERHANG, 0 },
	            { "key", "", UNIT_TEXT, COLUMN_DATA_ONLY | COLUMN_LABEL, 0 },
	            { "value", "", UNIT_TEXT, COLUMN_DATA_ONLY, 0 });
	add_fact(&table, "trace", subject->input->path);
	add_fact(&table, "program", trace->program);
	add_fact(&table, "command", trace->command);
	add_fact(&table, "written_by", trace->creator);
	if (trace->format_version)
		add_fact(&table, "format_version",
		         integer_text(UNIT_COUNT, trace->format_version).text);
	add_start(&table, trace->epoch);
	add_hosts(&table, trace);
	add_time(&table, "elapsed_s", profile->elapsed);
	add_fact(&table, "complete", integer_text(UNIT_FLAG, trace->complete).text);
	add_fact(&table, "ranks", integer_text(UNIT_COUNT, profile->ranks).text);
	add_fact(&table, "threads", integer_text(UNIT_COUNT, profile->thread_count).text);
	add_fact(&table, "routines", integer_text(UNIT_COUNT, profile->routines.count).text);
	add_size(&table, subject->input, trace);
	if (trace->sample_period)
		add_time(&table, "sample_period_s", trace->sample_period);
	if (trace->summary)
		add_fact(&table, "summary", "totals only, without a timeline");
	add_measures(&table, trace);
	vec_each (fact, &trace->facts)
		if (!is_text || !is_told_elsewhere(fact))
			add_fact(&table, fact->key, fact->value);
	return table;
}

static struct table devices_table(const struct subject *subject)
{
	const struct trace *trace = subject->profile->trace;
	struct table table = { .key = "devices", .fixed = true, .top = THREADS_OF_TEXT };

	add_columns(&table, { "rank", "Rank", UNIT_NUMBER, COLUMN_LABEL, 0 },
	            { "device", "GPU", UNIT_NUMBER, COLUMN_LABEL, 0 },
	            { "name", "Name", UNIT_TEXT, COLUMN_IF_ANY | COLUMN_ELASTIC, 0 },
	            { "uuid", "UUID", UNIT_TEXT, COLUMN_IF_ANY | COLUMN_ELASTIC, 0 });
	vec_each (device, &trace->devices) {
		uint32_t rank = trace->processes.items[device->process].rank;

		if (!input_has_rank(subject->input, rank))
			continue;
		table_integer(&table, rank);
		table_integer(&table, device->ordinal);
		table_text(&table, device->name);
		table_text(&table, device->uuid);
	}
	return table;
}

static void add_last_seen(struct table *table, const struct profile *profile,
                          const struct thread *thread)
{
	bool has_routine = thread->last_routine != TRACE_NONE;
	const char *routine = has_routine ? profile->routines.items[thread->last_routine].name : "";
	char position[320] = "";

	if (has_routine && thread->last_line)
		snprintf(position, sizeof(position), " (%s:%u)",
		         profile_short_path(profile, thread->last_file), thread->last_line);
	table_integer(table, thread->last_time);
	table_textf(table, "%s%s%s%s", thread->last_function,
	            *thread->last_function && has_routine ? " in " : "", routine, position);
	table_text(table, routine);
	table_text(table, thread->last_file);
	add_line_cell(table, thread->last_line);
	table_text(table, thread->last_function);
}

static void add_host_ranks(struct table *table, const char *host, const uint32_t *ranks,
                           size_t count)
{
	const char *list = "";

	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1; end < count && ranks[end] == ranks[end - 1] + 1;)
			end++;
		list = pool_format(&table->texts, end - first > 1 ? "%s%s%u-%u" : "%s%s%u", list,
		                   first ? "," : "", ranks[first], ranks[end - 1]);
	}
	table_text(table, host);
	table_text(table, list);
}

/* The ranks are written as --ranks takes them. With one host, text has it among the facts. */
static struct table hosts_table(const struct subject *subject, bool is_text)
{
	struct table table = { .key = "hosts", .fixed = true, .top = THREADS_OF_TEXT };
	VEC(VEC(uint32_t)) ranks = { 0 };
	struct pool hosts = { 0 };

	add_columns(&table, { "host", "Host", UNIT_TEXT, COLUMN_LABEL, 0 },
	            { "ranks", "Ranks", UNIT_TEXT, COLUMN_OVERHANG, 0 });
	vec_each (process, &subject->profile->trace->processes) {
		uint32_t host;

		if (!*process->host || !input_has_rank(subject->input, process->rank))
			continue;
		host = pool_id(&hosts, process->host);
		vec_extend(&ranks, host + 1);
		if (!ranks.items[host].count || *vec_last(&ranks.items[host]) != process->rank)
			vec_push(&ranks.items[host], process->rank);
	}
	vec_each (own, &ranks) {
		if (ranks.count > 1 || !is_text)
			add_host_ranks(
				&table,
				pool_intern(&table.texts, pool_text(&hosts, own - ranks.items)),
				own->items, own->count);
		vec_free(own);
	}
	vec_free(&ranks);
	pool_free(&hosts);
	return table;
}

static struct table threads_table(const struct profile *profile)
{
	const struct trace *trace = profile->trace;
	/* At the end of a whole run, every thread was last seen leaving. */
	unsigned last = trace->complete ? COLUMN_EXTRA : 0;
	unsigned overview = trace->complete ? 0 : COLUMN_EXTRA;
	struct table table = { .key = "threads", .top = THREADS_OF_TEXT };
	bool is_shared = false, has_hosts = false;

	vec_each (process, &trace->processes)
		has_hosts |= strcmp(process->host, trace->processes.items->host) != 0;
	vec_each (location, &trace->locations)
		is_shared |= location->later_threads > 0;
	add_columns(
		&table, { "rank", "Rank", UNIT_NUMBER, COLUMN_LABEL, 0 },
		{ "host", "Host", UNIT_TEXT, has_hosts ? COLUMN_ELASTIC : COLUMN_EXTRA, 0 },
		{ "pid", "Pid", UNIT_NUMBER, COLUMN_IF_ANY, 0 },
		{ "thread", "Thread", UNIT_NUMBER, COLUMN_LABEL, 0 },
		{ "name", "Name", UNIT_TEXT, COLUMN_LABEL | COLUMN_ELASTIC, 0 },
		{ "threads", "Threads", UNIT_COUNT, is_shared ? 0 : COLUMN_EXTRA, 0 },
		{ "helper", "Helper", UNIT_FLAG, COLUMN_IF_ANY, 0 },
		{ "wall_s", "Seconds", UNIT_TIME, overview, 0 },
		{ "cpu_s", "Sampled CPU", UNIT_TIME, COLUMN_IF_ANY | overview, 0 },
		{ "idle_s", "Idle", UNIT_TIME, COLUMN_IF_ANY | overview, 0 },
		{ "last_s", "Until", UNIT_TIME, last, 0 },
		{ "last", "Last Seen In", UNIT_TEXT, COLUMN_TEXT_ONLY | COLUMN_OVERHANG | last, 0 },
		{ "last_routine", "Routine", UNIT_TEXT, COLUMN_DATA_ONLY, 0 },
		{ "last_file", "File", UNIT_TEXT, COLUMN_DATA_ONLY, 0 },
		{ "last_line", "Line", UNIT_NUMBER, COLUMN_DATA_ONLY, 0 },
		{ "last_call", "Call", UNIT_TEXT, COLUMN_DATA_ONLY, 0 });
	vec_each (thread, &profile->threads) {
		const struct location *location = &trace->locations.items[thread->location];
		const struct process *process = &trace->processes.items[location->process];

		table_integer(&table, process->rank);
		table_text(&table, process->host);
		table_integer(&table, process->pid ? process->pid : NOT_MEASURED);
		table_integer(&table, location->number);
		table_text(&table, location->name);
		table_integer(&table, location->later_threads + 1);
		table_integer(&table, thread->helper);
		table_integer(&table, thread->wall);
		table_integer(&table, trace->sample_period ? thread->cpu : NOT_MEASURED);
		table_integer(&table, trace->sample_period ? thread->idle : NOT_MEASURED);
		add_last_seen(&table, profile, thread);
	}
	return table;
}

static int run(struct report *report, struct error *error)
{
	struct document *document = &report->document;
	struct subject subject;
	struct table table;

	if (report_load(report, report->operands[0], (struct profile_request){ 0 }, &subject,
	                error))
		return -1;
	document_member(document, "schema", json_integer(1));
	document_member(document, "run", run_json(subject.profile));
	table = facts_table(&subject, document->options.format == FORMAT_TEXT);
	if (document_table(document, &table, error) ||
	    print_programs(document, subject.profile, error))
		return -1;
	table = hosts_table(&subject, document->options.format == FORMAT_TEXT);
	if (document_table(document, &table, error))
		return -1;
	table = devices_table(&subject);
	if (document_table(document, &table, error))
		return -1;
	table = threads_table(subject.profile);
	if (document_table(document, &table, error))
		return -1;
	report_caveats(report, "", subject.profile);
	return 0;
}

const struct view info_view = {
	.name = "info",
	.operands = "[TRACE]",
	.summary = "the run, what was measured, and where each thread last was",
	.max_operands = 1,
	.run = run,
};
