/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_CLOCK_H
#define _ETOP_CLOCK_H

#include <linux/timekeeping.h>

#include "cpu.h"

/* CLOCK_MONOTONIC, by the one accessor that is safe in every context. */
static inline u64 etop_now(void)
{
	return ktime_get_mono_fast_ns();
}

/*
 * The same time, at a quarter of the cost, for one CPU to use while it is busy.
 * The CPU's counter only ever bridges a quarter of a millisecond, so it
 * need not agree with other CPUs' or with the clock's rate, and it may be reset.
 */
struct etop_quick_clock {
	u64 ns, cycles; /* when it was last set */
	u64 reach; /* in cycles; 0 without a usable counter */
	u64 ns_per_cycle;
};

#define ETOP_QUICK_CLOCK_SHIFT 22
#define ETOP_QUICK_CLOCK_MIN_KHZ 1000

static inline void etop_quick_clock_init(struct etop_quick_clock *clock)
{
	u32 khz = etop_cycles_khz();

	if (khz < ETOP_QUICK_CLOCK_MIN_KHZ)
		return;
	clock->reach = khz / 4;
	clock->ns_per_cycle =
		((u64)NSEC_PER_MSEC << ETOP_QUICK_CLOCK_SHIFT) / khz;
}

/* The counter may stand still while the CPU sleeps. */
static inline void etop_quick_clock_expire(struct etop_quick_clock *clock)
{
	clock->cycles -= clock->reach;
}

static __always_inline u64 etop_quick_now(struct etop_quick_clock *clock)
{
	u64 cycles = etop_cycles() - clock->cycles;

	if (likely(cycles < clock->reach))
		return clock->ns +
		       (cycles * clock->ns_per_cycle >> ETOP_QUICK_CLOCK_SHIFT);

	/* In this order, a delay in between cannot put it ahead. */
	clock->ns = etop_now();
	clock->cycles = etop_cycles();
	return clock->ns;
}

#endif /* _ETOP_CLOCK_H */
