#!/usr/bin/env bats
load common
load gpu

# nvtx_program [FLAG...]
nvtx_program() {
	[[ -d $CUDA_HOME/include/nvtx3 ]] || skip "NVTX's headers are not installed"
	compile app nvtx_ranges.c -isystem "$CUDA_HOME/include" "$@"
}

ranges_agree_with_program() {
	local word name count seconds
	accreport ranges --format json trace | jq '{routines: .ranges}' >ranges.json
	(($(grep -c ^range out.txt) == 6))
	while read -r word name count seconds; do
		[[ $word == range ]] || continue
		near "$(routine "$name" count ranges.json)" "$count" 0
		near "$(routine "$name" time_s ranges.json)" "$seconds" 10 0.015
	done <out.txt
	otf2-print --silent -Werror trace/traces.otf2
}

@test "ranges keep their counts and times, whether they nest or not" {
	nvtx_program
	gpu_profile ./app
	ranges_agree_with_program
	[[ $(grep ^level out.txt | cut -d' ' -f2 | xargs) == '0 1 1 1 -1' ]]
	(($(routine mark count ranges.json) == 1))
	holds 'any(.run.warnings[]; test("another thread"))'
	near "$(jq .run.lost_events flat.json)" $((1000 - $(routine never_popped count ranges.json))) 0
	every_second_counts
}

@test "a range may outlive the timed call that opened it" {
	nvtx_program -finstrument-functions
	gpu_profile --time-calls opens_range ./app
	ranges_agree_with_program
	accreport ranges --format json trace >ranges.json
	holds '.timed_calls[0].count == 1 and .timed_calls[0].time_s < (.ranges[] |
		select(.name == "escaped").time_s)' ranges.json
}

@test "a range has the kernels and copies that were queued in it" {
	[[ -d $CUDA_HOME/include/nvtx3 ]] || skip "NVTX's headers are not installed"
	stand_in_gpu
	gpu_compile app tests/programs/nvtx_gpu_work.c -isystem "$CUDA_HOME/include"
	for option in -q --summary; do
		gpu_profile "$option" ./app
		accreport ranges --format json trace | jq '{routines: .ranges}' >ranges.json
		(($(routine all kernels ranges.json) == 4 && $(routine step kernels ranges.json) == 3))
		near "$(routine all kernel_s ranges.json)" "$(routine relax kernel_s)" 0
		near "$(routine all copy_s ranges.json)" "$(jq '[.routines[].copy_s] | add' flat.json)" 0.01
	done
}
