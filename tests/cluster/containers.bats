#!/usr/bin/env bats
# Hosts that have one boot id, as containers on one machine do.
export SAME_BOOT_ID=1
load cluster

@test "hosts with one boot id and different clocks are aligned" {
	on head srun -N2 -n4 accrecord -q -o inside "$RING"
	on head accrecord -q -o outside srun -N2 -n4 "$RING"
	for trace in inside outside; do
		is_whole_ring $trace 4
		arrive_in_order $trace
	done
}
