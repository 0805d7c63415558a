# For the tests of what other tools stored.
# shellcheck disable=SC2034 # the variable is for the test files
IMPORTS=$ROOT/tests/imports

# database TOOL FILE: writes that tool's database from the rows on stdin.
database() {
	"$ROOT/tests/tools/write_database.py" "$@"
}

# flat_of ARGUMENT...: leaves flat.json, in which every second must be in a row.
flat_of() {
	accreport flat --format json "$@" >flat.json
	holds '([.routines[].wall_s] | add // 0) - (.run.thread_s // 0) | fabs < 1e-9'
}

# rows_are KEY...: the rows that have any of those figures are those on stdin, with times in ms.
rows_are() {
	diff <(sort) <(jq -r '$ARGS.positional as $keys | .routines[] |
		[.[$keys[]]] as $figures | select(any($figures[]; . != 0 and . != null)) |
		[(if .scope == "" then "" else .scope + "::" end) + .name] +
		[$keys[] as $key | .[$key] | if . and ($key | endswith("_s")) then (. * 1e9 | round) / 1e6 else . end] |
		map(tostring) | join(" ")' flat.json --args "$@" | sort)
}

# refused TEXT ARGUMENT...: flat ends with status 1 and one line that holds the text.
# shellcheck disable=SC2154 # bats sets $stderr and $output
refused() {
	run -1 --separate-stderr accreport flat "${@:2}"
	echo "$stderr"
	[[ $stderr == "accreport: "*$1* && $stderr != *$'\n'* && -z $output ]]
}

# everything_works FILE...: leaves what every view and format makes of it in the folder "out".
everything_works() {
	local view format
	mkdir -p out
	for view in overview flat tree regions kernels data ranges mpi advise info; do
		accreport $view --format json "$@" -o out/$view.json
		accreport $view "$@" -o out/$view.txt
	done
	accreport html "$1" -o out/page.html
	for format in chrome perfetto folded pgi-time pgi-notify pgprof pgprof-table nvprof; do
		accconvert --to $format "$@" -o out/$format
	done
	accconvert --to otf2 -f "$@" -o out/enter-leave
	otf2-print --silent out/enter-leave/traces.otf2
	accconvert --to otf2 -f "$@" -o out/pack.tar.zst
	accreport flat --format json out/pack.tar.zst | jq .routines | diff - <(jq .routines out/flat.json)
}
