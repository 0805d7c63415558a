#!/usr/bin/env bats
# The ways to start a job under a real Slurm, on hosts with different clocks.
# shellcheck disable=SC2016 # scripts for the hosts' shells
load cluster

@test "both launch orders give one trace, whose messages arrive after they were sent" {
	run -0 on head srun -N2 -n4 accrecord -o inside "$RING"
	[[ ${#lines[@]} == 2 && ${lines[0]} == *"of ring in inside" ]]
	run -0 on head accrecord -o outside srun -N2 -n4 "$RING"
	[[ ${#lines[@]} == 2 ]]
	for trace in inside outside; do
		is_whole_ring $trace 4
		arrive_in_order $trace
	done
}

@test "info shows each rank's host" {
	on head srun -N2 -n4 --ntasks-per-node=2 --distribution=cyclic accrecord -q -o trace "$RING"
	accreport info --format json trace >info.json
	holds '.hosts == [{host: "n1", ranks: "0,2"}, {host: "n2", ranks: "1,3"}]' info.json
	holds 'all(.threads[]; .host == "n\(.rank % 2 + 1)")' info.json
	accreport info trace | grep -E '^n2 +1,3$'
}

@test "the tasks of a job array each get a default name" {
	on head sbatch --quiet --wait --array=0-3 --wrap "srun -n2 accrecord -q $RING" -n2
	for trace in ring{,.2,.3,.4}.accprof; do
		is_whole_ring "$trace" 2
	done
	[[ ! $(find . -name '.*' -type l) ]]
}

@test "ranks that run different programs agree on a default name" {
	cp "$RING" other
	printf '0-1 accrecord -q %s\n2-3 accrecord -q ./other\n' "$RING" >programs
	on head srun -N2 -n4 --multi-prog programs
	traces=(./*.accprof)
	((${#traces[@]} == 1))
	is_whole_ring "${traces[0]}" 4
}

@test "a cancelled job opens, marked incomplete" {
	job=$(on head sbatch --parsable -N2 --wrap "srun accrecord -o trace sh -c 'touch up.\$\$.\$SLURM_PROCID; exec sleep 100'")
	until [[ $(echo up.*) == *" "* ]]; do sleep 0.1; done
	on head scancel "$job"
	while [[ $(on head squeue --noheader) ]]; do sleep 0.2; done
	on head accreport flat --format json trace >flat.json
	holds '.run | .ranks == 2 and (.complete | not) and any(.warnings[]; test("signal 15"))'
}

@test "two steps in one recording, in turn or at once, keep the clocks right" {
	on head accrecord -q -o turns salloc -Q -N2 -n2 sh -c 'srun "$0"; sleep 1; srun "$0"' "$RING"
	on head accrecord -q -o once salloc -Q -N2 -n2 \
		sh -c 'srun --overlap "$0" & sleep 0.1; srun --overlap "$0"; wait' "$RING"
	for trace in turns once; do
		is_whole_ring $trace 2 2
		accreport info --format json $trace >info.json
		holds '.facts[] | select(.key == "clock_residual_s") | (.value | tonumber) < 0.02' info.json
		[[ $(otf2-print -G $trace/traces.otf2 | grep -c '^COMM .*MPI_COMM_WORLD') == 2 ]]
	done
}

@test "a delay counts from the launch on a host with another clock" {
	on head accrecord -q -o trace --delay 50 srun -N2 -n2 "$RING"
	accreport flat --format json trace >flat.json
	holds '[.routines[].messages_sent] | (add // 0) == 0'
}

@test "the shell of srun --pty is no rank, whichever PMI set its variables" {
	need script
	for pmi in pmi2 pmix; do
		printf 'accrecord -q -o %s true\naccrecord -q -o %s-mpi mpirun.mpich -launcher fork -hosts localhost -np 3 %s-mpich </dev/null\nexit\n' \
			$pmi $pmi "$RING" >typed
		on head sh -c "script -qec 'srun -N1 -n2 --mpi=$pmi --pty bash --norc' /dev/null <typed"
		[[ -e $pmi/traces.otf2 && -e $pmi-mpi/traces.otf2 ]]
		accreport flat --format json $pmi >flat.json
		holds '.run | .ranks == 1 and .complete'
		is_whole_ring $pmi-mpi 3
	done
}

@test "a job that srun --pty starts itself keeps its first rank" {
	need script
	on head script -qec "srun -N2 -n4 --pty accrecord -q -o trace $RING" /dev/null
	is_whole_ring trace 4
	on head script -qec "accrecord -q -o outside srun --pty $RING" /dev/null
	is_whole_ring outside 1
}
