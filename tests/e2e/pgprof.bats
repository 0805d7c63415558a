#!/usr/bin/env bats
# PGI's texts from traces, its variables and options on accrecord, its prompt and its commands.
load common
load gpu
load mpi

export ACC_DEVICE_TYPE=host

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	host_compile scale docs/examples/scale.f90
	gen_recording known 120 2 >/dev/null
}

# `known` has 2 steps on each of 2 ranks; gen_recording.c says what is in a step.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
	ln -s "$BATS_FILE_TMPDIR"/{scale,known} .
}

has_line() {
	grep -qxF -- "$1" "${2:-out}" || {
		echo "no line '$1' in:" && cat "${2:-out}" && false
	}
}

@test "pgi-time has PGI's layout, and reads back with the trace's figures" {
	accconvert --to pgi-time --ranks 0 known >out
	diff out - <<-'END'

		Accelerator Kernel Timing data
		synthetic.c
		  solve  NVIDIA  devicenum=0
		    time(us): 24
		    12: compute region reached 2 times
		        12: kernel launched 2 times
		            grid: [1024]  block: [128]
		             device time(us): total=24 max=12 min=12 avg=12
		            elapsed time(us): total=32 max=16 min=16 avg=16
		synthetic.c
		  halo  NVIDIA  devicenum=0
		    time(us): 8
		    22: update directive reached 2 times
		        22: data copyout transfers: 2
		             device time(us): total=8 max=4 min=4 avg=4
	END
	accconvert --to pgi-time known -o log
	accreport flat --format json log >flat.json
	holds '.run.ranks == 2 and .routines[0].kernel_s == 0.000048'
}

@test "pgi-time has the shortest and the longest of launches that differ" {
	write_trace trace 1 recording <<-'END'
		thread 0; 0 enter main@2/acc_compute; 100 leave
		stream 0; 0 enter kernel_a cause=main@2/acc_compute; 20 leave
		20 enter kernel_a cause=main@2/acc_compute; 30 leave
		30 enter kernel_a cause=main@2/acc_compute; 90 leave
	END
	accconvert --to pgi-time trace >out
	has_line '             device time(us): total=90,000 max=60,000 min=10,000 avg=30,000'
}

@test "pgi-notify lists events in the program's order" {
	local place='file=synthetic.c function=solve line=12 device=0 threadid=1'
	accconvert --to pgi-notify known | head -n 3 | diff - <(
		echo "Enter compute region $place"
		echo "launch CUDA kernel  $place num_gangs=1024 num_workers=1 vector_length=128 grid=1024 block=128"
		echo "Leave compute synthetic.c solve:12 device=0 threadid=1"
	)
	accconvert --to pgi-notify --notify 2 known | uniq -c >out
	has_line '      4 download CUDA data  file=synthetic.c function=halo line=22 device=0 threadid=1 bytes=4096'
}

@test "the classic tables have one row per routine, with messages under MPI" {
	accconvert --to pgprof known >out
	has_line 'Total Time for Process            : 0.000400 secs'
	has_line 'Calls  Time(%)  Messages   Bytes     Name         File   No.  '
	has_line '  n/a       40         8  32,768     halo  synthetic.c    21  '
	accconvert --to pgprof-table known >out
	has_line '| Function | Seconds     | Region Time  | Kernel Device Time |'
	has_line '| solve    | 0.000 = 60% | 0.0001 = 67% | 0.0000 = 100%      |'
}

@test "nvprof's summaries, traces and CPU profiles, as text and CSV" {
	accconvert --to nvprof --ranks 0 known >out
	has_line ' GPU activities:   75.00%  24.000us         2  12.000us  12.000us  12.000us  solve_kernel'
	has_line ' OpenACC (excl):   60.00%  36.000us         2  18.000us  18.000us  18.000us  acc_compute_construct@synthetic.c:12'
	has_line ' 60.00%     120us  | main'
	accrecord -i known --openacc-summary-mode inclusive --print-openacc-summary --csv -u ns 2>out
	has_line '"OpenACC (incl)",58.823529,40000,2,20000,20000,20000,"acc_compute_construct@synthetic.c:12"'
	run ! grep -E 'GPU activities|CPU profiling' out
	accrecord -i known --print-api-trace --print-openacc-trace --log-file %1 >out
	has_line '41.000us  2.0000us  cuLaunchKernel (solve_kernel [1])'
	has_line '60.000us  10.000us  acc_update@synthetic.c:22'
	accconvert --to nvprof --print-summary-per-gpu --cpu-profiling-mode top-down \
		--cpu-profiling-percentage-threshold 50 known >out
	has_line '==1001== Device "GPU (0)"'
	has_line ' 60.00%     120us    solve'
	run ! grep halo out
	accconvert --to nvprof --cpu-profiling-scope instruction known | grep -F 'solve (synthetic.c:'
}

@test "what nvprof's layouts say is what accreport reads from them" {
	for options in "" --csv "-u ms" "--cpu-profiling-mode top-down --cpu-profiling-thread-mode separated"; do
		# shellcheck disable=SC2086 # several words
		accconvert --to nvprof $options known >log
		accreport flat --format json log >flat.json
		holds '.run | .complete and .ranks == 2 and .thread_s == 0.0004'
		holds '([.routines[].kernel_s] | add) == 0.000048 and ([.routines[].kernels] | add) == 4'
		near "$(jq '[.routines[].region_s] | add' flat.json)" 0.00012 0.01
	done
}

@test "another tool's OpenACC trace converts, with the counts that accreport finds" {
	need_data otf2
	local trace=$SHARED_DATA/otf2/scorep4-openacc-cloverleaf
	accreport flat --format json "$trace" >own.json
	accconvert --to pgi-time "$trace" >log
	accreport flat --format json log >flat.json
	holds .run.complete
	near "$(jq '[.routines[].regions] | add' flat.json)" "$(jq '[.routines[].regions] | add' own.json)" 0
	for format in pgi-notify pgprof pgprof-table nvprof; do
		(($(accconvert --to $format "$trace" | wc -l) > 10))
	done
}

@test "each spelling of PGI_ACC_TIME prints the block once, on stderr" {
	for switch in {PGI,NV,NVCOMPILER}_ACC_TIME=1; do
		env "$switch" accrecord -q ./scale 1000 2>out >stdout
		(($(grep -c '^Accelerator Kernel Timing data$' out) == 1))
		has_line '  sub  HOST  devicenum=0'
		has_line '    10: compute region reached 100 times'
		run ! grep Accelerator stdout
	done
	accrecord -q --acc-time ./scale 1000 2>&1 | grep 'data region reached 2 times'
	PGI_ACC_TIME=0 accrecord -q ./scale 1000 2>out
	[[ ! -s out ]]
}

@test "the variables that would make a vendor's runtime print do not reach it" {
	NV_ACC_TIME=1 PGI_ACC_NOTIFY=3 NVCOMPILER_ACC_DEBUG=1 NV_ACC_SYNCHRONOUS=1 accrecord -q env >out
	run ! grep -E 'ACC_(TIME|NOTIFY|DEBUG)=' out
	has_line PGI_ACC_SYNCHRONOUS=1
}

@test "ACC_NOTIFY prints live what pgi-notify prints afterwards" {
	for switch in {,PGI_,NV_,NVCOMPILER_}ACC_NOTIFY=8; do
		env "$switch" accrecord -q -f -o trace ./scale 1000 2>out
		(($(grep -c '^Enter compute region .* function=sub line=10 ' out) == 100))
	done
	accconvert --to pgi-notify --notify 8 trace | sed 's/[^ =]*scale.f90//' >afterwards
	sed 's/[^ =]*scale.f90//' out | diff - afterwards
	accrecord -q --acc-notify 8 --acc-debug --log-file log ./scale 1000 2>out
	[[ ! -s out ]]
	grep -m1 '^Leave compute' log
	grep -m1 'copy .* bytes=4000$' log
}

@test "on a stand-in GPU every printout agrees with accreport" {
	stand_in_gpu
	built_once gpu_compile acc_calls.c
	PGI_ACC_TIME=1 ACC_NOTIFY=3 gpu_profile ./app 2>out
	has_line '    Timing may be affected by asynchronous behavior'
	has_line '            grid: [1-5]  block: [32]'
	accreport flat --format json out >log.json
	for key in regions kernels; do
		near "$(routine compute $key log.json)" "$(routine compute $key)" 0
	done
	near "$(routine compute kernel_s log.json)" "$(routine compute kernel_s)" 0 1e-6
	near "$(routine main copy_s log.json)" "$(routine main copy_s)" 0 2e-6
	accconvert --to pgi-notify --notify 3 trace | awk '{ print $1, $5, $6, $NF }' >afterwards
	awk '/CUDA/ { print $1, $5, $6, $NF }' out | diff - afterwards
	accrecord -i trace --print-gpu-summary 2>summary
	accreport flat --format json summary >log.json
	(($(routine compute kernels log.json) == 5))
	accrecord -q --acc-time --acc-synchronous ./app 2>out
	run ! grep asynchronous out
}

@test "pgprof's options record and print" {
	accrecord -q --print-openacc-summary --cpu-profiling-mode flat --cpu-profiling-frequency 500Hz \
		--export-profile trace --force-overwrite ./scale 1000 2>out
	grep -E '^==[0-9]+== Profiling application: ./scale 1000$' out
	grep -E ' 100 .*  acc_compute_construct@scale.f90:10$' out
	has_line '======== CPU profiling result (flat):'
	has_line '======== Data collected at 500Hz frequency'
	accrecord -q --print-gpu-summary ./scale 1000 2>out
	has_line 'No kernels were profiled.'
	accrecord -q --profile-from-start off --print-openacc-summary ./scale 1000 2>out
	run ! grep acc_compute out
}

@test "names take %p, %h, %q{VAR} and %%" {
	JOB=17 accrecord -q -s -o 't.%q{JOB}.%h.%%' --log-file 'log.%p' ./scale 1000
	[[ -f t.17.$(uname -n).%/traces.otf2 ]]
	grep 'Profiling result' log.[0-9]*
	run -125 accrecord -o 't.%q{NOT_SET}' true
	[[ $output == *NOT_SET*"not set"* ]]
	run -125 accrecord --log-file 'log.%x' true
	[[ $output == *"%x"*"use %p"* ]]
}

@test "-t ends the program and keeps its trace" {
	run -143 accrecord -q -t 1 -s -o trace sleep 100
	[[ $output == *"Profiling result"* && -f trace/traces.otf2 ]]
}

@test "an option that cannot be honoured is refused by name, with what to use" {
	run -125 accrecord --metrics all touch ran
	[[ $output == *--metrics*"Nsight Compute"* && ${#lines[@]} == 1 && ! -e ran ]]
	run -125 accrecord --cpu-profiling-show-ccff on true
	[[ $output == *--cpu-profiling-show-ccff*--feedback* ]]
	run -125 accrecord -u minutes true
	[[ $output == *"s|ms|us|ns|col|auto"* ]]
	accrecord -q --concurrent-kernels on --profile-child-processes true
}

@test "ranks print whole blocks, one after another" {
	need_mpi openmpi
	PGI_ACC_TIME=1 mpi_run openmpi 3 accrecord -q -o trace ./scale 1000 2>out
	accreport flat --format json out >flat.json
	holds '.run.complete and .run.ranks == 3'
	(($(routine sub regions) == 300))
	mpi_run openmpi 2 accrecord -q -s --log-file 'log.%q{OMPI_COMM_WORLD_RANK}' \
		-o 'rank.%q{OMPI_COMM_WORLD_RANK}' ./scale 1000
	for rank in 0 1; do
		(($(grep -c acc_compute_construct log.$rank) == 1))
		[[ -f rank.$rank/traces.otf2 ]]
	done
}

# session COMMAND...: the lines after the last table's titles, with single blanks, in `rows`.
session() {
	printf '%s\n' "$@" | accreport shell known >out
	tac out | sed '/^ *$/,$d; /^pgprof>/d' | tac | awk '{ $1 = $1; printf "%s;", $0 }' >rows
}

@test "the shell sorts, selects and displays, from a pipe" {
	session print quit
	head -n 3 out | diff - <(printf 'Datafile  : known\nProcesses : 2\nThreads   : 1\n')
	session 'd none' 'd name msgs' 'so by name' p q
	[[ $(<rows) == '8 halo;0 main;0 solve;' ]]
	session 'display none time name' 'select time > 50' 'times raw' 'stat min max' print quit
	[[ $(<rows) == '0.000240 0.000120 0.000120 solve;' ]]
	session 'd none bytes_sent name' 'process 1' 'thread 0' 'sel msgs' print quit
	[[ $(<rows) == '8,192 halo;' ]]
	session 'lines solve' quit
	[[ $(<rows) == *' 67 100 synthetic.c 12;'* ]]
	session 'print >saved' help '!1' history quit
	grep 'Sort by max time' saved
	grep '^sel\[ect\] ' out
	has_line '    3  print >saved'
}

@test "a mistake at the prompt is named, and the session goes on" {
	run -2 accreport shell known <<<$'sotr time\nprocess 7\ndisplay colour\nasm solve\nprint'
	[[ $output == *"try sort"*"no process 7"*"'colour' is not one of"*"asm is not offered"*Routine* ]]
}

@test "on a terminal the prompt edits lines" {
	need script
	# The second command is the first again, recalled with Ctrl-P.
	{ sleep 1 && printf 'print\r' && sleep 0.5 && printf '\020\rquit\r'; } |
		TERM=xterm timeout 60 script -qec 'accreport shell known' /dev/null >out
	(($(grep -c 'Profile output' out) == 2))
}

@test "install-compat's pgcollect and pgprof run old command lines" {
	make -s -C "$ROOT" install-compat BUILD="$BUILD" PREFIX="$PWD/prefix" -o all
	PATH=$PWD/prefix/bin:$PATH
	cp "$ROOT/tests/logs/classic.txt" pgprof.out
	pgprof -exe waves -text <<<print | grep -E '^ +300 +89 +step'
	pgcollect -time ./scale 1000
	pgcollect ./scale 200000
	cmp pgprof.out.old "$ROOT/tests/logs/classic.txt"
	pgprof -exe scale -text <<<print | grep -E 'sub +scale.f90 +5'
	pgprof -exe scale
	grep -q '"label":\[[^:]*"sub"' pgprof.out.html
	pgprof --print-gpu-summary ./scale 1000 2>&1 | grep 'No kernels were profiled.'
	pgprof ./scale 1000 2>&1 | grep 'CPU profiling result (bottom up)'
	pgprof -o saved.prof ./scale 1000 2>out
	run ! grep 'Profiling result' out
	pgprof -i saved.prof 2>&1 | grep '^======== Profiling result:'
	run -125 pgcollect -dcache ./scale

	rm -r pgprof.out
	ln -s saved.prof pgprof.out
	before=$(cksum saved.prof/traces.*)
	pgcollect ./scale 1000
	[[ ! -L pgprof.out && -L pgprof.out.old && $(cksum saved.prof/traces.*) == "$before" ]]
}
