# Building programs for a GPU, and judging their profiles: `load gpu`, after `load common`.
# shellcheck source=tests/e2e/truth.bash
source "$ROOT/tests/e2e/truth.bash"

CUDA_HOME=${CUDA_HOME:-/usr/local/cuda}
# shellcheck disable=SC2034 # for the checks
CUDA_LIBRARIES=$CUDA_HOME/lib64:$CUDA_HOME/extras/CUPTI/lib64
# CUDA 13's assembler refuses GCC 12's default architecture.
NVPTX_FLAGS=(-foffload=nvptx-none -foffload-options=nvptx-none=-misa=sm_80 -foffload-options=-lm -no-pie)
OFFLOAD_FLAGS=(-fopenacc "${NVPTX_FLAGS[@]}")
# shellcheck disable=SC2034 # for the tests
TARGET_FLAGS=(-fopenmp "${NVPTX_FLAGS[@]}")

# host_compile OUTPUT SOURCE [FLAG...]: for the host fallback. SOURCE is relative to the repository.
host_compile() {
	PROGRAMS=$ROOT compile "$@" -fdebug-prefix-map="$ROOT"=. -fopenacc -foffload=disable
}

gpu_compile() {
	PROGRAMS=$ROOT compile "$@" -fdebug-prefix-map="$ROOT"=. "${OFFLOAD_FLAGS[@]}"
}

cuda_compile() {
	"$CUDA_HOME/bin/nvcc" -O2 -g -arch=sm_80 -Xcompiler -fdebug-prefix-map="$ROOT"=. \
		-o "$1" "$ROOT/$2" "${@:3}"
}

# gpu_profile [ACCRECORD_ARGUMENT...]: records into ./trace; leaves out.txt and flat.json.
gpu_profile() {
	accrecord -q -f -o trace "$@" >out.txt
	accreport flat --format json trace >flat.json
}

# fails_with STATUS COMMAND...: gpu_profile for a run that must end so; out.txt has its errors too.
fails_with() {
	local recorded=0
	timeout -s KILL 60 accrecord -q -f -o trace "${@:2}" >out.txt 2>&1 || recorded=$?
	near "$recorded" "$1" 0
	accreport flat --format json trace >flat.json
}

# fails_alike STATUS COMMAND...: gpu_profile for a run that must fail just as it does unrecorded.
fails_alike() {
	local plain=0
	"${@:2}" >plain.txt 2>&1 || plain=$?
	near "$plain" "$1" 0
	fails_with "$@"
	diff plain.txt out.txt
}

# expectations_hold: the program printed "expect ROUTINE KEY VALUE [PERCENT]" into out.txt.
expectations_hold() {
	by_timing compare_expectations
}

# The status is the worst that `within` gave, so one missing figure rules out a second try.
compare_expectations() {
	local word name key value percent count=0 result worst=0
	while read -r word name key value percent; do
		[[ $word == expect ]] || continue
		((++count))
		within "$(routine "$name" "$key")" "$value" "${percent:-0}" && continue
		result=$?
		echo "  in $key of $name"
		worst=$((result > worst ? result : worst))
	done <out.txt
	((count > 0)) || return 2
	return $worst
}

has_offloading() {
	[[ $(gcc -print-file-name=libgomp-plugin-nvptx.so.1) == /* ]] ||
		skip "GCC's nvptx offloading is not installed"
}

# stand_in_gpu: from here on GCC's runtime finds a GPU, and accrecord a CUPTI. Both are fakes.
stand_in_gpu() {
	has_offloading
	stand_in_driver
}

# stand_in_driver: the same for a runtime other than GCC's.
stand_in_driver() {
	local folder=$BATS_FILE_TMPDIR/stand-in
	if [[ ! -d $folder ]]; then
		mkdir "$folder"
		gcc -O2 -g -shared -fPIC -I"$ROOT" "$PROGRAMS"/fake_cuda/*.c -o "$folder/libcuda.so.1"
		ln -s libcuda.so.1 "$folder/libcupti.so.13"
	fi
	export LD_LIBRARY_PATH=$folder ACC_DEVICE_TYPE=nvidia
}

# built_once COMPILE SOURCE: ./app is tests/programs/SOURCE, compiled once for the test file.
built_once() {
	local program=$BATS_FILE_TMPDIR/$1-${2%.*}
	[[ -x $program ]] || "$1" "$program" "tests/programs/$2"
	ln -sf "$program" app
}

# line_of FILE TEXT: the number of the line of tests/programs/FILE that holds the text.
line_of() {
	grep -nF -m1 "$2" "$PROGRAMS/$1" | cut -d: -f1
}
