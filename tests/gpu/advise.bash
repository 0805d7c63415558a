# Each kind of finding that needs a GPU, with its corrected twin, and the saving that is predicted.
# shellcheck source=tests/e2e/advice.bash
source "$ROOT/tests/e2e/advice.bash"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

build() {
	gpu_compile advice tests/programs/advice.c
	COMPILER=mpif90.openmpi gpu_compile advice_mpi tests/programs/advice_mpi.f90
	gpu_compile advised-jacobi docs/examples/jacobi.F90
	gpu_compile advised-jacobi-data docs/examples/jacobi.F90 -DDATA_REGION
	gpu_compile followed tests/gpu/programs/followed.c -L"$CUDA_HOME/lib64" -Wl,--no-as-needed -lcudart \
		-Wl,-rpath,"$CUDA_HOME/lib64"
	"$CUDA_HOME/bin/nvcc" -g -arch=compute_80 -o long_compile-ptx "$ROOT/tests/gpu/programs/long_compile.cu"
	"$CUDA_HOME/bin/nvcc" -g -gencode arch=compute_80,code='[sm_80,sm_90]' -o long_compile \
		"$ROOT/tests/gpu/programs/long_compile.cu"
}

check_predicted_saving() {
	local saved
	# The first run on a machine reads the driver and CUPTI from disk, within the program's timer.
	accrecord -q -o first advised-jacobi-data >/dev/null
	accrecord -q -o after advised-jacobi-data >after.txt
	advise after
	lacks repeated-transfer
	accrecord -q -o before advised-jacobi >before.txt
	advise before
	holds '.findings[0] | .kind == "repeated-transfer" and .routine == "solve"' advice.json
	saved=$(awk '/^solve took/ { time[++n] = $3 } END { print time[1] - time[2] }' before.txt after.txt)
	note "predicted $(cost_of repeated-transfer) s, saved $saved s"
	near "$(cost_of repeated-transfer)" "$saved" 25
}

check_port_next() { provoked port-next advice; }
check_host_fallback() { provoked host-fallback advice; }
check_serial_kernel() { provoked serial-kernel advice; }
check_launch_bound() { provoked launch-bound advice; }
check_async_waited_at_once() { provoked async-waited-at-once advice; }
check_gpu_idle() { provoked gpu-idle advice; }
check_pageable_transfer() { provoked pageable-transfer advice; }

# The middle one of three runs without accrecord.
seconds_of() {
	{ "$@" && "$@" && "$@"; } | sort -g | sed -n 2p
}

# follow KIND: the change saves at least half of what the finding promises.
follow() {
	local before after
	before=$(seconds_of followed "$1") after=$(seconds_of followed "$1" fixed)
	accrecord -q -o trace followed "$1" >/dev/null
	advise trace --source-dir "$ROOT"
	finds "$1"
	note "$before s, then $after s; promised $(cost_of "$1") s"
	holds "$before - $after >= $(cost_of "$1") / 2" advice.json
}

check_fusing_saves() {
	follow launch-bound
	finds launch-bound '.text + .code | test("async[(,]") | not'
}

check_removing_async_saves() { follow async-overhead; }
check_later_wait_saves() { follow async-waited-at-once; }
check_pinning_saves() { follow pageable-transfer; }

check_copied_once() {
	accrecord -q -o trace followed copied-once >/dev/null
	advise trace
	lacks pageable-transfer
}

check_parallel_loop_saves() {
	follow serial-kernel
	finds serial-kernel '(.text | contains("GCC ignores the independent")) and
		.code == "#pragma acc parallel loop gang vector present(to[:count], from[:count])"'
}

# compiled PROGRAM VARIABLE=VALUE...: leaves the findings, and prints the elapsed time.
compiled() {
	env CUDA_CACHE_PATH="$PWD/cache" "${@:2}" accrecord -q -f -o trace "$1"
	advise trace
	accreport flat --format json trace | jq .run.elapsed_s
}

check_jit_compilation() {
	local cold warm promised
	compiled long_compile
	lacks jit-compilation
	compiled long_compile-ptx CUDA_CACHE_DISABLE=1
	finds jit-compilation '.routine == "main" and (.text | test("Unset CUDA_CACHE_DISABLE.*nvcc"))'
	compiled long_compile-ptx CUDA_CACHE_MAXSIZE=1000
	finds jit-compilation '.text | contains("Raise CUDA_CACHE_MAXSIZE")'
	compiled long_compile-ptx CUDA_CACHE_PATH=/dev/null/cache
	finds jit-compilation '.text | contains("Set CUDA_CACHE_PATH to a folder")'
	cold=$(compiled long_compile-ptx)
	finds jit-compilation ".text | contains(\"cache in $PWD/cache,\")"
	promised=$(cost_of jit-compilation)
	warm=$(compiled long_compile-ptx)
	lacks jit-compilation
	note "$cold s, then $warm s; promised $promised s"
	near "$(calculate "$cold - $warm")" "$promised" 25
}

# In the twin one rank does the work of both, so half its time is that of a rank with its own GPU.
check_shared_gpu() {
	local trace saved
	provoked shared-gpu mpirun --oversubscribe -np 2 advice_mpi
	for trace in shared-gpu shared-gpu-fixed; do
		accreport flat --format json $trace >$trace.flat
	done
	saved=$(jq -n "($(routine advance region_s shared-gpu.flat) -
		$(routine advance region_s shared-gpu-fixed.flat)) / 2")
	note "estimated $(cost_of shared-gpu) s, saved $saved s"
	near "$(cost_of shared-gpu)" "$saved" 50
}

# Its twin needs a GPU-aware MPI, and runs over the stand-in in tests/e2e/advise.bats.
check_halo_staging() {
	accrecord -q -o halo mpirun --oversubscribe -np 2 advice_mpi halo-staging </dev/null
	advise halo
	finds halo-staging '.routine == "halo_staging" and .bytes_to_host == 2 * 20 * 4 * 524288'
}
