# For tests of programs that time themselves and print "NAME WALL CPU" lines: `load truth`.

# profile [ACCRECORD OPTION...] PROGRAM [ARG...]: leaves truth.txt, run.accprof and flat.json.
profile() {
	accrecord -q -f -o run.accprof "$@" >truth.txt
	accreport flat --format json run.accprof >flat.json
}

# own_wall NAME, own_cpu NAME: what the program measured, summed over its lines of that name.
own_wall() {
	own_figure "$1" 2
}

own_cpu() {
	own_figure "$1" 3
}

own_figure() {
	awk -v name="$1" -v column="$2" '$1 == name && NF >= column { sum += $column; found = 1 }
		END { print found ? sum : "null" }' truth.txt
}

# calculate EXPRESSION: null if any of its figures is, which awk would take for 0.
calculate() {
	if [[ $* == *null* ]]; then
		echo null
	else
		awk "BEGIN { print $* }"
	fi
}

# slept ROUTINE SECONDS [NAME [PERCENT]]: it was blocked for what it asked, or longer if its own
# clocks (the lines called NAME) say so. A virtual machine can wake a sleeper 0.1 s late.
slept() {
	local blocked most
	blocked=$(routine "$1" blocked_s)
	most=$(calculate "$(own_wall "${3:-$1}") - $(own_cpu "${3:-$1}")")
	near "$blocked" "$(calculate "($blocked < $2 ? $2 : $blocked > $most ? $most : $blocked)")" \
		"${4:-5}" 0.01
}

# every_second_counts: the rows add up to thread_s, and next to nothing is unattributed.
every_second_counts() {
	near "$(jq '[.routines[].wall_s] | add' flat.json)" "$(jq .run.thread_s flat.json)" 1
	by_timing holds '([.routines[] | select(.name == "[unattributed]").wall_s] | add // 0) <
		.run.thread_s * 0.02'
}

# unharmed [ACCRECORD OPTION...] -- PROGRAM [ARG...]: output and status equal a plain run's.
unharmed() {
	local options=() plain=0 recorded=0
	while [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	shift
	timeout 60 "$@" >plain.txt || plain=$?
	timeout -s KILL 60 accrecord -q -f -o run.accprof "${options[@]}" "$@" >truth.txt || recorded=$?
	diff <(sed -E 's/[0-9]+\.[0-9]+/TIME/g' plain.txt) <(sed -E 's/[0-9]+\.[0-9]+/TIME/g' truth.txt)
	[ "$recorded" = "$plain" ]
	accreport flat --format json run.accprof >flat.json
}
