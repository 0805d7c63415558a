#!/usr/bin/env bats
# No output of accreport or accconvert costs the user a file.
load common

# write_default ENDING: the command whose default name ends so.
write_default() {
	case $1 in
	.json) accconvert --to chrome "${@:2}" app.accprof ;;
	.pftrace) accconvert --to perfetto "${@:2}" app.accprof ;;
	.html) accreport html "${@:2}" app.accprof ;;
	-otf2) accconvert --to otf2 -f "${@:2}" app.accprof ;;
	esac
}

# contents PATH...: names, types, link targets and checksums.
contents() {
	find "$@" -printf '%p %y %l\n' -type f -exec cksum {} + | sort
}

@test "a default name passes over files, folders, links and pipes, and says so" {
	gen_recording app.accprof 100 1 >/dev/null
	mkdir theirs
	echo notes >theirs/file
	for ending in .json .pftrace .html -otf2; do
		echo '{"input": "deck"}' >"app$ending"
		ln -s theirs/file "app-2$ending"
		ln -s theirs/absent "app-3$ending"
		ln -s theirs "app-4$ending"
		mkfifo "app-5$ending"
		mkdir "app-6$ending"
		cp -r app.accprof "app-7$ending"
		before=$(contents theirs app{,-{2..7}}"$ending")
		for _ in first again; do
			run -0 write_default "$ending"
			[[ $output == *"app$ending is kept"*"wrote app-8$ending"* ]]
		done
		[[ -s app-8$ending && ! -e app-9$ending ]]
		[[ $(contents theirs app{,-{2..7}}"$ending") == "$before" ]]
	done
	write_default .json -o - | cmp - app-8.json
	accreport flat app-8-otf2
	[[ -z $(find . -name '.accprof*') ]]
}

# refreshes_until_edited [WRAPPER...]
refreshes_until_edited() {
	gen_recording app.accprof 100 2 >/dev/null
	"$@" accconvert --to chrome --ranks 0
	chmod 600 app.json
	said=$("$@" accconvert --to chrome 2>&1)
	[[ $said != *kept* && $said == *"wrote app.json" ]]
	accconvert --to chrome -o - | cmp - app.json
	[[ $(stat -c %a app.json) == 600 ]]
	for edit in 'echo >>app.json' 'sed -i s/solve/SOLVE/ app.json' 'chmod a-w app.json' \
		'printf X | dd of=app.json conv=notrunc status=none' 'mv app-2.json app.json'; do
		rm app.json
		"$@" accconvert --to chrome --ranks 0
		eval "$edit"
		before=$(cksum app.json)
		"$@" accconvert --to chrome
		[[ $(cksum app.json) == "$before" && -s app-2.json ]]
	done
}

@test "accprof's own output is refreshed, until the user edits, renames or protects it" {
	refreshes_until_edited
}

@test "so it is on a file system without extended attributes or renameat2's flags" {
	need strace
	leaks_unchecked
	refreshes_until_edited strace -o /dev/null -e inject=lsetxattr:error=EOPNOTSUPP \
		-e inject=renameat2:error=EINVAL
}

@test "a file that takes the default name while the command runs is kept" {
	mkfifo job
	accreport html job 3>&- &
	{ echo mine >job.html && cat "$ROOT/tests/logs/timing.txt"; } >job
	wait $!
	[[ $(<job.html) == mine ]]
	grep -q relax job-2.html
}

@test "commands that run at once leave only whole outputs" {
	local pids=() pid
	gen_recording app.accprof 2000 2 >/dev/null
	echo deck >app.json
	for _ in 1 2 3 4; do
		accconvert --to chrome app.accprof 3>&- &
		pids+=($!)
		{ accconvert --to otf2 app.accprof -o copy && echo won >>winners || true; } 3>&- &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
	[[ $(<app.json) == deck && $(<winners) == won ]]
	accconvert --to chrome app.accprof -o - | cmp - app-2.json
	accreport flat --format json copy >flat.json
	holds '.run.complete and .run.ranks == 2'
	[[ $(ls -A copy) == $'traces\ntraces.def\ntraces.otf2' ]]
}

@test "an earlier archive under the default name is replaced only with -f" {
	gen_recording app.accprof 100 2 >/dev/null
	accconvert --to otf2 --ranks 0 app.accprof
	[[ $(stat -c %a app-otf2) == $(stat -c %a app.accprof/traces) ]]
	run -1 accconvert --to otf2 app.accprof
	[[ $output == *"app-otf2/traces.otf2 exists; replace it with -f"* ]]
	accconvert --to otf2 -f app.accprof
	accreport flat --format json app-otf2 >flat.json
	holds '.run.ranks == 2'
}

@test "an archive replaces only an archive, even with -f" {
	gen_recording trace 100 1 >/dev/null
	for file in traces/notes.txt traces traces.def spool/1.spool; do
		rm -rf out
		mkdir -p "$(dirname "out/$file")"
		echo mine >"out/$file"
		run -1 accconvert --to otf2 -f trace -o out
		[[ $output == *"is never replaced"* && $(<"out/$file") == mine ]]
	done
	mkdir -p other/.draft
	echo mine >other/.draft/thesis.txt
	accconvert --to otf2 trace -o other
	[[ $(<other/.draft/thesis.txt) == mine ]]
	accconvert --to otf2 trace -o other/traces/inside.tar.zst
	run -1 accconvert --to otf2 -f other/traces/inside.tar.zst -o other
	[[ -s other/traces/inside.tar.zst ]]
}

@test "no output replaces a log, a pack, a source or a file of the trace that is read" {
	echo 'int main(void) {}' >t.c
	write_trace trace 1 recording <<<$'thread 0\n5 sample main@1 5'
	accconvert --to otf2 trace -o pack.tar.zst
	cp "$ROOT/tests/logs/timing.txt" "$ROOT/tests/logs/build.txt" .
	ln -s trace/traces/0.evt link.json
	before=$(contents .)
	for command in 'accconvert --to chrome trace -o link.json' \
		'accconvert --to otf2 pack.tar.zst -o pack.tar.zst' \
		'accreport html timing.txt -o timing.txt' \
		'accreport source main trace -o t.c' \
		'accreport html trace --source-dir . -o t.c' \
		'accreport source main trace --feedback build.txt -o build.txt' \
		'echo print timing.txt | accreport shell timing.txt' \
		'echo "print > trace/traces.def" | accreport shell trace'; do
		run ! bash -c "$command"
		[[ $output == *"is the input"* ]]
	done
	[[ $(contents .) == "$before" ]]
}
