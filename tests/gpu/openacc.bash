# Programs built by GCC.
build() {
	gpu_compile acc_data tests/programs/acc_data.f90
	gpu_compile acc_timing tests/gpu/programs/acc_timing.f90 -L"$CUDA_HOME/lib64/stubs" -lcuda
	gpu_compile tiny_regions tests/gpu/programs/tiny_regions.f90
	gpu_compile acc_fault tests/programs/acc_fault.c
	gpu_compile scale docs/examples/scale.f90
	host_compile scale_host docs/examples/scale.f90
}

check_user_bytes() {
	gpu_profile acc_data
	expectations_hold
	grep -E 'result +20.0 +100002.0' out.txt
}

check_times_queues_and_stop() {
	gpu_profile acc_timing
	expectations_hold
	every_second_counts
	holds '.run.complete and .run.lost_events == 0'
	near "$(routine last_words kernel_s)" "$(routine synchronous kernel_s | awk '{ print 0.3 * $1 }')" 5
}

check_faulting_region() {
	fails_alike 1 acc_fault
	grep 'illegal memory access' out.txt
	(($(routine store regions) == 4))
}

# Unrecorded, it exits with 1 or hangs.
check_faulting_asynchronous_region() {
	local how
	for how in wait wait wait leave; do
		fails_with 1 acc_fault "$how"
		grep 'illegal memory access' out.txt
		holds '.run.complete'
		note "$how: ended after $(jq .run.elapsed_s flat.json) s"
	done
}

own_clock() {
	awk '/calls of sub took/ { print $6 }' out.txt
}

check_example_and_its_speed_up() {
	local elements=${EXAMPLE_ELEMENTS:-134217728} before after
	ACC_DEVICE_TYPE=host gpu_profile scale_host "$elements"
	before=$(own_clock)
	mv trace host
	accreport data --format json host >predicted.json
	holds ".totals | .predicted_bytes_to_device == 4 * $elements and
		.predicted_bytes_to_host == 4 * $elements" predicted.json

	gpu_profile scale "$elements"
	after=$(own_clock)
	grep 'a = 1.174275  b = 2.369176' out.txt
	holds 'any(.routines[]; .name == "sub" and .kernels == 100 and .regions == 100 and
		.bytes_to_device == 0 and .bytes_to_host == 0 and .kernel_s > 0)'
	(($(routine scale bytes_to_device) == 4 * elements))
	(($(routine scale bytes_to_host) == 4 * elements))
	near "$(routine sub wall_s)" "$after" 5
	every_second_counts

	accreport diff --format json host trace >diff.json
	note "sub: $before s, then $after s by its own clock; diff says $(routine sub speedup diff.json) x"
	near "$(routine sub speedup diff.json)" "$(calculate "$before / $after")" 5
}

check_without_cupti() {
	ACCPROF_CUPTI=/nonexistent gpu_profile scale 1000
	holds 'any(.routines[]; .name == "sub" and .kernels == null and .regions == 100)'
	holds 'any(.routines[]; .name == "[GPU start-up]" and .wall_s > 0.05)'
}
