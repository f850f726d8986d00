# SPDX-License-Identifier: GPL-2.0-only
# make stress and make stress-netlink, which docs/testing.md describes.

STRESS := $(BUILD)/tests/stress/stress
STRESS_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/stress/*.c))

$(BUILD)/tests/stress/clients.o: $(TEST_SKELETONS)
$(STRESS): $(STRESS_OBJECTS)
$(STRESS): private LIBETOP_LIBS += -lbpf

DURATION ?= 300
ROUNDS ?= 100000
STRESS_KERNEL = $(or $(KERNEL),debug)
STRESS_SEED = $(or $(SEED),$(shell shuf -n1 -i1-999999))
STRESS_GUEST = tests/vm/guest --build=$(BUILD) --kernel=$(STRESS_KERNEL)

define prepare_stress
$(if $(filter-out 1,$(words $(STRESS_KERNEL)))$(filter-out $(KERNELS),$(KERNEL)),\
     $(error KERNEL must be one of: $(KERNELS)))
@echo '$(DURATION) $(ROUNDS) $(SEED)' | grep -qxE '([0-9]{1,9} ){2}[0-9]{0,9}' || \
	{ echo "DURATION (in seconds), ROUNDS and SEED must be whole numbers" >&2; exit 1; }
@packaging/dependencies build guest test newer \
	$(if $(filter debug kcsan,$(STRESS_KERNEL)),debug)
+@$(QUIET_MAKE) module-$(STRESS_KERNEL) sim-$(STRESS_KERNEL) user fetch-busybox $1
endef

.PHONY: stress stress-netlink
stress:
	$(call prepare_stress,$(STRESS))
	@$(STRESS_GUEST) --machine=$(or $(MACHINE),server) --parallel \
		--timeout=$$(($(DURATION) + 1800)) -- \
		$(STRESS) $(DURATION) $(STRESS_SEED)
	@echo "The kernel's log has no warning$(if $(filter debug,\
		$(STRESS_KERNEL)), and kmemleak found no leak)."

stress-netlink:
	$(call prepare_stress,$(BUILD)/tests/selftests/netlink_fuzz)
	@$(STRESS_GUEST) --machine=$(or $(MACHINE),client) --timeout=0 -- \
		env ETOP_SEED=$(STRESS_SEED) ETOP_ROUNDS=$(ROUNDS) \
		$(BUILD)/tests/selftests/netlink_fuzz
