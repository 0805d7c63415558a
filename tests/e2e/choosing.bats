#!/usr/bin/env bats
# Choosing what is recorded.

load common
load truth

only_during() {
	near "$(routine during wall_s)" "$1" 5 0.02
	near "$(jq .run.thread_s flat.json)" "$1" 5 0.02
	by_timing holds '[.routines[] | select(.name == "before" or .name == "after").wall_s] |
		(add // 0) < 0.01'
}

@test "accprof_start and accprof_stop from C" {
	compile phases sampling/phases.c -fno-ipa-icf
	profile --paused ./phases switch
	only_during "$(own_wall during)"
	./phases switch
}

@test "accprof_start and accprof_stop from Fortran" {
	gfortran -g -o phases "$BUILD/include/accprof.f90" "$PROGRAMS/sampling/phases.f90"
	profile --paused ./phases
	near "$(routine inside blocked_s)" 1 5
	near "$(jq .run.thread_s flat.json)" 1 5
}

@test "--delay and --duration cut a window out of the run" {
	compile phases sampling/phases.c -fno-ipa-icf
	profile --delay 0.75 --duration 0.3 ./phases
	only_during 0.3
}

# A tick writes up to three samples, and a crowded machine loses some ticks.
samples_for_ticks() {
	local samples
	samples=$(otf2-print run.accprof/traces.otf2 | grep -c ^CALLING_CONTEXT_SAMPLE)
	echo "$samples samples for $1 ticks"
	by_timing test $((samples > $1 / 2 && samples < 3 * $1)) = 1
}

@test "--rate changes the number of samples" {
	compile blocking sampling/blocking.c
	profile --rate 50 ./blocking poll 0.5 0
	samples_for_ticks 50
	near "$(routine b cpu_s)" "$(own_cpu b)" 10
	profile --rate 2000 ./blocking poll 0.5 0
	if jq -e '.run.warnings | any(test("perf events"))' flat.json; then
		skip "perf events are not allowed here"
	fi
	samples_for_ticks 2000
}
