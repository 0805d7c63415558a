# Runs commands on the systems that `prepare` made: `load systems`.
# shellcheck source=tests/e2e/common.bash
source "$BATS_TEST_DIRNAME/../e2e/common.bash"
# shellcheck source=tests/e2e/truth.bash
source "$ROOT/tests/e2e/truth.bash"

OLD=$BUILD/old-system
ENTER=$ROOT/tests/old-system/enter
TARGET=x86_64-conda-linux-gnu
# MPICH on shared memory only: probing for networks takes longer than the tests themselves.
export UCX_TLS=self,posix UCX_LOG_LEVEL=error

# on GLIBC COMMAND...
on() {
	"$ENTER" "$OLD/root-$1" "${@:2}"
}

# compile_old OUTPUT SOURCE [FLAG...]: `compile`, with GCC 8.5 and for glibc 2.28.
compile_old() {
	local driver=gcc
	[[ $2 != *.[fF]90 ]] || driver=gfortran
	COMPILER=$OLD/gcc-8/bin/$TARGET-$driver compile "$@"
}

# compile_old_mpi OUTPUT SOURCE
compile_old_mpi() {
	compile_old "$@" -I"$OLD/gcc-8/include" -L"$OLD/gcc-8/lib" -lmpi
}
