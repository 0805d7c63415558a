#!/usr/bin/env bats
# Programs that do what upsets samplers run as they would alone, and are still measured.

load common
load truth

setup_file() {
	compile "$BATS_FILE_TMPDIR/habits" faults/habits.c
	export PATH=$BATS_FILE_TMPDIR:$PATH
}

# survives HABIT...
survives() {
	local habit
	for habit; do
		echo "$habit"
		unharmed --rate 10000 -- habits "$habit"
		near "$(routine work cpu_s)" "$(own_cpu work)" 5 0.01
	done
}

@test "the program's own handlers, masks and timers" {
	survives own_handler masks own_timer errno
}

# bats test_tags=arm
@test "a stack is followed through the program's signal handler" {
	survives in_handler
	near "$(routine in_handler inclusive_s)" "$(routine work wall_s)" 5
}

@test "descriptors closed and reused behind the recorder's back" {
	survives descriptors
	holds .run.complete
}

# bats test_tags=arm
@test "small stacks, cancellation and coroutines" {
	survives small_stack cancel coroutine
}

@test "deep recursion" {
	survives deep
}

both_worked() {
	near "$(routine in_parent cpu_s)" "$(own_cpu in_parent)" 5 0.01
	near "$(routine in_child cpu_s)" "$(own_cpu in_child)" 5 0.01
	holds '.run.complete and .run.program == "family"'
}

@test "children are followed through fork, vfork, exec, posix_spawn and system" {
	compile family faults/family.c
	for how in fork vfork exec spawn system; do
		echo "$how"
		unharmed -- ./family "$how"
		both_worked
	done
}

# bats test_tags=arm
@test "a child made by a raw system call gets a spool of its own" {
	compile family faults/family.c
	unharmed -- ./family clone
	both_worked
	holds '.run.complete'
}

@test "wrapper scripts and env -i do not hide the program or dilute it" {
	compile family faults/family.c
	cat >wrapper <<-'EOF'
		#!/bin/bash
		export LD_PRELOAD=libm.so.6
		here=$(pwd | cat)
		env -i "$here/$1" "$2"
		echo "ended with $?"
	EOF
	chmod +x wrapper
	unharmed -- ./wrapper family child
	near "$(routine in_child cpu_s)" "$(own_cpu in_child)" 5 0.01
	holds '.run.program == "family" and .run.threads == 1'
}

@test "storms of dlopen, dlclose, malloc, exceptions and new threads, at the top rate" {
	compile storm faults/storm.cpp
	compile one.so faults/plugin.cpp -shared -fPIC
	compile two.so faults/plugin.cpp -shared -fPIC -O0
	unharmed --rate 10000 -- ./storm 300
	holds '.run.complete and .run.threads == 901'
	every_second_counts
	for _ in 1 2 3; do
		ACCPROF_OWN_MODULES=1 unharmed --rate 10000 -- ./storm 300
	done
	local expected
	expected=$(./storm 5)
	for _ in $(seq "${STORM_RUNS:-300}"); do
		[ "$(timeout 60 accrecord -q -f -o run.accprof --rate 10000 ./storm 5)" = "$expected" ]
	done
}

@test "a std::thread that ends before any sample finds it is still the program's" {
	compile storm faults/storm.cpp
	compile one.so faults/plugin.cpp -shared -fPIC
	cp one.so two.so
	unharmed -- ./storm 50
	holds '.run.threads == 151'
	every_second_counts
}

@test "programs built with sanitizers" {
	for sanitizer in address undefined thread; do
		echo "$sanitizer"
		compile threads sampling/threads.c -fsanitize=$sanitizer
		./threads >/dev/null || skip "-fsanitize=$sanitizer does not work here"
		unharmed -- ./threads
		near "$(routine worker wall_s)" "$(own_wall worker)" 10
	done
}

@test "an ordinary user, with perf events forbidden" {
	compile blocking sampling/blocking.c
	compile no_perf faults/refuse.c
	local as_user=() home
	((EUID)) || as_user=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
	home=$(mktemp -d)
	cp -r "$BUILD/bin" "$BUILD/lib" blocking no_perf "$home"
	chmod -R a+rwX "$home"
	(cd "$home" && "${as_user[@]}" ./no_perf bin/accrecord -q -r 5000 ./blocking poll 0.3 0.5) >truth.txt
	accreport flat --format json "$home/blocking.accprof" >flat.json
	rm -r "$home"
	slept a 0.5
	near "$(routine b cpu_s)" "$(own_cpu b)" 5 0.01
	holds '.run.warnings | any(test("perf events"))'
}

@test "a child that is forked while another thread is in the loader runs" {
	compile app faults/fork_in_loader.c
	unharmed -- ./app
	grep -x 'the child ended with 0' truth.txt
	holds .run.complete
}
