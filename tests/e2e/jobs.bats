#!/usr/bin/env bats
# Everything that -j spreads over threads gives what one thread gives. Also run under TSan.
load common

setup_file() {
	gen_recording "$BATS_FILE_TMPDIR/ours" 60000 6 >/dev/null
	gen_trace "$BATS_FILE_TMPDIR/foreign" 60000 6 >/dev/null
}

# same_on_threads COMMAND...: the output and the messages.
same_on_threads() {
	"$@" -j 1 >one 2>one.messages
	"$@" -j 4 >four 2>four.messages
	[[ -s one ]]
	LC_ALL=C sed -i '1{/^Profile output - /d}' one four # pgprof's listing starts with the time of day
	cmp one four
	diff one.messages four.messages
}

# all_same_on_threads [OPTION...] TRACE
all_same_on_threads() {
	local view format
	for view in flat tree regions mpi; do
		same_on_threads accreport "$view" --format json "$@"
	done
	for format in chrome perfetto folded; do
		same_on_threads accconvert --to "$format" -o - "$@"
	done
}

@test "views and timelines of our own trace, and of a part of it" {
	all_same_on_threads "$BATS_FILE_TMPDIR/ours"
	all_same_on_threads --ranks 1-4 --from 1ms --until 9ms "$BATS_FILE_TMPDIR/ours"
}

@test "views and timelines of an Enter/Leave trace" {
	all_same_on_threads "$BATS_FILE_TMPDIR/foreign"
}

@test "views and timelines of Score-P's traces with streams, teams and metrics" {
	need_data otf2
	for name in scorep1-cuda-mpi-omp scorep4-cuda-streams scorep9-hip-metrics; do
		all_same_on_threads "$SHARED_DATA/otf2/$name"
	done
}

@test "a trace with a cut and a missing file" {
	cp -r "$BATS_FILE_TMPDIR/ours" trace
	local files=(trace/traces/*.evt)
	truncate -s 5000 "${files[1]}"
	rm "${files[4]}"
	all_same_on_threads trace
}

@test "the other views, PGI's text and folded slices" {
	local trace=$BATS_FILE_TMPDIR/ours
	for view in kernels data info advise ranges; do
		same_on_threads accreport "$view" "$trace"
	done
	same_on_threads accreport html -o - "$trace"
	for format in pgi-time pgi-notify pgprof pgprof-table nvprof; do
		same_on_threads accconvert --to "$format" "$trace"
	done
	same_on_threads accconvert --to chrome --max-events 20000 -o - "$trace"
}

@test "compressed files" {
	need zstd
	accconvert --to chrome -j 1 "$BATS_FILE_TMPDIR/ours" -o plain.json
	for ending in zst gz; do
		accconvert --to chrome -j 4 "$BATS_FILE_TMPDIR/ours" -o "packed.$ending"
		zstd -dc "packed.$ending" | cmp - plain.json
	done
}

@test "archives and packs that are written again" {
	accreport flat --format csv -j 1 "$BATS_FILE_TMPDIR/ours" >expected.csv
	accconvert --to otf2 -j 4 --from 0 --until 100 "$BATS_FILE_TMPDIR/ours" -o copy
	accconvert --to otf2 -j 4 copy -o copy.tar.zst
	accreport flat --format csv -j 4 copy.tar.zst | diff - expected.csv
}

@test "a write that fails stops every thread" {
	for format in chrome perfetto; do
		run -1 accconvert --to "$format" -j 4 "$BATS_FILE_TMPDIR/ours" -o /dev/full
		[[ ${#lines[@]} == 1 && $output == *"No space left"* ]]
	done
}
