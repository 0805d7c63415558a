#!/usr/bin/env bats
# The man pages, --help and completion keep up with the commands.
load common

# table_options FILE...: the long name of each row in the option tables of those sources.
table_options() {
	awk '/struct option_spec [a-z_]+\[\] =/ { inside = 1 } /^};/ { inside = 0 }
		inside && match($0, /^\t\{ "[a-z0-9-]+"/) { print substr($0, 5, RLENGTH - 5) }' "$@"
}

# choices COMMAND: its views or formats.
choices() {
	"$1" --help | sed -nE 's/^  ([a-z][a-z0-9-]*)  .*/\1/p'
}

# helps COMMAND: the arguments of each of its help texts, a line each.
helps() {
	echo --help
	case $1 in
	accreport) choices "$1" | sed 's/$/ --help/' ;;
	accconvert) choices "$1" | sed 's/.*/--to & --help/' ;;
	esac
}

page() {
	sed 's/\\-/-/g; s/\\f[BIRP]//g; s/\\(aq/\x27/g' "$ROOT/docs/man/$1.1"
}

# documents COMMAND: its page has each option named on stdin.
documents() {
	local option count=0 missing=()
	page "$1" >text
	while read -r option; do
		count=$((count + 1))
		grep -qE -- "--$option([^a-z-]|$)" text || missing+=("--$option")
	done
	echo "of $count options, docs/man/$1.1 lacks: ${missing[*]}"
	((count > 5 && ${#missing[@]} == 0))
}

# completions WORD...: what bash would offer for the last word.
completions() {
	# shellcheck source=packaging/accprof.bash
	. "$ROOT/packaging/accprof.bash"
	COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
	"_$1"
	echo "${COMPREPLY[*]}"
}

@test "every option in a command's tables or its help is in its man page" {
	for part in record report convert; do
		mapfile -t sources < <(find "$ROOT/$part" -name '*.c')
		[[ $part == report ]] || sources+=("$ROOT/formats/pgi/printouts.c")
		{
			table_options "${sources[@]}"
			helps acc$part | xargs -L 1 acc$part | sed -nE 's/^ +(-., )?--([a-z0-9-]+).*/\2/p'
		} | sort -u | documents acc$part
	done
}

@test "every view and format has an entry in its man page" {
	for command in accreport accconvert; do
		[[ $(choices $command | wc -l) -gt 5 ]]
		[[ -z $(comm -23 <(choices $command | sort) \
			<(page $command | sed -nE 's/^\.BI? "?([a-z0-9-]+).*/\1/p' | sort -u) | tee /dev/stderr) ]]
	done
}

@test "every help text fits a screen of 100 by 40" {
	for command in accrecord accreport accconvert; do
		while read -ra words; do
			echo "$command ${words[*]}"
			$command "${words[@]}" >help.txt
			awk 'length > 100 || NR > 40 { print; bad = 1 } END { exit bad || !NR }' help.txt
		done < <(helps $command)
	done
}

@test "the man pages format without a warning" {
	need groff
	for file in "$ROOT"/docs/man/*.1; do
		run -0 groff -man -t -ww -z -Tutf8 "$file"
		[[ -z $output ]]
	done
}

@test "the examples in the man pages run" {
	cp "$ROOT/docs/examples/scale.f90" .
	for command in accrecord accreport accconvert; do
		page $command | sed -n 's/^\$ //p'
	done | grep -vE '^(mpirun|srun)|mpirun -np' >examples
	[[ $(wc -l <examples) -gt 15 ]]
	bash -ex examples </dev/null >/dev/null
}

@test "bash completes views, formats, options and their values" {
	[[ $(completions accreport fl) == flat ]]
	[[ $(completions accreport tree --bot) == --bottom-up ]]
	[[ $(completions accreport flat --bot) == '' ]]
	[[ $(completions accreport flat --format j) == json ]]
	[[ $(completions accconvert --to perf) == perfetto ]]
	[[ $(completions accconvert --to chrome --max-e) == --max-events ]]
	[[ $(completions accrecord --del) == --delay ]]
	[[ $(completions accrecord -q -o trace accconv) == accconvert* ]]
	[[ $(completions accrecord -o accconv) == '' ]]
	[[ $(completions accrecord ./app --del) == '' ]]
}

@test "help that cannot be written is a failure" {
	local command question
	for command in accrecord accreport accconvert; do
		for question in --help --version; do
			run ! bash -c "$command $question >/dev/full"
			[[ $output == "$command: cannot write to standard output: No space left"* ]]
		done
	done
}
