#!/usr/bin/env bats
# An agent that cannot load never stops the program, and the trace does not pass for complete.
# shellcheck disable=SC2016 # scripts for sh -c
load common
load mpi

LIBRARIES=prefix/lib/accprof
AGENT=$LIBRARIES/libaccprof-agent.so

setup_file() {
	compile "$BATS_FILE_TMPDIR/family" family.c
}

# Each test has an installation of its own to damage.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR/family" .
	mkdir prefix
	cp -r "$BUILD"/{bin,lib} prefix
	PATH=$PWD/prefix/bin:$PATH
}

# runs_unrecorded CAUSE: the program has its output and status, and one line gives the cause.
runs_unrecorded() {
	run -3 accrecord -o trace sh -c 'echo hello; exit 3'
	[[ ${#lines[@]} == 2 && ${lines[0]} == hello && ! -e trace ]]
	[[ ${lines[1]} == *"sh ran, but could not be recorded: "*"$1"* ]]
}

# is_incomplete PATTERN: with a warning that matches.
is_incomplete() {
	accreport flat --format json trace >flat.json
	holds ".run | (.complete | not) and any(.warnings[]; test(\"$1\"))"
}

@test "without any one of the libraries, the program runs unrecorded" {
	for library in "$LIBRARIES"/*.so; do
		mv "$library" aside
		runs_unrecorded "${library##*/}: cannot open shared object file"
		mv aside "$library"
	done
}

@test "with an agent that is cut short, is no library or is for another processor, likewise" {
	truncate -s 8192 $AGENT
	runs_unrecorded "the loader crashed"
	seq 1000 >$AGENT
	runs_unrecorded "invalid ELF header"
	cp "$BUILD/lib/accprof/libaccprof-agent.so" $AGENT
	printf '\25' | dd of=$AGENT bs=1 seek=18 conv=notrunc status=none # EM_PPC64
	runs_unrecorded "made for this kind of machine"
}

@test "with an agent that needs a newer glibc, likewise" {
	LC_ALL=C sed -i 's/GLIBC_2\./GLIBC_9./g' $AGENT
	runs_unrecorded "version \`GLIBC_9."
}

@test "with a blank in its path and no folder for a link, likewise" {
	mv prefix "pre fix"
	PATH="$PWD/pre fix/bin:$PATH" TMPDIR=$PWD/absent runs_unrecorded "set TMPDIR"
}

@test "an earlier trace outlives an unrecorded run" {
	accrecord -q -o trace ./family
	rm $AGENT
	accrecord -q -f -o trace ./family follow
	accreport flat --format json trace >flat.json
	routine lead wall_s
}

@test "the agent and the tool library need no more than glibc 2.17" {
	newest=$(objdump -T "$LIBRARIES"/*.so | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -n 1)
	printf '%s\n' "$newest" GLIBC_2.17 | sort -VC
	readelf -d $AGENT >needed
	grep -q libpthread.so.0 needed
	grep -q libdl.so.2 needed
}

@test "a child that finds no agent runs, and is named" {
	run -3 accrecord -q -o trace sh -c "./family; rm $AGENT; ./family fail"
	is_incomplete "/family ran, but was not recorded: .*lib/accprof"
}

@test "a child that finds no library at all runs, and is named" {
	run -3 accrecord -q -o trace sh -c "./family; rm -r $LIBRARIES; ./family fail; exit \$?"
	is_incomplete "/family ran, but was not recorded: .*lib/accprof"
}

@test "a program that uses musl runs, as the command or as a child" {
	need musl-gcc
	COMPILER=musl-gcc compile musl family.c
	run -3 accrecord -o trace ./musl fail
	[[ $output == *"could not be recorded: it uses the C library musl"* && ! -e trace ]]
	run -3 accrecord -q -o trace sh -c './family; env -i ./musl fail'
	is_incomplete "/musl ran, but was not recorded: it uses the C library musl"
}

@test "a program that an unrecorded daemon starts, as on another node, reports its own absence" {
	mkfifo job finished
	(
		sh job
		echo >finished
	) 3>&- &
	accrecord -q -o trace sh -c "./family; rm $AGENT
		{ export -p; echo 'exec ./family follow'; } >job; read -r line <finished"
	is_incomplete "/family ran, but was not recorded"
}

@test "a job with a rank that cannot load the agent runs, and that rank is missing" {
	mpi_compile mpich ring ring.c
	rm $AGENT
	run -0 mpi_run mpich 1 "$BUILD/bin/accrecord" -o trace ./ring : -np 1 accrecord -o trace ./ring
	[[ $output == *"could not be recorded: the recorder does not load"* ]]
	is_incomplete "[Rr]ank 1"
	run -0 mpi_run mpich 2 accrecord -o none ./ring
	run -1 accreport flat none
}

@test "a child without the environment gets all of our libraries back" {
	accrecord -q -o trace env -i /usr/bin/env >variables
	grep -x "LD_PRELOAD=$PWD/$LIBRARIES/libaccprof-preload.so" variables
	grep -x "ACC_PROFLIB=$PWD/$LIBRARIES/libaccprof-tool.so" variables
}
