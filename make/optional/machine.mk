# The agent has a file for each architecture in two places. Only the compiler's own is built.
MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null)))
SKIPPED_SOURCES += $(foreach other,$(filter-out $(MACHINE),x86_64 aarch64), \
	record/agent/unwind/$(other).c record/sources/calls/$(other).c)
