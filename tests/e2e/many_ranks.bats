#!/usr/bin/env bats
# How ranks choose their folder, what each reads of it, and how hosts' parts are gathered.
# shellcheck disable=SC2016 # scripts for sh -c
load common
load mpi

# as_rank JOB RANK RANKS COMMAND...: with a launcher's variables.
as_rank() {
	PMI_JOBID=$1 PMI_RANK=$2 PMI_SIZE=$3 "${@:4}"
}

# at_once JOB RANKS COMMAND...
at_once() {
	local rank pids=()
	for ((rank = 0; rank < $2; rank++)); do
		as_rank "$1" $rank "$2" "${@:3}" 3>&- &
		pids+=($!)
	done
	for rank in "${pids[@]}"; do
		wait "$rank"
	done
}

# is_whole TRACE PROGRAM RANKS
is_whole() {
	accreport flat --format json "$1" >flat.json
	holds ".run | .program == \"$2\" and .ranks == $3 and .complete"
	[[ $(ls -A "$1") == $'traces\ntraces.def\ntraces.otf2' ]]
}

@test "ranks that start at once make or replace one trace" {
	for job in {1..4}; do
		at_once "$job" 8 accrecord -q -f -o trace true
		is_whole trace true 8
	done
}

@test "jobs that start at once get a default name each, and leave nothing else" {
	mkdir runs
	cd runs
	for job in 1 2 3; do
		at_once $job 4 accrecord -q true &
		jobs+=($!)
	done
	for job in "${jobs[@]}"; do
		wait "$job"
	done
	[[ $(LC_ALL=C ls -A) == $'true.2.accprof\ntrue.3.accprof\ntrue.accprof' ]]
	for trace in ./*.accprof; do
		is_whole "$trace" true 4
	done
}

@test "a rank that is ahead of the others may start the job's next run" {
	as_rank 1 0 2 accrecord -q true
	as_rank 1 0 2 accrecord -q uname
	as_rank 1 1 2 accrecord -q true
	as_rank 1 1 2 accrecord -q uname
	is_whole true.accprof true 2
	is_whole uname.accprof uname 2
	for rank in 0 1; do
		for program in true true true true uname; do
			as_rank 2 $rank 2 accrecord -q -f -o trace $program
		done
	done
	is_whole trace uname 2
}

@test "-f moves only the earlier anchor until the end, and never mixes a killed run in" {
	accrecord -q -o trace uname
	as_rank 1 2 3 accrecord -q -f -o trace uname
	at_once 2 2 accrecord -q -f -o trace test -e trace/traces.def -a ! -e trace/traces.otf2 -a ! -e trace/traces.replaced
	is_whole trace test 2
	run accrecord -q -o killed sh -c 'kill -KILL $PPID'
	at_once 3 2 accrecord -q -f -o killed true
	is_whole killed true 2
}

@test "-f puts an unfinished trace back if the ranks cannot start" {
	as_rank 1 0 2 accrecord -q -o trace uname
	run -127 as_rank 2 0 1 accrecord -f -o trace env ./missing
	as_rank 1 1 2 accrecord -q -o trace uname
	is_whole trace uname 2
}

@test "a rank reads as many directory entries in a large job as in a small one" {
	need strace
	strace -o /dev/null true || skip "tracing is not permitted here"
	leaks_unchecked
	for ranks in 4 40; do
		for ((rank = 2; rank < ranks; rank++)); do
			as_rank $ranks $rank $ranks accrecord -q -o $ranks true
		done
		as_rank $ranks 1 $ranks strace -f -e trace=getdents64 -o calls accrecord -q -o $ranks true
		entries+=("$(awk '$6 == "entries" { sum += $5 } END { print sum }' calls)")
	done
	((entries[0] > 0 && entries[1] == entries[0]))
}

@test "a rank of Open MPI has two files, and its helper threads are still listed" {
	mpi_compile openmpi ring ring.c
	mpi_profile openmpi 3 ./ring
	[[ $(find trace/traces -type f | wc -l) == 6 ]]
	otf2-print --silent -Werror trace/traces.otf2
	accreport info --format json trace >info.json
	holds '.run.elapsed_s as $elapsed | [.threads[] | select(.helper)] |
		(map(.rank) | unique) == [0, 1, 2] and all(.wall_s > 0.2 and .last_s <= $elapsed)' info.json
	accconvert --to otf2 --form keep --ranks 0-2 -o cut trace
	accreport info --format json cut | jq '[.threads[].wall_s]' | cmp - <(jq '[.threads[].wall_s]' info.json)
}

@test "two runs of one launcher, which names no job, have a world each" {
	mpi_compile mpich ring ring.c
	accrecord -q -o trace sh -c 'mpirun.mpich -np 2 ./ring && mpirun.mpich -np 2 ./ring' </dev/null
	[[ $(otf2-print -G trace/traces.otf2 | grep -c '^COMM .*MPI_COMM_WORLD') == 2 ]]
}

@test "a launcher that leaves no rank makes the trace incomplete, unless it only gave its version" {
	cp /bin/true srun
	run -0 accrecord -o trace ./srun -n 4 ./app
	[[ $output == *"(incomplete)"*"--gather $PWD/trace"* ]]
	run -0 accrecord -o version ./srun --version
	[[ $output != *incomplete* ]]
	cp /bin/false srun
	run -1 accrecord -o failed ./srun -p nosuch ./app
	[[ $output != *gather* ]]
}

@test "--gather joins the folders of one job, and refuses another's" {
	export SLURM_STEP_NUM_NODES=2
	mkdir a b
	as_rank 1 1 2 accrecord -q -o b/trace true 3>&- &
	run -0 as_rank 1 0 2 accrecord -o a/trace true
	wait $!
	[[ $output != *recorded* ]]
	as_rank 2 0 1 accrecord -q -o other true
	run -125 accrecord --gather -o all a/trace other
	[[ $output == *"other is from another run"* ]]
	run -125 accrecord --gather -o b/trace b/trace
	[[ $output == *"into itself"* ]]
	run -0 accrecord --gather -o all a/trace b/trace/
	is_whole all true 2
	is_whole other true 1
	[[ ! -e a/trace && ! -e b/trace ]]
	run -125 accrecord --gather -o again a/trace
	[[ $output == *"no recording in a/trace"* ]]
}

@test "--gather moves a finished trace, and replaces one only with -f" {
	mkdir own
	accrecord -q -o own/trace uname
	accrecord -q -o trace true
	run -125 accrecord --gather own/trace
	is_whole trace true 1
	accrecord --gather -f own/trace
	is_whole trace uname 1
	[[ ! -e own/trace ]]
}

@test "--gather leaves no run behind that -f has replaced" {
	as_rank 1 0 2 accrecord -q -o own true
	as_rank 2 0 2 accrecord -q -f -o own uname
	accrecord --gather -o all own
	[[ ! -e own ]]
}

@test "ranks that recorded nothing leave no folder" {
	compile static sampling/signal_counter.c -static
	run -0 at_once 1 2 accrecord ./static self
	[[ $output == *"statically linked"* && $(ls -A) != *accprof* ]]
}
