# The tests under a real Slurm, on three hosts that are namespaces of this machine. Needs root.
.PHONY: check-cluster
check-cluster:
	@scripts/setup build test cluster
	@$(MAKE) --no-print-directory -j$$(nproc) test-build
	@BUILD=$(BUILD) JOBS=1 tests/run $(or $(TESTS),$(wildcard tests/cluster/*.bats))
