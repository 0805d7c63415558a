#!/usr/bin/env bats
# Advice that depends on the runtime, or that has a price: what it says, and what it promises.
load common
load gpu
load advice

GCC_KERNEL=kernel_a\$_omp_fn\$0

# launches KERNEL HOST_US KERNEL_US [ATTRIBUTE...]: 100 launches, with nothing in between.
launches() {
	local at=main@2/acc_compute time
	{
		echo 'thread 0'
		for ((time = 0; time < 100 * $2; time += $2)); do
			echo "${time}000 enter $at ${*:4}; $((time + $2))000 leave"
		done
		echo 'stream 0'
		for ((time = 0; time < 100 * $2; time += $2)); do
			echo "${time}000 enter $1 cause=$at grid=0x1000100000040; $((time + $3))000 leave"
		done
	} >script
	rm -rf trace
	write_trace trace 1 <script
	advise trace
}

@test "launch-bound promises what fusing in pairs saves, and suggests async except with GCC" {
	launches kernel_a 110 10
	finds launch-bound '.cost_s == 0.005 and (.text | contains("with async")) and
		(.code | contains("async(1)"))'
	launches "$GCC_KERNEL" 110 10
	finds launch-bound '.cost_s == 0.005 and (.text + .code | contains("async") | not)'
}

@test "GCC's async is worth removing by what it costs over a launch that waits" {
	launches "$GCC_KERNEL" 135 10 acc_async=1
	finds async-overhead '.cost_s == 0.01 and (.text | contains("Remove async"))'
	holds '[.findings[].cost_s] | add <= 0.0125' advice.json
	launches kernel_a 135 10 acc_async=1
	lacks async-overhead
	launches "$GCC_KERNEL" 135 120 acc_async=1
	lacks async-overhead
}

# waits KERNEL WAIT KERNEL_MS HOST: ten steps of a launch, a wait, and then host work.
waits() {
	local at=main@2/acc_compute step=$(($2 + $4)) time
	{
		echo 'thread 0'
		for ((time = 0; time < 10 * step; time += step)); do
			echo "$time enter $at acc_async=1; $time leave"
			echo "$time enter main@3/acc_wait; $((time + $2)) leave"
			((!$4)) || echo "$((time + step)) sample main@4/work@9 $4"
		done
		echo 'stream 0'
		for ((time = 0; time < 10 * step; time += step)); do
			echo "$time enter $1 cause=$at; $((time + $3)) leave"
		done
	} >script
	rm -rf trace
	write_trace trace 1 recording <script
	advise trace
}

@test "a later wait saves only the host work that can go before it" {
	waits "$GCC_KERNEL" 50 50 10
	finds async-waited-at-once '.cost_s == 0.09 and (.text | contains("Move the wait"))'
	waits "$GCC_KERNEL" 50 50 0
	lacks async-waited-at-once
}

@test "without host work, the wait goes, and with GCC the async too" {
	waits "$GCC_KERNEL" 50 40 0
	finds async-waited-at-once '.cost_s == 0.1 and (.text | contains("Remove both"))'
	waits kernel_a 50 40 0
	finds async-waited-at-once '.cost_s == 0.1 and (.text | contains("stays in order"))'
}

# uploads PREAMBLE ADDRESS...: 120 MB from each, in 20 ms. Pinned, that takes 4.8 ms.
uploads() {
	local at=main@2/cuMemcpyHtoD time=0 address
	{
		echo "$1; thread 0; 0 enter $at; $((20 * ($# - 1))) leave; stream 0"
		for address in "${@:2}"; do
			echo "$time enter copy cause=$at bytes=120000000 pageable=1 direction=1" \
				"host_address=${address}000000; $((time += 20)) leave"
		done
	} >script
	rm -rf trace
	write_trace trace 1 recording <script
	advise trace
}

@test "each piece of host memory is charged its pinning once, and one copy is not worth it" {
	uploads 'fact none 0' 200 400 600 800 1000 1200 1400 1600 1800 2000 2200 2400
	lacks pageable-transfer
	uploads 'fact none 0' 200 400 200 400 600
	near "$(cost_of pageable-transfer)" "$(calculate '4 * 0.0152 - 2 * 0.01015')" 0.01
	finds pageable-transfer '.bytes_to_device == 480000000'
	uploads 'fact none 0' 200 220 240 260
	near "$(cost_of pageable-transfer)" "$(calculate '4 * 0.0152 - 0.01515')" 0.01
}

@test "without addresses, only many copies are taken to be of one array" {
	uploads summary 200 400 600 800 1000 1200 1400 1600
	lacks pageable-transfer
	uploads summary 200 200 200 200 200 200 200 200 200 200
	near "$(cost_of pageable-transfer)" "$(calculate '10 * 0.0152 - 0.01015')" 0.01
	finds pageable-transfer '.text | contains("If these are the same arrays")'
}

# serial KERNEL DIRECTIVE [STATEMENT]: leaves the advice in `text` and `code`.
serial() {
	printf '%s\n' 'int main(void) {' "#pragma acc $2" 'for (int i = 0; i < n; i++)' \
		"${3:-a[i] += b[i]};" '}' >t.c
	rm -rf trace
	write_trace trace 1 recording <<-EOF
		thread 0; 0 enter main@2/acc_compute; 100 leave
		stream 0; 0 enter $1 cause=main@2/acc_compute grid=0x1000100000001; 100 leave
	EOF
	advise trace
	finds serial-kernel
	text=$(jq -r '.findings[0].text' advice.json) code=$(jq -r '.findings[0].code' advice.json)
}

@test "serial-kernel asks for independent only where it is missing and would be honoured" {
	serial kernel_a 'kernels loop present(a, b)'
	[[ $text == *'say so with an independent clause'* && $text != *num_gangs* && $text != *reduction* ]]
	serial kernel_a 'kernels loop independent'
	[[ $text == *'despite its independent clause'* ]]
	serial "$GCC_KERNEL" 'kernels loop'
	[[ $text == *'whatever the clauses say'* ]]
	serial "$GCC_KERNEL" 'kernels loop gang(n / 128) vector(128) independent present(a, b)'
	[[ $text == *'GCC ignores the independent clause'* ]]
	[ "$code" = '#pragma acc parallel loop gang vector present(a, b)' ]
}

@test "serial-kernel names what else holds a loop to one gang" {
	serial kernel_a 'parallel loop gang num_gangs(1) copy(a)'
	[[ $text == *'nothing to do. Remove num_gangs(1)'* ]]
	[ "$code" = '#pragma acc parallel loop gang vector copy(a)' ]
	serial kernel_a 'parallel loop vector'
	[[ $text == *'Add gang'* ]]
	serial kernel_a 'parallel loop seq'
	[[ $text == *'The loop is seq'* ]]
	serial kernel_a 'parallel loop auto'
	[[ $text == *'With auto'* ]]
	serial kernel_a 'parallel'
	[[ $text == *'no loop directive'* ]]
	serial kernel_a 'parallel loop gang'
	[[ $text == *'too few iterations'* ]]
	serial kernel_a 'serial loop' 'sum += a[i]'
	[[ $text == *'serial construct'*'If sum carries on'* ]]
	serial kernel_a 'serial loop reduction(+:sum)' 'sum = sum + a[i]'
	[[ $text != *reduction* && $code == *'reduction(+:sum)' ]]
}

@test "a hot kernel whose time another finding has is not listed with nothing at stake" {
	waits kernel_a 50 50 100
	finds async-waited-at-once '.cost_s == 0.5'
	lacks hot-kernel
}

# frees ATTRIBUTE: 100 launches, each with an allocation of 5 us and a release of 95.
frees() {
	local at=main@2/acc_compute time
	{
		echo 'thread 0'
		for ((time = 0; time < 10000; time += 100)); do
			echo "${time}000 enter $at $1; ${time}000 enter $at/cuMemAlloc bytes=64"
			echo "$((time + 5))000 leave; $((time + 5))000 enter $at/cuMemFree"
			echo "$((time + 100))000 leave; $((time + 100))000 leave"
		done
		echo 'stream 0'
		for ((time = 0; time < 10000; time += 100)); do
			echo "${time}000 enter $GCC_KERNEL cause=$at; $((time + 1))000 leave"
		done
	} | write_trace "trace$1" 1
	advise "trace$1"
}

@test "freeing that waits for a queue is not churn" {
	frees ''
	finds allocation-churn
	frees acc_async=1
	lacks allocation-churn
	finds async-overhead
}

# stacks KERNEL_MS: ten target regions of 4096 threads, whose stacks take 30 ms each time.
stacks() {
	local at=main@2/omp_target:acc-compute step=$((30 + $1)) time
	{
		echo 'thread 0'
		for ((time = 0; time < 10 * step; time += step)); do
			echo "$time enter $at; $time enter $at/cuMemAlloc bytes=$((4096 << 17))"
			echo "$((time + 30)) leave; $((time + step)) leave"
		done
		echo 'stream 0'
		for ((time = 0; time < 10 * step; time += step)); do
			echo "$((time + 30)) enter $GCC_KERNEL cause=$at grid=0x1000100000200" \
				"block=0x1000800000020; $((time + step)) leave"
		done
	} | write_trace "trace$1" 1 recording
	advise "trace$1"
}

@test "fewer threads are asked for only if the kernel cannot lose what their stacks cost" {
	stacks 20
	finds allocation-churn '.cost_s == 0.15 and (.code | contains("thread_limit"))'
	stacks 50
	lacks allocation-churn
}

# starts FACTS: a run of 4 s, of which 3 go into starting the GPU.
starts() {
	rm -rf trace
	write_trace trace 1 recording <<-EOF
		$1
		thread 0; 0 enter main@2/solve@5/cuInit; 3000 leave
		3000 enter main@2/solve@6/acc_compute; 4000 leave
		stream 0; 3000 enter ${2:-kernel_a} cause=main@2/solve@6/acc_compute; 4000 leave
	EOF
	advise trace
}

@test "compiling is told from the rest of the start-up, with the cure that fits" {
	starts 'fact none 0'
	lacks jit-compilation
	starts 'fact jit_s 2; fact jit_cached_s 0'
	finds jit-compilation '.cost_s == 2 and .routine == "solve" and
		(.text | test("Set CUDA_CACHE_PATH.*-gpu=ccnative"))'
	holds '.largest_cost == null' advice.json
	starts 'fact jit_s 2; fact jit_cached_s 2' "$GCC_KERNEL"
	finds jit-compilation '.text | test("next run.*only PTX")'
	starts 'fact jit_s 0.5; fact jit_cached_s 0.5'
	lacks jit-compilation
	starts 'fact jit_s 2; fact jit_cached_s 0'
	advise trace --from 3.1
	lacks jit-compilation
}

# compiles VARIABLE=VALUE...
compiles() {
	env "$@" accrecord -q -f -o trace ./app repeated-transfer fixed
	advise trace
}

@test "the recording says how long the driver compiled, and whether its cache kept the result" {
	stand_in_gpu
	built_once gpu_compile advice.c
	compiles FAKE_JIT_MS=300 CUDA_CACHE_DISABLE=1
	finds jit-compilation '.cost_s >= 0.3 and (.text | contains("Unset CUDA_CACHE_DISABLE"))'
	compiles FAKE_JIT_MS=300 CUDA_CACHE_PATH="$PWD/cache" CUDA_CACHE_MAXSIZE=1000
	finds jit-compilation '.text | contains("Raise CUDA_CACHE_MAXSIZE")'
	install -D /dev/null cache/7/8/1b9389845efff4
	compiles FAKE_JIT_MS=1100 CUDA_CACHE_PATH="$PWD/cache"
	finds jit-compilation ".text | contains(\"cache in $PWD/cache, so the next run\")"
	compiles FAKE_SLOW=1
	lacks jit-compilation
}
