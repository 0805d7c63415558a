#!/usr/bin/env bats
# Recording and finalising lose no recording, and touch no file outside the trace.
# shellcheck disable=SC2016,SC2154 # scripts for sh -c; run sets stderr_lines

load common
load family

# holds_family [TRACE]: it is a whole recording of that program.
holds_family() {
	accreport flat --format json "${1:-trace}" >flat.json
	holds '.run | .program == "family" and .complete'
	near "$(routine lead cpu_s)" 0.11 40
}

@test "-f refuses a trace that is being written, and a default name moves on" {
	accrecord -q ./family wait 3>&- &
	until [[ -e waiting ]]; do sleep 0.05; done
	run -125 accrecord -f -o family.accprof touch ran
	[[ $output == *"still being written"* && ! -e ran ]]
	PMI_RANK=0 PMI_SIZE=1 run -125 accrecord -f -o family.accprof true
	accrecord -q -f ./family
	touch go
	wait $!
	holds_family family.accprof
	routine follow cpu_s
	holds_family family.2.accprof
}

@test "-f refuses a trace that a process left in the background is writing" {
	accrecord -q -o trace sh -c './family wait &' 3>&-
	run -125 accrecord -f -o trace true
}

@test "-f keeps the earlier trace if the program cannot start" {
	accrecord -q -o trace ./family
	printf '#!/no/such/shell\n' >script
	chmod +x script
	gcc -shared -o libgone.so -x c /dev/null
	compile needy family.c -Wl,--no-as-needed ./libgone.so
	rm libgone.so
	for command in ./script ./needy "env ./missing"; do
		# shellcheck disable=SC2086 # several words
		run -127 accrecord -f -o trace $command
		[[ $output == *"still the earlier trace"* ]]
		holds_family
		# shellcheck disable=SC2086
		PMI_RANK=0 PMI_SIZE=1 run -127 accrecord -f -o trace $command
		holds_family
		[[ $(ls -A trace) == $'traces\ntraces.def\ntraces.otf2' ]]
	done
	for _ in 1 2; do
		run -3 accrecord -f -o trace sh -c 'exit 3'
		[[ $output == *traces.replaced* ]]
		holds_family trace/traces.replaced
	done
	accrecord -q -f -o trace true
	[[ ! -e trace/traces.replaced ]]
}

@test "a folder of the user's loses nothing that has the name of a working folder" {
	for name in .draft spool.old traces.replaced; do
		mkdir -p "in$name/$name"
		touch "in$name/$name/mine"
		run -125 accrecord -o "in$name" true
		[[ $output == *"'$name' is in the way"* && -e in$name/$name/mine ]]
	done
}

@test "finalising follows no link in the trace's folder" {
	accrecord -q --keep-spool -o kept ./family
	mkdir -p outside/traces
	echo mine | tee outside/traces/notes outside/traces.def >outside/traces.otf2
	cp -r kept/spool.kept outside/spool
	cp -r outside before
	local spool
	spool=$(basename kept/spool.kept/*.spool)
	for link in "spool/$spool.part:." spool/lock:created "spool/$spool.missing:traces.def" \
		spool:spool traces:traces traces.def:traces.def .draft:. spool.old:. spool.kept:. \
		traces.replaced:.; do
		echo "$link"
		rm -rf trace
		mkdir trace
		[[ $link == spool:* ]] || cp -r kept/spool.kept trace/spool
		ln -s "$PWD/outside/${link#*:}" "trace/${link%:*}"
		run accreport flat trace
		[[ $status == 0 || $output == *"is a link"* ]]
		diff -r before outside
		run accrecord -q -f -o trace true
		diff -r before outside
	done
}

@test "a default name that is a link is passed over" {
	accrecord -q -o mine ./family
	ln -s mine true.accprof
	accrecord -q -f true
	holds_family mine
}

@test "a binary that was rebuilt before finalising can be put back" {
	cp family original
	compile rebuilt family.c -O0
	run -3 accrecord -o trace sh -c './family; mv rebuilt family; exit 3'
	[[ $output == *"family was rebuilt"* && $output == *"put back the binary"* ]]
	accreport flat --format json trace >flat.json
	holds 'all(.routines[]; .name != "lead")'
	mv original family
	holds_family
	holds '.run.warnings | any(test("exit status 3")) and all(test("rebuilt|put back") | not)'
	[[ $(ls -A trace) == $'traces\ntraces.def\ntraces.otf2' ]]
}

@test "the last line can be pasted into a shell" {
	for name in "it's" 'a $b' '-x' '~' '#1' '{a,b}'; do
		run -0 --separate-stderr accrecord --output="$name" true
		bash -c "${stderr_lines[-1]#*next: }" | grep '^true: '
	done
}

@test "an unfinished trace of spool version 1 opens whole" {
	mkdir trace
	tar -C trace -xf "$ROOT/tests/traces/spool-1.tar.zst"
	accreport flat --format json trace >flat.json
	otf2-print --silent -Werror trace/traces.otf2
	holds '.run | .program == "ring" and .ranks == 3 and .threads == 3 and .complete'
	holds '[.routines[].messages_sent] | add == 120'
}

@test "so does one whose ranks had made their parts, without its program" {
	mkdir trace
	tar -C trace -xf "$ROOT/tests/traces/spool-1-parts.tar.zst"
	accreport flat --format json trace >flat.json
	otf2-print --silent -Werror trace/traces.otf2
	holds '.run.ranks == 2'
	within "$(routine lead cpu_s)" 0.2 5
}
