#!/usr/bin/env bats
# Samples divide a program's time within their stated error, whatever its rhythm.

load common
load truth

# by SOURCE: has `profile` record with perf events, or with none.
by() {
	[[ -x no_perf ]] || compile no_perf faults/refuse.c
	accrecord() { command accrecord "$@"; }
	[[ $1 == perf ]] || accrecord() { ./no_perf accrecord "$@"; }
	echo "by $1"
}

# within_error NAME...: the CPU time of each is within three standard errors and a period.
within_error() {
	local name truth
	for name; do
		truth=$(own_cpu "$name")
		near "$(jq --arg name "$name" '[.routines[] | select(.name == $name).cpu_s] | add // 0' flat.json)" \
			"$truth" 0 "$(calculate "3 * sqrt($truth * 0.004) + 0.004")"
	done
}

# keeps_time HOW
keeps_time() {
	compile paced sampling/paced.c
	for source in perf watcher; do
		by $source
		profile ./paced "$1" 4000 1.2
		within_error first second
		near "$(jq '[.routines[] | select(.name == "rest").cpu_s] | add // 0' flat.json)" 0 0 0.06
	done
}

@test "a loop that watches the clock at the kernel's tick is divided as it ran" {
	keeps_time watch
}

@test "so is one that sleeps until the next step, and its sleep gets no work" {
	keeps_time sleep
}

@test "so is one that spends its time in system calls" {
	keeps_time read
	keeps_time cpu
}

# bats test_tags=arm
@test "page faults and system calls keep their time beside a perf event's samples" {
	compile system_time sampling/system_time.c
	profile ./system_time 200 1000
	within_error faults computes asks
}

@test "frequent calls, signal handlers and a longjmp leave the division as it is" {
	compile awkward sampling/awkward.c
	for source in perf watcher; do
		by $source
		for how in calls handler jump; do
			echo "$how"
			profile ./awkward $how
			near "$(routine first wall_s)" "$(own_cpu first)" 0 0.11
			near "$(routine second wall_s)" "$(own_cpu second)" 0 0.19
		done
	done
}

@test "samples between the ticks cut no call short, with perf events or without" {
	compile uninterrupted sampling/uninterrupted.c
	compile whole_calls sampling/whole_calls.c
	for source in perf watcher; do
		by $source
		[ "$(accrecord -q -f -o trace --rate 1000 ./uninterrupted)" = "0 early" ]
		[ "$(accrecord -q -f -o trace --rate 1000 ./whole_calls)" = "0 cut short" ]
	done
}

@test "generated programs have their known splits" {
	local seed names
	for seed in ${SEEDS:-0 1 2 3 4 5 6 7}; do
		python3 "$ROOT/tests/tools/gen_split.py" "$seed" >split.c
		echo "seed $seed: $(head -1 split.c)"
		gcc -O2 -g -pthread -o split split.c
		by "$( ((seed / 4 % 2)) && echo watcher || echo perf)"
		profile ./split
		mapfile -t names < <(cut -d' ' -f1 truth.txt)
		((${#names[@]} >= 2))
		within_error "${names[@]}"
	done
}

# short_lives ARGUMENT...
short_lives() {
	compile short_lives sampling/short_lives.c -fopenmp
	profile "$@"
	within_error first second
	near "$(calculate "$(routine first cpu_s) + $(routine second cpu_s)")" \
		"$(calculate "$(own_cpu first) + $(own_cpu second)")" 10 0.04
}

@test "threads that live for less than a period keep their routines, and their sleep" {
	short_lives ./short_lives naps 800 1500
	holds '.run.threads == 801'
	by_timing holds "$(routine nap wall_s) > 0.75 * $(own_wall nap)"
}

@test "they do at rates below and above the kernel's tick" {
	compile short_lives sampling/short_lives.c -fopenmp
	for rate in 100 1000; do
		profile --rate $rate ./short_lives threads 800 8000
		near "$(routine first cpu_s)" "$(own_cpu first)" 0 "$(calculate "3 * sqrt($(own_cpu first) * 0.01)")"
	done
}

@test "OpenMP workers that no sample finds are no helpers" {
	OMP_WAIT_POLICY=passive short_lives ./short_lives teams 800 1000
	holds '.run.threads == 802'
}

@test "short processes keep their routines, forked or started, and in a summary" {
	short_lives ./short_lives processes 400 3000
	# shellcheck disable=SC2016 # for the inner shell
	short_lives --summary sh -c 'for run in $(seq 300); do ./short_lives once 1 3000; done'
}

@test "callers are kept through 4,000 frames" {
	compile deep sampling/deep.c
	profile ./deep 4000
	near "$(routine main inclusive_s)" "$(own_wall ping)" 5 0.02
	holds 'all(.routines[]; .name != "[unknown callers]")'
}

@test "a routine has the clocked time of its regions on the host, and its samples besides" {
	compile sweeps sampling/sweeps.f90 -fopenacc -foffload=disable -fno-inline
	for options in "" --summary; do
		profile $options ./sweeps 400 50000
		holds '[.routines[] | select(.regions > 0)] | length == 4 and
			all(.region_s <= .wall_s and .region_s <= .elapsed_s)'
		by_timing holds '[.routines[] | select(.name | test("^(across|along|up)$"))] |
			all(.wall_s < .region_s + 0.02)'
		by_timing holds '.routines[] | select(.name == "mixed") | .wall_s > 2 * .region_s'
		every_second_counts
	done
	profile ./sweeps 400 50000
	accreport flat --from 0.05 --until 0.1 --format json run.accprof >flat.json
	holds 'all(.routines[]; .region_s <= .wall_s)'
}

@test "the overhead is estimated within a factor of 1.5, and gets no advice" {
	compile sweeps sampling/sweeps.f90 -fopenacc -foffload=disable -fno-inline
	plain=$(./sweeps 500000 8 | awk '{ print $3 }')
	profile ./sweeps 500000 8
	by_timing holds ".run.overhead_s / ($(own_cpu sweeps) - $plain) | . > 1 / 1.5 and . < 1.5"
	accreport flat --libraries --format json run.accprof >flat.json
	holds '.routines[0].name == "[recording]"'
	accreport advise --format json run.accprof >advice.json
	by_timing holds "[.findings[] | select(.kind == \"port-next\").cost_s] | (add // 0) < $plain" advice.json
}
