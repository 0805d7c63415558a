# What is particular to AArch64. tests/arm/run says where each command runs.
# bats file_tags=arm
load ../e2e/common
load ../e2e/truth

# path_has_all PATH: nearly all the time that the program clocked is in main;outer;PATH.
path_has_all() {
	accconvert --to folded run.accprof -o - | tee stacks.txt
	near "$(awk -v path="main;outer;$1" 'index($0, path " ") == 1 { sum += $NF }
		END { print sum / 1e9 }' stacks.txt)" "$(own_wall outer)" 5 0.03
}

# keeps_callers HOW[:CALLEE]...: of ./frames.
keeps_callers() {
	local path
	for path; do
		profile ./frames "${path%:*}"
		path_has_all "${path/:/;}"
	done
}

@test "the machine has large pages, pointer authentication, BTI and SVE" {
	on-arm cat /proc/cpuinfo /proc/self/smaps >machine.txt
	grep -E '^Features.* sve .* paca .* bti' machine.txt
	grep -E "^KernelPageSize: +${ARM_PAGES%k} kB" machine.txt
}

@test "callers are found from a leaf, a large frame and the kernel's clock, however they were built" {
	for flags in -O2 "-fomit-frame-pointer -mbranch-protection=pac-ret+leaf+b-key"; do
		# shellcheck disable=SC2086 # a list of flags
		compile frames sampling/frames.c $flags
		keeps_callers leaf:spin large_frame:spin reads_clock
	done
}

@test "callers are found through a frame that holds scalable vectors" {
	compile frames sampling/frames.c -march=armv8.5-a+sve
	keeps_callers vector_frame:spin
}

@test "a thread that sleeps with its return address in a register keeps all its callers" {
	for flags in -O2 -fomit-frame-pointer; do
		# shellcheck disable=SC2086 # a list of flags
		compile frames sampling/frames.c $flags
		keeps_callers sleeping_leaf:doze sleeping_leaf_under_array:doze waits_for_mutex \
			waits_for_file
	done
}

@test "arguments pass the agent's stubs unchanged, in registers and on the stack" {
	compile libnvomp.so many_words.c -DLIBRARY -shared -fPIC
	compile app many_words.c ./libnvomp.so
	run -0 accrecord -q ./app
	[[ ${lines[*]} == "12345 123456 1234567 12345678 123456789" ]]
	compile calls calls.c -pg
	profile ./calls arguments
	[[ $(<truth.txt) == 985 && $(routine weigh calls) == 1 ]]
	aarch64-linux-gnu-gprof -b -p calls gmon.out | grep -E ' 1 .* weigh$'
}

@test "a handler's frame can be moved when it holds the longest vectors" {
	compile app faults/long_vectors.c -march=armv8.5-a+sve
	unharmed -- ./app
	grep -x '256 bytes kept' truth.txt
}

@test "chunks that share a page are all kept, and --max-size still holds" {
	compile regions faults/regions.c -fopenacc -foffload=disable
	profile ./regions 2000 4
	holds '.run.complete and any(.routines[]; .name == "tiny" and .regions == 4 * 2000)'
	profile --keep-spool --max-size 100K ./regions 20000
	(($(cat run.accprof/spool.kept/*.spool | wc -c) <= 102400))
	holds '.run.lost_events > 0 and any(.routines[]; .name == "tiny" and .regions > 100)'
}
