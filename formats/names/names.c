#include "formats/names/names.h"

#include <ctype.h>
#include <regex.h>
#include <string.h>

#include "formats/base/pool.h"
#include "formats/base/text.h"

#define GROUPS_MAX 6

/* Compiled when first needed, and only if the symbol contains `hint`. Not for use by threads. */
struct pattern {
	const char *hint, *text;
	int name, scope; /* groups; 0 for none */
	regex_t *compiled;
};

/* Outlined bodies. `name` is the owner's symbol, to which the list applies again. */
static struct pattern bodies[] = {
	{ .hint = "_omp_", "^(.+)[.$]_omp_(cpy)?fn[.$][0-9]+", 1 },                     /* GCC */
	{ .hint = "_loopfn", "^(.+)\\._loopfn", 1 },                                    /* GCC */
	{ .hint = "master.", "^master\\.[0-9]+\\.(.+)", 1 },                            /* ENTRY */
	{ .hint = "omp_off", "^__omp_offloading_[0-9a-f]+_[0-9a-f]+_(.+)_l[0-9]+", 1 }, /* LLVM */
	{ .hint = ".omp", "^([^.]*)\\.+omp[._]", 1 },                                   /* LLVM */
	{ .hint = "F", "^(__nv_|nvkernel_)(.+)_F[0-9]+L[0-9]+_[0-9]+_?$", 2 },          /* NVHPC */
	{ .hint = "F", "^(.+_)_[0-9]+F[0-9]+L[0-9]+_?$", 1 },                           /* PGI */
	{ .hint = "$ck_L", "^(.+)\\$ck_L[0-9]+", 1 },                                   /* Cray */
	{ .hint = "L_", "^L_(.+)_[0-9]+__par_(region|loop)", 1 },                       /* Intel */
	{ .hint = ".DIR.", "^([^.]+)\\.DIR\\.OMP\\.", 1 },                              /* Intel */
};

static struct pattern fortran_symbols[] = {
	{ .hint = "_MOD_", "^__(.+\\.)?([^.]+)_MOD_(.+)$", 3, 2 },       /* gfortran */
	{ .hint = "_Q", "^_Q(.*[MSF]([^A-Z]+)|F)?P([^A-Z]+)$", 3, 2 },   /* flang */
	{ .hint = "_IP_", "^(.+_mp_)?([a-z0-9_]+)_IP_(.+)_$", 3, 2 },    /* Intel */
	{ .hint = "_mp_", "^([a-z].*)_mp_(.+)_$", 2, 1 },                /* Intel */
	{ .hint = "$", "^([a-z][^$]*)\\$([a-z][^$]*)(\\$.*)?_$", 1, 2 }, /* Cray */
	{ .hint = "_", "^([a-z][a-z0-9_]*)_$", 1 },
};

/* The copy that `declare simd` makes. */
static struct pattern vector_variant = { .hint = "_ZGV", "^_ZGV[a-z][NM][^_]+_(.+)", 1 };

/* What GCC and LLVM append to the copies and pieces that they make of a function. */
static const char *const suffixes[] = {
	"cold",      "constprop",   "isra",    "part",   "localalias",
	"lto_priv",  "clone",       "llvm",    "__uniq", "resolver",
	"simdclone", "specialized", "argprom", "__part", "default",
};

static const char *const program_symbols[] = { "MAIN__", "MAIN_", "MAIN", "_QQmain" };

static bool matches(struct pattern *pattern, const char *text, regmatch_t groups[GROUPS_MAX])
{
	if (!strstr(text, pattern->hint))
		return false;
	if (!pattern->compiled) {
		pattern->compiled = mem_zeroed(1, sizeof(*pattern->compiled));
		if (regcomp(pattern->compiled, pattern->text, REG_EXTENDED))
			abort();
	}
	return !regexec(pattern->compiled, text, GROUPS_MAX, groups, 0);
}

static const char *intern_group(struct pool *pool, const char *text, const regmatch_t *groups,
                                int group)
{
	if (!group || groups[group].rm_so < 0)
		return "";
	return intern_part(pool, text + groups[group].rm_so,
	                   groups[group].rm_eo - groups[group].rm_so);
}

static const struct pattern *find_body(const char *symbol, regmatch_t groups[GROUPS_MAX])
{
	for (size_t i = 0; i < COUNT_OF(bodies); i++)
		if (matches(&bodies[i], symbol, groups))
			return &bodies[i];
	return NULL;
}

bool name_is_outlined(const char *name)
{
	regmatch_t groups[GROUPS_MAX];

	return find_body(name, groups);
}

static bool starts_suffix(const char *text)
{
	size_t length = strcspn(text, ".");

	if (starts_with(text, "avx") || starts_with(text, "sse") || starts_with(text, "arch_"))
		return true; /* target_clones */
	for (size_t i = 0; i < COUNT_OF(suffixes); i++)
		if (strlen(suffixes[i]) == length && !strncmp(text, suffixes[i], length))
			return true;
	return false;
}

/* The symbol less what the optimiser appended, such as ".isra.0.cold". The caller frees it. */
static char *name_without_suffixes(const char *symbol)
{
	size_t length = 0;

	while (symbol[length] && symbol[length] != '@' &&
	       !(symbol[length] == '.' && starts_suffix(symbol + length + 1)))
		length++;
	return mem_strndup(symbol, length);
}

static bool decode_fortran(struct pool *pool, const char *symbol, struct source_name *out)
{
	regmatch_t groups[GROUPS_MAX];

	for (size_t i = 0; i < COUNT_OF(program_symbols); i++)
		if (!strcmp(symbol, program_symbols[i])) {
			/* GCC may inline the program into main, and leave only its bodies. */
			out->name = out->symbol = pool_intern(pool, "main");
			return true;
		}
	for (size_t i = 0; i < COUNT_OF(fortran_symbols); i++) {
		struct pattern *pattern = &fortran_symbols[i];

		if (matches(pattern, symbol, groups)) {
			out->name = intern_group(pool, symbol, groups, pattern->name);
			out->scope = intern_group(pool, symbol, groups, pattern->scope);
			return true;
		}
	}
	return false;
}

/* The shared body of a module procedure with entries is named like the procedure itself. */
static void drop_entry_mark(char *symbol)
{
	char *mark = strstr(symbol, "_MOD_master.");
	char *name = mark ? strchr(mark + strlen("_MOD_master."), '.') : NULL;

	if (name)
		memmove(mark + strlen("_MOD_"), name + 1, strlen(name + 1) + 1);
}

struct source_name name_decode_plain(struct pool *pool, const char *symbol)
{
	char *base = name_without_suffixes(symbol);
	struct source_name out = { .scope = "" };

	drop_entry_mark(base);
	out.name = out.symbol = out.owner_symbol = pool_intern(pool, base);
	base[strcspn(base, ".")] = '\0';
	cxx_decode(pool, base, &out);
	free(base);
	return out;
}

struct source_name name_decode(struct pool *pool, const char *symbol)
{
	regmatch_t groups[GROUPS_MAX];
	const struct pattern *body;
	struct source_name out;
	bool outlined = strstr(symbol, "_MOD_master.");

	for (; (body = find_body(symbol, groups)); outlined = true)
		symbol = intern_group(pool, symbol, groups, body->name);
	if (matches(&vector_variant, symbol, groups))
		symbol = intern_group(pool, symbol, groups, vector_variant.name);
	out = name_decode_plain(pool, symbol);
	out.outlined = outlined;
	if (out.language != LANGUAGE_CXX && decode_fortran(pool, out.symbol, &out))
		out.language = LANGUAGE_FORTRAN;
	/* GCC numbers nested routines: "inner.0". The number stays in the symbol. */
	if (out.language != LANGUAGE_CXX && *out.name != '.')
		out.name = intern_part(pool, out.name, strcspn(out.name, "."));
	return out;
}

const char *name_qualified(struct pool *pool, const char *scope, const char *name)
{
	return pool_format(pool, "%s%s%s", scope, *scope && *name ? "::" : "", name);
}

const char *name_lower_case(struct pool *pool, const char *name)
{
	char *text = mem_strdup(name);

	for (char *c = text; *c; c++)
		*c = tolower((unsigned char)*c);
	return intern_owned(pool, text);
}

/* "void f<int>(int) [clone .kd]", as other tools print a kernel, is "f<int>". */
static char *without_signature(const char *text)
{
	const char *end = strstr(text, " [clone ") ?: text + strlen(text), *open = end;

	text += starts_with(text, "void ") && end > text + strlen("void") ? strlen("void ") : 0;
	for (int depth = 0; open > text && (depth || (open == end && open[-1] == ')')); open--)
		depth += (open[-1] == ')') - (open[-1] == '(');
	return mem_strndup(text, (open > text ? open : end) - text);
}

/* Kernels of one routine must stay apart, so template arguments and GCC's counter are kept. */
const char *name_of_kernel(struct pool *pool, const char *symbol)
{
	const char *counter = strstr(symbol, "$_omp_fn$");
	char *owner = mem_strndup(symbol, counter ? (size_t)(counter - symbol) : strlen(symbol));
	char *text = cxx_demangle(owner), *whole;

	if (!text && counter) {
		struct source_name name;

		for (char *c = owner; (c = strchr(c, '$'));)
			*c = '.';
		name = name_decode(pool, owner);
		text = mem_strdup(name_qualified(pool, name.scope, name.name));
	}
	text = text ?: without_signature(owner);
	whole = mem_format("%s%s", text, counter ? counter : "");
	free(text);
	free(owner);
	return intern_owned(pool, whole);
}
