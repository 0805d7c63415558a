#!/usr/bin/env bats
# Chrome's trace JSON as input.
# shellcheck disable=SC2154 # bats sets $stderr
load common
load imports

@test "PyTorch's operators are routines, with their kernels and copies to the nanosecond" {
	flat_of "$IMPORTS/pytorch.json"
	rows_are calls cpu_s gpu_wait_s kernel_s bytes_to_device <<-END
		forward 1 0.082 0 0 0
		aten::copy_ 1 0.003 0.005 0 4096
		aten::mm 1 0 0.01 0.050001 0
	END
	holds '.run | .program == "train" and .elapsed_s == 0.0001 and .complete and .warnings == []'
	everything_works "$IMPORTS/pytorch.json"
	holds '[.traceEvents[] | select(.cat == "kernels") | [.ts, .args.grid]] == [[30.125, [8, 2, 1]]]' out/chrome
	holds 'any(.traceEvents[]; .ph == "C" and .args.value == 4096)' out/chrome
	grep -E '3 +0 +NVIDIA A100' out/info.txt
}

@test "rocprof's lanes are one thread and one GPU, joined by its flows" {
	flat_of "$IMPORTS/rocprof.json"
	rows_are gpu_wait_s kernel_s copy_s bytes_to_device <<-END
		solve 0.015 0.37504 0 0
		[unattributed] 0.05 0 0.02784 532480
	END
	holds '.run | .threads == 1 and .ranks == 1'
	everything_works "$IMPORTS/rocprof.json"
}

@test "TAU's unclosed array is whole, its GPU is found, and the bytes that it lacks are n/a" {
	flat_of "$IMPORTS/tau.json"
	rows_are cpu_s gpu_wait_s mpi_s kernel_s copy_s bytes_to_device messages_sent <<-END
		.TAU application 0.2 0 0 0 0 null null
		void solve(int) C 0.65 0.1 0.05 0 0 null null
		scale 0 0 0 0.347 0 null null
		[unattributed] 0 0 0 0 0.03 null null
	END
	holds '.run | .complete and .elapsed_s == 0.001 and .threads == 1'
	[[ $(routine 'void solve(int) C' line) == 12 ]]
	everything_works "$IMPORTS/tau.json"
	holds 'all(.transfers[]; .bytes == null)' out/data.json
}

@test "begins and ends pair up, whatever is stray or left open, and C++ names are demangled" {
	cat >uftrace.json <<-END
		{"traceEvents":[
		{"ts":1000.001,"ph":"B","pid":5,"name":"main"},
		{"ts":2000.001,"ph":"B","pid":5,"name":"_ZN4grid4stepEi"},
		{"ts":2500,"ph":"E","pid":5,"name":"linux:schedule"},
		{"ts":2600,"ph":"E","pid":5,"name":"never begun"},
		{"ts":5000.001,"ph":"E","pid":5},
		{"ts":6000.001,"ph":"X","dur":1000,"pid":5,"name":"last"}
		]}
	END
	flat_of uftrace.json
	rows_are calls wall_s <<-END
		main 1 2
		grid::step 1 3
		last 1 1
	END
	holds '.run | .complete and (.warnings | length) == 2'
	grep -v 'never begun' uftrace.json >plain.json
	flat_of plain.json
	holds '.run.warnings | length == 1'
}

@test "of two slices that overlap, the one that loses less is cut" {
	echo '[{"ph":"X","name":"a","ts":0,"dur":1000},{"ph":"X","name":"inside","ts":500,"dur":501},
		{"ph":"X","name":"b","ts":2000,"dur":1000},{"ph":"X","name":"after","ts":2999,"dur":5000}]' >overlap.json
	flat_of overlap.json
	rows_are inclusive_s <<-END
		a 1
		inside 0.5
		b 0.999
		after 5
		[unattributed] 1
	END
}

@test "a file as it was saved or compressed gives the same figures, on any number of threads" {
	accreport flat --format json "$IMPORTS/pytorch.json" >expected
	sed 's/$/\r/' "$IMPORTS/pytorch.json" | iconv -t UTF-16 >windows
	printf '\xef\xbb\xbf' | cat - "$IMPORTS/pytorch.json" | gzip >marked
	tr -d '\n' <"$IMPORTS/pytorch.json" | zstd -q >packed
	printf '# Step 5\n\n```json\n' | cat - "$IMPORTS/pytorch.json" >titled
	for file in windows marked packed titled; do
		accreport flat --format json $file | diff - expected
	done
	gen_trace trace 60000 2 >/dev/null
	accconvert --to chrome trace -o large.json
	accreport flat --format json trace | jq -c '[.routines[] | [.name, .wall_s]]' >expected
	for jobs in 1 2 5; do
		accreport flat --format json -j $jobs large.json | jq -c '[.routines[] | [.name, .wall_s]]' | diff - expected
	done
}

@test "a cut or damaged file gives its whole events and says so, and a stray tail is ignored" {
	head -n 11 "$IMPORTS/pytorch.json" | head -c -30 >cut.json
	flat_of cut.json
	holds '(.run.complete | not) and (.run.warnings[0] | contains("cut short")) and ([.routines[].kernels] | add) == 1'
	for damage in 's/"aten::copy_"/"aten::copy_/' '/aten::copy_/s/},$/,/' '/aten::copy_/s/"pid":/"pid"/'; do
		sed "$damage" "$IMPORTS/pytorch.json" >damaged.json
		flat_of damaged.json
		holds '(.run | .lost_events == 1 and (.complete | not)) and all(.routines[]; .name != "aten::copy_")'
		[[ $(routine aten::mm kernels) == 1 ]]
	done
	cat "$IMPORTS/rocprof.json" <(sed -n 2p "$IMPORTS/rocprof.json") >tail.json
	flat_of tail.json
	holds '.run.complete and (.run.warnings[0] | contains("after the end")) and ([.routines[].kernels] | add) == 1'
}

@test "other JSON gets one line, and a job's log that starts like JSON is still a log" {
	echo '{"rocprofiler-sdk-tool": [{"metadata": {"pid": 1}}]}' >other.json
	refused "is JSON, but has no events of Chrome's trace format" other.json
	echo '{"traceEvents": [{"ph": "i", "ts": 0}]}' >marks.json
	refused "without any slices" marks.json
	for start in '{"level": "info"}' '[1,0]<stdout>: started' '[{"step": 1}]'; do
		cat <(echo "$start") "$ROOT/tests/logs/timing.txt" >job.out
		accreport flat --format json job.out >flat.json
		holds 'any(.routines[]; .kernels > 0)'
	done
}

# slices_of FILE: each slice with the names of its process and its track.
slices_of() {
	jq -c '.traceEvents | (map(select(.ph == "M" and .args.name) | {key: "\(.name) \(.tid)", value: .args.name}) |
		from_entries) as $names | .[] | select(.ph == "X") |
		[$names["process_name \(.pid)"], $names["thread_name \(.tid)"], .cat, .name, .ts, .dur,
		(.args | .bytes, .grid, .variable, .direction, .to, .from, .async, .on_host)]' "$1" | sort
}

# comes_back TRACE
comes_back() {
	accconvert --to chrome "$1" -o written.json
	accconvert --to chrome written.json -o again.json
	[[ $(slices_of written.json | wc -l) -gt 5 ]]
	diff <(slices_of written.json) <(slices_of again.json)
	figures='[.routines[] | select(.kernels > 0 or .regions > 0 or .bytes_sent > 0) |
		[.name, .kernels, .kernel_s, .copy_s, .bytes_to_device, .regions, .bytes_sent]] | map(map(. // 0)) | sort'
	diff <(accreport flat --format json "$1" | jq "$figures") <(accreport flat --format json written.json | jq "$figures")
}

@test "our own JSON, read back, gives the slices that were written" {
	for trace in "$ROOT"/tests/traces/{h100/{acc_data,work},h200/managed,version-2}.tar.zst; do
		comes_back "$trace"
	done
	gen_recording ranks 2400 3 >/dev/null
	comes_back ranks
	# Its ranges begin and end inside routines.
	sed 's/NVTX_EVENTS start=60 end=69/NVTX_EVENTS start=58 end=63/' "$IMPORTS/openacc.rows" | database nsight ranged
	comes_back ranged
	holds '[.traceEvents[] | select(.cat == "ranges").dur] == [range(10) | 5000]' again.json
}

@test "a construct that ran on the host is read back as CPU time" {
	compile dry region_loop.f90 -fopenacc -foffload=disable
	accrecord -q -o trace ./dry 2000
	comes_back trace
	flat_of written.json
	holds 'any(.routines[]; .regions > 0 and .region_s > 0 and .gpu_wait_s < .region_s / 2)'
}

@test "a default name never replaces the input" {
	accconvert --to chrome "$IMPORTS/tau.json"
	cp tau.json before
	accconvert --to chrome tau.json
	cmp tau.json before
	[[ -s tau-converted.json ]]
}

@test "what we wrote is not joined to a folder's files, nor taken for a further rank" {
	mkdir run
	cp "$IMPORTS/tau.json" run
	accconvert --to chrome run -o run/ours.json
	flat_of run
	holds '.run | .ranks == 1 and .threads == 1'
	for input in run/tau.json "$ROOT/tests/traces/version-1"; do
		run -2 accconvert --to chrome "$input" run/ours.json
		[[ $output == *"put -o before it"* ]]
	done
}

@test "Python's methods are one routine whatever their object's address" {
	echo '[{"ph":"X","cat":"python_function","name":"<built-in method add of Tensor object at 0x7f01>","ts":0,"dur":1000},
		{"ph":"X","cat":"python_function","name":"<built-in method add of Tensor object at 0x7f02>","ts":1000,"dur":1000}]' >python.json
	flat_of python.json
	rows_are calls <<<"<built-in method add of Tensor object> 2"
}

@test "only a GPU's own work counts as kernels" {
	echo '[{"ph":"X","name":"main","ts":0,"dur":3000},{"ph":"X","cat":"Kernel","name":"stencil","ts":0,"dur":1000}]' >host.json
	flat_of host.json
	rows_are cpu_s <<<$'main 2\nstencil 1'
	cat >torch.json <<-END
		{"schemaVersion":1,"traceEvents":[
		{"ph":"X","cat":"cpu_op","name":"aten::mm","pid":5,"tid":5,"ts":0,"dur":3000},
		{"ph":"X","cat":"cuda_runtime","name":"INVALID","pid":5,"tid":5,"ts":0,"dur":1000,"args":{"correlation":4}},
		{"ph":"X","cat":"kernel","name":"gemm","pid":0,"tid":7,"ts":1000,"dur":1000,"args":{"correlation":4}},
		{"ph":"X","cat":"gpu_novelty","name":"step","pid":0,"tid":7,"ts":1000,"dur":2000}]}
	END
	flat_of torch.json
	rows_are kernel_s <<<"aten::mm 1"
	cat >jax.json <<-END
		[{"ph":"M","name":"process_name","pid":1,"args":{"name":"/device:GPU:0"}},
		{"ph":"M","name":"thread_name","pid":1,"tid":13,"args":{"name":"Stream #13(Compute)"}},
		{"ph":"M","name":"thread_name","pid":1,"tid":99,"args":{"name":"XLA Modules"}},
		{"ph":"X","name":"train","pid":701,"tid":5,"ts":0,"dur":3000},
		{"ph":"X","name":"fusion","pid":1,"tid":13,"ts":0,"dur":1000},
		{"ph":"X","name":"jit_train","pid":1,"tid":99,"ts":0,"dur":2000}]
	END
	flat_of jax.json
	rows_are cpu_s kernel_s <<<$'train 3 0\nfusion 0 1'
}

@test "pids that count from 0 are ranks, and others are the processes of one rank" {
	for case in 0:2 4711:1; do
		jq -n "[${case%:*} + (0, 1) | {ph: \"X\", name: \"main\", pid: ., ts: 0, dur: 5}]" >two.json
		flat_of two.json
		holds ".run | .ranks == ${case#*:} and .threads == 2"
	done
}
