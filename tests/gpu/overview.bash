# The critical path across the GPU, and how busy it was, against CUDA's events and the host's clock.
# shellcheck source=tests/e2e/overview.bash
source "$ROOT/tests/e2e/overview.bash"
# shellcheck source=tests/e2e/advice.bash
source "$ROOT/tests/e2e/advice.bash"

build() {
	cuda_compile overlap tests/gpu/programs/overlap.cu
}

# record_overlap LONGEST
record_overlap() {
	accrecord -q -o trace overlap "$1" >truth.txt
	overview trace
	holds '.main_loop.steps == 20' overview.json
	note "launch $(critical launch) s of $(own_wall launch), host_work $(critical host_work) s of" \
		"$(own_wall host_work), GPU busy $(jq .main_loop.efficiency.gpu_busy overview.json)"
}

check_kernel_behind_host_work() {
	record_overlap host
	path_is_as_timed host_work
	near "$(critical launch kernel_s)" 0 0 0.001
	near "$(jq .main_loop.efficiency.gpu_busy overview.json)" 0.25 0 0.02
	advise trace
	lacks serial-kernel
}

check_host_work_behind_kernel() {
	record_overlap kernel
	path_is_as_timed launch
	near "$(phase main-loop host_s)" 0 0 0.002
	near "$(jq .main_loop.efficiency.gpu_busy overview.json)" 1 0 0.02
	near "$(efficiency copy_overlap)" 1 0 0.02
	advise trace
	finds serial-kernel
	lacks port-next
}

check_streams_joined_by_an_event() {
	record_overlap chain
	path_is_as_timed launch follow
}
