#!/usr/bin/env bats
# Archives with files cut, missing or overwritten.
# shellcheck disable=SC2154,SC2030,SC2031 # bats sets $stderr and $output
load common

@test "an event file cut anywhere gives the rest of the trace, and is named" {
	gen_trace trace 600000 2 >/dev/null
	accreport flat --format json --ranks 0 trace >flat.json
	steps=$(routine step calls)
	cp trace/traces/1.evt whole
	size=$(stat -c %s whole)
	for cut in $((size - 2)) 2500000 2097152 1048580 1048576 1000 19 0; do
		head -c $cut whole >trace/traces/1.evt
		timeout 60 accreport flat --format json trace >flat.json
		holds '.run.complete == false and (.run.warnings | length == 1) and
			(.run.warnings[0] | startswith("The event file traces/1.evt (rank 1) is cut short"))'
		# Steps are of one size, so what is left of the file tells how many it holds.
		near "$(routine step calls)" $((steps + steps * cut / size)) 0 2
	done
}

@test "zeros that look like a chunk's padding are noticed" {
	gen_trace trace 200000 1 >/dev/null
	for start in {1040000..1040012}; do
		cp -r trace zeroed
		dd if=/dev/zero of=zeroed/traces/0.evt bs=1 seek="$start" count=$((1048576 - start)) conv=notrunc status=none
		accreport flat --format json zeroed >flat.json
		holds '.run.complete == false and any(.run.warnings[]; contains("0.evt (rank 0) is damaged"))'
		rm -r zeroed
	done
}

@test "a missing event file is named, by every command" {
	gen_recording trace 2400 2 >/dev/null
	rm trace/traces/1.evt
	accreport flat --format json trace >flat.json
	holds '.run.complete == false and
		.run.warnings == ["The event file traces/1.evt (rank 1) is missing or unreadable."]'
	near "$(routine solve wall_s)" 0.003 0.01
	for format in chrome folded otf2; do
		run -0 --separate-stderr accconvert --to $format trace -o out.$format
		[[ $stderr == *traces/1.evt* ]]
	done
	accreport flat --format json out.otf2 >flat.json
	holds '.run.complete == false'
}

@test "a missing local definition file gets a warning" {
	gen_trace trace 1000 2 >/dev/null
	rm trace/traces/1.def
	accreport flat --format json trace >flat.json
	holds '.run.warnings | length == 1 and (.[0] | contains("traces/1.def (rank 1) is missing"))'
	[[ $(routine main calls) == 2 ]]
}

@test "so does a Score-P trace that was copied without any of them" {
	need_data otf2
	cp -r "$SHARED_DATA/otf2/scorep7-mpi-pingpong" trace && chmod -R u+w trace
	rm trace/traces/*.def
	accreport flat --format json trace >flat.json
	holds '(.run.complete | not) and (.run.warnings[0] | contains("traces/0.def (rank 0) is missing"))'
}

# refused TEXT: reading "trace" ends with status 1 and one line that holds the text.
refused() {
	run -1 --separate-stderr accreport flat trace
	[[ $stderr == "accreport: "*$1* && $stderr != *$'\n'* && -z $output ]]
}

# overwrite FILE OFFSET BYTES: the bytes are written as for printf.
overwrite() {
	printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
	echo "$1: $3 at $2" >>damage
}

@test "a damaged anchor or global definitions get one line and status 1" {
	gen_trace trace 1000 2 >/dev/null
	mv trace/traces.def whole.def
	refused "cannot read trace/traces.def, the trace's definitions: No such file"
	head -c 700 whole.def >trace/traces.def
	refused "trace/traces.def is cut short"
	{ head -c 700 whole.def && printf '\2\1'; } >trace/traces.def
	refused "trace/traces.def is damaged"
	cp whole.def trace/traces.def
	truncate -s 20 trace/traces.otf2
	refused "trace/traces.otf2 is damaged"
	: >trace/traces.otf2
	refused "trace/traces.otf2 is damaged"
	rm trace/traces.otf2
	refused "trace is not a trace"
}

@test "an anchor that declares billions of properties is refused before memory is asked for them" {
	local first top
	gen_recording trace 100 1 >/dev/null
	first=$(grep -aob 'ACCPROF::\|OTF2::' trace/traces.otf2 | awk -F: 'NR == 1 { print $1 }')
	for top in '\x7f' '\x80'; do
		overwrite trace/traces.otf2 $((first - 1)) "$top"
		run -1 timeout 20 accreport flat trace
		[[ $output == *"trace/traces.otf2 is damaged"* ]]
	done
}

@test "so is a group of billions of members" {
	gen_trace trace 1000 2 >/dev/null
	truncate -s -2 trace/traces.def
	# A group with id 99, name 0 and type 0, 2^32 - 1 members, and the end of the file.
	printf '\x12\x05\x01\x63\x00\x00\xff\x02\x01' >>trace/traces.def
	refused "trace/traces.def is damaged"
}

@test "a newer format version is refused" {
	gen_recording trace 100 1 >/dev/null
	sed -i 's/FORMAT_VERSION\x002/FORMAT_VERSION\x003/' trace/traces.otf2
	refused "is in trace format 3, and this accprof reads up to 2; use a newer accprof"
}

@test "a file-size limit while writing an archive is one line, and leaves nothing" {
	gen_trace trace 1000000 1 >/dev/null
	for name in out out.tar.zst; do
		run -1 --separate-stderr bash -c "ulimit -f 500; accconvert --to otf2 trace -o $name"
		[[ $stderr == "accconvert: cannot write"*"too large"* && ! -e $name ]]
	done
}

# mutate FOLDER: overwrites a few bytes of one of its files, as $RANDOM says.
mutate() {
	local files=("$1"/traces.* "$1"/traces.def "$1"/traces/*) file size count bytes offset
	file=${files[RANDOM % ${#files[@]}]}
	size=$(stat -c %s "$file")
	for ((count = RANDOM % 3; count >= 0; count--)); do
		printf -v bytes '\\x%02x' $((RANDOM % 2 ? RANDOM % 256 : RANDOM % 10))
		offset=$((RANDOM % size)) # not in a pipeline, whose subshells forget the seed
		overwrite "$file" "$offset" "$bytes"
	done
}

# survives_mutations TRACE: MUTATIONS and MUTATION_SEED make the search longer or another.
survives_mutations() {
	local round command status
	RANDOM=${MUTATION_SEED:-1}
	for ((round = 0; round < ${MUTATIONS:-60}; round++)); do
		rm -rf mutant damage && cp -r "$1" mutant && chmod -R u+w mutant
		mutate mutant
		for command in dump_trace "dump_trace --from 10us --until 1" "accreport flat" \
			"accconvert --to otf2 -f -o copy" "accconvert --to chrome -o -"; do
			status=0
			# shellcheck disable=SC2086 # the words of a command
			timeout 60 $command mutant >/dev/null 2>messages || status=$?
			if ((status > 1)) || grep -q 'Sanitizer\|runtime error' messages; then
				echo "round $round: $command ended with status $status" && cat damage messages
				return 1
			fi
		done
	done
}

@test "random damage to our own trace never crashes, hangs or breaks the model" {
	gen_recording trace 150 2 >/dev/null
	survives_mutations trace
}

@test "nor does random damage to Score-P's" {
	need_data otf2
	survives_mutations "$SHARED_DATA/otf2/scorep4-cuda-streams"
	survives_mutations "$SHARED_DATA/otf2/scorep7-mpi-papi"
}
