/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_SIGNALS_H
#define _ETOP_SIGNALS_H

#include <linux/etop.h>

#include "attribute/lane.h"

/* The signals that only a CPU itself can read. */
#define ETOP_LOCAL_SIGNALS (ETOP_SIGNAL_SPEED | ETOP_SIGNAL_CORE_ENERGY)

/* A package's registers that tell of its power cap. Under its lock. */
struct etop_throttle {
	bool has_time;
	bool has_status;
	u32 time;
};

/* A CPU's registers, when it last read them. */
struct etop_cpu_signals {
	u64 actual_cycles;
	u64 base_cycles;
	u32 core_counts;
};

u64 etop_signals_cycles(u64 ns_at_base);

/* All of these read the CPU that calls them, or its package. */
unsigned int etop_signals_probe(struct etop_throttle *throttle);
bool etop_signals_filtered(void);
int etop_signals_core_type(void);
bool etop_signals_throttled(struct etop_throttle *throttle);
void etop_signals_read(unsigned int signals, struct etop_cpu_signals *last,
		       struct etop_reading *reading);

#endif /* _ETOP_SIGNALS_H */
