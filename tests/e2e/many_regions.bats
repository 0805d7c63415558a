#!/usr/bin/env bats
# So many GPU regions that sorters use their scratch files, and the archive's entries are abbreviated.
# shellcheck disable=SC2154 # bats sets $stderr
load common
load gpu

REGIONS=9000

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	stand_in_gpu
	built_once gpu_compile region_loop.f90
	TMPDIR=$PWD/missing gpu_profile --no-gpu-samples ./app $REGIONS
}

@test "every launch and copy is counted, with no room in TMPDIR" {
	holds '.run | .complete and .warnings == []'
	holds ".routines[] | select(.name == \"tiny\") | [.regions, .kernels, .bytes_to_device / 800,
		.bytes_to_host / 800] | all(. == $REGIONS)"
	[[ $(cd trace && echo *) == "traces traces.def traces.otf2" ]]
}

@test "--form keep gives other tools every attribute of an abbreviated archive" {
	otf2-print --silent -Werror trace/traces.otf2
	otf2-print trace/traces.otf2 >abbreviated.txt
	(($(grep -c '"correlation"' abbreviated.txt) < 4 * REGIONS))
	(($(grep -c '^RMA_PUT .* Bytes: 800,' abbreviated.txt) == REGIONS))
	accconvert --to otf2 --form keep trace -o in-full
	# Each correlation is on one call and on one piece of work.
	otf2-print in-full/traces.otf2 | grep -o '"correlation" <0>; UINT64; [0-9]*' | sort | uniq -c >ids.txt
	(($(grep -c '^ *2 ' ids.txt) == 4 * REGIONS && $(wc -l <ids.txt) == 4 * REGIONS))
}

@test "nvprof's traces name each launch after its kernel, in the order of time" {
	accconvert --to nvprof --print-api-trace --print-gpu-trace -u ns trace -o out.txt
	grep -oP ' cuLaunchKernel \(\K.*(?=\)$)' out.txt >launches.txt
	grep -oP '\S+_omp_fn\S+ \[\d+\]$' out.txt | diff - launches.txt
	(($(uniq launches.txt | wc -l) == REGIONS))
	awk '$3 ~ /^cu/ { print $1 }' out.txt | sort -c -n
}

@test "pgi-notify puts each launch and copy inside its region" {
	accconvert --to pgi-notify --notify 11 trace -o out.txt
	cut -d' ' -f1 out.txt | paste - - - - - | uniq -c | xargs >order.txt
	[[ $(<order.txt) == "$REGIONS Enter upload launch download Leave" ]]
}

@test "PGI's formats fail, and write nothing, if there is no room for scratch files" {
	for format in nvprof pgi-time pgi-notify; do
		TMPDIR=$PWD/missing run -1 --separate-stderr accconvert --to $format trace -o out
		[[ $stderr == "accconvert: cannot use a scratch file in $PWD/missing"* && ! -e out ]]
	done
}
