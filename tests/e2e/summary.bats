#!/usr/bin/env bats
# --summary gives the same figures as a full trace, in a spool that does not grow.

load common
load truth
load gpu
load mpi

# exact_figures: what must not differ between two runs of one program.
exact_figures() {
	jq -ce '[.routines[] | {name, regions, kernels, bytes_to_device, bytes_to_host, messages_sent,
		messages_received, bytes_sent, bytes_received, collectives, collective_bytes} |
		select([.[] | numbers] | add > 0)] | sort_by(.name) | select(length > 0)' flat.json
}

@test "times agree with the program's own clock" {
	compile blocking sampling/blocking.c
	for buffered in "" 1; do
		[ -z "$buffered" ] || export ACCPROF_BUFFERED=1
		profile --summary ./blocking poll 0.4 0.7
		near "$(routine a wall_s)" "$(own_wall a)" 5
		slept a 0.7
		near "$(routine b wall_s)" "$(own_wall b)" 5 0.02
		near "$(jq .run.elapsed_s flat.json)" "$(jq .run.thread_s flat.json)" 1
		every_second_counts
	done
	otf2-print --silent -Werror run.accprof/traces.otf2
	run -1 accconvert --to chrome run.accprof
	[[ $output == *"--summary"* ]]
}

@test "a million regions are counted in a few pages" {
	compile regions faults/regions.c -fopenacc -foffload=disable
	profile --summary --keep-spool ./regions 500000 2
	[ "$(routine tiny regions)" = 1000000 ]
	every_second_counts
	cat run.accprof/spool.kept/*.spool >spools
	(($(wc -c <spools) < 1000000))
}

@test "a killed run keeps its totals" {
	compile ending faults/ending.c
	unharmed --summary -- ./ending kill
	near "$(routine work cpu_s)" "$(own_cpu work)" 5 0.01
}

@test "kernels and bytes are those of a full trace" {
	stand_in_gpu
	built_once gpu_compile acc_data.f90
	gpu_profile ./app
	exact_figures >full.txt
	gpu_profile --summary ./app
	expectations_hold
	exact_figures | diff full.txt -
	every_second_counts
}

@test "messages and bytes are those of a full trace" {
	mpi_compile openmpi families mpi_families.c
	mpi_profile openmpi 2 ./families
	exact_figures >full.txt
	mpi_profile openmpi 2 --summary ./families
	exact_figures | diff full.txt -
	every_second_counts
}
