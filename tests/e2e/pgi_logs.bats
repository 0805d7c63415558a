#!/usr/bin/env bats
# Old results of PGI's tools: those in tests/logs, and real ones where they are at hand.
load common
load logs

REAL=$SHARED_DATA/pgi-logs

@test "info counts no events in a log" {
	run -0 accreport info "$LOGS/timing.txt"
	[[ $output == *PGI_ACC_TIME* && $output != *events* ]]
}

@test "a timing log gives counts and device times, and n/a for what it lacks" {
	read_log "$LOGS/timing.txt"
	holds '.run | .complete and .ranks == 1 and .warnings == []'
	holds '.routines[0] | .name == "relax" and .file == "/src/heat/solver.f90" and
		.regions == 500 and .kernels == 1000 and .kernel_s == 1.20325 and .copy_s == 0.3 and
		.wall_s == null and .region_s == null and .bytes_to_device == null'
	accreport kernels --format json "$LOGS/timing.txt" >kernels.json
	holds '.kernels[0] | .line == 14 and .grid == "64-256x2" and .max_s == 0.0026' kernels.json
	accreport regions --format json "$LOGS/timing.txt" >regions.json
	holds 'any(.regions[]; .line == 55 and .count == 4 and .copy_s == 0.048)' regions.json
	accconvert --to pgi-time "$LOGS/timing.txt" | diff - "$LOGS/timing.txt"
}

@test "without CUPTI a log's kernels have no time, rather than none" {
	sed '/launched/,/elapsed/{/device time/d}; s/1,503,250/300,000/; s/48,017/48,000/' \
		"$LOGS/timing.txt" >log
	read_log log
	holds '.routines[0] | .kernels == 1000 and .kernel_s == null and .elapsed_s == 1.5265'
	holds '.run.complete and (.run.warnings[0] | contains("CUPTI"))'
}

@test "a pgprof summary gives one row for a routine's host symbol, directives and kernels" {
	read_log "$LOGS/summary.txt"
	holds '.routines[0] | .name == "relax" and .scope == "solver" and .wall_s == 3.1 and
		.region_s == 1.695 and .regions == 500 and .kernel_s == 1.2'
	holds 'any(.routines[]; .name == "heat" and .wall_s == 0.4 and .inclusive_s == 4 and
		.kernel_s == 0.1)'
	holds '.run.thread_s == 4 and (.run.warnings[0] | startswith("4.000 s"))'
	read_log --libraries "$LOGS/summary.txt"
	holds '.run.thread_s == 8'
	[[ $(routine cuStreamSynchronize wall_s) == 2 ]]
}

@test "a kernel of GCC's joins the CPU profile's row of its routine" {
	# shellcheck disable=SC2016 # the dollars are in the name
	sed 's/relax_12_gpu/solver::relax$_omp_fn$0/; s/solver_relax_/relax/' "$LOGS/summary.txt" >log
	read_log log
	[[ "$(routine relax wall_s) $(routine relax kernel_s)" == "3.1 1.2" ]]
}

@test "a CPU profile by instruction gives the rows of one by function" {
	sed -E '/CPU profiling/,/Data collected/s/^ *[0-9].*/& (.\/heat.f90:12 0x493)/' "$LOGS/summary.txt" |
		same_as "$LOGS/summary.txt"
}

@test "a blank before a bracket does not end a C++ name in a CPU profile" {
	sed 's/report_/void (anonymous namespace)::report<int>(void (*)(int))/' "$LOGS/summary.txt" >log
	read_log log
	[[ $(routine report wall_s) == 0.5 ]]
}

@test "nvprof's CSV, its older layout and its GPU trace are read" {
	read_log "$LOGS/summary.csv"
	holds '.routines[0] | .name == "step" and .scope == "sea" and .kernel_s == 0.9'
	sed 's/,/;/g; s/; /, /g; s/\([0-9]\)\./\1,/g; s/"//g' "$LOGS/summary.csv" | same_as "$LOGS/summary.csv"
	sed '/Time(%)/ { s/"//g; s/,/ ,/g; s/.*/\U&/ }' "$LOGS/summary.csv" | same_as "$LOGS/summary.csv"
	sed -E '/CPU profiling/,$d; s/^ *Type  /  /; s/^ *GPU activities://
		s/^ *(API calls|OpenACC .excl.):/==700== \1:\nTime(%) Time Calls Avg Min Max Name\n/' \
		"$LOGS/summary.txt" >older.txt
	sed '/CPU profiling/,$d' "$LOGS/summary.txt" | same_as older.txt
	read_log "$LOGS/trace.txt"
	holds '.routines[0] | .name == "solve_kernel" and .kernels == 2 and .kernel_s == 0.000024'
}

@test "nvprof's GPU trace gives the same as text and as CSV, with its bytes" {
	same_as "$LOGS/trace.txt" <"$LOGS/trace.csv"
	[[ $(sum_of bytes_to_host) == 8192 && $(sum_of bytes_to_device) == 0 ]]
	sed '/^==/d; s/,/;/g; s/\./,/g; s/"//g' "$LOGS/trace.csv" | same_as "$LOGS/trace.txt"
	sed '/^ms,us/d' "$LOGS/trace.csv" >no-units.csv
	run -1 accreport flat no-units.csv
	[[ $output == *"line 4"*"row of units"* ]]
}

@test "a GPU trace has migration, and beside a summary it gives only the sizes" {
	cat >log <<-'EOF'
		==1== Profiling result:
		Start Duration Grid Size Block Size Regs* SSMem* DSMem* Device Context Stream Unified Memory Virtual Address Name
		1.0000ms - - - - - - - - - PC 0x400 0x7000 [Unified Memory CPU page faults]
		2.0000ms 500.00us (1 1 1) (32 1 1) 9 0B 0B GPU 108 1 7 - - step(int) [108]
		2.1000ms 400.00us - - - - - GPU 108 - - 2 0x7000 [Unified Memory GPU page faults]
		2.2000ms 10.000us - - - - - GPU 108 - - 64.000000KB 0x7000 [Unified Memory Memcpy HtoD]
	EOF
	view_holds data log '.run.complete and [.migrations[] | [.bytes, .copy_s]] == [[65536, 0.00001]]'
	view_holds kernels log '[.kernels[].name] == ["step(int)"]'
	cat "$LOGS/trace.txt" - >both <<-'EOF'
		Time(%) Time Calls Avg Min Max Name
		75.00% 24.000us 2 12.000us 12.000us 12.000us solve_kernel
		25.00% 8.0000us 2 4.0000us 4.0000us 4.0000us [CUDA memcpy DtoH]
	EOF
	same_as "$LOGS/trace.txt" <both
}

@test "nvprof's managed memory, memsets and ranges are read" {
	view_holds data "$LOGS/managed.txt" '[.migrations[] | [.direction, .count, .bytes, .copy_s]] ==
		[["to device", 96, 12582912, 0.0015], ["to host", 12, 1572864, 0.00025]]'
	view_holds ranges "$LOGS/managed.txt" '[.ranges[] | [.name, .count, .time_s, .kernel_s]] ==
		[["time step", 4, 0.06, null]]'
	read_log "$LOGS/managed.txt"
	[[ "$(sum_of kernel_s) $(sum_of memset_s) $(sum_of copy_s)" == "0.04 0.01 0.00175" ]]
	accreport flat "$LOGS/managed.txt" | grep -q Memset
	cat "$LOGS/timing.txt" "$LOGS/managed.txt" >both
	view_holds data both '[.migrations[].bytes] | add == 13.5 * 1024 * 1024'
}

@test "no view takes a log's silence for something that did not happen" {
	for view in data ranges mpi; do
		run -0 accreport "$view" "$LOGS/table.txt"
		[[ $output == *"The log does not tell of"* ]]
	done
	view_holds regions "$LOGS/summary.txt" '.regions != [] and all(.regions[]; .copy_s == null)'
}

@test "a whole log that ends in markup and no newline is complete" {
	for end in '```' '~~~' '</pre>' '[/code]' '$ '; do
		{ cat "$LOGS/timing.txt" && printf %s "$end"; } | same_as "$LOGS/timing.txt"
	done
	for log in "$LOGS"/{timing.txt,summary.txt,trace.txt,nsys.csv}; do
		printf '%s\n%s%s' '```' "$(<"$log")" '```' | same_as "$log"
	done
}

@test "pgprof.out gives calls, own and inclusive time, and lines" {
	read_log "$LOGS/classic.txt"
	holds '.routines[0] | .name == "step" and .scope == "Sea" and .file == "sea.cc" and
		.line == 10 and .calls == 300 and .wall_s == 6.25 and .inclusive_s == 6.5'
	accreport source --format json step "$LOGS/classic.txt" >source.json
	holds '[.lines[] | [.line, .wall_s]] == [[12, 6], [20, 0.25]]' source.json
}

@test "the exported table's split rows are merged, and an inferred scale is told" {
	read_log "$LOGS/table.txt"
	holds '.routines[0] | .name == "relax" and .wall_s == 12 and .region_s == 0.9 and
		.kernel_s == 0.8'
	holds '.routines | length == 3'
	holds 'any(.run.warnings[]; contains("inferred") and contains("750 is read as 0.750 s"))'
	accreport kernels --format json "$LOGS/table.txt" >kernels.json
	holds '.kernels[0] | .kernel_s == 0.8 and .launches == null' kernels.json
	accconvert --to pgprof-table "$LOGS/table.txt" | same_as "$LOGS/table.txt"
	holds '.run.warnings == []'
}

@test "diff compares two logs" {
	sed 's/total=1,200,000/total=600,000/; s/avg=2,400/avg=1,200/; s/1,503,250/903,250/
		s/total=1,215,500/total=452,000/; s/avg=2,431/avg=904/' "$LOGS/timing.txt" >after
	accreport diff --format json "$LOGS/timing.txt" after >diff.json
	near "$(routine relax speedup diff.json)" "$(jq -n '1.5265 / 0.911')" 0.01
}

@test "logs as people keep them give the same rows" {
	for log in "$LOGS"/{timing.txt,summary.txt,summary.csv,classic.txt,table.txt,trace.txt,trace.csv} \
		"$LOGS"/{managed.txt,nsys.txt,nsys.csv,nsys-2020.txt,nsys-trace.txt}; do
		echo "$log"
		{ echo "step 1: 50% done" && cat "$log" && echo "job 17 ended"; } | same_as "$log"
		{ printf '\xef\xbb\xbf' && sed 's/$/\r/' "$log"; } | same_as "$log"
		iconv -t UTF-16 "$log" | same_as "$log"
		gzip -c "$log" | same_as "$log"
		zstd -c "$log" | same_as "$log"
		for edit in 's/^ *//' 's/^/[1,0]<stderr>:/' 's/^/[0] /' 's/^/ 0: /' 's/^/> /' \
			's/^/x3006c0s1b0n0.hsn 0: /' 's/^/2024-05-01T10:00:00.1234567Z /' 's/^/[10:00:00] /'; do
			sed "$edit" "$log" | same_as "$log"
		done
	done
	sed "s/  */ /g" "$LOGS/timing.txt" | same_as "$LOGS/timing.txt"
	sed 'a step 2 of 9' "$LOGS/timing.txt" | same_as "$LOGS/timing.txt"
}

@test "ranks add up, one after another or labelled and interleaved" {
	cat "$LOGS/timing.txt"{,} >both
	read_log both
	holds '.run.ranks == 2 and .routines[0].kernel_s == 2.4065 and .routines[0].regions == 1000'
	paste -d '\n' <(sed 's/^/0: /' "$LOGS/timing.txt") <(sed 's/^/12: /' "$LOGS/timing.txt") |
		tee labelled | same_as both
	read_log --ranks 12 labelled
	holds '.run.ranks == 1 and .routines[0].regions == 500'
}

@test "a cut or torn log gives what is sound, and the line of the damage" {
	head -c -20 "$LOGS/timing.txt" >cut.txt
	read_log cut.txt
	holds '(.run.complete | not) and (.run.warnings[0] | contains("cut.txt, line 31"))'
	[[ $(routine relax copy_s) == 0.3 && $(routine heat kernels) == 1 ]]
	sed '6s/ 1500 .*/ 15step 3/' "$LOGS/summary.txt" >torn.txt
	read_log torn.txt
	holds '(.run.complete | not) and (.run.warnings[0] | contains("torn.txt, line 6"))'
	[[ $(routine relax kernel_s) == 1.2 ]]
}

@test "a file that is no log, or a selection that cannot apply, is refused in one line" {
	echo hello >notes.txt
	run -1 accreport flat notes.txt
	[[ $output == *"neither a trace nor a log"* && ${#lines[@]} == 1 ]]
	run -1 accreport flat --from 1 "$LOGS/timing.txt"
	[[ $output == *"only totals"* ]]
	run -1 accconvert --to pgi-time "$LOGS/table.txt"
	[[ $output == *"no timing data"* ]]
}

@test "real timing logs are read with their own totals, and written again line for line" {
	need_data pgi-logs
	for log in "$REAL"/time-*.txt; do
		echo "$log"
		read_log "$log"
		holds .run.complete
		near "$(jq -n "1e6 * ($(sum_of kernel_s) + $(sum_of copy_s))")" \
			"$(awk '$1 == "time(us):" { gsub(",", ""); t += $2 } END { print t }' "$log")" 0 0.01
		(($(sum_of kernels) == $(awk '/ launched / { n += $(NF - 1) } END { print n }' "$log")))
		[[ $log == *pgi13* ]] ||
			accconvert --to pgi-time "$log" | tail -n +2 | diff - <(sed -n '/^Accelerator/,$p' "$log")
	done
}

# seconds_in PATTERN FILE: the sum of the first time on each matching line.
seconds_in() {
	awk -v pattern="$1" '$0 ~ pattern && match($0, /% +[0-9.]+[num]?s /) {
		time = substr($0, RSTART + 1, RLENGTH - 2)
		sum += time * (time ~ /ns/ ? 1e-9 : time ~ /us/ ? 1e-6 : time ~ /ms/ ? 1e-3 : 1)
	} END { printf "%.9f", sum }' "$2"
}

@test "a body on the multicore target is not given another file's region at its line" {
	cat >two.txt <<-'END'
		==7== Profiling result:
		            Type  Time(%)      Time     Calls       Avg       Min       Max  Name
		 OpenACC (excl):   75.00%  3.00000s         1  3.00000s  3.00000s  3.00000s  acc_compute_construct@heat.f90:30
		                   25.00%  1.00000s         1  1.00000s  1.00000s  1.00000s  acc_compute_construct@wave.f90:30

		======== CPU profiling result (bottom up):
		Time(%)      Time  Name
		100.00%  4.00000s  relax__1F1L30_
		100.00%  4.00000s  | MAIN_

		======== Data collected at 100Hz frequency
	END
	read_log two.txt
	holds '[.routines[] | select((.region_s // 0) > 0) | .name] | sort ==
		["[directives in heat.f90]", "[directives in wave.f90]"]'
	grep -v wave two.txt >one.txt
	read_log one.txt
	holds '.routines[] | select(.name == "relax") | .region_s == 3'
}

@test "real summaries and CPU profiles are read with their own totals" {
	need_data pgi-logs
	for log in "$REAL"/{pgprof-summary-update,nvprof-summary,pgprof-multicore}-f90.txt; do
		read_log "$log"
		holds .run.complete
		near "$(sum_of kernel_s)" "$(seconds_in '_gpu$' "$log")" 0.001
		near "$(sum_of copy_s)" "$(seconds_in 'CUDA memcpy' "$log")" 0.001
		near "$(sum_of region_s)" "$(seconds_in ' acc_' "$log")" 0.001
	done
	for log in "$REAL"/pgprof-{summary-update-f90,multicore-f90,cpu-bottom-up-cxx,cpu-mom6-1rank}.txt; do
		read_log --libraries "$log"
		holds .run.complete
		near "$(sum_of wall_s)" "$(seconds_in '^ *[0-9.]+% +[0-9.]+m?s  [^ |]' "$log")" 0.001
	done
	read_log "$REAL/pgprof-cpu-mom6-1rank.txt"
	holds '.routines[0].wall_s / .run.thread_s > 0.07'
	read_log "$REAL/pgprof-cpu-mom6-8ranks-interleaved.txt"
	holds '(.run.complete | not) and any(.run.warnings[]; contains("line 18"))'
}

@test "real tables and pgprof.out are read" {
	need_data pgi-logs
	read_log "$REAL/table-split-15.0.txt"
	[[ "$(routine sub wall_s) $(routine sub kernel_s)" == "17.535 0.8011" ]]
	read_log "$REAL/table-split-french.txt"
	[[ "$(routine sub wall_s) $(routine sub kernel_s)" == "17.495 0.4853" ]]
	read_log "$REAL/classic-pgprof.out.txt"
	near "$(sum_of wall_s)" "$(routine main inclusive_s)" 0.01
	(($(routine DE calls) == 17821957))
}

# landed ROUTINE BUILD_LOG: "LINE TEXT" for each message, as set beside a made-up source.
landed() {
	seq 120 >a.f90
	printf 'PROF NODALL 0 a 0 0\nf a.f90\nr %s 120 1 1 1 1 0 0\nl 1 0 1 1 1 2 0\nl 120 0 1 0 0 2 0\nz\n' \
		"$1" >pgprof.out
	accreport source --format json --feedback "$2" "$1" pgprof.out |
		jq -r '.lines[] | "\(.line) \(.feedback | split("\n")[])"' | sort -u
}

@test "the source lines that a compiler's warning quotes are not feedback" {
	cat >build.log <<-'EOF'
		sub:
		     10, Generating present(a(:))
		"b.c", line 4: warning: variable "x" was declared but never referenced
		          int x;
		              ^
		     12, Loop is parallelizable
		         Generating NVIDIA GPU code
	EOF
	landed sub build.log | diff - <(printf '%s\n' '10 Generating present(a(:))' \
		'12 Generating NVIDIA GPU code' '12 Loop is parallelizable')
}

@test "every real -Minfo message lands on its line" {
	need_data pgi-logs
	for pair in para:minfo-update-f90.txt laplace:minfo-nvhpc22-laplace-f90.txt; do
		awk '/^ +[0-9]+, / {
			if (index($0, ",") == 8) outer = $1 + 0
			line = $1 + 0; sub(/^ +[0-9]+, +/, ""); print line, $0; next
		}
		/^         / { number = /^          / ? line : outer; sub(/^ +/, ""); print number, $0 }' \
			"$REAL/${pair#*:}" | sort -u >expected
		landed "${pair%:*}" "$REAL/${pair#*:}" | diff - expected
		sed 's/^ *//' "$REAL/${pair#*:}" >pasted
		landed "${pair%:*}" pasted | diff - expected
	done
}

@test "a routine does not get the -Minfo messages of its namesake in another file" {
	write_trace trace 1 recording <<<$'thread 0\n5 sample step@1 5'
	printf '%s\n' 'nvc -c other.c' step: '      1, Generating theirs' \
		'nvc -c t.c' step: '      1, Generating ours' >build.log
	run -0 accreport source step trace --feedback build.log
	[[ $output == *"Generating ours"* && $output != *theirs* ]]
}
