#!/usr/bin/env bats
# The views of accreport, on scripted and generated traces whose figures are known exactly.
load common

# view NAME [ARG...]: leaves view.json.
view() {
	accreport "$@" --format json >view.json
}

# shows TEXT: with runs of blanks squeezed, $output has this line or a longer one.
shows() {
	tr -s ' ' <<<"$output" | grep -qF -- "$1" && return
	printf 'no "%s" in:\n%s\n' "$1" "$output"
	return 1
}

# parts_add_up: in the first table of $output, the parts of each row add up to its Seconds.
parts_add_up() {
	sed -E 's/ +[0-9.]+%//g; s/(GPU|OMP) Wait/\1/g; s/ Device Time| Time//g; s/<0[.0-9]+/0/g' <<<"$output" | awk '
		$1 == "Routine" { for (i = 2; i <= NF; i++) title[i] = $i; next }
		!(2 in title) { next }
		!NF || $1 == "..." { exit }
		{
			sum = 0
			for (i = 3; i <= NF; i++) if (title[i] ~ /^(CPU|MPI|GPU|OMP|Blocked|Preempted)$/) sum += $i
			wrong += (sum - $2) ^ 2 > 0.003 ^ 2
			rows++
		}
		END { exit wrong || !rows }'
}

ported() {
	write_trace ported 1 recording <<-'EOF'
		fact overhead_s 0.002
		thread 0
		0 enter main@2/acc_data; 0 enter main@2/acc_data/cuInit; 300 leave; 400 leave
		400 enter main@3/m::sub@6/acc_compute; 600 leave
		600 enter main@3/m::sub@6/acc_compute; 700 leave
		900 sample main@3/m::sub@8 150 50
		900 enter main@4/range_io; 1000 sample main@4/n::sub@12/leaf@15 100; 1000 leave
		1000 enter main@4/acc_copyin; 1010 leave
		1050 sample main@3/m::sub@9/leaf@15 40
		stream 0
		300 enter copy cause=main@2/acc_data direction=1 bytes=1000000000 acc_variable_name=a pageable=1
		380 leave
		400 enter copy cause=main@3/m::sub@6/acc_compute direction=1 bytes=24 copy_origin=1; 401 leave
		410 enter kernel_a cause=main@3/m::sub@6/acc_compute grid=0x1000100000040 block=0x1000800000020 registers=40
		590 leave
		610 enter kernel_a cause=main@3/m::sub@6/acc_compute grid=0x1000100000080 block=0x1000800000020 registers=40
		690 leave
		700 enter copy direction=2 bytes=4096 copy_origin=2; 702 leave
		1000 enter copy cause=main@4/acc_copyin direction=1 bytes=500 acc_variable_name=a; 1005 leave
	EOF
}

@test "every view gives the same on one thread and on four" {
	gen_recording trace 100000 6
	for view in flat 'flat --per thread' tree 'source solve' regions kernels data 'diff trace'; do
		# shellcheck disable=SC2086 # a view with its arguments
		for jobs in 1 4; do accreport $view -j $jobs --format json trace >$jobs.json; done
		cmp 1.json 4.json
	done
}

@test "flat has one row with host, region and kernel time" {
	ported
	run -0 accreport flat ported
	shows 'Routine Seconds CPU Region Time Kernel Device Time'
	shows 'm::sub 0.500 47.6% 0.150 0.300 28.6% 0.260 24.8%'
	shows '[GPU start-up] 0.300 28.6%'
	shows 'Estimated recording overhead: 2.00 ms (0.19%).'
	shows 'elapsed_s'
	[ "$(awk 'length > 100' <<<"$output")" = '' ]
}

@test "flat's JSON has every documented key, and its rows add up" {
	ported
	view flat ported
	holds '.schema == 1 and (["program", "ranks", "threads", "elapsed_s", "thread_s", "complete",
		"lost_events", "warnings"] - (.run | keys) == [])' view.json
	holds 'all(.routines[]; ["name", "scope", "file", "line", "calls", "wall_s", "cpu_s", "gpu_wait_s",
		"mpi_s", "omp_wait_s", "blocked_s", "preempted_s", "inclusive_s", "elapsed_s", "regions",
		"region_s", "kernels", "kernel_s", "copy_s", "bytes_to_device", "bytes_to_host",
		"messages_sent", "messages_received", "bytes_sent", "bytes_received", "collectives",
		"collective_bytes"] - keys == [])' view.json
	holds '([.routines[].wall_s] | add) - .run.thread_s | fabs < 1e-9' view.json
}

@test "sorting, filtering and choosing columns" {
	ported
	run -0 accreport flat ported --format csv --sort inclusive --filter '^(sub|main)$' --columns inclusive_s --top 2
	[ "$output" = $'name,scope,inclusive_s\nmain,,1.050000000\nsub,m,0.540000000' ]
	run -0 accreport flat ported --sort=-elapsed --columns wall --top 1
	shows 'Routine Seconds Elapsed'
	shows '[unattributed]'
	shows '... and 5 more (--top all)'
}

@test "bad usage is status 2 and one line, with nothing on stdout" {
	ported
	for words in flt 'flat --sort wal' 'flat --columns x' 'flat --filter (' 'flat --format xml' \
		'flat --per node' 'flat --table x' 'flat extra' 'tree --bottom-up --callers sub' 'diff'; do
		# shellcheck disable=SC2086 # several words
		run -2 --separate-stderr accreport $words ported
		[ "$output" = '' ]
		# shellcheck disable=SC2154 # set by run
		[ "${#stderr_lines[@]}" = 1 ]
	done
}

@test "a failed report leaves no file, and a failed write is status 1" {
	ported
	run -1 accreport source nothing ported -o out.txt
	[ ! -e out.txt ]
	run -1 accreport flat ported -o /dev/full
	run -1 accreport flat missing
	accreport flat ported -o out.txt
	run -1 accreport flat out.txt -o out.txt
	grep -q 'Kernel Device Time' out.txt
	accconvert --to pgprof-table ported -o table.txt
	run -1 accreport flat table.txt -o table.txt
	shows 'is the input'
	grep -q 'Profiled' table.txt
}

@test "what was not measured is n/a, with the reason, in every format" {
	write_trace trace 1 recording <<<'unmeasured gpu no-CUPTI; thread 0; 0 enter main@2/acc_compute; 500 leave'
	run -0 accreport flat trace
	shows 'main 0.500 100.0% 0.500 100.0% n/a'
	shows 'Kernel and copy figures are n/a: no-CUPTI.'
	run -0 --separate-stderr accreport flat trace --format csv --columns region_s,kernel_s
	[ "${lines[1]}" = main,,0.500000000, ]
	# shellcheck disable=SC2154 # set by run
	[[ $stderr == *no-CUPTI* ]]
	view flat trace
	holds '.routines[0].kernel_s == null and (.run.warnings[0] | contains("no-CUPTI"))' view.json
}

@test "ranks and threads: apart, their spread and their imbalance" {
	write_trace trace 2 recording <<-'EOF'
		thread 0; 0 on; 200 sample work 200; 200 enter work/MPI_Recv; 600 recv 0 0 80; 600 leave
		thread 1; 0 on; 600 sample work 600; 600 enter work/MPI_Send; 600 send 0 0 80; 700 leave
		thread 1; 0 on; 100 sample work 100
	EOF
	run -0 accreport flat trace
	shows 'work 1 80 B 1 80 B'
	shows 'work 0.600 0.700 0.800 1 50%'
	view flat --per rank trace
	holds '[.routines[] | [.rank, .wall_s, .mpi_s]] == [[0, 0.6, 0.4], [1, 0.8, 0.1]]' view.json
	view flat --per thread --ranks 1 trace
	holds '[.routines[] | [.rank, .thread, .cpu_s]] == [[1, 0, 0.6], [1, 1, 0.1]]' view.json
}

@test "a forked worker belongs to its program's rank" {
	compile family family.c
	accrecord -q ./family fork >/dev/null
	view flat --per thread
	holds '.run.ranks == 1 and ([.routines[].pid] | unique | length) > 1' view.json
}

@test "tree: top-down, bottom-up, callers and callees" {
	ported
	view tree ported --min-percent 1
	holds '[.nodes[] | [.depth, .name, .inclusive_s]] == [[0, "main", 1.05], [1, "sub", 0.54],
		[2, "leaf", 0.04], [1, "[GPU start-up]", 0.3], [1, "sub", 0.1], [2, "leaf", 0.1]]' view.json
	view tree --callers leaf --depth 2 ported
	holds '[.nodes[] | [.scope, .inclusive_s]] == [["", 0.14], ["n", 0.1], ["m", 0.04]]' view.json
	view tree --callees m::sub ported
	holds '[.nodes[] | [.name, .parent, .kernel_s]] == [["sub", null, 0.26], ["leaf", 0, 0]]' view.json
	run -0 accreport tree --bottom-up ported
	shows 'leaf 0.140 13.3%'
	shows ' n::sub 0.100 9.5%'
}

@test "source gives the figures by line even without the file" {
	ported
	view source m::sub ported
	holds '[.lines[] | [.line, .text, .wall_s, .cpu_s, .region_s, .kernel_s, .copy_s, .callees_s]] == [
		[6, null, 0.3, 0, 0.3, 0.26, 0.001, 0], [8, null, 0.2, 0.15, 0, 0, 0, 0],
		[9, null, 0, 0, 0, 0, 0, 0.04]]' view.json
	holds '.run.warnings[0] | contains("--source-dir")' view.json
}

@test "source sets compiler messages beside their lines" {
	ported
	seq 20 >t.c
	echo 't.c:8:3: optimized: loop vectorized using 16 byte vectors' >build.log
	view source m::sub ported --feedback build.log
	holds '[.lines[] | select(.feedback | contains("loop vectorized")) | .text] == ["8"]' view.json
	run -0 accreport source m::sub ported --feedback build.log
	grep -A 1 ' 8  8$' <<<"$output" | grep -q '\^ .*loop vectorized'
}

@test "an unknown or ambiguous routine lists the candidates" {
	ported
	run -1 accreport source sub ported
	shows "2 routines are called 'sub'; name one of: m::sub, n::sub"
	run -1 accreport tree --callers laef ported
	shows 'did you mean leaf?'
	run -1 accreport source zzzzzz ported
	shows 'its routines are: m::sub, leaf, main, n::sub'
}

@test "regions, kernels and ranges" {
	ported
	view regions ported
	holds '[.regions[] | [.routine, .line, .directive, .count, .region_s, .min_s, .max_s, .kernel_s]] == [
		["sub", 6, "compute", 2, 0.3, 0.1, 0.2, 0.26], ["main", 2, "data enter", 1, 0.1, 0.1, 0.1, 0]]
		and [.calls[] | [.call, .bytes_to_device]] == [["acc_copyin", 500]]' view.json
	view kernels ported
	holds '[.kernels[] | [.name, .line, .launches, .min_s, .mean_s, .max_s, .grid, .block, .registers]] ==
		[["kernel_a", 6, 2, 0.08, 0.13, 0.18, "64-128", "32x8", 40]]' view.json
	holds '.kernels[0] | .blocks == 128 and .threads_per_block == 32 * 8' view.json
	view ranges ported
	holds '[.ranges[] | [.name, .routine, .count, .time_s]] == [["range_io", "main", 1, 0.1]]' view.json
}

@test "a range has the kernels and copies queued inside it, whenever they ran" {
	write_trace trace 2 recording <<-'EOF'
		thread 0
		0 enter main@1/range_step; 0 enter main@2/sub@5/range_solve
		10 enter main@2/sub@6/cuLaunch correlation=1; 11 leave; 20 leave
		20 enter main@3/cuMemcpy correlation=2; 21 leave; 30 leave
		30 enter main@4/cuLaunch correlation=3; 31 leave; 40 sample main@4 37
		stream 0
		100 enter kernel_a correlation=1 cause=main@2/sub@6/cuLaunch; 200 leave
		200 enter kernel_b correlation=1 cause=main@2/sub@6/cuLaunch; 250 leave
		250 enter copy correlation=2 direction=1 cause=main@3/cuMemcpy; 270 leave
		300 enter kernel_a correlation=3 cause=main@4/cuLaunch; 400 leave
		thread 1
		0 enter main@4/cuLaunch correlation=1; 1 leave
		stream 1
		100 enter kernel_a correlation=1 cause=main@4/cuLaunch; 900 leave
	EOF
	view ranges trace
	holds '[.ranges[] | [.name, .time_s, .kernels, .kernel_s, .copy_s]] == [
		["range_step", 0.03, 2, 0.15, 0.02], ["range_solve", 0.02, 2, 0.15, 0]]' view.json
}

@test "a column that is not shown does not cost the others their decimals" {
	write_trace trace 1 recording <<-'EOF'
		thread 0; 600125 sample main@1/a@5 600125; 1100375 sample main@2/b@9 500250
	EOF
	run -0 accreport flat trace
	shows 'a 600.125 '
}

@test "tree --filter keeps the paths that lead to a match" {
	ported
	view tree ported --filter '^leaf$'
	holds '[.nodes[] | [.name, .depth]] == [["main", 0], ["sub", 1], ["leaf", 2], ["sub", 1], ["leaf", 2]]' view.json
	run -0 accreport tree ported --filter nothing
	shows 'No row matches'
	run -2 accreport tree ported --filter '('
}

@test "a part of a run says so, and a summary has no parts in time" {
	ported
	run -0 accreport flat ported --ranks 0 --from 0.5
	shows 'Only --ranks 0.'
	shows 'Only from 500 ms until the end.'
	write_trace totals 1 recording <<<'summary; thread 0; 100 sample main@1 100'
	run -1 accreport flat totals --until 0.05
	shows 'without a timeline'
}

@test "options before the view, help as a word, and a trace in place of a view" {
	ported
	run -0 accreport --per rank flat ported
	run -0 accreport help tree
	shows 'Usage: accreport tree'
	run -0 accreport ported
	shows 'Critical Path'
}

@test "a routine may be named without its outer scopes" {
	write_trace trace 1 recording <<-'EOF'
		thread 0
		100 sample main@1/geo%3a%3aMesh::smooth@5 100; 300 sample main@2/geo%3a%3aGrid::smooth@9 200
	EOF
	view source Mesh::smooth trace
	holds '[.lines[].wall_s] == [0.1]' view.json
	run -1 accreport source esh::smooth trace
}

@test "diff pairs a Fortran program with the main of a build that does not name it" {
	write_trace before 1 recording <<<'thread 0; 400 sample weather@1/step@5 400'
	write_trace after 1 recording <<<'thread 0; 100 sample main@1/step@5 100'
	view diff before after
	holds '[.routines[].speedup] == [4, 4]' view.json
}

@test "info words its facts in text, and keeps keys and seconds in data" {
	write_trace trace 1 recording <<-'EOF'
		fact exit_status 3; fact clock_residual_s 0.000012; fact rate_hz 250
		thread 0; 100 sample main@1 100
	EOF
	run -0 accreport info trace
	shows 'exit status 3'
	shows 'clock residual 12.0 us'
	[[ $output != *rate?hz* ]]
	view info trace
	holds '.facts | from_entries | .exit_status == "3" and .rate_hz == "250" and
		(.elapsed_s | tonumber) == 0.1' view.json
}

@test "data keeps the runtime's copies and migration apart" {
	ported
	view data ported
	holds '[.transfers[] | [.directive, .direction, .variable, .bytes, .pageable]] == [
		["data enter", "to device", "a", 1e9, true], ["acc_copyin", "to device", "a", 500, false]]
		and .transfers[0].bytes_per_s == 12.5e9 and [.variables[].bytes] == [1000000500]
		and [.runtime_copies[].bytes] == [24] and [.migrations[].bytes] == [4096]
		and .predicted == [] and .totals.predicted_bytes_to_device == null' view.json
	run -0 accreport data ported --format csv --table migrations --columns bytes
	[[ ${lines[1]} == *'to host,4096' ]]
}

@test "diff leaves start-up out, marks noise, and says where the time goes" {
	ported
	write_trace serial 1 recording <<-'EOF'
		thread 0; 0 on; 2700 sample main@3/m::sub@7 2700
		2801 sample main@4/n::sub@12/leaf@15 101; 2841 sample main@3/old 40
	EOF
	view diff serial ported
	holds '[.routines[] | select(.name == "sub") | [.scope, .before_s, .after_s, .within_noise]] ==
		[["m", 2.7, 0.54, false], ["n", 0.101, 0.1, true]]' view.json
	holds '.routines[] | select(.name == "main") |
		[.after_startup_s, .after_gpu_wait_s] == [0.3, 0.41]' view.json
	run -0 accreport diff serial ported
	shows 'm::sub 2.700 0.540 5.00x faster kernels 48%, CPU 35%, blocked 9%'
	shows 'main 2.841 0.750'
	shows '[GPU start-up] n/a 0.300 n/a only after'
	shows 'old 0.040 n/a n/a only before'
}

@test "diff allows more noise in a routine whose threads were sampled less often" {
	local time
	for time in 1000 1020; do
		write_trace "team$time" 1 recording <<-EOF
			fact longest_period_s 0.016; thread 0; $time sample main@2/work@9 $time
			thread 0; $time sample main@2/work@9 $time
			thread 0; $time sample main@2/service@19 $time
		EOF
		write_trace "alone$time" 1 recording <<-EOF
			fact longest_period_s 0.016; thread 0; $time sample main@2/work@9 $time
		EOF
	done
	view diff team1000 team1020
	holds '[.routines[] | select(.name | IN("work", "service")).within_noise] == [true, true]' view.json
	view diff alone1000 alone1020
	holds 'any(.routines[]; .name == "work" and .within_noise == false)' view.json
}

@test "diff --fail-if-slower" {
	write_trace fast 1 recording <<<'thread 0; 0 on; 1000 sample a 1000; 1002 sample b 2'
	write_trace slow 1 recording <<<'thread 0; 0 on; 1200 sample a 1200; 1205 sample b 5'
	run -3 accreport diff fast slow --fail-if-slower 10 -o diff.txt
	shows 'a is more than 10% slower'
	grep -q slower diff.txt
	run -0 accreport diff fast slow --fail-if-slower 25
	run -0 accreport diff fast slow --fail-if-slower 10 --filter b
	run -0 accreport diff slow fast --fail-if-slower 0
	run -0 accreport diff fast slow
}

@test "diff --fail-if-slower passes over a loss of under 0.5% of the run, although it is no noise" {
	for time in 100 500 700; do
		write_trace "b$time" 1 recording <<<"thread 0; 0 on; 100000 sample a 100000
			$((100000 + time)) sample b $time"
	done
	view diff b100 b500 --fail-if-slower 10
	[[ $(routine b change view.json) == slower ]]
	run -3 accreport diff b100 b700 --fail-if-slower 10
}

@test "info shows where each thread of an unfinished run was" {
	write_trace trace 2 recording <<-'EOF'
		incomplete
		thread 0; 0 on; 5 sample main@2 5; 6 enter main@3/halo@20/MPI_Recv; 900 leave
		900 sample [unattributed] 1
		thread 1; 0 on; 900 sample main@3/lock@31/libc_wait/libc_futex 0 900
	EOF
	run -0 accreport info trace
	shows 'complete no'
	shows 'MPI_Recv in halo (t.c:20)'
	shows 'libc_wait in lock (t.c:31)'
}

@test "names that must be shortened stay apart" {
	write_trace trace 1 recording <<<'thread 0; 0 on
		1 sample compute_the_tendencies_x_of_every_cell_and_its_halo 1
		2 sample compute_the_tendencies_z_of_every_cell_and_its_halo 1'
	accreport flat --width 50 --columns wall trace >out.text
	grep -E '^[a-z_]*\.\.x_of_every' out.text
	grep -E '^[a-z_]*\.\.z_of_every' out.text
}

@test "names cannot break JSON, drive a terminal or become a formula" {
	write_trace trace 1 recording <<<'thread 0; 0 on; 1 sample =1+"2",%1b[2J%ffx 1'
	for view in flat tree 'diff trace' 'info --columns all'; do
		# shellcheck disable=SC2086 # a view with its arguments
		for format in text csv json; do accreport $view --format $format trace >out.$format; done
		jq -e . out.json >/dev/null
		run -1 grep -a $'\e' out.text out.csv out.json
		iconv -f utf-8 -t utf-8 out.text out.csv >/dev/null
		run -1 grep -aE '(^|,)"?=' out.csv
	done
}

@test "the example: one row, its source and its predicted bytes" {
	need gfortran
	mkdir src
	cp "$ROOT/docs/examples/scale.f90" src
	gfortran -O2 -g -fopenacc -foffload=disable src/scale.f90 -o scale
	accrecord -q ./scale 1000000 >/dev/null
	directive=$(grep -n -m 1 'acc kernels' src/scale.f90 | cut -d : -f 1)
	view regions
	holds ".regions[0] | [.routine, .line, .count] == [\"sub\", $directive, 100]" view.json
	view source SCALING::Sub
	holds '(.lines[0].text | contains("subroutine sub")) and (.lines[-1].text | contains("end subroutine"))
		and [.lines[] | select(.region_s > 0).text | contains("acc kernels")] == [true]
		and .run.warnings == []' view.json
	run -0 accreport data
	shows 'Predicted, not measured'
	view data
	holds '.transfers == [] and .totals.predicted_bytes_to_device == 4000000' view.json

	mv src moved
	run -0 accreport source sub
	shows 'was not found'
	echo '! edited' >>moved/scale.f90
	run -0 accreport source sub --source-dir nowhere:moved
	shows 'acc kernels'
	shows 'has changed since the recording'
}

@test "diff matches routines across builds in different folders" {
	need gfortran
	mkdir cpu acc
	cp "$ROOT/docs/examples/scale.f90" cpu/old.f90
	cp "$ROOT/docs/examples/scale.f90" acc/new.f90
	(cd cpu && gfortran -O0 -g old.f90 -o scale && accrecord -q ./scale 1000000 >clock.txt)
	(cd acc && gfortran -O3 -g -fopenacc -foffload=disable new.f90 -o scale &&
		accrecord -q ./scale 4000000 >clock.txt)
	view diff cpu/scale.accprof acc/scale.accprof
	near "$(routine sub before_s view.json)" "$(awk '/took/ { print $(NF - 1) }' cpu/clock.txt)" 5 0.03
	near "$(routine sub after_s view.json)" "$(awk '/took/ { print $(NF - 1) }' acc/clock.txt)" 5 0.03
}

@test "every view reads every other tool's archive" {
	need_data otf2
	for anchor in "$SHARED_DATA"/otf2/*/*.otf2; do
		for view in tree 'tree --bottom-up' regions kernels data ranges info "diff $anchor" \
			'flat --per thread' flat; do
			# shellcheck disable=SC2086 # a view with its arguments
			view $view "$anchor"
			jq -e .schema view.json >/dev/null
		done
		holds '([.routines[].wall_s] | add) - .run.thread_s | fabs < 1e-6' view.json
		accreport flat "$anchor" >flat.txt
		[ "$(awk 'length > 100' flat.txt)" = '' ]
	done
}

@test "a row's visible parts add up to its Seconds, however long the names" {
	local long=a_routine_whose_name_is_far_longer_than_any_column_has_room_for
	write_trace all 1 recording <<-EOF
		thread 0
		0 enter main@2/${long}_1@6/acc_compute; 900 leave
		900 enter main@2/${long}_1@7/MPI_Recv; 1000 leave
		2000 sample main@3/${long}_2@8 940 30 30
		2020 sample main@3/${long}_3@8/GOMP_barrier:omp-runtime 20
		stream 0
		0 enter copy cause=main@2/${long}_1@6/acc_compute direction=1 bytes=8; 300 leave
		300 enter kernel_a cause=main@2/${long}_1@6/acc_compute; 800 leave
	EOF
	for width in 100 112 130; do
		run -0 accreport flat --width $width all
		parts_add_up
		shows 'OMP Wait'
		shows Kernel
		shows Copy
		(($(wc -L <<<"$output") <= width))
	done
	run -0 accreport source ${long}_1 all
	shows 'MPI GPU Wait'
	run -0 accreport source ${long}_2 all
	shows '1.000 0.940 0.030 0.030'
}

@test "flat has no columns of zeros, but keeps one that was not measured" {
	write_trace host 1 recording <<<'thread 0; 100 sample main 100'
	run -0 accreport flat host
	[[ $(tr -s ' ' <<<"$output") == *$'\nRoutine Seconds CPU\n'* ]]
	write_trace blind 1 'recording; unmeasured gpu untraced' <<<'thread 0; 100 sample main 100'
	run -0 accreport flat blind
	shows 'Routine Seconds CPU Kernel Device Time'
}
