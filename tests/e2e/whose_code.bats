#!/usr/bin/env bats
# The user's code is the user's wherever it is installed, and runtimes are not.
load common
load mpi

PACKAGES=venv/lib/python3/site-packages
LOAD="import ctypes; ctypes.CDLL('$PACKAGES/libsolver.so').sweep()"

# install_solver FLAG...: builds the library from a copy of its source, and deletes that.
install_solver() {
	mkdir -p $PACKAGES
	cp "$PROGRAMS/rows/solver.c" .
	gcc -O2 -g -shared -fPIC solver.c -o $PACKAGES/libsolver.so -lm "$@"
	rm solver.c
}

profile() {
	accrecord -q -f -o trace "$@"
	accreport flat --format json trace >flat.json
}

# advised: the routines that port-next names. It names only the user's.
advised() {
	accreport advise --format json trace |
		jq -r '[.findings[] | select(.kind == "port-next") | .routine] | join(" ")'
}

@test "an installed library that holds directives keeps its regions" {
	need python3
	install_solver -fopenacc -foffload=disable
	profile python3 -c "$LOAD"
	[[ $(routine sweep regions) == 1 ]]
	list-routines "$PWD/$PACKAGES/libsolver.so" | grep -q '^user||sweep|'
}

@test "an installed library is the user's if its source is at hand" {
	need python3
	install_solver
	profile python3 -c "$LOAD"
	[[ $(advised) == '' ]]
	cp "$PROGRAMS/rows/solver.c" .
	profile python3 -c "$LOAD"
	[[ $(advised) == sweep ]]
}

@test "--own-code takes a name, a pattern, a file or a folder" {
	need python3
	install_solver
	for place in libsolver.so 'libother.so,libsol*' $PACKAGES/libsolver.so venv; do
		profile --own-code "$place" python3 -c "$LOAD"
		[[ $(advised) == sweep ]]
	done
	run -125 accrecord --own-code no/such python3 -c "$LOAD"
	[[ $output == *"cannot find 'no/such'"* ]]
}

@test "--own-code holds under a launcher, and when a report finalises the trace" {
	need python3
	need_mpi openmpi
	install_solver
	mpi_profile openmpi 2 --own-code venv python3 -c "$LOAD"
	[[ $(advised) == sweep ]]
	rm -r trace
	run accrecord -o trace --own-code venv python3 -c "$LOAD; import os; os.kill(os.getppid(), 9)"
	[[ -d trace/spool ]]
	[[ $(advised) == sweep ]]
}

# is_one_row ROW COMMAND...
is_one_row() {
	local row=$1
	shift
	profile "$@"
	holds ".routines[0].name == \"$row\" and all(.routines[]; .name | startswith(\"[\"))"
	holds '.run.warnings == []'
	[[ $(advised) == '' ]]
}

@test "Python is one row wherever it is, and --libraries shows its functions" {
	need python3
	script='sum(i * i for i in range(5000000))'
	mkdir -p env/bin
	cp "$(python3 -c 'import sys; print(sys.executable)')" env/bin/python
	PYTHONHOME=$(python3 -c 'import sys; print(sys.base_prefix)') is_one_row '[python]' env/bin/python -S -c "$script"
	accreport flat --libraries trace | grep -q _PyEval
}

@test "so is Perl, but not a program that only has an interpreter's name" {
	need perl
	# shellcheck disable=SC2016 # Perl's variables
	is_one_row '[perl]' perl -e '$s += $_ for 1 .. 5000000'
	compile julia rows/tail.c
	profile ./julia 30000000
	holds '.routines[0].name == "leaf"'
}

@test "the routines that gfortran writes to copy and free are their caller's time" {
	for flags in -g -g0; do
		compile app rows/generated.f90 -fno-inline $flags
		[[ $(list-routines app | grep -c '^user') == 2 ]]
		profile ./app
		by_timing holds '.routines[0].name == "snapshot"'
	done
}

@test "OpenCoarrays is a runtime, linked statically or not" {
	need caf.openmpi
	# Windows need more than the transports that the other tests choose.
	unset OMPI_MCA_btl OMPI_MCA_btl_vader_single_copy_mechanism
	COMPILER=caf.openmpi compile static rows/images.f90
	mpi_compile openmpi shared rows/images.f90 -fcoarray=lib -lcaf_openmpi
	for program in static shared; do
		[[ $(list-routines $program | grep -cE '^(user|library)') == 2 ]]
		mpi_profile openmpi 2 ./$program
		holds '.run.warnings == []'
		accreport mpi --format json trace >mpi.json
		holds '.sites[] | select(.call == "MPI_Allreduce") | .routine == "total"' mpi.json
		holds '.sites[] | select(.call == "MPI_Finalize") | .routine == "[shut-down]"' mpi.json
	done
}

@test "Kokkos's loops are their caller's work, and the user's lambda keeps its row" {
	for level in -O0 -O2; do
		compile app rows/kokkos.cpp -fopenmp -foffload=disable $level
		OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive profile ./app
		holds 'all(.routines[]; .scope | contains("Kokkos") | not)'
		by_timing holds '[.routines[] | select(.cpu_s > 0.05) | .scope + "|" + .name] | sort ==
			["relax|lambda", "|copy"]'
	done
}

@test "a module of the user's is not HDF5's for having a name that starts with h5" {
	cat >app.f90 <<-'END'
		module h5_output
		contains
		  subroutine pack_fields()
		    print *, 1
		  end subroutine
		end module
		use h5_output
		call pack_fields()
		end
	END
	gfortran app.f90 -o app
	list-routines app | grep '^user.*pack_fields'
}
