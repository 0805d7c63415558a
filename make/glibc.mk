# -L$(BUILD)/glibc-VERSION links for an older glibc than this machine has; see docs/architecture.md.
#
# The loader ends a program whose preloaded library needs a version that it lacks. So the agent is
# always linked for the oldest glibc that a node or a container is likely to have.
AGENT_GLIBC ?= 2.17
BUNDLE_GLIBC ?= 2.28

NEWER_FUNCTIONS := $(call objects,$(call sources,packaging/glibc))
$(NEWER_FUNCTIONS): ALL_CFLAGS = $(WARNINGS) -O2 -g -fPIC -fvisibility=hidden

$(BUILD)/glibc-%/libc.so: packaging/glibc/make-stubs packaging/glibc/stubs.awk $(NEWER_FUNCTIONS)
	@rm -rf $(@D)
	packaging/glibc/make-stubs $* $(@D) $(CC) $(LDFLAGS)
	$(AR) qcs $(@D)/libnewer.a $(NEWER_FUNCTIONS)
