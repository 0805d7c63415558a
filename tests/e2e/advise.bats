#!/usr/bin/env bats
# Each kind of finding on a program that provokes it, and not on its corrected twin.
load common
load gpu
load mpi
load advice

on_stand_in() {
	stand_in_gpu
	built_once gpu_compile advice.c
}

# on_two_ranks COMPILE KIND
on_two_ranks() {
	need_mpi openmpi
	COMPILER=mpif90.openmpi built_once "$1" advice_mpi.f90
	provoked "$2" timeout 180 mpirun.openmpi -np 2 ./app
}

@test "port-next names the loop" {
	on_stand_in
	ln -s "$ROOT/tests" tests # where the program's debug information says that its source is
	provoked port-next ./app
	finds port-next ".routine == \"smooth_on_host\" and .line == $(line_of advice.c 'loop to port')
		and .code == \"#pragma acc parallel loop\""
	accreport flat --format json port-next >flat.json
	near "$(cost_of port-next)" "$(routine smooth_on_host wall_s)" 5 0.008
}

@test "repeated-transfer names the enclosing routine" {
	on_stand_in
	provoked repeated-transfer ./app
	finds repeated-transfer '.routine == "repeated_transfer" and .predicted == false and
		.bytes_to_device == 20 * 4 * 4194304 and (.code | startswith("#pragma acc data copy("))'
	by_timing holds '.findings[0].kind == "repeated-transfer"' advice.json
	by_timing holds '([.findings[].cost_s] | add) <= .run.elapsed_s' advice.json
	accreport flat repeated-transfer | grep '^- repeated-transfer in repeated_transfer'
}

@test "host-fallback" {
	on_stand_in
	provoked host-fallback ./app
	finds host-fallback '.routine == "smooth" and (.text | startswith("10 compute regions"))'
	lacks port-next
}

@test "serial-kernel" {
	on_stand_in
	FAKE_KERNEL_NS=5000000 provoked serial-kernel ./app
	near "$(cost_of serial-kernel)" 0.1 0.1
	finds serial-kernel ".line == $(line_of advice.c num_gangs)"
}

@test "launch-bound" {
	on_stand_in
	provoked launch-bound ./app
	finds launch-bound '.routine == "launch_bound" and (.text | startswith("4096 kernels"))'
}

@test "async-waited-at-once" {
	on_stand_in
	FAKE_KERNEL_NS=10000000 provoked async-waited-at-once ./app
	finds async-waited-at-once '.routine == "heavy_kernel"'
}

@test "gpu-idle" {
	on_stand_in
	FAKE_KERNEL_NS=10000000 provoked gpu-idle ./app
	finds gpu-idle '.routine == "await_input"'
}

@test "gpu-idle is not hidden by the start of sampling" {
	on_stand_in
	touch hardware
	FAKE_HARDWARE=hardware FAKE_SLOW=1 FAKE_KERNEL_NS=10000000 provoked gpu-idle ./app
}

@test "pageable-transfer" {
	on_stand_in
	FAKE_COPY_RATE=8 provoked pageable-transfer ./app
	finds pageable-transfer '.bytes_to_device == 40 * 4 * 4194304'
	lacks repeated-transfer
}

@test "halo-staging" {
	stand_in_gpu
	on_two_ranks gpu_compile halo-staging
	finds halo-staging '.routine == "halo_staging" and .bytes_to_host == 2 * 20 * 4 * 524288 and
		(.code | test("^!.acc host_data"))'
}

@test "shared-gpu" {
	stand_in_gpu
	FAKE_KERNEL_NS=2000000 on_two_ranks gpu_compile shared-gpu
	finds shared-gpu '.routine == "advance" and (.text | startswith("2 ranks"))'
}

@test "late-sender, whose seconds are not imbalance as well" {
	on_two_ranks host_compile late-sender
	finds late-sender ".line == $(line_of advice_mpi.f90 MPI_Recv) and (.text | test(\"Rank 0 .* work\"))"
	accreport mpi --format json late-sender >mpi.json
	accreport flat --format json --ranks 0 late-sender >flat.json
	near "$(cost_of late-sender)" "$(jq --argjson preempted "$(jq '[.routines[].preempted_s] | add' flat.json)" \
		'(.sites[] | select(.call == "MPI_Recv").wait_s - $preempted) / 2' mpi.json)" 1 0.01
	lacks imbalance
}

@test "imbalance" {
	on_two_ranks host_compile imbalance
	finds imbalance '.routine == "work" and (.text | test("rank 1 busy"))'
	lacks late-sender
}

@test "a dry run predicts the transfers, and the loop to enclose" {
	compile app ../../docs/examples/jacobi.F90 -fopenacc -foffload=disable
	accrecord -q -o trace ./app 300 40
	advise trace
	finds host-fallback
	finds repeated-transfer '.predicted and .routine == "solve" and (.text | startswith("Predicted"))
		and .bytes_to_device == 40 * 8 * 4 * 300 * 300 and .bytes_to_host == 40 * 8 * 2 * 300 * 300
		and (.code | test("^!.acc data copy[(]heat, next[)]"))'
	finds repeated-transfer ".line == $(line_of ../../docs/examples/jacobi.F90 'do step')"
	holds '[.predicted[].routine] | sort == ["copy_back", "relax"]' advice.json
	accreport advise trace | grep -x ' *!.acc end data'

	compile app ../../docs/examples/jacobi.F90 -fopenacc -foffload=disable -DDATA_REGION
	accrecord -q -f -o trace ./app 300 40
	advise trace
	lacks repeated-transfer
}
