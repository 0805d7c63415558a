#!/usr/bin/env bats
# io_s: the time in the input and output of files.
load common
load gpu

agrees_with_program() {
	local name seconds
	gpu_profile ./app
	(($(wc -l <out.txt) >= 5))
	while read -r name seconds; do
		near "$(routine "$name" io_s)" "$seconds" 20 0.005
	done <out.txt
	holds 'all(.routines[]; .io_s <= .wall_s)'
}

@test "Fortran's statements are I/O, and its library's other unnamed functions are not" {
	compile app file_io.f90
	agrees_with_program
	accreport flat trace | grep '^Routine .* I/O'
	accreport advise --format json trace >advice.json
	holds '[.findings[] | select(.kind == "port-next") | .routine] - ["multiply"] == []' advice.json
}

@test "stdio, descriptors and C++ streams are I/O, and formatting in memory and sleep are not" {
	compile app file_io.cpp -fno-optimize-sibling-calls
	agrees_with_program
}

@test "the outermost call decides" {
	write_trace trace 1 recording <<-'END'
		thread 0
		10 sample main@1/dump@2/fprintf:system/malloc:system 4 5 1
		30 sample main@1/dump@3/malloc:system/open:system 20
		70 sample main@1/dump@4/ompi_progress/write:system 40
		70 enter main@1/dump@5/MPI_File_write_all; 150 leave
		150 enter main@1/dump@6/MPI_Send; 310 leave
		410 sample main@7/H5Dwrite:library/deflate:library 100
		610 sample main@7/H5Dwrite:library/memcpy:system 200
		1010 sample main@7/H5Literate:library/visit@8 400
	END
	accreport flat --format json trace >flat.json
	holds '[.routines[] | select(.io_s > 0) | .name, .io_s] ==
		["dump", 0.09, "H5Dwrite", 0.2, "deflate", 0.1]'
	accreport tree --format json trace >tree.json
	holds 'first(.. | objects | select(.name? == "main")).io_s == 0.39' tree.json
}

@test "a statement's unnamed frames are I/O on every path, once one sample shows that" {
	write_trace trace 1 recording <<-'END'
		thread 0
		1 sample main@1/dump@5/[libgfortran.so.5]:system/snprintf:system 1
		11 sample main@2/dump@5/[libgfortran.so.5]:system 10
		31 sample main@2/dump@5/pthread_mutex_unlock:system 20
		71 sample main@2/dump@5/sin:system 40
		151 sample main@2/dump@6/[libgfortran.so.5]:system 80
	END
	accreport flat --format json trace >flat.json
	within "$(routine dump io_s)" 0.031 0
}

@test "another tool's regions are I/O by their role" {
	/usr/bin/python3 -c 'import _otf2' || skip "OTF2's Python binding is not installed"
	"$ROOT/tests/tools/write_foreign.py" trace <<-'END'
		Region 0, "main"
		Region 1, "spill", PARADIGM_NONE, REGION_ROLE_FILE_IO
		Location 0
		at 0
		Enter 0, 0
		Enter 1000, 1
		Leave 4000, 1
		Leave 9000, 0
	END
	accreport flat --format json trace >flat.json
	holds '[.routines[] | .name, .wall_s, .io_s] == ["main", 9e-6, 3e-6]'
}

@test "it is n/a where nothing could show it" {
	write_trace trace 1 'recording; foreign' <<<'thread 0; 0 enter main; 9 leave'
	accreport flat --format json trace >flat.json
	holds '.routines[0] | has("io_s") and .io_s == null'
	accreport flat --format json "$ROOT/tests/logs/classic.txt" >flat.json
	holds 'all(.routines[]; has("io_s") and .io_s == null)'
}
