#!/usr/bin/env bats
# The shared checks fail when they should, and only a number that misses earns a second try.

load common
load gpu
load advice

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	echo '{"run": {"thread_s": 3, "warnings": []}, "routines": [
		{"name": "a", "wall_s": 1, "blocked_s": 0.5, "calls": null},
		{"name": "b", "wall_s": 2, "blocked_s": null, "calls": 4}]}' >flat.json
	printf '%s\n' 'a 0.4 0.2' 'a 0.6 0.3' 'b 2' >truth.txt
}

# verdict CHECK...: "passes", "retry" if tests/run would try it again, or "fails".
verdict() {
	if "$@" >said 2>&1; then
		echo passes
	elif grep -qx 'this check depends on timing' said; then
		echo retry
	else
		echo fails
	fi
}

@test "near retries a number that misses its tolerance, and nothing else" {
	[[ $(verdict near 1.04 1 5) == passes ]]
	[[ $(verdict near 2.4e-05 0.000024 0) == passes ]]
	[[ $(verdict near 0.9 1 5 0.06) == passes ]]
	[[ $(verdict near 1.06 1 5) == retry ]]
	[[ $(verdict near 0.94 1 5) == retry ]]
	[[ $(verdict near 0.03 0 0 0.02) == retry ]]
	[[ $(verdict near 3 4 0) == fails ]]
	for value in '' null n/a . -nan 0s $'0\n0'; do
		[[ $(verdict near "$value" 0 5 1) == fails ]]
		[[ $(verdict near 0 "$value" 5 1) == fails ]]
		[[ $(verdict near 0 0 5 "$value") == fails ]]
	done
	[[ $(verdict near "$(routine missing wall_s)" 0 5 1) == fails ]]
}

@test "holds wants true, and only true" {
	[[ $(verdict holds '.routines[] | .wall_s > 0') == passes ]]
	for expression in '.routines[] | .wall_s > 1' '.routines[] | .wall_s < 2' .run.thread_s .missing \
		'"true"' empty 'true, error' '[.routines[].wall_s] | add // 0 < 0.02' '('; do
		[[ $(verdict holds "$expression") == fails ]]
	done
	: >empty.json
	[[ $(verdict holds true empty.json) == fails ]]
	[[ $(verdict holds true missing.json) == fails ]]
}

@test "holds orders only numbers, and takes no 'all' of nothing" {
	[[ $(verdict holds '.run.thread_s | [. < 3, . <= 3, . > 3, . >= 3, . < 4, . <= 2, . > 2, . >= 4] ==
		[false, true, false, true, true, false, true, false]') == passes ]]
	[[ $(verdict holds '.routines | all(.wall_s > 0) and (all(.wall_s > 1) | not)') == passes ]]
	for expression in '.missing < 1' '.missing <= 1' '1 > .missing' '1 >= .missing' '.run > 1' \
		'all(.run.warnings[]; false)' '.run.warnings | all(false)' '.run.warnings | all'; do
		[[ $(verdict holds "$expression") == fails ]]
	done
}

@test "by_timing retries a check that is false, but not a missing row, figure or file" {
	[[ $(verdict by_timing holds '.routines[] | select(.name == "a").wall_s > 1') == retry ]]
	[[ $(verdict by_timing holds '.routines[] | select(.name == "c").wall_s > 1') == fails ]]
	[[ $(verdict by_timing holds '.routines[] | select(.name == "a").calls > 1') == fails ]]
	[[ $(verdict by_timing holds "$(routine c wall_s) > 1") == fails ]]
	[[ $(verdict by_timing holds "$(routine a calls) > 1") == fails ]]
	[[ $(verdict by_timing grep c truth.txt) == retry ]]
	[[ $(verdict by_timing grep c missing.txt) == fails ]]
}

@test "the mark of a second try has its own line, also after a long file is cut" {
	jq -n '[range(5000)]' >long.json
	[[ $(verdict by_timing holds false long.json) == retry ]]
}

@test "a time that the program did not print is not taken for 0" {
	[[ $(own_wall a) == 1 && $(calculate "$(own_wall a) - $(own_cpu a)") == 0.5 ]]
	[[ $(verdict near 1 "$(calculate "$(own_wall a) + $(own_wall c)")" 5) == fails ]]
	[[ $(verdict near 0 "$(own_cpu b)" 5) == fails ]]
	[[ $(verdict slept a 0.5) == passes ]]
	[[ $(verdict slept a 0.7) == retry ]]
	[[ $(verdict slept a 0.5 c) == fails ]]
	[[ $(verdict slept b 0.5 a) == fails ]]
	[[ $(verdict slept c 0.5 a) == fails ]]
}

# expecting LINE...: the verdict on a program that printed these expectations.
expecting() {
	printf 'expect %s\n' "$@" >out.txt
	verdict expectations_hold
}

@test "expectations are retried only if every one that fails is a number with a tolerance" {
	[[ $(expecting 'a wall_s 1' 'b calls 4') == passes ]]
	[[ $(expecting 'a wall_s 2 5' 'b calls 4') == retry ]]
	[[ $(expecting 'a wall_s 2 5' 'b calls 5') == fails ]]
	[[ $(expecting 'c wall_s 2 5' 'a wall_s 2 5') == fails ]]
	: >out.txt
	[[ $(verdict expectations_hold) == fails ]]
}

@test "a finding is neither found nor lacking in a report without findings" {
	echo '{"findings": []}' >advice.json
	[[ $(verdict lacks imbalance) == passes && $(verdict finds imbalance) == retry ]]
	echo '{}' >advice.json
	[[ $(verdict lacks imbalance) == fails && $(verdict finds imbalance) == fails ]]
}

@test "tests/run gives a second try to a number that misses, and none to a null" {
	{
		echo "load $ROOT/tests/e2e/common"
		for first in 2 null; do
			printf '%s\n' "@test $first {" "[[ ! -e $PWD/$first ]] || return 0" "touch $PWD/$first" \
				"near $first 1 5" '}'
		done
	} >inner.bats
	run -1 env -i PATH="${PATH//$BATS_LIBEXEC:/}" BUILD="$BUILD" "$ROOT/tests/run" "$PWD/inner.bats" 3>&-
	[[ $output == *$'\nnot ok 2 null\n1 passed (1 only when tried alone), 1 failed, 0 skipped' ]]
}
