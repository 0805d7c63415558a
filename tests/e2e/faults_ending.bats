#!/usr/bin/env bats
# However a job ends, it ends as it would have, and the trace holds what ran until then.
# shellcheck disable=SC2154 # run sets stderr

load common
load truth

setup_file() {
	compile "$BATS_FILE_TMPDIR/ending" faults/ending.c
	compile "$BATS_FILE_TMPDIR/regions" faults/regions.c -fopenacc -foffload=disable
	export PATH=$BATS_FILE_TMPDIR:$PATH
}

work_is_there() {
	near "$(routine work cpu_s)" "$(own_cpu work)" 5 0.01
	otf2-print --silent -Werror run.accprof/traces.otf2
}

# bats test_tags=arm
@test "a killed or crashed program leaves a whole trace, marked incomplete" {
	ulimit -c 0
	for how in kill term segfault abort; do
		echo "$how"
		unharmed -- ending "$how"
		work_is_there
		holds '.run.complete == false'
	done
}

# bats test_tags=arm
@test "_exit in a handler, quick_exit, pthread_exit from main and eight exits give complete traces" {
	for how in handler quick_exit pthread_exit together; do
		echo "$how"
		unharmed -- ending "$how"
		work_is_there
		holds '.run.complete'
	done
}

@test "ERROR STOP keeps its status, and the trace" {
	compile stops faults/error_stop.f90
	unharmed -- ./stops
	near "$(routine doze blocked_s)" 1 5
}

@test "with accrecord killed too, or the whole job, the first report makes the archive" {
	for how in kill-both kill-group; do
		echo "$how"
		setsid -w accrecord -f -o run.accprof ending "$how" | cat >truth.txt
		[ ! -e run.accprof/traces.otf2 ]
		accreport flat --format json run.accprof >flat.json
		work_is_there
		holds '.run.complete == false'
	done
}

@test "a report on a hung job shows where it is, and spoils nothing" {
	ACCPROF_BUFFERED=1 accrecord -q -o run.accprof ending hang >truth.txt 3>&- &
	local recorder=$!
	until grep -q ^pid truth.txt; do sleep 0.1; done
	sleep 2
	accreport flat --format json run.accprof >flat.json
	accreport info run.accprof >info.txt
	sleep 1
	kill "$recorder"
	wait "$recorder" || true
	work_is_there
	holds '.run.complete == false'
	by_timing grep -w hang info.txt
	local earlier
	earlier=$(routine hang blocked_s)
	by_timing holds "$earlier > 1"
	accreport flat --format json run.accprof >flat.json
	by_timing holds "$(routine hang blocked_s) > $earlier + 0.4"
}

kept_the_beginning() {
	holds '.run.lost_events > 0 and .run.complete == false'
	holds ".run.warnings | any(test(\"$1\"))"
	holds '.routines[] | select(.name == "tiny") | .regions > 1000 and .regions < 300000'
}

@test "--max-size caps the spool, and says what was lost" {
	unharmed --keep-spool --max-size 1M -- regions 300000
	cat run.accprof/spool.kept/*.spool >spools
	(($(wc -c <spools) <= 1048576))
	kept_the_beginning max-size
}

@test "a file-size limit stops the recording, not the program" {
	for buffered in "" ACCPROF_BUFFERED=1; do
		run -0 --separate-stderr env $buffered bash -c \
			'ulimit -f 512; accrecord -q -f -o run.accprof regions 300000'
		[ "$output" = "done" ]
		accreport flat --format json run.accprof >flat.json
		kept_the_beginning file-size
	done
}

@test "a full disk stops the recording, not the program, and the trace can be moved" {
	mkdir small
	unshare -rm mount -t tmpfs none small || skip "no mount namespace to make a small disk in"
	run -0 --separate-stderr unshare -rm sh -c 'mount -t tmpfs -o size=1m none small &&
		accrecord -o small/run.accprof regions 300000 && cp -r small/run.accprof .'
	[[ $output == "done" && $stderr =~ full|"No space" ]]
	accreport flat --format json run.accprof >flat.json
	kept_the_beginning disk
}

@test "the agent's memory does not grow with the run" {
	local threads=4 plain recorded
	plain=$(regions 1 $threads 2>&1 >/dev/null)
	recorded=$(accrecord -q regions 200000 $threads 2>&1 >/dev/null)
	echo "plain $plain KiB, recorded $recorded KiB"
	((plain > 0 && recorded > 0 && recorded - plain < (16 + 2 * threads) * 1024))
}
