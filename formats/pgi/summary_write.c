#include <inttypes.h>
#include <string.h>

#include "formats/base/order.h"
#include "formats/base/print.h"
#include "formats/pgi/quantity.h"
#include "formats/pgi/summary.h"

enum { TIME_WIDTH = 8, FIXED_TIME_WIDTH = 12 };

const char *summary_section_name(enum summary_section section)
{
	static const char *const names[SUMMARY_SECTIONS] = { "GPU activities", "API calls",
		                                             "OpenACC (excl)", "OpenACC (incl)" };

	return names[section];
}

static struct time_column time_column(const struct nvprof_style *style, uint64_t largest)
{
	struct time_column column = {
		{ style->unit, time_unit_ns(style->unit, strlen(style->unit)) }, FIXED_TIME_WIDTH
	};

	/* Six decimals of a second would hide the short values of a mixed column. */
	if (!column.unit.size && (style->csv || !strcmp(style->unit, "col")))
		column.unit = time_unit_for(MIN(largest, 1000000));
	if (!column.unit.size)
		column.width = TIME_WIDTH;
	return column;
}

static struct quantity time_cell(const struct time_column *column, uint64_t ns)
{
	struct quantity cell;

	if (!column->unit.size)
		return duration_text(ns);
	snprintf(cell.text, sizeof(cell.text), "%.*f", column->unit.size == 1 ? 0 : 6,
	         ns / column->unit.size);
	return cell;
}

static int by_section_and_time(const void *left, const void *right)
{
	const struct summary_row *a = left, *b = right;

	if (a->section != b->section)
		return ORDER(a->section, b->section);
	return ORDER(b->total, a->total) ?: strcmp(a->name, b->name);
}

enum { TOTAL, AVERAGE, LEAST, MOST, SUMMARY_TIMES };

static void row_times(const struct summary_row *row, uint64_t times[SUMMARY_TIMES])
{
	times[TOTAL] = row->total;
	times[AVERAGE] = row->calls ? row->total / row->calls : 0;
	times[LEAST] = row->min;
	times[MOST] = row->max;
}

static void write_summary_text(FILE *out, int width, const char *type, const char *percent,
                               const char *calls, const char *const times[SUMMARY_TIMES],
                               const char *name)
{
	print_line(out, "%16s  %7s  %*s  %8s  %*s  %*s  %*s%s%s", type, percent, width,
	           times[TOTAL], calls, width, times[AVERAGE], width, times[LEAST], width,
	           times[MOST], *name ? "  " : "", name);
}

static void write_summary_header(FILE *out, const struct time_column *columns, bool csv)
{
	static const char *const titles[] = { "Time", "Avg", "Min", "Max" };
	const char *units[SUMMARY_TIMES];

	for (int i = 0; i < SUMMARY_TIMES; i++)
		units[i] = columns[i].unit.name;
	if (csv) {
		fprintf(out,
		        "\"Type\",\"Time(%%)\",\"Time\",\"Calls\",\"Avg\",\"Min\",\"Max\","
		        "\"Name\"\n"
		        ",%%,%s,,%s,%s,%s,\n",
		        units[TOTAL], units[AVERAGE], units[LEAST], units[MOST]);
		return;
	}
	write_summary_text(out, columns->width, "Type", "Time(%)", "Calls", titles, "Name");
	if (columns->unit.size)
		write_summary_text(out, columns->width, "", "%", "", units, "");
}

static void write_summary_row(FILE *out, const struct summary_row *row, double percent, bool first,
                              const struct time_column *columns, bool csv)
{
	const char *section = summary_section_name(row->section), *texts[SUMMARY_TIMES];
	struct quantity cells[SUMMARY_TIMES];
	char type[24], share[24], calls[24];
	uint64_t times[SUMMARY_TIMES];

	row_times(row, times);
	for (int i = 0; i < SUMMARY_TIMES; i++) {
		cells[i] = time_cell(&columns[i], times[i]);
		texts[i] = cells[i].text;
	}
	snprintf(calls, sizeof(calls), "%" PRIu64, row->calls);
	if (csv) {
		fprintf(out, "\"%s\",%f,%s,%s,%s,%s,%s,", section, percent, texts[TOTAL], calls,
		        texts[AVERAGE], texts[LEAST], texts[MOST]);
		print_csv_text(out, row->name, QUOTE_ALWAYS);
		fputc('\n', out);
		return;
	}
	snprintf(type, sizeof(type), "%s:", section);
	snprintf(share, sizeof(share), "%.2f%s", percent, columns->unit.size ? "" : "%");
	write_summary_text(out, columns->width, first ? type : "", share, calls, texts, row->name);
}

void summary_write(FILE *out, struct summary *summary, const struct nvprof_style *style)
{
	uint64_t totals[SUMMARY_SECTIONS] = { 0 }, largest[SUMMARY_TIMES] = { 0 };
	struct time_column columns[SUMMARY_TIMES];

	if (!summary->rows.count)
		return;
	vec_sort(&summary->rows, by_section_and_time);
	vec_each (row, &summary->rows) {
		uint64_t times[SUMMARY_TIMES];

		row_times(row, times);
		totals[row->section] += row->total;
		for (int i = 0; i < SUMMARY_TIMES; i++)
			largest[i] = MAX(largest[i], times[i]);
	}
	for (int i = 0; i < SUMMARY_TIMES; i++)
		columns[i] = time_column(style, largest[i]);
	write_summary_header(out, columns, style->csv);
	vec_each (row, &summary->rows)
		write_summary_row(out, row, 100.0 * row->total / MAX(totals[row->section], 1),
		                  row == summary->rows.items || row[-1].section != row->section,
		                  columns, style->csv);
}

static void write_two(const struct trace_writer *writer, const char *start, const char *duration)
{
	if (writer->csv)
		fprintf(writer->out, "%s,%s", start, duration);
	else
		fprintf(writer->out, "%*s  %*s", writer->start.width, start, writer->duration.width,
		        duration);
}

static void write_csv_ending(FILE *out, const struct nvprof_event *event)
{
	fputc(',', out);
	print_csv_text(out, event->name, QUOTE_ALWAYS);
	if (event->correlation)
		fprintf(out, ",%" PRIu64 "\n", event->correlation);
	else
		fputs(",\n", out);
}

static double throughput(const struct nvprof_event *event)
{
	return event->bytes * 1e9 / MAX(event->duration, 1);
}

static struct quantity launch_shape(uint64_t shape, bool csv)
{
	struct quantity result;

	snprintf(result.text, sizeof(result.text), csv ? "%u,%u,%u" : "(%u %u %u)",
	         shape_axis(shape, 0), shape_axis(shape, 1), shape_axis(shape, 2));
	return result;
}

static void write_gpu_csv(FILE *out, const struct nvprof_event *event)
{
	const char *const memories[] = { event->source, event->destination };
	char *device = mem_format("%s (%" PRIu32 ")", event->device, event->ordinal);

	if (event->is_kernel)
		fprintf(out, ",%s,%s,%" PRIu64 ",%f,%f,,", launch_shape(event->grid, true).text,
		        launch_shape(event->block, true).text, event->registers,
		        event->static_shared / 0x1p10, event->dynamic_shared / 0x1p10);
	else
		fprintf(out, ",,,,,,,,,,%f,%f", event->bytes / 0x1p10, throughput(event) / 0x1p30);
	for (size_t i = 0; i < COUNT_OF(memories); i++) {
		fputc(',', out);
		if (memories[i])
			print_csv_text(out, memories[i], QUOTE_ALWAYS);
	}
	fputc(',', out);
	print_csv_text(out, device, QUOTE_ALWAYS);
	fprintf(out, ",\"1\",\"%" PRIu32 "\"", event->stream);
	write_csv_ending(out, event);
	free(device);
}

#define GPU_TEXT_COLUMNS " %20s %15s %9s %9s %9s %9s %11s"

static void write_gpu_text(FILE *out, const struct nvprof_event *event)
{
	char correlation[24] = "";

	if (event->is_kernel)
		fprintf(out, GPU_TEXT_COLUMNS, launch_shape(event->grid, false).text,
		        launch_shape(event->block, false).text, grouped(event->registers).text,
		        size_text(event->static_shared, "").text,
		        size_text(event->dynamic_shared, "").text, "-", "-");
	else
		fprintf(out, GPU_TEXT_COLUMNS, "-", "-", "-", "-", "-",
		        size_text(event->bytes, "").text, size_text(throughput(event), "/s").text);
	if (event->is_kernel && event->correlation)
		snprintf(correlation, sizeof(correlation), " [%" PRIu64 "]", event->correlation);
	print_line(out, " %11s %11s %16.15s %9d %9" PRIu32 "  %s%s",
	           event->source ? event->source : "-",
	           event->destination ? event->destination : "-", event->device, 1, event->stream,
	           event->name, correlation);
}

/* What follows Start and Duration in the header. */
static const char *further_titles(bool is_gpu, bool csv)
{
	if (!is_gpu)
		return csv ? ",\"Name\",\"Correlation_ID\"" : "  Name";
	if (csv)
		return ",\"Grid X\",\"Grid Y\",\"Grid Z\",\"Block X\",\"Block Y\",\"Block Z\","
		       "\"Registers Per Thread\",\"Static SMem\",\"Dynamic "
		       "SMem\",\"Size\",\"Throughput\","
		       "\"SrcMemType\",\"DstMemType\",\"Device\",\"Context\",\"Stream\",\"Name\","
		       "\"Correlation_ID\"";
	return "            Grid Size      Block Size     Regs*    SSMem*    DSMem*      Size"
	       "  Throughput  SrcMemType  DstMemType           Device   Context    Stream  Name";
}

struct trace_writer trace_write_header(FILE *out, bool is_gpu, uint64_t latest, uint64_t longest,
                                       const struct nvprof_style *style)
{
	struct trace_writer writer = { out, style->csv, is_gpu, time_column(style, latest),
		                       time_column(style, longest) };
	const char *further_units = is_gpu ? ",,,,,,,,KB,KB,KB,GB/s,,,,,,," : ",,";

	write_two(&writer, style->csv ? "\"Start\"" : "Start",
	          style->csv ? "\"Duration\"" : "Duration");
	fprintf(out, "%s\n", further_titles(is_gpu, style->csv));
	if (writer.start.unit.size) {
		write_two(&writer, writer.start.unit.name, writer.duration.unit.name);
		fprintf(out, "%s\n", style->csv ? further_units : "");
	}
	return writer;
}

void trace_write_row(const struct trace_writer *writer, const struct nvprof_event *event)
{
	write_two(writer, time_cell(&writer->start, event->start).text,
	          time_cell(&writer->duration, event->duration).text);
	if (writer->is_gpu)
		(writer->csv ? write_gpu_csv : write_gpu_text)(writer->out, event);
	else if (writer->csv)
		write_csv_ending(writer->out, event);
	else
		print_line(writer->out, "  %s", event->name);
}

void trace_write_footer(const struct trace_writer *writer)
{
	if (writer->is_gpu && !writer->csv)
		fputs("\nRegs: Registers that each thread of the kernel uses.\n"
		      "SSMem: Shared memory of each block that was fixed at compile time.\n"
		      "DSMem: Shared memory of each block that the launch asked for.\n"
		      "SrcMemType: The kind of memory that a copy reads.\n"
		      "DstMemType: The kind of memory that a copy writes.\n",
		      writer->out);
}
