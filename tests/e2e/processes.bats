#!/usr/bin/env bats
# Whatever did the work is in the trace or named as missing, and the verdict on the run is true.
# shellcheck disable=SC2016 # scripts for sh -c

load common
load mpi

setup_file() {
	compile "$BATS_FILE_TMPDIR/workers" processes/workers.c -lutil
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR/workers" .
}

report() {
	accreport flat --format json trace >flat.json
}

record() {
	accrecord -q -f -o trace "$@" </dev/null
	report
}

worked() {
	near "$(routine work cpu_s)" 0.3 20
}

is_clean() {
	holds '.run | .complete and (any(.warnings[]; test("n/a") | not) | not)'
}

is_missing() {
	holds ".run | (.complete | not) and any(.warnings[]; test(\"$1\"))"
}

@test "a program is kept whatever its name, named directly or by a script" {
	for name in flux flock ash mpirun make; do
		cp workers "$name"
		record "./$name" command
		worked
		holds ".run | .program == \"$name\" and .threads == 1"
		record bash -c "./$name command; uname"
		worked
		holds ".run | .program == \"$name\" and .threads == 1"
	done
}

@test "a build of many short steps is reported whole" {
	need make
	echo 'int f(int x) { return x * x; }' >unit.c
	printf 'steps: %s\n\t@:\n%%.o:\n\tgcc -O2 -c unit.c -o $@\n' "$(echo {1..40}.o)" >Makefile
	local elapsed user system
	unset MAKEFLAGS
	TIMEFORMAT='%R %U %S' record bash -c 'time make -s' 2>times.txt
	read -r elapsed user system <times.txt
	near "$(jq .run.elapsed_s flat.json)" "$elapsed" 10 0.05
	by_timing holds "([.routines[].cpu_s] | add) > 0.5 * ($user + $system)"
	by_timing holds ".run.thread_s < 1.5 * $elapsed"
	rm ./*.o
	record make -s
	holds '.run | .program == "make" and .complete and .threads >= 40'
}

@test "a script's own work is kept, and its waiting for the program is not counted" {
	record bash -c 'for ((i = 0; i < 200000; i++)); do :; done; ./workers; true'
	worked
	holds '.run.threads == 2'
	by_timing holds '[.routines[].blocked_s] | add < 0.1'
	record bash -c '(for ((i = 0; i < 200000; i++)); do :; done) & ./workers; wait'
	by_timing holds '[.routines[] | select(.name != "work").cpu_s] | add > 0.1'
}

@test "children of forkpty and popen are recorded" {
	record ./workers forkpty
	worked
	is_clean
	record ./workers popen ./workers
	worked
	is_clean
}

@test "a daemon is shown as running, and whole once it has ended" {
	accrecord -q -o trace ./workers daemon
	until [[ -e finished ]]; do sleep 0.05; done
	sleep 0.2
	report
	worked
	is_clean
}

@test "a child that cannot be recorded is named" {
	compile static processes/workers.c -static -lutil
	record sh -c './static; ./workers'
	is_missing "/static ran, but was not recorded: it is statically linked"
	record ./workers popen ./static
	is_missing "/static ran, but was not recorded"
	record ./workers clone
	is_missing "Child processes of workers used 0.[234] s"
	record ./workers cleared ./workers
	is_missing "Child processes of workers used 0.[234] s"
}

@test "threads that a raw clone made are named as missing" {
	record ./workers raw-thread
	is_missing "Threads of workers .* at least 0.[2345] s"
}

@test "threads of a plug-in that binds straight to libc are named as missing" {
	compile plugin processes/plugin.c -pthread
	compile plugin.so processes/plugin.c -pthread -shared -fPIC
	for how in deep apart; do
		record ./plugin $how
		is_missing "Threads of plugin .* at least 0.[2345] s"
	done
}

@test "a program that is started through the loader is recorded as itself" {
	run -0 accrecord -o trace "$(ldd ./workers | grep -o '/.*/ld-[^ ]*')" ./workers
	[[ $output != *static* ]]
	report
	worked
	is_clean
	holds '.run.program == "workers"'
}

@test "the workers of MPI_Comm_spawn are further ranks, in either launch order" {
	mpi_compile openmpi spawn processes/spawn.c
	export OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo
	for order in "mpirun.openmpi -np 1 accrecord -q -f -o trace" \
		"accrecord -q -f -o trace mpirun.openmpi -np 1" "accrecord -q -f -o trace"; do
		# shellcheck disable=SC2086 # several words
		timeout -k 5 120 $order ./spawn </dev/null
		# Without a launcher, nothing waits for the workers to exit.
		for _ in {1..50}; do
			report
			grep -q 'Still running' flat.json || break
			sleep 0.1
		done
		near "$(routine worker cpu_s)" 0.8 20
		holds '.run | .ranks == 5 and .threads == 5 and .complete'
		accreport mpi --format json trace >mpi.json
		holds '[.pairs[] | [.from, .to, .bytes]] | sort == [[1, 2, 8], [3, 4, 8]]' mpi.json
	done
}

@test "a launcher is left out wherever it is installed, and a program that starts one is kept" {
	mpi_compile mpich ring ring.c
	cp "$(realpath "$(command -v mpirun.mpich)")" start
	cp "$(command -v hydra_pmi_proxy)" .
	record ./start -np 2 ./ring
	holds '.run | .program == "ring" and .ranks == 2 and .threads == 2 and .complete'
	accreport info trace | grep 'left.out.*start'
	record ./workers drive './start -np 2 ./ring'
	worked
}

@test "an exit that bypasses the C library is no crash" {
	record ./workers raw-exit
	is_clean
	record sh -c './workers raw-exit; true'
	is_clean
	record ./workers popen 'exec ./workers raw-exit'
	is_clean
	ACCPROF_BUFFERED=1 record ./workers raw-exit
	holds '.run | .complete and any(.warnings[]; test("half a second is missing"))'
}

@test "a worker that the program ends is no crash, but one that crashes is" {
	record ./workers dismiss 15
	worked
	is_clean
	record ./workers dismiss 9
	is_clean
	ulimit -c 0
	record ./workers dismiss 11
	is_missing "Killed or crashed"
	record sh -c 'timeout 0.1 ./workers; true'
	is_missing "Killed or crashed.*workers"
}

@test "a monitor that a script ends is neither the program nor a crash" {
	cp workers monitor
	record bash -c './monitor popen "exec sleep 1" & ./workers; sleep 0.1; kill $!; sleep 1'
	holds '.run | .program == "workers" and .complete'
	record bash -c 'sleep 9 & read -rt 0.3 < <(exec sleep 0.4); kill $!; wait'
	is_clean
	record sh -c 'uname; timeout 0.1 ./workers; true'
	is_missing "Killed or crashed.*workers"
}

@test "Python's pools are complete, however they start their workers" {
	need python3
	cat >pool.py <<-'END'
		import multiprocessing, sys
		def squares(n): return sum(i * i for i in range(n))
		if __name__ == "__main__":
		    with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
		        pool.map(squares, [3000000] * 2)
	END
	for method in fork spawn forkserver; do
		record python3 pool.py "$method"
		holds '.run | .complete and .threads >= 3'
	done
}

@test "a run under strace is complete" {
	need strace
	strace -o /dev/null true || skip "tracing is not permitted here"
	record strace -o /dev/null true
	is_clean
	record strace -f -o /dev/null ./workers
	is_clean
	holds '.run.program == "workers"'
}

@test "a run that failed says so in every report" {
	run -1 accrecord -o trace ./workers work 1
	[[ $output == *"The run failed, with exit status 1"* ]]
	for view in flat advise; do
		accreport $view trace | grep "Warning: The run failed, with exit status 1"
	done
	report
	holds '.run | .complete and any(.warnings[]; test("exit status 1"))'
	record sh -c './workers work 1; true'
	holds 'any(.run.warnings[]; test("Failed with an exit status.*workers"))'
}

@test "a job's status is that of the rank that failed, not of one that the launcher then ended" {
	PMI_RANK=1 PMI_SIZE=2 run -3 accrecord -o trace ./workers work 3
	PMI_RANK=0 PMI_SIZE=2 run -143 accrecord -o trace sh -c 'kill $$'
	[[ $output == *"The run failed, with exit status 3"* ]]
}
