#!/usr/bin/env bats
# accrecord's command line: names, statuses, signals and messages.
# shellcheck disable=SC2016,SC2154 # scripts for sh -c; run sets stderr and stderr_lines

load common

@test "the three commands work as typed, on the newest trace" {
	compile scale ../../docs/examples/scale.f90 -fopenacc -foffload=disable
	run -0 --separate-stderr accrecord ./scale 2000000
	[[ $output == *"a = 1.174275  b = 2.369176"* ]]
	[[ $stderr == *"next: accreport flat scale.accprof" ]]
	otf2-print --silent -Werror scale.accprof/traces.otf2
	accreport flat --format json >flat.json
	[ "$(routine sub scope)" = scaling ]
	[ "$(routine sub regions)" = 100 ]
	by_timing holds '.routines[] | select(.name == "sub") | .cpu_s > 0 and .region_s > 0'
	run -0 accreport flat
	[ "$(grep -c '\bsub\b' <<<"$output")" -ge 1 ]
	accconvert --to chrome
	holds '.traceEvents | any(.name | test("sub"))' scale.json
}

@test "stdin, stdout and the status are the program's" {
	run -7 --separate-stderr accrecord -q sh -c 'cat; exit 7' <<<hello
	[ "$output" = hello ]
	[ -z "$stderr" ]
}

@test "a program's fatal signal is accrecord's too" {
	need python3
	run -0 python3 -c 'import subprocess as s
print(s.run(["accrecord", "-q", "sh", "-c", "kill -TERM $$"]).returncode)'
	[ "$output" = -15 ]
}

@test "a signal that the program sends to its group reaches it once" {
	compile counter sampling/signal_counter.c
	run -0 setsid -w accrecord -q ./counter group
	[ "$output" = 1 ]
}

@test "default names are numbered, and a named trace is replaced only with -f" {
	accrecord -q true
	accrecord -q true
	[[ -f true.accprof/traces.otf2 && -f true.2.accprof/traces.otf2 ]]
	touch true.accprof/notes
	run -125 accrecord -o true.accprof touch ran
	[[ $output == *"-f"* && ! -e ran ]]
	run -127 accrecord -f -o true.accprof ./missing
	[ -f true.accprof/traces.otf2 ]
	accrecord -q -f -o true.accprof touch ran
	[[ -e ran && -e true.accprof/notes ]]
}

@test "-f also removes the spools that the old run kept" {
	accrecord -q --keep-spool -o trace true
	[ -d trace/spool.kept ]
	accrecord -q -f -o trace true
	[ ! -e trace/spool.kept ]
}

@test "-f leaves alone a directory that is no trace" {
	mkdir -p results/traces
	run -125 accrecord -f -o results true
	[[ $output == *"is no trace"* && -d results/traces ]]
}

@test "a missing or unrunnable program gets one line and env's status" {
	run -127 accrecord ./missing
	[[ ${#lines[@]} == 1 && $output == *"./missing: no such file"* ]]
	touch plain
	run -126 accrecord ./plain
	[[ ${#lines[@]} == 1 && $output == *chmod* ]]
	printf '#!/no/such/shell\n' >my_job
	chmod +x my_job
	run -127 accrecord ./my_job
	[[ $output == *interpreter* ]]
	run -127 accrecord my_job
	[[ $output == *"type ./my_job"* ]]
	run -2 ls -d ./*.accprof
}

@test "an unwritable output or a wrong option gets one line and 125" {
	run -125 accrecord -o /proc/trace touch ran
	[[ ${#lines[@]} == 1 && $output == *"cannot write the trace /proc/trace"* && ! -e ran ]]
	run -125 accrecord --dealy 1 true
	[[ $output == *"did you mean --delay"* ]]
	run -125 accrecord --rate 0 true
	run -125 accrecord
}

@test "a static program runs, with the reason why it is not recorded" {
	compile threads sampling/signal_counter.c -static
	run -0 --separate-stderr accrecord ./threads self
	[[ $output == 1 && $stderr == *"statically linked"* && ! -e threads.accprof ]]
}

@test "a setuid program runs, with the reason why it is not recorded" {
	((EUID == 0)) || skip "only root can make a program setuid to another user"
	cp /usr/bin/id setuid
	chown nobody setuid
	chmod u+s setuid
	[ "$(./setuid -un)" = nobody ] || skip "this file system ignores setuid"
	run -0 --separate-stderr accrecord ./setuid -un
	[[ $output == nobody && $stderr == *setuid,* ]]
}

@test "an installation under a path with blanks records" {
	mkdir "my tools"
	cp -r "$BUILD/bin" "$BUILD/lib" "my tools"
	"my tools/bin/accrecord" -q -o "my trace" sleep 0.1
	accreport flat --format json "my trace" >flat.json
	holds '.run.thread_s >= 0.1'
}
