# SPDX-License-Identifier: GPL-2.0-only
# make fuzz, and the pass over its seeds in make test.

FUZZ := $(BUILD)/tests/fuzz
FUZZ_SOURCES := $(filter-out %/replay.c %/sow.c,\
		  $(wildcard tests/fuzz/*.c tests/fuzz/targets/*.c))
FUZZ_OBJECTS := $(FUZZ_SOURCES:%.c=$(BUILD)/%.o)
FUZZ_WRAPS = $(shell sed -n 's/^WRAP.[^,]*, \(\w*\).*/-Wl,--wrap=\1/p' \
	       $(FUZZ_SOURCES))

$(FUZZ)/%.o: private TEST_CPPFLAGS += $(USER_CPPFLAGS)

$(FUZZ)/sow: $(FUZZ)/sow.o
	$(TEST_CC) -o $@ $^ $(LIBETOP_LIBS)

$(FUZZ)/replies.seed: $(FUZZ)/sow
	$< >$@

$(FUZZ)/replay: private SANITIZE := $(SANITIZERS)
$(FUZZ)/replay: $(FUZZ)/replay.o $(SANITIZED)
$(FUZZ)/fuzzer: private LDFLAGS += -fsanitize=fuzzer
$(FUZZ)/fuzzer: $(BUILD)/user/command.a $(BUILD)/libetop.a
$(FUZZ)/replay $(FUZZ)/fuzzer: $(FUZZ_OBJECTS) | $(FUZZ)/replies.seed
	$(TEST_CC) $(LDFLAGS) $(FUZZ_WRAPS) -o $@ $(filter %.o,$^) \
		$(filter %.a,$^) $(COMMAND_LIBS)

test-programs: $(if $(filter %/unit/fuzz.py,$(CHOSEN_TESTS)),$(FUZZ)/replay)

FUZZ_SECONDS ?= 30
FUZZ_CFLAGS := -O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all \
	       -fsanitize=fuzzer-no-link,address,undefined

# All that the targets reach is built again, so that libFuzzer can see into it.
.PHONY: fuzz
fuzz:
	@packaging/dependencies build fuzz
	+@$(QUIET_MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(FUZZ_CFLAGS)' \
		$(BUILD)/fuzz/tests/fuzz/fuzzer
	@tests/fuzz/run $(BUILD)/fuzz $(FUZZ_SECONDS) $(TARGET)
