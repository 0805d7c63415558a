#!/usr/bin/env bats
# Folders that the hosts do not share, or share through a network file system with caches.
# shellcheck disable=SC2016 # scripts for the hosts' shells
load cluster

@test "-f replaces a trace on a network file system, again and again" {
	for _ in 1 2 3; do
		on head srun -K -N2 -n4 accrecord -q -f -o "$NET/trace" "$RING"
		[[ $(ls -A "$CLUSTER/export/$BATS_TEST_NUMBER/trace") == $'traces\ntraces.def\ntraces.otf2' ]]
		is_whole_ring "$CLUSTER/export/$BATS_TEST_NUMBER/trace" 4
		on head accrecord -q -f -o "$NET/trace" srun -K -N2 -n2 "$RING"
		is_whole_ring "$CLUSTER/export/$BATS_TEST_NUMBER/trace" 2
	done
}

@test "-f there replaces a killed run for good" {
	for _ in 1 2 3; do
		run on head srun -K -N2 -n2 accrecord -f -o "$NET/trace" sh -c 'sleep 0.3; kill -KILL $$'
		run on head srun -K -N2 -n2 sh -c '[ $SLURM_PROCID = 1 ] || accrecord -f -o "$0" true' "$NET/trace"
		on head srun -K -N2 -n2 accrecord -q -f -o "$NET/trace" "$RING"
		[[ ! -e $CLUSTER/export/$BATS_TEST_NUMBER/trace/spool ]]
		is_whole_ring "$CLUSTER/export/$BATS_TEST_NUMBER/trace" 2
	done
}

@test "a trace that another host has just deleted is not in the way" {
	for _ in 1 2 3; do
		on head srun -K -N2 -n4 accrecord -q -o "$NET/trace" "$RING"
		is_whole_ring "$CLUSTER/export/$BATS_TEST_NUMBER/trace" 4
		on head rm -r "$NET/trace"
	done
}

@test "default names there hold no rank up" {
	for trace in ring{,.2,.3}.accprof; do
		on head srun -K -N2 -n4 --chdir "$NET" accrecord -q "$RING"
		is_whole_ring "$CLUSTER/export/$BATS_TEST_NUMBER/$trace" 4
		by_timing holds '.run.elapsed_s < 3'
	done
}

@test "ranks say at once that a folder is not shared, and the command that they give gathers it" {
	on head srun -N2 -n4 accrecord -o "$LOCAL/trace" \
		sh -c '"$0"; until [ -e told ]; do sleep 0.1; done' "$RING" 2>said &
	until grep -q gather said; do sleep 0.1; done
	touch told
	wait $!
	[[ $(wc -l <said) == 2 ]]
	on head sh -c "$(sed -n 's/.*do share: //p' said)"
	is_whole_ring trace 4
	arrive_in_order trace
	[[ ! $(on n1 ls -A "$LOCAL") && ! $(on n2 ls -A "$LOCAL") ]]
}

@test "so do ranks without MPI, and a report on one host loses nothing" {
	run -0 on head srun -N2 -n2 accrecord -o "$LOCAL/true.accprof" true
	[[ $output == *"rank 1 is not recording"*"--gather $LOCAL/true.accprof" ]]
	run -0 on n1 accreport flat "$LOCAL/true.accprof"
	[[ $output == *--gather* ]]
	on n1 accrecord --gather -o all "$LOCAL/true.accprof"
	on head accreport flat --format json all >flat.json
	holds '.run | .ranks == 1 and (.complete | not)'
	on n2 accrecord --gather -o all "$LOCAL/true.accprof"
	on head accreport flat --format json all >flat.json
	holds '.run | .ranks == 2 and .complete'
	[[ ! $(on n1 ls -A "$LOCAL") && ! -e all/spool ]]
}

@test "under accrecord srun the hosts say so, the trace is incomplete, and gathering mends it" {
	run -0 on head accrecord -o "$LOCAL/trace" srun -N2 -n4 "$RING"
	[[ $output == *"n1 does not share"* && $output == *"(incomplete)"* ]]
	on head srun -N2 -n4 accrecord --gather -o "$NET/all" "$LOCAL/trace"
	is_whole_ring "$NET/all" 4
}

@test "in a batch script the first host has both accrecord and ranks" {
	on head sbatch --quiet --wait -N2 -n4 --wrap "accrecord -o $LOCAL/trace srun $RING
		srun -n2 --ntasks-per-node=1 accrecord --gather $LOCAL/trace"
	grep 'n2 does not share' slurm-*.out
	is_whole_ring trace 4
	arrive_in_order trace
}

@test "the command finds the run where hosts gave it different default names" {
	on n2 env -C "$LOCAL" accrecord -q -o ring.accprof true
	run -0 on head srun -N2 -n2 --chdir "$LOCAL" accrecord "$RING"
	on head sh -c "${lines[1]#*do share: }"
	is_whole_ring ring.accprof 2
	[[ ! $(on n1 ls -A "$LOCAL") && $(on n2 ls -A "$LOCAL") == ring.accprof ]]
}

@test "an earlier trace on one host stays, and a step on one host hides no other" {
	on n2 accrecord -q -o "$LOCAL/trace" uname
	on head sbatch --quiet --wait -N2 -n4 --ntasks-per-node=2 --wrap "
		accrecord -o $LOCAL/trace sh -c 'srun -N1 -n2 -w n1 $RING; srun -N2 -n2 --ntasks-per-node=1 $RING'
		srun accrecord --gather $LOCAL/trace"
	is_whole_ring trace 2 2
	on n2 accreport flat --format json "$LOCAL/trace" >flat.json
	holds '.run.program == "uname"'
}
