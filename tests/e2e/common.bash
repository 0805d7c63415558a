# Shared by every end-to-end test: `load common`.
# shellcheck disable=SC2034 # the variables are for the test files
bats_require_minimum_version 1.5.0

ROOT=$(realpath "$BATS_TEST_DIRNAME/../..")
BUILD=${BUILD:-$ROOT/build}
PROGRAMS=$ROOT/tests/programs
SHARED_DATA=${SHARED_DATA:-$ROOT/../shared/data}
PATH=$BUILD/bin:$BUILD/tools:$PATH

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# need COMMAND...: skips the test unless all are installed.
need() {
	local tool
	for tool; do
		command -v "$tool" >/dev/null || skip "$tool is not installed"
	done
}

# need_data FOLDER: skips the test without that folder of other tools' files.
need_data() {
	[[ -d $SHARED_DATA/$1 ]] || skip "no files from other tools in $SHARED_DATA/$1"
}

# leaks_unchecked: under ASan, turns off only its search for leaks.
leaks_unchecked() {
	[[ ! $ASAN_OPTIONS ]] || ASAN_OPTIONS+=:detect_leaks=0
}

# compile OUTPUT SOURCE [FLAG...]: builds tests/programs/SOURCE at -O2 -g; $COMPILER overrides.
compile() {
	local output=$1 source=$PROGRAMS/$2 compiler=gcc
	shift 2
	case $source in
	*.f90 | *.F90) compiler=gfortran ;;
	*.cpp) compiler=g++ ;;
	esac
	"${COMPILER:-$compiler}" -O2 -g -pthread -o "$output" "$source" "$@"
}

# routine NAME KEY [FILE]: one figure of the only row called NAME in flat's JSON (flat.json).
routine() {
	jq -r --arg name "$1" --arg key "$2" '[.routines[] | select(.name == $name)] |
		if length == 1 then .[0][$key] else error("\(length) rows named \($name)") end' \
		"${3:-flat.json}"
}

# In jq, null is less than any number and `all` is true of nothing, so a check could pass on a
# missing figure. These definitions make both an error. jq calls _less for `<`, and so on.
STRICT_JQ='
	def number: if type == "number" then . else error("\(tojson) is not a number") end;
	def less(a; b): (a | number) < (b | number);
	def _less(a; b): less(a; b);
	def _greater(a; b): less(b; a);
	def _lesseq(a; b): less(b; a) | not;
	def _greatereq(a; b): less(a; b) | not;
	def all(items; condition):
		if isempty(items) then error("all of nothing") else any(items; condition | not) | not end;
	def all(condition): all(.[]; condition);
	def all: all(.);'

# holds EXPRESSION [FILE]: the jq expression gives true for the file (flat.json), and nothing else.
# The status is 1 if it gives false, and 2 for no answer, another value or an error.
holds() {
	local answers
	answers=$(jq -c "$STRICT_JQ [$1] | unique" "${2:-flat.json}") || answers=error
	[[ $answers == '[true]' ]] && return
	echo "not true of ${2:-flat.json}: $1"
	echo "it gives ${answers:0:200}"
	head -c 6000 "${2:-flat.json}"
	[[ $answers == '[false]' || $answers == '[false,true]' ]] && return 1
	return 2
}

# data_of PAGE: copies the page's data to data.json.
data_of() {
	sed -n 's|^<script type="application/json" id="data">\(.*\)</script>$|\1|p' "$1" >data.json
}

# by_timing CHECK...: a check that the chance in samples, or a crowded machine, can upset. If it
# ends with status 1, tests/run tries the test again alone. No other failure gets a second try.
by_timing() {
	local result=0
	"$@" || result=$?
	((result != 1)) || printf '\n%s\n' "this check depends on timing"
	return $result
}

# within MEASURED TRUTH PERCENT [SLACK]: within that share of the truth, plus an absolute slack.
# The status is 1 if a number misses a tolerance, and 2 if it had to be exact or is no number.
within() {
	local value
	for value in "$1" "$2" "$3" "${4-0}"; do
		[[ $value =~ ^-?([0-9]+\.?|[0-9]*\.[0-9]+)([eE][-+]?[0-9]+)?$ ]] && continue
		echo "'$value' is not a number, in comparing '$1' with '$2'"
		return 2
	done
	awk -v a="$1" -v b="$2" -v p="$3" -v s="${4:-0}" \
		'BEGIN { d = a > b ? a - b : b - a; exit !(d <= b * p / 100 + s) }' && return
	echo "'$1' is not within $3% of '$2'"
	[[ $3 != 0 || ${4:-} ]] && return 1
	return 2
}

# near MEASURED TRUTH PERCENT [SLACK]: `within`, with a second try for a number that misses.
near() {
	by_timing within "$@"
}
