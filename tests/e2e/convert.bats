# accconvert as a command: its usage, its output files, threads and scale.
load common
load timeline

@test "bad usage gets one line that names the cure, and status 2" {
	run -2 accconvert
	[[ $output == "accconvert: name a format with --to: chrome, perfetto, "* ]]
	run -2 accconvert --to crome
	[[ $output == *"did you mean chrome?" ]]
	run -2 accconvert --to chrome --only kernel
	[[ $output == *"'kernel' is no kind of event; choose from routines, "* ]]
	run -2 accconvert --to chrome trace out.json
	[[ $output == *"put -o before it" ]]
	run -0 accconvert --to perfetto --help
	[[ $output == *--max-events* ]]
}

@test "bad input and unwritable outputs get one line, status 1 and no file" {
	gen_trace trace 1000 2 >/dev/null
	echo hello >text
	for arguments in "text" "nowhere" "trace -o no/such.json" "trace -o trace" \
		"trace -o /dev/full" "trace --from 9" "trace/traces.otf2 -o trace/traces.otf2"; do
		# shellcheck disable=SC2086 # several words
		run -1 accconvert --to chrome $arguments
		((${#lines[@]} == 1))
	done
	run -1 accconvert --to folded trace -o /dev/full
	[[ $output == *"No space left on device"* ]]
	[[ $(ls -A) == $'text\ntrace' && -c /dev/full ]]
}

@test "a write that fails half way leaves the old file" {
	gen_trace trace 100000 2 >/dev/null
	mkdir out
	for name in out/old.json out/old.json.zst; do
		echo old >"$name"
		run -1 bash -c "ulimit -f 64; accconvert --to chrome trace -o $name"
		[[ $output == *"cannot write $name: File too large"* && $(<"$name") == old ]]
	done
	[[ $(ls -A out) == $'old.json\nold.json.zst' ]]
}

@test "a signal leaves no file" {
	gen_trace trace 4000000 1 >/dev/null
	mkdir out
	for signal in TERM KILL; do
		accconvert --to chrome trace -o out/big.json.gz &
		until find "/proc/$!/fd" -lname "$PWD/out/*" | grep -q .; do kill -0 $!; done
		kill -s "$signal" $!
		wait $! || true
		[[ ! -e out/big.json.gz ]]
		[[ $signal == KILL || -z $(ls -A out) ]]
	done
}

@test "files, links, pipes and compressed files all get the same bytes" {
	need zstd gzip
	gen_trace trace 100000 3 >/dev/null
	accconvert --to chrome trace -o - >plain.json
	accconvert --to chrome trace -o packed.json.zst
	zstd -dc packed.json.zst | cmp - plain.json
	accconvert --to chrome trace -o packed.json.gz
	gzip -dc packed.json.gz | cmp - plain.json
	ln -s target.json link.json
	accconvert --to chrome trace -o link.json
	[[ -L link.json ]]
	cmp target.json plain.json
	accconvert --to chrome trace -o >(cat >/dev/null)
	accconvert --to chrome trace -o /dev/stdout | cmp - plain.json
	accconvert --to folded trace -o small.gz
	accconvert --to folded trace | cmp - <(gzip -dc small.gz)
}

@test "the output is the same for any number of threads" {
	gen_recording trace 400000 11 >/dev/null
	for format in chrome perfetto folded; do
		accconvert --to "$format" -j 1 trace -o one
		for jobs in 2 5 16; do
			accconvert --to "$format" -j "$jobs" trace -o - | cmp - one
		done
	done
}

@test "more messages than memory holds are all matched, or the scratch folder is blamed" {
	gen_trace trace 1200000 3 >truth.txt
	accconvert --to chrome --only messages trace -o trace.json
	judge trace.json | holds ".arrows == {\"send -> recv\": $(awk '{ print $5; exit }' truth.txt)}" -
	# The generator's messages arrive within their step of 40 us.
	judge --outline trace.json | awk '$3 == "->" { seen++; wrong += int($2 / 40000) != int($5 / 40000) }
		END { exit !seen || wrong }'
	TMPDIR=$PWD/nowhere run -1 accconvert --to chrome trace -o lost.json
	[[ $output == *"set TMPDIR"* && ! -e lost.json ]]
}

@test "hundreds of ranks convert with few open files" {
	gen_trace trace 30000 300 >truth.txt
	(ulimit -n 32 && accconvert --to chrome -j 8 trace -o trace.json)
	judge trace.json >totals.json
	holds '.processes == 300 and .arrows["send -> recv"] == 600' totals.json
	jq -r '.slices | del(.send, .recv) | to_entries[] | [.key, .value.calls, .value.ns] | @tsv' \
		totals.json | sort | diff - <(tail -n +2 truth.txt | cut -f 1-3 | sort)
}

@test "a timeline too big for a browser gets a warning" {
	gen_trace trace 15000000 2 >/dev/null
	run -0 accconvert --to perfetto trace -o /dev/null
	[[ $output == *"8.3 million events, probably too many for a browser; try --max-events"* ]]
}
