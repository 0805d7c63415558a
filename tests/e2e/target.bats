#!/usr/bin/env bats
# OpenMP target with GCC and clang: as a dry run, and over the stand-in for the driver.
load common
load gpu
load advice
load offload

# llvm_compile OUTPUT SOURCE: with the host as the device.
llvm_compile() {
	need clang
	COMPILER=clang compile "$@" -fopenmp -fopenmp-targets="$(uname -m)-pc-linux-gnu" -Wno-pass-failed ||
		skip "clang cannot offload"
}

@test "one source gives the same rows, counts, bytes and names with either model" {
	compile app both_models.c -fopenacc -foffload=disable
	ACC_DEVICE_TYPE=host gpu_profile ./app
	predictions_hold
	outline >openacc
	grep -F '["g.speed","to host",1,4194304]' openacc
	compile gcc both_models.c -fopenmp -foffload=disable
	gpu_profile ./gcc
	predictions_hold
	outline | diff openacc -
	by_timing holds "$(routine smooth gpu_wait_s) < 0.5 * $(routine smooth wall_s)"
	stand_in_gpu
	compile device both_models.c "${TARGET_FLAGS[@]}"
	gpu_profile ./device
	expectations_hold
	outline | diff openacc -
	(($(routine smooth kernels) == 40))
	otf2-print --silent -Werror trace/traces.otf2
}

@test "clang's bodies join their routines, with a device and without one" {
	compile gcc both_models.c -fopenmp -foffload=disable
	gpu_profile ./gcc
	outline >expected
	llvm_compile app both_models.c
	for offload in default disabled; do
		OMP_NUM_THREADS=4 OMP_TARGET_OFFLOAD=$offload gpu_profile ./app
		holds '.run.warnings == [] and ([.routines[] | select(.file // "" | test("both_models")).name] - ["expect"] |
			sort == ["main", "smooth", "structured", "unstructured"])'
		by_timing holds "$(routine smooth region_s) > 0.3 * $(routine smooth cpu_s)"
		predictions_hold
		outline | diff expected -
		advise trace
		lacks port-next
	done
}

@test "always, the one reference count, private arrays and the API move what they must" {
	compile app target_calls.c -fopenmp -foffload=disable
	gpu_profile ./app
	predictions_hold
	holds 'any(.variables[]; .variable == "weights" and .bytes == 8000)' data.json
	llvm_compile app target_calls.c
	gpu_profile ./app
	predictions_hold
	stand_in_gpu
	compile app target_calls.c "${TARGET_FLAGS[@]}"
	gpu_profile ./app
	expectations_hold
	accreport regions --format json trace >regions.json
	holds '[.calls[].call] | unique == ["omp_target_alloc", "omp_target_free", "omp_target_memcpy"]' regions.json
}

@test "a region with nowait has the time of its body, and no thread waits in its name" {
	compile gcc target_calls.c -fopenmp -foffload=disable
	llvm_compile llvm target_calls.c
	for program in gcc llvm; do
		./$program | grep result >plain
		gpu_profile ./$program
		grep result out.txt | diff plain -
		(($(routine later regions) == 1))
		near "$(routine later region_s)" "$(awk '/later took/ { print $3 }' out.txt)" 15 0.04
		by_timing holds "$(routine later wall_s) < 2 * $(routine later region_s)"
		advise trace
		lacks port-next
		accconvert --to pgi-time trace -o - | grep "$(line_of target_calls.c 'nowait map'): compute region reached 1 time"
	done
}

@test "tasks that run while a directive waits for them keep their own time" {
	compile app target_depend.c -fopenmp -foffload=disable
	./app >plain
	gpu_profile ./app
	diff plain out.txt
	near "$(routine produce wall_s)" 0.4 20
	by_timing holds "$(routine main region_s) < 0.05"
	stand_in_gpu
	compile app target_depend.c "${TARGET_FLAGS[@]}"
	gpu_profile ./app
	near "$(routine produce wall_s)" 0.4 20
	accreport data --format json trace >data.json
	holds '.predicted == []' data.json
}

@test "a body without device code runs on the host, though there is a GPU" {
	stand_in_gpu
	compile app both_models.c -fopenmp -foffload=disable
	gpu_profile ./app
	accreport regions --format json trace >regions.json
	holds 'any(.regions[]; .routine == "smooth" and .directive == "host compute")' regions.json
}

@test "advice, ACC_NOTIFY and PGI's text speak of target regions" {
	stand_in_gpu
	compile app both_models.c "${TARGET_FLAGS[@]}"
	ACC_NOTIFY=3 gpu_profile ./app 2>lines
	(($(grep -c '^launch CUDA kernel .* function=smooth ' lines) == 40))
	accconvert --to pgi-notify trace -o - | grep '^upload CUDA data .* variable=from bytes=8388608$'
	accconvert --to pgi-time trace -o - | grep 'kernel launched 40 times'
	advise trace
	finds repeated-transfer '.code | test("^#pragma omp target data map[(]tofrom: ")'
	run ! grep -w acc advice.json
}

@test "without simd, GCC leaves lanes idle, and without teams it runs one" {
	stand_in_gpu
	sed 's/ simd//; /map(to *: from/s/teams distribute //' "$PROGRAMS/both_models.c" >lanes.c
	gcc -O2 -g "${TARGET_FLAGS[@]}" lanes.c -o app
	FAKE_KERNEL_NS=20000000 gpu_profile ./app
	advise trace
	finds no-vector-loop '.routine == "structured" and .code == "#pragma omp simd"'
	finds serial-kernel '.routine == "smooth" and (.text | test("one team"))'
}
