#!/usr/bin/env bats
# Debug information is read, or the report says why not. Only the user's code is told to add -g.
load common
load mpi

profile() {
	accrecord -q -f -o trace ./app
	accreport flat --format json trace >flat.json
}

# build HELPER_FLAGS [FLAG...]: ./app, from the two halves of halves.c.
build() {
	local helper_flags=$1
	shift
	compile helper.o rows/halves.c -c -DHELPER "$helper_flags"
	compile app rows/halves.c helper.o "$@"
}

# only_warning TEXT: there is one, which has the text and does not ask for -g.
only_warning() {
	holds ".run.warnings | length == 1 and (.[0] | contains(\"$1\") and (contains(\"-g\") | not))"
}

is_read() {
	profile
	holds '.run.warnings == [] and (.routines[0] | .name == "spin" and .line != null)'
}

@test "sections that are compressed with zstd are read, in a separate file too" {
	build -g -Wl,--compress-debug-sections=zstd || skip "this linker has no zstd"
	is_read
	objcopy --only-keep-debug --compress-debug-sections=zstd app app.debug
	objcopy --strip-all --add-gnu-debuglink=app.debug app
	is_read
	rm app.debug
	profile
	only_warning "app.debug, which is missing"
}

@test "a dwz file is read, and named if it is missing" {
	need dwz
	build -g
	cp app other
	dwz -m common.debug -M common.debug app other
	is_read
	rm common.debug
	profile
	only_warning "dwz file common.debug"
}

@test "the form of dwz --dwarf-5 is read, or said to be beyond this libdw" {
	need dwz
	build -g
	cp app other
	dwz --dwarf-5 -m common.debug -M common.debug app other
	is_read || only_warning "dwz --dwarf-5"
}

@test "a missing .dwo file is named" {
	build -gsplit-dwarf
	is_read
	rm helper.dwo
	profile
	only_warning "helper.dwo is missing"
}

@test "code without -g is told once, with its share of the ranks that are reported" {
	need_mpi openmpi
	build -g0
	mpi_profile openmpi 2 ./app
	near "$(routine helper_loop cpu_s)" 0.24 15
	for ranks in 0-1 0 1; do
		accreport flat --format json --ranks $ranks trace >flat.json
		told=$(jq -r '.run.warnings[] | select(contains("add -g")) | split("%")[0]' flat.json)
		within "$told" "$(jq "100 * $(routine helper_loop wall_s) / .run.thread_s" flat.json)" 0 1
	done
}

@test "a packaged static library is not the user's code" {
	compile helper.o rows/halves.c -c -DHELPER
	strip --strip-debug helper.o
	ar rcs libhelper.a helper.o
	compile app rows/halves.c libhelper.a
	profile
	holds '.run.warnings == [] and any(.routines[]; .name == "helper_loop")'
}
