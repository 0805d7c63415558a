#!/usr/bin/env bats
# Ranks and threads are compared only with those of the same program that ran at the same time.
load common
load mpi

components() {
	for name in atm ocn; do
		mpi_compile openmpi $name component.c -DWITH_MPI -DSTEP=${name}_step -fno-ipa-icf
	done
}

# coupled ATM_ARGUMENTS OCN_ARGUMENTS: two ranks of each.
coupled() {
	components
	# shellcheck disable=SC2086 # several arguments
	mpi_run openmpi 2 accrecord -q -o trace ./atm $1 : -np 2 accrecord -q -o trace ./ocn $2
	accreport flat --format json trace >flat.json
	accreport advise --format json trace >advice.json
}

@test "coupled programs in balance have no imbalance, also in a routine that both have" {
	coupled '600 200' '200 600'
	for name in atm_step ocn_step couple; do
		near "$(routine $name imbalance)" 0 0 0.1
	done
	near "$(routine atm_step min_s)" 0.6 10
	near "$(routine atm_step mean_s)" 0.6 10
	near "$(routine couple mean_s)" 0.4 10
	by_timing holds '[.findings[] | select(.kind == "imbalance")] == []' advice.json
	holds '[.programs[] | [.program, .rank_list, .ranks, .runs]] | sort == [["atm", "0-1", 2, 1], ["ocn", "2-3", 2, 1]]'
	holds '([.programs[].wall_s] | add) - .run.thread_s | fabs < 1e-6'

	accreport flat --per program --filter '^couple$' --format json trace >apart.json
	near "$(jq '.routines[] | select(.program == "atm").max_s' apart.json)" 0.2 15
	near "$(jq '.routines[] | select(.program == "ocn").wall_s' apart.json)" 1.2 10
	for view in flat info mpi; do
		accreport $view trace | grep -E '^ocn +2-3 '
	done
	accreport html -o page.html trace
	data_of page.html
	# shellcheck disable=SC2016 # jq's variable
	holds '(.routines.columns.label | index("ocn_step")) as $row
		| .programs[.loads.routines["\($row)"][2][]].ranks == [2, 3]' data.json
	leaks_unchecked # Open MPI has its own
	mpi_run openmpi 3 accreport flat --mpi --format json trace | cmp - flat.json
}

@test "a rank that never ran a routine of its own program is imbalance" {
	coupled 800,0 800
	within "$(routine atm_step imbalance)" 0.5 1
	[[ $(routine atm_step min_s) == 0 ]]
	near "$(routine atm_step mean_s)" 0.4 10
}

@test "advice tells uneven programs from uneven ranks" {
	coupled 100 1100
	by_timing holds '[.findings[] | select(.kind == "imbalance") | .routine, (.text | contains("Give ocn more"))]
		== ["ocn_step", true]' advice.json
}

@test "the runs of a script add up, and are not averaged" {
	compile app component.c -fno-ipa-icf
	accrecord -q -o trace sh -c './app 200; ./app 600'
	accreport flat --format json trace >flat.json
	[[ $(routine step imbalance) == null ]]
	near "$(routine step mean_s)" 0.8 10
	near "$(routine step elapsed_s)" 0.8 10
	holds '[.programs[] | select(.program == "app") | .ranks, .runs] == [1, 2]'
	accreport advise trace | tr -s '\n ' ' ' | grep -E 'in step: [78][0-9][0-9] ms'
	run -1 grep 'Rank Min' <(accreport flat trace)

	accrecord -q -o both sh -c './app 200 & ./app 600; wait'
	accreport flat --format json both >flat.json
	near "$(routine step imbalance)" 0.333 20
	near "$(routine step elapsed_s)" 0.6 10
}

@test "two programs of one name are told apart by their folders" {
	mkdir atm ocn
	compile atm/model component.c -fno-ipa-icf
	cp atm/model ocn
	accrecord -q -o trace sh -c 'atm/model 200 & ocn/model 600; wait'
	accreport flat --format json trace >flat.json
	[[ $(routine step imbalance) == null ]]
	holds '[.programs[].program | select(endswith("model"))] == ["ocn/model", "atm/model"]'
}

@test "two mpirun steps of different sizes are each compared within themselves" {
	components
	accrecord -q -o trace sh -c 'mpirun.openmpi -np 3 ./atm 300; mpirun.openmpi -np 2 ./atm 500' </dev/null
	accreport flat --format json trace >flat.json
	near "$(routine atm_step imbalance)" 0 0 0.1
	near "$(routine atm_step mean_s)" 0.8 10
	near "$(routine atm_step elapsed_s)" 0.8 10
	accreport flat --per rank --filter atm_step --format json trace >flat.json
	by_timing holds '[.routines[] | [.rank, (.wall_s * 10 | round)]] == [[0, 8], [1, 8], [2, 3]]'
}

@test "threads that follow one another count as one" {
	write_trace relay 1 recording <<<'thread 0; 0 on; 900 sample main/work 900
		thread 0; 300 sample work 300; thread 0; 600 sample work 300; thread 0; 750 sample work 150'
	accreport flat --format json relay >flat.json
	within "$(routine work imbalance)" 0.08333 0.1

	compile app team_sizes.c -fopenmp
	accrecord -q -o trace ./app
	accreport flat --format json trace >flat.json
	holds '.run.threads > 4'
	near "$(routine spin imbalance)" 0 0 0.25
}

@test "a thread's time outside its routine does not make it a peer of its creator" {
	compile app rows/parting.c -O2 -pthread
	accrecord -q -o trace ./app
	accreport flat --format json trace >flat.json
	[[ $(routine main imbalance) == null ]]
	holds '(.routines[] | select(.name == "main").wall_s) <= .run.elapsed_s * 1.01'
}
