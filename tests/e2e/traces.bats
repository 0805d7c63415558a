#!/usr/bin/env bats
# Finding a trace, choosing a part of it, and writing it as OTF2 again.
# shellcheck disable=SC2154 # bats sets $stderr
load common

# figures [OPTION...] TRACE: the routines' figures that add up, in nanoseconds or as counts.
figures() {
	accreport flat --format json "$@" >figures.json &&
		jq -ce '[.routines[] | select(.wall_s > 0) | [.name,
			(.wall_s, .region_s, .kernel_s, .copy_s, .mpi_s | (. // 0) * 1e9 | round),
			.bytes_to_host, .bytes_sent]] | sort | select(length > 0)' figures.json
}

# same_figures 'ARGUMENTS' 'ARGUMENTS': both have figures, and the same.
# shellcheck disable=SC2086 # several words
same_figures() {
	figures $1 >first
	figures $2 >second
	diff first second
}

@test "the library accepts our archive and counts the same events" {
	gen_recording trace 50000 3 >/dev/null
	otf2-print --silent -Werror trace/traces.otf2
	declared=$(otf2-print -G trace/traces.otf2 | grep -oP '# Events: \K\d+' | paste -sd+)
	[[ $(read_floor trace/traces.otf2) == "$((declared)) events, 6 locations" ]]
	otf2-print trace/traces.otf2 | grep -m1 -E '^RMA_PUT +4294967298 +64000 .*"Master thread" <2>\), Bytes: 4096'
}

@test "a trace is its folder, its anchor, or the newest one here" {
	gen_trace old.accprof 100 1 >/dev/null
	gen_trace new.accprof 100 2 >/dev/null
	touch -d yesterday old.accprof/traces.otf2
	mkdir other && echo text | tee notes.txt | zstd -q >other.tar.zst
	run -0 --separate-stderr accconvert --to chrome
	[[ $stderr == *"reading new.accprof"*"wrote new.json" ]]
	for trace in old.accprof/traces.otf2 old.accprof/; do
		accconvert --to chrome "$trace"
		rm old.json
	done
	(cd old.accprof && accconvert --to chrome && rm old.json)
	run -1 --separate-stderr env -C other accreport flat
	[[ $stderr == "accreport: no trace in this directory"* ]]
	run -1 --separate-stderr accreport flat missing
	[[ $stderr == "accreport: cannot read missing: No such file or directory" ]]
}

@test "--ranks, --from and --until choose exactly that part" {
	gen_recording trace 960 4 >/dev/null
	# From halfway through a step's first sample to halfway through the next step's kernel.
	[[ $(figures --ranks 1,3-9 --from 105us --until 251us trace) == \
		'[["halo",80000,20000,0,8000,60000,8192,8192],["solve",212000,62000,36000,0,0,0,0]]' ]]
	run -2 --separate-stderr accreport flat --ranks 3-1 trace
	[[ $stderr == *"'3-1' is not a list of ranks"* ]]
	run -1 --separate-stderr accreport flat --ranks 9 trace
	[[ $stderr == *"has none of the ranks 9; its ranks are from 0 to 3" ]]
	run -1 --separate-stderr accreport flat --from 2 trace
	[[ $stderr == *"--from is past the end of trace, which lasts 0.001 s" ]]
}

@test "a cut reads as the same part of the whole" {
	gen_recording ours 960 4 >/dev/null
	gen_trace theirs 5000 4 >/dev/null
	for trace in ours theirs; do
		accconvert --to otf2 --ranks 1,3 --from 105us --until 651us $trace -o cut-$trace
		otf2-print --silent -Werror cut-$trace/traces.otf2
		same_figures cut-$trace "--ranks 1,3 --from 105us --until 651us $trace"
		same_figures "--ranks 3 cut-$trace" "--ranks 3 --from 105us --until 651us $trace"
		accreport flat --format json cut-$trace >flat.json
		holds '.run.ranks == 2 and .run.complete and .run.elapsed_s == 0.000546'
	done
}

@test "the Enter/Leave form keeps the totals" {
	gen_recording trace 960 2 >/dev/null
	accconvert --to otf2 trace
	otf2-print -Werror trace-otf2/traces.otf2 >records
	grep -q '^ENTER .*"solve"' records
	run -1 grep -q '^CALLING_CONTEXT' records
	same_figures trace-otf2 trace
	accreport flat --format json trace-otf2 >flat.json
	[[ $(routine solve calls) == null && $(routine solve regions) == 40 ]]
}

@test "every stored archive keeps its totals when it is written again" {
	need_data otf2
	for trace in "$SHARED_DATA"/otf2/*/; do
		echo "$trace"
		accconvert --to otf2 -f "$trace" -o copy
		otf2-print --silent -Werror copy/traces.otf2
		figures --libraries "$trace" >expected
		figures --libraries copy | diff expected -
	done
}

@test "ViTE draws the Enter/Leave form, with an arrow for each message" {
	need vite
	gen_recording trace 480 2 >/dev/null
	accconvert --to otf2 trace -o drawn
	HOME=$PWD QT_QPA_PLATFORM=offscreen timeout 100 vite -f drawn/traces.otf2 -e drawn.svg
	(($(grep -c '<rect' drawn.svg) > 200 && $(grep -c '<line' drawn.svg) == 20))
	# This cut starts with receives whose sends are left out.
	accconvert --to otf2 --form enter-leave --from 90us trace -o cut
	HOME=$PWD QT_QPA_PLATFORM=offscreen timeout 100 vite -f cut/traces.otf2 -e cut.svg
	(($(grep -c '<line' cut.svg) == 18))
}

@test "an existing trace is replaced only with -f, and the input never" {
	gen_trace trace 100 1 >/dev/null
	accconvert --to otf2 trace -o copy
	run -1 --separate-stderr accconvert --to otf2 trace -o copy
	[[ $stderr == "accconvert: copy/traces.otf2 exists; replace it with -f"* ]]
	accconvert --to otf2 -f trace -o copy
	run -1 --separate-stderr accconvert --to otf2 -f trace -o ./trace/
	[[ $stderr == *"is the input"* ]]
}

@test "a pack holds the same files, is read whatever its name, and leaves nothing behind" {
	gen_recording trace 5000 2 >/dev/null
	name=$(printf 'long%.0s' {1..30})
	accconvert --to otf2 trace -o "$name.tar.zst"
	tar --zstd -xf "$name.tar.zst"
	diff -r trace "$name"
	mkdir scratch
	mv "$name.tar.zst" ours
	tar --zstd --format gnu -cf gnu "$name"
	tar --zstd --format pax -cf pax "$name"
	tar --zstd -C trace -cf bare .
	tar -cf plain trace
	tar -czf gzipped trace
	cp trace/traces.def trace/._traces.otf2
	tar -czf from-a-mac trace
	for pack in ours gnu pax bare plain gzipped from-a-mac; do
		TMPDIR=$PWD/scratch same_figures $pack trace
	done
	[[ -z $(ls -A scratch) ]]
	accconvert --to otf2 --ranks 1 ours -o part.tar.zst
	same_figures part.tar.zst '--ranks 1 trace'
	head -c 2000 ours >cut.tar.zst
	run -1 --separate-stderr accreport flat cut.tar.zst
	[[ $stderr == "accreport: cut.tar.zst is damaged or cut short"* ]]
}

@test "a changed bit in a pack never changes a figure, and a pack of two traces is refused" {
	gen_recording trace 3000 3 >/dev/null
	accconvert --to otf2 trace -o sound.tar.zst
	accreport flat --format csv sound.tar.zst >expected
	size=$(stat -c %s sound.tar.zst)
	for ((at = 0; at < size; at += size / 40)); do
		cp sound.tar.zst bad.tar.zst
		printf '%b' "\\0$(printf %o $(($(od -An -tu1 -j $at -N1 sound.tar.zst) ^ 1)))" |
			dd of=bad.tar.zst bs=1 seek=$at conv=notrunc status=none
		run --separate-stderr accreport flat --format csv bad.tar.zst
		[[ $stderr == *"is damaged or cut short"* || $output == "$(<expected)" ]]
	done
	head -c -1 sound.tar.zst >bad.tar.zst
	run -1 accreport flat bad.tar.zst
	cp -r trace another
	tar --zstd -cf two.tar.zst trace another
	run -1 accreport flat two.tar.zst
	[[ $output == *"holds several traces"* ]]
}

@test "no output replaces a file of the trace that is read, or goes to an empty name" {
	gen_recording trace 500 1 >/dev/null
	cp -r trace before
	for file in traces.otf2 traces.def traces/0.evt; do
		run -1 accconvert --to chrome trace -o "trace/$file"
		[[ $output == *"is the input"* ]]
		run -1 accreport flat trace -o "trace/$file"
	done
	diff -r trace before
	accreport flat trace -o trace/flat.txt
	run -2 accconvert --to otf2 missing -o ''
	[[ $output == *--output*empty* ]]
}

@test "a command that is killed leaves no unpacked files" {
	gen_trace trace 100000 1 >/dev/null
	accconvert --to otf2 trace -o trace.tar.zst
	mkdir scratch
	TMPDIR=$PWD/scratch dump_trace trace.tar.zst | { read -r && find scratch -name '*.evt' >during; }
	[[ -s during ]]
	timeout 60 bash -c 'until rmdir scratch 2>/dev/null; do sleep 0.1; done'
}

@test "unpacking cannot write outside its folder" {
	gen_trace trace 100 1 >/dev/null
	mkdir scratch outside
	export TMPDIR=$PWD/scratch
	for place in ../../outside trace/../../../outside "$PWD/outside"; do
		tar --zstd -P --transform "s|^trace|$place|" -cf bad.tar.zst trace/traces.otf2
		run -1 --separate-stderr accreport flat bad.tar.zst
		[[ $stderr == *"would lie outside the trace" ]]
	done
	# A link to the outside, and then files under the link's name.
	ln -s "$PWD/outside" link
	tar --zstd --transform 's|^trace|link|' -cf linked.tar.zst link trace
	accreport flat linked.tar.zst
	[[ -z $(find outside scratch -mindepth 1) ]]
}

@test "4,096 ranks are merged and read with 256 descriptors" {
	local ranks=${MANY_RANKS:-4096}
	ulimit -n 256
	gen_recording trace 1 "$ranks" >/dev/null
	accreport flat --format json trace >flat.json
	holds ".run.ranks == $ranks and .run.complete"
	[[ $(routine solve kernels) == "$ranks" && $(routine halo bytes_received) == $((ranks * 4096)) ]]
}

@test "a progress bar shows on a terminal only after a second" {
	need script
	gen_trace trace 2000000 1 >/dev/null
	# The pipe holds the reading up.
	script -qec "dump_trace trace | { sleep 1.2; cat >/dev/null; }" slow.log
	grep -q 'reading \[#* *\] *[0-9]*%' slow.log
	dump_trace trace 2>messages | { sleep 1.2 && cat >/dev/null; }
	[[ ! -s messages ]]
}

# Recorded from tests/programs/integral.F90 on 4 ranks. Later versions must still read it.
@test "a stored trace of format version 1 opens whole" {
	trace=$ROOT/tests/traces/version-1
	accreport flat --format json "$trace" >flat.json
	holds '.run | .complete and .warnings == [] and .ranks == 4 and .program == "integral"'
	holds '[.routines[] | select(.calls) | [.scope, .name, .line, .calls, .collective_bytes]] | sort ==
		[["", "integrate", 24, 4, 32], ["quadrature", "fct", 6, 2000, 0], ["quadrature", "integral", 12, 4, 0]]'
	# The first threads' MPI calls and sample weights, as otf2-print reads them.
	total=$(otf2-print "$trace/traces.otf2" | awk '/^[A-Z]/ { first_thread = $2 < 4 }
		/^CALLING_CONTEXT_ENTER/ { sum -= $3 }
		/^CALLING_CONTEXT_LEAVE/ { sum += $3 }
		first_thread && /ATTRIBUTES/ { for (i = 1; i < NF; i++) if ($i ~ /_ns"/) sum += $(i + 3) }
		END { printf "%.9f", sum / 1e9 }')
	near "$(jq '[.routines[].wall_s] | add' flat.json)" "$total" 0.0001
}

# Recorded from tests/programs/region_loop.f90 over the stand-in CUDA.
# LOOK_BACK_AFTER was lowered to 20, so that most entries of so small a trace are abbreviated.
@test "a stored trace of format version 2 opens whole" {
	accreport flat --format json "$ROOT/tests/traces/version-2.tar.zst" >flat.json
	holds '.run | .complete and .warnings == []'
	holds '.routines[] | select(.name == "tiny") |
		[.regions, .kernels, .bytes_to_device / 800, .bytes_to_host / 800] | all(. == 100)'
}
