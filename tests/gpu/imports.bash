# What Nsight Systems and PyTorch record here, read beside their own summaries.
build() {
	cuda_compile work tests/gpu/programs/work.cu
	gpu_compile acc_data tests/programs/acc_data.f90
}

# nsys_profile ARGUMENT...: leaves report.nsys-rep, out.txt and flat.json.
nsys_profile() {
	local folder
	for folder in /opt/nvidia/nsight-compute/*/host/target-linux-*; do
		PATH+=:$folder
	done
	command -v nsys >/dev/null || skip "nsys is not installed"
	nsys profile -o report "$@" >out.txt
	accreport flat --format json report.nsys-rep >flat.json
	note "$(accreport info report.nsys-rep 2>/dev/null | grep -E '^(written by|samples)' | xargs)"
}

# nsys_total REPORT COLUMN: the sum of a column of that summary.
nsys_total() {
	nsys stats -q --force-export=true -f csv -r "$1" report.nsys-rep | awk -F, -v column="$2" '{ sum += $column } END { printf "%.0f", sum }'
}

kernels_are_those_of_nsys() {
	holds "[.routines[].kernels] | add == $(nsys_total cuda_gpu_kern_sum 3)"
	holds "[.routines[].kernel_s * 1e9 | round] | add == $(nsys_total cuda_gpu_kern_sum 2)"
	holds '.run.complete and (([.routines[].wall_s] | add) - .run.thread_s | fabs < 1e-6)'
}

check_nsight_cuda() {
	nsys_profile --cuda-graph-trace=node --cudabacktrace=all:0 work
	kernels_are_those_of_nsys
	# Nsight Systems loses the kernels that still run at the exit, and the frames of tail calls.
	sed -i '/never_awaited/d; /only_/d' out.txt
	expectations_hold
}

check_nsight_graphs_as_wholes() {
	nsys_profile work
	accreport kernels --format json report.nsys-rep >kernels.json
	holds '[.kernels[] | select(.name | startswith("[CUDA graph")).launches] | add == 4' kernels.json
}

check_nsight_gcc_openacc() {
	nsys_profile -t cuda,osrt acc_data
	kernels_are_those_of_nsys
}

check_pytorch() {
	python3 -c 'import torch' 2>/dev/null || skip "PyTorch is not installed"
	python3 - >truth.txt <<-END
		import torch
		from torch.profiler import profile, record_function
		a = torch.ones(1024, 1024)
		with profile(with_stack=True, record_shapes=True, profile_memory=True) as run:
		    with record_function("products"):
		        b = a.cuda()
		        for _ in range(10):
		            b = b @ b / 1024
		    b.cpu()
		run.export_chrome_trace("torch.json.gz")
		print(sum(e.self_device_time_total for e in run.key_averages() if e.key == "aten::mm") / 1e6)
	END
	accreport flat --format json torch.json.gz >flat.json
	holds '.run.complete and ([.routines[].bytes_to_device] | add) == 4194304'
	within "$(routine aten::mm calls)" 10 0
	within "$(routine aten::mm kernel_s)" "$(<truth.txt)" 1
}
