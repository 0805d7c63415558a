# RHEL 8 and SLES 15: builds with their compilers, and runs the results and the bundle on their glibc.
OLD_SYSTEM := $(abspath $(BUILD))/old-system

# $(call old_build,COMPILER): the arguments of a build that is told only where things are.
old_build = -s -j$$(nproc) BUILD=$(OLD_SYSTEM)/build-$(1) \
	CC=$(OLD_SYSTEM)/$(1)/bin/x86_64-conda-linux-gnu-gcc PKG_CONFIG=false OTF2_CONFIG=false \
	CPPFLAGS='-isystem $(OLD_SYSTEM)/gcc-8/include' LDFLAGS=-L$(OLD_SYSTEM)/gcc-8/lib

.PHONY: check-old-system
check-old-system:
	@scripts/setup build old-system
	@tests/old-system/prepare $(OLD_SYSTEM)
	@$(MAKE) -s -j$$(nproc) bundle
	@$(MAKE) $(call old_build,gcc-8)
	@$(MAKE) $(call old_build,gcc-7) CFLAGS=-O0
	@BUILD=$(BUILD) tests/run $(or $(TESTS),$(wildcard tests/old-system/*.bats))
