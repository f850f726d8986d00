# SPDX-License-Identifier: GPL-2.0-only
# Installing, the manual and Debian's packages, which docs/install.md describes.

LIBDIR ?= $(PREFIX)/lib
# Where systemd and kmod look.
SYSLIBDIR ?= $(PREFIX)/lib
DKMS_SOURCE := /usr/src/etop-$(VERSION)

MAN_PAGES := $(addprefix $(BUILD)/man/,\
	       $(shell sed -n 's/^\([a-z]\S*\) .*/\1/p' packaging/man/pages))

.PHONY: manual
manual: $(if $(filter manual,$(PARTS)),$(MAN_PAGES))
$(MAN_PAGES): $(wildcard packaging/man/* docs/*.md) include/etop.h $(BUILD)/etop
	@mkdir -p $(@D)
	packaging/man/write $(@F) $(VERSION) $(BUILD)/etop >$@

place = @$(foreach name,BUILD DESTDIR PREFIX LIBDIR SYSLIBDIR VERSION SONAME \
		   DKMS_SOURCE PARTS,$(name)="$($(name))") packaging/place

# Staging touches nothing but files.
register = $(if $(DESTDIR),,@packaging/register $1)

.PHONY: unpackaged install install-dkms install-user uninstall deb
unpackaged:
	$(call register,unpackaged)

install-user: unpackaged user manual
	$(place) put user

install: install-user install-module
	$(call register,system)

install-dkms: install-user
	$(if $(DESTDIR),,@packaging/dependencies dkms headers)
	$(call register,forget $(VERSION))
	$(place) put source
	$(call register,dkms $(VERSION))

uninstall: unpackaged
	$(call register,stop "$(PREFIX)/bin/etop")
	$(call register,forget $(VERSION))
	$(place) remove user source module
	$(call register,refresh)

DEB_SOURCE := $(BUILD)/deb/etop-$(VERSION)

# dpkg wants debian/ at the top, and writes beside that directory.
deb:
	@packaging/dependencies build deb
	rm -rf $(BUILD)/deb
	mkdir -p $(DEB_SOURCE)
	cp -a Kbuild LICENSE Makefile README.md .ci bpf docs include kmod \
		packaging packaging/debian tests user $(DEB_SOURCE)
	cd $(DEB_SOURCE) && env -u MAKEFLAGS -u MAKELEVEL -u BUILD -u PREFIX \
		DEB_BUILD_OPTIONS=noautodbgsym dpkg-buildpackage --build=binary --no-sign
	@ls $(BUILD)/deb/*.deb
