# CUDA runtime programs and libraries.
build() {
	cuda_compile work tests/gpu/programs/work.cu
	cuda_compile blas tests/gpu/programs/blas.cu -lcublas -cudart shared
	gpu_compile cupti_client tests/programs/cupti_client.c -I"$ROOT" \
		-L"$CUDA_HOME/lib64" -L"$CUDA_HOME/extras/CUPTI/lib64" -lcupti
	cuda_compile launches tests/gpu/programs/launches.cu
	gcc -O2 -shared -fPIC -I"$ROOT" "$ROOT/tests/gpu/programs/bare_cupti.c" -o lib/bare_cupti.so \
		-L"$CUDA_HOME/lib64" -L"$CUDA_HOME/extras/CUPTI/lib64" -lcupti
}

check_known_work() {
	gpu_profile work
	expectations_hold
	every_second_counts
	holds '.run.complete and .run.lost_events == 0'
	holds 'any(.routines[]; .name == "[GPU start-up]" and .wall_s > 0.05)'
	accreport data trace | grep -i migrat
}

check_other_cupti() {
	[[ ${OTHER_CUPTI:-} ]] || skip "set OTHER_CUPTI to the libcupti.so of another toolkit"
	ACCPROF_CUPTI=$OTHER_CUPTI check_known_work
}

check_cublas() {
	export LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$CUDA_LIBRARIES
	ldd "$BUILT/blas" | grep -q 'not found' && skip "cuBLAS is not installed"
	gpu_profile blas
	expectations_hold
	holds 'any(.routines[]; .name == "multiply" and .kernels >= 10 and .kernel_s > 0)'
}

check_profiler_start_and_stop() {
	gpu_profile --paused work window
	expectations_hold
	holds '[.routines[].kernels] | add == 20'
}

check_kill_loses_at_most_a_second() {
	accrecord -q -o trace work busy || (($? == 137))
	accreport flat --format json trace >flat.json
	note "$(routine busy kernels) of 300 kernels survived"
	holds '.run.complete == false'
	(($(routine busy kernels) >= 200))
}

check_kernel_still_spinning_at_exit() {
	gpu_profile work spinning
	holds '.run.elapsed_s < 10 and .run.lost_events == 1'
	(($(routine main kernels) == 1))
}

check_faulting_kernel() {
	fails_alike 3 work fault
	grep cudaErrorIllegalAddress out.txt
	(($(routine warm_up kernels) == 1))
	holds '.run | .elapsed_s < 2.5 and any(.warnings[]; test("CUDA error 700"))'
}

check_cupti_taken() {
	gpu_profile env LD_LIBRARY_PATH="$LD_LIBRARY_PATH:$CUDA_LIBRARIES" sh -c \
		"LD_PRELOAD=\$LD_PRELOAD:bare_cupti.so TAKE_CUPTI=1 exec work window"
	holds 'all(.routines[]; .kernels == null)'
	accreport flat trace 2>&1 | grep 'CUPTI is taken'
}

check_program_uses_cupti() {
	export LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$CUDA_LIBRARIES
	for when in early late; do
		unharmed -- cupti_client $when
		grep '^3 kernels, 3 on time, 0 other' truth.txt
		holds 'all(.routines[]; .kernels == null)'
	done
}

check_no_device() {
	CUDA_VISIBLE_DEVICES='' gpu_profile work
	near "$(routine main blocked_s)" 0.5 10
}
