# SPDX-License-Identifier: GPL-2.0-only

BENCH := $(BUILD)/bench/accuracy
BENCH_LIBS := -ljson-c -lz -lm
BENCH_SOURCES := $(wildcard tests/bench/*.c)
BENCH_RULES := $(addprefix kmod/record/,idle.c runs.c tick.c)
BENCH_OBJECTS := $(BENCH_SOURCES:tests/%.c=$(BUILD)/%.o) \
	$(patsubst %.c,$(BUILD)/bench/%.o,$(BENCH_RULES) $(ATTRIBUTION_SOURCES))

# kernel.h stands in for all of these, so they are empty.
BENCH_INCLUDE := $(BUILD)/bench/include
BENCH_HEADERS := $(patsubst %,$(BENCH_INCLUDE)/%.h,asm/msr asm/tsc \
	$(addprefix linux/,compiler cpumask hrtimer list math64 moduleparam \
		percpu rtmutex slab smp spinlock time64 timekeeping topology))
TEST_CPPFLAGS += -idirafter $(BENCH_INCLUDE)
BENCH_CC = $(CC) -iquote kmod -iquote bpf -Iinclude/uapi \
	   -idirafter $(BENCH_INCLUDE) $(CFLAGS) $(WARNINGS) -MMD -MP

$(BENCH_HEADERS):
	@mkdir -p $(@D)
	@touch $@

lint-tidy $(foreach dir,bench tests/bench,$(BUILD)/$(dir)/module.o \
	$(BUILD)/$(dir)/kernel.o): | $(BENCH_HEADERS)

$(BUILD)/bench/kmod/record/%.o: kmod/record/%.c | $(BENCH_HEADERS)
	@mkdir -p $(@D)
	$(BENCH_CC) -include tests/bench/kernel.h -c -o $@ $<

$(BUILD)/tests/bench/kmod/record/%.o: kmod/record/%.c | $(BENCH_HEADERS)
	@mkdir -p $(@D)
	$(TEST_CC) -include tests/bench/kernel.h -c -o $@ $<

$(BUILD)/bench/%.o: tests/bench/%.c
	@mkdir -p $(@D)
	$(BENCH_CC) -c -o $@ $<

$(BUILD)/bench/kmod/attribute/%.o: kmod/attribute/%.c
	@mkdir -p $(@D)
	$(BENCH_CC) -c -o $@ $<

$(BENCH): $(BENCH_OBJECTS)
	$(BENCH_CC) -o $@ $^ $(BENCH_LIBS)

-include $(wildcard $(BUILD)/bench/*.d $(BUILD)/bench/kmod/*/*.d \
		    $(BUILD)/tests/bench/kmod/*/*.d)

# The unit tests run the same code under the sanitizers.
$(BUILD)/tests/bench/%: private SANITIZE := \
	-fsanitize=address,undefined -fno-sanitize-recover=all
BENCH_TESTS := $(addprefix $(BUILD)/tests/unit/,bench bench_model)
$(BENCH_TESTS): private COMMAND_LIBS += $(BENCH_LIBS)
$(BENCH_TESTS): $(ATTRIBUTION_OBJECTS) \
	$(BENCH_RULES:%.c=$(BUILD)/tests/bench/%.o) \
	$(filter-out %/main.o,$(BENCH_SOURCES:%.c=$(BUILD)/%.o))
$(BUILD)/tests/unit/formulas: private COMMAND_LIBS += -lm
$(BUILD)/tests/unit/formulas: $(BUILD)/tests/bench/formulas.o

COST_LOAD := $(BUILD)/bench/cost/load
COST_PLUGINS := $(BUILD)/bench/cost/irqs_off.so $(BUILD)/bench/cost/census.so
COST_ATTRIBUTION := $(BUILD)/bench/cost/count-attribution
COST_KERNELS := $(or $(KERNEL),6.1 6.12)
COST := tests/bench/cost/run --build=$(BUILD) $(COST_KERNELS:%=--kernel=%)

$(COST_LOAD): $(wildcard tests/bench/cost/guest/*) \
		tests/bench/cost/plugin/message.h \
		tests/selftests/lib/disturbances.c $(BUILD)/libetop.a
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -Iinclude $(CFLAGS) $(WARNINGS) -pthread \
		-fno-omit-frame-pointer -Wl,-z,now -o $@ $(filter-out %.h,$^) \
		$(LIBETOP_LIBS) -lm

$(COST_PLUGINS): $(BUILD)/bench/cost/%.so: tests/bench/cost/plugin/%.c \
		$(wildcard tests/bench/cost/plugin/*.h)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(WARNINGS) -shared -fPIC -o $@ $(filter %.c,$^)

$(COST_ATTRIBUTION): tests/bench/cost/attribution/main.c \
		$(filter-out %/main.o,$(BENCH_OBJECTS))
	@mkdir -p $(@D)
	$(BENCH_CC) -o $@ $(filter-out %.h,$^) $(BENCH_LIBS)

build_bare = $(call kbuild,$1,$(call module_dir,$1)/bare,\
		    $(wildcard tests/bench/cost/bare/*))

.PHONY: $(KERNELS:%=bare-%)
$(KERNELS:%=bare-%): bare-%:
	$(call build_bare,$(call test_kdir,$*))

.PHONY: bench bench-accuracy bench-cost accuracy-program cost-programs \
	bench-report bench-report-accuracy bench-report-cost
accuracy-program:
	@packaging/dependencies build test
	+@$(QUIET_MAKE) $(BENCH)

cost-programs:
	@packaging/dependencies build guest cost
	+@$(QUIET_MAKE) $(COST_KERNELS:%=module-%) $(COST_KERNELS:%=sim-%) \
		$(COST_KERNELS:%=bare-%) user fetch-busybox $(COST_LOAD) \
		$(COST_PLUGINS) $(COST_ATTRIBUTION)

bench:
	$(if $(ARGS),$(error ARGS goes with bench-accuracy or bench-cost))
	+@$(MAKE) bench-accuracy
	@echo
	+@$(MAKE) bench-cost

bench-accuracy: accuracy-program
	@$(BENCH) $(ARGS)

bench-cost: cost-programs
	@$(COST) $(ARGS)

.PHONY: bench-history
bench-history:
	@packaging/dependencies build guest test
	+@$(QUIET_MAKE) user $(BUILD)/tests/subject/chronicle
	@tests/bench/history $(BUILD)

bench-report: bench-report-accuracy bench-report-cost

bench-report-accuracy: accuracy-program
	@packaging/dependencies report
	@tests/bench/report $(SEEDS:%=--seeds=%) $(BENCH) docs/accuracy.md \
		$(RECORDINGS)

bench-report-cost: cost-programs
	@$(COST) --page=docs/cost.md
