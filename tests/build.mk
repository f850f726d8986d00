# SPDX-License-Identifier: GPL-2.0-only

KERNELS := 6.1 6.12 debug

.PHONY: $(KERNELS:%=module-%) $(KERNELS:%=sim-%)
$(KERNELS:%=module-%): module-%:
	$(call build_module,$(call test_kdir,$*))

build_sim = $(call kbuild,$1,$(call module_dir,$1)/sim,$(wildcard tests/sim/*))
$(KERNELS:%=sim-%): sim-%:
	$(call build_sim,$(call test_kdir,$*))
