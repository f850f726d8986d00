/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FUZZ_WRAP_H
#define FUZZ_WRAP_H

/* Starts to define what the linker calls instead. build.mk finds these by name. */
#define WRAP(type, name, ...)            \
	type __real_##name(__VA_ARGS__); \
	type __wrap_##name(__VA_ARGS__)

#endif
