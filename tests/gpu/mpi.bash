# Four ranks that share the GPU.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

build() {
	COMPILER=mpif90.openmpi gpu_compile mpi_offload tests/programs/mpi_offload.f90
}

check_one_row_has_every_figure() {
	mpirun --oversubscribe -np 4 accrecord -q -o trace mpi_offload >out.txt
	accreport flat --format json trace >flat.json
	expectations_hold
	holds '.run.ranks == 4 and .run.complete'
	holds '.routines[] | select(.name == "step") |
		[.cpu_s, .region_s, .kernel_s, .copy_s, .mpi_s] | all(. > 0)'
	accreport mpi --format json trace >mpi.json
	holds '[.pairs[] | [.from, .to, .bytes]] == [range(4) | [., (. + 1) % 4, 80000]]' mpi.json
}

check_mpi4py() {
	python3 -c 'import mpi4py' || skip "mpi4py is not installed"
	mpirun --oversubscribe -np 2 accrecord -q -o trace python3 "$PROGRAMS/mpi_ring.py"
	accreport flat --format json trace >flat.json
	holds '.run.complete and ([.routines[].bytes_sent] | add) == 2 * 5 * 8 * 4096'
}
