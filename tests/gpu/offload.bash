# OpenMP target beside OpenACC, arrays by name, device memory and managed memory.
# shellcheck source=tests/e2e/advice.bash
source "$ROOT/tests/e2e/advice.bash"
# shellcheck source=tests/e2e/offload.bash
source "$ROOT/tests/e2e/offload.bash"

# Names need the source where it was compiled, so both machines have it in this place.
SOURCES=/tmp/accprof-gpu-check

place_sources() {
	mkdir -p $SOURCES
	flock $SOURCES cp -u "$PROGRAMS"/{both_models.c,target_calls.c,handed_down.F90,device_memory.c} $SOURCES
}

# OFFLOAD_CLANG is a clang command that offloads to this GPU.
build() {
	local name
	place_sources
	for name in both_models.c handed_down.F90 device_memory.c; do
		PROGRAMS=$SOURCES compile "${name%.*}_acc" $name "${OFFLOAD_FLAGS[@]}"
	done
	for name in both_models.c handed_down.F90 target_calls.c; do
		PROGRAMS=$SOURCES compile "${name%.*}_omp" $name "${TARGET_FLAGS[@]}"
		[[ ! ${OFFLOAD_CLANG:-} || $name != *.c ]] ||
			$OFFLOAD_CLANG -O2 -g -fopenmp -Wno-pass-failed $SOURCES/$name -o "${name%.*}_clang"
	done
	PROGRAMS=$ROOT compile tiny_target tests/gpu/programs/tiny_regions.f90 "${TARGET_FLAGS[@]}"
	cuda_compile managed tests/gpu/programs/managed.cu
}

# profile_with_source PROGRAM [ARGUMENT...]: a fresh copy is no older than its source.
profile_with_source() {
	place_sources
	cp "$BUILT/$1" .
	gpu_profile "./$1" "${@:2}"
}

# same_as_openacc PROGRAM VARIANT: also in the top finding, and as a dry run.
same_as_openacc() {
	profile_with_source "$1_acc"
	outline >openacc
	profile_with_source "$1_$2"
	outline | diff openacc -
	holds '[.routines[].kernels] | add >= 40'
	advise trace
	holds '[.findings[].kind] - ["jit-compilation"] | first == "repeated-transfer"' advice.json
	OMP_TARGET_OFFLOAD=disabled profile_with_source "$1_$2"
	outline | diff openacc -
}

check_gcc_openmp() {
	same_as_openacc both_models omp
	profile_with_source target_calls_omp
	expectations_hold
}

check_gfortran_openmp() {
	same_as_openacc handed_down omp
}

check_clang_openmp() {
	[[ -x $BUILT/both_models_clang ]] || skip "set OFFLOAD_CLANG when building"
	same_as_openacc both_models clang
	profile_with_source target_calls_clang
	expectations_hold
}

check_peak_memory() {
	profile_with_source device_memory_acc peak
	peak_is_right
}

check_allocation_churn() {
	local kind before promised after
	for kind in arrays launches; do
		profile_with_source device_memory_acc $kind
		advise trace
		finds allocation-churn
		before=$(awk '{ print $2 }' out.txt) promised=$(cost_of allocation-churn)
		profile_with_source device_memory_acc $kind fixed
		advise trace
		lacks allocation-churn
		after=$(awk '{ print $2 }' out.txt)
		note "$kind: $before s, then $after s; promised $promised s"
		near "$(calculate "$before - $after")" "$promised" 25
	done
}

check_managed_memory() {
	local plain recorded
	plain=$(managed | awk '/^microseconds/ { print $2 }')
	gpu_profile managed
	recorded=$(awk '/^microseconds/ { print $2 }' out.txt)
	note "a step takes $plain us, and $recorded us when recorded"
	note "touch: $(routine touch gpu_wait_s) s of waiting in $(routine touch wall_s) s"
	advise trace
	holds '.findings[0] | .kind == "migration" and .routine == "touch"' advice.json
	near "$(jq '.findings[0].bytes_to_host' advice.json)" "$(awk '/^bytes/ { print $2 }' out.txt)" 10
	near "$(jq '.findings[0].bytes_to_device' advice.json)" "$(awk '/^bytes/ { print $2 }' out.txt)" 10
	lacks port-next
	lacks gpu-idle
	holds "$(routine touch gpu_wait_s) > 0.8 * $(routine touch wall_s)"
}
