# Finds the libraries that the commands need: through pkg-config, then otf2-config, then wherever
# CPPFLAGS and LDFLAGS lead. CUPTI and MPI are found at run time and play no part in the build.
PKG_CONFIG ?= pkg-config
OTF2_CONFIG ?= otf2-config

configured = $(shell $(PKG_CONFIG) $(2) $(1) 2>/dev/null)
configured_or = $(or $(call configured,$(1),--libs),$(2))

ifneq ($(call configured,otf2,--libs),)
OTF2_CFLAGS ?= $(call configured,otf2,--cflags)
OTF2_LIBS ?= $(call configured,otf2,--libs)
else
OTF2_CFLAGS ?= $(shell $(OTF2_CONFIG) --cppflags 2>/dev/null)
OTF2_LIBS ?= $(or $(shell $(OTF2_CONFIG) --ldflags 2>/dev/null && $(OTF2_CONFIG) --libs),-lotf2)
endif

# Debian's shared libarchive and ICU would each load ICU's 30 MB of tables, and put them into the
# bundle. Its static ones add only the few parts that are used.
system_static = $(wildcard $(filter /usr/lib/%,$(call configured,$(1),--variable=libdir)/$(2)))
STATIC_ARCHIVE := -Wl,--gc-sections -l:libarchive.a
ARCHIVE_LIBS ?= $(if $(call system_static,libarchive,libarchive.a),$(STATIC_ARCHIVE), \
	$(call configured_or,libarchive,-larchive))
ICU_LIBS ?= $(if $(call system_static,icu-uc,libicuuc.a),-l:libicuuc.a -l:libstdc++.a, \
	$(call configured_or,icu-uc,-licuuc))

LIBRARY_CFLAGS := $(OTF2_CFLAGS) \
	$(foreach package,jansson sqlite3 libzstd zlib libdw libarchive icu-uc, \
		$(call configured,$(package),--cflags))
LIBRARY_LIBS := $(OTF2_LIBS) $(ARCHIVE_LIBS) $(ICU_LIBS) $(call configured_or,jansson,-ljansson) \
	$(call configured_or,sqlite3,-lsqlite3) \
	$(call configured_or,libzstd,-lzstd) $(call configured_or,zlib,-lz) \
	$(call configured_or,libdw,-ldw -lelf) -liberty -lm -ldl -lrt

# A library outside the system's folders must be found again without LD_LIBRARY_PATH.
comma := ,
LIBRARY_LIBS += $(patsubst -L%,-Wl$(comma)-rpath$(comma)%, \
	$(sort $(filter -L/%,$(LIBRARY_LIBS) $(LDFLAGS))))

$(call objects,$(call sources,formats record report convert)): | $(BUILD)/libraries-found

$(BUILD)/libraries-found:
	@scripts/check-libraries '$(CC) $(LIBRARY_CFLAGS) $(CPPFLAGS) $(LDFLAGS)' '$(LIBRARY_LIBS)'
	@mkdir -p $(@D)
	@touch $@
