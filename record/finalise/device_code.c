#include "record/finalise/device_code.h"

#include "formats/base/text.h"
#include "formats/names/classes.h"
#include "formats/names/names.h"
#include "record/symbols/cubin.h"

enum { CANDIDATES_SHOWN = 8 };

static const char own_body[] = "the region's own body";

struct module {
	VEC(char) bytes; /* until all of them are there */
	struct cubin *cubin;
};

struct device_code {
	struct conversion *conversion;
	struct trace *trace;
	VEC(struct module) modules;
	struct map by_checksum;
	struct map functions; /* (module, kernel's context) -> a number */
	struct map places;    /* (that number, offset) -> context */
};

static void load_piece(struct device_code *code, const struct spool_cubin *piece)
{
	uint32_t index = map_index(&code->by_checksum, piece->checksum, &code->modules,
	                           (struct module){ 0 });
	struct module *module = &code->modules.items[index];

	if (module->cubin || piece->offset != module->bytes.count || !piece->head.id)
		return;
	vec_extend(&module->bytes, piece->offset + piece->head.id);
	memcpy(module->bytes.items + piece->offset, piece->bytes, piece->head.id);
	if (module->bytes.count == piece->size)
		*module = (struct module){ .cubin = cubin_open(module->bytes.items, piece->size) };
}

struct device_code *device_code_new(struct conversion *conversion)
{
	struct device_code *code = mem_zeroed(1, sizeof(*code));
	const struct spool_cubin *piece;

	code->conversion = conversion;
	code->trace = conversion->trace;
	spool_each (piece, conversion->spool, SPOOL_ANY_STREAM, SPOOL_TYPE_BIT(SPOOL_CUBIN))
		load_piece(code, piece);
	return code;
}

void device_code_free(struct device_code *code)
{
	vec_each (module, &code->modules) {
		vec_free(&module->bytes);
		cubin_close(module->cubin);
	}
	vec_free(&code->modules);
	map_free(&code->by_checksum);
	map_free(&code->functions);
	map_free(&code->places);
	free(code);
}

static uint32_t context_below(struct device_code *code, uint32_t parent, struct region region)
{
	struct sites *sites = code->conversion->sites;

	return sites_context(sites, (struct context){ parent, sites_region(sites, region),
	                                              trace_text(code->trace, ""), 0 });
}

/* Directives' code has a twin on the host, whose debug information knows the routines. */
static bool has_host_twin(const char *symbol, const char *file)
{
	return name_is_outlined(symbol) ||
	       name_matches("*.c *.[fF] *.[fF][0-9][0-9] *.for *.FOR *.ftn *.FTN", file);
}

/* False for code without a line, and for the runtime's own. */
static bool find_routine(struct device_code *code, const struct kernel_code *kernel,
                         const struct cubin_frame *frame, struct symbol_frame *found)
{
	struct symbols *symbols = code->conversion->symbols;

	if (has_host_twin(kernel->symbol, frame->file)) {
		if (!symbols_at_line(symbols, frame->file, frame->line, kernel->near, found))
			return false;
	} else {
		found->region = symbols_device_routine(symbols, frame->function, frame->file,
		                                       frame->first_line, frame->last_line);
		found->file = trace_text(code->trace, frame->file);
		found->line = frame->line;
	}
	return class_gets_rows(code->trace->regions.items[found->region].role);
}

static bool is_users(struct device_code *code, const struct kernel_code *kernel,
                     struct cubin *cubin, const char *function)
{
	struct symbol_frame found;
	struct cubin_frame frame;

	return cubin_frames(cubin, function, 0, &frame, 1) &&
	       find_routine(code, kernel, &frame, &found);
}

/* "" for the compiler's own functions, such as the slow path of a division. */
static const char *name_for_people(struct device_code *code, const char *symbol)
{
	char *spelt = mem_strdup(symbol);
	struct source_name name;

	for (char *mark = spelt; (mark = strchr(mark, '$'));)
		*mark = '.';
	name = name_decode(&code->trace->strings, spelt);
	free(spelt);
	if (name.outlined)
		return own_body;
	return *name.name == '_' || name_matches("gomp_* GOMP_* GOACC_*", name.name) ? ""
	                                                                             : name.name;
}

/* What the user's functions call is named too, but not what a library's do. */
static void find_callees(struct device_code *code, struct kernel_code *kernel, struct cubin *cubin)
{
	struct cubin_names callees = { 0 };
	struct pool names = { 0 };

	cubin_callees(cubin, kernel->symbol, &callees);
	kernel->calls_out |= callees.all.count > 0;
	for (size_t i = 0; i < callees.all.count; i++) {
		const char *callee = callees.all.items[i], *name = name_for_people(code, callee);

		kernel->calls_its_body |= name == own_body;
		if (*name)
			pool_id(&names, name);
		if (is_users(code, kernel, cubin, callee))
			cubin_callees(cubin, callee, &callees);
	}
	kernel->candidates = pool_list(&code->trace->strings, &names, CANDIDATES_SHOWN, "or");
	vec_free(&callees.all);
	pool_free(&names);
}

static void find_launcher(struct trace *trace, struct kernel_code *kernel, uint32_t context)
{
	for (; context != TRACE_NONE; context = trace->contexts.items[context].parent) {
		const struct context *frame = &trace->contexts.items[context];
		const struct region *region = &trace->regions.items[frame->region];

		if (region->role == REGION_USER && frame->line && name_is_outlined(kernel->symbol))
			kernel->label =
				pool_format(&trace->strings, "%s:%u", region->name, frame->line);
		kernel->near = region->role == REGION_USER ? frame->file : NULL;
		if (role_is(region->role, IS_ROUTINE))
			return;
	}
}

struct kernel_code device_code_kernel(struct device_code *code, uint32_t region, uint32_t cause)
{
	struct kernel_code kernel = { .symbol = code->trace->regions.items[region].symbol,
		                      .label = code->trace->regions.items[region].name,
		                      .candidates = "" };
	struct cubin_frame frame;

	find_launcher(code->trace, &kernel, cause);
	vec_each (module, &code->modules)
		if (module->cubin && cubin_has_function(module->cubin, kernel.symbol)) {
			kernel.has_lines |=
				cubin_frames(module->cubin, kernel.symbol, 0, &frame, 1);
			find_callees(code, &kernel, module->cubin);
		}
	kernel.calls_out |= !kernel.has_lines;
	kernel.root = sites_context(
		code->conversion->sites,
		(struct context){ TRACE_NONE, region, trace_text(code->trace, ""), 0 });
	kernel.callees = kernel.nowhere =
		context_below(code, kernel.root,
	                      (struct region){ .name = DEVICE_CODE_NAME, .role = REGION_PSEUDO });
	if (*kernel.candidates)
		kernel.callees = context_below(
			code, kernel.nowhere,
			(struct region){ .name = kernel.candidates, .role = REGION_SYSTEM_FRAME });
	return kernel;
}

static uint32_t find_place(struct device_code *code, const struct kernel_code *kernel,
                           struct cubin *cubin, uint32_t offset)
{
	struct cubin_frame frames[SYMBOLS_INLINE_MAX];
	size_t count = cubin_frames(cubin, kernel->symbol, offset, frames, COUNT_OF(frames));
	uint32_t context = kernel->root;
	struct symbol_frame found;

	while (count--)
		if (find_routine(code, kernel, &frames[count], &found))
			context = sites_context(
				code->conversion->sites,
				(struct context){ context, found.region, found.file, found.line });
	return context == kernel->root ? kernel->nowhere : context;
}

uint32_t device_code_place(struct device_code *code, const struct kernel_code *kernel,
                           const struct spool_pc *pc)
{
	uint32_t module = map_get(&code->by_checksum, pc->checksum), function, context;

	if (module == MAP_ABSENT || !code->modules.items[module].cubin)
		return kernel->nowhere;
	function = map_get(&code->functions, map_key(module, kernel->root));
	if (function == MAP_ABSENT)
		map_put(&code->functions, map_key(module, kernel->root),
		        function = code->functions.count);
	context = map_get(&code->places, map_key(function, pc->offset));
	if (context == MAP_ABSENT) {
		context = find_place(code, kernel, code->modules.items[module].cubin, pc->offset);
		map_put(&code->places, map_key(function, pc->offset), context);
	}
	return context;
}
