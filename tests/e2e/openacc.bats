#!/usr/bin/env bats
# GCC's OpenACC on the host fallback, and other runtimes through acc_prof.
load common
load gpu

export ACC_DEVICE_TYPE=host

# vendor_program [FLAG...]: ./app, linked to a stand-in runtime under a real one's name.
vendor_program() {
	compile libacchost.so vendor_runtime.c -shared -fPIC "$@"
	compile app vendor_program.c -L. -lacchost -Wl,-rpath,"$PWD"
}

# bats test_tags=arm
@test "directives are counted exactly, at their lines, and the output is unchanged" {
	built_once host_compile acc_calls.c
	timeout 60 ./app >plain.txt
	gpu_profile ./app
	diff plain.txt out.txt
	holds 'any(.routines[]; .name == "compute" and .regions == 5)'
	holds 'all(.routines[]; .name != "[GPU start-up]")'
	accreport regions --format json trace >regions.json
	holds "any(.regions[]; .routine == \"compute\" and .count == 5 and .async == 5 and
		.line == $(line_of acc_calls.c 'line of compute'))" regions.json
	holds "[.regions[] | select(.routine == \"main\").line] | unique ==
		[$(line_of acc_calls.c 'line of data')]" regions.json
	holds '[.calls[].call] | sort ==
		["acc_free", "acc_malloc", "acc_memcpy_from_device", "acc_memcpy_to_device"]' regions.json
	accreport data --format json trace >data.json
	holds '.totals.predicted_bytes_to_device == 80000 + 4096' data.json
}

# bats test_tags=arm
@test "a dry run predicts the bytes of every kind of clause" {
	built_once host_compile acc_data.f90
	gpu_profile ./app
	accreport data --format json trace | jq '{routines: (.predicted | group_by(.routine) | map({
		name: .[0].routine,
		bytes_to_device: map(.predicted_bytes_to_device) | add,
		bytes_to_host: map(.predicted_bytes_to_host) | add }))}' >flat.json
	holds 'all(.routines[]; .name != "already_present" and .name != "switched_off" or
		.bytes_to_device + .bytes_to_host == 0)'
	sed -i '/ kernels /d; /already_present/d; /switched_off/d' out.txt
	expectations_hold
}

@test "declared variables are present from the start, and tail calls keep their routine" {
	has_offloading
	gpu_compile app tests/programs/acc_declare.f90 -fno-inline
	ACC_NOTIFY=4 gpu_profile ./app 2>lines
	accreport data --format json trace >data.json
	holds '.totals | .predicted_bytes_to_device == 400 and .predicted_bytes_to_host == 4000' data.json
	accreport regions --format json trace >regions.json
	holds 'any(.calls[]; .call == "acc_update_self" and .routine == "fetch")' regions.json
	holds 'any(.regions[]; .directive == "wait" and .routine == "finish")' regions.json
	grep '^Wait  .* function=finish ' lines
}

@test "a program without OpenACC has a true zero" {
	gpu_profile sleep 0.1
	holds '.routines | length > 0 and all(.regions == 0)'
}

@test "another library's acc_init gets its arguments, and is no OpenACC call" {
	compile libaccumulator.so accumulator.c -DLIBRARY -shared -fPIC -Wl,--no-as-needed -lgomp
	compile app accumulator.c -L. -laccumulator -Wl,-rpath,"$PWD"
	[[ $(accrecord -q -o trace ./app) == "28.75 28.75" ]]
	otf2-print trace/traces.otf2 >records
	run -1 grep CALLING_CONTEXT_ENTER records
}

@test "a statically linked libgomp is seen through acc_prof" {
	gcc -O2 -g -fopenacc -foffload=disable -c "$PROGRAMS/acc_calls.c"
	gcc -foffload=disable acc_calls.o "$(gcc -print-file-name=libgomp.a)" -pthread -o app
	gpu_profile ./app
	(($(routine compute regions) == 5))
}

@test "another runtime's regions balance, in both layouts and despite its faults" {
	for layout in -DNARROW -DWIDE; do
		vendor_program $layout
		gpu_profile ./app
		expectations_hold
		holds '.run.complete and any(.routines[]; .name == "[GPU start-up]")'
		accreport regions --format json trace >regions.json
		holds "any(.regions[]; .routine == \"axpy\" and .count == 20 and .async == 20 and
			.line == $(line_of vendor_program.c 'vendor_compute(HERE'))" regions.json
		holds 'all(.regions[]; .file | endswith("vendor_program.c"))' regions.json
		otf2-print --silent -Werror trace/traces.otf2
		otf2-print trace/traces.otf2 | grep -F '"y(:)"'
	done
}

@test "a runtime that never registers gives n/a and the reason" {
	vendor_program
	DEAF=1 gpu_profile ./app
	holds 'all(.routines[]; .regions == null)'
	accreport flat trace 2>&1 | tr '\n' ' ' | grep 'libacchost.so never *called'
}

@test "ACC_NOTIFY's region lines are complete up to a kill, and leave no child behind" {
	built_once host_compile acc_calls.c
	local place
	place="file=.*acc_calls.c function=compute line=$(line_of acc_calls.c 'line of compute')"
	ACC_NOTIFY=8 run --separate-stderr -137 accrecord -q ./app crash
	# shellcheck disable=SC2154 # set by run
	echo "$stderr" >lines
	(($(grep -c "^Enter compute region $place device=0 threadid=1 queue=[0-4]$" lines) == 5))
	(($(grep -c '^Leave compute .*acc_calls.c compute:[0-9]* device=0 threadid=1$' lines) == 5))

	ACC_NOTIFY=15 accrecord -q ./app >out.txt 2>lines
	grep 'children 0' out.txt
	grep "^Leave exit data .* main:$(line_of acc_calls.c 'line of data') " lines
	grep '^Wait  .*function=await_many' lines
	run ! grep CUDA lines
}

@test "PGI_ACC_DEBUG lists each call's mappings, and PGI_ACC_SYNCHRONOUS removes the queues" {
	built_once host_compile acc_calls.c
	PGI_ACC_DEBUG=1 PGI_ACC_SYNCHRONOUS=1 gpu_profile ./app 2>lines
	grep -A1 '^GOACC_data_start( .*function=main' lines | grep ' copy .* bytes=80000 variable=table$'
	grep -A1 '^acc_memcpy_to_device( ' lines | grep ' bytes=4096'
	run ! grep queue= lines
	accreport regions --format json trace >regions.json
	holds 'all(.regions[]; .async == 0)' regions.json
}

@test "ACC_NOTIFY takes another runtime's word for places and variables" {
	vendor_program -DWIDE
	ACC_NOTIFY=31 accrecord -q ./app 2>lines
	(($(grep -c '^launch CUDA kernel  .* function=axpy .* queue=7 num_gangs=782 num_workers=1' lines) == 20))
	grep '^upload CUDA data  .* variable=y(:) bytes=8000$' lines
	grep '^alloc  CUDA data  devaddr=0x1000 bytes=8000 ' lines
	(($(grep -c '^Enter compute' lines) == 22))
}
