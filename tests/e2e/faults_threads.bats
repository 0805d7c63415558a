#!/usr/bin/env bats
# The agent's threads, stacks and wrappers stay out of the way of the program's.

load common
load truth

setup_file() {
	compile "$BATS_FILE_TMPDIR/habits" faults/habits.c
	compile "$BATS_FILE_TMPDIR/threads" faults/threads.c
	compile "$BATS_FILE_TMPDIR/plugin_host" faults/plugin_host.c
	export PATH=$BATS_FILE_TMPDIR:$PATH
}

worked() {
	near "$(routine work cpu_s)" "$(own_cpu work)" 5 0.01
	holds .run.complete
}

@test "a thread made by thrd_create is sampled" {
	unharmed -- threads iso
	worked
}

@test "threads cancelled at any instant all end, and the process with them" {
	unharmed --rate 10000 -- threads cancel
	worked
}

# bats test_tags=arm
@test "threadprivate arrays larger than the default stack" {
	compile private faults/threads.c -DPRIVATE_BYTES=20000000
	unharmed -- ./private sleep
	worked
	near "$(routine main blocked_s)" 0.6 10 0.05
}

# bats test_tags=arm
@test "a signal stack too small for a sample is not overrun" {
	unharmed -- habits small_signal_stack
	worked
}

@test "callers are found on a stack that has grown past the limit it started with" {
	(ulimit -Ss 65536) || skip "the hard limit on stacks is too low"
	ulimit -Ss 8192
	unharmed -- habits raised_stack_limit
	worked
	by_timing holds "$(routine large_frame inclusive_s) >= $(routine work inclusive_s) * 0.95"
}

@test "a program may enter a user namespace, and is still watched" {
	unshare -U true || skip "user namespaces are not allowed here"
	unharmed -- habits user_namespace
	worked
	by_timing holds "$(routine doze blocked_s) > 0.15"
}

@test "a program may give up root and keep its capabilities" {
	local drop=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
	"${drop[@]}" true || skip "only root can change its user"
	unharmed -- "${drop[@]}" id
}

@test "the watcher takes none of the program's descriptors, also without close_range" {
	compile old_kernel faults/refuse.c -DREFUSED=436
	unharmed --rate 1000 -- ./old_kernel habits lowest_descriptor
	worked
}

@test "a constructor may wait for a thread that calls wrapped functions" {
	compile eager.so faults/eager_plugin.c -shared -fPIC
	unharmed -- plugin_host ./eager.so
}

@test "a constructor may wait for a thread that forks a team and offloads" {
	need clang
	compile gcc.so faults/eager_target_plugin.c -shared -fPIC -fopenmp -foffload=disable
	COMPILER=clang compile clang.so faults/eager_target_plugin.c -shared -fPIC -fopenmp
	for plugin in gcc clang; do
		unharmed -- plugin_host ./$plugin.so
		grep -x "./$plugin.so: 5" truth.txt
	done
}

@test "a plug-in that has used OpenMP can be unloaded" {
	compile team.so faults/team_plugin.c -shared -fPIC -fopenmp
	unharmed -- plugin_host libgomp.so.1 ./team.so - ./team.so -
}

@test "plug-ins with a copy of libgomp each keep to their own" {
	local rename='s/libgomp\.so\.1/libcopy.so.1/'
	compile one.so faults/team_plugin.c -shared -fPIC -fopenmp
	LC_ALL=C sed "$rename" "$(gcc -print-file-name=libgomp.so.1)" >libcopy.so.1
	LC_ALL=C sed "$rename" one.so >two.so
	LD_LIBRARY_PATH=$PWD unharmed -- plugin_host ./one.so ./two.so ./one.so
	grep -x './two.so: 5050' truth.txt
}

@test "with LLVM's runtime under either compiler, the first thread is not idle after a team" {
	need clang
	compile by_gcc.o faults/after_team.c -fopenmp -c
	clang -fopenmp by_gcc.o -o by_gcc
	COMPILER=clang compile by_clang faults/after_team.c -fopenmp
	for program in by_gcc by_clang; do
		echo $program
		profile ./$program
		near "$(routine serial cpu_s)" "$(own_cpu serial)" 5 0.02
	done
}
