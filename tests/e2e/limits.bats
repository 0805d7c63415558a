#!/usr/bin/env bats
# Large inputs are read in little memory, and those beyond a stated limit are refused.
load common

LOGS=$ROOT/tests/logs

# capped MEGABYTES COMMAND...: sanitizers need more address space than any cap, so get only time's.
capped() (
	[[ $ASAN_OPTIONS ]] || ulimit -v $(($1 * 1024))
	mkdir -p scratch
	TMPDIR=$PWD/scratch exec timeout 300 "${@:2}"
)

# reads_as LOG: standard input gives the rows of that log, in 48 MB.
reads_as() {
	capped 48 accreport flat --format csv /dev/stdin >got.csv
	accreport flat --format csv "$1" | cmp - got.csv
}

# refused WORDS INPUT: one line with the words, status 1, and nothing left behind.
refused() {
	run -1 capped 300 accreport flat "$2"
	echo "$output"
	[[ ${#lines[@]} == 1 && $output == *"$1"* && -z $(ls -A scratch) ]]
}

job_output() {
	yes "step 12345 residual 1.2345678e-05 dt 1.0e-03$(printf ' 0.5%.0s' {1..50})" | head -c "$1"
	echo
}

@test "a log larger than memory is read, plain, compressed or as UTF-16" {
	{ job_output 50M && cat "$LOGS/timing.txt" && job_output 1M; } >job.out
	reads_as "$LOGS/timing.txt" <job.out
	gzip -1 <job.out | reads_as "$LOGS/timing.txt"
	zstd <job.out | reads_as "$LOGS/timing.txt"
	iconv -t UTF-16 job.out | reads_as "$LOGS/timing.txt"
}

@test "so are a huge line, a hole of zeros, and step numbers that look like ranks" {
	{ head -c 60M /dev/zero | tr '\0' . && cat <(echo) "$LOGS/timing.txt"; } | reads_as "$LOGS/timing.txt"
	{ head -c 60M /dev/zero && cat "$LOGS/classic.txt"; } | reads_as "$LOGS/classic.txt"
	{ seq -f '%.0f: converged' 500000 && cat "$LOGS/timing.txt"; } | reads_as "$LOGS/timing.txt"
}

@test "a GPU trace larger than memory is added up" {
	local row
	row=$(grep -m 1 '(.*).*(.*).*\]$' "$LOGS/trace.txt")
	{ sed '/^ *[0-9]/,$d' "$LOGS/trace.txt" && yes "$row" | head -n 300000; } |
		capped 48 accreport flat --format json /dev/stdin >flat.json
	holds '[.routines[].kernels] | add == 300000'
}

@test "a build log larger than memory gives its feedback" {
	write_trace trace 1 recording <<<$'thread 0\n5 sample main@1 5'
	{ job_output 50M && echo 't.c:1:5: optimized: loop vectorized'; } |
		capped 48 accreport source main trace -j 1 --feedback /dev/stdin | grep 'loop vectorized'
}

@test "names survive each Unicode encoding, and bytes that are no text hide nothing after them" {
	sed 's|/heat/|/chaleur-é-𝄞/|' "$LOGS/timing.txt" >clean.txt
	for encoding in UTF-8 UTF-16LE UTF-16BE UTF-32LE; do
		printf '\xef\xbb\xbf' | cat - clean.txt | iconv -f UTF-8 -t "$encoding" | reads_as clean.txt
		grep -q 'chaleur-é-𝄞' got.csv
	done
	printf 'caf\xe9 \xff\n' | cat - clean.txt | reads_as clean.txt
	{ printf '\xff\xfe\x00\xd8\n\x00' && iconv -f UTF-8 -t UTF-16LE clean.txt; } | reads_as clean.txt
}

@test "a compressed log that lacks its end is incomplete" {
	gzip <"$LOGS/timing.txt" | head -c -4 >cut.gz
	accreport flat --format json cut.gz >flat.json
	holds '.run.complete == false and (.run.warnings[0] | contains("cut short"))'
}

@test "logs beyond a limit are refused" {
	head -c 64M /dev/zero | tr '\0' '\n' | zstd >lines.zst
	refused "lines, which is the limit" lines.zst
	yes "$(<"$LOGS/classic.txt")" | head -n $((65537 * $(wc -l <"$LOGS/classic.txt"))) | zstd >many.zst
	refused "more than 65,536 processes" many.zst
	zstd --long=30 <"$LOGS/timing.txt" >window.zst
	refused "zstd window" window.zst
}

@test "packs beyond a limit are refused before they fill the disk" {
	gen_trace trace 100 1 >/dev/null
	tar -c trace | zstd --long=30 >window.tar.zst
	refused "zstd window" window.tar.zst

	tar -c trace | head -c 512 >folder
	for _ in {1..15}; do cat folder folder >twice && mv twice folder; done
	tar -c trace | cat folder - | zstd >members.tar.zst
	refused "10,000 members" members.tar.zst

	tar -cf deep.tar --transform "s|^|$(printf 'a/%.0s' {1..40})|" trace
	refused "32 deep" deep.tar

	python3 - <<-'END'
		import io, tarfile
		holes = b"3000000\n" + b"0\n0\n" * 3000000
		member = tarfile.TarInfo("trace/traces/1.evt")
		member.size = len(holes)
		member.pax_headers = {"GNU.sparse.major": "1", "GNU.sparse.minor": "0"}
		with tarfile.open("holes.tgz", "w:gz") as pack:
		    pack.add("trace")
		    pack.addfile(member, io.BytesIO(holes))
	END
	run -1 capped 48 accreport flat holes.tgz
	[[ $output == *"is damaged"* ]]

	# What follows the archive's end is not unpacked, but is read for its checksum.
	head -c 64M /dev/zero | zstd >zeros.zst
	{ tar -c trace | zstd && for _ in {1..40}; do cat zeros.zst; done; } >tail.tar.zst
	refused "expands to over 1 GiB" tail.tar.zst

	truncate -s 300M trace/traces/0.evt
	tar --zstd -cf dense.tar.zst trace
	tar --sparse -cf sparse.tar trace
	ulimit -f 1024
	refused "200 times its own size" dense.tar.zst
	refused "200 times its own size" sparse.tar
}

@test "an anchor that is huge or a pipe is refused" {
	gen_trace trace 100 1 >/dev/null
	truncate -s 4G trace/traces.otf2
	refused "at most 1 MiB" trace
	rm trace/traces.otf2
	mkfifo trace/traces.otf2
	refused "plain file" trace
}

@test "communicators that name one large group again and again are refused" {
	/usr/bin/python3 -c 'import _otf2' 2>/dev/null || skip "python3-otf2 is not installed"
	{
		echo 'Location 0'
		echo 'Group 0, "", GROUP_TYPE_COMM_GROUP, PARADIGM_MPI, GROUP_FLAG_NONE, [0] * 20000'
		seq -f 'Comm %.0f, "", 0, 2**32 - 1, COMM_FLAG_NONE' 14000
	} | "$ROOT/tests/tools/write_foreign.py" trace
	refused "members in all" trace
}
