#!/usr/bin/env bats
# The agent's memory is small, gives way to a limit, and is never locked.

load common
load truth

# takes_at_most KIB PROGRAM [ARG...]: recording adds no more to the figure that the program prints.
takes_at_most() {
	local plain
	plain=$("${@:2}")
	profile "${@:2}"
	echo "alone $plain KiB, recorded $(cat truth.txt) KiB"
	(($(cat truth.txt) <= plain + $1))
	holds '.run.complete and .run.lost_events == 0 and .run.warnings == []'
}

@test "recording takes at most 16 MiB of address space and 1 MiB a thread" {
	compile app faults/address_space.c
	for threads in 1 64; do
		takes_at_most $(((16 + threads) * 1024)) ./app $threads
		holds ".run.threads == $threads"
	done
}

@test "the agent's threads keep no copy of large threadprivate arrays" {
	compile app faults/address_space.c -DPRIVATE_BYTES=$((30 << 20))
	ulimit -Ss 65536 || skip "the hard limit on stacks is too low"
	takes_at_most $(((16 + 4) * 1024)) ./app 4
}

@test "a program with 64 threads and 20 MiB to spare under ulimit -v is recorded whole" {
	[[ ! $ASAN_OPTIONS$TSAN_OPTIONS ]] || skip "sanitizers cannot run under ulimit -v"
	compile app faults/address_space.c
	local limit=$(($(./app 64) + 20 * 1024))
	(ulimit -v $limit && accrecord -q -o run.accprof ./app 64)
	accreport flat --format json run.accprof >flat.json
	holds '.run | .complete and .lost_events == 0 and .threads == 64'
	near "$(routine work cpu_s)" "$(calculate '63 * 0.02')" 15
}

@test "mlockall locks the program's memory alone, within an ordinary user's limit" {
	local unprivileged=() limit
	((EUID)) || unprivileged=(setpriv --bounding-set=-ipc_lock --inh-caps=-ipc_lock)
	compile app faults/address_space.c
	limit=$(($(./app lock) + 512)) || skip "ulimit -l is too low for the program alone"
	ulimit -Sl $limit
	profile "${unprivileged[@]}" ./app lock
	holds '.run.complete and .run.lost_events == 0'
	near "$(routine lock cpu_s)" 0.5 10
	ulimit -Sl 1024
	run -1 accrecord -q -f -o run.accprof "${unprivileged[@]}" ./app lock
}
