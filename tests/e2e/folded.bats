#!/usr/bin/env bats
# Routines with equal code keep their own rows when the compiler or the linker folds them.
load common

ROWS=$PROGRAMS/rows

profile() {
	accrecord -q -f -r 1000 -o trace ./app "$@" >/dev/null
	accreport flat --format json trace >flat.json
}

# pairs_are_apart SOURCE PAIR...: each routine has its own share, its own place and its own lines.
pairs_are_apart() {
	local source=$ROWS/$1 pair name first
	shift
	profile
	holds '.run.warnings == []'
	for pair; do
		near "$(routine "${pair}_short" cpu_s)" "$(jq -n "$(routine "${pair}_long" cpu_s) / 10")" 50
		for name in "${pair}_short" "${pair}_long"; do
			first=$(grep -nE "(subroutine|double) $name\(" "$source" | cut -d: -f1)
			[[ $(routine "$name" line) == "$first" ]]
			accreport source "$name" --format json trace >source.json
			holds "all(.lines[]; .line == null or .cpu_s == 0 or (.line - $first | . >= 0 and . < 8))" \
				source.json
		done
	done
}

@test "module, external and internal procedures that gfortran folds" {
	for flags in -O2 '-O2 -fno-inline -ffunction-sections' '-O2 -flto'; do
		# shellcheck disable=SC2086 # several flags
		compile app rows/twins.f90 $flags
		pairs_are_apart twins.f90 flux source inner
	done
}

@test "C functions that gcc folds, also behind a tail call" {
	compile app rows/twins.c
	pairs_are_apart twins.c flux source
}

@test "functions that the linker folds" {
	need ld.gold ld.lld
	for flags in '-O0 -fuse-ld=gold' '-O1 -fuse-ld=lld'; do
		# shellcheck disable=SC2086 # several flags
		compile app rows/twins.c $flags -ffunction-sections -Wl,--icf=all
		pairs_are_apart twins.c flux source
	done
}

@test "a call through a pointer gets a row with both names, and a warning" {
	need ld.gold
	compile app rows/twins.c -O1 -ffunction-sections -fuse-ld=gold -Wl,--icf=all
	profile by-pointer
	holds '.routines[0] | .name == "source_long or source_short" and .line == null'
	holds '.run.warnings | length == 1 and (.[0] | contains("-fno-ipa-icf"))'
}

@test "a call by a generic name does not go to the wrong twin under LTO" {
	compile app rows/generic_twins.f90 -O3 -flto
	profile ./app
	holds '.routines[0].name | contains("second")'
}
