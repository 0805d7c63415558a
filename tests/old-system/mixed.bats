#!/usr/bin/env bats
# A recording that starts on this machine and reaches older nodes, and the builds that run only briefly.
load systems

# With nothing of glibc that is newer than 2.17.
compile_oldest() {
	compile_old "$@" --sysroot="$OLD/glibc-2.17/$TARGET/sysroot"
}

@test "the old systems refuse a program that was linked on this machine" {
	compile family family.c
	for glibc in 2.17 2.28; do
		run -1 on $glibc ./family
		[[ $output == *"version \`GLIBC_2."*"not found"* ]]
	done
}

# exports LIBRARY: its symbols, each with its version.
exports() {
	readelf --wide --dyn-syms "$1" | awk '$7 != "UND" && sub(/@+GLIBC_/, "@", $NF) { print $NF }' | sort -u
}

@test "each symbol of the stubs is in the real library of that name and version" {
	for glibc in 2.17 2.28; do
		for stub in "$BUILD/glibc-$glibc"/*.so.*; do
			echo "$stub"
			exports "$stub" >promised
			[[ -s promised ]]
			comm -23 promised <(exports "$OLD/root-$glibc/lib64/${stub##*/}") | diff - /dev/null
		done
	done
}

@test "a plain build records a child on an older node" {
	compile_oldest threads sampling/threads.c
	for glibc in 2.17 2.28; do
		profile "$ENTER" "$OLD/root-$glibc" ./threads
		holds '.run.complete'
		near "$(routine worker wall_s)" "$(own_wall worker)" 5
	done
}

@test "a plain build records a job with a rank on an older node" {
	compile_old_mpi ring ring.c
	profile "$OLD/gcc-8/bin/mpirun" -np 1 ./ring : -np 1 "$ENTER" "$OLD/root-2.28" ./ring
	holds '.run | .complete and .ranks == 2'
	[[ $(routine main messages_sent) == 80 ]]
}

@test "what GCC 7 built records and reports" {
	compile_old integral integral.F90 -fopenmp -pg -fno-inline
	on 2.28 "$OLD/build-gcc-7/bin/accrecord" -q -o trace ./integral
	on 2.28 "$OLD/build-gcc-7/bin/accreport" flat --format json trace >flat.json
	[[ $(routine fct calls) == 2000 ]]
}

@test "a program that is linked for an older glibc runs its constructors, and shares environ" {
	cat >start.c <<-'END'
		#include <stdio.h>
		#include <stdlib.h>
		extern char **environ;
		__attribute__((constructor)) static void first(void) { setenv("FIRST", "1", 1); }
		int main(void) { while (*environ) puts(*environ++); }
	END
	gcc -L"$BUILD/glibc-2.28" -Wl,--wrap=__libc_start_main start.c -o start
	for glibc in 2.28 2.39; do
		[[ $(on $glibc ./start | grep -cx FIRST=1) == 1 ]]
	done
}

@test "an installation on a noexec mount lets the program run, and says so" {
	mkdir -p prefix/lib
	cp -r "$BUILD/bin" prefix
	run -3 unshare --map-root-user --mount sh -ec "mount -t tmpfs -o noexec none prefix/lib
		cp -r '$BUILD/lib/accprof' prefix/lib
		prefix/bin/accrecord -o trace sh -c 'echo hello; exit 3'"
	[[ ${lines[0]} == hello && ${lines[1]} == *"could not be recorded"*"mounted noexec"* ]]
	[[ ! -e trace ]]
}
