# SPDX-License-Identifier: GPL-2.0-only
# The library, the command and the examples.

VERSION := 0.1.0
SONAME := libetop.so.0

# What each optional part needs, and the sources for which without/PART.c
# stands in when it is left out.
bpf_PACKAGES := libbpf libelf libdw zlib
bpf_SOURCES := system/policy/% commands/record/% commands/doctor/doctor_policy.c
exporter_PACKAGES := libmicrohttpd
exporter_SOURCES := commands/export/%
UNUSED_SOURCES := $(addprefix user/etop/,$(PARTS:%=commands/without/%.c) \
	$(foreach part,$(LEFT_OUT),$($(part)_SOURCES)))

# Expanded only when used, so that make works before the packages are there.
LIBETOP_PACKAGES := libnl-genl-3.0
COMMAND_PACKAGES = ncursesw json-c libkmod sqlite3 inih \
	$(foreach part,$(PARTS),$($(part)_PACKAGES))
LIBETOP_CFLAGS = -D_GNU_SOURCE -DETOP_VERSION='"$(VERSION)"' \
	-Iinclude -Iinclude/uapi $(call system_includes,$(LIBETOP_PACKAGES))
COMMAND_CFLAGS = -D_GNU_SOURCE -Iinclude -iquote user/etop -iquote bpf \
	-isystem $(BUILD)/bpf -idirafter $(SYSROOT)/usr/include/libiberty \
	$(call system_includes,$(COMMAND_PACKAGES))
USER_CPPFLAGS = $(LIBETOP_CFLAGS) $(COMMAND_CFLAGS)
LIBETOP_LIBS = $(shell $(PKG_CONFIG) --libs $(LIBETOP_PACKAGES))
COMMAND_LIBS = $(shell $(PKG_CONFIG) --libs $(COMMAND_PACKAGES)) \
	$(if $(filter bpf,$(PARTS)),-liberty) -lm $(LIBETOP_LIBS)
system_includes = $(patsubst -I%,-isystem %,\
	$(shell $(PKG_CONFIG) --cflags-only-I $1))

objects_in = $(patsubst %.c,$(BUILD)/%.o,\
	$(filter-out $(UNUSED_SOURCES),$(wildcard $1/*.c)))
LIBETOP_OBJECTS := $(call objects_in,user/lib)
COMMAND_OBJECTS := $(foreach dir,etop etop/* etop/*/*,$(call objects_in,user/$(dir)))
EXAMPLE_OBJECTS := $(call objects_in,user/examples)
USER_OBJECTS := $(LIBETOP_OBJECTS) $(COMMAND_OBJECTS) $(EXAMPLE_OBJECTS)
EXAMPLES := $(EXAMPLE_OBJECTS:.o=)

# The unit tests link a second build of these files, with the sanitizers.
sanitized = $(patsubst $(BUILD)/%,$(BUILD)/tests/%,$1)
with_sanitized = $1 $(call sanitized,$1)

.PHONY: user
user: $(addprefix $(BUILD)/,etop libetop.so libetop.a) $(EXAMPLES)

$(call with_sanitized,$(LIBETOP_OBJECTS)): OWN_CFLAGS = -fPIC $(LIBETOP_CFLAGS)
$(call with_sanitized,$(COMMAND_OBJECTS)): OWN_CFLAGS = $(COMMAND_CFLAGS)
$(call with_sanitized,$(COMMAND_OBJECTS)): | \
		$(if $(filter bpf,$(PARTS)),$(SKELETONS))
$(EXAMPLE_OBJECTS): OWN_CFLAGS = -Iinclude
$(USER_OBJECTS): $(BUILD)/%.o: %.c user/build.mk
	@mkdir -p $(@D)
	$(CC) -std=gnu11 $(WARNINGS) $(OWN_CFLAGS) $(CPPFLAGS) $(CFLAGS) \
		-MD -MP -c $< -o $@
-include $(USER_OBJECTS:.o=.d)

# The assembler includes these, unseen by the compiler.
$(call with_sanitized,$(BUILD)/user/etop/commands/record/flame.o): \
		$(addprefix user/etop/commands/record/flame.,css js)
$(call with_sanitized,$(BUILD)/user/etop/commands/report/html.o): \
		user/etop/commands/report/report.css

# When the choice of parts changes, so does the name of this file.
CHOICE := $(BUILD)/user/parts$(subst $() ,,$(PARTS:%=-%))
$(CHOICE):
	@mkdir -p $(@D) && rm -f $(@D)/parts* && touch $@

# command.a is the command without main(), for the tests too.
$(BUILD)/libetop.a: $(LIBETOP_OBJECTS)
$(BUILD)/user/command.a: $(filter-out %/main.o,$(COMMAND_OBJECTS)) $(CHOICE)
$(BUILD)/libetop.a $(BUILD)/user/command.a:
	rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)

$(BUILD)/$(SONAME): $(LIBETOP_OBJECTS) user/lib/libetop.map
	$(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,-soname,$(SONAME) -Wl,-z,defs \
		-Wl,--version-script=user/lib/libetop.map \
		$(LIBETOP_OBJECTS) $(LIBETOP_LIBS) -o $@

$(BUILD)/libetop.so: $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

# libetop is linked in, so that the command runs from wherever it is put.
$(BUILD)/etop: $(BUILD)/user/etop/main.o $(BUILD)/user/command.a \
		$(BUILD)/libetop.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(COMMAND_LIBS) -o $@

$(EXAMPLES): %: %.o $(BUILD)/libetop.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBETOP_LIBS) -o $@

# This test reaches into the library.
$(BUILD)/tests/unit/decode.o: private TEST_CPPFLAGS += \
	$(call system_includes,$(LIBETOP_PACKAGES))
