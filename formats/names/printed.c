#include "formats/names/printed.h"

#include <ctype.h>
#include <fnmatch.h>

#include "formats/base/text.h"
#include "formats/names/classes.h"

/* "void ns::f<int>(int) const" is f in ns. */
static struct source_name from_signature(struct pool *pool, const char *text)
{
	static const char anonymous[] = "(anonymous namespace)";
	const char *start = text, *name = text, *end = NULL, *at = text;

	for (int depth = 0; *at && (depth || *at != '(' || starts_with(at, anonymous)); at++) {
		if (starts_with(at, anonymous)) {
			at += strlen(anonymous) - 1;
		} else if (!depth && at == name && starts_with(at, "operator")) {
			at += starts_with(at, "operator()") ? strlen("operator()")
			                                    : strcspn(at, "(");
			break;
		} else if (*at == '<') {
			end = depth++ || end ? end : at;
		} else if (*at == '>') {
			depth -= depth > 0;
		} else if (!depth && (*at == ' ' || starts_with(at, "::"))) {
			start = *at == ' ' ? at + 1 : start;
			at += *at == ':';
			name = at + 1;
			end = NULL;
		}
	}
	/* nvcc puts what has internal linkage into a namespace of its own making. */
	if (name > start && starts_with(start, "_INTERNAL_"))
		start = strstr(start, "::") + 2;
	return (struct source_name){
		.name = intern_part(pool, name, (end ? end : at) - name),
		.scope = intern_part(pool, start, name > start ? name - start - 2 : 0),
		.language = LANGUAGE_CXX,
	};
}

/* pgCC's own mangling, from before 2016: name__Fargs, or name__5ClassFargs. */
static bool from_cfront(struct pool *pool, const char *text, struct source_name *out)
{
	const char *mark = *text ? strstr(text + 1, "__") : NULL;
	char *scope;
	size_t length;

	if (!mark || !(mark[2] == 'F' || isdigit((unsigned char)mark[2])) || printed_line(text))
		return false;
	length = strtoul(mark + 2, &scope, 10);
	if (length >= strlen(scope) || !strchr("FCS", scope[length]))
		return false;
	*out = (struct source_name){ .name = intern_part(pool, text, mark - text),
		                     .scope = intern_part(pool, scope, length),
		                     .language = LANGUAGE_CXX };
	return true;
}

/* nvc starts a static routine's kernel with its file: _8layers_c_conv_85_gpu. */
static const char *without_file_prefix(const char *text)
{
	char *file;
	size_t length;

	if (text[0] != '_' || !isdigit((unsigned char)text[1]))
		return text;
	length = strtoul(text + 1, &file, 10);
	return length < strlen(file) && file[length] == '_' ? file + length + 1 : text;
}

struct source_name printed_name(struct pool *pool, const char *text)
{
	struct source_name name;

	if (*text == '[')
		return (struct source_name){ .name = pool_intern(pool, text), .scope = "" };
	if (strchr(text, '(') || strstr(text, "::"))
		name = from_signature(pool, text);
	else if (!from_cfront(pool, text, &name))
		name = name_decode(pool, text);
	if (!*name.name)
		name.name = pool_intern(pool, text);
	return name;
}

/* Where the 36 is in sub_36_gpu, or NULL. */
static const char *kernel_line_digits(const char *text)
{
	for (const char *end = text; (end = strstr(end, "_gpu")); end++) {
		const char *digits = end;

		while (digits > text && isdigit((unsigned char)digits[-1]))
			digits--;
		if (digits < end && digits > text + 1 && digits[-1] == '_')
			return digits;
	}
	return NULL;
}

/* The f(int) in "apply<f(int)::{lambda(int)#1}>(int)", or NULL. */
static const char *lambda_holder(struct pool *pool, const char *text)
{
	const char *end = strstr(text, "::{lambda") ?: strstr(text, "::[lambda"), *start = end;
	int depth = 0;

	for (; start && start > text && (depth || !strchr("<,", start[-1])); start--)
		depth += !!strchr(")>", start[-1]) - !!strchr("(<", start[-1]);
	return start && start > text ? intern_part(pool, start, end - start) : NULL;
}

struct source_name printed_kernel_owner(struct pool *pool, const char *text)
{
	char *demangled = cxx_demangle(text);
	const char *holder = lambda_holder(pool, demangled ?: text);
	const char *counter = strstr(text, "$_omp_fn$"); /* GCC's */
	const char *owner = counter ? intern_part(pool, text, counter - text) : text;
	struct source_name name = printed_name(pool, without_file_prefix(holder ?: owner));
	const char *digits = kernel_line_digits(name.name);

	free(demangled);
	if (digits)
		name.name = intern_part(pool, name.name, digits - 1 - name.name);
	return name;
}

uint32_t printed_line(const char *text)
{
	const char *digits = kernel_line_digits(text);

	if (!digits && !fnmatch("*F[0-9]*L[0-9]*", text, 0))
		digits = strrchr(text, 'L') + 1;
	return digits ? strtoul(digits, NULL, 10) : 0;
}

/* Elsewhere these are known by the library that they are in. */
static const struct {
	enum region_role role;
	const char *patterns[40];
} library_names[] = {
	{ REGION_GPU_FRAME, { "cu[A-Z]*", "cupti[A-Z]*" } },
	{ REGION_OMP_FRAME, { "_mp_barrier*", "_mp_slave*", "_mp_p", "_mp_v", "__pgi_kmpc_*" } },
	{ REGION_MPI_FRAME, { "MPI_*", "mpi_*_", "orte_*", "pmix_*", "PMIx_*", "ucp_*", "uct_*" } },
	{ REGION_SYSTEM_FRAME,
	  { "\\?\\?\\?",       "_*",      "clone",   "start_thread", "pthread_*",
	    "sem_*wait",       "sched_*", "*poll",   "epoll_*",      "poll_dispatch",
	    "select",          "*sleep",  "mmap*",   "munmap",       "brk",
	    "*alloc",          "free",    "cfree",   "malloc_*",     "mem[cms]*y",
	    "memset",          "memmove", "read",    "write",        "open",
	    "close",           "ioctl",   "syscall", "do_lookup_x",  "check_match*",
	    "update_get_addr", "*printf" } },
};

enum region_role printed_class(struct pool *pool, const char *text)
{
	struct source_name name = printed_name(pool, text);
	const char *plain =
		name.language == LANGUAGE_CXX ? name_qualified(pool, name.scope, name.name) : text;
	enum region_role role = class_of_function(REGION_USER, plain, false);

	if (name.outlined || strstr(text, "_MOD_"))
		return REGION_USER;
	for (size_t i = 0; i < COUNT_OF(library_names); i++) {
		if (!class_gets_rows(role) && library_names[i].role == REGION_SYSTEM_FRAME)
			break;
		for (const char *const *pattern = library_names[i].patterns; *pattern; pattern++)
			if (!fnmatch(*pattern, plain, 0))
				return library_names[i].role;
	}
	return role;
}
