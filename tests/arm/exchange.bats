# Traces and spools move between x86-64 and AArch64. tests/arm/run says where each command runs.
# bats file_tags=arm
load ../e2e/common
load ../e2e/truth

# reads_alike TRACE: the views and the exports are the same, byte for byte, on both.
reads_alike() {
	cat >views.sh <<-'END'
		mkdir "$2"
		for view in flat tree regions data kernels overview advise; do
			accreport $view --format json "$1" >"$2/$view.json" || exit
		done
		for format in chrome folded; do
			accconvert --to $format "$1" -o - >"$2/$format.txt" || exit
		done
	END
	sh views.sh "$1" x86_64
	on-arm sh views.sh "$1" aarch64
	holds '.routines | length > 1' aarch64/flat.json
	diff -r x86_64 aarch64
	rm -r x86_64 aarch64
}

@test "traces from x86-64 read the same on Arm" {
	cp -r "$ROOT"/tests/traces/{version-1,h100/acc_timing.tar.zst} .
	reads_alike version-1
	reads_alike acc_timing.tar.zst
}

@test "a trace from Arm reads the same on x86-64" {
	compile app acc_data.f90 -fopenacc -foffload=disable -fdebug-prefix-map="$ROOT"=.
	accrecord -q -o trace ./app >/dev/null
	reads_alike trace
}

# finalises_alike TRACE: makes the archive again on each from the kept spool, and compares the paths.
finalises_alike() {
	local machine
	for machine in x86_64 aarch64; do
		mkdir $machine
		cp -r "$1/spool.kept" $machine/spool
	done
	"$HOST_BUILD/bin/accrecord" -q --finalise x86_64
	accrecord -q --finalise aarch64
	for machine in x86_64 aarch64; do
		accreport flat --format json $machine | jq -e .routines >$machine.json
		accconvert --to folded $machine -o - | grep -F "$2" >$machine.txt
	done
	diff x86_64.json aarch64.json
	diff x86_64.txt aarch64.txt
}

@test "a spool from Arm is finalised the same on x86-64" {
	compile frames sampling/frames.c
	profile --keep-spool ./frames sleeping_leaf
	finalises_alike run.accprof 'main;outer;sleeping_leaf;doze'
}

@test "Arm code is read on x86-64: without -g, clang's bodies join the routine that starts them" {
	cat >bodies.c <<-'END'
		void use(int);
		void first(int n) { _Pragma("omp parallel") use(n); use(1); }
		void second(int n) { _Pragma("omp parallel") use(-n); use(2); }
	END
	for model in small tiny; do
		clang --target=aarch64-linux-gnu -mcmodel=$model -O1 -fopenmp -fPIC -c bodies.c
		gcc -shared bodies.o -o bodies.so
		[[ $(list-routines bodies.so | awk -F'|' '$1 == "user" { print $3 }' | xargs) == "first second" ]]
	done
}
