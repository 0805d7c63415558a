# The three stages of docs/porting.md on a GPU, against the program's clock and array sizes.
ARRAY_BYTES=$((2000 * 2000 * 8))
STEPS=100

build() {
	PROGRAMS=$ROOT compile jacobi-cpu docs/examples/jacobi.F90 -fdebug-prefix-map="$ROOT"=.
	gpu_compile jacobi-acc docs/examples/jacobi.F90
	gpu_compile jacobi-data docs/examples/jacobi.F90 -DDATA_REGION
}

# stage NAME: leaves NAME.accprof, NAME.json and NAME.txt.
stage() {
	accrecord -o "$1.accprof" "jacobi-$1" >"$1.txt" 2>"$1.messages"
	accreport flat --format json "$1.accprof" >"$1.json"
	near "$(routine solve inclusive_s "$1.json")" "$(awk '/^solve took/ { print $3 }' "$1.txt")" 2 0.01
	grep change "$1.txt" >"$1.change"
	cmp "$1.change" cpu.change
}

check_walk_through() {
	stage cpu
	stage acc
	stage data
	near "$(jq '[.routines[].bytes_to_device] | add' acc.json)" $((4 * STEPS * ARRAY_BYTES)) 0.01
	near "$(jq '[.routines[].bytes_to_device] | add' data.json)" $ARRAY_BYTES 0.01
	accreport diff --format json acc.accprof data.accprof >diff.json
	holds '.routines[] | select(.name == "solve").speedup > 3' diff.json
	note "$(grep -h took cpu.txt acc.txt data.txt | xargs)"
}
