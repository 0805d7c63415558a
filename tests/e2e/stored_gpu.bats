#!/usr/bin/env bats
# Recordings of the programs of scripts/gpu-check from an H100, with what the programs printed.
load common
load gpu

STORED=$ROOT/tests/traces/h100

@test "real GPU traces give the counts, bytes and times that their programs measured" {
	for name in work acc_data acc_timing; do
		cp "$STORED/$name.txt" out.txt
		accreport flat --format json "$STORED/$name.tar.zst" >flat.json
		expectations_hold
		every_second_counts
		holds '.run.complete and any(.routines[]; .name == "[GPU start-up]" and .wall_s > 0.1)'
	done
}

@test "a routine that mostly waits for managed pages is offered once" {
	accreport advise --format json "$ROOT/tests/traces/h200/managed.tar.zst" >advice.json
	holds '[.findings[] | select(.routine == "touch").kind] == ["migration"]' advice.json
	# The program moves 2^26 bytes each way in each of 60 steps.
	near "$(jq '.findings[0].bytes_to_host' advice.json)" $((60 << 26)) 10
	near "$(jq '.findings[0].bytes_to_device' advice.json)" $((60 << 26)) 10
}

@test "kernels keep their shape, and migration is shown apart" {
	accreport kernels --format json "$STORED/work.tar.zst" >kernels.json
	holds 'any(.kernels[]; .routine == "timed_by_events" and .grid == "3x2" and .block == "64")' \
		kernels.json
	accreport data --format json "$STORED/work.tar.zst" >data.json
	holds '[.migrations[].direction] | unique == ["to device", "to host"]' data.json
}

@test "a memset's time is in a column of its own, on the routine that queued it" {
	accreport flat --format json "$STORED/work.tar.zst" >flat.json
	accreport data --format json "$STORED/work.tar.zst" >data.json
	holds "[.routines[] | select(.memset_s > 0) | [.name, .memset_s]] == $(
		jq -c '[.transfers[] | select(.direction == "set") | [.routine, .copy_s]]' data.json) and
		any(.routines[]; .memset_s > 0)"
}

@test "a real spool is finalised without its program, and loses no GPU work" {
	mkdir trace
	tar -C trace -xf "$STORED/acc_timing-spool.tar.zst"
	accreport flat --format json trace >flat.json
	otf2-print --silent -Werror trace/traces.otf2
	holds '[.routines[].kernels] | add == 10 + 8 + 3'
	holds '[.routines[].bytes_to_device] | add == 1024 * 4 * 4'
	every_second_counts
}
