#!/usr/bin/env bats
# Calls and directives have the line on which they start, or none. The truth is in the sources.
load common
load mpi

ROWS=$PROGRAMS/rows

# waits: "line calls" for each place that called MPI_Barrier in ./app.
waits() {
	mpi_profile openmpi 1 ./app
	accreport mpi --format json trace |
		jq -r '.sites[] | select(.call == "MPI_Barrier") | "\(.line) \(.calls)"' | sort -n
}

@test "MPI calls to which gfortran gives a line of the construct around them have their own" {
	for level in -O0 -O2; do
		mpi_compile openmpi app rows/waits.f90 $level
		diff <(grep -n '! times' "$ROWS/waits.f90" | sed -E 's/:.* / /') <(waits)
	done
}

@test "without the source as it was compiled, no call has the first or last line of its routine" {
	need_mpi openmpi
	cp "$ROWS/waits.f90" .
	mpif90.openmpi -O2 -g waits.f90 -o app
	grep -nE '^ *(end )?subroutine' waits.f90 | cut -d: -f1 >edges
	sed -i '1i ! Each line moves down by one.' waits.f90
	waits | cut -d' ' -f1 >found
	grep -qx null found
	run -1 grep -xFf edges found
}

# bats test_tags=arm
@test "a continued directive has its first line, in free form, fixed form and C" {
	for source in continued.f90 continued.f continued.c; do
		compiler=gfortran
		[[ $source != *.c ]] || compiler=gcc
		COMPILER=$compiler compile app "rows/$source" -fopenacc -foffload=disable
		accrecord -q -f -o trace ./app
		diff <(grep -nE 'acc (data|parallel|update|enter)' "$ROWS/$source" | cut -d: -f1) \
			<(accreport regions --format json trace | jq '.regions[].line' | sort -nu)
	done
}

@test "a binary dated 1970, as a store leaves it, still has its lines put right" {
	mpi_compile openmpi app rows/waits.f90
	touch -d @1 app
	diff <(grep -n '! times' "$ROWS/waits.f90" | sed -E 's/:.* / /') <(waits)
}

# bats test_tags=arm
@test "a call by a generic name, or behind OpenMP's sentinel, has its own line" {
	for flags in -O0 '-O2 -fno-inline' -O2; do
		# shellcheck disable=SC2086 # several flags
		compile app rows/other_names.f90 -fopenmp -foffload=disable $flags
		accrecord -q -f -o trace ./app
		diff <(grep -n '! here' "$ROWS/other_names.f90" | cut -d: -f1) <(
			for name in drive generic_only; do
				accreport source $name --format json trace | jq '.lines[] | select(.callees_s > 0.05).line'
			done
		)
	done
}
