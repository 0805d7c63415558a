# `make check-arm` cross-builds for AArch64, and runs tests on an emulated machine. TESTS chooses
# others. ARM_PAGES=64k first builds a kernel with such pages, which takes some minutes more.
ARM := $(abspath $(BUILD))/arm
ARM_PAGES ?= 16k
ARM_LIBRARIES := $(ARM)/root/usr/lib/aarch64-linux-gnu

ARM_SETTINGS = BUILD=$(BUILD)/arm CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar CUDA_HOME=none \
	CFLAGS='-O2 -g1 -mbranch-protection=standard' CPPFLAGS='-isystem $(ARM)/root/usr/include' \
	LDFLAGS='-L$(ARM_LIBRARIES) -Wl,-rpath-link,$(ARM_LIBRARIES):$(ARM)/root/lib/aarch64-linux-gnu' \
	PKG_CONFIG=false OTF2_CFLAGS= OTF2_LIBS=-lopen-trace-format2 \
	ARCHIVE_LIBS='-Wl,--gc-sections -l:libarchive.a' ICU_LIBS='-l:libicuuc.a -l:libstdc++.a'

$(ARM)/root/.fetched: tests/arm/packages
	tests/arm/fetch $(@D) $$(grep -v '^#' $<)
	@touch $@

$(ARM)/kernel-16k:
	tests/arm/fetch $@.package linux-image-6.12-arm64-16k:
	@mv $@.package/boot/vmlinuz-* $@
	@rm -rf $@.package

$(ARM)/kernel-64k: tests/arm/build-kernel
	@scripts/setup arm-kernel
	tests/arm/fetch $@.package linux-source-6.1
	tests/arm/build-kernel $@.package/usr/src/linux-source-6.1.tar.xz $@
	@rm -rf $@.package

.PHONY: check-arm arm-build
check-arm:
	@scripts/setup build arm
	@$(MAKE) -s -j$$(nproc) all $(BUILD)/tools/list-routines arm-build \
		$(ARM)/kernel-$(ARM_PAGES)
	@BUILD=$(BUILD) tests/arm/run $(ARM_PAGES) $(TESTS)

arm-build: $(ARM)/root/.fetched
	@$(MAKE) $(ARM_SETTINGS) all >/dev/null
