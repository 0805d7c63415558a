# What the MPI wrappers record, against what the programs are written to do.
load common
load gpu
load mpi

# A line for each routine that communicates: sent, received, their bytes, collectives, their bytes.
traffic() {
	jq -r '.routines[] | select(.messages_sent + .messages_received + .collectives > 0) |
		[.name, .messages_sent, .messages_received, .bytes_sent, .bytes_received,
		 .collectives, .collective_bytes] | join(" ")' flat.json | LC_ALL=C sort
}

pairs() {
	accreport mpi --format json trace >mpi.json
	jq -r '.pairs[] | [.from, .to, .messages, .bytes] | join(" ")' mpi.json
}

nothing_is_amiss() {
	holds '.run | .complete and .lost_events == 0'
	holds '.unmatched_sends == 0 and .unmatched_receives == 0 and .reversed == 0' mpi.json
	otf2-print --silent -Werror trace/traces.otf2
}

check_exchange() {
	[[ $(<output.txt) == "sum 98" ]]
	diff - <(traffic) <<-END
		in_place 0 0 0 0 6 96
		post_halo 4 4 160 160 0 0
		ring 30 30 240000 240000 0 0
		wildcard 1 1 28 28 0 0
	END
	diff - <(pairs) <<-END
		0 1 11 80040
		1 0 1 40
		1 2 11 80040
		2 0 11 80028
		2 1 1 40
	END
	nothing_is_amiss
}

exchange_in_every_binding() {
	mpi_compile "$1" exchange mpi_exchange.c
	mpi_profile "$1" 3 ./exchange
	check_exchange
	for binding in MPIF_H USE_MPI USE_MPI_F08; do
		echo "with $binding"
		mpi_compile "$1" exchange mpi_exchange.F90 "-D$binding" -fallow-argument-mismatch -w
		mpi_profile "$1" 3 ./exchange
		check_exchange
	done
}

@test "Open MPI: one exchange gives the same table in all four bindings" {
	exchange_in_every_binding openmpi
}

@test "MPICH: one exchange gives the same table in all four bindings" {
	exchange_in_every_binding mpich
}

# In 12 rounds `varied` sends 0 to 3 items three times each, and one time in three they are ints.
repeats_are_exact() {
	local library=$1
	shift
	mpi_profile "$library" 2 "$@" ./repeats
	[[ ! -s output.txt ]]
	diff - <(traffic) <<-END
		backwards 12000 12000 36000 36000 0 0
		first 12000 12000 96000 96000 0 0
		second 24000 24000 192000 192000 0 0
		together 240 240 240 240 240 360
		varied 12000 12000 36000 36000 0 0
	END
	pairs >pairs.txt
	holds '[.sites[] | select(.routine == "in_vain").calls] | add == 80' mpi.json
}

@test "sends and receives that repeat are told apart by caller, size and communicator" {
	for library in openmpi mpich; do
		mpi_compile $library repeats mpi_repeats.c
		repeats_are_exact $library
		[[ $(xargs <pairs.txt) == "0 1 48120 324120 1 0 12120 36120" ]]
		nothing_is_amiss
	done
	ACCPROF_BUFFERED=1 repeats_are_exact mpich
	nothing_is_amiss
	repeats_are_exact mpich --summary
}

# request_ids KIND: the ids in rank 0's records of that kind, in order.
request_ids() {
	otf2-print trace/traces.otf2 | awk -v kind="$1" '$1 == kind && $2 == 0 { print $NF }'
}

@test "requests that repeat are exact, and use an id again only if their own thread ended them" {
	for library in openmpi mpich; do
		mpi_compile $library requests mpi_requests.c
		mpi_profile $library 2 ./requests
		[[ ! -s output.txt ]]
		diff - <(traffic) <<-END
			many 420 420 420 420 0 0
			persistent 20 20 100 100 0 0
			post_receive 0 40020 0 60140 0 0
			post_send 40020 0 60140 0 0 0
		END
		[[ $(pairs | xargs) == "0 1 20230 30330 1 0 20230 30330" ]]
		nothing_is_amiss
		(($(request_ids MPI_REQUEST_CANCELLED | wc -l) == 10))
		(($(request_ids MPI_ISEND | head -n 20000 | sort -u | wc -l) == 2))
		(($(request_ids MPI_ISEND | tail -n 10 | sort -u | wc -l) == 10))
	done
}

@test "receives that fail in a wait are counted as lost" {
	for library in openmpi mpich; do
		mpi_compile $library requests mpi_requests.c
		mpi_profile $library 2 ./requests truncated
		[[ ! -s output.txt && $(traffic) == "post_send 20 0 320 0 0 0" ]]
		holds '.run.lost_events == 20'
	done
}

# call_bytes CALL: what the sites of that MPI function moved.
call_bytes() {
	jq --arg call "$1" '[.sites[] | select(.call == $call) | .bytes] | add' mpi.json
}

# every_family LIBRARY [LINE]: the line is the traffic of MPI 4's calls.
every_family() {
	mpi_compile "$1" families mpi_families.c
	mpi_profile "$1" 2 ./families
	[[ ! -s output.txt ]]
	grep . >expected <<-END
		communicators 0 0 0 0 2 6
		completions 24 24 96 96 0 0
		derived 2 2 96 96 0 0
		many 600 600 600 600 0 0
		modes 8 8 255 255 2 0
		neighbours 0 0 0 0 6 30
		non_blocking 0 0 0 0 6 48
		persistent 6 6 60 60 0 0
		probes 4 4 50 50 0 0
		rooted 0 0 0 0 12 190
		rootless 0 0 0 0 16 134
		swap_on 14 14 14 14 0 0
		threaded 120 120 240 240 0 0
		${2:-}
	END
	diff expected <(traffic)
	pairs
	nothing_is_amiss
	[[ $(call_bytes MPI_Put) == 200 && $(call_bytes MPI_Get) == 40 ]]
	[[ $(call_bytes MPI_File_write_at_all) == 1000 && $(call_bytes MPI_File_read_at) == 200 ]]
	# However often they failed, polls appear only when they succeeded.
	holds '[.sites[] | select(.call | test("^MPI_(Test|Im?probe)")) | .calls] | add <= 16' mpi.json
}

@test "Open MPI: every family of calls, also with ROMIO for files" {
	every_family openmpi
	if ompi_info | grep -q 'MCA io: romio'; then
		rm data
		OMPI_MCA_io=^ompio every_family openmpi
	fi
}

@test "MPICH: every family of calls, with those of MPI 4" {
	every_family mpich "version_4 3 3 82 82 6 48"
}

@test "the ABI tables agree with both libraries' headers" {
	mpi_compile openmpi abi mpi_abi.c -Wl,--no-as-needed -D_GNU_SOURCE -I"$ROOT"
	[[ $(./abi) == "Open MPI" ]]
	mpi_compile mpich abi mpi_abi.c -Wl,--no-as-needed -D_GNU_SOURCE -I"$ROOT"
	[[ $(./abi) == MPICH ]]
}

@test "every wrapper's signature agrees with MPICH's prototype" {
	need mpicc.mpich python3
	echo MPI_CALLS | gcc -E -P -imacros "$ROOT/record/sources/mpi/table.h" - >table.txt
	echo '#include <mpi.h>' | mpicc.mpich -E -P -x c - >header.txt 2>/dev/null
	run -0 python3 "$PROGRAMS/mpi_signatures.py" table.txt header.txt
	echo "$output"
	[[ $output =~ ^[0-9]+$ ]] && ((output > 300))
}

@test "the timeline has a process for each rank and an arrow for each message" {
	mpi_compile openmpi exchange mpi_exchange.c
	mpi_profile openmpi 3 ./exchange
	accconvert --to chrome trace -o timeline.json
	holds '[.traceEvents[] | select(.name == "process_name").args.name[:6]] ==
		["Rank 0", "Rank 1", "Rank 2"]' timeline.json
	holds '[.traceEvents[] | select(.bind_id)] | group_by(.bind_id) | length == 35 and
		all(sort_by(.name) | .[0].flow_in and .[1].flow_out and .[0].ts >= .[1].ts and
		    .[0].pid != .[1].pid)' timeline.json
}

@test "with a GPU, one row has a routine's host, region, kernel, copy and MPI figures" {
	need_mpi openmpi
	stand_in_gpu
	COMPILER=mpif90.openmpi gpu_compile offload tests/programs/mpi_offload.f90
	mpi_profile openmpi 4 ./offload
	mv output.txt out.txt
	expectations_hold
	by_timing holds '.routines[] | select(.name == "step") |
		[.cpu_s, .region_s, .kernel_s, .copy_s, .mpi_s] | all(. > 0)'
}

@test "an MPI that Python loads later is recorded" {
	need_mpi openmpi
	/usr/bin/python3 -c 'import mpi4py' || skip "python3-mpi4py is not installed"
	cat >swap.py <<-END
		from mpi4py import MPI
		world = MPI.COMM_WORLD
		other = 1 - world.rank
		world.Sendrecv(bytearray(1000), other, recvbuf=bytearray(5000), source=other)
		assert world.sendrecv(world.rank, other, source=other) == other
	END
	mpi_profile openmpi 2 /usr/bin/python3 swap.py
	pairs
	nothing_is_amiss
	holds '.pairs | length == 2 and all(.messages == 2 and .bytes > 1000 and .bytes < 1100)' mpi.json
}

@test "an MPI behind a plug-in opened with RTLD_LOCAL is recorded" {
	mpi_compile mpich exchange.so mpi_exchange.c -shared -fPIC
	compile host mpi_host.c
	mpi_profile mpich 3 ./host ./exchange.so
	[[ $(<output.txt) == "sum 98" ]]
	pairs
	holds '[.pairs[].bytes] | add == 240188' mpi.json
}

@test "an MPMD line, a wrapper script and the launcher under accrecord give one trace" {
	mpi_compile openmpi first mpi_exchange.c
	mpi_compile openmpi second mpi_exchange.F90 -DUSE_MPI_F08
	printf '#!/bin/sh\n"$@"\n' >wrap.sh
	chmod +x wrap.sh
	mpi_run openmpi 1 accrecord -q -o one ./first : -np 2 ./wrap.sh accrecord -q -o one ./second
	accrecord -q -o two mpirun.openmpi -np 1 ./wrap.sh ./first : -np 2 ./second </dev/null
	for trace in one two; do
		accreport flat --format json $trace >flat.json
		holds '.run.ranks == 3 and .run.complete and ([.routines[].bytes_sent] | add == 240188)'
	done
}

@test "a script that starts two jobs gives each rank one row" {
	mpi_compile mpich exchange mpi_exchange.c
	accrecord -q -o trace sh -c 'mpirun.mpich -np 3 ./exchange; mpirun.mpich -np 3 ./exchange' </dev/null
	accreport mpi --format json trace >mpi.json
	holds '[.ranks[].rank] | sort == [0, 1, 2]' mpi.json
	holds '([.ranks[].mpi_s] | add) - ([.sites[].mpi_s] | add) | fabs < 1e-6' mpi.json
}

# not_measured REASON: the trace has no MPI figures, and the table says why.
not_measured() {
	accreport flat --format json trace >flat.json
	holds '.routines | length > 0 and all(.messages_sent == null and .collectives == null)'
	accreport flat trace | tr '\n' ' ' | grep "$1"
}

@test "a statically linked MPI gives n/a and the reason" {
	need_mpi mpich
	read -ra libraries < <(pkg-config --static --libs mpich | sed 's/-lmpich//')
	read -ra flags < <(pkg-config --cflags mpich)
	compile exchange mpi_exchange.c "${flags[@]}" -s -l:libmpich.a "${libraries[@]}" -lm ||
		skip "MPICH cannot be linked statically here"
	mpi_run mpich 3 accrecord -q -o trace ./exchange >output.txt
	[[ $(<output.txt) == "sum 98" ]]
	not_measured "linked statically"
}

@test "an MPI of an unknown family works as before, and gives n/a and the reason" {
	compile libforeign.so mpi_foreign.c -DLIBRARY -shared -fPIC
	compile foreign mpi_foreign.c ./libforeign.so
	[[ $(accrecord -q -o trace ./foreign) == 54321 ]]
	not_measured "Foreign MPI 1.0.*unknown ABI"
	compile libforeign.so mpi_foreign.c -DLIBRARY -DSTANDARD_ABI -shared -fPIC
	[[ $(accrecord -q -f -o trace ./foreign) == 54321 ]]
	not_measured "standard ABI.*mpicc_abi"
}

@test "an MPI that is loaded but never called gives n/a and the reason" {
	mpi_compile mpich idle calls.c -Wno-psabi -Wl,--no-as-needed
	accrecord -q -o trace ./idle 1000000
	not_measured "no call of it was seen"
}

@test "a program that looks for an MPI finds none, and its report does not mention one" {
	compile probe mpi_probe.c -fPIE -pie
	[[ $(accrecord -q -o trace ./probe) == "weak absent, dlsym absent" ]]
	accreport flat trace >flat.txt
	run ! grep MPI flat.txt
}

@test "MPI_Abort is named, and the waiting rank is kept" {
	for library in openmpi mpich; do
		mpi_compile $library late mpi_late.c
		run -7 mpi_run $library 2 accrecord -q -o $library ./late abort
		accreport flat --format json $library >flat.json
		holds '.run | (.complete | not) and any(.warnings[]; test("rank 1 called MPI_Abort"))'
		holds '.run.ranks == 2'
		by_timing holds "$(routine receive mpi_s) > 0.1"
	done
}

@test "a rank that was not recorded is named, and the others are reported" {
	mpi_compile openmpi exchange mpi_exchange.c
	mpi_run openmpi 2 accrecord -q -o trace ./exchange : -np 1 ./exchange
	accreport flat --format json trace >flat.json
	holds '.run | (.complete | not) and any(.warnings[]; test("[Rr]ank 2"))'
	[[ $(routine ring messages_sent) == 20 ]]
	pairs
	holds '.unmatched_receives == 12 and .unmatched_sends == 11' mpi.json
}

@test "a second job never mixes with what a killed one left" {
	mpi_compile mpich late mpi_late.c
	mpi_compile mpich exchange mpi_exchange.c
	run ! mpi_run mpich 3 accrecord -q -o trace ./late die
	run ! mpi_run mpich 3 accrecord -q -o trace ./exchange
	[[ $output == *"replace it with -f"* ]]
	mpi_run mpich 3 accrecord -q -f -o trace ./exchange >output.txt
	accreport flat --format json trace >flat.json
	check_exchange
	holds 'all(.routines[]; .name != "dawdle")'
}

@test "Slurm's variables make the tasks of a step one trace" {
	compile calls calls.c -Wno-psabi -finstrument-functions
	for task in 2 0 1; do
		SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=3 SLURM_PROCID=$task \
			accrecord -q -o trace ./calls $((task + 1))
	done
	accreport flat --format json --ranks 2 trace >flat.json
	[[ $(routine leaf calls) == 3 ]]
	accreport flat --format json trace >flat.json
	holds '.run.ranks == 3 and .run.complete'
}
