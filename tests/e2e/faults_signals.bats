#!/usr/bin/env bats
# Every signal stays the program's, and a sample calls nothing of the program's.

load common
load truth

setup_file() {
	compile "$BATS_FILE_TMPDIR/signals" faults/signals.c
	export PATH=$BATS_FILE_TMPDIR:$PATH
}

# survives CASE [COMMAND...]: it runs as it does alone, under COMMAND, and its work is measured.
survives() {
	unharmed --rate 1000 -- "${@:2}" signals "$1"
	near "$(routine work cpu_s)" "$(own_cpu work)" 5 0.01
	holds .run.complete
}

@test "sigtimedwait and signalfd get every signal, and no sample" {
	survives waited_for
	grep -x '23: 23 23' truth.txt
}

@test "a thread that blocks every signal is sampled" {
	survives blocked_in_worker
}

@test "a SIGURG without a handler ends no sleep" {
	survives ignored_by_default
}

# bats test_tags=arm
@test "a handler that asks for an alternate stack and has none gets the thread's" {
	survives large_handler
	near "$(routine main inclusive_s)" "$(routine work wall_s)" 5 0.01
}

# bats test_tags=arm
@test "a runtime with stacks of its own, such as Go's, finds its handler where the kernel says" {
	survives in_coroutine
}

# bats test_tags=arm
@test "system calls by number reset all signals, and end the last thread" {
	survives reset_by_number
	survives exits_by_number
}

# bats test_tags=arm
@test "setgid still reaches every thread" {
	survives changes_ids
}

@test "a full queue of signals costs samples, and not the program's life" {
	(ulimit -i 0 && accrecord -q --rate 2000 -o run.accprof signals ignored_by_default)
	accreport flat --format json run.accprof >flat.json
	holds '.run | .complete and any(.warnings[]; contains("ulimit -i"))'
}

@test "on an old kernel samples are put off around sleeps, and none is lost" {
	setarch --uname-2.6 true || skip "setarch cannot pretend an old kernel here"
	survives brief_sleeps setarch --uname-2.6
}

@test "of two threads that exit, the same one ends the process" {
	survives two_exits
	by_timing holds ".run.elapsed_s < $(own_wall work) + 0.09"
}

@test "a sample calls no function that a library has hooked" {
	compile hooks faults/memory_hooks.c -rdynamic
	unharmed --rate 10000 -- ./hooks
	grep -x 'deadlocks: 0' truth.txt
}

@test "the build fails if a signal handler reaches the C library" {
	cp -r "$ROOT"/{Makefile,make,formats,packaging,record,scripts} .
	sed -i 's/system_call(SYS_munmap, memory, size)/munmap(memory, size)/' record/agent/memory.c
	MAKEFLAGS='' run ! make -j2 BUILD=build CFLAGS=-O1 SANITIZE='' build/lib/accprof/libaccprof-agent.so
	[[ $output == *"undefined reference to \`munmap'"* ]]
}

@test "a library may make its own execve or unshare out of syscall" {
	compile libown.so faults/by_number.c -DLIBRARY -shared -fPIC
	compile app faults/by_number.c ./libown.so
	unharmed -- ./app
	grep -x replaced truth.txt
}
