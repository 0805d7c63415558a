#!/usr/bin/env bats
# The tables that `nsys stats` prints.
load common
load logs

# table REPORT: that table of nsys.txt, without its heading.
table() {
	sed -n "/'$1'/,/^\[/{/^\[/d; /./p}" "$LOGS/nsys.txt"
}

@test "nsys stats in a job's output gives one row for a routine's directives and kernels" {
	read_log "$LOGS/nsys.txt"
	holds '.run | .complete and .ranks == 1 and .warnings == []'
	holds '.routines[0] | .name == "relax" and .file == "solver.f90" and .regions == 1200 and
		.region_s == 1.7 and .kernels == 2400 and .kernel_s == 1.6 and .wall_s == null'
	holds 'any(.routines[]; .name == "step" and .scope == "sea" and .kernel_s == 0.4)'
	holds 'any(.routines[]; .name == "[directives in main.f90]" and .region_s == 0.071)'
	holds 'any(.routines[]; .name == "[unattributed]" and .copy_s == 0.088 and .memset_s == 0.05 and
		.bytes_to_device == 600e6 and .bytes_to_host == 200.25e6)'
	view_holds regions "$LOGS/nsys.txt" '.regions[0] | .line == 12 and .kernel_s == 1.6'
	view_holds data "$LOGS/nsys.txt" '[.migrations[] | [.count, .bytes]] == [[64, 13.5e6]]'
	view_holds ranges "$LOGS/nsys.txt" '[.ranges[] | [.name, .time_s]] == [["time step", 2.5]]'
	view_holds mpi "$LOGS/nsys.txt" '[.sites[] | [.call, .calls, .mpi_s, .wait_s, .messages]] ==
		[["MPI_Recv", 20, 0.3, null, null]]'
}

@test "every format and locale gives the same rows" {
	same_as "$LOGS/nsys.txt" <"$LOGS/nsys.csv"
	sed -E '/^ +(Time|Total|[0-9])/{s/^ +/| /; s/  +/ | /g; s/$/ |/}; /^ -/y/ /+/' "$LOGS/nsys.txt" |
		same_as "$LOGS/nsys.txt"
	sed -E 's/ +/ /g' "$LOGS/nsys.txt" | same_as "$LOGS/nsys.txt"
	sed -E 's/([0-9]),/\1_/g; s/([0-9])\.([0-9])/\1,\2/g; s/([0-9])_([0-9]{3})/\1.\2/g
		s/([0-9])_([0-9]{3})/\1.\2/g; s/2>_/2>,/' "$LOGS/nsys.txt" | same_as "$LOGS/nsys.txt"
	sed -E 's/,([^ ])/;\1/g; s/([0-9])\.([0-9])/\1,\2/g; s/$/;;/; /^T/s/.*/\U&/' "$LOGS/nsys.csv" |
		same_as "$LOGS/nsys.txt"
}

@test "columns go by their titles, and so do units" {
	cat >log <<-'EOF'
		Name,Instances,Total Time (ms)
		relax_12_gpu,"1,200","1,500.0000"
		Operation,Count,Total (GiB)
		[CUDA memcpy DtoH],2,1.500
	EOF
	read_log log
	holds '.routines[0] | .kernels == 1200 and .kernel_s == 1.5 and .copy_s == null'
	[[ $(sum_of bytes_to_host) == $((3 << 29)) ]]
}

@test "the tables of 2020 are read, and OpenMP's is not taken for kernels" {
	read_log "$LOGS/nsys-2020.txt"
	holds '.run.warnings == [] and [.routines[] | [.name, .kernel_s, .bytes_to_device]] ==
		[["relax", 1.5, 0], ["step", 0.4, 0], ["[unattributed]", 0, 3072000]]'
	view_holds data "$LOGS/nsys-2020.txt" '.migrations[0] | .direction == "to host" and .bytes == 4194304'
}

@test "a GPU trace is added up" {
	read_log "$LOGS/nsys-trace.txt"
	holds '.routines[0] | .name == "relax" and .kernels == 2 and .kernel_s == 0.000026'
	[[ "$(sum_of copy_s) $(sum_of bytes_to_device)" == "0.0008 8000000" ]]
}

@test "a table alone leaves n/a what the others would tell" {
	table cuda_gpu_kern_sum >log
	read_log log
	holds 'all(.routines[]; .kernel_s > 0 and .copy_s == null and .memset_s == null and .region_s == null)'
	accreport data log | grep -q 'does not tell of copies'
	table cuda_gpu_mem_time_sum >log
	read_log log
	holds '.routines[0] | .copy_s == 0.088 and .kernels == null and .bytes_to_device == null'
	table osrt_sum >log
	run -1 accreport flat log
	[[ $output == *"line 1"*cuda_gpu_kern_sum* ]]
}

@test "a program's own table of timers is not taken for Nsight's" {
	for title in 'Name        Calls' 'Operation   Count'; do
		printf '%s\n' "$title  Total Time (s)" 'Main Loop   10  1.5' 'io   2  0.5' |
			cat - "$LOGS/timing.txt" | same_as "$LOGS/timing.txt"
		holds '.run.warnings == []'
	done
}

@test "a repeated report counts once, and another rank's counts again" {
	cat "$LOGS/nsys.txt" "$LOGS/nsys.csv" | same_as "$LOGS/nsys.txt"
	holds '.run.ranks == 1'
	sed 's/000,000 /000,001 /' "$LOGS/nsys.txt" | cat "$LOGS/nsys.txt" "$LOGS/nsys.txt" - >log
	read_log log
	holds '.run.ranks == 2 and .run.complete'
	[[ "$(sum_of kernels) $(sum_of bytes_to_device)" == "5000 1200000000" ]]
}

@test "missing and torn rows, coarse units and doubled waits are told" {
	sed '/sea::step/d' "$LOGS/nsys.txt" >log
	read_log log
	holds '(.run.complete | not) and (.run.warnings[0] | contains("lacks some rows"))'
	sed 's/,400000000,100,/,4000000,100,/' "$LOGS/nsys.csv" >log
	read_log log
	holds '(.run.complete | not) and (.run.warnings[0] | contains("line 8: this row is torn"))'
	printf '%s\n' 'Total (MB),Count,Operation' '0.000,9,[CUDA memcpy HtoD]' >log
	read_log log
	holds '.routines[0].bytes_to_device == null and (.run.warnings[0] | contains("mem=B"))'
	printf '%s\n' 'Total Time (ns),Num Calls,Name' '500,2,Wait@a.f90:7' >log
	read_log log
	holds '.routines[0].region_s == 5e-7 and (.run.warnings[0] | contains("can be double"))'
}

@test "a log that names no routine says which views show it" {
	printf '%s\n' 'Total Time (ns),Instances,Style,Range' '500,2,PushPop,MPI:MPI_Init' >log
	accreport flat log | grep 'names no routine; the views mpi, ranges'
}

@test "what nsys itself prints of real exports has their totals" {
	command -v nsys >/dev/null || skip "nsys is not installed"
	[[ -d $SHARED_DATA/imports/nsight ]] || skip "SHARED_DATA has no Nsight exports"
	while read -r name totals; do
		zstd -qdc "$SHARED_DATA/imports/nsight/$name.sqlite.zst" >"$name.sqlite"
		for format in column table csv; do
			nsys stats --format "$format:mem=B" "$name.sqlite" >log \
				--report cuda_gpu_kern_sum,cuda_gpu_sum,cuda_gpu_trace,cuda_gpu_mem_size_sum
			read_log log
			holds ".run.complete and [.routines | (map(.kernels) | add),
				(map(.kernel_s * 1e9 | round) | add),
				(map(.bytes_to_device + .bytes_to_host) | add)] == [$totals]"
		done
	done <<-'EOF'
		miniweather-openacc-2025.6 4162, 206129978, 128475640
		cloverleaf-2024.5 1312, 294404540, 225116952
	EOF
}
