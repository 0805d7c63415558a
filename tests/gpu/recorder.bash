# Sampling on the GPU's host, whose C library may keep frame pointers, and --summary on a real GPU.

build() {
	compile blocking sampling/blocking.c -DAUTOMATIC_ARRAY
	compile team sampling/team.c -fopenmp
	compile shares sampling/shares.c
	gpu_compile summarised tests/programs/acc_data.f90
}

check_blocking() {
	for how in select poll nanosleep read condition futex instruction; do
		echo "$how"
		profile blocking "$how" 0.1 0.3
		slept a 0.3
		near "$(routine main inclusive_s)" "$(calculate "$(own_wall a) + $(own_wall b)")" 2 0.005
	done
}

check_team() {
	profile team
	near "$(routine uneven inclusive_s)" "$(calculate "2 * $(own_wall uneven)")" 5
	near "$(routine uneven omp_wait_s)" "$(calculate "2 * $(own_wall uneven) - $(own_wall work)")" 5
	every_second_counts
}

check_large_team() {
	(($(nproc) >= 16)) || skip "needs 16 cores"
	profile shares 16
	near "$(routine major_part cpu_s)" "$(own_cpu major_part)" 3
	near "$(routine minor_part cpu_s)" "$(own_cpu minor_part)" 6
	every_second_counts
	accreport info run.accprof | grep -E '^longest period +16.0 ms'
}

check_summary() {
	gpu_profile --summary summarised
	expectations_hold
	every_second_counts
}
