#!/usr/bin/env bats
# An MPI job in trouble ends as it would have, and ranks that start at once find one trace.

load common
load mpi

build() {
	need "mpicxx.$1" "mpirun.$1"
	COMPILER=mpicxx.$1 compile trouble faults/mpi_trouble.cpp
}

# job_unharmed HOW [LAUNCHER...]: the program's lines and the status equal a plain run's.
job_unharmed() {
	local how=$1 plain=0 recorded=0
	shift
	echo "$how $*"
	"$@" ./trouble "$how" >plain.txt || plain=$?
	"$@" accrecord -q -f -o trace ./trouble "$how" >recorded.txt || recorded=$?
	grep '^said' plain.txt
	diff <(grep -E '^(said|recovered)' plain.txt) <(grep -E '^(said|recovered)' recorded.txt)
	[ "$recorded" = "$plain" ]
	accreport flat --format json trace >flat.json
}

survives_trouble() {
	build "$1"
	for how in abort kill; do
		job_unharmed $how mpi_run "$1" 2
		holds '.run | .ranks == 2 and (.complete | not)'
		holds '[.routines[].collectives] | add == 20'
	done
	for how in nothing longjmp throw; do
		job_unharmed $how timeout -s KILL 60
		holds '.run | .ranks == 1 and .complete'
		holds "[.routines[].collectives] | add == if \"$how\" == \"nothing\" then 20 else 50 end"
	done
	by_timing holds '.routines[] | select(.name == "blunder") | .blocked_s > 0.25'
	job_unharmed fork timeout -s KILL 60
	holds '[.routines[].collectives] | add == 20'
}

@test "Open MPI: an abort, a dying rank, a start without mpirun, a handler that never returns" {
	survives_trouble openmpi
}

@test "MPICH: an abort, a dying rank, a start without mpirun, a handler that never returns" {
	survives_trouble mpich
}

@test "a run in the shell of srun --pty is no rank of that step" {
	need script
	export SLURM_JOB_ID=1 SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4 SLURM_PTY_PORT=1
	PMI_RANK=0 PMI_SIZE=4 script -qec 'accrecord -q -o trace true' /dev/null </dev/null
	[ -e trace/traces.otf2 ]
	accreport flat --format json trace >flat.json
	holds '.run | .ranks == 1 and .complete'
}
