# Gives a test file a cluster, and each test a folder on each of its file systems: `load cluster`.
# shellcheck disable=SC2034 # the variables are for the test files
load ../e2e/common

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader,tcp UCX_TLS=self,posix

# Prints why this machine cannot be a cluster, if it cannot.
obstacle() {
	local tool
	for tool in slurmctld slurmd srun munged sshfs socat ip mpicc.openmpi mpicc.mpich; do
		command -v $tool >/dev/null || { echo "$tool is not installed" && return; }
	done
	unshare --net --uts --mount --pid --time --fork true 2>/dev/null ||
		{ echo "making namespaces takes root, and Linux 5.6" && return; }
	[[ -w /dev/fuse ]] || echo "sshfs needs /dev/fuse"
}

setup_file() {
	export CLUSTER=$BATS_FILE_TMPDIR/cluster OBSTACLE RING=$BATS_FILE_TMPDIR/ring
	OBSTACLE=$(obstacle)
	[[ ! $OBSTACLE ]] || return 0
	COMPILER=mpicc.openmpi compile "$RING" ring.c
	COMPILER=mpicc.mpich compile "$RING-mpich" ring.c
	"$ROOT/tests/cluster/hosts" up 3>&-
}

teardown_file() {
	"$ROOT/tests/cluster/hosts" down
}

setup() {
	[[ ! $OBSTACLE ]] || skip "$OBSTACLE"
	LOCAL=$CLUSTER/local/$BATS_TEST_NUMBER NET=$CLUSTER/net/$BATS_TEST_NUMBER
	export TMPDIR=$CLUSTER/local
	mkdir "$CLUSTER"/{shared,export}/"$BATS_TEST_NUMBER"
	cd "$CLUSTER/shared/$BATS_TEST_NUMBER" || return
	for host in head n1 n2; do
		on $host mkdir "$LOCAL"
	done
}

# on HOST COMMAND...
on() {
	timeout -k 5 120 "$ROOT/tests/cluster/hosts" on "$@" </dev/null 3>&-
}

# is_whole_ring TRACE RANKS [RUNS]: ring.c sends 40 messages from each rank, and takes no hour.
is_whole_ring() {
	on head accreport flat --format json "$1" >flat.json
	holds ".run | .complete and .ranks == $2 and .elapsed_s < 100"
	holds "[.routines[].messages_sent] | add == 40 * $2 * ${3:-1}"
	holds '.run.warnings | all(.[]?, ""; test("clocks") | not)'
}

# arrive_in_order TRACE: by otf2-print, no message of one run of ring.c arrives before it was sent.
arrive_in_order() {
	otf2-print "$1/traces.otf2" | awk '
		function field(name) { match($0, name ": [0-9]+"); return substr($0, RSTART + length(name) + 2, RLENGTH - length(name) - 2) }
		$1 == "MPI_SEND" { sent[$2, field("Receiver"), field("Tag")] = $3 }
		$1 == "MPI_RECV" { received[field("Sender"), $2, field("Tag")] = $3 }
		END { for (m in received) { n++; early += received[m] < sent[m] } exit !n || early }'
}
