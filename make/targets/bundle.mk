# An installation with the libraries that it needs, for any machine with glibc BUNDLE_GLIBC or later.
BUNDLE := $(BUILD)/bundle
BUNDLE_STUBS := $(BUILD)/glibc-$(BUNDLE_GLIBC)

# What libdw needs in turn, should it have to be linked statically.
BUNDLE_LIBS = $(LIBRARY_LIBS) $(call configured,libdw,--static --libs)

.PHONY: bundle
bundle: all $(BUNDLE_STUBS)/libc.so
	@rm -rf $(BUNDLE)
	@$(MAKE) -s install PREFIX=$(abspath $(BUNDLE)) DESTDIR= >/dev/null
	@packaging/bundle $(BUILD) $(BUNDLE_GLIBC) '$(CC) -L$(BUNDLE_STUBS) $(ALL_LDFLAGS)' \
		'$(BUNDLE_LIBS)' || { rm -rf $(BUNDLE); exit 1; }
	@echo "Bundled in $(BUNDLE); copy it to any machine with glibc $(BUNDLE_GLIBC) or later"
