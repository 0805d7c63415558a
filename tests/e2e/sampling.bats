#!/usr/bin/env bats
# Wall time per routine, against the programs' own clocks.

load common
load truth

# blocks_in HOW CPU_SECONDS SLEEP_SECONDS
blocks_in() {
	profile ./blocking "$@"
	near "$(routine a wall_s)" "$(own_wall a)" 5 0.01
	near "$(routine b wall_s)" "$(own_wall b)" 5 0.02
	near "$(routine a cpu_s)" "$(own_cpu a)" 5 0.01
	slept a "$3"
	near "$(routine b blocked_s)" 0 0 0.02
	near "$(routine main inclusive_s)" "$(calculate "$(own_wall a) + $(own_wall b)")" 2 0.01
	every_second_counts
}

# bats test_tags=arm
@test "a routine that computes 1 s and blocks 2 s has 3 s, and the next one has 1 s" {
	compile blocking sampling/blocking.c
	blocks_in select 1 2
	otf2-print --silent -Werror run.accprof/traces.otf2
}

# bats test_tags=arm
@test "every way of blocking is charged to the routine that waited" {
	compile blocking sampling/blocking.c
	for how in poll nanosleep read condition futex instruction; do
		echo "$how"
		blocks_in "$how" 0.2 0.6
	done
}

# bats test_tags=arm
@test "a caller with an automatic array keeps its own callers while it blocks" {
	compile blocking sampling/blocking.c -DAUTOMATIC_ARRAY
	for how in select poll nanosleep read condition futex instruction; do
		echo "$how"
		blocks_in "$how" 0.1 0.5
	done
}

# bats test_tags=arm
@test "code with frame pointers keeps its callers while it blocks" {
	compile blocking sampling/blocking.c -O0
	blocks_in nanosleep 0.1 0.5
	blocks_in instruction 0.1 0.5
}

# bats test_tags=arm
@test "Fortran's sleep is charged to its caller" {
	compile sleeper sampling/sleeper.f90 -fstack-arrays
	profile ./sleeper
	near "$(routine doze blocked_s)" "$(own_wall doze)" 5
	near "$(routine sleeper inclusive_s)" "$(own_wall doze)" 5
}

@test "waits shorter than the period still go to the routine that waited" {
	compile short_waits sampling/short_waits.c
	profile ./short_waits
	slept nap 1 nap 25
	near "$(routine work cpu_s)" "$(own_cpu work)" 25
	every_second_counts
}

# bats test_tags=arm
@test "no call returns early, even at the top rate" {
	compile uninterrupted sampling/uninterrupted.c
	run -0 accrecord -q --rate 10000 ./uninterrupted
	[ "$output" = "0 early" ]
}

@test "a thread that is given no core is preempted, not blocked" {
	need taskset
	compile threads sampling/threads.c
	profile taskset -c "$(awk '/Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" ./threads
	near "$(routine worker preempted_s)" "$(calculate "$(own_wall worker) - $(own_cpu worker)")" 5 0.02
	near "$(routine worker blocked_s)" 0 0 0.03
}

# bats test_tags=arm
@test "the results are the same with buffers in place of a mapped spool" {
	compile blocking sampling/blocking.c
	ACCPROF_BUFFERED=1 blocks_in poll 0.3 0.7
	holds .run.complete
}

# bats test_tags=arm
@test "the results are the same where glibc cannot find modules for us" {
	compile blocking sampling/blocking.c
	ACCPROF_OWN_MODULES=1 blocks_in poll 0.2 0.5
}

# bats test_tags=arm
@test "assembly without unwind information keeps its true callers" {
	compile bare sampling/bare.c
	profile ./bare
	near "$(routine kernel wall_s)" "$(own_wall caller)" 5 0.02
	near "$(routine caller inclusive_s)" "$(own_wall caller)" 5 0.02
	near "$(routine main inclusive_s)" "$(own_wall caller)" 5 0.02
	by_timing holds '[.routines[] | select(.name == "litter").inclusive_s] | (add // 0) < 0.02'
}

# bats test_tags=arm
@test "lazy binding is charged to the routine that made the call" {
	compile lazy sampling/lazy.c -Wl,-z,lazy
	profile env LD_BIND_NOT=1 ./lazy
	near "$(routine binds wall_s)" "$(own_wall binds)" 5 0.02
	near "$(routine main inclusive_s)" "$(own_wall binds)" 5 0.02
}
