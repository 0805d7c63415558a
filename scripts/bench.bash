# For the scripts in bench.d, which start with `. "$ROOT/scripts/bench.bash"`. They run in an empty
# folder, with the commands and the test tools on PATH.
# shellcheck shell=bash disable=SC2034 # the variables are for those scripts
set -euo pipefail

# measure COMMAND...: runs it $RUNS (5) times, discarding its output. Sets WALL and CPU to the least
# seconds and PEAK to the most MiB.
measure() {
	local run
	rm -f .figures
	for ((run = 0; run < ${RUNS:-5}; run++)); do
		stopwatch .figures "$@" >/dev/null 2>.messages || { cat .messages >&2 && return 1; }
	done
	read -r WALL CPU PEAK < <(awk 'NR == 1 || $1 < wall { wall = $1 } NR == 1 || $2 < cpu { cpu = $2 }
		$3 > peak { peak = $3 } END { print wall, cpu, peak }' .figures)
}

# calculate EXPRESSION: prints its value.
calculate() {
	awk "BEGIN { print $1 }"
}

# compare LABEL FIGURE PEER TARGET [UNIT]: met if FIGURE / PEER is at most TARGET ("-" for none).
compare() {
	awk -v label="$1" -v figure="$2" -v peer="$3" -v target="$4" -v unit="${5:-s}" 'BEGIN {
		ratio = peer > 0 ? figure / peer : -1
		printf "  %-44s %11s %11s %7s %8s  %s\n", label, sprintf("%.4g %s", figure, unit),
			sprintf("%.4g %s", peer, unit), (peer > 0 ? sprintf("%.3f", ratio) : "n/a"), target,
			(target == "-" ? "" : peer > 0 && ratio <= target ? "met" : "MISSED") }'
}

# in_turns LABEL TARGET UNIT COMMAND PEER_COMMAND: each prints its figure. Compares the neighbouring
# runs whose ratio is the median, since a shared machine changes speed every few seconds.
in_turns() {
	local run figure peer
	for ((run = 0; run < ${RUNS:-9}; run++)); do
		figure=$("$4") && peer=$("$5") && [[ $figure && $peer ]] || return
		echo "$(calculate "$figure / $peer") $figure $peer"
	done >.turns
	read -r _ figure peer < <(sort -g .turns | sed -n "$(((run + 1) / 2))p")
	compare "$1" "$figure" "$peer" "$2" "$3"
}

# median NAME: of the lines "NAME FIGURE" in the file .times.
median() {
	awk -v name="$1" '$1 == name { print $2 }' .times | sort -g |
		awk '{ figures[NR] = $1 } END { print figures[int((NR + 1) / 2)] }'
}

# within LABEL FIGURE LIMIT UNIT: a target that has no peer, such as memory.
within() {
	awk -v label="$1" -v figure="$2" -v limit="$3" -v unit="$4" 'BEGIN {
		printf "  %-44s %11s %19s %8s  %s\n", label, sprintf("%.4g %s", figure, unit), "",
			limit " " unit, figure <= limit ? "met" : "MISSED" }'
}

# skipped LABEL REASON
skipped() {
	printf '  %-44s not run: %s\n' "$1" "$2"
}
