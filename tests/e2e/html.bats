#!/usr/bin/env bats
# accreport html, on scripted traces whose figures are known exactly. html_page.py uses the pages.
load common

# ported FOLDER SWEEP_MS: two ranks of 1000 ms each, if SWEEP_MS is 400.
ported() {
	cat >t.c <<-'EOF'
		int main(void) {
			solve();
			halo();
		#pragma acc parallel loop
			for (i = 0; i < n; i++) secret[i] = 0;
			puts("</script><!-- <img src=x onerror=alert(1)> &amp;");
	EOF
	printf '\t/* \xff\xfe */\n}\n' >>t.c
	write_trace "$1" 2 recording <<-EOF
		thread 0
		0 enter main@2/solve@4/acc_compute; 200 leave
		300 sample main@2/solve@6/%3c%2fscript%3e%3c!--%22%25%ff@7 100
		300 enter main@3/halo@3/MPI_Recv; 600 recv 1 0 4000; 600 leave
		$((600 + $2)) sample main@2/solve@5/sweep@5 $2
		stream 0
		0 enter copy cause=main@2/solve@4/acc_compute direction=1 bytes=5000 acc_variable_name=a; 50 leave
		50 enter kernel_a cause=main@2/solve@4/acc_compute; 200 leave
		thread 1
		580 sample main@2/solve@6 500 80
		580 enter main@3/halo@3/MPI_Send; 580 send 0 0 4000; 600 leave
		$((600 + $2)) sample main@2/solve@5/sweep@5 $2
	EOF
}

@test "html writes one file named after the trace, the same whatever -j" {
	ported app.accprof 400
	run -0 --separate-stderr accreport html -j 1
	[ "$output" = '' ]
	accreport html -j 4 -o - app.accprof | cmp - app.html
	iconv -f UTF-8 -t UTF-8 app.html >/dev/null
	[ "$(grep -o '</script>\|<!--' app.html | tr -d '\n')" = '</script></script>' ]
}

@test "html leaves no file after bad input or bad usage" {
	ported app.accprof 400
	run -1 accreport html missing app.accprof
	run -1 accreport html t.c
	run -1 accreport html -o missing/app.html app.accprof
	run -2 accreport html app.accprof app.accprof app.accprof
	[ "$(find . -name '*.html*')" = '' ]
}

@test "html takes the source from --source-dir, and --no-source leaves it out" {
	ported app.accprof 400
	accreport html --no-source
	run -1 grep secret app.html
	mkdir moved && mv t.c moved
	accreport html
	run -1 grep secret app.html
	accreport html --source-dir moved
	grep -q secret app.html
}

@test "the activity over time adds up to flat's totals, in a window and on some ranks too" {
	gen_recording trace 200000 5
	for selection in '' '--from 0.02 --until 0.1 --ranks 1,3-4'; do
		# shellcheck disable=SC2086 # several options
		accreport flat $selection --format json trace >flat.json
		# shellcheck disable=SC2086
		accreport html $selection trace
		data_of trace.html
		for series in 0:cpu_s 1:gpu_wait_s 3:mpi_s 5:kernel_s 6:copy_s; do
			near "$(jq ".activity | ([.lanes[].series[${series%:*}][]] | add) * .slice / 1e12" data.json)" \
				"$(jq "[.routines[].${series#*:}] | add" flat.json)" 1
		done
	done
	holds '.ranks == [1, 3, 4]' data.json
}

@test "a log's page has only the ranks chosen" {
	cat "$ROOT"/tests/logs/timing.txt{,,} >ranks.txt
	accreport html --ranks 1-2 -o ranks.html ranks.txt
	data_of ranks.html
	holds '.ranks == [1, 2]' data.json
}

@test "a page with --libraries says why it has no findings" {
	ported app.accprof 400
	accreport html --libraries
	data_of app.html
	holds '.advice | .findings == [] and (.gaps[0] | contains("--libraries"))' data.json
}

@test "a page stays under 10 MB by leaving out the least routines' lines, unless --full is given" {
	awk 'BEGIN { for (i = 0; i < 1500; i++) printf "%0100d\n", i }' >t.c
	awk 'BEGIN { print "thread 0"; for (i = 1; i <= 80; i++) print time += i, "sample r" i "@1500", i }' |
		write_trace large 1 recording
	accreport html large
	(($(stat -c %s large.html) < 10000000))
	data_of large.html
	holds '.routines.count == 80 and (.listings | has("0") and (has("79") | not))' data.json
	accreport html --full large
	data_of large.html
	holds '.listings | length == 80' data.json
}

@test "the pages work in Chromium" {
	need "${CHROMIUM:-chromium}" python3
	ported app 400
	ported before 1400
	accreport html app
	accreport html -o compared.html before app
	accreport html -o private.html --no-source app
	write_trace threads 1 recording <<<'thread 0; 30 sample work 30; thread 0; 10 sample work 10'
	accreport html threads
	compile first component.c -DSTEP=first_step
	compile second component.c -DSTEP=second_step
	accrecord -q -o programs sh -c './first 100; ./second 200'
	accreport html programs
	awk 'BEGIN { for (r = 0; r < 200; r++) print "thread", r ";", r + 1, "sample main/r" r, r + 1 }' |
		write_trace wide 200 recording
	accreport html wide
	write_trace partial 1 'recording; summary; incomplete; unmeasured gpu untraced' \
		<<<'thread 0; 5 sample main 5'
	accreport html partial
	cat "$ROOT"/tests/logs/timing.txt{,} >ranks.txt
	accreport html -o ranks.html ranks.txt
	for input in "$ROOT"/tests/logs/{classic,summary,table,timing}.txt "$SHARED_DATA"/otf2/*{cloverleaf,mpi-omp}; do
		[[ ! -e $input ]] || accreport html -o "other-${input##*/}.html" "$input"
	done
	PYTHONPATH=$ROOT/tests/tools timeout 900 python3 -B "$ROOT/tests/e2e/html_page.py"
}
