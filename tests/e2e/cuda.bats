#!/usr/bin/env bats
# GCC's real runtime over a stand-in for the driver and CUPTI. scripts/gpu-check has the real ones.
load common
load gpu

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	stand_in_gpu
	built_once gpu_compile acc_calls.c
}

# gpu_is_not_measured REASON
gpu_is_not_measured() {
	holds 'all(.routines[]; .kernels == null and .kernel_s == null and .bytes_to_device == null)'
	(($(routine compute regions) == 5))
	accreport flat trace 2>&1 | tr -s '\n ' ' ' | grep "$1"
}

@test "user bytes are exact, with the runtime's own copies apart" {
	built_once gpu_compile acc_data.f90
	gpu_profile ./app
	expectations_hold
	holds '.run.complete and any(.routines[]; .name == "[GPU start-up]")'
	holds 'any(.routines[]; .name == "switched_off" and .regions == 1)'
	accreport data --format json trace >data.json
	holds '.runtime_copies | length > 0' data.json
	holds 'any(.transfers[]; .variable == "fixed")' data.json
	otf2-print --silent -Werror trace/traces.otf2
}

@test "launch arguments, queues and long lists of waits reach the runtime" {
	ACC_NOTIFY=1 gpu_profile ./app 2>lines
	expectations_hold
	for queue in 0 1 2 3 4; do
		grep " queue=$queue num_gangs=$((queue + 1)) " lines
	done
	accreport info trace | grep 'Stand-in GPU'
}

@test "ACC_NOTIFY shows copies and memory" {
	ACC_NOTIFY=18 gpu_profile ./app 2>lines
	grep '^upload CUDA data  .* function=main .* variable=table bytes=80000$' lines
	grep '^download CUDA data  .* queue=70000 variable=table bytes=80$' lines
	grep '^create CUDA data  bytes=80000 ' lines
	grep '^delete CUDA data  bytes=80000 ' lines
	grep '^free   CUDA data  devaddr=0x[0-9a-f]* bytes=4096 .* function=move_through_api' lines
}

@test "all of cuInit is start-up, and nothing after it, also when it fails" {
	FAKE_SLOW=1 gpu_profile ./app
	by_timing holds "$(routine '[GPU start-up]' wall_s) > 0.27"
	every_second_counts
	FAKE_SLOW=1 FAKE_NO_DEVICE=1 ACC_DEVICE_TYPE=host gpu_profile ./app nap
	by_timing holds "$(routine '[GPU start-up]' wall_s) > 0.27"
	by_timing holds "$(routine main blocked_s) > 0.9"
}

@test "CUPTI 12 works" {
	FAKE_VERSION=26 gpu_profile ./app
	(($(routine compute kernels) == 5))
}

@test "a CUPTI that is absent, too old, taken or refusing gives n/a and the reason" {
	ACCPROF_CUPTI=$PWD gpu_profile ./app
	gpu_is_not_measured 'where there is no CUPTI'
	export ACCPROF_CUPTI=$LD_LIBRARY_PATH
	FAKE_VERSION=17 gpu_profile ./app
	gpu_is_not_measured 'API version 17'
	FAKE_TAKEN=1 gpu_profile ./app
	gpu_is_not_measured 'taken by another tool'
	FAKE_REFUSE=1 gpu_profile ./app
	gpu_is_not_measured INSUFFICIENT_PRIVILEGES
	FAKE_HALF=1 gpu_profile ./app
	gpu_is_not_measured INSUFFICIENT_PRIVILEGES
	CUDA_INJECTION64_PATH=/other/tool.so gpu_profile ./app
	gpu_is_not_measured 'names another tool'
}

@test "--require-gpu makes that fatal" {
	FAKE_TAKEN=1 run -125 accrecord --require-gpu ./app
	[[ $output == *"taken by another tool"* && $output != *expect* ]]
	accrecord --require-gpu ./app
}

@test "with CUPTI at hand, no GPU work is a measured zero" {
	gpu_profile sleep 0.1
	holds '.routines | length > 0 and all(.kernels == 0)'
}

@test "kernels with impossible times are counted, in no time, with one warning" {
	FAKE_TIMES=1 gpu_profile ./app
	(($(routine compute kernels) == 5))
	near "$(routine compute kernel_s)" 0.000002 1
	holds '[.run.warnings[] | select(test("impossible"))] | length == 1'
}

@test "dropped records and kernels that never finish are counted as lost" {
	FAKE_DROP=7 gpu_profile ./app
	holds '.run.lost_events == 7'
	FAKE_STUCK=1 gpu_profile ./app
	holds '.run.lost_events == 7'
	(($(routine compute kernels) == 5))
}

@test "a kernel's fault is named, and the program's end does not wait for the GPU" {
	built_once gpu_compile acc_fault.c
	FAKE_FAULT=1 FAKE_STUCK=1 fails_alike 1 ./app
	holds '[.run.warnings[] | select(test("CUDA error 700"))] | length == 1'
	(($(routine store kernels) == 1))
	by_timing holds '.run.elapsed_s < 2'
}

# exits_with HOW OUTPUT
exits_with() {
	echo "$1"
	FAKE_FAULT=1 fails_with 3 ./exits "$1"
	by_timing [ "$(<out.txt)" = "$2" ]
	holds '.run.complete'
}

@test "threads that exit together leave the handlers to one of them, and a failure is kept" {
	compile exits cuda_exits.c "$LD_LIBRARY_PATH/libcuda.so.1"
	for how in exit return fault join; do
		exits_with "$how" $'started\nlast handler'
	done
}

@test "a process that is stuck in its exit after a fault still ends, with what can be flushed" {
	compile exits cuda_exits.c "$LD_LIBRARY_PATH/libcuda.so.1"
	exits_with stuck started
	exits_with locked ''
}

@test "records are flushed while the program runs, and so survive a kill" {
	run -137 accrecord -q -o trace ./app linger
	accreport flat --format json trace >flat.json
	holds '.run.complete == false'
	(($(routine compute kernels) == 5))
}

@test "cudaProfilerStart and Stop choose what a paused run records, and leave others alone" {
	gpu_profile --paused ./app window
	holds '[.routines[].kernels] | add == 1'
	gpu_profile ./app window
	holds '[.routines[].kernels] | add == 8'
}

@test "a program that uses CUPTI itself gets its own records, and the GPU reads n/a" {
	gpu_compile client tests/programs/cupti_client.c -I"$ROOT" "$LD_LIBRARY_PATH/libcuda.so.1"
	for when in early late; do
		unharmed -- ./client $when
		grep '^3 kernels, 3 on time' truth.txt
		holds 'all(.routines[]; .kernels == null)'
		accreport flat run.accprof 2>&1 | tr -s '\n ' ' ' | grep 'CUPTI is taken by the program'
	done
}
