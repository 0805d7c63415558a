#!/usr/bin/env bats
# The critical path and the efficiencies, on programs that time themselves and on exact traces.
load common
load mpi
load truth
load overview

# run_mpi LIBRARY RANKS PATTERN
run_mpi() {
	mpi_compile "$1" app critical_mpi.c
	mpi_run "$1" "$2" accrecord -q -f -o trace ./app "$3" >truth.txt
	overview trace
}

# scripted RANKS: the script is on stdin, in milliseconds.
scripted() {
	write_trace trace "$1" recording
	overview trace
}

@test "ranks that are late in turn: only the late work is on the path" {
	run_mpi openmpi 4 in-turn
	path_is_as_timed late
	near "$(critical early)" 0 0 0.02
	holds '.main_loop | .steps == 8 and .routine == "in_turn" and .in_source' overview.json
	near "$(jq .main_loop.step_s overview.json)" "$(calculate "$(own_wall late) / 8")" 5
	local most mean loop share=.main_loop.efficiency
	most=$(awk '$1 == "useful" { print $2 }' truth.txt | sort -g | tail -1)
	mean=$(calculate "$(own_wall useful) / 4")
	loop=$(own_wall late)
	near "$(jq $share.load_balance overview.json)" "$(calculate "$mean / $most")" 0 0.02
	near "$(jq $share.communication overview.json)" "$(calculate "$most / $loop")" 0 0.02
	near "$(jq $share.parallel overview.json)" "$(calculate "$mean / $loop")" 0 0.02
}

@test "a pipeline: its slow stage, with the filling and the draining" {
	for library in openmpi mpich; do
		run_mpi $library 3 pipeline
		path_is_as_timed first_stage slow_stage last_stage
	done
}

@test "a large send or broadcast waits for its receiver, and a polling receive for its sender" {
	for pattern in late-receiver late-leaf polling; do
		run_mpi openmpi 2 $pattern
		path_is_as_timed late last_stage
		near "$(critical early)" 0 0 0.02
	done
}

@test "barriers, joins and waiting for a child lead to whoever was awaited" {
	compile app critical_threads.c -fopenmp
	for policy in passive active; do
		OMP_WAIT_POLICY=$policy accrecord -q -f -o trace ./app >truth.txt
		overview trace
		path_is_as_timed prepare serial large_share in_thread in_child
		near "$(critical small_share)" 0 0 0.04
	done
}

# shellcheck disable=SC2016 # the variables are jq's
@test "random jobs read as their own simulation says, whatever the number of threads" {
	for seed in ${SEEDS:-1 2 3 4 5 6 7 8 9 10 11 12}; do
		for form in recording enter-leave; do
			rm -rf trace
			python3 "$ROOT/tests/e2e/random_run.py" "$seed" $form | write_trace trace 4
			overview -j $((seed % 3 + 1)) trace
			jq -s '{ truth: .[0], found: .[1] }' truth.json overview.json >both.json
			holds '.truth.elapsed_s - .found.run.elapsed_s | fabs < 1e-8' both.json
			holds '.truth.path as $truth |
				all(.found.critical_path[]; .critical_s - $truth[.name] | fabs < 1e-4)' both.json
			holds '.found.efficiency as $found |
				all(.truth.efficiency | to_entries[]; .value - $found[.key] | fabs < 1e-6)' both.json
		done
	done
}

# launch TIME ROUTINE CORRELATION; kernel BEGIN END ROUTINE CORRELATION
launch() {
	echo "$1 enter main/$2/cuLaunchKernel correlation=$3; $1.01 leave"
}

kernel() {
	echo "$1 enter kernel_$3 cause=main/$3/cuLaunchKernel correlation=$4; $2 leave"
}

@test "a kernel behind longer host work is off the path, and else the host work is" {
	scripted 1 <<-END
		thread 0
		$(launch 0 hidden 1); 100 sample main/long_host 99.99
		100 enter main/join/cuStreamSynchronize; 100.01 leave
		$(launch 101 exposed 2); 131 sample main/short_host 30.98
		131 enter main/join/cuStreamSynchronize; 201.01 leave
		stream 0; $(kernel 0.02 60 hidden 1); $(kernel 101.02 201 exposed 2)
	END
	near "$(critical hidden)" 0 0 0.0001
	near "$(critical long_host)" 0.1 0.1
	near "$(critical exposed kernel_s)" 0.1 0.1
	near "$(critical short_host)" 0 0 0.001
	near "$(efficiency gpu_busy)" 0.796 0.1
	holds '.efficiency.copy_overlap == null' overview.json
}

@test "work that another stream held up leads to that stream, and overlap counts each instant once" {
	scripted 1 <<-END
		thread 0
		0 enter main/upload/cuMemcpyHtoDAsync correlation=1; 0.01 leave
		$(launch 1 beside 2); $(launch 2 also_beside 3); $(launch 3 after_upload 4)
		4 sample main 3.96; 4 enter main/cuCtxSynchronize; 100.005 leave
		stream 0
		0.01 enter copy cause=main/upload/cuMemcpyHtoDAsync correlation=1 direction=1; 80 leave
		stream 0; $(kernel 1.02 21 beside 2)
		stream 0; $(kernel 2.02 11 also_beside 3); $(kernel 80.002 100 after_upload 4)
	END
	near "$(critical upload copy_s)" 0.08 0.1
	near "$(critical after_upload)" 0.02 0.1
	near "$(critical beside)" 0 0 0.00001
	near "$(efficiency copy_overlap)" 0.25 0.2
	near "$(efficiency gpu_busy)" 1 0.1
}

@test "a kernel that happens to end during a short call is not waited for" {
	scripted 1 <<-END
		thread 0
		$(launch 0 hidden 1); 50 sample main/host 49.99
		50 enter main/host/cuMemFree; 50.005 leave
		60 sample main/host 9.995; 60 enter main/host/cuLaunchKernel; 60.01 leave
		100 sample main/host 39.99
		stream 0; $(kernel 0.02 50.004 hidden 1); $(kernel 50.005 60.009 hidden 1)
	END
	near "$(critical hidden)" 0 0 0.0001
}

@test "a message that comes just after a polling loop, for a later call, was not waited for" {
	scripted 2 <<-END
		thread 0; 40 sample main/ompi_poll 40; 90 sample main/slow 50
		90 enter main/MPI_Recv; 91 recv 1 0 8; 91 leave
		thread 1; 42 sample main/quick 42; 42 enter main/MPI_Send; 42 send 0 0 8; 43 leave
	END
	near "$(critical slow)" 0.05 0
}

@test "a thread that polls the GPU waits for it" {
	scripted 1 <<-END
		thread 0; $(launch 0 awaited 1); 100 sample main/driver_query 99.99; 120 sample main/host 20
		stream 0; $(kernel 0.02 99.5 awaited 1)
	END
	near "$(critical awaited kernel_s)" 0.0995 0.1
}

@test "time before a call goes to the sample before it, where the path then leaves the rank" {
	scripted 2 <<-END
		thread 0; 8 sample main/slow 8; 10 enter main/MPI_Send; 10 send 1 0 8; 10.5 leave
		12.5 sample main/other 4
		thread 1; 1 sample main 1; 1 enter main/MPI_Recv; 11 recv 0 0 8; 11 leave; 20 sample main 9
	END
	near "$(critical slow)" 0.01 0
}

@test "two samples at one moment share the time before them by their weights" {
	scripted 1 <<<'thread 0; 10 sample main 10; 50 sample main/brief 2; 50 sample main/long 38'
	near "$(critical brief)" 0.002 0
	near "$(critical long)" 0.038 0
}

@test "another tool's OpenMP barrier leads to the last thread, in the routine that forked it" {
	write_trace trace 1 foreign <<-END
		thread 0
		0 enter main; 0 enter solve; 1000000 enter omp_parallel; 3000000 enter omp_barrier
		9001000 leave; 9001000 leave; 10000000 leave; 10000000 leave
		thread 0
		1001000 enter omp_parallel; 1001000 enter heavy; 8000000 leave; 9000000 enter omp_barrier
		9002000 leave; 9002000 leave
	END
	overview trace
	near "$(critical heavy)" 0.007 0.1
	near "$(critical solve)" 0.003 0.1
}

@test "runs that follow one another are all on the path, and so is the gap between them" {
	scripted 2 <<-END
		thread 0; 100 sample main/first 100
		thread 1; 350 sample main/second 200
	END
	near "$(critical first)" 0.1 0
	near "$(critical second)" 0.2 0
	near "$(critical '[unattributed]' unrecorded_s)" 0.05 0
}

@test "with --ranks, waiting for another rank stays where it is; a window cuts the whole run's path" {
	scripted 2 <<-END
		thread 0; 80 sample main/slow 80; 80 enter main/MPI_Send; 80 send 1 0 8; 81 leave
		thread 1; 10 sample main/quick 10; 10 enter main/halo/MPI_Recv; 82 recv 0 0 8; 82 leave
		100 sample main/rest 18
	END
	near "$(critical slow)" 0.08 0
	overview --ranks 1 trace
	near "$(critical halo mpi_s)" 0.072 0
	overview --until 0.02 trace
	near "$(critical slow)" 0.02 0
}

@test "clocks that make two ranks wait for each other end the walk all the same, and are told" {
	scripted 2 <<-END
		thread 0; 10 sample main 10; 10 enter main/MPI_Recv; 50 recv 1 0 8; 50 leave
		60 sample main 10; 60 enter main/MPI_Send; 60 send 1 0 8; 61 leave
		thread 1; 10 sample main 10; 10 enter main/MPI_Recv; 50 recv 0 0 8; 50 leave
		60 sample main 10; 60 enter main/MPI_Send; 60 send 0 0 8; 61 leave
	END
	accreport overview trace | grep "clocks disagree"
}

@test "a long path goes through the scratch file, and a folder that cannot take it is an error" {
	local steps
	steps=$(gen_recording trace 1500000 2)
	overview trace
	near "$(critical solve kernel_s)" "$(calculate "$steps * 12e-6")" 0.01
	near "$(jq .main_loop.steps overview.json)" "$steps" 0
	TMPDIR=/nowhere run -1 accreport overview trace
	[[ $output == *'set TMPDIR'* ]]
}

@test "other tools' traces have a path as long as the run" {
	need_data otf2
	for trace in "$SHARED_DATA"/otf2/*/; do
		overview "$trace"
	done
	overview "$SHARED_DATA/otf2/scorep4-openacc-cloverleaf"
	holds '.critical_path[0] | .name == "advec_mom_kernel" and .kernel_s > 0.99 * .critical_s' \
		overview.json
	accreport flat --format json "$SHARED_DATA/otf2/scorep4-openacc-cloverleaf" >flat.json
	near "$(jq .main_loop.steps overview.json)" "$(calculate "$(routine timestep calls) / 2")" 0
}
