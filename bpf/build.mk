# SPDX-License-Identifier: GPL-2.0-only
# Each NAME.bpf.c becomes NAME.skel.h, which carries the program in it.

# libbpf's macros, and the callbacks of helpers, have parameters to spare.
BPF_CFLAGS = -target bpf -mcpu=v3 -O2 -g $(WARNINGS) -Wno-unused-parameter \
	-D__TARGET_ARCH_$(ARCH) -Iinclude/uapi -iquote bpf $(TARGET_INCLUDES)

SKELETONS := $(patsubst %.bpf.c,$(BUILD)/%.skel.h,$(wildcard bpf/*.bpf.c))

BPF_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(shell find bpf tests -name '*.bpf.c'))

$(BPF_OBJECTS): $(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CLANG) $(BPF_CFLAGS) -MMD -MP -c $< -o $@

# Linking leaves out the DWARF, which is most of the size.
$(BUILD)/%.skel.h: $(BUILD)/%.bpf.o
	$(BPFTOOL) gen object $(<:.o=.linked.o) $<
	$(BPFTOOL) gen skeleton $(<:.o=.linked.o) name $(notdir $*)_bpf >$@

-include $(BPF_OBJECTS:.o=.d)
