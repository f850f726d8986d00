/* SPDX-License-Identifier: GPL-2.0-only */
/* What the hooks and the tick need inline on x86. */
#ifndef _ETOP_X86_CPU_H
#define _ETOP_X86_CPU_H

#include <linux/topology.h>
#include <asm/msr.h>
#include <asm/tsc.h>

#ifdef HAVE_CPUID_API
#include <asm/cpuid/api.h>
#endif

#ifndef HAVE_RDMSRQ
#define rdmsrq_safe rdmsrl_safe
#endif

#ifndef HAVE_MAX_DIES
#define topology_max_dies_per_package topology_max_die_per_package
#endif

/* A counter that is cheaper than the clock, and its rate; 0 if there is none. */
#define etop_cycles() rdtsc()
#define etop_cycles_khz() tsc_khz

static __always_inline int etop_read_low_half(u32 msr, u32 *low)
{
	u64 value;
	int err = rdmsrq_safe(msr, &value);

	if (!err)
		*low = value;
	return err;
}

#endif /* _ETOP_X86_CPU_H */
