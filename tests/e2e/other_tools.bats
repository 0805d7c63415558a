#!/usr/bin/env bats
# Other tools' archives: real ones, and small ones written here for what those lack.
# shellcheck disable=SC2154 # bats sets $stderr
load common

CORPUS=$SHARED_DATA/otf2

# foreign: writes the archive "trace" from the records on stdin.
foreign() {
	/usr/bin/python3 -c 'import _otf2' 2>/dev/null || skip "python3-otf2 is not installed"
	"$ROOT/tests/tools/write_foreign.py" trace
}

# expect KIND...: the dump's lines of those kinds, with spaces for tabs, are those on stdin.
expect() {
	dump_trace trace >dump
	diff - <(IFS='|' && grep -E "^($*)" dump | tr '\t' ' ')
}

@test "calls, times and bytes of every stored archive agree with otf2-print" {
	need_data otf2
	for anchor in "$CORPUS"/*/*.otf2; do
		echo "$anchor"
		accreport flat --libraries --format json "$anchor" >flat.json
		dump_trace "$anchor" >dump
		"$ROOT/tests/tools/compare_with_otf2_print.py" "$anchor" flat.json dump
		holds '.run.complete'
	done
}

@test "the profile of a generated trace is exact, on one thread and on several" {
	gen_trace trace 300000 3 | tail -n +2 | sort >truth
	for jobs in 1 3; do
		accreport flat --libraries --format json -j $jobs trace | jq -r '.routines[] |
			[.name, .calls, (.inclusive_s, .wall_s | . * 1e9 | round)] | @tsv' | sort | diff - truth
	done
}

@test "CloverLeaf's regions, kernels, copies and messages are on their routines" {
	need_data otf2
	accreport flat --format json "$CORPUS/scorep4-openacc-cloverleaf" >flat.json
	holds '[.routines[].kernels] | add == 7610'
	holds '[.routines[] | select(.name | startswith("["))] | all(.kernels == 0 and .copy_s == 0)'
	holds 'all(.routines[]; .memset_s == null)'
	holds '.routines[] | select(.name == "clover_pack_message_left") |
		.calls == 585 and .regions == 585 and .kernels == 585 and .bytes_to_host > 0 and .bytes_to_device == 0'
	holds '[.routines[].messages_sent] | add == 302'
	# cuInit, cuDevicePrimaryCtxRetain and acc_init, by otf2-print.
	near "$(routine '[GPU start-up]' wall_s)" 0.470 1
	# PGI names a kernel after its routine, which the pairing by order never looks at.
	dump_trace "$CORPUS/scorep4-openacc-cloverleaf" | awk -F'\t' '$1 == "enter" && $4 ~ /_gpu/ {
		sub(/_[0-9]+_gpu.*/, "", $4); seen++; wrong += !index($6, "<" $4 "<") }
		END { exit seen != 7610 || wrong }'
}

@test "the CPU profile of a trace without samples can be read back whole" {
	gen_trace trace 1000 2 >/dev/null
	accconvert --to nvprof trace -o saved.txt
	accreport flat --format json trace >trace.json
	accreport flat --format json saved.txt >flat.json
	holds '.run.complete and .run.ranks == 2'
	near "$(jq .run.thread_s flat.json)" "$(jq .run.thread_s trace.json)" 0.1
}

@test "the body of a Score-P data region is no region time, and its MPI calls are MPI's" {
	foreign <<-'EOF'
		Location 0
		Region 0, 'main'
		Region 1, 'acc_data@t.c:10', PARADIGM_OPENACC
		Region 2, 'cuMemcpyHtoD', PARADIGM_CUDA
		Region 3, 'acc_compute@t.c:12', PARADIGM_OPENACC
		Region 4, 'MPI_Barrier', PARADIGM_MPI
		at 0
		Enter 0, 0
		Enter 0, 1
		Enter 1, 2
		Leave 3, 2
		Enter 7, 3
		Leave 15, 3
		Enter 31, 4
		Leave 63, 4
		Enter 127, 2
		Leave 255, 2
		Leave 511, 1
		Leave 511, 0
	EOF
	accreport flat --format json trace >flat.json
	holds '.routines[0] | [.region_s, .gpu_wait_s, .cpu_s, .mpi_s] | map(. * 1e9 | round) ==
		[1 + 2 + 8 + 128 + 256, 1 + 2 + 8 + 128 + 256, 4 + 16 + 64, 32]'
}

@test "repairs are counted and told" {
	foreign <<-'EOF'
		Location 0
		Region 1, 'a'
		Region 2, 'b'
		Region 3, 'c'
		at 0
		Enter 0, 1
		Enter 10, 2
		Enter 20, 3
		Leave 30, 2
		Leave 40, 3
		Enter 50, 99
		MpiSend 60, 0, 7, 0, 8
	EOF
	expect enter leave warning <<-'EOF'
		enter 0 0 a
		enter 0 10 b
		enter 0 20 c
		leave 0 30 c
		leave 0 30 b
		leave 0 60 a
		warning Repaired regions never left, now closed at their location's last event: 1.
		warning Repaired regions still open when an outer one was left, now closed with it: 1.
		warning Repaired leave records of regions that were not open, now ignored: 1.
		warning Repaired references to things that are not defined, now ignored: 2.
	EOF
}

@test "a task that is left under another name ends there, and a lost enter ends nothing else" {
	foreign <<-'EOF'
		Location 0
		Region 1, 'main'
		Region 2, 'task'
		Region 3, 'action'
		at 0
		Enter 0, 1
		Enter 10, 2
		Leave 11, 3
		Enter 20, 2
		Leave 21, 3
		Leave 22, 2
		Leave 90, 1
	EOF
	expect enter leave warning <<-'EOF'
		enter 0 0 main
		enter 0 10 task
		leave 0 11 task
		enter 0 20 task
		leave 0 21 task
		leave 0 90 main
		warning Repaired leave records of regions that were not open, now ignored: 1.
		warning Repaired regions left under another name, now closed at that leave: 2.
	EOF
}

@test "messages without their calls are counted and paired" {
	foreign <<-'EOF'
		LocationGroup 1
		Location 0
		Location 1, LOCATION_TYPE_CPU_THREAD, 1
		Region 1, 'task'
		Group 0, '', GROUP_TYPE_COMM_LOCATIONS, PARADIGM_MPI, GROUP_FLAG_NONE, [0, 1]
		Group 1, '', GROUP_TYPE_COMM_GROUP, PARADIGM_MPI, GROUP_FLAG_NONE, [0, 1]
		Comm 0, 'world', 1, NONE, COMM_FLAG_NONE
		at 0
		MpiSend 10, 1, 0, 0, 800
		at 1
		Enter 15, 1
		MpiRecv 20, 0, 0, 0, 800
		Leave 25, 1
	EOF
	accreport mpi --format json trace >mpi.json
	holds '.pairs == [{from: 0, to: 1, messages: 1, bytes: 800}] and .unmatched_sends == 0' mpi.json
	accreport mpi trace | grep -q 'has messages but not the MPI calls'
	accreport flat --format json trace >flat.json
	holds '([.routines[].bytes_sent] | add) == 800 and all(.routines[]; .mpi_s == null)'
}

@test "nodes for a machine's cores and processes are no hosts" {
	foreign <<-'EOF'
		SystemTreeNode 1, '0', 'tile', 0
		SystemTreeNodeDomain 1, SYSTEM_TREE_DOMAIN_CORE
		SystemTreeNode 2, '5', 'cpu', 1
		SystemTreeNode 3, 'app', 'process', 0
		Region 1, 'task'
		LocationGroup 1, 2
		LocationGroup 2, 3
		Location 0
		Location 1, LOCATION_TYPE_CPU_THREAD, 1
		Location 2, LOCATION_TYPE_CPU_THREAD, 2
		at 0
		Enter 0, 1
		Leave 5, 1
		at 1
		at 2
	EOF
	accreport info trace | grep -Eq '^hosts? +host$'
}

@test "samples without weights get the time before them, less that in MPI" {
	foreign <<-'EOF'
		Location 0
		Region 0, 'main', PARADIGM_SAMPLING
		Region 1, 'work', PARADIGM_SAMPLING
		Region 2, 'MPI_Wait', PARADIGM_MPI
		CallingContext 0, 0, NONE, NONE
		CallingContext 1, 1, NONE, 0
		CallingContext 2, 2, NONE, 0
		InterruptGenerator 0, 'timer', INTERRUPT_GENERATOR_MODE_TIME, BASE_DECIMAL, -6, 1
		at 0
		CallingContextSample 1000, 1, 3, 0
		CallingContextSample 9000, 1, 1, 0
		CallingContextEnter 10000, 0, 2
		CallingContextSample 11000, 1, 2, 0
		CallingContextEnter 11500, 2, 2
		CallingContextSample 12000, 2, 1, 0
		CallingContextLeave 14000, 2
		CallingContextLeave 14200, 0
	EOF
	expect sample <<-'EOF'
		sample 0 1000 <work<main 1000 0 0 0
		sample 0 9000 <work<main 1000 0 0 0
		sample 0 11000 <work<main 1000 0 0 0
		sample 0 11500 <main 500 0 0 0
		sample 0 14200 <main 200 0 0 0
	EOF
	accreport flat --format json trace >flat.json
	near "$(routine work wall_s)" 0.000003 0.01
	near "$(routine main mpi_s)" 0.0000025 0.01
	near "$(routine main wall_s)" 0.0000032 0.01
}

@test "a task that is switched out and resumed is one call" {
	foreign <<-'EOF'
		Location 0
		Region 0, 'main'
		Region 1, 'one'
		Region 2, 'two'
		at 0
		Enter 0, 0
		ThreadTeamBegin 0, 0
		ThreadTaskSwitch 10, 0, 0, 1
		Enter 10, 1
		ThreadTaskSwitch 20, 0, 0, 2
		Enter 20, 2
		ThreadTaskSwitch 50, 0, 0, 1
		Leave 55, 1
		ThreadTaskComplete 55, 0, 0, 1
		ThreadTaskSwitch 55, 0, 0, 2
		Leave 62, 2
		ThreadTaskComplete 62, 0, 0, 2
		ThreadTaskSwitch 62, 0, 0, 0
		ThreadTeamEnd 70, 0
		Leave 70, 0
	EOF
	accreport flat --format json trace >flat.json
	holds '[.routines[] | [.name, .calls, (.wall_s * 1e9 | round)]] ==
		[["two", 1, 37], ["main", 1, 18], ["one", 1, 15]] and .run.warnings == []'
}

@test "peers are world ranks in split, inter- and self communicators" {
	foreign <<-'EOF'
		LocationGroup 1
		LocationGroup 2
		Location 50, LOCATION_TYPE_CPU_THREAD, 2
		Location 2**40, LOCATION_TYPE_CPU_THREAD, 0
		Location 70, LOCATION_TYPE_CPU_THREAD, 1
		Group 0, '', GROUP_TYPE_COMM_LOCATIONS, PARADIGM_MPI, GROUP_FLAG_NONE, [50, 2**40, 70]
		Group 1, '', GROUP_TYPE_COMM_GROUP, PARADIGM_MPI, GROUP_FLAG_NONE, [2, 1]
		Group 2, '', GROUP_TYPE_COMM_GROUP, PARADIGM_MPI, GROUP_FLAG_NONE, [0]
		Group 3, '', GROUP_TYPE_COMM_GROUP, PARADIGM_MPI, GROUP_FLAG_GLOBAL_MEMBERS, [2, 1]
		Group 4, '', GROUP_TYPE_COMM_SELF, PARADIGM_MPI, GROUP_FLAG_NONE, []
		Comm 10, 'split', 1, NONE, COMM_FLAG_NONE
		InterComm 11, 'bridge', 2, 1, NONE, COMM_FLAG_NONE
		Comm 12, 'global', 3, NONE, COMM_FLAG_NONE
		Comm 13, 'self', 4, NONE, COMM_FLAG_NONE
		at 50
		MpiSend 1, 1, 11, 1, 8
		at 2**40
		MpiSend 2, 0, 10, 2, 8
		MpiSend 3, 0, 11, 3, 8
		MpiSend 4, 2, 12, 4, 8
		MpiSend 5, 0, 13, 5, 2**63
	EOF
	expect message warning <<-'EOF'
		message 0 1 0 1 1 8
		message 1 2 0 2 2 8
		message 1 3 0 0 3 8
		message 1 4 0 2 4 8
		message 1 5 0 1 5 0
		warning Repaired sizes of a petabyte or more, now 0: 1.
	EOF
	accconvert --to otf2 trace -o copy
	diff <(dump_trace copy | grep ^message) <(grep ^message dump)
}

@test "with fewer calls than kernels, each goes to the last call before it" {
	foreign <<-'EOF'
		Location 0
		Location 1, LOCATION_TYPE_ACCELERATOR_STREAM
		Region 0, 'main'
		Region 1, 'cudaGraphLaunch', PARADIGM_CUDA
		Region 2, 'cuGraphLaunch', PARADIGM_CUDA
		Region 3, 'node'
		Region 4, 'cudaMemcpy', PARADIGM_CUDA
		Group 0, '', GROUP_TYPE_COMM_LOCATIONS, PARADIGM_CUDA, GROUP_FLAG_NONE, [0, 1]
		Group 1, '', GROUP_TYPE_COMM_GROUP, PARADIGM_CUDA, GROUP_FLAG_NONE, [0, 1]
		Comm 0, '', 1, NONE, COMM_FLAG_NONE
		RmaWin 0, '', 0, RMA_WIN_FLAG_NONE
		at 0
		Enter 0, 0
		Enter 1, 1
		Enter 2, 2
		Leave 3, 2
		Leave 4, 1
		Enter 5, 4
		Leave 6, 4
		Leave 50, 0
		at 1
		Enter 10, 3
		Leave 15, 3
		Enter 20, 3
		Leave 25, 3
		RmaGet 30, 0, 1, 64, 42
		RmaOpCompleteBlocking 35, 0, 42
	EOF
	expect 'enter.1' <<-'EOF'
		enter 1 10 node correlation=1 cause=<cuGraphLaunch<cudaGraphLaunch<main
		enter 1 20 node correlation=1 cause=<cuGraphLaunch<cudaGraphLaunch<main
		enter 1 30 copy on device correlation=2 cause=<cudaMemcpy<main bytes=64 direction=3
	EOF
}

@test "every kind of record and attribute that the library writes is stepped over exactly" {
	/usr/bin/python3 -c 'import _otf2' 2>/dev/null || skip "python3-otf2 is not installed"
	"$ROOT/tests/tools/every_record.py" >records
	foreign <records
	accreport flat --format json trace >flat.json
	holds '.run.complete and (.routines | length) >= 77'
	holds '[.routines[] | [.calls, (.inclusive_s * 1e9 | round)]] | unique == [[14, 140]]'
}

@test "a big-endian event file is read" {
	foreign <<-'EOF'
		Location 0
		Region 0x0102, 'big'
		at 0
		Enter 0, 0
	EOF
	zeros='\0\0\0\0\0\0'
	printf '%b' "\3\x23$zeros\0\1$zeros\0\2" "\5$zeros\1\0\x0c\2\1\2" "\5$zeros\2\1\x0d\2\1\2" '\2\1' \
		>trace/traces/0.evt
	otf2-print trace/traces.otf2 2>/dev/null | grep -E 'LEAVE +0 +513 +Region: "big"'
	expect enter leave <<-'EOF'
		enter 0 256 big
		leave 0 513 big
	EOF
}

@test "nesting and names beyond the limits are refused" {
	{ printf '%s\n' 'Location 0' "Region 0, 'deep'" 'at 0' && yes 'Enter 1, 0' | head -65537; } | foreign
	run -1 --separate-stderr accreport flat trace
	[[ $stderr == "accreport: trace/traces.otf2 has regions nested more than 65,536 deep"* ]]
	rm -r trace
	echo "Region 0, 'x' * (2**20 + 1)" | foreign
	run -1 --separate-stderr accconvert --to chrome trace
	[[ $stderr == "accconvert: trace/traces.otf2 has a name of more than 1 MiB"* && ! -e trace.json ]]
}
