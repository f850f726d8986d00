/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ETOP_EMBED_H
#define ETOP_EMBED_H

/* A file's text as a string. user/build.mk must name it as a prerequisite. */
#define EMBED(name, path)                                          \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" path \
		"\"\n.byte 0\n.popsection");                       \
	extern const char(name)[] __attribute__((visibility("hidden")))

#endif
