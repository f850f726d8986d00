# SPDX-License-Identifier: GPL-2.0-only

# Expanded in recipes only, so that other targets download no kernel.
KDIR ?= $(or $(if $(CROSS),,$(wildcard /lib/modules/$(shell uname -r)/build)),\
	     $(call test_kdir,6.12$(filter -arm64,-$(ARCH))))

test_kdir = $(call fetch,$1)/build

# $(call release,KDIR) and $(call module_dir,KDIR)
release = $(or $(shell cut -sd'"' -f2 $1/include/generated/utsrelease.h),\
	       $(error KDIR=$1 holds no kernel headers))
module_dir = $(abspath $(BUILD))/modules/$(call release,$1)

# $(call kbuild,KDIR,FOLDER,SOURCES)
#
# Kbuild writes beside its sources, so it works on a folder of links to them.
# Module BTF is left out: nothing reads it, and it would need pahole. A test
# kernel overrides ARCH with its own.
define kbuild
$(if $(word 2,$(CURDIR)),$(error Kbuild cannot work in a path with spaces))
@mkdir -p $2
@flock $2 cp -rsf $(abspath $3) $2
+flock $2 $(MAKE) -s -C $1 M=$2 CONFIG_DEBUG_INFO_BTF_MODULES= ARCH=$(ARCH) \
	$(CROSS_COMPILE:%=CROSS_COMPILE=%) $(KBUILD_ARGS)
endef

build_module = $(call kbuild,$1,$(call module_dir,$1),Kbuild kmod include)

.PHONY: module install-module
module:
	$(call build_module,$(KDIR))
	@cp $(call module_dir,$(KDIR))/etop.ko $(BUILD)/etop.ko
	@echo "$(BUILD)/etop.ko is for Linux $(call release,$(KDIR))" >&2

install-module: module
	install -Dm644 $(BUILD)/etop.ko \
		$(DESTDIR)/lib/modules/$(call release,$(KDIR))/extra/etop.ko
ifeq ($(DESTDIR),)
	PATH=$$PATH:/sbin depmod $(call release,$(KDIR))
endif
