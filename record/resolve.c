/* `accrecord --resolve`, which looks addresses up for a running agent. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "formats/base/files.h"
#include "record/common/resolve_protocol.h"
#include "record/recording.h"
#include "record/symbols/symbols.h"

/* The job's pipes must close when the job ends, whenever this process does. */
static void drop_inherited_descriptors(void)
{
	descriptors_close_from(STDERR_FILENO);
	open("/dev/null", O_WRONLY);
}

/* A routine that ends in a directive jumps to the runtime, and is not at the address itself. */
static struct symbol_frame find_caller(struct symbol_module *module, uint64_t address,
                                       const char *callee)
{
	struct symbol_frame frames[SYMBOLS_INLINE_MAX];
	struct symbol_call call = { module, address, NULL };
	size_t count = symbols_tail_calls(&call, TRACE_NONE, callee, frames);

	if (!count)
		count = symbols_frames(module, address, frames);
	return frames[count - 1];
}

static void answer(struct trace *trace, struct symbols *symbols, char *question)
{
	uint64_t address = strtoull(strsep(&question, "\t"), NULL, 16);
	const char *callee = strsep(&question, "\t"), *variable;
	struct symbol_module *module;
	struct symbol_frame frame;

	if (!question) {
		printf("0\t\t");
		return;
	}
	module = symbols_module(symbols, question, &(struct file_identity){ 0 }, true);
	if (*callee) {
		frame = find_caller(module, address, callee);
		printf("%u\t%.1000s\t%.*s", frame.line, trace->regions.items[frame.region].name,
		       PATH_MAX, frame.file);
	} else {
		variable = symbols_variable(module, address);
		printf("0\t%.1000s\t", variable ? variable : "");
	}
}

int resolve_serve(void)
{
	static char question[RESOLVE_MESSAGE_MAX], packet[RESOLVE_MESSAGE_MAX];
	struct trace *trace = trace_new();
	struct symbols *symbols = symbols_new(trace);
	ssize_t length;

	drop_inherited_descriptors();
	setvbuf(stdout, packet, _IOFBF, sizeof(packet));
	while ((length = read(STDIN_FILENO, question, sizeof(question) - 1)) > 0) {
		question[length] = '\0';
		answer(trace, symbols, question);
		fflush(stdout);
	}
	symbols_free(symbols);
	trace_free(trace);
	return 0;
}
