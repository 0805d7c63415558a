#!/usr/bin/env bats
# The databases of Nsight Systems and nvprof, written here with figures that are known.
# shellcheck disable=SC2154 # bats sets $stderr
load common
load imports

@test "the names that NVHPC gives a routine in samples, regions and kernels make one row" {
	database nsight swim.sqlite <"$IMPORTS/openacc.rows"
	flat_of swim.sqlite
	rows_are wall_s cpu_s gpu_wait_s blocked_s regions region_s kernel_s copy_s bytes_to_device <<-END
		swim_mod::init 40 40 0 0 0 0 0 0 0
		swim 20 0 20 0 0 20 0 5 8000
		swim_mod::calc2 90 40 50 0 10 50 35 0 0
		nap 50 0 0 50 0 0 0 0 0
	END
	holds '.run | .program == "swim" and .ranks == 1 and .elapsed_s == 0.2 and .complete and .warnings == []'
	holds 'all(.routines[]; .preempted_s == null and .mpi_s == null and .calls == null and .device_s == null)'
	[[ $(routine swim inclusive_s) == 0.2 && $(routine calc2 file) == swim.f90 ]]
	accreport data --format json swim.sqlite >data.json
	holds '.variables | length == 1 and .[0].variable == "u" and .[0].bytes == 8000' data.json
	accreport regions --format json swim.sqlite >regions.json
	holds '[.regions[] | [.line, .count, .async]] | sort == [[10, 1, 0], [198, 10, 10], [205, 10, 10]]' regions.json
	flat_of --within step swim.sqlite
	[[ $(routine calc2 kernels) == 10 ]]
}

@test "every view and format works on an export, and none shows its environment" {
	database nsight swim.sqlite <"$IMPORTS/openacc.rows"
	everything_works swim.sqlite
	grep -E 'host +node7' out/info.txt
	grep -E 'left out +orted' out/info.txt
	tar --zstd -xf out/pack.tar.zst -C out
	run -1 grep -r hunter2 out
}

@test "routines of one name in two modules stay two rows" {
	database nsight two.sqlite <<-END
		COMPOSITE_EVENTS start=0 globalTid=7.7 path='main@app'
		COMPOSITE_EVENTS start=10 globalTid=7.7 path='ocean_init_@app < main@app'
		COMPOSITE_EVENTS start=15 globalTid=7.7 path='air_mod_init_@app < main@app'
		COMPOSITE_EVENTS start=17 globalTid=7.7 path='0x1@libcuda.so.1 < air_mod_init_@app < main@app'
		~OPENACC_OTHER start=15 end=18 globalTid=7.7 eventKind=9 funcName=init srcFile=atmosphere.f90 lineNo=5
		~OPENACC_OTHER start=18 end=19 globalTid=7.7 eventKind=9 funcName=init srcFile=ocean.f90 lineNo=5
	END
	flat_of two.sqlite
	rows_are cpu_s region_s <<-END
		ocean::init 10 1
		air_mod::init 5 3
	END
}

@test "a long sleep that no call path explains is not charged to the next sample" {
	database nsight sleep.sqlite <<-END
		SCHED_EVENTS start=0 globalTid=7.7 isSchedIn=1
		COMPOSITE_EVENTS start=10 globalTid=7.7 path='work@app < main@app'
		SCHED_EVENTS start=10 globalTid=7.7 isSchedIn=0
		SCHED_EVENTS start=1000 globalTid=7.7 isSchedIn=1
		COMPOSITE_EVENTS start=1020 globalTid=7.7 path='work@app < main@app'
	END
	flat_of sleep.sqlite
	rows_are cpu_s blocked_s <<-END
		work 30 0
		[unattributed] 0 990
	END
}

@test "with call paths a CUDA kernel is its launcher's, and a call that is listed twice counts once" {
	database nsight cuda.sqlite <<-END
		~RUNTIME start=0 end=4 globalTid=7.7 correlationId=1 nameId=cudaLaunchKernel callchainId=0 path='cudaLaunchKernel@libcudart.so.11 < axpy(float*)@app < solve()@app'
		~RUNTIME start=4 end=9 globalTid=7.7 correlationId=2 nameId=cudaMemcpy callchainId=1 path='cudaMemcpy@libcudart.so.11 < io::save(int)@app'
		~RUNTIME start=4.1 end=8.9 globalTid=7.7 correlationId=2 nameId=cudaMemcpy_v3020
		~KERNEL start=1 end=6 globalPid=7 streamId=7 correlationId=1 demangledName='axpy(float *)'
		~MEMCPY start=6 end=8 globalPid=7 streamId=7 correlationId=2 bytes=64 copyKind=2 srcKind=2 dstKind=0
	END
	flat_of cuda.sqlite
	rows_are gpu_wait_s kernel_s bytes_to_host <<-END
		solve 4 5 0
		io::save 5 0 64
	END
	flat_of --libraries cuda.sqlite
	[[ $(routine cudaMemcpy calls) == 1 ]]
}

@test "without call paths a kernel's name gives its row, and one sample does not claim every copy" {
	database nsight cuda.sqlite <<-END
		~RUNTIME start=0 end=2 globalTid=7.7 correlationId=1 nameId=cudaMemcpy_v3020 x3+2
		~MEMCPY start=0 end=1 globalPid=7 streamId=7 correlationId=1 bytes=100 copyKind=1 x3+2
		COMPOSITE_EVENTS start=3 globalTid=7.7 path='0x1@libcuda.so.1 < load()@app < main@app'
		~KERNEL start=6 end=9 globalPid=7 streamId=7 demangledName='void each<heat(grid &)::[lambda(int) (instance 1)]>(int, T1)'
		~KERNEL start=7 end=8 globalPid=7 streamId=7 demangledName=relax_12_gpu
	END
	flat_of cuda.sqlite
	rows_are kernel_s bytes_to_device <<-END
		load 0 100
		[unattributed] 0 200
		heat 3 0
		relax 1 0
	END
}

@test "ranges that overlap, or never end, keep their counts and times" {
	database nsight ranges.sqlite <<-END
		NVTX_EVENTS start=0 end=NULL globalTid=7.7 eventType=75 domainId=2 text=io
		NVTX_EVENTS start=0 end=6 globalTid=7.7 eventType=60 domainId=0 text=first
		NVTX_EVENTS start=2 end=9 globalTid=7.7 eventType=60 domainId=2 textId=second
		NVTX_EVENTS start=3 end=NULL globalTid=7.7 eventType=59 domainId=0 text=open
		~RUNTIME start=5 end=10 globalTid=7.7 nameId=cudaDeviceSynchronize
	END
	accreport ranges --format json ranges.sqlite >ranges.json
	holds '[.ranges[] | [.name, .count, .time_s * 1e3]] | sort ==
		[["first", 1, 6], ["io:second", 1, 7], ["open", 1, 7]]' ranges.json
	flat_of ranges.sqlite
	[[ $(routine '[unattributed]' gpu_wait_s) == 0.005 ]]
}

write_ranks() {
	mkdir run
	database nsight run/rank0.sqlite <"$IMPORTS/rank0.rows"
	database nsight run/rank1.sqlite <"$IMPORTS/rank1.rows"
}

@test "one file for each rank makes one run, with true sizes and world ranks" {
	write_ranks
	flat_of run/rank1.sqlite run/rank0.sqlite
	rows_are messages_sent bytes_sent messages_received bytes_received collectives collective_bytes <<-END
		[unattributed] 4 9600 4 9600 2 16
	END
	accreport mpi --format json run >mpi.json
	holds '.pairs == [{from: 0, to: 1, messages: 2, bytes: 4800}, {from: 1, to: 0, messages: 2, bytes: 4800}]' mpi.json
	# Rank 1 starts 5 ms later, so its send comes 17 ms into the other's wait.
	holds '.sites[] | select(.call == "MPI_Waitall") | .calls == 2 and .wait_s == 0.017' mpi.json
	everything_works run
}

@test "one rank's file alone has its sends, and n/a for what only the other's tells" {
	write_ranks
	flat_of run/rank0.sqlite
	rows_are bytes_sent messages_received bytes_received <<<"[unattributed] 4800 2 null"
	accreport mpi --format json run/rank0.sqlite >mpi.json
	holds 'all(.sites[]; .wait_s == null) and any(.pairs[]; . == {from: 0, to: 1, messages: 2, bytes: 4800})' mpi.json
}

@test "in old exports, MPI is ranges without messages, and a lone row of MPI_Sendrecv may be one side" {
	database nsight old.sqlite <<-END
		NVTX_EVENTS start=0 end=NULL globalTid=7.7 eventType=75 domainId=1 text=MPI
		NVTX_EVENTS start=0 end=NULL globalTid=7.7 eventType=39 domainId=0 text='MPI Rank 3'
		NVTX_EVENTS start=0 end=4 globalTid=7.7 eventType=59 domainId=1 textId=MPI_Send
	END
	flat_of --ranks 3 old.sqlite
	rows_are mpi_s messages_sent bytes_sent <<<"[unattributed] 4 null null"
	for rank in 0 1 2; do
		for peer in $((rank + 1)) $((rank - 1)); do
			((peer < 0 || peer > 2)) ||
				echo "MPI_P2P_EVENTS start=0 end=1 globalTid=7.7 textId=MPI_Sendrecv tag=3 remoteRank=$peer size=20"
		done | cat - <(echo "MPI_RANKS globalTid=7.7 rank=$rank") | database nsight shift$rank.sqlite
	done
	accreport mpi --format json shift?.sqlite >mpi.json
	holds '[.pairs[] | [.from, .to, .messages]] == [[0, 1, 1], [1, 2, 1]]' mpi.json
}

@test "files that are not one run are refused" {
	write_ranks
	cp run/rank0.sqlite again.sqlite
	refused "both hold rank 0" run/rank0.sqlite again.sqlite
	refused "named twice" run run/rank0.sqlite
	refused "not of the same kind" run/rank0.sqlite "$IMPORTS/tau.json"
	run -2 accreport flat "$ROOT/tests/traces/version-1" again.sqlite
	[[ $output == *"name one trace"* ]]
	refused "is the input" run -o run/rank1.sqlite
}

@test "pgprof's database gives one row for a routine, and pgprof -i prints it" {
	database nvprof old.prof <"$IMPORTS/pgprof.rows"
	flat_of old.prof
	rows_are cpu_s gpu_wait_s region_s kernel_s <<-END
		swim_mod::init 30 0 0 0
		swim_mod::calc2 0 20 20 16
		[unattributed] 0 1 0 0
	END
	holds '.run | .program == "swim" and .threads == 1'
	accreport source init --format json old.prof >source.json
	holds 'any(.lines[]; .line == 55 and .cpu_s == 0.03)' source.json
	accreport data old.prof | grep -E 'to device +1 +65.5 kB'
	accrecord --as-pgprof -i old.prof >printed 2>&1
	grep -E '16.000ms +1 .* calc2_198_gpu' printed
	grep -E '17.000ms +1 .* cuStreamSynchronize' printed
	grep -F '[CUDA driver call 71]' printed
	grep -E '30ms +.*init' printed
	everything_works old.prof
}

@test "a database is told by content, also compressed, and nothing is written beside it" {
	mkdir 'a ?#%b'
	database nsight 'a ?#%b/report' <"$IMPORTS/openacc.rows"
	sqlite3 'a ?#%b/report' 'PRAGMA journal_mode = WAL'
	gzip -c 'a ?#%b/report' >one
	zstd -qc 'a ?#%b/report' >two
	mkdir scratch
	for file in 'a ?#%b/report' one two; do
		TMPDIR=scratch flat_of "$file"
		[[ $(routine calc2 kernel_s) == 0.035 ]]
	done
	[[ $(ls -A 'a ?#%b') == report && -z $(ls -A scratch) ]]
}

@test "a report is exported by nsys, or else the command for that is printed" {
	database nsight export.sqlite <"$IMPORTS/openacc.rows"
	echo "NVIDIA Tegra Profiler Report 1." >'my run'
	mkdir bin
	run -1 env PATH=bin "$BUILD/bin/accreport" flat 'my run'
	[[ $output == *"not on the PATH"*"nsys export --type sqlite 'my run'" ]]
	# shellcheck disable=SC2016 # the stand-in's own arguments
	printf '#!/bin/sh\n[ "$1 $2 $3 $4" = "export --type sqlite --output" ] && grep Tegra "$6" && cp export.sqlite "$5"\n' >bin/nsys
	chmod +x bin/nsys
	PATH=bin:$PATH flat_of 'my run'
	[[ $(routine calc2 kernels) == 10 ]]
	echo damaged >bad.nsys-rep
	PATH=bin:$PATH refused "nsys could not export bad.nsys-rep" bad.nsys-rep
}

@test "a cut or foreign database gets one line, and a view in the place of a table is not run" {
	database nsight whole <"$IMPORTS/openacc.rows"
	for size in 16 4096 $(($(stat -c %s whole) / 2)) $(($(stat -c %s whole) - 1)); do
		head -c "$size" whole >part
		refused "part is damaged or cut short" part
	done
	gzip -c whole | head -c 1000 >part
	refused "part is compressed, and damaged or cut short" part
	sqlite3 notes 'CREATE TABLE notes (text)'
	refused "not one of Nsight Systems, nvprof or pgprof" notes
	sqlite3 whole 'CREATE VIEW MPI_RANKS AS WITH RECURSIVE n(rank) AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT * FROM n'
	timeout 20 accreport flat whole
}

@test "records with times that no clock shows are left out, and the run is incomplete" {
	database nsight odd.sqlite <<-END
		~KERNEL start=1 end=2 globalPid=7 demangledName=good
		~KERNEL start=5 end=4 globalPid=7 demangledName=backwards
		~KERNEL start=5 end=9e12 globalPid=7 demangledName=endless
	END
	flat_of odd.sqlite
	rows_are kernel_s <<<"good 1"
	holds '.run | .lost_events == 2 and (.complete | not)'
}

@test "without OpenACC events, kernels join the functions that share a prefix before their names" {
	database nsight plain.sqlite <<-END
		COMPOSITE_EVENTS start=0 globalTid=7.7 path='main@app'
		COMPOSITE_EVENTS start=10 globalTid=7.7 path='weather_halo@app < main@app'
		COMPOSITE_EVENTS start=15 globalTid=7.7 path='weather_step@app < main@app'
		COMPOSITE_EVENTS start=17 globalTid=7.7 path='print_norm@app < main@app'
		~KERNEL start=1 end=2 globalPid=7 demangledName=halo_12_gpu
		~KERNEL start=2 end=4 globalPid=7 demangledName=step_40_gpu
		~KERNEL start=4 end=7 globalPid=7 demangledName=norm_70_gpu
	END
	flat_of plain.sqlite
	rows_are cpu_s kernel_s <<-END
		weather::halo 10 1
		weather::step 5 2
		print_norm 2 0
		norm 0 3
	END
}

@test "a process that uses neither MPI nor a GPU is no rank of its own" {
	samples="COMPOSITE_EVENTS start=0 globalTid=6.6 path='deflate@gzip < main@gzip' x2+1
		COMPOSITE_EVENTS start=0 globalTid=7.7 path='work@app < main@app' x2+1
		COMPOSITE_EVENTS start=0 globalTid=8.8 path='work@app < main@app' x2+1
		ThreadNames globalTid=6.6 nameId=gzip"
	for case in "1:" "2:~RUNTIME start=2 end=3 globalTid=7.7 nameId=cuInit
		COMPOSITE_EVENTS start=2 globalTid=8.8 path='PMPI_Barrier@libmpi.so.40 < main@app'" \
		"2:MPI_RANKS globalTid=7.7 rank=0
		MPI_RANKS globalTid=8.8 rank=1"; do
		rm -f forks.sqlite
		printf '%s\n' "$samples" "${case#*:}" | database nsight forks.sqlite
		flat_of forks.sqlite
		holds ".run | .ranks == ${case%%:*} and .threads == 3"
	done
	accreport flat --per program forks.sqlite | grep -E 'deflate +gzip'
}

@test "a thread's first routine is not main's, and the tool's own code is nobody's" {
	database nsight threads.sqlite <<-END
		COMPOSITE_EVENTS start=0 globalTid=7.7 path='main@app < _start@app' x2+5
		COMPOSITE_EVENTS start=8 globalTid=7.7 path='0x1@/opt/nsys/target-linux-x64/libnvperf_target.so'
		COMPOSITE_EVENTS start=0 globalTid=7.8 path='worker@app' x3+2
		COMPOSITE_EVENTS start=6 globalTid=7.8 path='worker@app < start_thread@libc.so.6'
	END
	flat_of threads.sqlite
	rows_are inclusive_s <<-END
		main 5
		worker 6
		[Nsight Systems] 3
	END
}

@test "what an export has no samples or no kernels for is n/a, and a warning says so" {
	grep -v '^COMPOSITE\|^OSRT' "$IMPORTS/openacc.rows" | database nsight unsampled.sqlite
	flat_of unsampled.sqlite
	holds 'all(.routines[]; .cpu_s == null and .blocked_s == null) and any(.run.warnings[]; contains("no samples"))'
	everything_works unsampled.sqlite
	grep -v '^~KERNEL\|^~MEMCPY' "$IMPORTS/openacc.rows" | database nsight idle.sqlite
	flat_of idle.sqlite
	holds 'all(.routines[]; .kernel_s == null) and any(.run.warnings[]; contains("no kernel for 10 launches"))'
}

@test "a kernel is named as in a recording, and nvprof's nested kernels and unnamed code are read" {
	database nvprof odd.prof <<-END
		~CDP_KERNEL start=2 end=5 name='void (anonymous namespace)::fill<float>(float*, void (*)(int)) [clone .kd]'
		collLibrary id=1 name=/w/stripped
		collFunction id=1 name=??? library=1 sourcePos=0
		collInstruction id=1 function=1 sourcePos=0
		profCall id=11 instruction=1
		collHit call=11 time=10 tid=1 x3+10
	END
	flat_of odd.prof
	rows_are cpu_s kernel_s <<-END
		[stripped] 30 0
		(anonymous namespace)::fill 0 3
	END
	holds '.run.program == "stripped"'
	accreport kernels --format json odd.prof >kernels.json
	holds '[.kernels[].name] == ["(anonymous namespace)::fill<float>"]' kernels.json
}

@test "a folder's reports are exported unless their databases lie beside them" {
	write_ranks
	mv run/rank1.sqlite export.sqlite
	echo "NVIDIA Tegra Profiler Report 1." | tee run/rank0.nsys-rep >run/rank1.nsys-rep
	mkdir bin
	# shellcheck disable=SC2016 # the stand-in's own argument
	printf '#!/bin/sh\ncp export.sqlite "$5"\n' >bin/nsys
	chmod +x bin/nsys
	PATH=bin:$PATH flat_of run
	holds '.run.ranks == 2'
}

@test "what looks like an import but cannot be one is told why" {
	database nsight new.sqlite <"$IMPORTS/openacc.rows"
	database nvprof old.prof <"$IMPORTS/pgprof.rows"
	refused "old.prof is from another tool than new.sqlite" new.sqlite old.prof
	refused "cannot be read from a pipe" <(cat new.sqlite)
	printf '<?xml version="1.0"?>\r\n<session version="2">' >saved.nvvp
	refused "is a session of the Visual Profiler" saved.nvvp
}
