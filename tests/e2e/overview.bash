# Judging the overview: `load overview`, after `load common`.

# overview [OPTION...] TRACE: leaves overview.json. The path is as long as the run.
overview() {
	accreport overview --format json "$@" >overview.json
	holds '([.critical_path[].critical_s] | add) - .run.elapsed_s | fabs < 1e-6' overview.json
	holds '.phases[-1].elapsed_s - .run.elapsed_s | fabs < 1e-6' overview.json
}

# critical ROUTINE [KEY]: its seconds on the critical path.
critical() {
	jq --arg name "$1" "[.critical_path[] | select(.name == \$name).${2:-critical_s}] | add // 0" \
		overview.json
}

# phase NAME [KEY]
phase() {
	jq --arg name "$1" ".phases[] | select(.phase == \$name).${2:-elapsed_s}" overview.json
}

efficiency() {
	jq ".efficiency.$1" overview.json
}

# path_is_as_timed ROUTINE...: within 5% of what truth.txt says, and a sample at either end.
path_is_as_timed() {
	local name
	for name; do
		near "$(critical "$name")" "$(own_wall "$name")" 5 0.008
	done
}
