#!/usr/bin/env bats
# A binary that was found by a relative path keeps its routines when the program changes directory.
load common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir lib other run
	compile lib/libwork.so wanderer.c -DWORK=work -shared -fPIC
	compile other/libwork.so wanderer.c -DWORK=rest -shared -fPIC
	compile app wanderer.c -D_GNU_SOURCE -ldl
}

# has_rows 'ROUTINE...' COMMAND...
has_rows() {
	local name
	accrecord -q -f -o trace "${@:2}"
	accreport flat --format json trace >flat.json
	for name in $1; do
		holds "any(.routines[]; .name == \"$name\" and .line > 0 and .wall_s > 0.1)"
	done
	holds '.run.warnings == []'
}

@test "a library on a relative search path" {
	compile linked wanderer.c -D_GNU_SOURCE -ldl -Wl,--no-as-needed -Llib -lwork
	compile with_rpath wanderer.c -D_GNU_SOURCE -ldl -Wl,--no-as-needed,-rpath,lib -Llib -lwork
	LD_LIBRARY_PATH=lib has_rows work ./linked cd run call work
	LD_LIBRARY_PATH=lib WANDER_TO=run has_rows work ./linked call work
	has_rows work ./with_rpath cd other fork call work
	cp lib/libwork.so .
	LD_LIBRARY_PATH=: has_rows work ./linked cd other call work
}

@test "a library opened by a relative name" {
	has_rows work ./app open ./lib/libwork.so cd run call work
	has_rows work ./app open ./lib/libwork.so cd run leave call work
	has_rows 'work rest' ./app cd lib open ./libwork.so call work close cd ../other open ./libwork.so call rest
}
