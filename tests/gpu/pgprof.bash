# PGI's variables and pgprof's options on the example, against accreport on the same trace.
ELEMENTS=16777216

build() {
	gpu_compile scale docs/examples/scale.f90
	gpu_compile acc_calls tests/programs/acc_calls.c
}

# total KEY FILE
total() {
	jq "[.routines[].$1] | add" "$2"
}

# agrees LOG PERCENT KEY...: each total in the printout is that of flat.json, to a microsecond a line.
agrees() {
	local key
	accreport flat --format json "$1" >log.json
	holds .run.complete log.json
	for key in "${@:3}"; do
		near "$(total "$key" log.json)" "$(total "$key" flat.json)" "$2" 5e-6
	done
}

# bytes_in VERB FILE
bytes_in() {
	awk -v verb="$1" '$1 == verb { sum += substr($NF, 7) } END { printf "%d", sum }' "$2"
}

check_acc_time() {
	NVCOMPILER_ACC_TIME=1 gpu_profile scale $ELEMENTS 2>log
	grep -x '  sub  NVIDIA  devicenum=0' log
	grep -x '    10: compute region reached 100 times' log
	grep -x '        10: kernel launched 100 times' log
	grep -E '^ {12}grid: \[[0-9x]+\]  block: \[[0-9x]+\]$' log
	agrees log 0 regions kernels kernel_s copy_s
	awk -F '[= ]+' '/device time/ { device = $5 } /elapsed time/ { elapsed = $5
		gsub(",", "", device); gsub(",", "", elapsed); exit }
		END { exit !(device + 0 > 0 && elapsed + 0 >= device + 0) }' log
}

check_notify_and_debug() {
	ACC_NOTIFY=31 PGI_ACC_DEBUG=1 gpu_profile scale $ELEMENTS 2>log
	near "$(grep -c '^launch CUDA kernel  .* function=sub line=10 ' log)" "$(routine sub kernels)" 0
	near "$(grep -c '^Enter compute region ' log)" "$(routine sub regions)" 0
	near "$(bytes_in upload log)" "$(total bytes_to_device flat.json)" 0
	near "$(bytes_in download log)" "$(total bytes_to_host flat.json)" 0
	grep -m1 '^Implicit wait  ' log
	grep -m1 '^alloc  CUDA data  devaddr=0x' log
	grep -m1 "copy .* bytes=$((4 * ELEMENTS))" log
	accconvert --to pgi-notify --notify 3 trace >afterwards
	(($(grep -c '^launch' afterwards) == 100))
	(($(bytes_in upload afterwards) == $(bytes_in upload log)))
}

check_synchronous() {
	gpu_profile --acc-time acc_calls 2>log
	grep 'asynchronous behavior' log
	PGI_ACC_SYNCHRONOUS=1 gpu_profile --acc-time --acc-notify 1 acc_calls 2>log
	[[ $(<log) != *asynchronous* && $(<log) != *queue=* ]]
	(($(routine compute kernels) == 5))
}

check_summaries_and_traces() {
	local mode
	gpu_profile --print-gpu-summary --print-api-summary --print-openacc-summary \
		--cpu-profiling-frequency 500Hz --log-file 'log.%q{ACC_DEVICE_TYPE}' scale $ELEMENTS
	agrees "log.$ACC_DEVICE_TYPE" 0.01 regions kernels kernel_s copy_s
	(($(routine sub kernels log.json) == 100))
	grep -E ' 100 .*  cuLaunchKernel$' "log.$ACC_DEVICE_TYPE"
	grep -E ' 100 .*  acc_enqueue_launch@scale.f90:10 \(.+\)$' "log.$ACC_DEVICE_TYPE"
	near "$(jq '[.routines[] | select(.name != "[GPU start-up]").region_s] | add' log.json)" \
		"$(jq '[.routines[] | select(.name != "[GPU start-up]").region_s] | add' flat.json)" 1

	accrecord -i trace --print-summary-per-gpu --csv -u us --log-file csv
	agrees csv 0.001 kernels kernel_s copy_s
	accrecord -i trace --print-gpu-trace --log-file gpu
	agrees gpu 0.01 kernels kernel_s copy_s
	grep -E '64.000MB .* Pageable +Device .* \[CUDA memcpy HtoD\]$' gpu
	accrecord -i trace --print-api-trace --print-openacc-trace --print-openacc-constructs 2>host
	(($(grep -c '  cuLaunchKernel (.* \[[0-9]*\])$' host) == 100))
	(($(grep -c '  acc_compute_construct@scale.f90:10$' host) == 100))
	for mode in flat top-down bottom-up; do
		accrecord -i trace --cpu-profiling-mode $mode 2>cpu
		accreport flat --format json cpu >log.json
		near "$(jq .run.thread_s log.json)" "$(jq .run.thread_s flat.json)" 0.1
	done
	accconvert --to pgprof-table trace >table
	accreport flat --format json table >log.json
	near "$(routine sub kernel_s log.json)" "$(routine sub kernel_s)" 0 1e-4
}
