#!/usr/bin/env bats
# Routines and files that share a name: their labels, their pairing in diff, and the gate.
load common

# model FOLDER ATM_MS OCN_MS: builds and records, as FOLDER/trace, two programs with a src/step.c.
model() {
	local part times=("$2" "$3")
	for part in atm ocn; do
		mkdir -p "$1/$part/src"
		printf '%s\n' '#include <unistd.h>' "void step(void) { /* of $part */" \
			"	usleep(${times[0]}000);" '}' 'int main(void) { step(); }' >"$1/$part/src/step.c"
		gcc "${DEBUG:--g}" "$PWD/$1/$part/src/step.c" -o "$1/$part.x"
		times=("$3")
	done
	accrecord -q -o "$1/trace" sh -c "$1/atm.x; $1/ocn.x"
}

labels() {
	accreport flat --width all --filter '^step$' "$1" | awk '$1 ~ /step$/ { print $1 }' | sort -u | xargs
}

# scripted NAME ROUTINE=MS...: one thread that spends so long in each.
scripted() {
	local each now=0 script='thread 0; 0 on'
	for each in "${@:2}"; do
		script+="; $((now += ${each#*=})) sample ${each%=*} ${each#*=}"
	done
	write_trace "$1" 1 recording <<<"$script"
}

@test "labels have the folders that tell rows apart, everywhere, and each selects its row" {
	model v1 100 200
	[[ $(labels v1/trace) == 'atm/src/step.c:step ocn/src/step.c:step' ]]
	for part in atm ocn; do
		for name in $part/src/step.c:step "$PWD/v1/$part/src/step.c:step" $part.x:step $part/..c:step; do
			accreport source "$name" v1/trace | grep "of $part"
		done
		accreport tree v1/trace | grep -F " $part/src/step.c:step"
		accreport html -o - v1/trace | grep -cF "\"$part/src/step.c\""
		for format in pgprof pgprof-table; do
			accconvert --to $format v1/trace -o - | grep -F "$part/src/step.c:step"
		done
		accconvert --to folded v1/trace -o - | grep -F ";$part/src/step.c:step "
	done
	run -1 accreport source step.c:step v1/trace
	[[ $output == *"name one of: ocn/src/step.c:step, atm/src/step.c:step" ]]
}

@test "without debug information the binary tells rows apart" {
	DEBUG=-g0 model v1 100 200
	[[ $(labels v1/trace) == 'atm.x:step ocn.x:step' ]]
	accreport tree --callers ocn.x:step v1/trace
}

@test "the label of a routine outside any module selects it, beside a namesake in one" {
	scripted trace step=100 m::step=200
	[[ $(labels trace) == 'm::step t.c:step' ]]
	accreport source t.c:step trace | grep '100 ms of its own'
}

@test "diff pairs namesakes by the ends of their paths, across folders" {
	model v1 100 300
	model elsewhere/v2 300 100
	accreport diff --format json v1/trace elsewhere/v2/trace >diff.json
	holds '[.routines[] | select(.name == "step") | [.file[-14:-11], .change]] | sort
		== [["atm", "slower"], ["ocn", "faster"]]' diff.json
	run -3 accreport diff --filter '^step$' --fail-if-slower 30 v1/trace elsewhere/v2/trace
	[[ $output == *"atm/src/step.c:step is more than 30% slower"* ]]
	accreport diff --filter ocn/ --fail-if-slower 30 v1/trace elsewhere/v2/trace
}

@test "the gate does not pass on what it could not compare" {
	scripted before a=1000 b=1000
	scripted renamed a=1000 c=1000
	scripted added a=1000 b=1000 c=500
	scripted trifle a=1000 b=1000 c=5
	scripted removed a=1000
	scripted modules m::a=1000 n::a=1000
	scripted other_modules p::a=1000 q::a=1000
	for after in renamed added; do
		run -3 accreport diff --fail-if-slower 10 before $after
		[[ $output == *"c ("*") cannot be compared"* ]]
		accreport diff --fail-if-slower 10 --filter '^a$' before $after
	done
	run -3 accreport diff --fail-if-slower 10 --filter 'a|b' before renamed
	run -3 accreport diff --fail-if-slower 10 modules other_modules
	run -3 accreport diff --fail-if-slower 10 --filter typo before before
	[[ $output == *"nothing was compared"* ]]
	accreport diff --fail-if-slower 10 before trifle
	accreport diff --fail-if-slower 10 before removed
}

@test "a moved source is found by its checksum and longest ending, never as its namesake" {
	model v1 100 200
	mkdir moved
	mv v1/atm v1/ocn moved
	accreport source ocn.x:step --source-dir moved/atm/src:moved v1/trace | grep 'of ocn'
	echo '/* edited */' >>moved/ocn/src/step.c
	accreport source ocn.x:step --source-dir moved/atm/src:moved v1/trace | grep 'of ocn'
	run -0 accreport source ocn.x:step --source-dir moved/atm/src v1/trace
	[[ $output != *"of atm"* && $output == *"was not found"* ]]
}

@test "two programs' files of one relative path are not taken for one" {
	model v1 100 200
	for part in atm ocn; do
		(cd v1/$part && gcc -g "-ffile-prefix-map=$PWD=." src/step.c -o ../$part.x)
	done
	accrecord -q -o mapped sh -c 'v1/atm.x; v1/ocn.x'
	[[ $(labels mapped) == 'atm.x:step.c:2:step ocn.x:step.c:2:step' ]]
}

@test "the gate does not pass a run that was cut short" {
	printf '%s\n' '#include <signal.h>' '#include <unistd.h>' \
		'int main(int count, char **words) { usleep(100000); if (count > 1) raise(SIGKILL); usleep(100000); }' >app.c
	gcc -g app.c -o app
	accrecord -q -o whole ./app
	run -137 accrecord -q -o killed ./app kill
	run -3 accreport diff --fail-if-slower 50 whole killed
	[[ $output == *'the second run is incomplete'* ]]
}
