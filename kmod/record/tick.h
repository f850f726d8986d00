/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_TICK_H
#define _ETOP_TICK_H

#include <linux/time64.h>

struct etop_cpu;

/* The counters move about once a millisecond, so more would show nothing. */
#define ETOP_MAX_HZ 1000

/* Constant while the module is loaded. */
extern unsigned int etop_hz;
extern u64 etop_tick_ns;

/* Logs could fill up in any longer time. */
#define ETOP_SLOW_TICK_NS (50 * NSEC_PER_MSEC)

static inline bool etop_tick_is_slow(void)
{
	return etop_tick_ns > ETOP_SLOW_TICK_NS;
}

int etop_tick_init(unsigned int useful_hz);
void etop_tick_wake(struct etop_cpu *cpu);
void etop_tick_idle(struct etop_cpu *cpu);
void etop_tick_force_idle(struct etop_cpu *cpu);
void etop_tick_leave(struct etop_cpu *cpu);

#endif /* _ETOP_TICK_H */
