#!/usr/bin/env bats
# NVHPC's runtimes, through stand-ins that are laid out as its SDK is.
load common
load gpu
load advice

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	stand_in_driver
	local lib=$BATS_FILE_TMPDIR/sdk/compilers/lib
	if [[ ! -d $lib ]]; then
		mkdir -p "$lib"
		compile "$lib/libacchost.so" nvhpc_runtime.c -I"$ROOT" -shared -fPIC \
			-L"$LD_LIBRARY_PATH" -l:libcuda.so.1
		compile "$lib/libnvomp.so" nvhpc_threads.c -I"$ROOT" -shared -fPIC
		compile "$lib/app" nvhpc_program.c -I"$ROOT" -L"$lib" -lacchost -lnvomp \
			-Wl,-rpath,"$lib",-rpath-link,"$LD_LIBRARY_PATH"
	fi
	ln -s "$lib/app" app
}

# steps_in_recording FILE LINE: the events of the first directives at a line, as Nsight Systems saw
# them. Like events in a row stand once.
steps_in_recording() {
	zstd -qdf "$SHARED_DATA/imports/nsight/$1.sqlite.zst" -o real.sqlite
	python3 - "$2" <<-'PYTHON' | uniq
		import sqlite3, sys
		tables = ' union all '.join(
		    f'select start, end, nameId, lineNo from CUPTI_ACTIVITY_KIND_OPENACC_{kind}'
		    for kind in ('DATA', 'LAUNCH', 'OTHER'))
		events = sqlite3.connect('real.sqlite').execute(
		    f'select start, end, value, lineNo from ({tables}) join StringIds on id = nameId'
		    ' order by start, end desc').fetchall()
		first = next(e for e in events if e[3] == int(sys.argv[1]))
		last = next(e for e in events if e[3] == first[3] and e[2].startswith('Exit Data'))
		for start, _, name, _ in events:
		    if first[0] <= start <= last[1]:
		        print(name.split(' :')[0].split()[-1].lower())
	PYTHON
}

@test "the stand-in's events come in the order of real recordings" {
	need_data imports/nsight
	accrecord -q -o trace ./app copying
	otf2-print trace/traces.otf2 | grep -oP 'ENTER .*Context: "acc_\K[a-z_]+' |
		sed '1d; /update/,$d; s/^data_.*/data/; s/^compute$/construct/; s/.*_//' | uniq >ours
	for file in miniweather-noasync-2022.4 miniweather-openacc-2025.6; do
		steps_in_recording $file 939 >theirs
		# That construct has two scalars, and ours an array and its descriptor.
		diff <(awk '$0 ~ /data|wait/ || !seen[$0]++' ours) \
			<(awk '$0 ~ /data|wait/ || !seen[$0]++' theirs)
	done
}

# bats test_tags=arm
@test "a construct is one row with its copies, and an array in chunks is one pageable copy" {
	gpu_profile ./app copying
	accreport regions --format json trace >regions.json
	holds '[.regions[] | [.directive, .count, .async]] | sort ==
		[["compute", 10, 0], ["update", 10, 0], ["update", 10, 10]]' regions.json
	holds 'any(.regions[]; .kernels == 10 and .bytes_to_device == 169743360 and
		.bytes_to_host == 169743360)' regions.json
	near "$(jq '[.regions[].region_s] | add' regions.json)" "$(routine copying region_s)" 0.01
	accreport data --format json trace >data.json
	holds 'any(.variables[]; .variable == "state" and .direction == "to device" and .count == 10)
		and all(.transfers[]; .pageable)' data.json
	holds 'any(.allocations[]; .variable == "state" and .bytes == 16974336)' data.json
	advise trace
	finds repeated-transfer '.text | test("same array [(]state; 17.0 MB")'
}

@test "a bare async that is waited for at once is found" {
	FAKE_KERNEL_NS=5000000 gpu_profile ./app waiting
	accreport regions --format json trace >regions.json
	holds 'any(.regions[]; .directive == "compute" and .async == 10)' regions.json
	advise trace
	finds async-waited-at-once '.routine == "waiting"'
}

@test "with -mp=gpu Region Time is n/a, with the reason" {
	gpu_profile ./app target
	holds 'any(.routines[]; .name == "target" and .region_s == null and .kernels == 10)'
	accreport flat trace 2>&1 | tr -s '\n ' ' ' | grep -e '-mp=gpu'
}

# bats test_tags=arm
@test "without -mp=ompt a worker is idle between parallel regions" {
	gpu_profile ./app threaded
	by_timing holds "$(routine threaded inclusive_s) | . > 0.17 and . < 0.5"
	by_timing holds '.run.thread_s < 1.5 * .run.elapsed_s'
}

@test "CUPTI is found in the SDK, by its libraries or by NVHPC_ROOT" {
	has_offloading
	local cupti=$BATS_FILE_TMPDIR/sdk/cuda/13.0/extras/CUPTI/lib64
	mkdir -p "$cupti" driver
	ln -sf "$LD_LIBRARY_PATH/libcuda.so.1" "$cupti/libcupti.so.13"
	ln -s "$LD_LIBRARY_PATH/libcuda.so.1" driver
	export LD_LIBRARY_PATH=$PWD/driver
	gpu_profile ./app waiting
	(($(routine waiting kernels) == 10))
	built_once gpu_compile acc_calls.c
	CUDA_HOME='' NVHPC_ROOT=$BATS_FILE_TMPDIR/sdk gpu_profile ./app
	(($(routine compute kernels) == 5))
}

@test "a program gets NVHPC's libaccprof.so, and not ours" {
	echo 'int theirs(void) { return 7; }' >theirs.c
	echo 'int theirs(void); int main(void) { return theirs(); }' >user.c
	gcc -shared -fPIC -Wl,-soname,libaccprof.so theirs.c -o libaccprof.so
	gcc user.c -L. -laccprof -Wl,-rpath,"$PWD" -o user
	run -7 accrecord -q ./user
}

@test "MIG instances are devices of their own, hidden devices are none, and a batch is its copies" {
	FAKE_HIDDEN=1 FAKE_SLICE=A FAKE_BATCH=3 gpu_profile ./app copying
	accreport info --format json trace >info.json
	holds '[.devices[] | [.name, .uuid[:6]]] == [["Stand-in GPU", "MIG-41"]]' info.json
	accreport data --format json trace >data.json
	holds 'any(.runtime_copies[]; .count == 30)' data.json
}
