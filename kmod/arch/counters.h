/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_COUNTERS_H
#define _ETOP_COUNTERS_H

#include <linux/etop.h>
#include <linux/math64.h>
#include <linux/types.h>

#include "cpu.h"

#define ETOP_COUNTERS (ETOP_COUNTER_PSYS + 1)

#define for_each_counter(type, mask)                       \
	for ((type) = 0; (type) < ETOP_COUNTERS; (type)++) \
		if (!(BIT(type) & (mask))) {               \
		} else

/* A 32-bit hardware counter. One count is @mult / 2^@shift microjoules. */
struct etop_register {
	u32 msr;
	u32 mult;
	u32 shift;
};

/* Which CPUs share counters. @die is -1 where the whole socket does. */
struct etop_place {
	int socket;
	int die;
};

static inline u64 etop_counts_to_uj(const struct etop_register *reg, u64 counts)
{
	return mul_u64_u32_shr(counts, reg->mult, reg->shift);
}

/* Returns NULL, or why there are none. */
const char *etop_counters_init(void);
struct etop_place etop_counters_place(unsigned int cpu);

/* The same for the SMT siblings of one core, among the CPUs of a package. */
u64 etop_core_key(unsigned int cpu);

/* These two read the package of the CPU that calls them. */
unsigned int etop_counters_probe(struct etop_register regs[ETOP_COUNTERS]);

static __always_inline int etop_counter_read(const struct etop_register *reg,
					     u32 *raw)
{
	return etop_read_low_half(reg->msr, raw);
}

#endif /* _ETOP_COUNTERS_H */
