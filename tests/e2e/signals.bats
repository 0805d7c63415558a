#!/usr/bin/env bats
# A signal for accrecord is a signal for the program.

load common

check() {
	need python3
	compile signal_log processes/signal_log.c
	python3 "$PROGRAMS/processes/send_signals.py" "$1" 3>&-
}

@test "every signal arrives once, whether sent to accrecord or to the group" {
	check each_once
}

@test "queued signals keep their values and their order" {
	check queued
}

@test "accrecord stops and goes on with the program, whichever of them is told to" {
	check job_control
}

@test "a SIGCONT that accrecord still holds does not undo a later stop of the whole job" {
	check overtaken
}

@test "a signal for every process with accrecord in its command line reaches the program" {
	need pgrep
	check by_command_line
}

@test "a signal that the program sends to its parent goes to accrecord's parent" {
	run -0 bash -c "trap 'echo ready' USR1; accrecord -q sh -c 'kill -USR1 \$PPID; sleep 0.2' && :"
	[[ $output == ready ]]
	run -0 bash -c "trap 'echo ready' USR1; accrecord -q sh -c 'kill -USR1 \$PPID' && :"
	[[ $output == ready ]]
	run -0 bash -c "trap 'echo ready' USR1; setsid accrecord -q sh -c 'trap : USR1; kill -USR1 0' && :"
	[[ ! $output ]]
}

@test "killing accrecord kills the program, and the trace opens" {
	check killed
	accreport flat --format json >flat.json
	holds '.run | .program == "signal_log" and (.complete | not)'
}
