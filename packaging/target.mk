# SPDX-License-Identifier: GPL-2.0-only
# The architecture to build for, its tools, and the parts that they can build.

fetch = $(or $(shell tests/vm/fetch $1),$(error Could not fetch $1))

# $(call once,VARIABLE,VALUE) is the definition of a variable that is worked
# out when it is first used, and only then.
once = $(eval $1 := $$2)$2

# Architectures go by the kernel's names.
kernel_name = $(patsubst aarch64,arm64,$(patsubst amd64,x86,$(1:x86_64=x86)))
HOST_ARCH := $(call kernel_name,$(shell uname -m))
override ARCH := $(call kernel_name,$(or $(ARCH),$(HOST_ARCH)))
CROSS := $(filter-out $(HOST_ARCH),$(ARCH))

ifneq ($(filter-out x86 arm64,$(ARCH)),)
$(error etop cannot be built for $(ARCH): ARCH must be x86_64 or arm64)
endif

ifeq ($(CROSS),)
BUILD ?= build
PKG_CONFIG ?= pkg-config
# For the BPF target, clang does not know where Debian keeps <asm/types.h>.
TARGET_INCLUDES = -idirafter /usr/include/$(shell $(CC) -print-multiarch)
else ifeq ($(CROSS),arm64)
BUILD ?= build/arm64
CROSS_COMPILE ?= $(call once,CROSS_COMPILE,$(if \
	$(shell command -v aarch64-suse-linux-gcc),aarch64-suse-linux-,aarch64-linux-gnu-))
SYSROOT ?= $(call once,SYSROOT,$(call fetch,root-arm64))
TARGET_LIBDIR = $(SYSROOT)/usr/lib/aarch64-linux-gnu
# A cross compiler may prefer a C library of its own to the sysroot's, and only
# Debian's knows Debian's directories.
TARGET_INCLUDES = -isystem $(SYSROOT)/usr/include/aarch64-linux-gnu \
	-isystem $(SYSROOT)/usr/include
TARGET_FLAGS = --sysroot=$(SYSROOT) $(TARGET_INCLUDES) -B$(TARGET_LIBDIR) \
	-L$(TARGET_LIBDIR) -Wl,-rpath-link,$(TARGET_LIBDIR)
CC = $(CROSS_COMPILE)gcc $(TARGET_FLAGS)
CXX = $(CROSS_COMPILE)g++ $(TARGET_FLAGS)
AR = $(CROSS_COMPILE)ar
PKG_CONFIG = env PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) PKG_CONFIG_PATH= \
	PKG_CONFIG_LIBDIR=$(TARGET_LIBDIR)/pkgconfig:$(SYSROOT)/usr/share/pkgconfig \
	pkg-config
unexport CC CXX AR PKG_CONFIG
else
$(error Only arm64 can be cross-compiled: build for $(ARCH) on such a machine)
endif

CLANG ?= clang
BPFTOOL ?= packaging/bpftool

PROBE = CROSS=$(CROSS) $(foreach tool,CLANG BPFTOOL $(if $(CROSS),,CC PKG_CONFIG),\
	$(tool)='$($(tool))') packaging/dependencies

# The optional parts to leave out. The manual quotes the command's help, so it
# cannot be made where the command does not run.
OPTIONAL_PARTS := bpf exporter manual
ifeq ($(origin WITHOUT),undefined)
WITHOUT := $(shell $(PROBE) --absent build)
endif
LEFT_OUT := $(sort $(WITHOUT) $(if $(CROSS),manual))
PARTS := $(filter-out $(LEFT_OUT),$(OPTIONAL_PARTS))

ifneq ($(filter-out $(OPTIONAL_PARTS),$(WITHOUT)),)
$(error WITHOUT must be among: $(OPTIONAL_PARTS))
endif
