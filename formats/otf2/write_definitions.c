#include "formats/otf2/write_definitions.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "formats/otf2/reader.h"

enum { BYTES_PER_MEMBER = 9, LABEL_MAX = 8192 };

#define TEXT_OF(number) #number
#define NUMBER_TEXT(macro) TEXT_OF(macro)

size_t definitions_largest(const struct trace *trace)
{
	size_t members = trace->locations.count, text = strlen(trace->command);

	vec_each (communicator, &trace->communicators) {
		vec_each (member, &communicator->members)
			members = MAX(members, *member);
		vec_each (member, &communicator->remote_members)
			members = MAX(members, *member);
	}
	vec_each (string, &trace->strings.texts)
		text = MAX(text, strlen(*string));
	/* A region's description joins two texts. */
	return MAX(BYTES_PER_MEMBER * members, MIN(2 * text + LABEL_MAX, ARCHIVE_MAX_NAME));
}

static void hold_text(struct definitions *definitions, char *text)
{
	free(definitions->text);
	definitions->text = text;
}

OTF2_StringRef define_string(struct definitions *definitions, const char *text)
{
	struct pool *pool = &definitions->trace->strings;
	OTF2_StringRef id = pool_id(pool, text ? text : "");

	while (definitions->strings_written < pool->texts.count) {
		const char *next = pool_text(pool, definitions->strings_written);

		if (strlen(next) > ARCHIVE_MAX_NAME) {
			hold_text(definitions, mem_strndup(next, ARCHIVE_MAX_NAME));
			next = definitions->text;
		}
		OTF2_GlobalDefWriter_WriteString(definitions->out, definitions->strings_written++,
		                                 next);
	}
	return id;
}

OTF2_StringRef define_format(struct definitions *definitions, const char *format, ...)
{
	char label[LABEL_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(label, sizeof(label), format, arguments);
	va_end(arguments);
	return define_string(definitions, label);
}

static void define_paradigms(struct definitions *definitions)
{
	static const struct {
		const char *name;
		OTF2_Paradigm paradigm;
		OTF2_ParadigmClass class;
	} paradigms[] = {
		{ "OpenMP", OTF2_PARADIGM_OPENMP, OTF2_PARADIGM_CLASS_THREAD_FORK_JOIN },
		{ "MPI", OTF2_PARADIGM_MPI, OTF2_PARADIGM_CLASS_PROCESS },
		{ "CUDA", OTF2_PARADIGM_CUDA, OTF2_PARADIGM_CLASS_ACCELERATOR },
		{ "OpenACC", OTF2_PARADIGM_OPENACC, OTF2_PARADIGM_CLASS_ACCELERATOR },
	};

	for (size_t i = 0; i < COUNT_OF(paradigms); i++) {
		OTF2_GlobalDefWriter_WriteParadigm(definitions->out, paradigms[i].paradigm,
		                                   define_string(definitions, paradigms[i].name),
		                                   paradigms[i].class);
		if (paradigms[i].class == OTF2_PARADIGM_CLASS_ACCELERATOR)
			OTF2_GlobalDefWriter_WriteParadigmProperty(
				definitions->out, paradigms[i].paradigm,
				OTF2_PARADIGM_PROPERTY_RMA_ONLY, OTF2_TYPE_UINT8,
				(OTF2_AttributeValue){ .uint8 = true });
	}
}

static void define_fields(struct definitions *definitions)
{
	for (uint32_t i = 0; i < FIELD_COUNT; i++) {
		OTF2_StringRef name = define_string(definitions, archive_fields[i].name);

		OTF2_GlobalDefWriter_WriteAttribute(
			definitions->out, i, name,
			define_string(definitions, archive_fields[i].description),
			archive_fields[i].type);
	}
	OTF2_GlobalDefWriter_WriteParameter(definitions->out, CALLS_PARAMETER,
	                                    define_string(definitions, "calls"),
	                                    OTF2_PARAMETER_TYPE_UINT64);
	OTF2_GlobalDefWriter_WriteParameter(definitions->out, KERNEL_SHARE_PARAMETER,
	                                    define_string(definitions, "kernel_share"),
	                                    OTF2_PARAMETER_TYPE_UINT64);
	OTF2_GlobalDefWriter_WriteInterruptGenerator(
		definitions->out, SAMPLING_TIMER, define_string(definitions, "timer"),
		OTF2_INTERRUPT_GENERATOR_MODE_TIME, OTF2_BASE_DECIMAL, -9,
		definitions->trace->sample_period);
}

static void define_property(struct definitions *definitions, const char *key, const char *name,
                            OTF2_StringRef value)
{
	OTF2_GlobalDefWriter_WriteSystemTreeNodeProperty(
		definitions->out, ROOT_NODE, define_format(definitions, "%s%s", key, name),
		OTF2_TYPE_STRING, (OTF2_AttributeValue){ .stringRef = value });
}

static void define_numbered(struct definitions *definitions, const char *key, size_t number,
                            OTF2_StringRef value)
{
	char name[24];

	snprintf(name, sizeof(name), "%zu", number);
	define_property(definitions, key, name, value);
}

static void define_count(struct definitions *definitions, const char *key, uint64_t count)
{
	if (count)
		define_property(definitions, key, "",
		                define_format(definitions, "%" PRIu64, count));
}

static void define_run(struct definitions *definitions)
{
	const struct trace *trace = definitions->trace;

	define_property(definitions, PROPERTY_PROGRAM, "",
	                define_string(definitions, trace->program));
	define_property(definitions, PROPERTY_COMMAND, "",
	                define_string(definitions, trace->command));
	define_count(definitions, PROPERTY_INCOMPLETE, !trace->complete);
	define_count(definitions, PROPERTY_ENTER_LEAVE,
	             definitions->options.form == ARCHIVE_ENTER_LEAVE);
	define_count(definitions, PROPERTY_SUMMARY, trace->summary);
	define_count(definitions, PROPERTY_CAPABILITIES,
	             definitions->options.foreign ? trace->capabilities : 0);
	define_count(definitions, PROPERTY_LACKS, trace->lacks);
	define_count(definitions, PROPERTY_LOST_EVENTS, trace->lost_events);
	define_count(definitions, PROPERTY_FIRST_EVENT, definitions->first_event);
	for (int i = 0; i < MEASURE_COUNT; i++)
		define_property(
			definitions,
			trace->measures[i].measured ? PROPERTY_MEASURED : PROPERTY_UNMEASURED,
			measure_names[i], define_string(definitions, trace->measures[i].reason));
	vec_each (warning, &trace->warnings)
		define_numbered(definitions, PROPERTY_WARNING, warning - trace->warnings.items,
		                define_string(definitions, *warning));
	vec_each (fact, &trace->facts)
		define_property(definitions, PROPERTY_FACT, fact->key,
		                define_string(definitions, fact->value));
	vec_each (source, &trace->sources)
		define_property(definitions, PROPERTY_SOURCE, source->path,
		                define_format(definitions, "%" PRIu64 " %" PRIu32 " %u %u%s%s%s",
		                              source->size, source->crc32, source->code_lines,
		                              source->misfits, source->newer ? SOURCE_NEWER : "",
		                              source->md5 ? SOURCE_MD5 : "", source->md5 ?: ""));
	vec_each (communicator, &trace->communicators)
		if (communicator->key)
			define_numbered(definitions, PROPERTY_COMMUNICATOR,
			                communicator - trace->communicators.items,
			                define_format(definitions, "%" PRIu64, communicator->key));
}

static void define_root(struct definitions *definitions)
{
	OTF2_StringRef machine = define_string(definitions, "machine");

	OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions->out, ROOT_NODE, machine, machine,
	                                         OTF2_UNDEFINED_SYSTEM_TREE_NODE);
	OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(definitions->out, ROOT_NODE,
	                                               OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
}

static void define_region(struct definitions *definitions, const struct region *region)
{
	struct region_style style =
		region_style(region, definitions->options.form == ARCHIVE_CALLING_CONTEXTS);
	OTF2_StringRef name = define_string(definitions, region->name);
	OTF2_StringRef symbol = define_string(definitions, region->symbol);
	OTF2_StringRef file = define_string(definitions, region->file);

	hold_text(definitions, region_describe(region));
	OTF2_GlobalDefWriter_WriteRegion(
		definitions->out, region - definitions->trace->regions.items, name, symbol,
		define_string(definitions, definitions->text), style.role, style.paradigm,
		OTF2_REGION_FLAG_NONE, file, region->line, region->end_line);
}

static OTF2_SourceCodeLocationRef define_source_line(struct definitions *definitions,
                                                     const struct context *context)
{
	OTF2_StringRef file = define_string(definitions, context->file);
	uint64_t key = map_key(file, context->line);
	uint32_t id = map_get(&definitions->source_lines, key);

	if (!context->line && (!context->file || !*context->file))
		return OTF2_UNDEFINED_SOURCE_CODE_LOCATION;
	if (id == MAP_ABSENT) {
		id = definitions->source_lines.count;
		map_put(&definitions->source_lines, key, id);
		OTF2_GlobalDefWriter_WriteSourceCodeLocation(definitions->out, id, file,
		                                             context->line);
	}
	return id;
}

static void define_code(struct definitions *definitions)
{
	const struct trace *trace = definitions->trace;

	vec_each (region, &trace->regions)
		define_region(definitions, region);
	vec_each (context, &trace->contexts)
		OTF2_GlobalDefWriter_WriteCallingContext(
			definitions->out, context - trace->contexts.items, context->region,
			define_source_line(definitions, context), context->parent);
}

static void define_metrics(struct definitions *definitions)
{
	vec_each (metric, &definitions->trace->metrics) {
		OTF2_MetricMemberRef id = metric - definitions->trace->metrics.items;
		OTF2_StringRef name = define_string(definitions, metric->name);

		OTF2_GlobalDefWriter_WriteMetricMember(
			definitions->out, id, name, name, OTF2_METRIC_TYPE_OTHER,
			metric->accumulated ? OTF2_METRIC_ACCUMULATED_START
					    : OTF2_METRIC_ABSOLUTE_NEXT,
			OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0,
			define_string(definitions, metric->unit));
		OTF2_GlobalDefWriter_WriteMetricClass(definitions->out, id, 1, &id,
		                                      OTF2_METRIC_ASYNCHRONOUS,
		                                      OTF2_RECORDER_KIND_UNKNOWN);
	}
}

static void describe_in_anchor(struct definitions *definitions)
{
	OTF2_Archive *archive = definitions->draft->archive;
	const char *creator = definitions->trace->creator;

	OTF2_Archive_SetCreator(archive, *creator ? creator : "accprof " ACCPROF_VERSION);
	OTF2_Archive_SetProperty(archive, PROPERTY_VERSION, NUMBER_TEXT(ARCHIVE_FORMAT_VERSION),
	                         true);
	if (definitions->options.foreign)
		OTF2_Archive_SetBoolProperty(archive, PROPERTY_FOREIGN, true, true);
}

static void define_all(void *user)
{
	struct definitions *definitions = user;
	const struct trace *trace = definitions->trace;
	uint64_t origin = MIN(definitions->options.origin, trace->duration);

	describe_in_anchor(definitions);
	definitions->out = OTF2_Archive_GetGlobalDefWriter(definitions->draft->archive);
	OTF2_GlobalDefWriter_WriteClockProperties(
		definitions->out, NANOSECONDS_PER_SECOND, origin, trace->duration - origin,
		trace->epoch ? trace->epoch + origin : OTF2_UNDEFINED_TIMESTAMP);
	define_paradigms(definitions);
	define_fields(definitions);
	define_root(definitions);
	define_run(definitions);
	define_system(definitions);
	define_code(definitions);
	define_communicators(definitions);
	define_metrics(definitions);
	OTF2_Archive_CloseEvtFiles(definitions->draft->archive);
	OTF2_Archive_CloseDefFiles(definitions->draft->archive);
}

void definitions_write(struct definitions *definitions)
{
	layout_update(definitions->layout, definitions->trace);
	draft_run(definitions->draft, define_all, definitions);
	free(definitions->text);
	map_free(&definitions->source_lines);
	map_free(&definitions->hosts);
	map_free(&definitions->rank_groups_by_hash);
	vec_free(&definitions->group_of_process);
	vec_free(&definitions->process_of_rank);
	vec_free(&definitions->window_starts);
	vec_free(&definitions->rank_groups);
	vec_free(&definitions->members);
	vec_free(&definitions->first_thread_of_rank);
}
