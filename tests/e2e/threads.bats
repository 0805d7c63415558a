#!/usr/bin/env bats
# Threads continue the path that forked them, and waiting is told from idling.

load common
load truth

# bats test_tags=arm
@test "a pthread's time lies under the routine that created it" {
	compile threads sampling/threads.c
	profile ./threads
	holds '.run.threads == 3'
	near "$(routine worker wall_s)" "$(own_wall worker)" 5
	near "$(routine spawn wall_s)" "$(own_wall spawn)" 5
	near "$(routine spawn inclusive_s)" "$(calculate "$(own_wall spawn) + $(own_wall worker)")" 5
	near "$(routine spawn elapsed_s)" "$(own_wall spawn)" 5
	every_second_counts
}

# samples_of LOCATION: fails if it has none.
samples_of() {
	otf2-print -L "$1" run.accprof/traces.otf2 | grep -c CALLING_CONTEXT_SAMPLE
}

@test "a large team's workers are sampled less often, and keep their shares" {
	local first worker
	compile shares sampling/shares.c
	ACCPROF_CORE_WEIGHT=16 profile ./shares 2
	near "$(routine major_part cpu_s)" "$(own_cpu major_part)" 8
	near "$(routine minor_part cpu_s)" "$(own_cpu minor_part)" 15
	every_second_counts
	first=$(samples_of 0)
	worker=$(samples_of $((1 << 32)))
	by_timing holds "$first > 2 * $worker"
	accreport info run.accprof | grep -E '^longest period +(12|16|20|24).0 ms'

	ACCPROF_CORE_WEIGHT=16 profile --rate 250 ./shares 2
	first=$(samples_of 0)
	worker=$(samples_of $((1 << 32)))
	by_timing holds "$first < 1.5 * $worker"
	accreport info run.accprof >info.txt
	run -1 grep 'longest period' info.txt
}

@test "in a large team, short-lived threads and rare naps keep their routines" {
	compile workers sampling/workers.c
	ACCPROF_CORE_WEIGHT=64 profile ./workers brief
	near "$(routine head cpu_s)" "$(own_cpu head)" 25
	ACCPROF_CORE_WEIGHT=64 profile ./workers napping
	near "$(routine nap blocked_s)" "$(own_wall nap)" 10 0.04
}

team_is_accounted_for() {
	profile ./team
	local uneven contended
	uneven=$(own_wall uneven) contended=$(own_wall contended)
	holds '.run.threads == 2'
	near "$(routine work wall_s)" "$(own_wall work)" 5
	near "$(routine uneven inclusive_s)" "$(calculate "2 * $uneven")" 5
	near "$(routine uneven omp_wait_s)" "$(calculate "2 * $uneven - $(own_wall work)")" 5 0.05
	# One thread waits for the lock, and then the other at the barrier.
	near "$(routine contended omp_wait_s)" "$(calculate "2 * $contended - $(own_wall nap)")" 5 0.04
	slept contended 0.8 nap
	near "$(jq .run.thread_s flat.json)" \
		"$(calculate "2 * $uneven + 2 * $contended + $(own_wall serial)")" 3 0.05
	every_second_counts
}

# bats test_tags=arm
@test "GCC's OpenMP: waits are omp_wait_s, and the idle pool is left out" {
	compile team sampling/team.c -fopenmp
	team_is_accounted_for
}

@test "GCC's OpenMP with spinning waits gives the same account" {
	compile team sampling/team.c -fopenmp
	OMP_WAIT_POLICY=active team_is_accounted_for
}

@test "LLVM's OpenMP gives the same account" {
	need clang
	COMPILER=clang compile team sampling/team.c -fopenmp
	# Spinning, libomp yields the core, and on a crowded machine then misses every tick.
	export KMP_BLOCKTIME=0
	team_is_accounted_for
}

@test "threads that follow one another share locations, and are all counted" {
	compile lives sampling/short_lives.c -fopenmp
	accrecord -q -o trace ./lives threads 400 500 >truth.txt
	[[ $(find trace/traces -type f | wc -l) -le $((2 * (1 + 4))) ]]
	otf2-print --silent -Werror trace/traces.otf2
	accreport flat --format json trace >flat.json
	holds '.run.threads == 401'
	within "$(jq '[.routines[].wall_s] | add' flat.json)" "$(jq .run.thread_s flat.json)" 0.1
	accreport info --format json trace >info.json
	holds '[.threads[].threads] | add == 401' info.json
	accreport overview --format json trace >overview.json
	by_timing holds '([.critical_path[] | select(.name == "main") | .critical_s] | add // 0) <
		([.critical_path[].critical_s] | add) / 2' overview.json
}
