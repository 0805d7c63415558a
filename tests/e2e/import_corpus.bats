#!/usr/bin/env bats
# Real files of other tools, beside the totals that sqlite3 and jq give for them; and mutated ones.
load common
load imports

CORPUS=$SHARED_DATA/imports

# totals_are KERNELS NANOSECONDS COPIES BYTES: of the files in "out".
totals_are() {
	holds "([.routines[].kernels // 0] | add // 0) == $1" out/flat.json
	holds "([.routines[].kernel_s // 0 | . * 1e9 | round] | add // 0) == $2" out/flat.json
	holds "[.transfers[] | select(.direction != \"set\")] |
		(map(.count) | add // 0) == $3 and (map(.bytes) | add // 0) == $4" out/data.json
}

@test "real databases have the kernels, copies and bytes that SQL finds in them" {
	need_data imports
	for file in "$CORPUS"/{nsight,nvprof}/*.zst; do
		echo "$file"
		zstd -qdf "$file" -o plain
		kernels=$(sqlite3 plain 'SELECT count(*), total(end - start) FROM CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL' 2>/dev/null ||
			sqlite3 plain 'SELECT count(*), total(end - start) FROM CUPTI_ACTIVITY_KIND_KERNEL' 2>/dev/null || echo '0|0')
		copies=$(sqlite3 plain 'SELECT count(*), total(bytes) FROM CUPTI_ACTIVITY_KIND_MEMCPY' 2>/dev/null || echo '0|0')
		everything_works "$file"
		totals_are "${kernels%|*}" "${kernels#*|}" "${copies%|*}" "${copies#*|}"
	done
}

@test "PyTorch's real traces have the kernels and copies that jq finds in them" {
	need_data imports
	for file in "$CORPUS"/chrome/kineto-{alexnet,rank0,rank1}.json.zst; do
		read -ra totals < <(zstd -dc "$file" | jq -r '.traceEvents | [
			(map(select(.cat == "kernel").dur * 1000 | round) | length, add),
			(map(select(.cat == "gpu_memcpy").args.bytes) | length, add)] | @tsv')
		everything_works "$file"
		totals_are "${totals[@]}"
	done
	flat_of "$CORPUS"/chrome/kineto-rank?.json.zst
	holds '.run.ranks == 2 and ([.routines[].kernels] | add) == 2258'
}

@test "the real traces of ROCm, TAU and uftrace have their known totals" {
	need_data imports
	while read -r name totals; do
		everything_works "$CORPUS/chrome/$name.json.zst"
		# shellcheck disable=SC2086 # four numbers
		totals_are $totals
	done <<-END
		kineto-mi250 14 110881 2 5120
		rocprof-matmul 1 375040 3 3735808
		tau-opencl 1 347000 3 0
		uftrace 0 0 0 0
	END
}

@test "miniWeather has one row for each routine, with or without async" {
	need_data imports
	for file in "$CORPUS"/nsight/miniweather-*.zst; do
		flat_of "$file"
		holds '([.routines[].regions] | add) == 4160 and ([.routines[].name] | length == (unique | length))'
		holds 'all(.routines[]; .name | test("^miniweather_|_gpu|^main$") | not)'
		holds '.routines[] | select(.name == "set_halo_values_x") |
			.scope == "miniweather" and .regions == 924 and .kernels == 924 and .copy_s > 0 and .wall_s >= .region_s'
		holds '.routines[] | select(.name == "output") | .cpu_s > 0 and .region_s > 0 and .bytes_to_host > 0'
	done
}

@test "a real ring's messages, and a real CPU profile's times, are those of the programs" {
	need_data imports
	accreport mpi --format json "$CORPUS"/nsight/ring-rank?.sqlite.zst >mpi.json
	holds '[.pairs[].bytes] == [24400, 24000] and .unmatched_sends == 0' mpi.json
	flat_of "$CORPUS/nvprof/cpu-only.prof.zst"
	within "$(routine heavy inclusive_s)" 0.33998 0 0.000005
	within "$(routine light inclusive_s)" 0.11999 0 0.000005
}

@test "mutated databases and JSON give a report or one line, and never a crash or a hang" {
	database nsight openacc <"$IMPORTS/openacc.rows"
	database nsight rank0 <"$IMPORTS/rank0.rows"
	database nsight rank1 <"$IMPORTS/rank1.rows"
	database nvprof pgprof <"$IMPORTS/pgprof.rows"
	accconvert --to chrome openacc -o own.json
	accconvert --to chrome rank0 rank1 -o own-mpi.json
	"$ROOT/tests/tools/fuzz_imports.py" "${FUZZ_SEED:-1}" "${FUZZ_ROUNDS:-30}" \
		openacc rank0,rank1 pgprof own.json own-mpi.json "$IMPORTS"/*.json
}
