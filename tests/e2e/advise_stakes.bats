#!/usr/bin/env bats
# What the critical path and the main loop make of a finding's seconds, on exact traces.
load common
load advice

# beside KERNEL HOST: ten steps, in each of which a serial kernel runs beside host code.
beside() {
	local step at=main@3/push/acc_compute length=$(($1 > $2 ? $1 : $2))
	{
		echo 'recording; thread 0'
		for ((step = 0; step < 10; step++)); do
			local time=$((step * (length + 1)))
			echo "$time enter $at acc_async=1; $time.01 leave"
			echo "$((time + $2)) sample main@4/host@9 $(($2 - 1)).99"
			echo "$((time + $2)) enter main@5/acc_wait; $((time + length)).005 leave"
			echo "$((time + length + 1)) sample main@6 0.995"
		done
		echo 'stream 0'
		for ((step = 0; step < 10; step++)); do
			time=$((step * (length + 1)))
			echo "$time.01 enter kernel_a cause=$at grid=0x1000100000001; $((time + $1)) leave"
		done
	} | write_trace trace 1
	advise trace
}

@test "a kernel behind longer host work is not offered, and the report says why" {
	beside 40 100
	lacks serial-kernel
	near "$(cost_of port-next)" 1 0.1
	holds 'any(.not_looked_for[]; test("critical path: serial-kernel in push"))' advice.json
}

@test "nor is host work behind a longer kernel" {
	beside 100 40
	lacks port-next
	near "$(cost_of serial-kernel)" 1 0.1
	holds 'any(.not_looked_for[]; test("critical path: port-next in host"))' advice.json
}

@test "a synchronous construct's kernel counts, wherever the GPU's clock puts it" {
	write_trace trace 1 recording <<-END
		thread 0; 0 enter main/push/acc_compute; 100 leave; 500 sample main/host 400
		stream 0; 20 enter kernel_a cause=main/push/acc_compute grid=0x1000100000001; 110 leave
	END
	advise trace
	near "$(cost_of serial-kernel)" 0.09 0.1
}

@test "sleep hides no kernel, since the host may be polling for it" {
	write_trace trace 1 recording <<-END
		thread 0; 0 enter main/push/acc_compute acc_async=1; 1 leave; 500 sample main/libc_nap 0 499
		stream 0; 1 enter kernel_a cause=main/push/acc_compute grid=0x1000100000001; 499 leave
	END
	advise trace
	near "$(cost_of serial-kernel)" 0.498 0.1
}

@test "what one rank does while all wait is worth its whole time" {
	{
		echo 'thread 0; 600 sample main/alone@9 600; 600 enter main/push/acc_compute; 1000 leave'
		echo '1000 enter main/MPI_Finalize; 1001 leave'
		echo 'stream 0; 600 enter kernel_a cause=main/push/acc_compute grid=0x1000100000001'
		echo '1000 leave'
		for rank in 1 2 3; do
			echo "thread $rank; 1 sample main 1; 1 enter main/MPI_Finalize; 1001 leave"
		done
	} | write_trace trace 4 recording
	advise trace
	near "$(cost_of port-next)" 0.6 0.1
	near "$(cost_of serial-kernel)" 0.4 0.1
}

@test "the main loop of another rank is no set-up for running earlier" {
	local at=main@2/push/acc_compute
	for rank in 0 1; do
		echo "thread $rank; $((rank ? 1 : 700)) sample main@1/libc_nap 0 $((rank ? 1 : 700))"
		for kind in "$at" "kernel_a cause=$at grid=0x1000100000001"; do
			[[ $kind == "$at" ]] || echo "stream $rank"
			for ((step = 0; step < 10; step++)); do
				time=$((rank ? 1 + 60 * step : 700 + 30 * step))
				echo "$time enter $kind; $((time + (rank ? 60 : 30))) leave"
			done
		done
	done | write_trace trace 2 recording
	advise trace
	finds serial-kernel .in_main_loop
}

@test "findings in the main loop come first, however long the set-up takes" {
	{
		echo 'recording; thread 0; 9000 sample main@1/prepare@9 9000'
		for ((time = 9000; time < 9080; time += 10)); do
			echo "$time enter main@2/push/acc_compute; $((time + 10)) leave"
		done
		echo '9150 sample main@3/conclude@9 70; stream 0'
		for ((time = 9000; time < 9080; time += 10)); do
			echo "$time enter kernel_a cause=main@2/push/acc_compute grid=0x1000100000001"
			echo "$((time + 10)) leave"
		done
	} | write_trace trace 1
	advise trace
	holds '[.findings[] | [.routine, .in_main_loop]] == [["prepare", false], ["push", true]]' \
		advice.json
	accreport advise trace | grep -oE '^(In the [a-z-]+|[0-9]\. [a-z-]+)' | paste -sd, >order.txt
	grep -x 'In the main,1. serial-kernel,In the set-up,2. port-next' order.txt
}
