# SPDX-License-Identifier: GPL-2.0-only

# Another folder's split*.c can be measured, given a BUILD of its own.
SPLIT_DIR ?= kmod

BENCH := $(BUILD)/bench/accuracy
BENCH_LIBS := -ljson-c -lz -lm
BENCH_SOURCES := $(wildcard tests/bench/*.c)
BENCH_OBJECTS := $(BENCH_SOURCES:tests/%.c=$(BUILD)/%.o) \
	$(patsubst $(SPLIT_DIR)/%.c,$(BUILD)/bench/%.o,\
		   $(wildcard $(SPLIT_DIR)/split*.c))
BENCH_CC = $(CC) -iquote $(SPLIT_DIR) -iquote bpf $(CFLAGS) $(WARNINGS) -MMD -MP

$(BUILD)/bench/%.o: tests/bench/%.c
	@mkdir -p $(@D)
	$(BENCH_CC) -c -o $@ $<

$(BUILD)/bench/%.o: $(SPLIT_DIR)/%.c
	@mkdir -p $(@D)
	$(BENCH_CC) -c -o $@ $<

$(BENCH): $(BENCH_OBJECTS)
	$(BENCH_CC) -o $@ $^ $(BENCH_LIBS)

-include $(wildcard $(BUILD)/bench/*.d)

# The unit tests run the same code under the sanitizers.
$(BUILD)/tests/bench/%: private SANITIZE := \
	-fsanitize=address,undefined -fno-sanitize-recover=all
$(BUILD)/tests/unit/bench: private COMMAND_LIBS += $(BENCH_LIBS)
$(BUILD)/tests/unit/bench: $(SPLIT_OBJECTS) \
	$(filter-out %/main.o,$(BENCH_SOURCES:%.c=$(BUILD)/%.o))
$(BUILD)/tests/unit/formulas: private COMMAND_LIBS += -lm
$(BUILD)/tests/unit/formulas: $(BUILD)/tests/bench/formulas.o

.PHONY: bench bench-program bench-report
bench-program:
	@packaging/dependencies build test
	+@$(QUIET_MAKE) $(BENCH)

bench: bench-program
	@$(BENCH) $(ARGS)

bench-report: bench-program
	@packaging/dependencies report
	@tests/bench/report $(BENCH) docs/accuracy.md
