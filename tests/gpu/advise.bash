# Each kind of finding that needs a GPU, with its corrected twin, and the saving that is predicted.
# shellcheck source=tests/e2e/advice.bash
source "$ROOT/tests/e2e/advice.bash"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

build() {
	gpu_compile advice tests/programs/advice.c
	COMPILER=mpif90.openmpi gpu_compile advice_mpi tests/programs/advice_mpi.f90
	gpu_compile advised-jacobi docs/examples/jacobi.F90
	gpu_compile advised-jacobi-data docs/examples/jacobi.F90 -DDATA_REGION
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
