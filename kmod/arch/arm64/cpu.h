/* SPDX-License-Identifier: GPL-2.0-only */
/* What the hooks and the tick need inline on arm64. */
#ifndef _ETOP_ARM64_CPU_H
#define _ETOP_ARM64_CPU_H

#include <linux/errno.h>
#include <linux/types.h>

/* The architected counter is what the clock reads, and is no cheaper. */
#define etop_cycles() 0
#define etop_cycles_khz() 0

static inline int etop_read_low_half(u32 msr, u32 *low)
{
	return -ENODEV;
}

#endif /* _ETOP_ARM64_CPU_H */
