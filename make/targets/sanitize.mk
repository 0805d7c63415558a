# The tests again, with everything but the agent built under sanitizers. TESTS chooses others.
#
# Of GCC's two runtimes only one obeys log_path, unless both are linked statically.
asan_FLAGS := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all \
	-fno-omit-frame-pointer -static-libasan -static-libubsan
asan_TESTS := $(filter-out tests/e2e/install.bats,$(wildcard tests/e2e/*.bats)) \
	$(UNIT_TESTS:$(BUILD)/%=$(BUILD)/asan/%)

tsan_FLAGS := -fsanitize=thread
tsan_TESTS := tests/e2e/jobs.bats $(BUILD)/tsan/tests/test_thread_pool

.PHONY: check-asan check-tsan
check-asan check-tsan: check-%:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/$* SANITIZE='-O1 -g1 $($*_FLAGS)' test-build
	@BUILD=$(BUILD)/$* tests/run-sanitized $(or $(TESTS),$($*_TESTS))
