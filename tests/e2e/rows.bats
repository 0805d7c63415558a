#!/usr/bin/env bats
# One row per source routine, whatever the compiler made of it. The truth is in the sources: see
# tests/programs/rows/rows.h.
load common

ROWS=$PROGRAMS/rows
ITERATIONS=30000000
DIRECTIVES=(-fopenmp -fopenacc -foffload=disable)
export OMP_WAIT_POLICY=passive

# build EXTENSION FLAG...: links other.EXTENSION and main.EXTENSION into ./app.
build() {
	local extension=$1 directives=("${DIRECTIVES[@]}")
	shift
	[[ ${COMPILER:-} != clang* ]] || directives=(-fopenmp)
	compile app "rows/other.$extension" "$ROWS/main.$extension" "${directives[@]}" "$@"
}

# declared EXTENSION: "scope|name|file|line" for every marked routine.
declared() {
	local files=("main.$1" "other.$1")
	[[ $1 == f90 ]] || files+=(rows.h)
	[[ $1 != cpp ]] || files+=(shapes.h)
	(cd "$ROWS" && grep -nE '(!|//|/\*) row ' "${files[@]}") |
		sed -E 's,^([^:]+):([0-9]+):.* row ([^ ]+).*,\3|\1|\2,' | sort
}

# found FILE...: the same for the user routines that any byte of their code belongs to.
found() {
	local file
	for file; do list-routines "$file"; done | sed -n '/|side_door|/d; s/^user|//p' | sort
}

# A routine that only forwards a call may leave no code behind.
FORWARDERS='\|(other_work|other_header|other_grid|cloned|overloaded|host|separate)\|'

# all_code_is_declared EXTENSION: no row is missing, split, misnamed or invented.
all_code_is_declared() {
	[[ -z $(comm -13 <(declared "$1") <(found app) | tee /dev/stderr) ]]
	[[ -z $(comm -23 <(declared "$1") <(found app) | grep -vE "$FORWARDERS" | tee /dev/stderr) ]]
}

profile() {
	accrecord -q -f -o trace ./app "$ITERATIONS" >truth
	accreport flat --format json trace >flat.json
}

# Each routine's row has the CPU time that the program measured for it.
times_are_true() {
	local scope name file seconds measured
	profile
	[[ -s truth ]]
	while IFS='|' read -r scope name file seconds; do
		measured=$(jq --arg scope "$scope" --arg name "$name" --arg file "/$file" '[.routines[] |
			select(.scope == $scope and .name == $name and (.file | endswith($file))) |
			.cpu_s] | max' flat.json)
		echo "$scope::$name in $file"
		near "$measured" "$seconds" 25 0.015
	done <truth
}

@test "every byte of code belongs to a declared routine, at each level and with LTO" {
	for extension in f90 c cpp; do
		for flags in -O0 -O1 -O2 -O3 '-O2 -flto'; do
			echo "$extension $flags"
			# shellcheck disable=SC2086 # several flags
			build $extension $flags
			all_code_is_declared $extension
		done
	done
}

@test "the same holds for clang, whose outlined bodies do not name their owner" {
	need clang clang++
	for flags in -O0 -O2; do
		COMPILER=clang build c $flags
		all_code_is_declared c
		COMPILER=clang++ build cpp $flags
		all_code_is_declared cpp
	done
}

@test "flang's OpenMP bodies, which have no debug entries, join their routines" {
	COMPILER=$(compgen -c flang | sort -V | tail -n 1)
	[[ $COMPILER ]] || skip "flang is not installed"
	"$COMPILER" -O2 -g -fopenmp -fPIC -c "$ROWS/other.f90"
	gcc -shared other.o -o libother.so
	diff <(declared f90 | grep other.f90 | cut -d'|' -f2- | sort) \
		<(found libother.so | cut -d'|' -f2- | sort)
}

@test "with minimal debug information no routine is split" {
	build f90 -g0 -g1
	diff <(declared f90 | cut -d'|' -f2- | sort) <(found app | cut -d'|' -f2- | sort)
	need clang++
	COMPILER=clang++ build cpp -gline-tables-only
	found app | cut -d'|' -f1,2 | sort >names
	[[ -s names && -z $(comm -13 <(declared cpp | cut -d'|' -f1,2 | sort) names) ]]
}

@test "DWARF 4, split and compressed debug information give the same rows" {
	for flags in -gdwarf-4 -gsplit-dwarf -gz; do
		for extension in f90 c; do
			echo "$extension $flags"
			build $extension $flags
			all_code_is_declared $extension
		done
	done
}

@test "a separate debug file is found by its link, unless it is another build's" {
	build c
	objcopy --only-keep-debug app app.debug
	objcopy --strip-all --add-gnu-debuglink=app.debug app
	times_are_true
	compile app.debug rows/tail.c
	profile
	holds 'all(.routines[]; .name != "work" and .name != "leaf")'
}

@test "Fortran rows have the time that the program measured" {
	for flags in '-O0 -no-pie' -O2 '-O3 -flto'; do
		# shellcheck disable=SC2086 # several flags
		build f90 $flags
		times_are_true
	done
	[[ $(routine climate file) == "$ROWS/main.f90" ]]
	holds 'all(.routines[]; .name != "main") and .run.warnings == []'
}

@test "C and C++ rows have the time that the program measured" {
	build c -O3 -no-pie
	times_are_true
	build cpp -O2 -flto
	times_are_true
	holds 'all(.routines[]; .scope | startswith("std") | not)'
}

@test "routines in the user's shared library are rows like any other" {
	for extension in f90 cpp; do
		compile libother.so "rows/other.$extension" "${DIRECTIVES[@]}" -shared -fPIC
		compile app "rows/main.$extension" "${DIRECTIVES[@]}" -L. -lother "-Wl,-rpath,$PWD"
		times_are_true
	done
}

@test "a source given by a relative path is reported by its full one" {
	mkdir objects
	cp -r "$ROWS" rows
	(cd objects && gcc -O2 -g ../rows/main.c ../rows/./other.c -o ../app)
	profile
	[[ $(routine in_header file) == "$(realpath rows/rows.h)" ]]
}

@test "without -g, bodies and clones still join their routines, and there is one hint" {
	for extension in f90 c cpp; do
		build $extension -g0 -O2 -fno-inline
		# Symbols tell neither a host's name nor a program's, nor which header code came from.
		diff <(declared $extension | cut -d'|' -f1,2 | sed -E '/\|in_header/d
			s/.*\|inner/|inner/; s/.*\|lap/|lap/; s/\|climate/|main/' | sort) \
			<(found app | cut -d'|' -f1,2 | sed '/|in_header/d' | sort)
	done
	profile
	holds '.run.warnings | length == 1 and (.[0] | contains("-g"))'
	near "$(routine relax cpu_s)" "$(awk -F'|' '$2 == "relax" { print $4 }' truth)" 25 0.015
}

@test "without -g, clang's bodies join the routine that starts them" {
	need clang
	for flags in -fPIE '-fno-pie -no-pie'; do
		# shellcheck disable=SC2086 # several flags
		COMPILER=clang build c -g0 -O1 -fno-inline $flags
		diff <(declared c | cut -d'|' -f2 | sort -u) <(found app | cut -d'|' -f2 | sort -u)
	done
}

@test "stripped code is one row for its module" {
	build c -s
	profile
	near "$(routine '[app]' cpu_s)" "$(awk -F'|' '{ sum += $4 } END { print sum }' truth)" 10 0.02
	holds '.run.warnings | any(contains("stripped"))'
}

@test "a program that is rebuilt or deleted while it runs is one row, with the reason" {
	compile other rows/tail.c -O1
	compile app rows/tail.c
	accrecord -q -o rebuilt sh -c "./app $ITERATIONS; mv other app"
	accreport flat --format json rebuilt >flat.json
	holds '(.run.warnings | any(contains("rebuilt"))) and any(.routines[]; .name == "[app]")'
	accrecord -q -o deleted sh -c "./app $ITERATIONS; rm app"
	accreport flat --format json deleted >flat.json
	holds '(.run.warnings | any(contains("cannot be read"))) and any(.routines[]; .name == "[app]")'
}

@test "without a build id a rebuilt program is noticed too, and a copied or stripped one is kept" {
	compile other rows/tail.c -O1 -Wl,--build-id=none
	compile app rows/tail.c -Wl,--build-id=none
	accrecord -q -o kept sh -c "./app $ITERATIONS; strip -g -o copy app; mv copy app"
	accreport flat --format json kept >flat.json
	holds '(.run.warnings | any(contains("rebuilt")) | not) and any(.routines[]; .name == "leaf")'
	accrecord -q -o rebuilt sh -c "./app $ITERATIONS; mv other app"
	accreport flat --format json rebuilt >flat.json
	holds '(.run.warnings | any(contains("rebuilt"))) and any(.routines[]; .name == "[app]")'
}

@test "routines that left by a tail call keep their inclusive time" {
	need clang
	for compiler in gcc clang; do
		COMPILER=$compiler compile app rows/tail.c
		profile
		near "$(routine first inclusive_s)" "$(routine leaf wall_s)" 2
		near "$(routine second inclusive_s)" "$(routine leaf wall_s)" 2
	done
}

@test "a routine that jumps into clang's OpenMP runtime stays in the call path" {
	need clang
	COMPILER=clang compile app rows/fork.c -fopenmp
	objdump -d app | grep -E '\s(jmp|b)\s.*__kmpc_fork_call' || skip "this clang makes no tail call"
	profile
	by_timing holds '.routines[] | select(.name == "team") | .omp_wait_s > 0'
	holds '.routines[] | select(.name == "main") | .omp_wait_s == 0'
}

@test "nvcc's launch stubs and its static runtime are not the user's routines" {
	need nvcc
	for flags in -g -O2 '-g -O2'; do
		# shellcheck disable=SC2086 # several flags
		nvcc $flags -o app "$ROWS/launch.cu"
		diff <(printf 'advance\nmain\n') <(found app | cut -d'|' -f2)
	done
}

@test "a static Fortran runtime is not the user's either" {
	build f90 -g0 -O0 -static-libgfortran
	list-routines app >routines
	grep -q '^system||data_transfer_init|' routines
	grep -q '^user|air|step|' routines
	grep -q '^user||lap|' routines
}

@test "an interpreter without symbols still gets rows" {
	need python3
	accrecord -q -o trace python3 -c 'sum(i * i for i in range(3000000))'
	accreport flat --format json trace >flat.json
	by_timing holds '([.routines[] | select(.name | test("^\\[(start-up|unattributed)") | not) |
		.wall_s] | add) > 0.5 * .run.thread_s'
}
