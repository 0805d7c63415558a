/* jit-compilation: the driver compiled the program's PTX for the device. */
#include <string.h>

#include "report/analysis/advice/advisor.h"

enum {
	LEAST_PERCENT = 5, /* of the run */
	/* A first run of any program of GCC's compiles its libraries, which is not worth a word. */
	LEAST_CACHED_TIME = 1000000000,
};

static uint64_t time_of_fact(const struct profile *profile, const char *key)
{
	const char *fact = profile_fact(profile, key);
	double seconds = fact ? strtod(fact, NULL) : 0;

	return seconds > 0 && seconds < UINT32_MAX ? seconds * 1e9 : 0;
}

/* The routine whose call spent the longest in [GPU start-up], or TRACE_NONE. */
static uint32_t starting_routine(const struct profile *profile)
{
	const struct call *longest = NULL;

	vec_each (call, &profile->calls)
		if (measured_or_0(call->own.of[FIGURE_STARTUP]) >
		    (longest ? longest->own.of[FIGURE_STARTUP] : 0))
			longest = call;
	if (!longest)
		return TRACE_NONE;
	return (longest->parent == TRACE_NONE ? longest : &profile->calls.items[longest->parent])
	        ->routine;
}

static const char *cure_for_cache(struct advisor *advisor, bool is_cached)
{
	const char *setting = profile_fact(advisor->profile, "jit_setting");
	const char *folder = profile_fact(advisor->profile, "jit_cache");

	if (is_cached)
		return phrase(
			advisor,
			"The result is now in CUDA's cache%s%s, so the next run of this build "
			"is spared that. If jobs start without that folder, as in a container "
			"or on another node, set CUDA_CACHE_PATH to one that lasts.",
			folder ? " in " : "", folder ?: "");
	if (setting && !strcmp(setting, "CUDA_CACHE_DISABLE"))
		return "Unset CUDA_CACHE_DISABLE, so that only a build's first run compiles.";
	if (setting && !strcmp(setting, "CUDA_CACHE_MAXSIZE"))
		return "CUDA's cache did not keep the result, so every run compiles. Raise "
		       "CUDA_CACHE_MAXSIZE, which is in bytes, or unset it.";
	return "CUDA's cache did not keep the result, so every run compiles. Set CUDA_CACHE_PATH "
	       "to a folder that lasts and can be written.";
}

static const char *cure_for_build(const struct advisor *advisor)
{
	static const char *const cures[] = {
		[OFFLOADER_CUDA] =
			"Or build for this GPU's architecture, as with nvcc -arch=native.",
		[OFFLOADER_GCC] = "No option of GCC's avoids it: its programs hold only PTX.",
		[OFFLOADER_OPENMP] = "Or build for this GPU's architecture, as with clang "
				     "--offload-arch=native.",
		[OFFLOADER_OPENACC] = "Or build for this GPU's architecture, as with NVHPC's "
				      "-gpu=ccnative.",
	};
	enum offloader offloader = OFFLOADER_CUDA;

	vec_each (operation, &advisor->operations.all)
		if (operation->kernels && offloader == OFFLOADER_CUDA)
			offloader = operation_offloader(&advisor->operations, operation);
	return cures[offloader];
}

/* The facts are those of one process, and of its whole life: a cut of the run may hold less. */
void find_jit_compilation(struct advisor *advisor)
{
	const struct profile *profile = advisor->profile;
	uint64_t startup = per_rank(advisor, measured_or_0(profile->total.of[FIGURE_STARTUP]));
	uint64_t compiling = time_of_fact(profile, "jit_s"), cost = MIN(compiling, startup);
	bool is_cached = time_of_fact(profile, "jit_cached_s") > compiling / 2;
	uint32_t routine = starting_routine(profile);
	struct finding finding;

	if (routine == TRACE_NONE || cost < advisor->run_time / 100 * LEAST_PERCENT ||
	    cost < (is_cached ? LEAST_CACHED_TIME : advisor->floor))
		return;
	finding = finding_at(FINDING_JIT_COMPILATION, routine,
	                     advisor_routine(advisor, routine)->file, 0);
	finding.cost = cost;
	finding.evidence = phrase(advisor,
	                          "Of %s in [GPU start-up], the driver spent %s on compiling the "
	                          "program's device code for this GPU.",
	                          phrase_time(advisor, startup), phrase_time(advisor, cost));
	finding.change = phrase(advisor, "%s %s", cure_for_cache(advisor, is_cached),
	                        cure_for_build(advisor));
	advisor_add(advisor, &finding);
}
