#!/usr/bin/env bats
# Which processes make the trace, and finalising under faults.
load common
load mpi
load family

report() {
	accreport flat --format json trace >flat.json
}

processes() {
	otf2-print -G trace/traces.otf2 | grep -c '^LOCATION_GROUP .*Type: PROCESS'
}

# unfinalised COMMAND...: runs a command that records into kept/, and leaves its spools in trace/.
unfinalised() {
	"$@"
	mkdir trace
	mv kept/spool.kept trace/spool
}

# Prints the number of messages, and how many of them arrive before they were sent.
count_messages() {
	otf2-print trace/traces.otf2 | awk '
		function field(name) { match($0, name ": [0-9]+"); return substr($0, RSTART + length(name) + 2, RLENGTH - length(name) - 2) }
		$1 == "MPI_SEND" { sent[$2, field("Receiver"), field("Tag")] = $3 }
		$1 == "MPI_RECV" { received[field("Sender"), $2, field("Tag")] = $3 }
		END { for (m in received) { n++; early += received[m] < sent[m] } print n, early }'
}

@test "a system command alone gives a valid trace" {
	need otf2-print
	accrecord -q -o trace true
	otf2-print --silent -Werror trace/traces.otf2
	[[ $(ls trace) == $'traces\ntraces.def\ntraces.otf2' ]]
	report
	holds '.run | .program == "true" and .complete and .threads == 1'
}

@test "stacks follow the source, through tail calls and outlined bodies" {
	compile shapes call_shapes.f90 -fno-inline -fopenmp -fopenacc -foffload=disable
	OMP_NUM_THREADS=2 accrecord -q -o trace ./shapes
	accconvert --to folded trace -o - >stacks
	by_timing grep -q 'call_shapes;[a-z:]*relay;[a-z:]*spread_out [0-9]' stacks
	run ! grep -E 'spread_out.*spread_out|_start|main;' stacks
	report
	holds 'any(.routines[]; .name == "finish" and .region_s > 0) and .run.threads == 2'
}

@test "libgomp's constructor is no OpenMP wait" {
	compile loads loads_openmp.c
	# The constructor prints this list, and blocks once the pipe is full.
	OMP_DISPLAY_ENV=true OMP_NUM_THREADS=$(yes 1 | head -60000 | paste -sd,) \
		accrecord -q -o trace ./loads 2>&1 | {
		read -r
		sleep 0.3
		cat >/dev/null
	}
	report
	holds 'all(.routines[]; (.omp_wait_s // 0) == 0)'
	by_timing holds "$(routine main blocked_s) > 0.1"
}

@test "a wrapper script, its tools and the program's own commands stay out" {
	printf '#!/bin/sh\nuname >/dev/null\nsleep 0.2\nenv A=1 timeout 60 "$@"\n' >wrap.sh
	chmod +x wrap.sh
	accrecord -q -o trace ./wrap.sh ./family system
	report
	holds '.run | .program == "family" and .ranks == 1 and .threads == 1 and .complete'
	holds '.run.thread_s <= .run.elapsed_s * 1.01'
}

@test "a forked worker and a program started by exec are kept" {
	need otf2-print
	for mode in fork exec; do
		accrecord -q -f -o trace ./family "$mode"
		report
		near "$(routine lead cpu_s)" 0.11 40
		near "$(routine follow cpu_s)" 0.11 40
		holds '.run | .complete and .ranks == 1 and .threads == 2'
		[[ $(processes) == 2 ]]
	done
}

@test "a failure is complete, and a kill is not" {
	run -3 accrecord -q -o trace ./family fail
	report
	holds '.run.complete'
	run -137 accrecord -q -f -o trace ./family kill
	report
	holds '.run | (.complete | not) and any(.warnings[]; test("Killed or crashed.*family"))'
	near "$(routine lead cpu_s)" 0.11 40
}

@test "a running job can be reported, and is whole afterwards" {
	accrecord -q -o trace ./family wait 3>&- &
	until [[ -e waiting ]]; do sleep 0.05; done
	sleep 0.2
	report
	holds '.run | (.complete | not) and any(.warnings[]; test("Still running"))'
	by_timing holds "$(routine await_signal_file blocked_s) > 0"
	touch go
	wait $!
	report
	holds '.run.complete and any(.routines[]; .name == "follow")'
	[[ ! -e trace/spool ]]
}

@test "readers that finalise at once all get the trace" {
	unfinalised accrecord -q --keep-spool -o kept ./family fork
	accreport flat --format json kept | jq .routines >expected.json
	local readers=() i
	for i in 1 2 3 4; do
		accreport flat --format json trace >"$i.json" 3>&- &
		readers+=($!)
	done
	for i in 1 2 3 4; do
		wait "${readers[i - 1]}"
		jq .routines "$i.json" | cmp - expected.json
	done
	[[ ! -e trace/spool ]]
}

@test "finalising that is killed at any change to the folder can be run again" {
	need strace
	strace -o /dev/null true || skip "tracing is not permitted here"
	unfinalised accrecord -q --keep-spool -o kept ./family
	accreport flat --format json kept | jq .routines >expected.json
	mv trace original
	local call nth kills=0
	leaks_unchecked # that takes ptrace too
	for call in mkdir rename link unlink rmdir; do
		for nth in 1 2 3 4 5 6; do
			rm -rf trace
			cp -r original trace
			strace -o /dev/null -e "inject=/^$call:signal=KILL:when=$nth" \
				accrecord --finalise trace && break
			kills=$((kills + 1))
			report
			jq .routines flat.json | cmp - expected.json
			[[ ! -e trace/spool ]]
		done
	done
	((kills >= 10))
}

@test "a full disk while finalising loses nothing" {
	unfinalised accrecord -q --keep-spool -o kept ./family
	run bash -c 'ulimit -f 1; accrecord --finalise trace'
	[[ $status != 0 && ${#lines[@]} == 1 && $output == *"the recording is safe"* ]]
	[[ ! -e trace/traces.otf2 ]]
	report
	holds '.run.complete'
	near "$(routine lead cpu_s)" 0.11 40
}

@test "a read-only recording says what to do" {
	local user=()
	unfinalised accrecord -q --keep-spool -o kept ./family
	chmod -R a-w trace
	if ((EUID == 0)); then
		need setpriv
		user=(setpriv --bounding-set -dac_override)
		"${user[@]}" true || skip "root cannot drop its right to write here"
	fi
	run -1 "${user[@]}" accreport flat trace
	[[ ${#lines[@]} == 2 && ${lines[0]} == "accrecord: "*"read-only; copy it"* ]]
	[[ ${lines[1]} == "accreport: cannot finalise trace: "* ]]
}

@test "both launch orders give the ranks and nothing else" {
	need otf2-print
	printf '#!/bin/sh\nuname >/dev/null\n"$@"\n' >wrap.sh
	chmod +x wrap.sh
	for library in openmpi mpich; do
		mpi_compile "$library" ring ring.c
		mpi_profile "$library" 3 ./wrap.sh ./ring
		holds '.run | .program == "ring" and .ranks == 3 and .threads == 3 and .complete'
		[[ $(processes) == 3 && $(count_messages) == "120 0" ]]
		accrecord -q -f -o trace "mpirun.$library" -np 3 ./wrap.sh ./ring </dev/null
		[[ ! -e trace/spool ]]
		report
		holds '.run | .program == "ring" and .ranks == 3 and .threads == 3 and .complete'
		[[ $(processes) == 3 && $(count_messages) == "120 0" ]]
	done
}

@test "where the launcher tells no size, MPI's lets the last rank make the archive" {
	mpi_compile mpich ring ring.c
	cat >hide_size.sh <<-'END'
		exec env -u PMI_RANK -u PMI_SIZE PALS_RANKID="$PMI_RANK" \
			accrecord -q -o trace env PMI_RANK="$PMI_RANK" PMI_SIZE="$PMI_SIZE" ./ring
	END
	mpi_run mpich 2 sh hide_size.sh
	[[ -e trace/traces.otf2 && ! -e trace/spool ]]
	report
	holds '.run | .ranks == 2 and .complete'
}

@test "where nothing tells the size, the first report makes the archive, with the exit status" {
	run -0 env PALS_RANKID=0 accrecord -o trace ./family
	[[ $output == *"once all ranks have ended"* ]]
	run -3 env PALS_RANKID=1 accrecord -o trace ./family fail
	[[ ! $output && ! -e trace/traces.otf2 ]]
	report
	holds '.run | .ranks == 2 and .complete'
	accreport info trace | grep -i 'exit.status.* 3$'
}

@test "the daemon of a program started without mpirun is no rank" {
	mpi_compile openmpi ring ring.c
	timeout 120 accrecord -q -o trace ./ring </dev/null
	report
	holds '.run | .program == "ring" and .ranks == 1 and .threads == 1 and .complete'
	[[ ! -e trace/spool ]]
}

@test "when one rank dies, all are reported" {
	mpi_compile mpich ring ring.c
	run ! mpi_run mpich 3 accrecord -q -o trace ./ring 1
	report
	holds '.run | .ranks == 3 and (.complete | not) and any(.warnings[]; test("Killed.*rank 1"))'
	[[ $(routine main messages_sent) == 120 ]]
}

@test "with another host's clock, no message arrives before it was sent" {
	need otf2-print
	mpi_compile openmpi ring ring.c
	unfinalised mpi_run openmpi 3 accrecord -q --keep-spool -o kept ./ring
	skew-spool 1 250000000 0.002 trace/spool/*.spool
	accreport info trace >info.txt
	grep -i 'residual' info.txt
	otf2-print --silent -Werror trace/traces.otf2
	[[ $(count_messages) == "120 0" ]]
}
