#!/usr/bin/env bats
# The overview as a command, and the main loop that it finds. critical_path.bats has the path.
load common
load gpu
load mpi
load overview

# steps KIND: records time_steps.c, whose phases must read as it timed them.
steps() {
	compile app time_steps.c -fopenacc -foffload=disable
	accrecord -q -f -o trace ./app "$1" >truth.txt
	overview trace
	for name in set-up main-loop end; do
		near "$(phase $name)" "$(own_wall $name)" 5 0.03
	done
	by_timing holds ".main_loop | .steps == 24 and .routine == \"main\" and
		.line == $(line_of time_steps.c 'the time loop')" overview.json
	near "$(jq .main_loop.step_s overview.json)" "$(calculate "$(own_wall main-loop) / 24")" 5
}

# two_ranks [PREAMBLE]: 4 steps, in which rank 0 computes for 20 ms and rank 1 for 10.
two_ranks() {
	local rank time work
	for rank in 0 1; do
		echo "thread $rank; 20 sample main@1/prepare 20"
		for time in 20 45 70 95; do
			work=$((rank ? 10 : 20))
			echo "$((time + work)) sample main@2/solve $work"
			echo "$((time + work)) enter main@3/MPI_Barrier; $((time + work)) gather"
			echo "$((time + 25)) gathered 0 0 0; $((time + 25)) leave"
		done
	done | write_trace trace 2 "recording; ${1:-}"
}

@test "the steps of host code are counted from its samples" {
	steps host
}

@test "a step is a turn of the time loop, not of a solver inside it nor of rarer diagnostics" {
	steps solver
}

@test "steps that take two branches in turn all count" {
	steps split
}

@test "steps shorter than the sample period are not counted, and one long loop is no time loop" {
	cat >heat.c <<-END
		double u[100000], v[100000];
		int main(void) {
			for (int step = 0; step < 3000; step++) {
				for (int i = 1; i < 100000; i++)
					v[i] = u[i] + u[i - 1] + 1;
				for (int i = 0; i < 100000; i++)
					u[i] = v[i] / 3;
			}
		}
	END
	gcc -O1 -g heat.c -o heat
	accrecord -q -o trace ./heat
	overview trace
	by_timing holds '.main_loop | .steps == null and .step_s == null and .line == 3' overview.json
	echo 'thread 0; 1 enter main@1/MPI_Bcast; 2 leave; 3 enter main@1/MPI_Bcast; 4 leave
		5 enter main@1/MPI_Bcast; 6 leave; 1000 sample main@2 997' | write_trace once 1 recording
	overview once
	holds '.main_loop == null and (.phases | length) == 1' overview.json
}

@test "a count that rests on a condition is a lower bound, and a second loop is no one-off" {
	printf '%s\n' 'int main() {' 'for (;;) {' 'if (rare) sum();' '}' 'for (;;) push();' '}' >t.c
	{
		echo 'recording; thread 0'
		for ((time = 0; time < 1000; time += 50)); do
			echo "$time enter main@$((time < 600 ? 3 : 5))/work@1/acc_host; $((time + 49)) leave"
			echo "$((time + 50)) sample main@$((time < 600 ? 3 : 5))/work@1 50"
		done
	} | write_trace trace 1
	overview trace
	holds '.main_loop | .steps == 12 and .may_have_more_steps and .line == 2' overview.json
	accreport overview --width all trace | grep 'at least 12 steps.*further loop or run lies in the end'
}

@test "async work belongs to the loop that queued it, and start-up inside the loop is set-up" {
	{
		echo 'recording; thread 0; 10 sample main@1 10'
		echo '10 enter main@2/acc_compute acc_async=1; 10 enter main@2/acc_compute/cuInit; 100 leave'
		echo '101 leave'
		for step in 2 3 4; do
			echo "$((99 + step)) enter main@2/acc_compute acc_async=1; $((100 + step)) leave"
		done
		echo '104 enter main@3/acc_wait; 501 leave; 600 sample main@4 99; stream 0'
		for step in 1 2 3 4; do
			echo "${step}01 enter kernel_a cause=main@2/acc_compute; $((step + 1))01 leave"
		done
	} | write_trace trace 1
	overview trace
	near "$(phase set-up)" 0.1 0
	near "$(phase main-loop kernel_s)" 0.4 0
	near "$(phase end)" 0.099 0
	holds '.main_loop | .steps == 4 and .efficiency.gpu_busy > 0.99' overview.json
}

@test "the efficiencies equal arithmetic, also for a summary, and are n/a where MPI went unseen" {
	two_ranks
	overview trace
	near "$(efficiency load_balance)" 0.8 0.001
	near "$(efficiency communication)" 0.83333 0.001
	near "$(efficiency parallel)" 0.66667 0.001
	holds '.efficiency | .gpu_busy == null and .copy_overlap == null' overview.json
	rm -r trace
	two_ranks summary
	accreport overview --format json trace >overview.json
	near "$(efficiency load_balance)" 0.8 0.001
	holds '.critical_path == null and .main_loop == null' overview.json
	accreport overview trace | grep 'holds only totals'
	echo 'thread 0; 9 sample main 9; thread 1; 9 sample main 9' |
		write_trace unseen 2 'recording; unmeasured mpi'
	overview unseen
	holds '.efficiency.parallel == null and .phases[0].mpi_s == null' overview.json
}

@test "time with recording off is no idleness of the GPU" {
	write_trace trace 1 recording <<-END
		thread 0; 0 off; 900 on; 900 enter main/acc_compute; 1000 leave
		stream 0; 910 enter kernel_a cause=main/acc_compute; 990 leave
	END
	overview trace
	near "$(efficiency gpu_busy)" 0.8 0.001
	near "$(phase run unrecorded_s)" 0.9 0
}

@test "ranks that share a GPU make one row, in which each instant counts once" {
	write_trace trace 2 'recording; one-gpu' <<-END
		thread 0; 100 sample main 100; stream 0; 10 enter kernel_a; 50 leave
		thread 1; 100 sample main 100; stream 1; 30 enter kernel_a; 60 leave
	END
	overview trace
	holds '.gpus | length == 1 and .[0].ranks == 2 and .[0].busy == 0.5' overview.json
}

@test "bare accreport shows it, on one screen, and so does a trace in place of the view" {
	two_ranks
	accreport overview trace >named.txt
	grep '^The main loop took 4 steps of' named.txt
	grep -E '^Load balance +80%' named.txt
	grep -E '^solve +0\.080' named.txt
	accreport trace | diff - named.txt
	accreport -j 1 2>messages | diff - named.txt
	grep trace messages
	run -2 accreport overvew
	[[ $output == *'did you mean overview'* ]]
	accreport "$ROOT/tests/traces/h100/work.tar.zst" >screen.txt
	(($(wc -l <screen.txt) <= 40 && $(wc -L <screen.txt) <= 100))
}

@test "CSV has the path unless another table is named, and a log gives what it can" {
	two_ranks
	accreport overview --format csv trace | grep '^solve,.*,0\.08'
	accreport overview --format csv --table efficiency trace | grep '^load_balance,0\.8'
	accreport overview --format csv --table phases trace | grep '^main-loop,'
	accreport overview --format json "$ROOT/tests/logs/timing.txt" >overview.json
	holds '.critical_path == null and all(.efficiency[]; . == null)' overview.json
}

@test "--within keeps that routine's share of the whole run's path" {
	two_ranks
	accreport overview --within solve --format json trace >overview.json
	holds '[.critical_path[] | [.name, .critical_s]] == [["solve", 0.08]]' overview.json
	near "$(efficiency load_balance)" 0.75 0.001
}

@test "it is the same under --mpi" {
	need_mpi openmpi
	gen_recording trace 20000 4 >/dev/null
	accreport overview --format json trace >alone.json
	leaks_unchecked
	mpi_run openmpi 2 accreport overview --mpi --format json trace | diff - alone.json
}
